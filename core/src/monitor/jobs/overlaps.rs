//! Finds which of a repository's worktrees change the same paths. It does no I/O, but can take too
//! long for the planner's thread.

use std::sync::Arc;

use crate::derive::overlap::{self, Side};
use crate::error::JobResult;
use crate::model::{Overlap, RepoId};
use crate::monitor::job::{
    About, ApplyContext, Job, JobClass, JobFacts, OnError, RunContext, set_if_changed,
};

/// The job that finds which of a repository's worktrees change the same paths.
pub(super) struct Overlaps(pub RepoId);

impl Job for Overlaps {
    type Input = Vec<Side>;
    type Memory = ();
    type Output = Vec<Overlap>;

    const CLASS: JobClass = JobClass::Verdicts;
    const ON_ERROR: OnError = OnError::Report("Its worktrees cannot be compared with each other.");

    fn about(&self) -> About {
        About::Repository(self.0)
    }

    fn input(&self, known: &JobFacts) -> Option<Vec<Side>> {
        let repo = known.facts.repositories.get(&self.0)?;
        let mut sides = Vec::new();
        for checkout in repo.layout.ready()?.checkouts.iter().filter(|one| one.is_readable()) {
            let status = &repo.worktrees.get(&checkout.id)?.status;
            let side = Side {
                worktree: checkout.id.clone(),
                status: status.ready().filter(|status| !status.counts.is_clean()).cloned(),
                work: repo.own_work(checkout).cloned(),
            };
            if side.status.is_some() || side.work.is_some() {
                sides.push(side);
            }
        }
        Some(sides)
    }

    fn read(&self, sides: &Vec<Side>, (): &mut (), _: &RunContext) -> JobResult<Vec<Overlap>> {
        Ok(overlap::find(sides))
    }

    fn apply(&self, outcome: JobResult<Vec<Overlap>>, context: &mut ApplyContext) {
        if let Ok(overlaps) = outcome
            && let Some(repo) = context.facts.repositories.get_mut(&self.0)
        {
            context.has_changed = set_if_changed(&mut repo.overlaps, Arc::new(overlaps));
        }
    }
}
