//! What a session did, turn by turn: kinds, paths, counts and times.

use std::collections::BTreeMap;
use std::ops::Range;

use jiff::{SignedDuration, Timestamp};

use crate::model::{RefName, SessionId, ToolKind};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Story {
    pub session: SessionId,
    /// Oldest first, without those that a fork copied.
    pub turns: Vec<StoryTurn>,
    /// What edit tools changed, sorted, and relative to the session's worktree if they lie in it.
    /// A shell command can change files unseen, so the list may be short of some.
    pub files: Vec<String>,
    /// The session that the same process worked on before this one, as before a `/clear`.
    pub continues: Option<SessionId>,
    /// Why a log could not be read to its end.
    pub error: Option<String>,
}

/// From a prompt of the user's to the end of the work on it, subagents' included.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct StoryTurn {
    /// None if the log holds no times, as the oldest formats do not.
    pub started_at: Option<Timestamp>,
    /// Of its last record.
    pub last_at: Option<Timestamp>,
    pub outcome: TurnOutcome,
    /// A structural label for the outcome `Error`, such as "Authentication failed".
    pub failure: Option<&'static str>,
    /// Calls, failed ones too.
    pub tools: BTreeMap<ToolKind, usize>,
    /// Sorted.
    pub files: Vec<String>,
    /// When it waited for the user, as far as the log tells.
    pub waits: Vec<Range<Timestamp>>,
    pub(crate) branch: Option<RefName>,
}

impl StoryTurn {
    /// None for a turn that is open or was cut off.
    pub fn ended_at(&self) -> Option<Timestamp> {
        match self.outcome {
            TurnOutcome::Open | TurnOutcome::CutOff => None,
            TurnOutcome::Finished | TurnOutcome::Interrupted | TurnOutcome::Error => self.last_at,
        }
    }

    /// An open turn lasts until `now`.
    pub fn span(&self, now: Timestamp) -> Option<Range<Timestamp>> {
        let start = self.started_at?;
        let end = if self.outcome == TurnOutcome::Open { now } else { self.last_at? };
        Some(start..end.max(start))
    }

    pub fn length(&self, now: Timestamp) -> Option<SignedDuration> {
        self.span(now).map(|span| span.end.duration_since(span.start))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display)]
#[strum(serialize_all = "snake_case")]
pub enum TurnOutcome {
    Open,
    Finished,
    Interrupted,
    Error,
    /// The log shows no end, and nothing is working on it.
    CutOff,
}
