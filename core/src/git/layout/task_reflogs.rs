//! Reads from the reflogs what distinguishes a branch or worktree from a later one with the same
//! name.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::sync::Arc;

use crate::git::ref_store::{LogEntry, RefStore};
use crate::git::reflog::{Action, BranchLogs};
use crate::git::stamps::Digest;
use crate::git::{branch_name, commit_id, object_id, ref_name};
use crate::model::{
    Branch, BranchCheckout, Checkout, CreatedFrom, Creation, ReflogFingerprint, Refs, TaskRef,
    TaskReflog,
};

/// Reads the reflogs by which notes are matched to tasks: that of each local branch, and the HEAD
/// reflog of each worktree that belongs to no branch or is in `noted`. `noted` lists the worktrees
/// that the user stored notes for while they were detached. An unreadable reflog counts as absent,
/// and so is never taken as proof that a name was reused.
pub(in crate::git) fn read(
    store: &RefStore,
    refs: &Refs,
    checkouts: &[(Checkout, PathBuf)],
    noted: &BTreeSet<TaskRef>,
) -> BTreeMap<TaskRef, Arc<TaskReflog>> {
    let logs = BranchLogs::new(store, refs);
    let local = refs.branches.iter().filter(|branch| branch.name.is_local());
    let of_branches = local.map(|branch| {
        (TaskRef::Branch(branch.name.clone()), Arc::new(of_branch(branch, &logs, refs.is_bare)))
    });
    let mut task_reflogs: BTreeMap<_, _> = of_branches.collect();
    for (checkout, git_dir) in checkouts {
        let task_ref = TaskRef::detached(&checkout.id);
        if checkout.home_branch().is_none() || noted.contains(&task_ref) {
            task_reflogs
                .insert(task_ref, Arc::new(of_head(&store.head_log(git_dir).unwrap_or_default())));
        }
    }
    task_reflogs
}

fn of_branch(branch: &Branch, logs: &BranchLogs, is_bare: bool) -> TaskReflog {
    let log = logs.store.log(&branch.name).unwrap_or_default();
    let start = logs.task_start(&branch.name, &log);
    let log = &log[start..];
    let renamed_from = |(index, entry): (usize, &LogEntry)| match entry.action() {
        Action::Rename(name) => Some((index, ref_name(name))),
        _ => None,
    };
    let first = log
        .first()
        .filter(|first| start > 0 || is_creation(first) || matches!(first.action(), Action::Copy));
    // A bare repository does not log a branch's creation, so there the reflog is complete if it
    // starts at a commit of another branch.
    let is_cut_from_another = || {
        let oldest = log.first().map(|first| first.old).or(object_id(&branch.tip).ok());
        oldest.is_some_and(|commit| logs.is_from_another_branch(commit, &branch.name))
    };
    TaskReflog {
        entries: log.iter().map(fingerprint).collect(),
        creation: first.map(creation),
        is_whole: first.is_some() || (is_bare && is_cut_from_another()),
        renames: log.iter().enumerate().filter_map(renamed_from).collect(),
        branch_checkouts: Vec::new(),
    }
}

fn of_head(log: &[LogEntry]) -> TaskReflog {
    let checkout = |(index, entry): (usize, &LogEntry)| {
        let Action::Checkout { from, to } = entry.action() else { return None };
        // Git spells a detached HEAD as its whole commit id.
        gix::ObjectId::from_hex(from).ok()?;
        let branch = branch_name(to);
        Some(BranchCheckout { entry: index, branch, commit: commit_id(entry.new) })
    };
    TaskReflog {
        entries: log.iter().map(fingerprint).collect(),
        creation: log.first().filter(|first| is_creation(first)).map(creation),
        is_whole: log.first().is_some_and(is_creation),
        renames: Vec::new(),
        branch_checkouts: log.iter().enumerate().filter_map(checkout).collect(),
    }
}

fn is_creation(entry: &LogEntry) -> bool {
    entry.old.is_null() && !matches!(entry.action(), Action::Rename(_))
}

fn creation(entry: &LogEntry) -> Creation {
    let source = match entry.action() {
        Action::Create(b"HEAD") | Action::Recreate(b"HEAD") => CreatedFrom::Head,
        Action::InitialCommit | Action::InitialPull => CreatedFrom::Unborn,
        Action::Clone => CreatedFrom::Clone,
        _ => CreatedFrom::Other,
    };
    Creation { commit: commit_id(entry.new), source }
}

/// Hashes a reflog entry. The hash is stored in the user's database, so its input must never
/// change. Expiry can rewrite an entry's old id and reftable can shorten its message, so the old id
/// is left out and only the start of the message is used.
fn fingerprint(entry: &LogEntry) -> ReflogFingerprint {
    const MESSAGE_BYTES: usize = 200;
    let mut digest = Digest::default();
    digest.add(entry.new.as_bytes());
    digest.add(&entry.at.as_second().to_le_bytes());
    digest.add(&entry.message[..entry.message.len().min(MESSAGE_BYTES)]);
    ReflogFingerprint { hash: digest.finish().cast_signed(), at: entry.at }
}
