//! Reads a repository's part of the journal: commits, landings and new worktrees.
//!
//! Reflogs are the main source, since only they record which branch a commit was made on, and they
//! still do after a rebase or a squash.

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
use logs::Reflogs;

const OBJECT_CACHE_BYTES: usize = 4 << 20;

/// The repository to read the journal of, and how far back to go.
#[derive(Clone, PartialEq, Eq)]
pub(crate) struct JournalRequest {
    pub repo: RepoId,
    pub location: Location,
    pub refs: Arc<Refs>,
    pub checkouts: Vec<Checkout>,
    pub merges: Arc<BTreeMap<RefName, Arc<Merge>>>,
    pub since: Timestamp,
    /// Whether to read only the branches in `merges`, and to look for a squash or a rebase only of
    /// their present tips. Otherwise all branches, their earlier tips and the worktrees' HEAD
    /// reflogs are read too.
    pub is_narrowed: bool,
}

/// Where a commit was made: on a branch, or in a worktree with a detached HEAD.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
enum LineOfWork {
    Branch(RefName),
    Detached(WorktreeId),
}

/// The journal entries of one repository.
pub(crate) struct GitJournal {
    /// The entries, unsorted, except that commits made on one branch within one second are oldest
    /// first.
    pub entries: Vec<JournalEntry>,
    switches: Vec<Switch>,
}

/// A move of a worktree's HEAD to another branch or commit, as by `git switch`. `left` is the
/// branch that the worktree was on before.
struct Switch {
    worktree: WorktreeId,
    at: Timestamp,
    left: Option<RefName>,
}

impl GitJournal {
    /// The branch that a worktree had checked out at the given time.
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
    let logs = Reflogs::read(&repo, &store, request)?;
    let mut history = History::new(&repo, interrupt);
    let mut entries = Vec::new();

    for (checkout, at) in logs.creations.iter().filter(|(_, at)| *at >= request.since) {
        let text = format!("Added the worktree {}", checkout.name);
        entries.push(JournalEntry {
            repository: Some(request.repo),
            branch: checkout.home_branch().cloned(),
            task: Some(TaskId::Worktree(checkout.id.clone())),
            ..JournalEntry::bare(*at, JournalKind::WorktreeAdded, &text)
        });
    }

    let record = commits::CommitRecord::of(&repo, &logs);
    let unlogged = unlogged::commits(&mut history, request, &logs, &record)?;
    let landings = landings::find(&repo, &store, history, request, &logs, &record)?;
    let brought = landings.iter().flat_map(|landing| &landing.brought);
    let brought = brought.filter(|made| !record.owners.contains_key(&made.id));
    let (history, mut listed) = (History::new(&repo, interrupt), BTreeSet::new());
    let all = brought.chain(&unlogged).chain(&record.surviving);
    for made in all.filter(|made| made.at >= request.since && listed.insert(made.id)) {
        history.check_interrupt()?;
        // Git prunes a commit some weeks after its last branch was deleted.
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

/// Reads the commits and landings of each branch in `request.merges`, so that they can be stored
/// before the branch and its reflog are deleted.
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
    /// The task that a branch belongs to, or None if the branch has been deleted.
    pub fn task_of(&self, branch: &RefName) -> Option<TaskId> {
        match self.checkouts.iter().find(|checkout| checkout.home_branch() == Some(branch)) {
            Some(checkout) => Some(TaskId::Worktree(checkout.id.clone())),
            None => self.refs.branch(branch).map(|_| TaskId::Branch(self.repo, branch.clone())),
        }
    }

    fn placed(&self, line: &LineOfWork, entry: JournalEntry) -> JournalEntry {
        let (branch, task) = match line {
            LineOfWork::Branch(name) => (Some(name.clone()), self.task_of(name)),
            LineOfWork::Detached(worktree) => (None, Some(TaskId::Worktree(worktree.clone()))),
        };
        JournalEntry { repository: Some(self.repo), branch, task, ..entry }
    }

    fn is_base(&self, line: &LineOfWork) -> bool {
        matches!(line, LineOfWork::Branch(name) if self.refs.is_base(name))
    }
}
