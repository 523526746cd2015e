//! Keeps a repository's whole plan current, so that each task knows whether it lands cleanly.

use std::collections::BTreeSet;
use std::sync::Arc;

use crate::derive::PlanCandidates;
use crate::error::JobResult;
use crate::git::{SharedPlanMemo, read_plan};
use crate::model::{Plan, RepoId};
use crate::monitor::job::{
    About, ApplyContext, Job, JobFacts, Lane, OnError, RunContext, Urgency, replaced,
};

pub(super) struct Landing(pub RepoId);

pub(super) enum Planned {
    Done(Option<Arc<Plan>>),
    Unfinished,
}

impl Job for Landing {
    type Input = (PlanCandidates, SharedPlanMemo);
    type Memory = ();
    type Output = Planned;

    const LANE: Lane = Lane::Verdicts;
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
    ) -> JobResult<Planned> {
        let request = plan_candidates.request(&BTreeSet::new());
        let Some(request) = request.filter(|request| !request.candidates.is_empty()) else {
            return Ok(Planned::Done(None));
        };
        let plan = read_plan(&request, memo, &run.interrupt, &|| run.is_out_of_time())?;
        Ok(plan.map_or(Planned::Unfinished, |plan| Planned::Done(Some(plan))))
    }

    fn apply(&self, outcome: JobResult<Planned>, context: &mut ApplyContext) {
        match outcome.unwrap_or(Planned::Done(None)) {
            Planned::Unfinished => context.want(self, Urgency::Unfinished),
            Planned::Done(plan) => {
                if let Some(repo) = context.facts.repositories.get_mut(&self.0) {
                    context.has_changed = replaced(&mut repo.plan, plan);
                }
            }
        }
    }
}
