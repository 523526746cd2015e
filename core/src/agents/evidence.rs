//! The evidence about a session: what its logs, files and processes say, before a state is derived
//! from that.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};

use crate::model::{Details, Presence, SessionActivity, SessionId, Source, one_line};

/// What an agent's logs, files and processes say about one session, from which the session's state
/// is derived.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Evidence {
    pub id: SessionId,
    pub details: Arc<Details>,
    pub process: Process,
    /// The state that a Claude Code process last reported for the session, and when it did so.
    pub report: Option<(Report, Option<Timestamp>)>,
    pub turn: Turn,
    /// The time of the last record that belongs to a turn. It can move backwards when a wrong clock
    /// is corrected.
    pub turn_at: Option<Timestamp>,
    /// Subagents whose turns are open.
    pub working_subagents: Vec<Subagent>,
    /// The working folders of the session's processes, which the log may not name.
    pub process_folders: Vec<PathBuf>,
    /// The folders in which the session's present turn has edited files. There are none once its
    /// process is gone.
    pub edited_folders: Vec<PathBuf>,
    /// Whether a title of the session proved to be prompt text, so that any stored copy must go.
    pub has_withdrawn_title: bool,
    /// What the session is doing. Its `doing` field is what the log last said, even if no process
    /// is still at work.
    pub activity: SessionActivity,
    /// When the open turn asked the user a question without stopping to wait for the answer.
    pub asked_at: Option<Timestamp>,
    /// The latest time at which one of the session's turns ended.
    pub last_end_at: Option<Timestamp>,
    /// The session's own logs, oldest first, and then those of its subagents.
    pub logs: Vec<SessionLog>,
    pub continuation: Continuation,
}

/// One of the logs that make up a session, written by its own agent or by a subagent.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct SessionLog {
    pub id: LogId,
    pub is_subagent: bool,
    /// The sorted fingerprints of the turns or replies that this log copied from another log, and
    /// that are not this session's work.
    pub copies: Vec<u64>,
}

/// Identifies one log, which is a whole file or one session's rows in a database.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct LogId {
    pub path: Arc<Path>,
    /// The log's key within a file that holds many logs, as a database does. None if the log is the
    /// whole file.
    pub key: Option<Arc<str>>,
}

impl LogId {
    pub fn of_file(path: Arc<Path>) -> Self {
        Self { path, key: None }
    }
}

impl Evidence {
    /// Lists the session's working folder, and those of its processes and working subagents.
    pub fn folders(&self) -> impl Iterator<Item = &PathBuf> {
        self.working_subagents
            .iter()
            .map(|working_subagent| &working_subagent.cwd)
            .chain([&self.details.cwd])
            .flatten()
            .chain(&self.process_folders)
    }

    /// Finds the session that this one continues: the latest of `others` that the same process
    /// worked on earlier. A `/clear` starts a new session, and neither log names the other.
    pub fn predecessor<'a>(&self, others: &'a [Arc<Self>]) -> Option<&'a SessionId> {
        let began = |session: &Self| session.details.first_activity_at.unwrap_or(Timestamp::MAX);
        let earlier = others.iter().filter(|other| began(other) < began(self));
        let last = earlier.filter(|other| self.follows(other)).max_by_key(|other| began(other));
        last.map(|other| &other.id)
    }

    fn follows(&self, earlier: &Self) -> bool {
        /// The most by which the old and the new session's logs may differ on the time of the same
        /// `/clear`.
        const SLACK: SignedDuration = SignedDuration::from_secs(2);
        let (own, other) = (&self.continuation, &earlier.continuation);
        let is_same_moment = (own.cleared_at.zip(other.left_at))
            .is_some_and(|(cleared, left)| cleared.duration_since(left).abs() <= SLACK);
        other.continued_in.as_ref() == Some(&self.id)
            || own.processes.iter().any(|process| other.processes.contains(process))
            || (is_same_moment && self.details.cwd == earlier.details.cwd)
    }
}

/// The state and working folder of a subagent whose turn is open.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Subagent {
    pub turn: Turn,
    pub turn_at: Option<Timestamp>,
    pub cwd: Option<PathBuf>,
}

