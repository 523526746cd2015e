//! What agents are doing now, and how much of their accounts' usage limits is spent.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::model::Provider;

const NEARLY_SPENT_PERCENT: f64 = 80.0;

/// What a session is doing now, beyond its state.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct SessionActivity {
    pub doing: Option<Doing>,
    pub plan: Option<PlanProgress>,
    /// The agent's process. It is none once it has exited, and for an agent whose sessions share
    /// one process.
    pub process: Option<AgentProcess>,
}

/// The tool call that a session's current turn is waiting on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Doing {
    pub tool: ToolKind,
    pub since: Timestamp,
}

/// The kind of tool that an agent called, in categories that are the same for all agents.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, strum::Display,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum ToolKind {
    Shell,
    Edit,
    Read,
    Search,
    Web,
    Agent,
    Other,
}

/// How many steps of an agent's newest to-do list are done, and how many there are. Deleted steps
/// do not count.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct PlanProgress {
    pub done: usize,
    pub total: usize,
}

impl PlanProgress {
    /// Counts a plan's steps, given whether each is done. It returns none if there are no steps.
    pub(crate) fn of<'a>(steps: impl IntoIterator<Item = &'a bool>) -> Option<Self> {
        let mut plan = Self { done: 0, total: 0 };
        for is_done in steps {
            plan.done += usize::from(*is_done);
            plan.total += 1;
        }
        (plan.total > 0).then_some(plan)
    }
}

/// The running process of an agent's session.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct AgentProcess {
    pub pid: u32,
    /// The tmux pane that the process runs in, as `session:@window.%pane`. The tmux session's name
    /// is the user's own text, so quote it for a shell.
    pub tmux: Option<String>,
}

/// How much of an account's usage limit for one period, such as five hours, was spent when the
/// agent last reported it.
#[derive(Clone, Debug, PartialEq)]
pub struct UsageLimit {
    pub provider: Provider,
    /// The agent's name for the limit. Some models have a limit of their own.
    pub name: String,
    pub window_minutes: Option<u64>,
    pub used_percent: f64,
    pub resets_at: Option<Timestamp>,
    pub observed_at: Timestamp,
}

/// Equality is total, because the percentage is always a finite number.
impl Eq for UsageLimit {}

impl UsageLimit {
    /// Whether the limit's period has ended since this reading. If the agent gave no reset time, it
    /// has once a whole period has passed.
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
