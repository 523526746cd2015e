//! What a repository and its worktrees need from the user.

use jiff::{SignedDuration, Timestamp};

use super::{Cause, Item};
use crate::derive::RepoFacts;
use crate::derive::worktree_sessions::{SessionCounts, WorktreeSessions};
use crate::model::{
    AttentionKind, ChangeKind, ConflictSide, Repository, Subject, Worktree, counted,
};

const STRANDED_AFTER: SignedDuration = SignedDuration::from_hours(24);

/// Also returns when an item will appear through time alone.
pub(in crate::derive) fn of_repository(
    repo: &Repository,
    known: &RepoFacts,
    counts: &SessionCounts,
    now: Timestamp,
) -> (Vec<Item>, Option<Timestamp>) {
    let (mut items, mut changes_at) = (Vec::from_iter(unreadable(repo)), None);
    for worktree in repo.worktrees.iter().filter(|_| repo.refs.ready().is_some()) {
        let worktree_sessions = counts.of(&worktree.checkout.id);
        items.extend(git_state(worktree));
        items.extend(company(worktree, worktree_sessions));
        items.extend(overlap(repo, worktree, worktree_sessions));
        match stranded(worktree, known, worktree_sessions) {
            Some((due, item)) if due <= now => items.push(item),
            Some((due, _)) => changes_at = changes_at.into_iter().chain([due]).min(),
            None => {}
        }
    }
    (items, changes_at)
}

fn about(worktree: &Worktree, kind: AttentionKind, reason: String, cause: Cause) -> Item {
    Item::new(kind, Subject::Worktree(worktree.checkout.id.clone()), reason, cause)
}

fn unreadable(repo: &Repository) -> Option<Item> {
    let damage = repo.refs.ready().and_then(|refs| refs.damaged.first());
    let damage = damage
        .map(|damaged| format!("Branch {} is damaged. {}", damaged.name.short(), damaged.error));
    let reason =
        repo.refs.error().map(str::to_owned).or(damage).or_else(|| repo.errors.first().cloned())?;
    Some(Item::new(
        AttentionKind::SourceError,
        Subject::Repository(repo.id),
        &reason,
        Cause::Error(reason.clone()),
    ))
}

fn git_state(worktree: &Worktree) -> Vec<Item> {
    let Worktree { checkout, status, .. } = worktree;
    let (started_at, mut items) = (checkout.operation_started_at, Vec::new());
    if let Some(status) = status.ready().filter(|status| status.counts.conflicted > 0) {
        let conflicted =
            status.changes.iter().filter(|change| change.kind == ChangeKind::Conflicted);
        let paths = conflicted.map(|change| change.path.clone()).collect();
        let cause = Cause::Conflicts { head: checkout.head.clone(), started_at, paths };
        let reason = format!("Conflicts in {}", counted(status.counts.conflicted, "file"));
        items.push(about(worktree, AttentionKind::Conflicts, reason, cause).at(started_at));
    }
    if let Some(operation) = checkout.operation {
        let cause = Cause::Operation { operation, started_at, head: checkout.head.clone() };
        let reason = format!("In the middle of {}", operation.words());
        items.push(about(worktree, AttentionKind::Operation, reason, cause).at(started_at));
    }
    // A deleted worktree that Git still lists is routine, and is shown in the tree.
    let error = status.error().or(worktree.errors.first().map(String::as_str));
    if let Some(error) = error.filter(|_| !checkout.missing) {
        items.push(about(
            worktree,
            AttentionKind::SourceError,
            error.into(),
            Cause::Error(error.into()),
        ));
    }
    items
}

fn company(
    worktree: &Worktree,
    WorktreeSessions { working, .. }: &WorktreeSessions,
) -> Option<Item> {
    (working.len() > 1).then(|| {
        let reason = format!("{} agents are working here at once", working.len());
        about(worktree, AttentionKind::SharedWorktree, reason, Cause::Company(working.clone()))
    })
}

fn overlap(
    repo: &Repository,
    worktree: &Worktree,
    worktree_sessions: &WorktreeSessions,
) -> Option<Item> {
    if !worktree_sessions.has_live_session {
        return None;
    }
    let id = &worktree.checkout.id;
    let rivals: Vec<_> = repo.rivals(id).collect();
    let is_certain = rivals.iter().all(|rival| rival.doubt.is_none());
    let verb = if is_certain { "Conflicts" } else { "May conflict" };
    let reason = match rivals[..] {
        [] => return None,
        [ConflictSide { worktree, paths, .. }] => {
            let other = &repo.worktree(worktree)?.checkout.name;
            match paths {
                [path] => format!("{verb} with {other} in {path}"),
                _ => format!("{verb} with {other} in {}", counted(paths.len(), "file")),
            }
        }
        _ => format!("{verb} with {} other worktrees", rivals.len()),
    };
    let rivals =
        rivals.iter().map(|rival| (rival.worktree.clone(), rival.paths.to_vec())).collect();
    let cause = Cause::Overlaps { rivals, of: id.clone(), among: repo.overlaps.clone() };
    Some(about(worktree, AttentionKind::Overlap, reason, cause))
}

/// The item, and from when it holds.
fn stranded(
    worktree: &Worktree,
    known: &RepoFacts,
    worktree_sessions: &WorktreeSessions,
) -> Option<(Timestamp, Item)> {
    let checkout = &worktree.checkout;
    if checkout.id.is_main() || worktree_sessions.has_live_session || worktree.removal.is_none() {
        return None;
    }
    let (last_active, counts) =
        (worktree_sessions.last_active?, worktree.counts().unwrap_or_default());
    let has_own_commits = known.own_work(checkout).is_some_and(|work| !work.commits.is_empty())
        && known.worktrees.get(&checkout.id)?.is_pushed == Some(false);
    let left = match (counts.is_clean(), has_own_commits) {
        (true, false) => return None,
        (true, true) => "Unpushed commits",
        (false, false) => "Uncommitted changes",
        (false, true) => "Uncommitted changes and unpushed commits",
    };
    let cause = Cause::Stranded { head: checkout.head.clone(), counts, last_active };
    let item = about(worktree, AttentionKind::Stranded, format!("{left} left behind"), cause);
    Some((last_active.checked_add(STRANDED_AFTER).ok()?, item.at(Some(last_active))))
}
