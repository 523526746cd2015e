//! The queue of things that need the user.

use std::fmt::{self, Display};

use jiff::Timestamp;

use super::{Provider, RepoId, SessionId, WorktreeId};

/// Most urgent first.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, strum::Display, strum::EnumString,
)]
#[strum(serialize_all = "snake_case")]
pub enum AttentionKind {
    SessionError,
    WaitingApproval,
    WaitingUser,
    Conflicts,
    Operation,
    SourceError,
    SharedWorktree,
    Overlap,
    Stranded,
    TurnFinished,
    ChangedSinceReview,
    Flagged,
    NeedsReview,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Subject {
    Repository(RepoId),
    Worktree(WorktreeId),
    Session(SessionId),
    Agent(Provider),
}

impl Display for Subject {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Repository(id) => id.fmt(f),
            Self::Worktree(id) => id.fmt(f),
            Self::Session(id) => id.fmt(f),
            Self::Agent(provider) => provider.fmt(f),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Attention {
    pub kind: AttentionKind,
    pub subject: Subject,
    pub reason: String,
    /// The time of its evidence, or else when repobs first saw it.
    pub since: Timestamp,
    /// An agent is held up until the user answers, other than in a menu that they opened.
    pub is_blocking: bool,
    /// A digest of the evidence. A dismissal holds until it changes.
    pub(crate) evidence: i64,
}

impl Attention {
    pub(crate) fn dismissal_key(&self) -> String {
        format!("{} {}", self.kind, self.subject)
    }
}
