//! Holds every job with its last input and its memory, and keeps the schedule in step with them.

use std::collections::{BTreeMap, BTreeSet};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use super::job::{
    About, ApplyContext, Hints, Job, JobClass, JobFacts, Key, OnError, Poll, RunContext, Urgency,
};
use super::schedule::{Run, Schedule};
use super::{Depth, jobs};
use crate::derive::Facts;
use crate::error::{JobError, JobResult};
use crate::model::{RepoId, Snapshot, WorktreeId};

/// How long after a reported error a job is tried again.
const RETRY: Duration = Duration::from_secs(30);
const PANICKED: &str = "repobs failed while reading this. Its log has the details.";

/// The part of a run that happens on a worker thread.
pub(super) type Work = Box<dyn FnOnce(&RunContext) -> Completion + Send>;
/// The part of a run that stores its result, on the planner's thread.
pub(super) type Completion = Box<dyn FnOnce(&mut ApplyContext) + Send>;

/// A run that is ready for a thread.
pub(super) struct Started {
    pub run: Run,
    pub work: Work,
    pub hints: Hints,
    pub interrupt: Arc<AtomicBool>,
}

/// All the jobs that exist now, with the schedule that times them.
#[derive(Default)]
pub(super) struct JobRegistry {
    entries: BTreeMap<Key, RegisteredJob>,
    pub schedule: Schedule,
}

/// A job in the registry, with the hints for its next run and the flag that interrupts it.
struct RegisteredJob {
    job: Box<dyn AnyJob>,
    /// What the job's next run is told about why it was requested, such as the paths that changed.
    hints: Hints,
    /// The flag that interrupts the job's latest run.
    interrupt: Arc<AtomicBool>,
}

impl JobRegistry {
    /// Registers the jobs about a subject, such as a repository or a worktree, unless they are
    /// registered already.
    pub fn add_subject(&mut self, about: &About, depth: Depth) {
        if self.keys_about(about).next().is_none() {
            for job in jobs::about(about, depth) {
                self.add(job);
            }
        }
    }

    pub fn add(&mut self, job: Box<dyn AnyJob>) {
        let (hints, interrupt) = Default::default();
        self.entries.insert(job.key(), RegisteredJob { job, hints, interrupt });
    }

    /// Removes the jobs about a subject, with their memory and the result of any run in flight.
    pub fn remove_subject(&mut self, about: &About) {
        let keys: Vec<_> = self.keys_about(about).cloned().collect();
        for key in keys {
            if let Some(entry) = self.entries.remove(&key) {
                entry.interrupt.store(true, Ordering::Relaxed);
            }
            self.schedule.remove(&key);
        }
    }

    /// The worktrees of a repository that have jobs.
    pub fn worktrees_of(&self, repo: RepoId) -> BTreeSet<About> {
        let first = Key::first_of(About::Worktree(WorktreeId { repo, admin_name: None }));
        let subjects = self.entries.range(first..).map(|(key, _)| &key.about);
        subjects.take_while(|about| about.repo() == Some(repo)).cloned().collect()
    }

