//! The sessions as last assembled. Whatever a change leaves alone keeps its `Arc`.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::sync::Arc;

use jiff::Timestamp;

use super::reducer::{EditTimes, Summary};
use super::source::LogPath;
use super::{Evidence, SessionLog};
use crate::model::{Presence, SessionId};

pub(crate) type Edited = BTreeMap<SessionId, Arc<SessionEdits>>;

/// A session that has edited files. It changes only with an edit.
#[derive(Debug, PartialEq, Eq)]
pub(crate) struct SessionEdits {
    pub files: EditTimes,
    pub cwd: Option<PathBuf>,
    pub began_at: Option<Timestamp>,
}

#[derive(Default)]
pub(super) struct SessionIndex {
    /// Sorted by id.
    pub sessions: Arc<Vec<Arc<Evidence>>>,
    pub folders: Arc<BTreeSet<PathBuf>>,
    pub edited: Arc<Edited>,
    followed: BTreeMap<SessionId, Vec<LogPath>>,
}

impl SessionIndex {
    /// `changes` names each session at most once.
    pub fn apply(&mut self, changes: Vec<(SessionId, Option<Assembled>)>, now: Timestamp) {
        let (mut added, mut removed, mut has_new_folder) = (Vec::new(), BTreeSet::new(), false);
        for (id, assembled) in changes {
            let position = position(&self.sessions, &id);
            self.followed.remove(&id);
            let Some(Assembled { evidence, growing, edited }) = assembled else {
                self.set_edits(&id, None);
                removed.extend(position.map(|_| id));
                continue;
            };
            let edits = (!edited.is_empty()).then(|| SessionEdits {
                files: edited,
                cwd: evidence.details.cwd.clone(),
                began_at: evidence.details.first_activity_at,
            });
            self.set_edits(&id, edits);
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

    fn set_edits(&mut self, id: &SessionId, edits: Option<SessionEdits>) {
        if self.edited.get(id).map(Arc::as_ref) == edits.as_ref() {
            return;
        }
        let edited = Arc::make_mut(&mut self.edited);
        match edits {
            Some(edits) => edited.insert(id.clone(), Arc::new(edits)),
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

/// One session, as an agent's module hands it to the index.
pub(super) struct Assembled {
    evidence: Evidence,
    /// The logs that are likely to grow while the session is open.
    growing: Vec<LogPath>,
    edited: EditTimes,
}

impl Assembled {
    /// Completes the evidence with the session's logs and the files that they edited.
    ///
    /// `logs` has the session's own logs, oldest first, and then its subagents', each with its
    /// summary if it has been read. `main` is the summary of the log that holds the current turn.
    pub fn new(
        mut evidence: Evidence,
        main: &Summary,
        logs: Vec<(SessionLog, Option<&Summary>)>,
        growing: Vec<LogPath>,
    ) -> Self {
        let mut edited = EditTimes::new();
        for (log, summary) in logs {
            if let Some(summary) = summary {
                summary.edits.add_own_to(&mut edited, &log.copies);
            }
            evidence.logs.push(log);
        }
        evidence.logs.shrink_to_fit();
        if evidence.process.presence() != Presence::Gone {
            evidence.edited_folders = main.edits.open_folders(&edited, evidence.last_end_at);
        }
        Self { evidence, growing, edited }
    }
}
