//! Totals and hashes of a task's changes, which are small enough to go in every snapshot.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::model::{Flag, Seen, Start};

/// The numbers of files and lines that a task has changed, and of the files that the user has seen.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct ChangeTotals {
    pub files: usize,
    pub insertions: usize,
    pub deletions: usize,
    /// The number of files that are not [`Seen::Seen`].
    pub unseen_files: usize,
    /// The number of files that were marked as seen, whether or not they have changed since.
    pub marked_files: usize,
}

impl ChangeTotals {
    pub(crate) fn add(&mut self, insertions: usize, deletions: usize, seen: Seen) {
        self.files += 1;
        self.marked_files += usize::from(seen != Seen::Unseen);
        self.insertions += insertions;
        self.deletions += deletions;
        self.unseen_files += usize::from(seen != Seen::Seen);
    }
}

/// A task's totals and a digest of each changed file, which tell whether its changes are still
/// those that were reviewed.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct ChangeSummary {
    pub start: Start,
    pub totals: ChangeTotals,
    pub flags: Arc<[Flag]>,
    pub files: Arc<BTreeMap<String, FileDigest>>,
    /// The files with committed lines that the working file lacks, and the digest of each one's
    /// committed change.
    pub committed_only: Vec<(String, u64)>,
    /// For a worktree, the time of its newest own commit or uncommitted file.
    pub changed_at: Option<jiff::Timestamp>,
}

/// Hashes that identify one file's change. They are stored with a review.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct FileDigest {
    /// A hash of the former path, the mode, and the changed lines with one line on each side.
    /// Neither committing nor a clean rebase alters it.
    pub change: u64,
    /// The first eight bytes of the blob's id on each side, or zero where there is none.
    pub old: u64,
    pub new: u64,
}
