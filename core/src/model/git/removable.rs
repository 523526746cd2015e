//! What a clean-up script needs to know of a task that can be deleted.

use std::fmt::{self, Display};
use std::num::ParseIntError;
use std::path::PathBuf;
use std::str::FromStr;

use crate::model::{CommitId, RefName, Removal};

/// A worktree, a branch or both, judged from a fresh read.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Removable {
    /// The main worktree, or the Git directory of a bare repository.
    pub repository: PathBuf,
    pub worktree: Option<PathBuf>,
    pub branch: Option<RefName>,
    /// None on an unborn branch.
    pub commit: Option<CommitId>,
    /// The ignored entries that would be deleted and that no build makes again.
    pub losses: Vec<String>,
    /// None without losses.
    pub loss_digest: Option<LossDigest>,
}

/// Why a task cannot be deleted.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Unremovable {
    Gone,
    Worktree(Removal),
    /// With the reason of its merge verdict.
    Unmerged(String),
    CheckedOut(PathBuf),
    /// With the cause.
    Unknown(String),
}

/// Stands for ignored files as they were when the user accepted their loss.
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
