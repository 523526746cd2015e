//! One provider's logs: which exist, which have grown, and how far each was read.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, ErrorKind};
use std::ops::Bound;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use foldhash::HashSet;
use serde::{Deserialize, Serialize, de::DeserializeOwned};

use super::listing::{self, Listing};
use super::packed::is_packed;
use super::tail::{Fold, Stamp, Tail};
use crate::cache::CacheFile;
use crate::model::AgentHealth;

/// A backlog this large goes last, so that it cannot starve the others slice after slice.
const HUGE_BYTES: u64 = 64 << 20;

pub(super) type LogPath = Arc<Path>;

/// A fold that is cached.
pub(super) trait Summary: Fold + Serialize + DeserializeOwned {}

impl<F: Fold + Serialize + DeserializeOwned> Summary for F {}

#[derive(Default, Serialize, Deserialize)]
pub(super) struct Log<F> {
    tail: Tail<F>,
    /// The file as it was when last read to its end.
    read_as: Option<Stamp>,
    #[serde(skip)]
    pub stamp: Stamp,
    #[serde(skip)]
    failure: Option<LogError>,
}

struct LogError {
    message: String,
    /// The content is at fault, so reading the same file again would fail again.
    is_damage: bool,
}

impl<F> Log<F> {
    /// A log's summary means nothing until its end, or the damage that ends it, has been seen.
    pub fn summary(&self) -> Option<&F> {
        (self.read_as.is_some() || self.is_damaged()).then_some(&self.tail.state)
    }

    pub fn is_unreadable(&self) -> bool {
        self.failure.is_some()
    }

    pub fn has_skipped_lines(&self) -> bool {
        self.tail.skipped.damaged + self.tail.skipped.oversized > 0
    }

    fn is_damaged(&self) -> bool {
        self.failure.as_ref().is_some_and(|failure| failure.is_damage)
    }

    fn unread_bytes(&self) -> u64 {
        self.stamp.length.saturating_sub(self.tail.offset)
    }

    /// Adds this log's share to the totals, or takes it away.
    fn count(&self, health: &mut AgentHealth, sign: isize) {
        let (total, own) = (&mut health.skipped, self.tail.skipped);
        for (total, own) in [
            (&mut total.damaged, own.damaged),
            (&mut total.oversized, own.oversized),
            (&mut total.unrecognised, own.unrecognised),
        ] {
            *total = total.wrapping_add_signed(own as isize * sign);
        }
        health.bytes = health.bytes.wrapping_add_signed(self.stamp.length as i64 * sign as i64);
    }
}

/// How much it matters that the cache lags behind.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Unsaved {
    Nothing,
    /// Bytes that can be read again.
    Progress,
    /// Something that the logs alone do not tell.
    Finding,
}

pub(super) struct Logs<F> {
    files: BTreeMap<LogPath, Log<F>>,
    due: HashSet<LogPath>,
    /// Found, read or lost since the adapter last asked.
    changed: HashSet<LogPath>,
    failed: BTreeSet<LogPath>,
    unreadable_folders: BTreeMap<PathBuf, String>,
    totals: AgentHealth,
    pub unsaved: Unsaved,
}

impl<F: Summary> Logs<F> {
    pub fn load(cache: &CacheFile) -> Self {
        let files: BTreeMap<LogPath, Log<F>> = cache.load().unwrap_or_default();
        let mut totals = AgentHealth::default();
        for log in files.values() {
            log.count(&mut totals, 1);
        }
        Self {
            changed: files.keys().cloned().collect(),
            files,
            due: HashSet::default(),
            failed: BTreeSet::new(),
            unreadable_folders: BTreeMap::new(),
            totals,
            unsaved: Unsaved::Nothing,
        }
    }

    pub fn save(&mut self, cache: &CacheFile) {
        cache.save(&self.files);
        self.unsaved = Unsaved::Nothing;
    }

    pub fn get(&self, path: &Path) -> Option<&Log<F>> {
        self.files.get(path)
    }

    /// Notes with a log's summary what was learnt elsewhere.
    pub fn amend(&mut self, path: &Path, unsaved: Unsaved, amend: impl FnOnce(&mut F)) {
        if let Some(log) = self.files.get_mut(path) {
            amend(&mut log.tail.state);
            self.unsaved = self.unsaved.max(unsaved);
        }
    }

    pub fn take_changed(&mut self) -> HashSet<LogPath> {
        std::mem::take(&mut self.changed)
    }

    pub fn under(&self, folder: &Path) -> impl Iterator<Item = &LogPath> {
        let onwards = self.files.range::<Path, _>((Bound::Included(folder), Bound::Unbounded));
        onwards.map(|(path, _)| path).take_while(move |path| path.starts_with(folder))
    }

    /// Takes a fresh listing of one folder, or else of everything, and returns whether a log was
    /// lost. The logs of a folder that cannot be listed stay as they were.
    pub fn relist(&mut self, folder: Option<&Path>, listing: Listing) -> bool {
        self.unreadable_folders
            .retain(|known, _| folder.is_some_and(|folder| !known.starts_with(folder)));
        self.unreadable_folders.extend(listing.unreadable);
        let found: HashSet<&Path> = listing.files.iter().map(|(path, _)| path.as_path()).collect();
        let is_missing = |path: &&LogPath| !found.contains(&***path);
        let missing: Vec<_> = match folder {
            Some(folder) => self.under(folder).filter(is_missing).cloned().collect(),
            None => self.files.keys().filter(is_missing).cloned().collect(),
        };
        let mut has_lost = false;
        for path in missing {
            if !self.unreadable_folders.keys().any(|folder| path.starts_with(folder)) {
                has_lost |= self.forget(&path);
            }
        }
        for (path, stamp) in &listing.files {
            self.see(path, *stamp);
        }
        has_lost
    }

