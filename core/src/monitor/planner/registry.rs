//! The jobs that exist for the present facts, kept in step with the schedule.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Instant;

use crate::derive::Facts;
use crate::model::Snapshot;
use crate::monitor::any_job::{AnyJob, Completion, Input, Work};
use crate::monitor::job::{About, Hints, JobFacts, Key, Urgency};
use crate::monitor::schedule::{Run, Schedule};
use crate::monitor::{Depth, jobs};

struct Entry {
    any_job: Box<dyn AnyJob>,
    hints: Hints,
    /// Of the latest run.
    interrupt: Arc<AtomicBool>,
}

/// A run that is ready for a thread.
pub(in crate::monitor) struct Started {
    pub run: Run,
    pub work: Work,
    pub hints: Hints,
    pub interrupt: Arc<AtomicBool>,
}

#[derive(Default)]
pub(super) struct JobRegistry {
    entries: BTreeMap<Key, Entry>,
    subjects: BTreeSet<About>,
    pub schedule: Schedule,
}

impl JobRegistry {
    /// Gives each subject its jobs, and ends those of subjects that are gone.
    pub fn set_subjects(&mut self, subjects: BTreeSet<About>, depth: Depth) {
        let before = std::mem::replace(&mut self.subjects, subjects);
        let gone: BTreeSet<_> = before.difference(&self.subjects).cloned().collect();
        self.dismiss(|about| gone.contains(about));
        let new: Vec<_> = self.subjects.difference(&before).cloned().collect();
        for any_job in new.iter().flat_map(|subject| jobs::about(subject, depth)) {
            self.add(any_job);
        }
    }

    pub fn add(&mut self, any_job: Box<dyn AnyJob>) {
        let (hints, interrupt) = Default::default();
        self.entries.insert(any_job.key(), Entry { any_job, hints, interrupt });
    }

    /// Their memory goes, and the result of any run in flight.
    pub fn dismiss(&mut self, is_gone: impl Fn(&About) -> bool) {
        self.subjects.retain(|about| !is_gone(about));
        for (key, entry) in self.entries.extract_if(.., |key, _| is_gone(&key.about)) {
            entry.interrupt.store(true, Ordering::Relaxed);
            self.schedule.remove(&key);
        }
    }

    /// Works out the chosen jobs' inputs again. Returns whether a snapshot should wait for one.
    pub fn reconsider(
        &mut self,
        is_chosen: impl Fn(&About) -> bool,
        facts: &mut Facts,
        snapshot: &Snapshot,
        now: Instant,
    ) -> bool {
        let mut holds_snapshot = false;
        for (key, entry) in self.entries.iter_mut().filter(|(key, _)| is_chosen(&key.about)) {
            let any_job = &mut entry.any_job;
            match any_job.reconsider(facts, snapshot) {
                Input::Absent => {}
                Input::Withdrawn => {
                    entry.interrupt.store(true, Ordering::Relaxed);
                    self.schedule.remove(key);
                }
                input @ (Input::Unchanged | Input::Changed) => {
                    self.schedule.keep(
                        key,
                        any_job.lane(),
                        any_job.poll(&JobFacts { facts, snapshot }),
                    );
                    if input == Input::Changed {
                        self.schedule.want(key, Urgency::Needed, now);
                        holds_snapshot |= any_job.holds_snapshot();
                    }
                }
            }
        }
        holds_snapshot
    }

    pub fn want(&mut self, key: &Key, urgency: Urgency, hints: Hints, now: Instant) {
        if let Some(entry) = self.entries.get_mut(key) {
            entry.hints.add(hints);
            self.schedule.want(key, urgency, now);
        }
    }

    /// Only a run that begins from now on counts.
    pub fn restart(&mut self, key: &Key, now: Instant) {
        self.want(key, Urgency::Needed, Hints::THOROUGH, now);
        self.schedule.restart(key, now);
    }

    pub fn keys(&self) -> Vec<Key> {
        self.entries.keys().cloned().collect()
    }

    pub fn holds_snapshot(&self) -> bool {
        let mut awaited = self.schedule.awaited().filter_map(|key| self.entries.get(key));
        awaited.any(|entry| entry.any_job.holds_snapshot())
    }

    pub fn start(
        &mut self,
        now: Instant,
        polls: bool,
        first: impl Fn(&Key) -> bool,
    ) -> Vec<Started> {
        let runs = self.schedule.start(now, polls, first);
        let start = |run: Run| {
            let entry = self.entries.get_mut(&run.key)?;
            let (work, hints) = (entry.any_job.work()?, std::mem::take(&mut entry.hints));
            entry.interrupt = Arc::default();
            Some(Started { run, work, hints, interrupt: entry.interrupt.clone() })
        };
        runs.into_iter().filter_map(start).collect()
    }

    /// Interrupts the key's run, and returns the failure to file in its place.
    pub fn fail(&self, key: &Key, cause: &str) -> Option<Completion> {
        let entry = self.entries.get(key)?;
        entry.interrupt.store(true, Ordering::Relaxed);
        Some(entry.any_job.failure(cause))
    }
}
