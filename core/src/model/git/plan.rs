//! The order in which a repository's unmerged branches can be merged.

use crate::model::{CommitId, RefName};

/// An order for merging a repository's branches in which as many as possible merge cleanly.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Plan {
    /// The branch that is merged into: the base, or the base's upstream if the base could be
    /// fast-forwarded to it.
    pub base: RefName,
    /// The merges in order. Each is made on top of the clean ones before it.
    pub steps: Vec<PlanStep>,
    /// Each pair of planned branches that conflict with each other, with the earlier step first.
    pub conflicting_pairs: Vec<[RefName; 2]>,
    /// The branches that the caller asked to leave out, and those stacked on them.
    pub left_out: Vec<RefName>,
    /// The branches that are not planned, because a plan has at most [`Self::STEPS`] steps.
    /// Branches with a worktree get a place first, then reviewed ones, then the newest.
    pub omitted: Vec<RefName>,
}

impl Plan {
    pub const STEPS: usize = 100;

    pub fn step(&self, branch: &RefName) -> Option<&PlanStep> {
        self.steps.iter().find(|step| step.branch == *branch)
    }
}

/// One branch in a [`Plan`], and what merging it at that point would do.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct PlanStep {
    pub branch: RefName,
    pub tip: CommitId,
    pub outcome: StepOutcome,
    /// The files that would conflict.
    pub paths: Vec<String>,
    /// The branches that this one conflicts with: the base, or else some of the clean steps before
    /// it.
    pub with: Vec<RefName>,
    /// Why the outcome is unknown.
    pub doubt: Option<String>,
}

impl PlanStep {
    pub(crate) fn clean(branch: &RefName, tip: &CommitId) -> Self {
        let (branch, tip, outcome) = (branch.clone(), tip.clone(), StepOutcome::Clean);
        Self { branch, tip, outcome, paths: Vec::new(), with: Vec::new(), doubt: None }
    }
}

/// Whether a branch would merge cleanly at its place in the merge order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub enum StepOutcome {
    Clean,
    Conflicts,
    Unknown,
}
