//! The sessions as last assembled. Whatever a change leaves alone keeps its `Arc`.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::sync::Arc;

use jiff::Timestamp;

use super::Evidence;
use super::edits::EditTimes;
use super::logs::LogPath;
use crate::model::{Presence, SessionId};

pub(crate) type Edited = BTreeMap<SessionId, Arc<Editor>>;

/// A session that has edited files. It changes only with an edit.
#[derive(Debug, PartialEq, Eq)]
pub(crate) struct Editor {
    pub files: EditTimes,
    pub cwd: Option<PathBuf>,
    pub began_at: Option<Timestamp>,
}

#[derive(Default)]
pub(super) struct Roster {
    /// Sorted by id.
    pub sessions: Arc<Vec<Arc<Evidence>>>,
    pub folders: Arc<BTreeSet<PathBuf>>,
    pub edited: Arc<Edited>,
    followed: BTreeMap<SessionId, Vec<LogPath>>,
}

impl Roster {
    /// `changes` names each session at most once.
    pub fn apply(&mut self, changes: Vec<(SessionId, Option<Assembled>)>, now: Timestamp) {
        let (mut added, mut removed, mut has_new_folder) = (Vec::new(), BTreeSet::new(), false);
        for (id, assembled) in changes {
            let position = position(&self.sessions, &id);
            self.followed.remove(&id);
            let Some(Assembled { evidence, growing, edited }) = assembled else {
                self.file_editor(&id, None);
                removed.extend(position.map(|_| id));
                continue;
            };
            let editor = (!edited.is_empty()).then(|| Editor {
                files: edited,
                cwd: evidence.details.cwd.clone(),
                began_at: evidence.details.first_activity_at,
            });
            self.file_editor(&id, editor);
            if is_worth_following(&evidence, now) {
                self.followed.insert(id, growing);
            }
            has_new_folder |= named_folders(&evidence).any(|folder| !self.folders.contains(folder));
            match position {
                Some(at) if *self.sessions[at] == evidence => {}
                Some(at) => Arc::make_mut(&mut self.sessions)[at] = Arc::new(evidence),
                None => added.push(Arc::new(evidence)),
            }
        }
        if !added.is_empty() || !removed.is_empty() {
            let sessions = Arc::make_mut(&mut self.sessions);
            sessions.retain(|session| !removed.contains(&session.id));
            sessions.append(&mut added);
            sessions.sort_by(|a, b| a.id.cmp(&b.id));
        }
        if has_new_folder {
            let named: foldhash::HashSet<_> =
                self.sessions.iter().flat_map(|session| named_folders(session)).collect();
            self.folders = Arc::new(named.into_iter().cloned().collect());
        }
    }

    fn file_editor(&mut self, id: &SessionId, editor: Option<Editor>) {
        if self.edited.get(id).map(Arc::as_ref) == editor.as_ref() {
            return;
        }
        let edited = Arc::make_mut(&mut self.edited);
        match editor {
            Some(editor) => edited.insert(id.clone(), Arc::new(editor)),
            None => edited.remove(id),
        };
    }

    /// The logs to look at in every scan.
    pub fn followed(&mut self, now: Timestamp) -> impl Iterator<Item = &LogPath> {
        let sessions = &self.sessions;
        self.followed.retain(|id, _| {
            position(sessions, id).is_some_and(|at| is_worth_following(&sessions[at], now))
        });
        self.followed.values().flatten()
    }
}

fn named_folders(evidence: &Evidence) -> impl Iterator<Item = &PathBuf> {
    evidence.folders().chain(&evidence.edited_folders)
}

fn position(sessions: &[Arc<Evidence>], id: &SessionId) -> Option<usize> {
    sessions.binary_search_by(|session| session.id.cmp(id)).ok()
}

/// Without a process to ask, a log is followed closely for an hour after its last record.
fn is_worth_following(evidence: &Evidence, now: Timestamp) -> bool {
    let is_recent = |at| now.duration_since(at).as_hours() < 1;
    match evidence.process.presence() {
        Presence::Alive => true,
        Presence::Gone => false,
        Presence::Unknown => evidence.details.last_activity_at.is_some_and(is_recent),
    }
}

pub(super) struct Assembled {
    pub evidence: Evidence,
    /// Its logs that are likely to grow while it is open.
    pub growing: Vec<LogPath>,
    pub edited: EditTimes,
}
