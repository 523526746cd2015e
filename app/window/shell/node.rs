//! Things that can be selected. Selection and expansion are kept as these ids, never as positions.

use std::path::PathBuf;

use repobs_core::{FormerId, Provider, RefName, RepoId, SessionId, TaskId, WorktreeId};
use serde::{Deserialize, Serialize};

/// Anything that can be selected in the window, such as a page, a repository, a task or a session.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Node {
    #[default]
    #[serde(alias = "Overview")]
    Inbox,
    Activity,
    Board,
    /// The Clean up page for all repositories. It has no row in the tree.
    CleanUp,
    Repository(RepoId),
    Branch(RepoId, RefName),
    Worktree(WorktreeId),
    Session(SessionId),
    Group(Group),
    /// A folder that groups the sessions which worked in it and belong to no task. The path is none
    /// for sessions whose logs name no folder.
    Folder(Option<PathBuf>),
    /// The notes of a task that is gone.
    Former(RepoId, FormerId),
    /// An agent's folder of logs. It is listed only in the inbox, and only when it cannot be read.
    Source(Provider),
    /// A repository that agents worked in and that the user has not added. It is listed only in the
    /// inbox.
    Suggestion(PathBuf),
}

/// A heading in the tree that collects nodes of one kind, such as branches without a worktree.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Group {
    OtherBranches(RepoId),
    RemoteOnly(RepoId),
    Detached(RepoId),
    FormerNotes(RepoId),
    RemovedWorktrees(RepoId),
    Unassigned,
}

impl Group {
    pub fn title(&self) -> &'static str {
        match self {
            Self::OtherBranches(_) => "Other branches",
            Self::RemoteOnly(_) => "Remote-only",
            Self::Detached(_) => "Detached",
            Self::FormerNotes(_) => "Former notes",
            Self::RemovedWorktrees(_) => "Removed worktrees",
            Self::Unassigned => "Outside your repositories",
        }
    }
}

impl Node {
    /// Whether the node is one of the pages that belong to no repository, which no filter hides.
    pub fn is_fixed(&self) -> bool {
        matches!(self, Self::Inbox | Self::Activity | Self::Board | Self::CleanUp)
    }
}

impl From<TaskId> for Node {
    fn from(task: TaskId) -> Self {
        match task {
            TaskId::Worktree(id) => Self::Worktree(id),
            TaskId::Branch(repo, name) => Self::Branch(repo, name),
        }
    }
}
