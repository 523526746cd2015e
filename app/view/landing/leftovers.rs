//! Which of a repository's tasks can go, and what holds those that nearly can.

use std::collections::HashSet;

use repobs_core::{
    Blocker, MergeState, Removal, RemovalVerdict, Repository, StateKind, TaskId, Worktree,
};

use crate::view::World;
use crate::view::task_facts::TaskFacts;
use crate::words;

/// Worktrees first. One that is being judged again stays, so that its row does not blink.
pub fn can_go(repo: &Repository) -> Vec<TaskId> {
    let is_spent = |task: &TaskId| {
        let state = repo.task_merge(task).map(|merge| merge.state);
        matches!(state, Some(MergeState::Merged | MergeState::NoCommits))
    };
    let mut tasks = Vec::new();
    for Worktree { checkout, removal, .. } in &repo.worktrees {
        let task = TaskId::Worktree(checkout.id.clone());
        match removal {
            Some(removal) if removal.verdict != RemovalVerdict::Keep => tasks.push(task),
            None if !checkout.id.is_main() && is_spent(&task) => tasks.push(task),
            _ => {}
        }
    }
    let checked_out: HashSet<_> =
        repo.worktrees.iter().filter_map(|worktree| worktree.checkout.home_branch()).collect();
    let others = repo.branches().iter().filter(|branch| !checked_out.contains(&branch.name));
    tasks.extend(others.map(|one| TaskId::Branch(repo.id, one.name.clone())).filter(is_spent));
    tasks
}

/// Merged worktrees that must be kept, each with what holds it.
pub(super) fn nearly_free(repo: &Repository, world: &World) -> Vec<(TaskId, String)> {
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
