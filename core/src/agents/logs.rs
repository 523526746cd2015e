//! One provider's logs: which exist, which have grown, and how far each was read.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::listing::{self, Listing};
use super::tail::{Fold, Stamp, Tail};
use crate::model::{AgentHealth, Skipped};

#[derive(Default, Serialize, Deserialize)]
pub(super) struct Log<F> {
    pub tail: Tail<F>,
    /// The file as it was when last read to its end.
    read_as: Option<Stamp>,
    #[serde(skip)]
    pub stamp: Stamp,
    #[serde(skip)]
    error: Option<String>,
}

impl<F> Log<F> {
    /// A log's summary means nothing until its end has been seen.
    pub fn summary(&self) -> Option<&F> {
        self.read_as.map(|_| &self.tail.state)
    }

    pub fn is_unreadable(&self) -> bool {
        self.error.is_some()
    }

    fn is_due(&self) -> bool {
        self.read_as != Some(self.stamp) && self.error.is_none()
    }
}

#[derive(Default, Serialize, Deserialize)]
pub(super) struct Logs<F> {
    pub files: BTreeMap<PathBuf, Log<F>>,
    #[serde(skip)]
    unreadable_folders: Vec<(PathBuf, String)>,
}

impl<F: Fold> Logs<F> {
    /// Takes a fresh listing, and returns whether a log or an error went with it.
    /// The logs of a folder that cannot be listed stay as they were.
    pub fn relist(&mut self, listing: Listing) -> bool {
        let mut previous = std::mem::take(&mut self.files);
        for (path, stamp) in listing.logs {
            let mut log =
                previous.remove(&path).or_else(|| self.files.remove(&path)).unwrap_or_default();
            (log.stamp, log.error) = (stamp, None);
            self.files.insert(path, log);
        }
        let has_changed = !previous.is_empty() || self.unreadable_folders != listing.unreadable;
        self.unreadable_folders = listing.unreadable;
        for (path, mut log) in previous {
            if self.unreadable_folders.iter().any(|(folder, _)| path.starts_with(folder)) {
                log.stamp = log.read_as.unwrap_or_default();
                self.files.insert(path, log);
            }
        }
        has_changed
    }

    /// Looks at one log again. Returns false if only a new listing can tell what happened.
    pub fn restamp(&mut self, path: &Path) -> bool {
        let found = self.files.get_mut(path).zip(listing::stamp(path).ok());
        found.map(|(log, stamp)| log.stamp = stamp).is_some()
    }

    /// Reads what has changed, urgent and newest first. Returns whether anything was read.
    pub fn read(
        &mut self,
        is_urgent: impl Fn(&Path) -> bool,
        out_of_time: &dyn Fn() -> bool,
    ) -> bool {
        let mut due: Vec<_> = self.files.iter_mut().filter(|(_, log)| log.is_due()).collect();
        // A huge backlog goes last, so that it cannot starve the others slice after slice.
        let is_huge = |log: &Log<F>| log.stamp.length.saturating_sub(log.tail.offset) > 64 << 20;
        due.sort_by_cached_key(|(path, log)| {
            (is_huge(log), !is_urgent(path), Reverse(log.stamp.modified))
        });
        let (mut buffer, mut has_read, mut vanished) = (Vec::new(), false, Vec::new());
        for (path, log) in due {
            if has_read && out_of_time() {
                break;
            }
            has_read = true;
            let offset = log.tail.offset;
            match log.tail.advance(path, &mut buffer, out_of_time) {
                Ok(true) => log.read_as = Some(log.stamp),
                Ok(false) if log.tail.offset <= offset => log.read_as = None,
                Ok(false) => {}
                Err(error) if error.kind() == ErrorKind::NotFound => vanished.push(path.clone()),
                Err(error) => log.error = Some(error.to_string()),
            }
        }
        vanished.iter().for_each(|path| drop(self.files.remove(path)));
        has_read
    }

    /// Bytes read and bytes found, while any log is still to be read.
    pub fn progress(&self) -> Option<(u64, u64)> {
        let due = self.files.values().filter(|log| log.is_due());
        let left =
            due.map(|log| log.stamp.length.saturating_sub(log.tail.offset)).reduce(|a, b| a + b)?;
        let total = self.files.values().map(|log| log.stamp.length).sum();
        Some((total - left, total))
    }

    pub fn has_unreadable_folder(&self) -> bool {
        !self.unreadable_folders.is_empty()
    }

    pub fn errors(&self) -> impl Iterator<Item = String> {
        let folders = self.unreadable_folders.iter().map(|(folder, error)| (folder, error));
        let files = self.files.iter().filter_map(|(path, log)| Some((path, log.error.as_ref()?)));
        folders.chain(files).map(|(path, error)| format!("{}: {error}", path.display()))
    }

    pub fn health(&self) -> AgentHealth {
        let mut health = AgentHealth { logs: self.files.len(), ..Default::default() };
        for log in self.files.values() {
            let Skipped { damaged, oversized, unrecognised } = log.tail.skipped;
            health.bytes += log.stamp.length;
            health.skipped.damaged += damaged;
            health.skipped.oversized += oversized;
            health.skipped.unrecognised += unrecognised;
        }
        health
    }
}
