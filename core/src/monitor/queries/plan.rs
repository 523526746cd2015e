//! The query for the order in which a repository's unmerged branches can land.

use std::collections::BTreeSet;
use std::sync::Arc;

use crate::Error;
use crate::derive::PlanCandidates;
use crate::error::JobError;
use crate::git::{SharedPlanMemo, read_plan};
use crate::model::{Plan, RefName, RepoId};
use crate::monitor::Query;
use crate::monitor::job::{JobFacts, RunContext};
use crate::monitor::query::QuerySpec;

impl Query<Arc<Plan>> {
    /// Asks for the merge order without the branches in `left_out`. A scan needs
    /// [`Depth::Everything`](crate::Depth::Everything) for it.
    pub fn plan(repo: RepoId, left_out: BTreeSet<RefName>) -> Self {
        Self::new(PlanQuery { repo, left_out })
    }
}

/// The query for a repository's merge order with some branches left out.
struct PlanQuery {
    repo: RepoId,
    left_out: BTreeSet<RefName>,
}

impl QuerySpec for PlanQuery {
    /// The branches that may go into the merge order, or why the repository cannot be read.
    type Input = Result<(PlanCandidates, SharedPlanMemo), String>;
    type Memory = ();
    type Answer = Arc<Plan>;

    fn input(&self, JobFacts { facts, .. }: &JobFacts) -> Option<Self::Input> {
        let repo = facts.repositories.get(&self.repo)?;
        if let Some(error) = repo.layout.error() {
            return Some(Err(error.to_owned()));
        }
        Some(Ok((PlanCandidates::of(self.repo, facts)?, repo.plan_memo.clone())))
    }

    fn answer(
        &self,
        input: &Self::Input,
        (): &mut (),
        run: &RunContext,
    ) -> Result<Arc<Plan>, Error> {
        let (plan_candidates, memo) = input.clone().map_err(Error::Refused)?;
        let request = plan_candidates.request(&self.left_out).ok_or_else(|| {
            Error::Refused("There is no base branch to land on. Choose one first.".into())
        })?;
        let plan = read_plan(&request, &memo, &run.interrupt, &|| false)
            .map_err(|JobError(cause)| Error::Refused(cause))?;
        plan.ok_or_else(|| Error::Refused("The merge order was not finished.".into()))
    }
}
