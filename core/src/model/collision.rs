//! What merging two tasks with each other would do, uncommitted work included.

use std::sync::Arc;

use super::{FileDiff, Overlap, Repository, WorktreeId};

/// The result of a trial merge of two worktrees.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Tried {
    /// Those of the shared paths that conflict, which may be none.
    Conflicts(Vec<String>),
    Unknown(String),
}

/// A worktree that another conflicts with, or may.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Rival<'a> {
    pub worktree: &'a WorktreeId,
    /// Those that conflict, or in doubt all that the two share.
    pub paths: &'a [String],
    /// Why it cannot be told. None for a certain conflict.
    pub doubt: Option<&'a str>,
}

/// A file in which two tasks conflict.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Collision {
    pub path: String,
    /// What is wrong, where no lines can show it.
    pub reason: Option<String>,
    /// The merged file settled for the first task against that settled for the second, so its
    /// hunks are the colliding ones and no others.
    pub diff: Option<Arc<FileDiff>>,
}

impl Collision {
    pub(crate) fn unshown(path: &str, reason: &str) -> Self {
        Self { path: path.to_owned(), reason: Some(reason.to_owned()), diff: None }
    }
}

impl Repository {
    /// Those of its paths that conflict. None until a merge was tried, and if it could not be.
    pub fn conflicts(&self, overlap: &Overlap) -> Option<&[String]> {
        match self.trials.get(&overlap.worktrees)? {
            Tried::Conflicts(paths) => Some(paths),
            Tried::Unknown(_) => None,
        }
    }

    /// Leaves out those that merge cleanly with it, and those that have yet to be tried.
    pub fn rivals<'a>(&'a self, id: &'a WorktreeId) -> impl Iterator<Item = Rival<'a>> {
        self.overlaps.iter().filter_map(move |overlap| {
            let worktree = overlap.other(id)?;
            match self.trials.get(&overlap.worktrees)? {
                Tried::Conflicts(paths) if paths.is_empty() => None,
                Tried::Conflicts(paths) => Some(Rival { worktree, paths, doubt: None }),
                Tried::Unknown(why) => {
                    Some(Rival { worktree, paths: &overlap.paths, doubt: Some(why) })
                }
            }
        })
    }
}
