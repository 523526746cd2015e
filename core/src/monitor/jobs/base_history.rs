//! Reads the recent commits of a repository's base.

use std::sync::Arc;

use crate::error::JobResult;
use crate::git::read_base_history;
use crate::model::{self, CommitId, Location, RefName, RepoId};
use crate::monitor::job::{
    About, ApplyContext, Job, JobClass, JobFacts, OnError, RunContext, set_if_changed,
};

/// The job that reads the recent commits of a repository's base.
pub(super) struct BaseHistory(pub RepoId);

impl Job for BaseHistory {
    type Input = (Location, Vec<(RefName, CommitId)>);
    type Memory = ();
    type Output = model::BaseHistory;

    const CLASS: JobClass = JobClass::Verdicts;
    const ON_ERROR: OnError = OnError::Report("The history of its base cannot be read.");

    fn about(&self) -> About {
        About::Repository(self.0)
    }

    fn input(&self, JobFacts { facts, .. }: &JobFacts) -> Option<Self::Input> {
        let bases = facts.repositories.get(&self.0)?.layout.ready()?.refs.bases.clone();
        Some((facts.registration(self.0)?.location.clone(), bases))
    }

    fn read(
        &self,
        (location, bases): &Self::Input,
        (): &mut (),
        run: &RunContext,
    ) -> JobResult<model::BaseHistory> {
        read_base_history(location, bases, &run.interrupt)
    }

    fn apply(&self, outcome: JobResult<model::BaseHistory>, context: &mut ApplyContext) {
        if let Some(repo) = context.facts.repositories.get_mut(&self.0) {
            let base_history = outcome.ok().filter(|base_history| !base_history.latest.is_empty());
            context.has_changed =
                set_if_changed(&mut repo.base_history, base_history.map(Arc::new));
        }
    }
}
