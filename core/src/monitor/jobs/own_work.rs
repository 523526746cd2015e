//! Finds the commits that a worktree holds beyond the base, and the paths that they change.

use std::sync::Arc;

use crate::error::JobResult;
use crate::git::read_work;
use crate::model::{self, CommitId, Location, Merge, RefName, WorktreeId};
use crate::monitor::job::{
    About, ApplyContext, Job, JobClass, JobFacts, OnError, RunContext, set_if_changed,
};

/// The job that lists a worktree's commits that the base lacks, and the paths that they change.
pub(super) struct OwnWork(pub WorktreeId);

impl Job for OwnWork {
    type Input = (Location, Arc<Merge>, Vec<(RefName, CommitId)>);
    type Memory = ();
    type Output = model::OwnWork;

    const CLASS: JobClass = JobClass::Verdicts;
    const ON_ERROR: OnError =
        OnError::Report("Its commits cannot be compared with those of other worktrees.");

    fn about(&self) -> About {
        About::Worktree(self.0.clone())
    }

    fn input(&self, JobFacts { facts, .. }: &JobFacts) -> Option<Self::Input> {
        let repo = facts.repositories.get(&self.0.repo)?;
        let merge = repo.merge_of(facts.checkout(&self.0)?)?;
        let location = &facts.registration(self.0.repo)?.location;
        let bases = &repo.layout.ready()?.refs.bases;
        merge
            .tip_state
            .may_hold_own_work()
            .then(|| (location.clone(), merge.clone(), bases.clone()))
    }

    fn read(
        &self,
        (location, merge, bases): &Self::Input,
        (): &mut (),
        run: &RunContext,
    ) -> JobResult<Self::Output> {
        read_work(location, merge, bases, &run.interrupt)
    }

    fn apply(&self, outcome: JobResult<Self::Output>, context: &mut ApplyContext) {
        if let Some(worktree) = context.facts.worktree_mut(&self.0) {
            context.has_changed = set_if_changed(&mut worktree.work, outcome.ok().map(Arc::new));
        }
    }
}
