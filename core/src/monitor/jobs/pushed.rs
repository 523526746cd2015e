//! Finds out whether a worktree's unmerged commits have been pushed to a remote.

use std::sync::Arc;

use crate::error::JobResult;
use crate::git::read_pushed;
use crate::model::{CommitId, Location, WorktreeId};
use crate::monitor::job::{
    About, ApplyContext, Job, JobClass, JobFacts, OnError, RunContext, set_if_changed,
};

/// The job that finds out whether a worktree's unmerged commits have been pushed.
pub(super) struct Pushed(pub WorktreeId);

impl Job for Pushed {
    type Input = (Location, CommitId, Arc<Vec<CommitId>>);
    type Memory = ();
    type Output = bool;

    const CLASS: JobClass = JobClass::Verdicts;
    const ON_ERROR: OnError = OnError::Report("Whether its commits are pushed is not known.");

    fn about(&self) -> About {
        About::Worktree(self.0.clone())
    }

    fn input(&self, JobFacts { facts, .. }: &JobFacts) -> Option<Self::Input> {
        let repo = facts.repositories.get(&self.0.repo)?;
        repo.own_work(facts.checkout(&self.0)?).filter(|work| !work.commits.is_empty())?;
        let head = facts.checkout(&self.0)?.head.clone()?;
        Some((facts.registration(self.0.repo)?.location.clone(), head, repo.remote_tips.clone()))
    }

    fn read(
        &self,
        (location, head, remote_tips): &Self::Input,
        (): &mut (),
        run: &RunContext,
    ) -> JobResult<bool> {
        read_pushed(location, head, remote_tips, &run.interrupt)
    }

    fn apply(&self, outcome: JobResult<bool>, context: &mut ApplyContext) {
        if let Some(worktree) = context.facts.worktree_mut(&self.0) {
            context.has_changed = set_if_changed(&mut worktree.is_pushed, outcome.ok());
        }
    }
}
