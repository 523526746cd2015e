//! The queue of things that need the user.

use std::fmt::{self, Display};

use jiff::Timestamp;

use super::{Provider, RefName, RepoId, SessionId, TaskId, TaskNotesId, WorktreeId};

/// Most urgent first.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, strum::Display, strum::EnumString,
)]
#[strum(serialize_all = "snake_case")]
pub enum AttentionKind {
    SessionError,
    CutOff,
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
    pub(crate) branch: Option<RefName>,
    /// Where the item comes from a review state, so that a dismissal follows the task.
    pub(crate) notes: Option<TaskNotesId>,
}

impl Attention {
    /// The task that it is about, unless that is a session, a repository or an agent.
    pub fn task(&self) -> Option<TaskId> {
        match &self.subject {
            Subject::Worktree(id) => Some(TaskId::Worktree(id.clone())),
            Subject::Repository(id) => Some(TaskId::Branch(*id, self.branch.clone()?)),
            Subject::Session(_) | Subject::Agent(_) => None,
        }
    }

    /// A branch without a worktree, whose item has its repository as the subject.
    pub fn branch(&self) -> Option<&RefName> {
        self.branch.as_ref()
    }

    pub(crate) fn dismissal_key(&self) -> String {
        match self.notes {
            Some(notes) => format!("{} {notes}", self.kind),
            None => format!("{} {}", self.kind, self.subject),
        }
    }
}
