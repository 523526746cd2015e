//! The query for all the checks that agents ran in a worktree.

use std::sync::Arc;
use std::sync::atomic::Ordering;

use crate::Error;
use crate::agents::{StoryReader, StoryRequest};
use crate::error::JobError;
use crate::model::{Story, TaskChecks, WorktreeId};
use crate::monitor::Query;
use crate::monitor::job::{JobFacts, RunContext};
use crate::monitor::query::QuerySpec;
use crate::monitor::task_checks::ChecksSource;
use crate::paths::Roots;

impl Query<Arc<TaskChecks>> {
    /// Asks for the checks of a worktree's task. A scan needs
    /// [`Depth::Statuses`](crate::Depth::Statuses) for it.
    pub fn checks(worktree: WorktreeId) -> Self {
        Self::new(Checks(worktree))
    }
}

/// The query for all the checks that agents ran in one worktree.
struct Checks(WorktreeId);

impl QuerySpec for Checks {
    /// What the checks are read from, or why the worktree cannot be read.
    type Input = Result<ChecksSource, String>;
    type Memory = StoryReader;
    type Answer = Arc<TaskChecks>;

    fn input(&self, JobFacts { facts, snapshot }: &JobFacts) -> Option<Self::Input> {
        let Some((_, worktree)) = snapshot.worktree(&self.0) else {
            return Some(Err("The worktree is gone.".into()));
        };
        match worktree.status.error() {
            Some(error) => Some(Err(error.to_owned())),
            None => facts.work.as_ref().and_then(|_| ChecksSource::of(&self.0, facts)).map(Ok),
        }
    }

    fn answer(
        &self,
        input: &Self::Input,
        reader: &mut StoryReader,
        run: &RunContext,
    ) -> Result<Arc<TaskChecks>, Error> {
        let source = input.as_ref().map_err(|cause| Error::Refused(cause.clone()))?;
        let mut checks =
            source.read(None, &run.interrupt).map_err(|JobError(cause)| Error::Refused(cause))?;
        for placed in source.work.iter() {
            let mut own =
                checks.runs.iter_mut().filter(|it| it.session == placed.session).peekable();
            if own.peek().is_none() {
                continue;
            }
            let (session, logs) = (&placed.session, &placed.work.logs);
            let request = StoryRequest {
                session,
                logs,
                work: None,
                worktree: &Roots::default(),
                is_at_work: false,
            };
            let turns = reader.read(&request, &|| run.interrupt.load(Ordering::Relaxed)).turns;
            for check in own.filter(|_| !turns.is_empty()) {
                check.turn = Some(Story::turn_at(&turns, Some(check.check.started_at)) + 1);
            }
        }
        Ok(Arc::new(checks))
    }
}