    /// Looks at one log, new or known, and returns whether it was lost.
    pub fn look_at(&mut self, path: &Path) -> bool {
        match listing::stamp(path) {
            Ok(stamp) => self.see(path, stamp),
            Err(error) if error.kind() == ErrorKind::NotFound => return self.forget(path),
            // Reading it will tell what is wrong.
            Err(_) => self.make_due(path),
        }
        false
    }

    /// The same for a log that is known to have changed, which its stamp may be too coarse to show.
    pub fn look_into(&mut self, path: &Path) -> bool {
        if !is_packed(path) {
            self.make_due(path);
        }
        self.look_at(path)
    }

    /// Reads what has changed, urgent and newest first.
    pub fn read(&mut self, is_urgent: impl Fn(&Path) -> bool, out_of_time: &dyn Fn() -> bool) {
        let mut due: Vec<_> = self.due.iter().cloned().collect();
        due.sort_by_cached_key(|path| {
            let log = &self.files[path];
            (log.unread_bytes() > HUGE_BYTES, !is_urgent(path), Reverse(log.stamp.modified))
        });
        let mut buffer = Vec::new();
        for path in due {
            match self.read_one(&path, &mut buffer, out_of_time) {
                Ok(()) => _ = self.failed.remove(&path),
                Err(error) if error.kind() == ErrorKind::NotFound => _ = self.forget(&path),
                Err(error) => self.fail(&path, &error),
            }
            self.changed.insert(path);
            if out_of_time() {
                break;
            }
        }
        if self.due.is_empty() {
            // Walking a set costs its capacity, which the first scan made large.
            self.due.shrink_to_fit();
        }
    }

    /// Bytes read and bytes found, while any log is still to be read.
    pub fn progress(&self) -> Option<(u64, u64)> {
        let left: u64 = self.due.iter().map(|path| self.files[path].unread_bytes()).sum();
        (!self.due.is_empty()).then(|| (self.totals.bytes - left, self.totals.bytes))
    }

    pub fn has_unreadable_folder(&self) -> bool {
        !self.unreadable_folders.is_empty()
    }

    pub fn unreadable(&self) -> impl Iterator<Item = &LogPath> {
        self.failed.iter()
    }

    pub fn errors(&self) -> impl Iterator<Item = String> {
        let folders = self.unreadable_folders.iter().map(|(folder, error)| (&**folder, error));
        let failure = |path| self.get(path)?.failure.as_ref();
        let files =
            self.failed.iter().filter_map(move |path| Some((&**path, &failure(path)?.message)));
        folders.chain(files).map(|(path, error)| format!("{}: {error}", path.display()))
    }

    pub fn health(&self) -> AgentHealth {
        AgentHealth { logs: self.files.len(), ..self.totals.clone() }
    }

    fn see(&mut self, path: &Path, stamp: Stamp) {
        let log = match self.files.get_mut(path) {
            Some(log) => log,
            None => {
                let path = LogPath::from(path);
                self.changed.insert(path.clone());
                self.files.entry(path).or_default()
            }
        };
        let is_due = match &log.failure {
            Some(failure) => !failure.is_damage || log.stamp != stamp,
            None => log.read_as != Some(stamp),
        };
        log.count(&mut self.totals, -1);
        log.stamp = stamp;
        log.count(&mut self.totals, 1);
        if is_due {
            self.make_due(path);
        }
    }

    fn make_due(&mut self, path: &Path) {
        if let Some((path, _)) = self.files.get_key_value(path) {
            self.due.insert(path.clone());
        }
    }

    /// Returns whether the log was known.
    fn forget(&mut self, path: &Path) -> bool {
        let Some((path, log)) = self.files.remove_entry(path) else { return false };
        log.count(&mut self.totals, -1);
        self.due.remove(&path);
        self.failed.remove(&path);
        self.changed.insert(path);
        self.unsaved = self.unsaved.max(Unsaved::Progress);
        true
    }

    fn read_one(
        &mut self,
        path: &Path,
        buffer: &mut Vec<u8>,
        out_of_time: &dyn Fn() -> bool,
    ) -> io::Result<()> {
        let log = self.files.get_mut(path).ok_or(ErrorKind::NotFound)?;
        let offset = log.tail.offset;
        log.count(&mut self.totals, -1);
        let outcome = log.tail.advance(path, buffer, out_of_time);
        log.count(&mut self.totals, 1);
        if outcome? {
            log.read_as = Some(log.stamp);
            self.due.remove(path);
        } else if log.tail.offset <= offset {
            log.read_as = None;
        }
        log.failure = None;
        self.unsaved = self.unsaved.max(Unsaved::Progress);
        Ok(())
    }

    fn fail(&mut self, path: &LogPath, error: &io::Error) {
        if let Some(log) = self.files.get_mut(path) {
            let is_damage = error.kind() == ErrorKind::InvalidData;
            log.failure = Some(LogError { message: error.to_string(), is_damage });
            self.failed.insert(path.clone());
            self.due.remove(path);
        }
    }
}
