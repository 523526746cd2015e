//! A task's changes in brief, small enough for every snapshot.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::model::{Seen, Start};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct ChangeTotals {
    pub files: usize,
    pub insertions: usize,
    pub deletions: usize,
    /// Every file that is not [`Seen::Seen`].
    pub unseen_files: usize,
}

impl ChangeTotals {
    pub(crate) fn add(&mut self, insertions: usize, deletions: usize, seen: Seen) {
        self.files += 1;
        self.insertions += insertions;
        self.deletions += deletions;
        self.unseen_files += usize::from(seen != Seen::Seen);
    }
}

/// A task's changes in brief, which tell whether they are still those that were reviewed.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct ChangeSummary {
    pub start: Start,
    pub totals: ChangeTotals,
    pub files: Arc<BTreeMap<String, FileDigest>>,
    /// The files with committed lines that the working file lacks, and the digest of each one's
    /// committed change.
    pub committed_only: Vec<(String, u64)>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct FileDigest {
    /// The former path, the mode, and the changed lines with their next neighbours. No commit and
    /// no clean rebase alters it.
    pub change: u64,
    /// The first eight bytes of the blob's id on each side, or zero where there is none.
    pub old: u64,
    pub new: u64,
}
