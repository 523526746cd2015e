//! The files that a log's edit tools changed.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::deed::{Deed, Listener};

/// A log's summary remembers no more than this. Its story lists them all.
const MAX_FILES: usize = 10_000;
const PATH_BYTES: usize = 4_096;

/// Paths as a log spells them, each with the time of its last edit.
pub(crate) type EditTimes = BTreeMap<Arc<str>, Option<Timestamp>>;

#[derive(Debug, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Edits {
    /// Each path, with the mark of the turn or reply that last changed it and the time. Copied
    /// history comes first in a log, so a file is the log's own work exactly if that mark is.
    files: BTreeMap<Arc<str>, (u64, Option<Timestamp>)>,
    /// The folders that were edited in since the last turn ended.
    open_folders: BTreeSet<PathBuf>,
    /// The time of the record that is being read.
    now: Option<Timestamp>,
}

impl Edits {
    pub fn set_time(&mut self, at: Option<Timestamp>) {
        self.now = at;
    }

    pub fn end_turn(&mut self) {
        self.open_folders.clear();
    }

    pub fn add(&mut self, path: &str, cwd: Option<&str>, mark: u64, listener: &mut impl Listener) {
        if path.is_empty() || path.len() > PATH_BYTES {
            return;
        }
        let path = match cwd {
            Some(cwd) if !is_absolute(path) => &format!("{cwd}/{path}"),
            _ => path,
        };
        self.open_folders.extend(Path::new(path).parent().map(Path::to_owned));
        let known = self.files.get_key_value(path).map(|(known, _)| known.clone());
        let has_room = known.is_some() || self.files.len() < MAX_FILES;
        let path = known.unwrap_or_else(|| path.into());
        listener.hear(Deed::Edited(&path));
        if has_room {
            self.files.insert(path, (mark, self.now));
        }
    }

    /// Adds the files that the log itself edited. `copies` is sorted.
    pub fn add_own_to(&self, all: &mut EditTimes, copies: &[u64]) {
        for (path, (mark, at)) in &self.files {
            if copies.binary_search(mark).is_err() {
                let latest = all.entry(path.clone()).or_default();
                *latest = (*latest).max(*at);
            }
        }
    }

    /// The folders that this log's open turn has edited in, and those that the session's subagents
    /// have since `last_end_at`. `all` holds the edits of the whole session.
    pub fn open_folders(&self, all: &EditTimes, last_end_at: Option<Timestamp>) -> Vec<PathBuf> {
        let later = all.iter().filter(|(_, at)| **at > last_end_at);
        let later = later.filter_map(|(path, _)| Path::new(&**path).parent());
        let own = self.open_folders.iter().map(PathBuf::as_path);
        own.chain(later).collect::<BTreeSet<_>>().into_iter().map(Path::to_owned).collect()
    }
}

/// On either system, since a log may have been written on the other.
fn is_absolute(path: &str) -> bool {
    matches!(path.as_bytes(), [b'/' | b'\\', ..] | [_, b':', b'/' | b'\\', ..])
}
