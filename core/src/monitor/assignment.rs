//! Hides the kind of a job from the planner, and keeps its input and memory between runs.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use super::job::{About, Desk, Job, Key, Known, Lane, OnError, Poll, Tools, Urgency};
use crate::derive::Facts;
use crate::error::{Failure, Outcome};
use crate::model::Snapshot;

const RETRY: Duration = Duration::from_secs(30);
const PANICKED: &str = "repobs failed while reading this. Its log has the details.";

pub(super) type Work = Box<dyn FnOnce(&Tools) -> Filing + Send>;
pub(super) type Filing = Box<dyn FnOnce(&mut Desk) + Send>;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Input {
    Absent,
    Withdrawn,
    Unchanged,
    Changed,
}

/// A job of any kind, with its last input and its memory.
pub(super) trait Assignment: Send {
    fn key(&self) -> Key;
    fn lane(&self) -> Lane;
    fn holds_snapshot(&self) -> bool;
    fn poll(&self, known: &Known) -> Poll;
    fn reconsider(&mut self, facts: &mut Facts, snapshot: &Snapshot) -> Input;
    fn work(&self) -> Option<Work>;
    fn failure(&self, cause: &str) -> Filing;
}

struct Assigned<J: Job> {
    job: Arc<J>,
    input: Option<J::Input>,
    memory: Arc<Mutex<J::Memory>>,
}

pub(super) fn assign(job: impl Job) -> Box<dyn Assignment> {
    Box::new(Assigned { job: Arc::new(job), input: None, memory: Arc::default() })
}

impl<J: Job> Assignment for Assigned<J> {
    fn key(&self) -> Key {
        self.job.key()
    }

    fn lane(&self) -> Lane {
        J::LANE
    }

    fn holds_snapshot(&self) -> bool {
        J::HOLDS_SNAPSHOT
    }

    fn poll(&self, known: &Known) -> Poll {
        self.job.poll(known)
    }

    fn reconsider(&mut self, facts: &mut Facts, snapshot: &Snapshot) -> Input {
        let input = self.job.input(&Known { facts, snapshot });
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
        Some(Box::new(move |tools| {
            let mut memory = memory.lock().unwrap_or_else(PoisonError::into_inner);
            let read = AssertUnwindSafe(|| job.read(&input, &mut memory, tools));
            let outcome = catch_unwind(read).unwrap_or_else(|_| {
                // What a panic left half-changed starts afresh.
                *memory = J::Memory::default();
                Err(Failure::new(PANICKED))
            });
            Box::new(move |desk| file(&*job, outcome, desk))
        }))
    }

    fn failure(&self, cause: &str) -> Filing {
        let (job, failure) = (self.job.clone(), Failure::new(cause));
        Box::new(move |desk| file(&*job, Err(failure), desk))
    }
}

fn file<J: Job>(job: &J, outcome: Outcome<J::Output>, desk: &mut Desk) {
    let error = outcome.as_ref().err().cloned();
    job.file(outcome, desk);
    if error.is_some() && J::ON_ERROR != OnError::InResult {
        desk.want(job, Urgency::After(RETRY));
    }
    desk.has_changed |= set_error(job, desk.facts, error);
}

/// Lists or clears the error of a job that reports them. Returns whether that changed anything.
fn set_error<J: Job>(job: &J, facts: &mut Facts, error: Option<Failure>) -> bool {
    let OnError::Report(what) = J::ON_ERROR else { return false };
    let errors = match job.about() {
        About::Repository(id) => facts.repositories.get_mut(&id).map(|repo| &mut repo.errors),
        About::Worktree(id) => facts.worktree_mut(&id).map(|worktree| &mut worktree.errors),
        About::Everything | About::Agent(_) | About::Question(_) => Some(&mut facts.errors),
    };
    let Some(errors) = errors else { return false };
    match error {
        Some(Failure(cause)) => errors.insert(what, cause.clone()) != Some(cause),
        None => errors.remove(what).is_some(),
    }
}
