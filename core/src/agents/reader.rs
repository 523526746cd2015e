//! Drives one provider's adapter: list, probe, read, and assemble only after a change.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use jiff::Timestamp;

use super::Evidence;
use super::claude::Claude;
use super::codex::Codex;
use super::listing::{Listing, name_of};
use super::logs::Logs;
use super::tail::Fold;
use crate::cache::CacheFile;
use crate::model::{AgentHealth, Presence, Provider};

const SAVE_INTERVAL: Duration = Duration::from_secs(60);
const LISTED_ERRORS: usize = 20;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Scope {
    /// Look for new and vanished logs, not only at those of live sessions.
    pub lists_folders: bool,
    /// Paths that the watcher saw change.
    pub hints: BTreeSet<PathBuf>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct ScanRequest {
    pub roots: Vec<PathBuf>,
    pub scope: Scope,
    pub now: Timestamp,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Reading {
    /// Sorted by id. What has not changed keeps its `Arc`, the list included.
    pub sessions: Arc<Vec<Arc<Evidence>>>,
    /// Every folder that the sessions name. It keeps its `Arc` until one is added.
    pub folders: Arc<BTreeSet<PathBuf>>,
    pub errors: Vec<String>,
    /// Something could not be read, so an open session or its folder may be missing.
    pub is_incomplete: bool,
    pub progress: Option<(u64, u64)>,
    pub health: AgentHealth,
}

/// What differs between the agents.
pub(super) trait Adapter: Send {
    type Log: Fold + Send;

    fn list(root: &Path, listing: &mut Listing);

    /// Looks at whatever tells which sessions are open. Returns whether that changed.
    fn probe(&mut self, roots: &[PathBuf]) -> bool;

    fn is_live(&self, log: &Path) -> bool;

    /// The sessions, and the logs to look at every second.
    fn assemble(
        &mut self,
        logs: &mut Logs<Self::Log>,
        now: Timestamp,
    ) -> (Vec<Evidence>, Vec<PathBuf>);

    fn describe(&self, reading: &mut Reading);
}

pub(crate) struct Reader(Box<dyn Scan>);

impl Reader {
    pub fn new(provider: Provider, data_dir: &Path) -> Self {
        let cache = CacheFile::new(data_dir, &provider.to_string());
        Self(match provider {
            Provider::Claude => Box::new(Driven::new(Claude::new(), cache)),
            Provider::Codex => Box::new(Driven::new(Codex::new(data_dir), cache)),
        })
    }

    /// Returns early, with `progress` set, once `out_of_time`.
    pub fn scan(&mut self, request: &ScanRequest, out_of_time: &dyn Fn() -> bool) -> Reading {
        self.0.scan(request, out_of_time)
    }
}

trait Scan: Send {
    fn scan(&mut self, request: &ScanRequest, out_of_time: &dyn Fn() -> bool) -> Reading;
}

struct Driven<A: Adapter> {
    adapter: A,
    logs: Logs<A::Log>,
    active_logs: Vec<PathBuf>,
    last: Option<Reading>,
    cache: CacheFile,
    is_unsaved: bool,
    saved_at: Option<Timestamp>,
}

impl<A: Adapter> Driven<A> {
    fn new(adapter: A, cache: CacheFile) -> Self {
        let logs = cache.load().unwrap_or_default();
        Self {
            adapter,
            logs,
            active_logs: Vec::new(),
            last: None,
            cache,
            is_unsaved: false,
            saved_at: None,
        }
    }

    /// Returns whether a log or an error disappeared.
    fn notice_changes(&mut self, request: &ScanRequest, processes_changed: bool) -> bool {
        // A change that no watcher announced may have come with a log that none announced either.
        let is_unannounced = processes_changed && request.scope.hints.is_empty();
        let mut lists = request.scope.lists_folders || self.last.is_none() || is_unannounced;
        for hint in &request.scope.hints {
            let name = name_of(hint);
            let may_be_log = name.contains(".jsonl") && name != "session_index.jsonl";
            lists |= !self.logs.restamp(hint) && (may_be_log || !name.contains('.'));
        }
        for path in &self.active_logs {
            lists |= !self.logs.restamp(path);
        }
        if !lists {
            return false;
        }
        let mut listing = Listing::default();
        request.roots.iter().for_each(|root| A::list(root, &mut listing));
        let has_changed = self.logs.relist(listing);
        self.active_logs.retain(|path| self.logs.restamp(path));
        has_changed
    }
}

impl<A: Adapter> Scan for Driven<A> {
    fn scan(&mut self, request: &ScanRequest, out_of_time: &dyn Fn() -> bool) -> Reading {
        // Processes first: a log is then at least as new as the state it is judged with.
        let processes_changed = self.adapter.probe(&request.roots);
        let has_lost = self.notice_changes(request, processes_changed);
        let has_read = self.logs.read(|path| self.adapter.is_live(path), out_of_time);
        self.is_unsaved |= has_lost || has_read;

        let before = self.last.take();
        let unchanged = before.clone().filter(|_| !(processes_changed || has_lost || has_read));
        let mut reading = unchanged.unwrap_or_else(|| {
            let (sessions, active_logs) = self.adapter.assemble(&mut self.logs, request.now);
            self.active_logs = active_logs;
            let before = before.unwrap_or_default();
            let share =
                |new: Evidence| match before.sessions.binary_search_by(|old| old.id.cmp(&new.id)) {
                    Ok(at) if *before.sessions[at] == new => before.sessions[at].clone(),
                    _ => Arc::new(new),
                };
            let sessions: Vec<_> = sessions.into_iter().map(share).collect();
            let folders: BTreeSet<_> =
                sessions.iter().flat_map(|session| session.folders()).cloned().collect();
            let mut reading = Reading {
                sessions: if sessions == *before.sessions {
                    before.sessions
                } else {
                    Arc::new(sessions)
                },
                folders: if folders.is_subset(&before.folders) {
                    before.folders
                } else {
                    Arc::new(folders)
                },
                errors: self.logs.errors().take(LISTED_ERRORS).collect(),
                is_incomplete: self.logs.has_unreadable_folder(),
                progress: self.logs.progress(),
                health: self.logs.health(),
            };
            self.adapter.describe(&mut reading);
            reading
        });
        reading.health.checked_at = Some(request.now);

        let is_time = self
            .saved_at
            .is_none_or(|at| request.now.duration_since(at).unsigned_abs() >= SAVE_INTERVAL);
        if self.is_unsaved && is_time && reading.progress.is_none() {
            self.cache.save(&self.logs);
            (self.is_unsaved, self.saved_at) = (false, Some(request.now));
        }
        self.last.insert(reading).clone()
    }
}

/// Without a process to ask, a log is followed closely for an hour after its last record.
pub(super) fn is_worth_following(evidence: &Evidence, now: Timestamp) -> bool {
    let is_recent = |at| now.duration_since(at).as_hours() < 1;
    match evidence.process.presence() {
        Presence::Alive => true,
        Presence::Gone => false,
        Presence::Unknown => evidence.details.last_activity_at.is_some_and(is_recent),
    }
}
