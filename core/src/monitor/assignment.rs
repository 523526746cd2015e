//! Hides the kind of a job from the planner, and keeps its input and memory between runs.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, Mutex, PoisonError};

use super::job::{Desk, Job, Key, Known, Lane, Poll, Tools};
use crate::derive::Facts;
use crate::error::Failure;
use crate::model::Snapshot;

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
            Box::new(move |desk| job.file(outcome, desk))
        }))
    }

    fn failure(&self, cause: &str) -> Filing {
        let (job, failure) = (self.job.clone(), Failure::new(cause));
        Box::new(move |desk| job.file(Err(failure), desk))
    }
}
