//! Verdicts on whether a branch's work is in the base. When in doubt, the state is `Unknown`.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::model::{CommitId, RefName};

/// Whether a branch's work is in the base, and if not, whether it would merge cleanly.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum MergeState {
    Base,
    NoCommits,
    Merged,
    Unknown,
    Conflicts,
    Unmerged,
}

impl MergeState {
    /// Whether the base lacks some of the branch's work, or might.
    pub(crate) fn may_hold_own_work(self) -> bool {
        match self {
            Self::Base | Self::NoCommits | Self::Merged => false,
            Self::Unknown | Self::Conflicts | Self::Unmerged => true,
        }
    }

    /// Whether deleting the branch loses no commit.
    pub fn is_removable(self) -> bool {
        matches!(self, Self::Merged | Self::NoCommits)
    }

    pub(crate) fn has_own_work(self) -> bool {
        matches!(self, Self::Conflicts | Self::Unmerged)
    }
}

/// The merge verdict on one branch or commit: whether its work is in the base, and why.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Merge {
    pub base: RefName,
    pub state: MergeState,
    pub reason: String,
    pub size: Option<ChangeSize>,
    /// The branch's newest commits that the base lacks.
    pub commits: Vec<Commit>,
    pub(crate) tip: CommitId,
    /// The state of the tip alone. It differs from `state` when the reflog holds unmerged commits
    /// that were dropped from the branch.
    pub(crate) tip_state: MergeState,
    /// Whether moving another ref can change this verdict, as when another branch that contains
    /// this one lands, or still holds commits that were dropped from this one.
    pub(crate) depends_on_refs: bool,
    pub(crate) fork_point: Option<CommitId>,
    pub(crate) behind: Option<usize>,
    /// The commit in the base that holds the branch's work, after a squash or a rebase.
    pub(crate) landed_as: Option<CommitId>,
    /// For an unmerged branch, those of its commits whose work is all in the base.
    pub(crate) landed_parts: Vec<CommitId>,
    is_refreshing: bool,
}

impl Merge {
    /// Whether the branch or the base has moved since this verdict, and a new one is being worked
    /// out.
    pub fn is_refreshing(&self) -> bool {
        self.is_refreshing
    }

    /// Whether the tip is merged, but the branch's reflog holds dropped commits that are not.
    pub fn holds_dropped_work(&self) -> bool {
        self.state == MergeState::Unmerged && self.tip_state.is_removable()
    }

    pub(crate) fn refreshing(&self) -> Self {
        Self { is_refreshing: true, ..self.clone() }
    }

    pub(crate) fn bare(base: &RefName, tip: &CommitId, state: MergeState, reason: &str) -> Self {
        let (base, tip, reason) = (base.clone(), tip.clone(), reason.to_owned());
        Self {
            base,
            state,
            reason,
            size: None,
            commits: Vec::new(),
            tip,
            tip_state: state,
            depends_on_refs: false,
            fork_point: None,
            behind: None,
            landed_as: None,
            landed_parts: Vec::new(),
            is_refreshing: false,
        }
    }
}

/// The merge verdicts of one repository that are known so far.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Merges {
    /// The copies of the base, with their tips, that the verdicts were reached against. Without a
    /// base, no branch gets a verdict.
    pub bases: Vec<(RefName, CommitId)>,
    /// The verdicts by branch and tip. A detached HEAD has no branch.
    pub judged: BTreeMap<(Option<RefName>, CommitId), Arc<Merge>>,
    pub is_complete: bool,
}

/// The commits of a worktree's `HEAD` that the base lacks, and the paths that they change.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct OwnWork {
    pub commits: BTreeSet<CommitId>,
    /// Each changed path, with the commits that touched it where those are known.
    pub paths: BTreeMap<String, Vec<CommitId>>,
}

/// The size of a branch's work, in commits, files and lines.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct ChangeSize {
    pub commits: usize,
    pub files: usize,
    pub insertions: usize,
    pub deletions: usize,
}

/// The details of a commit that are shown in a list.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Commit {
    pub id: CommitId,
    pub subject: String,
    pub author: String,
    pub at: Timestamp,
}

/// The recent commits of the base branch.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct BaseHistory {
    pub latest: Vec<Commit>,
}
