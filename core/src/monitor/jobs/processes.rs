//! Looks for processes that are working in a worktree which could otherwise be removed. It never
//! runs while there is no such worktree.

use std::collections::BTreeMap;
use std::path::PathBuf;

use crate::derive::{Facts, RemovalCheck};
use crate::error::{JobError, JobResult};
use crate::model::WorktreeId;
use crate::monitor::job::{
    About, ApplyContext, Budget, Job, JobClass, JobFacts, OnError, Poll, RunContext, set_if_changed,
};
use crate::processes::working_in;

/// The job that looks for processes working in the worktrees that could otherwise be removed.
pub(in crate::monitor) struct Processes;

impl Job for Processes {
    type Input = BTreeMap<WorktreeId, PathBuf>;
    type Memory = ();
    type Output = BTreeMap<WorktreeId, RemovalCheck>;
    const CLASS: JobClass = JobClass::Own;
    const ON_ERROR: OnError = OnError::InResult;
    const HOLDS_SNAPSHOT: bool = true;

    fn about(&self) -> About {
        About::Everything
    }

    fn input(&self, JobFacts { facts, .. }: &JobFacts) -> Option<Self::Input> {
        Some(candidates(facts)).filter(|candidates| !candidates.is_empty())
    }

    fn poll(&self, _: &JobFacts) -> Poll {
        Poll::Within(Budget::Metadata)
    }

    fn invalidate(&self, facts: &mut Facts) {
        let candidates = candidates(facts);
        facts.processes.retain(|id, _| candidates.contains_key(id));
    }

    fn read(
        &self,
        worktrees: &Self::Input,
        (): &mut (),
        _: &RunContext,
    ) -> JobResult<Self::Output> {
        let processes = working_in(&worktrees.values().cloned().collect::<Vec<_>>())?;
        let holds = processes.into_iter().map(|process| match process {
            Some(process) => RemovalCheck::Doubt(format!("{process} is working in it")),
            None => RemovalCheck::Nothing,
        });
        Ok(worktrees.keys().cloned().zip(holds).collect())
    }

    fn apply(&self, outcome: JobResult<Self::Output>, context: &mut ApplyContext) {
        let holds = outcome.unwrap_or_else(|JobError(cause)| {
            let doubt =
                RemovalCheck::Doubt(format!("the running processes cannot be listed: {cause}"));
            candidates(context.facts).into_keys().map(|id| (id, doubt.clone())).collect()
        });
        context.has_changed = set_if_changed(&mut context.facts.processes, holds);
    }
}

fn candidates(facts: &Facts) -> BTreeMap<WorktreeId, PathBuf> {
    let is_free = |id: &WorktreeId| {
        facts.worktree(id).is_some_and(|it| it.removal_check == Some(RemovalCheck::Nothing))
    };
    let free = facts.checkouts().filter(|checkout| is_free(&checkout.id));
    free.map(|checkout| (checkout.id.clone(), checkout.real_path.clone())).collect()
}
