//! The files that the edit tools in one log changed.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::agents::events::FileEdit;

/// The most files that a summary remembers. A story still lists them all.
const MAX_FILES: usize = 10_000;

/// Paths as a log spells them, each with the time of its last edit.
pub(crate) type EditTimes = BTreeMap<Arc<str>, Option<Timestamp>>;

/// The last edit of each file, and the folders that the open turn has edited in.
#[derive(Debug, Default, PartialEq, Serialize, Deserialize)]
pub(in crate::agents) struct Edits {
    files: BTreeMap<Arc<str>, LastEdit>,
    /// The folders of the files that were edited since the last turn ended.
    open_folders: BTreeSet<PathBuf>,
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
struct LastEdit {
    /// The turn or reply that made the edit. Copied history comes first in a log, so a file is the
    /// log's own work exactly when this turn or reply is.
    fingerprint: u64,
    at: Option<Timestamp>,
}

impl Edits {
    /// Returns the path in shared form, reusing the allocation if the file was edited before.
    pub fn shared_path(&self, path: &str) -> Arc<str> {
        self.files.get_key_value(path).map_or_else(|| path.into(), |(known, _)| known.clone())
    }

    /// Adds this log's files to `all`, except those last edited by a turn or reply whose
    /// fingerprint is in the sorted list `copies`.
    pub fn add_own_to(&self, all: &mut EditTimes, copies: &[u64]) {
        for (path, edit) in &self.files {
            if copies.binary_search(&edit.fingerprint).is_err() {
                let latest = all.entry(path.clone()).or_default();
                *latest = (*latest).max(edit.at);
            }
        }
    }

    /// Returns the folders that this log's open turn has edited in, and those that the session's
    /// subagents have edited in since `last_end_at`. `all` holds the edits of the whole session.
    pub fn open_folders(&self, all: &EditTimes, last_end_at: Option<Timestamp>) -> Vec<PathBuf> {
        let later = all.iter().filter(|(_, at)| **at > last_end_at);
        let later = later.filter_map(|(path, _)| Path::new(&**path).parent());
        let own = self.open_folders.iter().map(PathBuf::as_path);
        own.chain(later).collect::<BTreeSet<_>>().into_iter().map(Path::to_owned).collect()
    }

    pub(super) fn add(&mut self, edit: &FileEdit, at: Option<Timestamp>) {
        self.open_folders.extend(Path::new(&*edit.path).parent().map(Path::to_owned));
        let last = LastEdit { fingerprint: edit.fingerprint, at };
        if let Some(known) = self.files.get_mut(&*edit.path) {
            *known = last;
        } else if self.files.len() < MAX_FILES {
            self.files.insert(Arc::from(&*edit.path), last);
        }
    }

    pub(super) fn end_turn(&mut self) {
        self.open_folders.clear();
    }
}
