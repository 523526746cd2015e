//! What merging two tasks with each other would do, uncommitted work included.

use std::sync::Arc;

use crate::model::{FileDiff, WorktreeId};

/// The result of a trial merge of two worktrees.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum TrialOutcome {
    /// Those of the shared paths that conflict, which may be none.
    Conflicts(Vec<String>),
    Unknown(String),
}

/// A worktree that another conflicts with, or may.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ConflictSide<'a> {
    pub worktree: &'a WorktreeId,
    /// Those that conflict, or in doubt all that the two share.
    pub paths: &'a [String],
    /// Why it cannot be told. None for a certain conflict.
    pub doubt: Option<&'a str>,
}

/// A file in which two tasks conflict.
#[derive(Clone, Debug, PartialEq, Eq)]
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
