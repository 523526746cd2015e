//! The progress of an agent's to-do list. The wording of its steps is never read.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::agents::events::PlanChange;
use crate::model::PlanProgress;

const MAX_STEPS: usize = 10_000;

/// The steps of the newest plan in one log.
#[derive(Debug, Default, PartialEq, Serialize, Deserialize)]
pub(in crate::agents) struct Plan {
    /// Whether each step is done, by its id.
    steps: BTreeMap<u64, bool>,
    /// Whether a prompt came after every step was done. The next new step then starts a new plan.
    is_closed: bool,
}

impl Plan {
    pub fn progress(&self) -> Option<PlanProgress> {
        PlanProgress::of(self.steps.values())
    }

    pub(super) fn apply(&mut self, change: PlanChange) {
        match change {
            PlanChange::Replaced(steps) => {
                self.steps = (0..).zip(steps.iter().copied()).take(MAX_STEPS).collect();
            }
            PlanChange::StepAdded(_) if self.steps.len() >= MAX_STEPS => return,
            PlanChange::StepAdded(id) => {
                if self.is_closed {
                    self.steps.clear();
                }
                self.steps.entry(id).or_insert(false);
            }
            PlanChange::StepUpdated { id, is_done } => _ = self.steps.insert(id, is_done),
            PlanChange::StepRemoved(id) => _ = self.steps.remove(&id),
            PlanChange::StepEdited => {}
        }
        self.is_closed = false;
    }

    pub(super) fn note_prompt(&mut self) {
        self.is_closed = self.steps.values().all(|is_done| *is_done);
    }
}
