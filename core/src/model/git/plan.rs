//! The order in which a repository's unmerged branches can land.

use crate::model::{CommitId, RefName};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Plan {
    /// Where it begins: the base, or its upstream if that is simply ahead.
    pub base: RefName,
    /// Each is merged onto the clean ones before it.
    pub steps: Vec<Step>,
    /// Every two steps that conflict with each other, the earlier first.
    pub clashes: Vec<[RefName; 2]>,
    /// Those that were asked to be left out, and the branches stacked on them.
    pub left_out: Vec<RefName>,
    /// Those past [`Self::STEPS`]. Branches with a worktree are taken first, then the reviewed and the newest.
    pub omitted: Vec<RefName>,
}

impl Plan {
    pub const STEPS: usize = 100;

    pub fn step(&self, branch: &RefName) -> Option<&Step> {
        self.steps.iter().find(|step| step.branch == *branch)
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Step {
    pub branch: RefName,
    pub tip: CommitId,
    pub outcome: StepOutcome,
    /// The files that would conflict.
    pub paths: Vec<String>,
    /// The base if it conflicts with that, else the clean steps that it conflicts with.
    pub with: Vec<RefName>,
    /// Why the outcome is unknown.
    pub doubt: Option<String>,
}

impl Step {
    pub(crate) fn clean(branch: &RefName, tip: &CommitId) -> Self {
        let (branch, tip, outcome) = (branch.clone(), tip.clone(), StepOutcome::Clean);
        Self { branch, tip, outcome, paths: Vec::new(), with: Vec::new(), doubt: None }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub enum StepOutcome {
    Clean,
    Conflicts,
    Unknown,
}
