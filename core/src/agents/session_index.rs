//! Holds one agent's sessions as they were last assembled. Whatever a change leaves alone keeps its
//! `Arc`, so that later comparisons can go by pointer.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use jiff::Timestamp;

use super::reducer::{CheckLog, EditedFiles, Summary};
use super::source::LogPath;
use super::{Evidence, Process, SessionLog};
use crate::model::{Check, Presence, SessionId};

/// The edits and checks of each session that has any.
pub(crate) type WorkIndex = BTreeMap<SessionId, Arc<SessionWork>>;

/// The edits and checks of one session and its subagents. Other activity does not change it.
#[derive(Debug, PartialEq, Eq)]
pub(crate) struct SessionWork {
    pub files: EditedFiles,
    pub began_at: Option<Timestamp>,
    pub logs: Vec<SessionLog>,
    /// The checks of each log that has any, with the log's index in `logs`.
    checks: Vec<(usize, Arc<CheckLog>)>,
    /// When the process that has the session open took it over.
    alive_since: Option<Timestamp>,
}

impl SessionWork {
    /// Lists the session's checks, log by log.
    pub fn checks(&self) -> impl Iterator<Item = Check> {
        self.checks
            .iter()
            .flat_map(|(log, checks)| checks.own(&self.logs[*log].copies, self.alive_since))
    }

    /// Lists the folders in which the session ran checks.
    pub fn check_folders(&self) -> impl Iterator<Item = &Path> {
        self.checks.iter().flat_map(|(_, checks)| &checks.folders).map(|folder| &**folder)
    }

    fn folders(&self) -> impl Iterator<Item = &Path> {
        let mut last = None;
        let cwds = self.files.values().filter_map(|edit| edit.cwd.as_deref());
        cwds.filter(move |cwd| last.replace(cwd.as_os_str()) != Some(cwd.as_os_str()))
            .chain(self.check_folders())
    }
}

/// One agent's sessions as they were last built, with their folders, their edits and checks, and
/// the logs to look at in every scan.
#[derive(Default)]
pub(super) struct SessionIndex {
    /// The sessions, sorted by id.
    pub sessions: Arc<Vec<Arc<Evidence>>>,
    pub folders: Arc<BTreeSet<PathBuf>>,
    pub work: Arc<WorkIndex>,
    followed: BTreeMap<SessionId, Vec<LogPath>>,
}

impl SessionIndex {
    /// Adds, replaces and removes sessions. `changes` must name each at most once.
    pub fn apply(&mut self, changes: Vec<(SessionId, Option<Assembled>)>, now: Timestamp) {
        let (mut added, mut removed, mut has_new_folder) = (Vec::new(), BTreeSet::new(), false);
        for (id, assembled) in changes {
            let position = position(&self.sessions, &id);
            self.followed.remove(&id);
            let Some(Assembled { evidence, growing, work }) = assembled else {
                self.set_work(&id, None);
                removed.extend(position.map(|_| id));
                continue;
            };
            let is_new = |folder: &Path| !self.folders.contains(folder);
            has_new_folder = has_new_folder
                || named_folders(&evidence)
                    .chain(work.iter().flat_map(SessionWork::folders))
                    .any(is_new);
            self.set_work(&id, work);
            if is_worth_following(&evidence, now) {
                self.followed.insert(id, growing);
            }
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
            let named = self.sessions.iter().flat_map(|session| named_folders(session));
            let worked_in = self.work.values().flat_map(|work| work.folders());
            let all: foldhash::HashSet<_> = named.chain(worked_in).map(Path::as_os_str).collect();
            self.folders = Arc::new(all.into_iter().map(PathBuf::from).collect());
        }
    }

    fn set_work(&mut self, id: &SessionId, work: Option<SessionWork>) {
        if self.work.get(id).map(Arc::as_ref) == work.as_ref() {
            return;
        }
        let index = Arc::make_mut(&mut self.work);
        match work {
            Some(work) => index.insert(id.clone(), Arc::new(work)),
            None => index.remove(id),
        };
    }

    /// Stops following the sessions that are no longer open or recent, and lists the logs of the
    /// rest, which every scan checks.
    pub fn followed(&mut self, now: Timestamp) -> impl Iterator<Item = &LogPath> {
        let sessions = &self.sessions;
        self.followed.retain(|id, _| {
            position(sessions, id).is_some_and(|at| is_worth_following(&sessions[at], now))
        });
        self.followed.values().flatten()
    }
}

fn named_folders(evidence: &Evidence) -> impl Iterator<Item = &Path> {
    evidence.folders().chain(&evidence.edited_folders).map(PathBuf::as_path)
}

fn position(sessions: &[Arc<Evidence>], id: &SessionId) -> Option<usize> {
    sessions.binary_search_by(|session| session.id.cmp(id)).ok()
}

/// Whether a session's logs should be checked in every scan. They are while its process is alive,
/// or, if that is unknown, for an hour after its last activity.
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
    work: Option<SessionWork>,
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
        let (mut edited, mut checks) = (EditedFiles::new(), Vec::new());
        for (log, summary) in logs {
            if let Some(summary) = summary {
                summary.edits.add_own_to(&mut edited, &log.copies);
                if !summary.commands.checks.is_empty() {
                    checks.push((
                        evidence.logs.len(),
                        summary.commands.checks_with_ends_from(&main.commands),
                    ));
                }
            }
            evidence.logs.push(log);
        }
        evidence.logs.shrink_to_fit();
        if evidence.process.presence() != Presence::Gone {
            evidence.edited_folders = main.edits.open_folders(&edited, evidence.last_end_at);
        }
        let work = (!edited.is_empty() || !checks.is_empty()).then(|| SessionWork {
            files: edited,
            began_at: evidence.details.first_activity_at,
            logs: evidence.logs.clone(),
            checks,
            alive_since: match evidence.process {
                Process::Alive { since } => Some(since.unwrap_or(Timestamp::UNIX_EPOCH)),
                _ => None,
            },
        });
        Self { evidence, growing, work }
    }
}
