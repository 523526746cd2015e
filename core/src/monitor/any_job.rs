//! Hides the kind of a job from the planner, and keeps its input and memory between runs.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use super::job::{
    About, ApplyContext, Job, JobFacts, Key, Lane, OnError, Poll, RunContext, Urgency,
};
use crate::derive::Facts;
use crate::error::{JobError, JobResult};
use crate::model::Snapshot;

const RETRY: Duration = Duration::from_secs(30);
const PANICKED: &str = "repobs failed while reading this. Its log has the details.";

pub(super) type Work = Box<dyn FnOnce(&RunContext) -> Completion + Send>;
pub(super) type Completion = Box<dyn FnOnce(&mut ApplyContext) + Send>;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Input {
    Absent,
    Withdrawn,
    Unchanged,
    Changed,
}

/// A job of any kind, with its last input and its memory.
pub(super) trait AnyJob: Send {
    fn key(&self) -> Key;
    fn lane(&self) -> Lane;
    fn holds_snapshot(&self) -> bool;
    fn poll(&self, known: &JobFacts) -> Poll;
    fn reconsider(&mut self, facts: &mut Facts, snapshot: &Snapshot) -> Input;
    fn work(&self) -> Option<Work>;
    fn failure(&self, cause: &str) -> Completion;
}

struct JobState<J: Job> {
    job: Arc<J>,
    input: Option<J::Input>,
    memory: Arc<Mutex<J::Memory>>,
}

pub(super) fn erase(job: impl Job) -> Box<dyn AnyJob> {
    Box::new(JobState { job: Arc::new(job), input: None, memory: Arc::default() })
}

impl<J: Job> AnyJob for JobState<J> {
    fn key(&self) -> Key {
        self.job.key()
    }

    fn lane(&self) -> Lane {
        J::LANE
    }

    fn holds_snapshot(&self) -> bool {
        J::HOLDS_SNAPSHOT
    }

    fn poll(&self, known: &JobFacts) -> Poll {
        self.job.poll(known)
    }

    fn reconsider(&mut self, facts: &mut Facts, snapshot: &Snapshot) -> Input {
        let input = self.job.input(&JobFacts { facts, snapshot });
        let has_changed = std::mem::replace(&mut self.input, input) != self.input;
        if has_changed {
            self.job.outdate(facts);
        }
        match (&self.input, has_changed) {
            (None, true) => {
                self.memory = Arc::default();
                set_error(&*self.job, facts, None);
                Input::Withdrawn
            }
            (None, false) => Input::Absent,
            (Some(_), true) => Input::Changed,
            (Some(_), false) => Input::Unchanged,
        }
    }

    fn work(&self) -> Option<Work> {
        let (job, input, memory) = (self.job.clone(), self.input.clone()?, self.memory.clone());
        Some(Box::new(move |run| {
            let mut memory = memory.lock().unwrap_or_else(PoisonError::into_inner);
            let read = AssertUnwindSafe(|| job.read(&input, &mut memory, run));
            let outcome = catch_unwind(read).unwrap_or_else(|_| {
                // What a panic left half-changed starts afresh.
                *memory = J::Memory::default();
                Err(JobError::new(PANICKED))
            });
            Box::new(move |context| apply(&*job, outcome, context))
        }))
    }

    fn failure(&self, cause: &str) -> Completion {
        let (job, failure) = (self.job.clone(), JobError::new(cause));
        Box::new(move |context| apply(&*job, Err(failure), context))
    }
}

fn apply<J: Job>(job: &J, outcome: JobResult<J::Output>, context: &mut ApplyContext) {
    let error = outcome.as_ref().err().cloned();
    job.apply(outcome, context);
    if error.is_some() && J::ON_ERROR != OnError::InResult {
        context.want(job, Urgency::After(RETRY));
    }
    context.has_changed |= set_error(job, context.facts, error);
}

/// Lists or clears the error of a job that reports them. Returns whether that changed anything.
fn set_error<J: Job>(job: &J, facts: &mut Facts, error: Option<JobError>) -> bool {
    let OnError::Report(what) = J::ON_ERROR else { return false };
    let errors = match job.about() {
        About::Repository(id) => facts.repositories.get_mut(&id).map(|repo| &mut repo.errors),
        About::Worktree(id) => facts.worktree_mut(&id).map(|worktree| &mut worktree.errors),
        About::Everything | About::Agent(_) | About::Query(_) => Some(&mut facts.errors),
    };
    let Some(errors) = errors else { return false };
    match error {
        Some(JobError(cause)) => errors.insert(what, cause.clone()) != Some(cause),
        None => errors.remove(what).is_some(),
    }
}
