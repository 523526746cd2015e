//! What holds the merged worktrees that cannot be removed yet.

use repobs_core::{Blocker, Removal, RemovalVerdict, Repository, StateKind, TaskId, Worktree};

use crate::window::pages::task_facts::TaskFacts;
use crate::window::shell::data::World;
use crate::words;

/// Merged worktrees that must be kept, each with what holds it.
pub fn nearly_free(repo: &Repository, world: &World) -> Vec<(TaskId, String)> {
    let held = repo.worktrees.iter().filter_map(|worktree| {
        let task = TaskId::Worktree(worktree.checkout.id.clone());
        let removal =
            worktree.removal.as_ref().filter(|one| one.verdict == RemovalVerdict::Keep)?;
        let is_merged = TaskFacts::within(repo, &task).is_merged();
        is_merged.then(|| (task.clone(), hindrance(&task, worktree, removal, world)))
    });
    held.collect()
}

fn hindrance(task: &TaskId, worktree: &Worktree, removal: &Removal, world: &World) -> String {
    let only = match removal.blockers[..] {
        _ if worktree.checkout.missing => {
            return "its folder is gone, and git worktree prune would forget it".into();
        }
        [Blocker::LiveSession] => match world.lead_session(task).map(|one| one.state.kind) {
            Some(StateKind::IdleOrTurnFinished) => "an idle session holds it",
            Some(StateKind::Running | StateKind::RunningSubagents) => "a running session holds it",
            _ => "an open session holds it",
        },
        [Blocker::Uncommitted] => "uncommitted changes hold it",
        [Blocker::Locked] => "its lock holds it",
        [Blocker::MainWorktree] => "the main worktree still has it checked out",
        _ => return words::removal_reason(removal),
    };
    format!("only {only}")
}
