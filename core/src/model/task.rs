//! A task: a branch, its worktree and the sessions there.

use serde::{Deserialize, Serialize};

use super::{RefName, RepoId, WorktreeId};

/// Names a task as it is now. No notes are stored under it, since Git reuses the names of both
/// branches and worktrees.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum TaskId {
    Worktree(WorktreeId),
    /// A branch that no worktree has checked out.
    Branch(RepoId, RefName),
}

impl TaskId {
    pub fn repo(&self) -> RepoId {
        match self {
            Self::Worktree(id) => id.repo,
            Self::Branch(repo, _) => *repo,
        }
    }

    pub fn worktree(&self) -> Option<&WorktreeId> {
        match self {
            Self::Worktree(id) => Some(id),
            Self::Branch(..) => None,
        }
    }
}
