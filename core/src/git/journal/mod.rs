//! A repository's part of the journal: commits, landings and new worktrees.
//!
//! Reflogs come first, since only they tell on which branch a commit was made, and they still tell
//! of it after a rebase or a squash.

mod commits;
mod landings;
mod logs;
mod unlogged;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use jiff::Timestamp;

use super::history::{History, summary};
use super::ref_store::RefStore;
use super::{commit_id, open};
use crate::error::JobResult;
use crate::model::{
    Checkout, JournalEntry, JournalKind, Landing, LandingEvents, Location, Merge, RefName, Refs,
    RepoId, StoredEvent, TaskId, WorktreeId,
};
use logs::Logs;

const OBJECT_CACHE_BYTES: usize = 4 << 20;

#[derive(Clone, PartialEq, Eq)]
pub(crate) struct JournalRequest {
    pub repo: RepoId,
    pub location: Location,
    pub refs: Arc<Refs>,
    pub checkouts: Vec<Checkout>,
    pub merges: Arc<BTreeMap<RefName, Arc<Merge>>>,
    pub since: Timestamp,
    /// Reads only the present work of the branches in `merges`.
    pub is_narrowed: bool,
}

/// Where a commit is made.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
enum Line {
    Branch(RefName),
    Detached(WorktreeId),
}

pub(crate) struct GitJournal {
    /// In no order, except that commits of one line and one second are oldest first.
    pub entries: Vec<JournalEntry>,
    switches: Vec<Switch>,
}

/// A worktree went to another branch or commit.
struct Switch {
    worktree: WorktreeId,
    at: Timestamp,
    left: Option<RefName>,
}

impl GitJournal {
    /// The branch that was checked out there at that time.
    pub fn branch_at<'a>(&'a self, checkout: &'a Checkout, at: Timestamp) -> Option<&'a RefName> {
        let next = self.switches.iter().rfind(|it| it.worktree == checkout.id && it.at > at);
        next.map_or(checkout.home_branch(), |next| next.left.as_ref())
    }
}

pub(crate) fn read_journal(
    request: &JournalRequest,
    interrupt: &AtomicBool,
) -> JobResult<GitJournal> {
    let mut repo = open::open_registered(&request.location)?;
    repo.object_cache_size_if_unset(OBJECT_CACHE_BYTES);
    let store = RefStore::of(&repo);
    let logs = Logs::read(&repo, &store, request)?;
    let mut history = History::new(&repo, interrupt);
    let mut entries = Vec::new();

    for (checkout, at) in logs.births.iter().filter(|(_, at)| *at >= request.since) {
        let text = format!("Added the worktree {}", checkout.name);
        entries.push(JournalEntry {
            repository: Some(request.repo),
            branch: checkout.home_branch().cloned(),
            task: Some(TaskId::Worktree(checkout.id.clone())),
            ..JournalEntry::bare(*at, JournalKind::WorktreeAdded, &text)
        });
    }

    let record = commits::Record::of(&repo, &logs);
    let unlogged = unlogged::commits(&mut history, request, &logs, &record)?;
    let landings = landings::find(&repo, &store, history, request, &logs, &record)?;
    let brought = landings.iter().flat_map(|landing| &landing.brought);
    let brought = brought.filter(|made| !record.owners.contains_key(&made.id));
    let (history, mut listed) = (History::new(&repo, interrupt), BTreeSet::new());
    let all = brought.chain(&unlogged).chain(&record.standing);
    for made in all.filter(|made| made.at >= request.since && listed.insert(made.id)) {
        history.check_interrupt()?;
        // Git prunes a commit some weeks after its last branch went.
        let Ok(commit) = summary(&repo, made.id) else { continue };
        let entry = JournalEntry::bare(made.at, JournalKind::Commit, &commit.subject);
        entries.push(request.placed(&made.line, JournalEntry { commit: Some(commit.id), ..entry }));
    }

    for landing in landings {
        let text = format!("Landed in {}", landing.base.short());
        let entry = JournalEntry::bare(landing.at, JournalKind::Landed, &text);
        let commit = Some(commit_id(landing.commit));
        entries.push(request.placed(&landing.line, JournalEntry { commit, ..entry }));
    }
    let mut switches = logs.switches;
    switches.retain(|switch| switch.at >= request.since);
    Ok(GitJournal { entries, switches })
}

/// The commits and the landing of each branch in a narrowed request.
pub(crate) fn read_landings(
    request: &JournalRequest,
    interrupt: &AtomicBool,
) -> JobResult<Vec<Landing>> {
    let mut events = BTreeMap::<RefName, LandingEvents>::new();
    for entry in read_journal(request, interrupt)?.entries {
        let (Some(branch), Some(commit)) = (entry.branch, entry.commit) else { continue };
        let own = events.entry(branch).or_default();
        let list =
            if entry.kind == JournalKind::Landed { &mut own.landings } else { &mut own.commits };
        list.push(StoredEvent { at: entry.at, commit, text: entry.text });
    }
    let landings = request.merges.iter().map(|(branch, merge)| Landing {
        repo: request.repo,
        branch: branch.clone(),
        tip: merge.tip.clone(),
        events: events.remove(branch).unwrap_or_default(),
    });
    Ok(landings.collect())
}

impl JournalRequest {
    /// None if the branch is gone.
    pub fn task_of(&self, branch: &RefName) -> Option<TaskId> {
        match self.checkouts.iter().find(|checkout| checkout.home_branch() == Some(branch)) {
            Some(checkout) => Some(TaskId::Worktree(checkout.id.clone())),
            None => self.refs.branch(branch).map(|_| TaskId::Branch(self.repo, branch.clone())),
        }
    }

    fn placed(&self, line: &Line, entry: JournalEntry) -> JournalEntry {
        let (branch, task) = match line {
            Line::Branch(name) => (Some(name.clone()), self.task_of(name)),
            Line::Detached(worktree) => (None, Some(TaskId::Worktree(worktree.clone()))),
        };
        JournalEntry { repository: Some(self.repo), branch, task, ..entry }
    }

    fn is_base(&self, line: &Line) -> bool {
        matches!(line, Line::Branch(name) if self.refs.is_base(name))
    }
}
