//! Indexes of a snapshot's sessions, so that the panes need not scan a long history on each update.

use std::cmp::Reverse;
use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use jiff::Timestamp;
use repobs_core::{Session, SessionId, Snapshot, WorktreeId};

/// The sessions by worktree, and the few of them that are open or running.
#[derive(Default, PartialEq)]
pub struct SessionIndex {
    pub by_worktree: HashMap<WorktreeId, WorktreeSessions>,
    pub open: BTreeSet<SessionId>,
    pub running: BTreeSet<SessionId>,
}

/// The sessions of one worktree. Both lists are sorted by [`starting_order`], and then by id.
#[derive(Default, PartialEq)]
pub struct WorktreeSessions {
    pub all: Vec<Arc<Session>>,
    pub open: Vec<Arc<Session>>,
    pub last_activity_at: Option<Timestamp>,
}

impl SessionIndex {
    pub fn new(snapshot: &Snapshot) -> Self {
        let mut index = Self::default();
        let mut sessions: Vec<_> = snapshot.sessions.iter().collect();
        sessions.sort_by_key(|session| starting_order(session));
        for session in sessions {
            if session.is_current() {
                index.open.insert(session.id.clone());
            }
            if session.state.kind.is_running() {
                index.running.insert(session.id.clone());
            }
            let Some(worktree) = &session.worktree else { continue };
            let own = index.by_worktree.entry(worktree.clone()).or_default();
            own.all.push(session.clone());
            own.open.extend(session.is_current().then(|| session.clone()));
            own.last_activity_at = own.last_activity_at.max(session.details.last_activity_at);
        }
        index
    }

    /// Replaces the sessions named in `changed` with their versions in `new`.
    ///
    /// Returns false if one of them was added, removed or moved. The index must then be made anew.
    pub fn patch(&mut self, old: &Snapshot, new: &Snapshot, changed: &[SessionId]) -> bool {
        for id in changed {
            let (Some(before), Some(session)) = (old.session(id), new.session(id)) else {
                return false;
            };
            if !keeps_its_place(before, session) {
                return false;
            }
            if session.state.kind.is_running() {
                self.running.insert(id.clone());
            } else {
                self.running.remove(id);
            }
            let own = session.worktree.as_ref().and_then(|id| self.by_worktree.get_mut(id));
            let Some(own) = own else { continue };
            own.last_activity_at = own.last_activity_at.max(session.details.last_activity_at);
            for list in [&mut own.all, &mut own.open] {
                let key = (starting_order(session), id);
                let found =
                    list.binary_search_by(|other| (starting_order(other), &other.id).cmp(&key));
                if let Ok(index) = found {
                    list[index] = session.clone();
                }
            }
        }
        true
    }
}

/// Whether a changed session stays at the same position in this index and in the tree.
fn keeps_its_place(before: &Session, after: &Session) -> bool {
    before.worktree == after.worktree
        && before.details.cwd == after.details.cwd
        && before.unregistered_repository == after.unregistered_repository
        && before.is_current() == after.is_current()
        && starting_order(before) == starting_order(after)
        && before.details.last_activity_at <= after.details.last_activity_at
}

/// A sort key that puts the most recently started session first. Sorting by latest activity would
/// make rows swap places while agents work.
pub fn starting_order(session: &Session) -> Reverse<Timestamp> {
    Reverse(session.details.first_activity_at.unwrap_or(Timestamp::MAX))
}