/// Whether a process has a session open and, if none has, what shows that.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Process {
    Alive {
        since: Option<Timestamp>,
    },
    /// The process is gone but left behind the status file or lock file that it keeps while it
    /// runs, so it was killed.
    Killed(Source),
    /// No process holds the lock that this version of the agent takes on an open session.
    Unlocked,
    Archived,
    /// This version of the agent keeps a file that names its process while a session is open, and
    /// there is no such file.
    NoLiveFile,
    /// The session's log ends with the record of a clean exit.
    Exited,
    /// None of the agent's running processes can be the one that had the session open.
    NotFound,
    Unknown,
}

impl Process {
    pub fn presence(self) -> Presence {
        match self {
            Self::Alive { .. } => Presence::Alive,
            Self::Unknown => Presence::Unknown,
            _ => Presence::Gone,
        }
    }
}

/// A session's state as the agent's own process reports it. If two processes have the same session
/// open, the earlier variant counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Report {
    Approval,
    /// The agent waits for an approval or an answer. Some releases use the same words for both.
    ApprovalOrQuestion,
    Question,
    OtherWait,
    Dialog,
    Busy,
    Unrecognised,
    Shell,
    Idle,
}

/// The state of the last turn in a log.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Turn {
    #[default]
    NotStarted,
    Generating,
    Tool,
    Delegated,
    ApprovalRequested,
    /// The agent's optional hook, and not its log, says that approval was requested.
    ApprovalReported,
    /// The log has a request for approval and no answer, and this agent does log its answers.
    ApprovalOpen,
    /// A call was made and has not begun to run.
    CallNotBegun,
    EditPending,
    Question,
    PlanOffered,
    Finished,
    /// The turn may or may not be over, because this version of the agent does not mark the end of
    /// a turn.
    Unmarked,
    Interrupted,
    Failed(ApiError),
    Unrecognised,
}

impl Turn {
    pub fn is_open(self) -> bool {
        use Turn::*;
        matches!(
            self,
            Generating
                | Tool
                | Delegated
                | ApprovalRequested
                | ApprovalReported
                | ApprovalOpen
                | CallNotBegun
                | EditPending
                | Question
        )
    }
}

/// The kind of error from the model's API that ended a turn.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum ApiError {
    Limit,
    Authentication,
    ContextWindow,
    Other,
}

impl ApiError {
    /// Tells the kind of error from an HTTP status.
    pub(super) fn of_status(status: u64) -> Self {
        match status {
            401 | 403 => Self::Authentication,
            402 | 429 => Self::Limit,
            _ => Self::Other,
        }
    }

    pub fn words(self) -> &'static str {
        match self {
            Self::Limit => "Rate or usage limit reached",
            Self::Authentication => "Authentication failed",
            Self::ContextWindow => "Context window exceeded",
            Self::Other => "API error",
        }
    }
}

/// An agent's release, such as `2.1.358`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(super) struct Version(pub u32, pub u32, pub u32);

impl Version {
    pub fn parse(text: &str) -> Option<Self> {
        let mut numbers = text.split(['.', '-', '+']).map(|number| number.parse().ok());
        Some(Self(numbers.next()??, numbers.next()??, numbers.next()??))
    }

    pub fn text(self) -> String {
        format!("{}.{}.{}", self.0, self.1, self.2)
    }
}

/// Reduces a title, a model's name or a branch's name from a log to one short line. Returns none if
/// it is blank.
pub(super) fn label(text: &str) -> Option<String> {
    const CHARS: usize = 200;
    let text: String = text.trim().chars().take(CHARS).collect();
    (!text.is_empty()).then(|| one_line(&text))
}

/// Whether a turn was last written to before the present process took the session over,
/// in which case nothing is working on it.
pub(crate) fn predates(turn_at: Option<Timestamp>, process_since: Option<Timestamp>) -> bool {
    turn_at
        .zip(process_since)
        .is_some_and(|(turn, process)| process.duration_since(turn).as_secs() >= 1)
}

/// The clues that link a session to the one that it continues or is continued by, as after a
/// `/clear`.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Continuation {
    /// Digests of the processes that were seen to have the session open.
    pub processes: Vec<u64>,
    /// When the user typed the `/clear` that began the session.
    pub cleared_at: Option<Timestamp>,
    /// When a process last left the session.
    pub left_at: Option<Timestamp>,
    pub continued_in: Option<SessionId>,
}
