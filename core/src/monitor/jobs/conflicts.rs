//! Runs trial merges between the worktrees that change the same paths. It returns early when it is
//! out of time, and is then continued.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use crate::error::{JobError, JobResult};
use crate::git::{ConflictMemo, ConflictRequest, try_overlaps};
use crate::model::{Overlap, RepoId, TrialOutcome, WorktreeId};
use crate::monitor::job::{
    About, ApplyContext, Job, JobClass, JobFacts, OnError, RunContext, Urgency, set_if_changed,
};

/// The job that runs trial merges between a repository's overlapping worktrees.
pub(super) struct Conflicts(pub RepoId);

/// The results of the trial merges so far, and whether every overlapping pair has been tried.
pub(super) struct Trials {
    results: BTreeMap<[WorktreeId; 2], TrialOutcome>,
    is_complete: bool,
}

impl Job for Conflicts {
    type Input = ConflictRequest;
    type Memory = ConflictMemo;
    type Output = Trials;

    const CLASS: JobClass = JobClass::Verdicts;
    const ON_ERROR: OnError = OnError::InResult;

    fn about(&self) -> About {
        About::Repository(self.0)
    }

    fn input(&self, JobFacts { facts, .. }: &JobFacts) -> Option<ConflictRequest> {
        let repo = facts.repositories.get(&self.0)?;
        if repo.overlaps.is_empty() && repo.trials.is_empty() {
            return None;
        }
        let layout = repo.layout.ready()?;
        let named: BTreeSet<_> = repo.overlaps.iter().flat_map(|one| &one.worktrees).collect();
        let checkouts = layout.checkouts.iter().filter(|checkout| named.contains(&checkout.id));
        let merge_sides = checkouts.filter_map(|one| Some((one.id.clone(), repo.merge_side(one)?)));
        Some(ConflictRequest {
            location: facts.registration(self.0)?.location.clone(),
            overlaps: repo.overlaps.clone(),
            merge_sides: merge_sides.collect(),
            conditions: facts.merge_conditions(layout),
        })
    }

    fn read(
        &self,
        request: &ConflictRequest,
        memo: &mut ConflictMemo,
        run: &RunContext,
    ) -> JobResult<Trials> {
        let is_complete = try_overlaps(request, memo, &run.interrupt, &|| run.is_out_of_time());
        Ok(Trials { results: memo.results(), is_complete })
    }

    fn apply(&self, outcome: JobResult<Trials>, context: &mut ApplyContext) {
        if outcome.as_ref().is_ok_and(|trials| !trials.is_complete) {
            context.want(self, Urgency::Unfinished);
        }
        let Some(repo) = context.facts.repositories.get_mut(&self.0) else { return };
        let (mut results, failure) = match outcome {
            Ok(trials) => (trials.results, None),
            Err(JobError(cause)) => (BTreeMap::new(), Some(cause)),
        };
        for Overlap { worktrees, .. } in repo.overlaps.iter() {
            let unreadable = worktrees.iter().find_map(|id| repo.worktrees.get(id)?.status.error());
            if let Some(cause) = failure.as_deref().or(unreadable) {
                results.insert(worktrees.clone(), TrialOutcome::Unknown(cause.to_owned()));
            }
        }
        context.has_changed = set_if_changed(&mut repo.trials, Arc::new(results));
    }
}
