//! Keeps a repository's merge order current, so that each task can show whether it lands cleanly.

use std::collections::BTreeSet;
use std::sync::Arc;

use crate::derive::PlanCandidates;
use crate::error::JobResult;
use crate::git::{SharedPlanMemo, read_plan};
use crate::model::{Plan, RepoId};
use crate::monitor::job::{
    About, ApplyContext, Job, JobClass, JobFacts, OnError, RunContext, Urgency, set_if_changed,
};

/// The job that works out a repository's merge order.
pub(super) struct Landing(pub RepoId);

/// The result of one run of the merge order job: a finished plan, if there is anything to merge, or
/// the need for another run.
pub(super) enum PlanProgress {
    Done(Option<Arc<Plan>>),
    Unfinished,
}

impl Job for Landing {
    type Input = (PlanCandidates, SharedPlanMemo);
    type Memory = ();
    type Output = PlanProgress;

    const CLASS: JobClass = JobClass::Verdicts;
    const ON_ERROR: OnError = OnError::Report("Its merge order cannot be worked out.");

    fn about(&self) -> About {
        About::Repository(self.0)
    }

    fn input(&self, JobFacts { facts, .. }: &JobFacts) -> Option<Self::Input> {
        let repo = facts.repositories.get(&self.0).filter(|_| facts.is_initial_scan_done)?;
        Some((PlanCandidates::of(self.0, facts)?, repo.plan_memo.clone()))
    }

    fn read(
        &self,
        (plan_candidates, memo): &Self::Input,
        (): &mut (),
        run: &RunContext,
    ) -> JobResult<PlanProgress> {
        let request = plan_candidates.request(&BTreeSet::new());
        let Some(request) = request.filter(|request| !request.candidates.is_empty()) else {
            return Ok(PlanProgress::Done(None));
        };
        let plan = read_plan(&request, memo, &run.interrupt, &|| run.is_out_of_time())?;
        Ok(plan.map_or(PlanProgress::Unfinished, |plan| PlanProgress::Done(Some(plan))))
    }

    fn apply(&self, outcome: JobResult<PlanProgress>, context: &mut ApplyContext) {
        match outcome.unwrap_or(PlanProgress::Done(None)) {
            PlanProgress::Unfinished => context.want(self, Urgency::Unfinished),
            PlanProgress::Done(plan) => {
                if let Some(repo) = context.facts.repositories.get_mut(&self.0) {
                    context.has_changed = set_if_changed(&mut repo.plan, plan);
                }
            }
        }
    }
}
