//! Whether a worktree or branch can be removed, and what would be lost with it.

use std::fmt::{self, Display};
use std::num::ParseIntError;
use std::path::PathBuf;
use std::str::FromStr;

use serde::Serialize;

use crate::model::{CommitId, RefName};

/// A worktree, a branch or both that a fresh read has found safe to delete.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Removable {
    /// The main worktree, or the Git directory of a bare repository.
    pub repository: PathBuf,
    pub worktree: Option<PathBuf>,
    pub branch: Option<RefName>,
    /// The worktree's HEAD, or the branch's tip if there is no worktree. None on an unborn branch.
    pub commit: Option<CommitId>,
    /// The ignored files and folders that would be deleted and that no build would make again.
    pub losses: Vec<String>,
    /// A hash of the files in `losses`, by which a later change to them is noticed. None if there
    /// are no losses.
    pub loss_digest: Option<LossDigest>,
}

/// Why a task cannot be deleted.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Unremovable {
    Gone,
    Worktree(Removal),
    /// The task's branch is not merged. The text is the reason that its merge verdict gives.
    Unmerged(String),
    CheckedOut(PathBuf),
    /// It could not be decided whether the task can be deleted. The text says why.
    Unknown(String),
}

/// A hash of the ignored files that the user agreed to lose, which tells whether they have changed
/// since.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct LossDigest(pub(crate) u64);

impl Display for LossDigest {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{:016x}", self.0)
    }
}

impl FromStr for LossDigest {
    type Err = ParseIntError;

    fn from_str(text: &str) -> Result<Self, ParseIntError> {
        u64::from_str_radix(text, 16).map(Self)
    }
}

/// Whether a worktree is safe to remove, is safe except for its ignored files, or must be kept.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum RemovalVerdict {
    Safe,
    CheckIgnored,
    Keep,
}

/// A reason why a worktree should not be removed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Blocker {
    MainWorktree,
    Uncommitted,
    Unmerged,
    Operation,
    Locked,
    LiveSession,
    Unknown,
}

/// Whether a worktree is safe to remove, and if not, why.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Removal {
    pub verdict: RemovalVerdict,
    pub blockers: Vec<Blocker>,
    /// The ignored files and folders that would be deleted with the worktree.
    pub ignored: Vec<String>,
    /// What could not be ruled out. It explains [`Blocker::Unknown`], or is a caveat on a verdict
    /// that has no blocker.
    pub doubt: Option<String>,
}

/// An ignored file or folder that would be deleted with its worktree.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Ignored {
    /// The path in the worktree. A folder's path ends in a slash.
    pub path: String,
    /// Whether it is a folder that a build or an install would make again.
    pub is_rebuildable: bool,
    /// The size of the file or folder, if it was asked for and could be read.
    pub bytes: Option<u64>,
}
