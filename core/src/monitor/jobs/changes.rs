//! Sums up a worktree's changes. It runs when its status, its start or its marks differ, and never
//! polls.

use crate::derive::Facts;
use crate::error::{JobError, JobResult};
use crate::git::changes::{ChangeSource, SummaryMemo, read_summary};
use crate::model::{ChangeSummary, Fact, TaskId, WorktreeId};
use crate::monitor::job::{
    About, ApplyContext, Job, JobClass, JobFacts, OnError, RunContext, set_if_changed,
};

/// The job that keeps the totals and flags of a worktree's changes current.
pub(super) struct Changes(pub WorktreeId);

/// What a worktree's changes are read from, or why they cannot be read now.
#[derive(Clone, PartialEq)]
#[expect(clippy::large_enum_variant, reason = "nearly every input is a source")]
pub(super) enum Input {
    Source(ChangeSource),
    /// `HEAD` has moved, and only one of the status and the start is up to date. The job gets this
    /// value in place of no input, because a job without an input loses its cache.
    Waiting,
    NoStart(String),
}

impl Input {
    pub fn of(id: &WorktreeId, facts: &Facts) -> Option<Self> {
        let repo = facts.repositories.get(&id.repo)?;
        let checkout = facts.checkout(id).filter(|checkout| checkout.is_readable())?;
        let uncommitted = repo.worktrees.get(id)?.uncommitted.as_ref()?;
        let layout = repo.layout.ready()?;
        Some(match repo.stacks.as_ref()?.starts.get(id)? {
            Err(cause) => Self::NoStart(cause.clone()),
            Ok(start) if start.head != uncommitted.head => Self::Waiting,
            Ok(start) => Self::Source(ChangeSource {
                location: facts.registration(id.repo)?.location.clone(),
                worktree: Some((checkout.clone(), uncommitted.clone())),
                start: start.clone(),
                marks: facts.marks(&TaskId::Worktree(id.clone())).cloned(),
                rules_stamp: layout.rules_stamp ^ facts.rescans,
                objects: layout.objects,
            }),
        })
    }
}

impl Job for Changes {
    type Input = Input;
    type Memory = SummaryMemo;
    type Output = Option<ChangeSummary>;

    const CLASS: JobClass = JobClass::Verdicts;
    const ON_ERROR: OnError = OnError::Report("Its changes cannot be read.");

    fn about(&self) -> About {
        About::Worktree(self.0.clone())
    }

    fn input(&self, JobFacts { facts, .. }: &JobFacts) -> Option<Self::Input> {
        Input::of(&self.0, facts)
    }

    fn read(
        &self,
        input: &Input,
        memo: &mut SummaryMemo,
        run: &RunContext,
    ) -> JobResult<Self::Output> {
        match input {
            Input::Source(source) => read_summary(source, memo, &run.interrupt).map(Some),
            Input::Waiting => Ok(None),
            Input::NoStart(cause) => Err(JobError::new(cause)),
        }
    }

    fn apply(&self, outcome: JobResult<Self::Output>, context: &mut ApplyContext) {
        let summary = match outcome {
            Ok(None) => return,
            Ok(Some(summary)) => Fact::Ready(summary),
            Err(JobError(error)) => Fact::Failed { error, last_good: None },
        };
        if let Some(worktree) = context.facts.worktree_mut(&self.0) {
            context.has_changed = set_if_changed(&mut worktree.changes, summary);
        }
    }
}
