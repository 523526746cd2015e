//! Whether a worktree or branch can be removed, and what would be lost with it.

use std::fmt::{self, Display};
use std::num::ParseIntError;
use std::path::PathBuf;
use std::str::FromStr;

use crate::model::{CommitId, RefName, Removal};

/// A worktree, a branch or both that a fresh read has found safe to delete.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Removable {
    /// The main worktree, or the Git directory of a bare repository.
    pub repository: PathBuf,
    pub worktree: Option<PathBuf>,
    pub branch: Option<RefName>,
    /// The commit that it is at, or None on an unborn branch.
    pub commit: Option<CommitId>,
    /// The ignored files and folders that would be deleted and that no build would make again.
    pub losses: Vec<String>,
    /// A digest of the `losses`, if there are any.
    pub loss_digest: Option<LossDigest>,
}

/// Why a task cannot be deleted.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Unremovable {
    Gone,
    Worktree(Removal),
    /// Its branch is not merged. The text is the reason that its merge verdict gives.
    Unmerged(String),
    CheckedOut(PathBuf),
    /// It could not be judged, for this reason.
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
