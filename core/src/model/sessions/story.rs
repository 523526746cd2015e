//! What a session did, turn by turn: kinds, paths, counts and times.

use std::collections::BTreeMap;
use std::ops::Range;

use jiff::{SignedDuration, Timestamp};

use crate::model::{Check, RefName, SessionId, ToolKind};

/// The turns of one session, and the files that it edited.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Story {
    pub session: SessionId,
    /// The turns, oldest first. A forked session leaves out the turns that it copied from the
    /// original.
    pub turns: Vec<StoryTurn>,
    /// The files that the agent's edit tools changed, sorted, and relative to the session's
    /// worktree if they lie in it. Files that a shell command changed may be missing.
    pub files: Vec<String>,
    /// The absolute paths of the files that the session edited outside its worktree, sorted.
    /// Temporary folders and the agent's own folders are left out.
    pub outside: Vec<String>,
    /// The session that the same process worked on before this one, as before a `/clear`.
    pub continues: Option<SessionId>,
    /// Why a log could not be read to its end.
    pub error: Option<String>,
}

/// One turn: everything from a prompt to the end of the work on it, including that of subagents.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct StoryTurn {
    /// When the turn began. It is none if the log holds no times, as the oldest formats do not.
    pub started_at: Option<Timestamp>,
    /// The time of the turn's last record in the log.
    pub last_at: Option<Timestamp>,
    pub outcome: TurnOutcome,
    /// For the outcome `Error`, a fixed phrase for the cause, such as "Authentication failed".
    pub failure: Option<&'static str>,
    /// How often the turn called each kind of tool, including calls that failed.
    pub tools: BTreeMap<ToolKind, usize>,
    /// The files that the turn edited, sorted.
    pub files: Vec<String>,
    /// The checks that began during the turn, in whichever folder, oldest first.
    pub checks: Vec<Check>,
    /// The periods in which the turn waited for the user, as far as the log tells.
    pub waits: Vec<Range<Timestamp>>,
    pub(crate) branch: Option<RefName>,
}

impl Story {
    /// The index of the turn that was the latest to begin by `at`.
    pub(crate) fn turn_at(turns: &[StoryTurn], at: Option<Timestamp>) -> usize {
        turns.partition_point(|turn| turn.started_at <= at).saturating_sub(1)
    }
}

impl StoryTurn {
    /// When the turn ended, or none if it is open or was cut off.
    pub fn ended_at(&self) -> Option<Timestamp> {
        match self.outcome {
            TurnOutcome::Open | TurnOutcome::CutOff => None,
            TurnOutcome::Finished | TurnOutcome::Interrupted | TurnOutcome::Error => self.last_at,
        }
    }

    /// The time that the turn took up. An open turn lasts until `now`.
    pub fn span(&self, now: Timestamp) -> Option<Range<Timestamp>> {
        let start = self.started_at?;
        let end = if self.outcome == TurnOutcome::Open { now } else { self.last_at? };
        Some(start..end.max(start))
    }

    pub fn length(&self, now: Timestamp) -> Option<SignedDuration> {
        self.span(now).map(|span| span.end.duration_since(span.start))
    }
}

/// How a turn ended, or that it is still open.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display)]
#[strum(serialize_all = "snake_case")]
pub enum TurnOutcome {
    Open,
    Finished,
    Interrupted,
    Error,
    /// The log shows no end of the turn, and the agent is no longer working on it.
    CutOff,
}
