//! Sums up a worktree's test runs. It runs only where a log shows a check, when the checks or the
//! worktree's files change.

use std::sync::Arc;

use crate::error::JobResult;
use crate::model::{CheckKind, Tests, WorktreeId};
use crate::monitor::job::{
    About, ApplyContext, Job, JobClass, JobFacts, OnError, RunContext, set_if_changed,
};
use crate::monitor::task_checks::ChecksSource;

/// The job that works out the overall result of the tests that agents ran in a worktree.
pub(super) struct TestsState(pub WorktreeId);

impl Job for TestsState {
    type Input = ChecksSource;
    type Memory = ();
    type Output = Tests;
    const CLASS: JobClass = JobClass::Verdicts;
    const ON_ERROR: OnError =
        OnError::Report("What has changed since its tests ran cannot be read.");

    fn about(&self) -> About {
        About::Worktree(self.0.clone())
    }

    fn input(&self, JobFacts { facts, .. }: &JobFacts) -> Option<ChecksSource> {
        facts.has_checks(&self.0).then(|| ChecksSource::of(&self.0, facts))?
    }

    fn read(&self, source: &ChecksSource, (): &mut (), run: &RunContext) -> JobResult<Tests> {
        Ok(source.read(Some(CheckKind::Test), &run.interrupt)?.tests)
    }

    fn apply(&self, outcome: JobResult<Tests>, context: &mut ApplyContext) {
        if let Some(worktree) = context.facts.worktree_mut(&self.0) {
            context.has_changed = set_if_changed(&mut worktree.tests, outcome.ok().map(Arc::new));
        }
    }
}
