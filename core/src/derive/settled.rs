//! Up to when the review of a task has settled the turns of its sessions.

use std::collections::BTreeMap;

use jiff::Timestamp;

use super::Facts;
use crate::model::{RepoId, Session, TaskRef, WorktreeId};

#[derive(Default, PartialEq)]
pub(super) struct Settled {
    by_worktree: BTreeMap<WorktreeId, Timestamp>,
    /// A turn stays settled when its worktree moves on to another branch.
    by_branch: BTreeMap<RepoId, BTreeMap<String, Timestamp>>,
}

impl Settled {
    pub fn new(facts: &Facts) -> Self {
        let mut settled = Self::default();
        for (id, repo) in &facts.repositories {
            for checkout in repo.checkouts() {
                let notes = repo.notes_index.current.get(&TaskRef::of(checkout));
                if let Some(at) = notes.and_then(|notes| notes.annotation.settled_at) {
                    settled.by_worktree.insert(checkout.id.clone(), at);
                }
            }
            for notes in &repo.task_notes {
                if let TaskRef::Branch(name) = &notes.identity.task_ref
                    && let Some(at) = notes.annotation.settled_at
                {
                    let branches = settled.by_branch.entry(*id).or_default();
                    let latest = branches.entry(name.short().to_owned()).or_insert(at);
                    *latest = at.max(*latest);
                }
            }
        }
        settled
    }

    pub fn of(&self, session: &Session) -> Option<Timestamp> {
        let worktree = session.worktree.as_ref()?;
        let logged = session.details.logged_branch.as_ref();
        let by_branch = logged.and_then(|name| self.by_branch.get(&worktree.repo)?.get(name));
        self.by_worktree.get(worktree).max(by_branch).copied()
    }
}
