//! Probes Codex's writer locks, `thread-writer-locks/<thread>.lock`. A process holds a thread's
//! lock for as long as it has the thread loaded.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};

use super::record::thread_id;
use super::threads::{Thread, Threads};
use super::{Rollout, Rollouts};
use crate::agents::liveness::locks::{Locks, self_test};
use crate::agents::reader::{Outdated, differing};
use crate::agents::source::files::{Listing, name_of};
use crate::agents::source::log_files::Unsaved;
use crate::agents::{Process, Reading};
use crate::model::{Presence, SessionId, Source};

/// What was seen of a thread's lock since the last record of its open turn.
///
/// This is the only sign that a turn was cut off and the thread then resumed, because a leftover
/// lock file keeps its old time when it is taken again.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(super) enum LockHistory {
    #[default]
    Unbroken,
    Dropped,
    RetakenAt(Timestamp),
}

/// What one listing of Codex's lock folders found: the state of each thread that has a lock file,
/// and any errors.
#[derive(Default)]
struct Listed {
    threads: BTreeMap<SessionId, Process>,
    /// The agent's folders whose lock folder could be listed. Only there does the lack of a lock
    /// file show that a thread is not loaded.
    listed_roots: BTreeSet<PathBuf>,
    errors: Vec<String>,
}

/// Tells which Codex threads a process has loaded, from the lock file that it holds for each.
pub(super) struct WriterLocks {
    found: Listed,
    probe_error: Option<String>,
}

impl WriterLocks {
    pub fn new(scratch: &Path) -> Self {
        Self { found: Listed::default(), probe_error: self_test(scratch).err() }
    }

    /// Threads whose lock is held, or cannot be checked.
    pub fn maybe_held(&self) -> impl Iterator<Item = &SessionId> {
        let threads = self.found.threads.iter();
        threads.filter(|(_, process)| process.presence() != Presence::Gone).map(|(id, _)| id)
    }

    /// Threads whose lock is held, each with the time of its lock file.
    pub fn held(&self) -> impl Iterator<Item = (&SessionId, Option<Timestamp>)> {
        self.found.threads.iter().filter_map(|(id, process)| match process {
            Process::Alive { since } => Some((id, *since)),
            _ => None,
        })
    }

    pub fn process(&self, thread: &Thread) -> Process {
        let (path, Rollout { decoder, .. }) = thread.current();
        match (self.by_lock(thread.id, path, decoder.takes_locks), decoder.lock_history) {
            (Process::Alive { since }, LockHistory::RetakenAt(at)) => {
                Process::Alive { since: since.max(Some(at)) }
            }
            (alive @ Process::Alive { .. }, _) => alive,
            _ if thread.is_archived() => Process::Archived,
            (other, _) => other,
        }
    }

    /// Updates the [`LockHistory`] of a thread with an open turn, if its lock has been released or
    /// taken again.
    pub fn update_history(
        &self,
        id: &SessionId,
        threads: &Threads,
        logs: &mut Rollouts,
        now: Timestamp,
    ) {
        let Some(lock) = self.found.threads.get(id) else { return };
        let Some(thread) = threads.get(id, logs) else { return };
        let (path, Rollout { summary, decoder }) = thread.current();
        // A record from after the probe may come from the lock's next holder.
        let turn_at = summary.turn_times.last().filter(|at| summary.turn.is_open() && *at <= now);
        let Some(turn_at) = turn_at else { return };
        let history = match (lock.presence(), decoder.lock_history) {
            (Presence::Gone, LockHistory::Unbroken | LockHistory::RetakenAt(_)) => {
                LockHistory::Dropped
            }
            // The time is put at least a second after the turn's last record, since `predates`
            // ignores a smaller gap.
            (Presence::Alive, LockHistory::Dropped) => {
                LockHistory::RetakenAt(now.max(turn_at + SignedDuration::from_secs(1)))
            }
            _ => return,
        };
        logs.amend(&path.clone(), Unsaved::Irreplaceable, |decoder| decoder.lock_history = history);
    }

    pub fn refresh(&mut self, roots: &[PathBuf]) -> Outdated {
        let (mut found, mut table) = (Listed::default(), None);
        for root in roots {
            let folder = root.join("thread-writer-locks");
            let listing = Listing::of_folder(&folder, |name| name.ends_with(".lock"));
            if listing.unreadable.is_empty() && folder.is_dir() {
                found.listed_roots.insert(root.clone());
            }
            found.errors.extend(listing.errors());
            for (path, stamp) in listing.files {
                let Some(id) = thread_id(name_of(&path).trim_end_matches(".lock")) else {
                    continue;
                };
                let table = table.get_or_insert_with(Locks::read).as_ref().ok();
                let table = table.filter(|_| self.probe_error.is_none());
                let process = match table.and_then(|table| table.is_held(&path).ok()) {
                    Some(true) => Process::Alive {
                        since: stamp.modified.and_then(|at| Timestamp::try_from(at).ok()),
                    },
                    Some(false) => Process::Killed(Source::WriterLock),
                    None => Process::Unknown,
                };
                // A copy of the folder, added as another root, has a lock file that nobody holds.
                let known = found.threads.entry(id).or_insert(process);
                if known.presence() == Presence::Gone {
                    *known = process;
                }
            }
        }
        let before = std::mem::replace(&mut self.found, found);
        Outdated {
            sessions: differing(&before.threads, &self.found.threads)
                .map(|(id, _)| id.clone())
                .collect(),
            is_everything: before.listed_roots != self.found.listed_roots,
        }
    }

    pub fn describe(&self, reading: &mut Reading) {
        reading.errors.extend(self.found.errors.iter().cloned());
        reading.is_incomplete |= !self.found.errors.is_empty();
        reading.health.probe_error = self.probe_error.clone();
    }

    /// Tells from a thread's lock file whether a process has the thread loaded. `takes_locks` is
    /// whether the version of Codex that wrote `log` holds such locks.
    fn by_lock(&self, thread: &SessionId, log: &Path, takes_locks: bool) -> Process {
        let is_listed = || self.found.listed_roots.iter().any(|root| log.starts_with(root));
        match self.found.threads.get(thread) {
            Some(process) => *process,
            None if takes_locks && self.probe_error.is_none() && is_listed() => Process::Unlocked,
            None => Process::Unknown,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_probe_that_fails_its_test_ends_no_session() {
        let root = tempfile::tempdir().unwrap();
        std::fs::create_dir(root.path().join("thread-writer-locks")).unwrap();
        std::fs::write(root.path().join("thread-writer-locks/left.lock"), "").unwrap();
        let mut locks = WriterLocks::new(&root.path().join("absent"));
        locks.refresh(&[root.path().to_owned()]);
        for thread in ["left", "never-locked"].map(|key| thread_id(key).unwrap()) {
            assert_eq!(locks.by_lock(&thread, &root.path().join("log"), true), Process::Unknown);
        }
    }
}