    /// Works out the inputs of a subject's jobs again, and requests a run of each whose input
    /// differs. Returns whether the next snapshot should wait for one of those.
    pub fn update_inputs(
        &mut self,
        about: &About,
        facts: &mut Facts,
        snapshot: &Snapshot,
        now: Instant,
    ) -> bool {
        let mut holds_snapshot = false;
        let entries = self.entries.range_mut(Key::first_of(about.clone())..);
        for (key, RegisteredJob { job, interrupt, .. }) in
            entries.take_while(|(key, _)| key.about == *about)
        {
            match job.update_input(facts, snapshot) {
                InputChange::Absent => {}
                InputChange::Withdrawn => {
                    interrupt.store(true, Ordering::Relaxed);
                    self.schedule.remove(key);
                }
                change @ (InputChange::Unchanged | InputChange::Changed) => {
                    self.schedule.keep(key, job.class(), job.poll(&JobFacts { facts, snapshot }));
                    if change == InputChange::Changed {
                        self.schedule.want(key, Urgency::Needed, now);
                        holds_snapshot |= job.holds_snapshot();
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

    /// Requests a run in which the job does not trust its caches, and discards the result of any
    /// run that began before now.
    pub fn restart(&mut self, key: &Key, now: Instant) {
        self.want(key, Urgency::Needed, Hints::THOROUGH, now);
        self.schedule.restart(key, now);
    }

    pub fn keys(&self) -> Vec<Key> {
        self.entries.keys().cloned().collect()
    }

    /// Whether a job that a snapshot should wait for has yet to answer.
    pub fn holds_snapshot(&self) -> bool {
        let mut awaited = self.schedule.awaited().filter_map(|key| self.entries.get(key));
        awaited.any(|entry| entry.job.holds_snapshot())
    }

    /// Prepares a run that the schedule has started.
    pub fn prepare(&mut self, run: Run) -> Option<Started> {
        let entry = self.entries.get_mut(&run.key)?;
        let work = entry.job.work()?;
        entry.interrupt = Arc::default();
        let hints = std::mem::take(&mut entry.hints);
        Some(Started { run, work, hints, interrupt: entry.interrupt.clone() })
    }

    /// Interrupts a job's run, and returns a failure to store in place of its result.
    pub fn fail(&self, key: &Key, cause: &str) -> Option<Completion> {
        let entry = self.entries.get(key)?;
        entry.interrupt.store(true, Ordering::Relaxed);
        Some(entry.job.failure(cause))
    }

    fn keys_about(&self, about: &About) -> impl Iterator<Item = &Key> {
        let keys = self.entries.range(Key::first_of(about.clone())..).map(|(key, _)| key);
        keys.take_while(move |key| key.about == *about)
    }
}

/// How a job's input compares with the one before.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum InputChange {
    Absent,
    Withdrawn,
    Unchanged,
    Changed,
}

/// A [`Job`] of any kind, with its last input and its memory.
pub(super) trait AnyJob: Send {
    fn key(&self) -> Key;
    fn class(&self) -> JobClass;
    fn holds_snapshot(&self) -> bool;
    fn poll(&self, known: &JobFacts) -> Poll;
    fn update_input(&mut self, facts: &mut Facts, snapshot: &Snapshot) -> InputChange;
    fn work(&self) -> Option<Work>;
    fn failure(&self, cause: &str) -> Completion;
}

pub(super) fn boxed(job: impl Job) -> Box<dyn AnyJob> {
    Box::new(JobState { job: Arc::new(job), input: None, memory: Arc::default() })
}

/// A job with its last input and the memory that it keeps between runs.
struct JobState<J: Job> {
    job: Arc<J>,
    input: Option<J::Input>,
    memory: Arc<Mutex<J::Memory>>,
}

impl<J: Job> AnyJob for JobState<J> {
    fn key(&self) -> Key {
        self.job.key()
    }

    fn class(&self) -> JobClass {
        J::CLASS
    }

    fn holds_snapshot(&self) -> bool {
        J::HOLDS_SNAPSHOT
    }

    fn poll(&self, known: &JobFacts) -> Poll {
        self.job.poll(known)
    }

    fn update_input(&mut self, facts: &mut Facts, snapshot: &Snapshot) -> InputChange {
        let input = self.job.input(&JobFacts { facts, snapshot });
        let has_changed = std::mem::replace(&mut self.input, input) != self.input;
        if has_changed {
            self.job.invalidate(facts);
        }
        match (&self.input, has_changed) {
            (None, true) => {
                self.memory = Arc::default();
                set_error(&*self.job, facts, None);
                InputChange::Withdrawn
            }
            (None, false) => InputChange::Absent,
            (Some(_), true) => InputChange::Changed,
            (Some(_), false) => InputChange::Unchanged,
        }
    }

    fn work(&self) -> Option<Work> {
        let (job, input, memory) = (self.job.clone(), self.input.clone()?, self.memory.clone());
        Some(Box::new(move |run| {
            let mut memory = memory.lock().unwrap_or_else(PoisonError::into_inner);
            let read = AssertUnwindSafe(|| job.read(&input, &mut memory, run));
            let result = catch_unwind(read).unwrap_or_else(|_| {
                // The panic may have left the memory half changed.
                *memory = J::Memory::default();
                Err(JobError::new(PANICKED))
            });
            Box::new(move |context| apply(&*job, result, context))
        }))
    }

    fn failure(&self, cause: &str) -> Completion {
        let (job, error) = (self.job.clone(), JobError::new(cause));
        Box::new(move |context| apply(&*job, Err(error), context))
    }
}

fn apply<J: Job>(job: &J, result: JobResult<J::Output>, context: &mut ApplyContext) {
    let error = result.as_ref().err().cloned();
    job.apply(result, context);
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
