//! The queue of things that need the user.

use std::fmt::{self, Display};

use jiff::Timestamp;

use super::{Provider, RefName, RepoId, SessionId, TaskId, TaskNotesId, WorktreeId};

/// The kinds of attention item, from the most urgent to the least.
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
    TestsFailed,
    EditedElsewhere,
    SharedWorktree,
    Overlap,
    Stranded,
    TurnFinished,
    /// A worktree has recent unseen changes that no session accounts for.
    UnseenWork,
    ChangedSinceReview,
    Flagged,
    NeedsReview,
}

impl AttentionKind {
    /// Whether an item of this kind is about finished work that the user has not looked at.
    pub fn is_finished_work(self) -> bool {
        matches!(self, Self::TurnFinished | Self::UnseenWork)
    }
}

/// The repository, worktree, session or agent that an attention item is about.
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

/// One reason why something needs the user, from which a row of the inbox is made.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Attention {
    pub kind: AttentionKind,
    pub subject: Subject,
    pub reason: String,
    /// When the item's cause happened or, if that is not known, when repobs first saw the item.
    pub since: Timestamp,
    /// Whether an agent is blocked until the user answers. A menu that the user opened does not
    /// count.
    pub is_blocking: bool,
    /// A hash of the facts that caused the item. A dismissal lasts until this hash changes.
    pub(crate) evidence: i64,
    pub(crate) branch: Option<RefName>,
    /// The notes whose review state raised the item, so that a dismissal follows the task through a
    /// rename.
    pub(crate) notes: Option<TaskNotesId>,
}

impl Attention {
    /// The task that the item is about. None if it is about a session, a repository or an agent.
    pub fn task(&self) -> Option<TaskId> {
        match &self.subject {
            Subject::Worktree(id) => Some(TaskId::Worktree(id.clone())),
            Subject::Repository(id) => Some(TaskId::Branch(*id, self.branch.clone()?)),
            Subject::Session(_) | Subject::Agent(_) => None,
        }
    }

    /// The branch that the item is about, if the branch has no worktree. The item's subject is then
    /// the branch's repository.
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
