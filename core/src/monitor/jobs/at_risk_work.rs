//! Looks for work that only a worktree holds, such as commits in its reflog or a nested repository.
//! It runs only for a worktree that is clean and merged.

use std::sync::Arc;

use crate::derive::{Facts, RemovalCheck};
use crate::error::{JobError, JobResult};
use crate::git::{AtRiskReport, read_at_risk_work};
use crate::model::{Checkout, CommitId, FileStamp, Location, RefName, Refs, WorktreeId};
use crate::monitor::job::{
    About, ApplyContext, Budget, Job, JobClass, JobFacts, OnError, Poll, RunContext, set_if_changed,
};

/// The job that looks for work that would be lost with a clean, merged worktree.
pub(in crate::monitor) struct AtRisk(pub WorktreeId);

/// Everything that the search for at-risk work in a worktree depends on.
#[derive(Clone, PartialEq)]
pub(in crate::monitor) struct Input {
    location: Location,
    checkout: Checkout,
    bases: Vec<(RefName, CommitId)>,
    ignored: Vec<String>,
    /// The size and time of the index file. They reveal that `HEAD` moved away and back between two
    /// reads, which nothing else shows.
    index: FileStamp,
    /// All branches, but only if the last result depended on them. Including them always would make
    /// every commit search every worktree again.
    branches: Option<Arc<Refs>>,
}

impl Job for AtRisk {
    type Input = Input;
    type Memory = ();
    type Output = AtRiskReport;

    const CLASS: JobClass = JobClass::Verdicts;
    const ON_ERROR: OnError = OnError::InResult;
    const HOLDS_SNAPSHOT: bool = true;

    fn about(&self) -> About {
        About::Worktree(self.0.clone())
    }

    fn input(&self, JobFacts { facts, .. }: &JobFacts) -> Option<Input> {
        let (repo, checkout) = (facts.repositories.get(&self.0.repo)?, facts.checkout(&self.0)?);
        let status = repo.status(checkout);
        let status = status.ready().filter(|status| status.counts.is_clean())?;
        let has_landed =
            repo.merge_of(checkout).is_some_and(|merge| !merge.state.may_hold_own_work());
        if self.0.is_main() || (checkout.head.is_some() && !has_landed) {
            return None;
        }
        let layout = repo.layout.ready()?;
        let refs = &layout.refs;
        Some(Input {
            location: facts.registration(self.0.repo)?.location.clone(),
            checkout: checkout.clone(),
            bases: refs.bases.clone(),
            branches: repo.worktrees.get(&self.0)?.check_depends_on_branches.then(|| refs.clone()),
            index: layout.index_stamps.get(&self.0).copied().flatten(),
            ignored: status.ignored.clone(),
        })
    }

    fn poll(&self, _: &JobFacts) -> Poll {
        Poll::Within(Budget::Watched)
    }

    fn invalidate(&self, facts: &mut Facts) {
        if let Some(worktree) = facts.worktree_mut(&self.0) {
            worktree.removal_check = None;
        }
    }

    fn read(&self, input: &Input, (): &mut (), run: &RunContext) -> JobResult<Self::Output> {
        let Input { location, checkout, bases, ignored, .. } = input;
        read_at_risk_work(location, checkout, bases, ignored, &run.interrupt)
    }

    fn apply(&self, outcome: JobResult<Self::Output>, context: &mut ApplyContext) {
        let removal_check = match outcome.as_ref().map(|found| &found.at_risk) {
            Ok(None) if context.is_superseded => None,
            Ok(None) => Some(RemovalCheck::Nothing),
            Ok(Some(at_risk)) => Some(RemovalCheck::Doubt(at_risk.words())),
            Err(JobError(cause)) => {
                Some(RemovalCheck::Doubt(format!("what it alone holds cannot be read: {cause}")))
            }
        };
        if let Some(worktree) = context.facts.worktree_mut(&self.0) {
            context.has_changed = set_if_changed(&mut worktree.removal_check, removal_check);
            if let Ok(AtRiskReport { depends_on_branches, .. }) = outcome {
                context.has_changed |=
                    set_if_changed(&mut worktree.check_depends_on_branches, depends_on_branches);
            }
        }
    }
}
