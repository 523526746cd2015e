//! What a review covered.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::model::{ChangeSummary, CommitId, FileDigest};

/// A task's changes at the time of a review. It is stored in the user's database, so its fields and
/// hashes must never change.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Baseline {
    pub head: Option<CommitId>,
    pub start: Option<CommitId>,
    /// Whether the worktree was clean.
    pub is_committed: bool,
    pub files: Arc<BTreeMap<String, FileDigest>>,
}

impl Baseline {
    pub fn of(summary: &ChangeSummary, is_committed: bool) -> Self {
        let (head, start) = (summary.start.head.clone(), summary.start.commit.clone());
        Self { head, start, is_committed, files: summary.files.clone() }
    }
}

/// A [`Baseline`] in its stored encoding. Most are never needed again, so they are decoded only on
/// demand.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct PackedBaseline(pub Arc<[u8]>);

impl PackedBaseline {
    const VERSION: u8 = 1;

    pub fn pack(baseline: &Baseline) -> Self {
        Self(
            postcard::to_stdvec(&(Self::VERSION, baseline))
                .expect("plain data always serialises")
                .into(),
        )
    }

    pub fn unpack(&self) -> Option<Baseline> {
        postcard::from_bytes(self.0.strip_prefix(&[Self::VERSION])?).ok()
    }
}
