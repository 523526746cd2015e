//! Finds the parents of a repository's branches, and the start of each worktree.

use std::sync::Arc;

use crate::error::{JobError, JobResult};
use crate::git::stacks::{StackMemo, StackRequest, read_stacks};
use crate::model::{self, RepoId};
use crate::monitor::job::{
    About, ApplyContext, Job, JobClass, JobFacts, OnError, RunContext, set_if_changed,
};

/// The job that finds the parent of each stacked branch, and the start of each worktree's task.
pub(super) struct Stacks(pub RepoId);

impl Job for Stacks {
    type Input = StackRequest;
    type Memory = StackMemo;
    type Output = model::Stacks;

    const CLASS: JobClass = JobClass::Verdicts;
    const ON_ERROR: OnError = OnError::Report("The parents of its branches are not known.");

    fn about(&self) -> About {
        About::Repository(self.0)
    }

    fn input(&self, JobFacts { facts, .. }: &JobFacts) -> Option<StackRequest> {
        // It waits for the first verdicts, or it would work out each worktree's verdict a second
        // time.
        facts.repositories.get(&self.0)?.judged.as_ref()?;
        facts.stack_request(self.0)
    }

    fn read(
        &self,
        request: &StackRequest,
        memo: &mut StackMemo,
        run: &RunContext,
    ) -> JobResult<model::Stacks> {
        read_stacks(request, memo, &run.interrupt)
    }

    fn apply(&self, outcome: JobResult<model::Stacks>, context: &mut ApplyContext) {
        let Some(repo) = context.facts.repositories.get_mut(&self.0) else { return };
        let stacks = outcome.unwrap_or_else(|JobError(cause)| {
            let starts = repo.checkouts().iter().map(|one| (one.id.clone(), Err(cause.clone())));
            model::Stacks { starts: starts.collect(), ..Default::default() }
        });
        context.has_changed = set_if_changed(&mut repo.stacks, Some(Arc::new(stacks)));
    }
}
