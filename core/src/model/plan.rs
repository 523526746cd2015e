//! The order in which a repository's unmerged branches can land.

use super::{CommitId, Merge, RefName, Repository, TaskId};

#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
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
#[non_exhaustive]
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
#[non_exhaustive]
pub enum StepOutcome {
    Clean,
    Conflicts,
    Unknown,
}

impl Repository {
    /// Like [`Self::merge`], and also for a detached worktree.
    pub fn task_merge(&self, task: &TaskId) -> Option<&Merge> {
        match self.task_branch(task) {
            Some(branch) => self.merge(branch),
            None => self.detached_merges.get(task.worktree()?).map(|merge| &**merge),
        }
    }

    /// How many commits of the base the task lacks, in the copy of the base that is furthest on.
    pub fn behind(&self, task: &TaskId) -> Option<usize> {
        self.task_merge(task)?.behind
    }

    /// Its outcome in the plan with nothing left out. A running monitor works that out once all
    /// else is read, so it is none until then, and for a task that is no step or an unknown one.
    pub fn lands_cleanly(&self, task: &TaskId) -> Option<bool> {
        let branch = self.task_branch(task)?;
        let step = self.plan.as_ref()?.step(&branch.name).filter(|step| step.tip == branch.tip)?;
        self.merge(branch).filter(|merge| merge.state.may_hold_own_work())?;
        match step.outcome {
            StepOutcome::Clean => Some(true),
            StepOutcome::Conflicts => Some(false),
            StepOutcome::Unknown => None,
        }
    }

    /// Whether a worktree of the branch holds work that a merge would leave behind, or cannot be
    /// read to tell.
    pub fn has_uncommitted_work(&self, branch: &RefName) -> bool {
        self.worktrees.iter().any(|worktree| {
            worktree.checkout.home_branch() == Some(branch)
                && !worktree.checkout.missing
                && worktree.counts().map_or(worktree.status.error().is_some(), |c| !c.is_clean())
        })
    }
}
