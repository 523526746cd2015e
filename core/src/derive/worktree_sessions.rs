//! Sums up the sessions of each worktree, and counts those in repositories that the user has not
//! added.

use std::cmp::Reverse;
use std::collections::HashMap;
use std::path::PathBuf;

use jiff::Timestamp;

use super::sessions::SessionRow;
use crate::model::{Presence, SessionId, StateKind, WorktreeId};

/// A summary of the sessions that belong to one worktree or are using its folder.
#[derive(Clone, Debug, Default)]
pub(super) struct WorktreeSessions {
    pub last_active: Option<Timestamp>,
    /// Whether a session that belongs to the worktree is alive.
    pub has_live_session: bool,
    pub working: Vec<SessionId>,
    /// Whether a live session or subagent is working anywhere inside the worktree's folder.
    pub is_occupied: bool,
    pub may_be_occupied: bool,
    /// Whether the open turn of a session in another folder has edited a file in this worktree.
    pub is_edited_from_elsewhere: bool,
}

/// A summary of the sessions in each worktree, and in each repository that the user has not added.
#[derive(Clone, Debug, Default)]
pub(super) struct SessionCounts {
    worktrees: HashMap<WorktreeId, WorktreeSessions>,
    /// For each repository that is not added, the latest activity and the number of its sessions.
    unobserved: HashMap<PathBuf, (Option<Timestamp>, usize)>,
    empty: WorktreeSessions,
}

impl SessionCounts {
    pub fn count(&mut self, SessionRow { session, occupies, edits, .. }: &SessionRow) {
        let (active_at, is_alive) =
            (session.details.last_activity_at, session.presence == Presence::Alive);
        if let Some(id) = &session.worktree {
            let worktree_sessions = self.worktrees.entry(id.clone()).or_default();
            worktree_sessions.last_active = worktree_sessions.last_active.max(active_at);
            worktree_sessions.has_live_session |= is_alive;
            if session.state.kind.is_running() || session.state.kind == StateKind::WaitingApproval {
                worktree_sessions.working.push(session.id.clone());
            }
        }
        for id in occupies {
            let worktree_sessions = self.worktrees.entry(id.clone()).or_default();
            worktree_sessions.is_occupied |= is_alive;
            worktree_sessions.may_be_occupied |= !is_alive;
        }
        for id in edits.iter().filter(|id| !occupies.contains(id)) {
            self.worktrees.entry(id.clone()).or_default().is_edited_from_elsewhere = true;
        }
        if let Some(path) = &session.unregistered_repository {
            let (latest, count) = self.unobserved.entry(path.clone()).or_default();
            *latest = active_at.max(*latest);
            *count += 1;
        }
    }

    pub fn of(&self, id: &WorktreeId) -> &WorktreeSessions {
        self.worktrees.get(id).unwrap_or(&self.empty)
    }

    /// The repositories to suggest adding, the latest first, each with its number of sessions.
    pub fn suggestions(&self) -> Vec<(PathBuf, usize)> {
        let mut found: Vec<_> = self.unobserved.iter().collect();
        found.sort_by_key(|(path, (latest, _))| (Reverse(*latest), *path));
        found.into_iter().map(|(path, (_, count))| (path.clone(), *count)).collect()
    }
}
