//! What stands between a task and its base: verdicts, parents and conflicts.

use crate::model::{
    ConflictSide, Counts, Merge, Overlap, Parent, RefName, Repository, Restack, StepOutcome,
    TaskId, TrialOutcome, WorktreeId,
};

impl Repository {
    /// Like [`Self::merge`], and also for a detached worktree.
    pub fn task_merge(&self, task: &TaskId) -> Option<&Merge> {
        match self.task_branch(task) {
            Some(branch) => self.merge(branch),
            None => self.task_worktree(task)?.detached_merge.as_deref(),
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
        self.merge(branch).filter(|merge| merge.tip_state.may_hold_own_work())?;
        match step.outcome {
            StepOutcome::Clean => Some(true),
            StepOutcome::Conflicts => Some(false),
            StepOutcome::Unknown => None,
        }
    }

    /// Whether it is reviewed as it stands, wholly seen and committed, has no open comment, and is
    /// clean in the plan. A stacked task also needs its parent to be ready.
    pub fn is_ready_to_merge(&self, task: &TaskId) -> bool {
        let worktree = self.task_worktree(task);
        self.review_stands(task)
            && self.unseen_files(task) == Some(0)
            && self.open_comments(task) == 0
            && worktree.is_none_or(|own| own.counts().is_some_and(Counts::is_clean))
            && self.errors.is_empty()
            && self.lands_cleanly(task) == Some(true)
            && self.unready_parent(task).is_none()
    }

    /// The task's parent, if that is a task which is not ready to merge.
    pub fn unready_parent(&self, task: &TaskId) -> Option<&RefName> {
        let parent = &self.parent(&self.task_branch(task)?.name)?.branch;
        let task = self.task_of(parent);
        let is_shared = self.task_branch(&task).is_some_and(|branch| branch.is_long_lived);
        (!is_shared && !self.is_ready_to_merge(&task)).then_some(parent)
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

    /// Following parents never leads in a circle.
    pub fn parent(&self, branch: &RefName) -> Option<&Parent> {
        self.stacks.as_ref()?.parent(branch)
    }

    pub fn restack(&self, branch: &RefName) -> Option<Restack> {
        if self.parent(branch).is_some_and(|parent| parent.has_moved_on) {
            return Some(Restack::ParentMovedOn);
        }
        self.stacks.as_ref()?.landed.contains_key(branch).then_some(Restack::ParentLanded)
    }

    /// Those of its paths that conflict. None until a merge was tried, and if it could not be.
    pub fn conflicts(&self, overlap: &Overlap) -> Option<&[String]> {
        match self.trials.get(&overlap.worktrees)? {
            TrialOutcome::Conflicts(paths) => Some(paths),
            TrialOutcome::Unknown(_) => None,
        }
    }

    /// Leaves out those that merge cleanly with it, and those that have yet to be tried.
    pub fn rivals<'a>(&'a self, id: &'a WorktreeId) -> impl Iterator<Item = ConflictSide<'a>> {
        self.overlaps.iter().filter_map(move |overlap| {
            let worktree = overlap.other(id)?;
            match self.trials.get(&overlap.worktrees)? {
                TrialOutcome::Conflicts(paths) if paths.is_empty() => None,
                TrialOutcome::Conflicts(paths) => {
                    Some(ConflictSide { worktree, paths, doubt: None })
                }
                TrialOutcome::Unknown(why) => {
                    Some(ConflictSide { worktree, paths: &overlap.paths, doubt: Some(why) })
                }
            }
        })
    }
}
