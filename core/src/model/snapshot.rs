//! [`Snapshot`], which is everything known at one moment, and [`Diff`], which names what differs
//! between two.

use std::collections::{BTreeMap, HashMap};
use std::path::PathBuf;
use std::sync::Arc;

use jiff::Timestamp;

use super::{
    AgentSource, Attention, RepoId, Repository, Session, SessionId, Settings, UsageLimit, Watching,
    Worktree, WorktreeId,
};

/// Everything that is known at one moment about the repositories, the sessions and what needs the
/// user.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Snapshot {
    /// The registered repositories, in the user's order.
    pub repositories: Vec<Arc<Repository>>,
    /// All sessions, sorted by id.
    pub sessions: Vec<Arc<Session>>,
    /// The attention items: the most urgent first, and the oldest first within a kind.
    pub attention: Vec<Attention>,
    /// The number of attention items that the user dismissed or snoozed, and whose evidence is
    /// unchanged.
    pub dismissed: usize,
    pub notices: Vec<String>,
    /// The repositories that agents worked in and the user has not added, the latest first, each
    /// with its number of sessions.
    pub suggestions: Vec<(PathBuf, usize)>,
    pub agents: Vec<AgentSource>,
    /// The newest reading of each agent's usage limits, even of one that has reset since.
    pub limits: Vec<UsageLimit>,
    /// When an agent's hook last reported, to the minute.
    pub hook_reported_at: Option<Timestamp>,
    pub watching: Watching,
    pub settings: Settings,
    /// The revision of the user's data that the snapshot includes.
    pub revision: Revision,
    /// Whether every repository and every agent's logs have been read at least once.
    pub is_settled: bool,
}

/// The version number of the user's stored data, which increases when that data changes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Revision(pub(crate) i64);

impl Snapshot {
    pub fn repository(&self, id: RepoId) -> Option<&Repository> {
        self.repositories.iter().find(|repo| repo.id == id).map(Arc::as_ref)
    }

    pub fn worktree(&self, id: &WorktreeId) -> Option<(&Repository, &Worktree)> {
        let repo = self.repository(id.repo)?;
        Some((repo, repo.worktree(id)?))
    }

    /// The sessions of each worktree. Those in no worktree are under `None`.
    pub fn sessions_by_worktree(&self) -> HashMap<Option<&WorktreeId>, Vec<&Session>> {
        let mut places = HashMap::<_, Vec<&Session>>::new();
        self.sessions
            .iter()
            .for_each(|session| places.entry(session.worktree.as_ref()).or_default().push(session));
        places
    }

    pub fn session(&self, id: &SessionId) -> Option<&Arc<Session>> {
        let found = self.sessions.binary_search_by(|session| session.id.cmp(id));
        found.ok().map(|index| &self.sessions[index])
    }
}

/// The repositories and sessions that were added, changed or removed.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Diff {
    pub repositories: Vec<RepoId>,
    pub sessions: Vec<SessionId>,
}

impl Diff {
    pub(crate) fn between(old: &Snapshot, new: &Snapshot) -> Self {
        let mut before: BTreeMap<_, _> =
            old.repositories.iter().map(|repo| (repo.id, repo)).collect();
        let changed = new.repositories.iter().filter(|repo| before.remove(&repo.id) != Some(repo));
        let mut repositories: Vec<_> = changed.map(|repo| repo.id).collect();
        repositories.extend(before.into_keys());
        Self { repositories, sessions: differing(&old.sessions, &new.sessions) }
    }
}

/// The ids of the sessions that differ between two sorted lists. Nearly all rows are the same
/// `Arc`, which is tested first.
fn differing(mut old: &[Arc<Session>], new: &[Arc<Session>]) -> Vec<SessionId> {
    let mut ids = Vec::new();
    for session in new {
        if old.first() == Some(session) {
            old = &old[1..];
            continue;
        }
        let (passed, rest) = old.split_at(old.partition_point(|other| other.id <= session.id));
        ids.extend(passed.iter().map(|other| &other.id).filter(|id| **id != session.id).cloned());
        if passed.last() != Some(session) {
            ids.push(session.id.clone());
        }
        old = rest;
    }
    ids.extend(old.iter().map(|session| session.id.clone()));
    ids
}
