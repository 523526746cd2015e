//! The steps of a session's plan, from the results of its to-do tools. Their words are not read.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::record::ToolResult;
use crate::model::PlanProgress;

const MAX_STEPS: usize = 10_000;

#[derive(Debug, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Plan {
    /// Whether each is done, by a digest of its id.
    steps: BTreeMap<u64, bool>,
    /// A prompt came with every step done, so a further step begins another plan.
    is_closed: bool,
}

impl Plan {
    pub fn add(&mut self, result: &ToolResult) {
        if let Some(statuses) = &result.todos {
            let kept = statuses.iter().filter(|status| status.raw() != b"deleted");
            let done = kept.map(|status| status.raw() == b"completed");
            self.steps = (0..).zip(done).take(MAX_STEPS).collect();
        } else if result.created_task.is_present() && self.steps.len() < MAX_STEPS {
            if self.is_closed {
                self.steps.clear();
            }
            self.steps.entry(result.created_task.digest()).or_insert(false);
        } else if result.updated_task.is_present() && !result.has_failed {
            let step = result.updated_task.digest();
            match result.new_status.raw() {
                b"" => {}
                b"deleted" => _ = self.steps.remove(&step),
                status => _ = self.steps.insert(step, status == b"completed"),
            }
        } else {
            return;
        }
        self.is_closed = false;
    }

    pub fn add_prompt(&mut self) {
        self.is_closed = self.steps.values().all(|is_done| *is_done);
    }

    pub fn progress(&self) -> Option<PlanProgress> {
        PlanProgress::of(self.steps.values())
    }
}
