//! An agent session as it may be shown. No field can hold prompt, reply or tool text.

use std::path::PathBuf;
use std::sync::Arc;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::model::{Annotation, Drift, LastKnown, SessionActivity, SessionId, WorktreeId};

/// One conversation with a coding agent, with its state, its worktree and the user's notes on it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Session {
    pub id: SessionId,
    pub details: Arc<Details>,
    pub state: State,
    pub presence: Presence,
    pub activity: SessionActivity,
    pub worktree: Option<WorktreeId>,
    /// The repository that holds the session's working folder, if the user has not added that
    /// repository.
    pub unregistered_repository: Option<PathBuf>,
    pub annotation: Arc<Annotation>,
    /// Whether the session was active again after being marked reviewed or complete.
    pub changed_since_review: bool,
    pub drift: Option<Drift>,
}

impl Session {
    /// The user's alias, or else the title.
    pub fn name(&self) -> &str {
        self.annotation.alias.as_deref().unwrap_or(&self.details.title)
    }

    /// Whether the session is shown as current and not as an earlier one: a process has it open, or
    /// that is unknown but the session has a known state.
    pub fn is_current(&self) -> bool {
        match self.presence {
            Presence::Alive => true,
            Presence::Gone => false,
            Presence::Unknown => self.state.kind != StateKind::Unknown,
        }
    }

    /// Whether the agent may be in the middle of a turn: it is running or waiting, or its state is
    /// unknown and its process is alive.
    pub(crate) fn is_at_work(&self) -> bool {
        let kind = self.state.kind;
        kind.is_running()
            || kind.is_waiting()
            || (kind == StateKind::Unknown && self.presence == Presence::Alive)
    }
}

/// The descriptive data of a session, such as its title, working folder, model and token counts.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Details {
    pub title: String,
    pub cwd: Option<PathBuf>,
    /// The branch that the log last named, which may not be today's.
    pub logged_branch: Option<String>,
    pub model: Option<String>,
    pub agent_version: Option<String>,
    pub first_activity_at: Option<Timestamp>,
    pub last_activity_at: Option<Timestamp>,
    pub subagents: usize,
    pub tokens: Option<Tokens>,
    pub context: Option<ContextUse>,
    pub has_log: bool,
}

/// The numbers of model tokens used, by kind.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Tokens {
    /// The input tokens, not counting cached ones.
    pub input: u64,
    pub output: u64,
    pub cache_read: u64,
    pub cache_write: u64,
}

impl Tokens {
    pub fn total(self) -> u64 {
        [self.output, self.cache_read, self.cache_write]
            .into_iter()
            .fold(self.input, u64::saturating_add)
    }

    pub(crate) fn combine(self, other: Self, with: fn(u64, u64) -> u64) -> Self {
        Self {
            input: with(self.input, other.input),
            output: with(self.output, other.output),
            cache_read: with(self.cache_read, other.cache_read),
            cache_write: with(self.cache_write, other.cache_write),
        }
    }
}

impl std::ops::AddAssign for Tokens {
    fn add_assign(&mut self, other: Self) {
        *self = self.combine(other, u64::saturating_add);
    }
}

/// How many tokens a session's context holds, and the size of the model's context window if that is
/// known.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub struct ContextUse {
    pub used: u64,
    pub window: Option<u64>,
}

/// Whether a process has the session open.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Presence {
    Alive,
    Gone,
    Unknown,
}

/// A session's state, such as running or waiting, with how certain it is and what it was read from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub struct State {
    pub kind: StateKind,
    pub confidence: Confidence,
    pub source: Source,
    /// The time of the evidence, not of the scan that read it.
    pub observed_at: Option<Timestamp>,
    /// Why the session has this state, as a fixed phrase such as "Tool executing".
    pub reason: &'static str,
}

/// The states of a session, most urgent first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum StateKind {
    Error,
    WaitingApproval,
    WaitingUser,
    Running,
    RunningSubagents,
    IdleOrTurnFinished,
    Unknown,
    Ended,
}

impl StateKind {
    pub fn is_running(self) -> bool {
        matches!(self, Self::Running | Self::RunningSubagents)
    }

    pub fn is_waiting(self) -> bool {
        matches!(self, Self::WaitingApproval | Self::WaitingUser)
    }
}

/// Whether a session's state is shown directly by the evidence, is inferred from it, or is unknown.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Confidence {
    Direct,
    Inferred,
    Unknown,
}

/// The kind of evidence that a session's state was read from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Source {
    LiveFile,
    Log,
    Process,
    WriterLock,
    Notes,
}

impl LastKnown {
    pub fn of(session: &Session) -> Self {
        let details = &session.details;
        Self {
            title: details.title.clone(),
            cwd: details.cwd.clone(),
            activity_at: details.last_activity_at,
        }
    }
}
