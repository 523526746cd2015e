//! Turns a job into work for a thread, with the memory that its key keeps between runs.

use std::collections::{HashMap, HashSet};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::{Duration, Instant};

use super::job::{Found, Job, Key, Run};
use crate::agents::Reader;
use crate::error::Failure;
use crate::git::{self, FootprintMemo, LfsMemo};
use crate::github;

/// Long reads return what they have this often, so that progress shows and live work goes first.
const SLICE: Duration = Duration::from_millis(200);
const PANICKED: &str = "repobs failed while reading this. Its log has the details.";

#[derive(Default)]
struct Memory {
    interrupt: AtomicBool,
    reader: Mutex<Option<Reader>>,
    lfs: LfsMemo,
    footprints: Mutex<FootprintMemo>,
}

pub(super) struct Workers {
    data_dir: PathBuf,
    memories: HashMap<Key, Arc<Memory>>,
}

impl Workers {
    pub fn new(data_dir: &Path) -> Self {
        Self { data_dir: data_dir.to_owned(), memories: HashMap::new() }
    }

    /// A panic in the work becomes that job's failure.
    pub fn prepare(&mut self, run: &Run, job: Job) -> impl FnOnce() -> Found + Send + use<> {
        let (memory, data_dir) =
            (self.memories.entry(run.key.clone()).or_default().clone(), self.data_dir.clone());
        memory.interrupt.store(false, Ordering::Relaxed);
        move || {
            catch_unwind(AssertUnwindSafe(|| perform(&job, &memory, &data_dir))).unwrap_or_else(
                |_| match &job {
                    Job::Verdicts(request) => Found::Verdicts(request.all_unknown(PANICKED)),
                    _ => Found::Failure(PANICKED.into()),
                },
            )
        }
    }

    pub fn interrupt(&self, run: &Run) {
        self.memories
            .get(&run.key)
            .iter()
            .for_each(|memory| memory.interrupt.store(true, Ordering::Relaxed));
    }

    pub fn keep_only<'a>(&mut self, keys: impl Iterator<Item = &'a Key>) {
        let keys: HashSet<_> = keys.collect();
        self.memories.retain(|key, _| keys.contains(key));
    }
}

fn perform(job: &Job, memory: &Memory, data_dir: &Path) -> Found {
    let (started, interrupt) = (Instant::now(), &memory.interrupt);
    let out_of_time = || started.elapsed() >= SLICE;
    match job {
        Job::Sessions(provider, request) => {
            let mut reader = locked(&memory.reader);
            Found::Sessions(
                reader
                    .get_or_insert_with(|| Reader::new(*provider, data_dir))
                    .scan(request, &out_of_time),
            )
        }
        Job::Folders(request) => Found::Folders(request.resolve()),
        Job::Refs(registration, previous) => {
            match git::read_layout(registration, previous.as_deref(), interrupt) {
                Ok(layout) => Found::Refs(layout),
                Err(Failure(error))
                    if !registration.location.common_dir.try_exists().unwrap_or(true) =>
                {
                    Found::Missing(error)
                }
                Err(Failure(error)) => Found::Failure(error),
            }
        }
        Job::Status { path, others } => {
            match git::read_status(path, others, &memory.lfs, interrupt) {
                Ok(status) => Found::Status(status),
                Err(Failure(error)) => Found::Failure(error),
            }
        }
        Job::Verdicts(request) => {
            let verdicts = git::read_verdicts(
                request,
                &mut locked(&memory.footprints),
                interrupt,
                out_of_time,
            );
            Found::Verdicts(verdicts.unwrap_or_else(|Failure(error)| request.all_unknown(&error)))
        }
        Job::Pulls(id, refs, now) => {
            Found::Pulls(github::read_pulls(*id, &refs.remotes, data_dir, *now))
        }
    }
}

/// What a panic left half-changed starts afresh.
fn locked<T: Default>(memory: &Mutex<T>) -> MutexGuard<'_, T> {
    memory.lock().unwrap_or_else(|poisoned| {
        memory.clear_poison();
        let mut guard = poisoned.into_inner();
        *guard = T::default();
        guard
    })
}
