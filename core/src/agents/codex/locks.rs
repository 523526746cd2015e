//! `thread-writer-locks/<thread>.lock`: held while some process has the thread loaded.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use jiff::Timestamp;

use crate::agents::listing::{Listing, name_of};
use crate::agents::lock_probe::{Locks, self_test};
use crate::agents::{Process, Reading};
use crate::model::Source;

#[derive(Default, PartialEq, Eq)]
struct Found {
    threads: BTreeMap<String, Process>,
    /// Roots whose lock folder could be listed, so that having no lock there means something.
    listed_roots: BTreeSet<PathBuf>,
    errors: Vec<String>,
}

pub(super) struct WriterLocks {
    found: Found,
    probe_error: Option<String>,
}

impl WriterLocks {
    pub fn new(scratch: &Path) -> Self {
        Self { found: Found::default(), probe_error: self_test(scratch).err() }
    }

    pub fn held(&self) -> impl Iterator<Item = &str> {
        let held = self
            .found
            .threads
            .iter()
            .filter(|(_, process)| matches!(process, Process::Alive { .. }));
        held.map(|(thread, _)| thread.as_str())
    }

    /// `takes_locks` is whether the release that wrote the log would hold a lock.
    pub fn process(&self, thread: &str, log: &Path, takes_locks: bool) -> Process {
        let is_listed = || self.found.listed_roots.iter().any(|root| log.starts_with(root));
        match self.found.threads.get(thread) {
            Some(process) => *process,
            None if takes_locks && self.probe_error.is_none() && is_listed() => Process::Unlocked,
            None => Process::Unknown,
        }
    }

    /// Returns whether anything changed.
    pub fn refresh(&mut self, roots: &[PathBuf]) -> bool {
        let (mut found, mut table) = (Found::default(), None);
        for root in roots {
            let folder = root.join("thread-writer-locks");
            let mut listing = Listing::default();
            listing.add(&folder, |name| name.ends_with(".lock") && !name.starts_with('.'));
            found
                .listed_roots
                .extend((listing.unreadable.is_empty() && folder.is_dir()).then(|| root.clone()));

            found.errors.extend(listing.errors());
            for (path, stamp) in listing.logs {
                let table = table
                    .get_or_insert_with(Locks::read)
                    .as_ref()
                    .ok()
                    .filter(|_| self.probe_error.is_none());
                let process = match table.and_then(|table| table.is_held(&path).ok()) {
                    Some(true) => Process::Alive {
                        since: stamp.modified.and_then(|at| Timestamp::try_from(at).ok()),
                    },
                    Some(false) => Process::Killed(Source::WriterLock),
                    None => Process::Unknown,
                };
                found.threads.insert(name_of(&path).trim_end_matches(".lock").to_owned(), process);
            }
        }
        std::mem::replace(&mut self.found, found) != self.found
    }

    pub fn describe(&self, reading: &mut Reading) {
        reading.errors.extend(self.found.errors.iter().cloned());
        reading.is_incomplete |= !self.found.errors.is_empty();
        reading.health.probe_error = self.probe_error.clone();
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
        for thread in ["left", "never-locked"] {
            assert_eq!(locks.process(thread, &root.path().join("log"), true), Process::Unknown);
        }
    }
}
