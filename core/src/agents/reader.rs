//! Runs one scan of one agent: probes its processes, reads what changed in its logs, and rebuilds
//! the sessions that those changes touched.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use jiff::Timestamp;

use super::Evidence;
use super::session_index::{Assembled, SessionIndex, WorkIndex};
use super::source::{Focus, OtherChanges, Source};
use crate::cache::CacheFile;
use crate::model::{AgentHealth, Provider, SessionId, UsageLimit};

/// What one scan should look at.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct ScanRequest {
    /// The agent's home, and any folders that the user added.
    pub roots: Vec<PathBuf>,
    pub scope: Scope,
    pub now: Timestamp,
}

/// Where a scan looks besides the logs of open sessions.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Scope {
    /// Whether to list every folder, in order to find new and deleted logs.
    pub lists_folders: bool,
    /// The paths that the watcher saw change.
    pub hints: BTreeSet<PathBuf>,
}

/// All that is known about one agent's sessions after a scan.
///
/// Each `Arc` in it is replaced only when its content changes, so callers can compare pointers.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Reading {
    /// The sessions, sorted by id.
    pub sessions: Arc<Vec<Arc<Evidence>>>,
    /// Every folder that the sessions name, and possibly some that they used to.
    pub folders: Arc<BTreeSet<PathBuf>>,
    pub work: Arc<WorkIndex>,
    pub limits: Vec<UsageLimit>,
    /// When the agent's hook last ran, to the minute.
    pub hook_reported_at: Option<Timestamp>,
    pub errors: Vec<String>,
    /// Whether something could not be read, so that an open session or its folder may be missing.
    pub is_incomplete: bool,
    /// How many bytes of logs have been read, and how many there are in all. None once every log
    /// has been read.
    pub progress: Option<(u64, u64)>,
    pub health: AgentHealth,
}

/// The part of a scan that differs between agents: liveness, titles, forks, and which logs make up
/// a session. An implementation remembers which sessions are outdated until `assemble` is called.
pub(super) trait Agent: Send + 'static {
    /// The source that finds and reads the agent's logs.
    type Source: Source;

    /// Checks the files or processes that tell which sessions are open. Returns whether it found a
    /// change for a session that has no known log, which suggests that a log has just appeared.
    fn probe(&mut self, roots: &[PathBuf]) -> bool;

    /// Takes note of changes to files that are not logs.
    fn note_other_changes(&mut self, _changes: &OtherChanges) {}

    /// Whether the log belongs to a session that a process may have open.
    fn is_live(&self, log: &Path) -> bool;

    /// Rebuilds each outdated session. A session that no longer exists is paired with none.
    fn assemble(
        &mut self,
        source: &mut Self::Source,
        now: Timestamp,
    ) -> Vec<(SessionId, Option<Assembled>)>;

    /// Adds to the reading what belongs to no single session, such as errors and usage limits.
    fn describe(&self, source: &Self::Source, reading: &mut Reading);
}

/// The sessions that are outdated by a change to one of an agent's small files.
#[derive(Default)]
pub(super) struct Outdated {
    pub sessions: Vec<SessionId>,
    /// Whether the change may affect every session.
    pub is_everything: bool,
}

/// Lists the entries of either map that the other lacks, or has a different value for.
pub(super) fn differing<'a, K: Ord, V: PartialEq>(
    one: &'a BTreeMap<K, V>,
    other: &'a BTreeMap<K, V>,
) -> impl Iterator<Item = (&'a K, &'a V)> {
    [(one, other), (other, one)].into_iter().flat_map(|(one, other)| {
        one.iter().filter(move |(key, value)| other.get(key) != Some(value))
    })
}

/// Scans one agent's folders, and keeps its place in them from one scan to the next.
pub(crate) struct Reader(Box<dyn Scan>);

impl Reader {
    pub fn new(provider: Provider, data_dir: &Path) -> Self {
        (provider.spec().open_reader)(data_dir, CacheFile::new(data_dir, provider.id()))
    }

    /// Makes the reader for an agent, starting from what `cache` holds.
    pub(super) fn of<A: Agent>(agent: A, cache: CacheFile) -> Self {
        let source = A::Source::open(cache);
        Self(Box::new(AgentReader { agent, source, index: SessionIndex::default() }))
    }

    /// Scans once. If `out_of_time` returns true it stops early, with the reading's `progress` set.
    pub fn scan(&mut self, request: &ScanRequest, out_of_time: &dyn Fn() -> bool) -> Reading {
        self.0.scan(request, out_of_time)
    }
}

/// A scan of any agent, as a trait object, so that [`Reader`] needs no type parameter.
trait Scan: Send {
    fn scan(&mut self, request: &ScanRequest, out_of_time: &dyn Fn() -> bool) -> Reading;
}

/// The state that scans of one agent share: its own logic, the source of its logs, and its sessions
/// as last built.
struct AgentReader<A: Agent> {
    agent: A,
    source: A::Source,
    index: SessionIndex,
}

impl<A: Agent> Scan for AgentReader<A> {
    fn scan(&mut self, request: &ScanRequest, out_of_time: &dyn Fn() -> bool) -> Reading {
        // Processes come first, so that a log is at least as new as the state it is judged with.
        let expects_new_log = self.agent.probe(&request.roots);
        let followed: Vec<_> = self.index.followed(request.now).collect();
        let is_live = |log: &Path| self.agent.is_live(log);
        let focus = Focus { followed: &followed, expects_new_log, is_live: &is_live };
        let others = self.source.refresh(request, &focus, out_of_time);
        self.agent.note_other_changes(&others);

        let changes = self.agent.assemble(&mut self.source, request.now);
        self.index.apply(changes, request.now);

        let mut reading = Reading {
            sessions: self.index.sessions.clone(),
            folders: self.index.folders.clone(),
            work: self.index.work.clone(),
            ..Reading::default()
        };
        self.source.describe(&|log| self.agent.is_live(log), &mut reading);
        self.agent.describe(&self.source, &mut reading);
        reading.health.checked_at = Some(request.now);
        self.source.save_if_due(request.now);
        reading
    }
}
