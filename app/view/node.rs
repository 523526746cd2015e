//! Things that can be selected. Selection and expansion are kept as these ids, never as positions.

use std::path::PathBuf;

use repobs_core::{RefName, RepoId, SessionId, Subject, WorktreeId};
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Node {
    #[default]
    Overview,
    Board,
    Repository(RepoId),
    Branch(RepoId, RefName),
    Worktree(WorktreeId),
    Session(SessionId),
    Group(Group),
    /// Where unassigned sessions worked, if their logs say.
    Folder(Option<PathBuf>),
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Group {
    OtherBranches(RepoId),
    RemoteOnly(RepoId),
    Detached(RepoId),
    Earlier(WorktreeId),
    Unassigned,
}

impl Group {
    pub fn title(&self) -> &'static str {
        match self {
            Self::OtherBranches(_) => "Other branches",
            Self::RemoteOnly(_) => "Remote-only",
            Self::Detached(_) => "Detached",
            Self::Earlier(_) => "Earlier sessions",
            Self::Unassigned => "Unassigned",
        }
    }
}

impl Node {
    /// None for an agent's folder, which has no row.
    pub fn of(subject: &Subject) -> Option<Self> {
        match subject {
            Subject::Repository(id) => Some(Self::Repository(*id)),
            Subject::Worktree(id) => Some(Self::Worktree(id.clone())),
            Subject::Session(id) => Some(Self::Session(id.clone())),
            Subject::Agent(_) => None,
        }
    }

    pub fn starts_open(&self) -> bool {
        matches!(
            self,
            Self::Repository(_)
                | Self::Branch(..)
                | Self::Worktree(_)
                | Self::Group(Group::Detached(_))
        )
    }
}
