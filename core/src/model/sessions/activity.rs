//! What agents are doing now, and how much of their allowance is spent.

use std::collections::BTreeMap;
use std::sync::Arc;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::model::{Provider, SessionId};

const NEARLY_SPENT_PERCENT: f64 = 80.0;

pub(crate) type Activities = BTreeMap<SessionId, SessionActivity>;

/// Travels beside a [`Snapshot`](super::Snapshot), and describes the same moment.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Activity {
    pub(crate) lively: Activities,
    /// Of sessions that are over, which seldom change.
    pub(crate) history: Arc<Activities>,
    pub(crate) limits: Vec<UsageLimit>,
    pub(crate) hook_reported_at: Option<Timestamp>,
}

impl Activity {
    /// Empty for a session that has none.
    pub fn of(&self, id: &SessionId) -> &SessionActivity {
        static NOTHING: SessionActivity =
            SessionActivity { doing: None, plan: None, process: None };
        self.lively.get(id).or_else(|| self.history.get(id)).unwrap_or(&NOTHING)
    }

    /// The newest reading of each usage window, even if it has reset since.
    pub fn limits(&self) -> &[UsageLimit] {
        &self.limits
    }

    /// When the Codex hook last reported, to the minute.
    pub fn hook_reported_at(&self) -> Option<Timestamp> {
        self.hook_reported_at
    }

    /// The sessions whose activity differs. One may be named more than once.
    pub(crate) fn changed_from<'a>(&'a self, old: &'a Self) -> impl Iterator<Item = &'a SessionId> {
        let mut lists = vec![&self.lively, &old.lively];
        if self.history != old.history {
            lists.extend([&*self.history, &*old.history]);
        }
        lists.into_iter().flat_map(BTreeMap::keys).filter(|id| self.of(id) != old.of(id))
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct SessionActivity {
    pub doing: Option<Doing>,
    pub plan: Option<PlanProgress>,
    /// None once it has exited, and for Codex, whose threads share one process.
    pub process: Option<AgentProcess>,
}

/// The pending tool of an open turn.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Doing {
    pub tool: ToolKind,
    pub since: Timestamp,
}

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, strum::Display,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
#[non_exhaustive]
pub enum ToolKind {
    Shell,
    Edit,
    Read,
    Search,
    Web,
    Agent,
    Other,
}

/// The steps of the newest plan, less deleted ones.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct PlanProgress {
    pub done: usize,
    pub total: usize,
}

impl PlanProgress {
    /// From whether each step is done. A plan with no step is none.
    pub(crate) fn of<'a>(steps: impl IntoIterator<Item = &'a bool>) -> Option<Self> {
        let mut plan = Self { done: 0, total: 0 };
        for is_done in steps {
            plan.done += usize::from(*is_done);
            plan.total += 1;
        }
        (plan.total > 0).then_some(plan)
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct AgentProcess {
    pub pid: u32,
    /// `session:@window.%pane`. The session's name is the user's own text, so quote it for a shell.
    pub tmux: Option<String>,
}

/// How much of one window of an account's allowance was spent when the agent last said.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct UsageLimit {
    pub provider: Provider,
    /// The agent's name for the allowance. Some models have one of their own.
    pub name: String,
    pub window_minutes: Option<u64>,
    pub(crate) used_percent: f64,
    pub resets_at: Option<Timestamp>,
    pub observed_at: Timestamp,
}

/// The percentage is always a finite number.
impl Eq for UsageLimit {}

impl UsageLimit {
    pub fn used_percent(&self) -> f64 {
        self.used_percent
    }

    /// With no time given for it, a window has reset once its whole length has gone by.
    pub fn has_reset(&self, now: Timestamp) -> bool {
        let minutes = now.duration_since(self.observed_at).as_mins().try_into().unwrap_or(0);
        match self.resets_at {
            Some(at) => at <= now,
            None => self.window_minutes.is_some_and(|length| length <= minutes),
        }
    }

    pub fn is_nearly_spent(&self, now: Timestamp) -> bool {
        self.used_percent >= NEARLY_SPENT_PERCENT && !self.has_reset(now)
    }
}
