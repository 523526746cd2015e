//! The files that one log shows to have been changed.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::agents::events::{FileChange, FileEdit};

use crate::review::authors::LineEdit;

/// The most files that a summary remembers. A story still lists them all.
const MAX_FILES: usize = 10_000;

/// The files that a session changed, by their paths as its logs spell them.
pub(crate) type EditedFiles = BTreeMap<Arc<str>, EditedFile>;

/// The last change to one file.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct EditedFile {
    pub at: Option<Timestamp>,
    /// When an edit tool last changed the file, as opposed to a shell command. None if no edit tool
    /// ever did, and `Some(None)` if the log gives no time.
    pub by_tool: Option<Option<Timestamp>>,
    /// The folder that the session was working in.
    pub cwd: Option<Arc<Path>>,
    pub is_deleted: bool,
}

/// The last edit of each file, and the folders that the open turn has edited in.
#[derive(Debug, Default, PartialEq, Serialize, Deserialize)]
pub(in crate::agents) struct Edits {
    files: BTreeMap<Arc<str>, LastEdit>,
    /// The working folders in which the edits were made.
    cwds: Vec<Arc<Path>>,
    /// The folders of the files that were edited since the last turn ended.
    open_folders: BTreeSet<PathBuf>,
}

/// An [`EditedFile`] as it is cached.
#[derive(Debug, PartialEq, Serialize, Deserialize)]
struct LastEdit {
    /// The fingerprint of the turn or reply that made the edit. Copied history comes first in a
    /// log, so if this last edit is a copy, all earlier edits of the file are copies too.
    fingerprint: u64,
    at: Option<Timestamp>,
    by_tool: Option<Option<Timestamp>>,
    /// The session's working folder at the time of the edit, as an index into [`Edits::cwds`].
    cwd: Option<usize>,
    is_deleted: bool,
}

impl Edits {
    /// Returns the path in shared form, reusing the allocation if the file was edited before.
    pub fn shared_path(&self, path: &str) -> Arc<str> {
        self.files.get_key_value(path).map_or_else(|| path.into(), |(known, _)| known.clone())
    }

    /// Adds this log's files to `all`, except those last edited by a turn or reply whose
    /// fingerprint is in the sorted list `copies`.
    pub fn add_own_to(&self, all: &mut EditedFiles, copies: &[u64]) {
        for (path, edit) in &self.files {
            if copies.binary_search(&edit.fingerprint).is_ok() {
                continue;
            }
            let LastEdit { at, by_tool, is_deleted, .. } = *edit;
            let own = EditedFile {
                at,
                by_tool,
                cwd: edit.cwd.map(|it| self.cwds[it].clone()),
                is_deleted,
            };
            let latest = all.entry(path.clone()).or_insert_with(|| own.clone());
            let by_tool = latest.by_tool.max(by_tool);
            if latest.at < at {
                *latest = own;
            }
            latest.by_tool = by_tool;
        }
    }

    /// Returns the folders that this log's open turn has edited in, and those that the session's
    /// subagents have edited in since `last_end_at`. `all` holds the edits of the whole session.
    pub fn open_folders(&self, all: &EditedFiles, last_end_at: Option<Timestamp>) -> Vec<PathBuf> {
        let later = all.iter().filter(|(_, edit)| edit.at > last_end_at);
        let later = later.filter_map(|(path, _)| Path::new(&**path).parent());
        let own = self.open_folders.iter().map(PathBuf::as_path);
        own.chain(later).collect::<BTreeSet<_>>().into_iter().map(Path::to_owned).collect()
    }

    pub(super) fn add(&mut self, edit: &FileEdit, cwd: Option<&str>, at: Option<Timestamp>) {
        self.open_folders.extend(Path::new(&*edit.path).parent().map(Path::to_owned));
        let earlier = self.files.get(&*edit.path).map(|earlier| earlier.by_tool);
        if earlier.is_none() && self.files.len() == MAX_FILES {
            return;
        }
        let cwd = cwd.map(|cwd| {
            self.cwds.iter().rposition(|known| known.as_os_str() == cwd).unwrap_or_else(|| {
                self.cwds.push(Path::new(cwd).into());
                self.cwds.len() - 1
            })
        });
        let last = LastEdit {
            fingerprint: edit.fingerprint,
            at,
            by_tool: if edit.is_inferred { earlier.flatten() } else { Some(at) },
            cwd,
            is_deleted: matches!(
                edit.change,
                FileChange::Deleted(_) | FileChange::Hashed(LineEdit::Deleted(_))
            ),
        };
        self.files.insert(self.shared_path(&edit.path), last);
    }

    pub(super) fn end_turn(&mut self) {
        self.open_folders.clear();
    }
}
