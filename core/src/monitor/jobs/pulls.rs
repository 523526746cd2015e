//! Asks for a repository's open pull requests, where the user turned that on.

use std::sync::Arc;
use std::time::Duration;

use jiff::Timestamp;

use crate::error::{JobError, JobResult};
use crate::github::read_pulls;
use crate::model::{self, Fact, Refs, RepoId};
use crate::monitor::job::{
    About, ApplyContext, Job, JobClass, JobFacts, OnError, RunContext, Urgency, set_if_changed,
};

const INTERVAL: Duration = Duration::from_secs(5 * 60);
const FIRST_RETRY: Duration = Duration::from_secs(60);
const LONGEST_RETRY: Duration = Duration::from_secs(60 * 60);

/// The job that fetches a repository's open pull requests through `gh`.
pub(in crate::monitor) struct Pulls(pub RepoId);

/// The repository's refs. Only a change of its remotes counts as a new input, so that a commit does
/// not cause a network request.
#[derive(Clone)]
pub(in crate::monitor) struct Input(Arc<Refs>);

impl PartialEq for Input {
    fn eq(&self, other: &Self) -> bool {
        self.0.remotes == other.0.remotes
    }
}

impl Job for Pulls {
    type Input = Input;
    type Memory = ();
    type Output = Fact<Arc<model::Pulls>>;

    const CLASS: JobClass = JobClass::Network;
    const ON_ERROR: OnError = OnError::InResult;

    fn about(&self) -> About {
        About::Repository(self.0)
    }

    fn input(&self, JobFacts { facts, .. }: &JobFacts) -> Option<Input> {
        facts.registration(self.0).filter(|repo| repo.pull_requests)?;
        Some(Input(facts.repositories.get(&self.0)?.layout.last_known()?.refs.clone()))
    }

    fn read(&self, Input(refs): &Input, (): &mut (), run: &RunContext) -> JobResult<Self::Output> {
        Ok(read_pulls(self.0, refs, &run.data_dir, run.now))
    }

    fn apply(&self, outcome: JobResult<Self::Output>, context: &mut ApplyContext) {
        let Some(repo) = context.facts.repositories.get_mut(&self.0) else { return };
        let pulls = outcome.unwrap_or_else(|JobError(cause)| {
            let mut stale = repo.pulls.clone();
            stale.fail(cause, context.now);
            stale
        });
        repo.pull_failures = if pulls.error().is_some() { repo.pull_failures + 1 } else { 0 };
        let wait = wait(repo.pull_failures, pulls.stale_since(), context.now);
        context.has_changed = set_if_changed(&mut repo.pulls, pulls);
        context.want(self, Urgency::After(wait));
    }
}

/// How long to wait before asking again. The wait grows with each failure, but not past the usual
/// interval while part of the answer still arrives.
fn wait(failures: u32, answered_at: Option<Timestamp>, now: Timestamp) -> Duration {
    let is_fresh = answered_at.is_some_and(|at| now.duration_since(at).unsigned_abs() < INTERVAL);
    let longest = if is_fresh { INTERVAL } else { LONGEST_RETRY };
    match failures {
        0 => INTERVAL,
        count => (FIRST_RETRY * 2_u32.pow(count.min(8) - 1)).min(longest),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn failures_back_off_only_as_far_as_the_usual_interval_while_answers_still_come() {
        let at = |minutes: i64| Timestamp::from_second(minutes * 60).unwrap();
        let minutes =
            |answered_at| [0, 1, 3, 4, 9].map(|n| wait(n, answered_at, at(90)).as_secs() / 60);
        assert_eq!(minutes(Some(at(90))), [5, 1, 4, 5, 5]);
        assert_eq!(minutes(Some(at(60))), [5, 1, 4, 8, 60]);
        assert_eq!(minutes(None), [5, 1, 4, 8, 60]);
    }
}
