//! Reads from the reflogs what tells one branch or worktree from a later one of the same name.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::sync::Arc;

use crate::git::ref_store::{LogEntry, RefStore};
use crate::git::reflog::{Action, BranchLogs};
use crate::git::stamps::Digest;
use crate::git::{commit_id, object_id, ref_name};
use crate::model::{
    Branch, Checkout, Departure, Home, Lineage, Origin, Parentage, ReflogFingerprint, Refs,
};

/// Of each local branch, and of each worktree that is detached or was so when it got `noted`.
/// A log that cannot be read counts as none.
pub(in crate::git) fn read(
    store: &RefStore,
    refs: &Refs,
    checkouts: &[(Checkout, PathBuf)],
    noted: &BTreeSet<Home>,
) -> BTreeMap<Home, Arc<Lineage>> {
    let logs = BranchLogs::new(store, refs);
    let local = refs.branches.iter().filter(|branch| branch.name.is_local());
    let of_branches = local.map(|branch| {
        (Home::Branch(branch.name.clone()), Arc::new(of_branch(branch, &logs, refs.is_bare)))
    });
    let mut lineages: BTreeMap<_, _> = of_branches.collect();
    for (checkout, git_dir) in checkouts {
        let home = Home::detached(&checkout.id);
        if checkout.home_branch().is_none() || noted.contains(&home) {
            lineages.insert(home, Arc::new(of_head(&store.head_log(git_dir).unwrap_or_default())));
        }
    }
    lineages
}

fn of_branch(branch: &Branch, logs: &BranchLogs, is_bare: bool) -> Lineage {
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
    // A bare repository logs no creation, so the log is whole if it starts where branches start.
    let is_cut_from_another = || {
        let oldest = log.first().map(|first| first.old).or(object_id(&branch.tip).ok());
        oldest.is_some_and(|commit| logs.is_from_another_branch(commit, &branch.name))
    };
    Lineage {
        entries: log.iter().map(landmark).collect(),
        origin: first.map(origin),
        is_whole: first.is_some() || (is_bare && is_cut_from_another()),
        renames: log.iter().enumerate().filter_map(renamed_from).collect(),
        departures: Vec::new(),
    }
}

fn of_head(log: &[LogEntry]) -> Lineage {
    let departure = |(index, entry): (usize, &LogEntry)| {
        let Action::Checkout { from, to } = entry.action() else { return None };
        // Git spells a detached HEAD as its whole commit id.
        gix::ObjectId::from_hex(from).ok()?;
        let branch = ref_name([b"refs/heads/", to].concat());
        Some(Departure { entry: index, branch, commit: commit_id(entry.new) })
    };
    Lineage {
        entries: log.iter().map(landmark).collect(),
        origin: log.first().filter(|first| is_creation(first)).map(origin),
        is_whole: log.first().is_some_and(is_creation),
        renames: Vec::new(),
        departures: log.iter().enumerate().filter_map(departure).collect(),
    }
}

fn is_creation(entry: &LogEntry) -> bool {
    entry.old.is_null() && !matches!(entry.action(), Action::Rename(_))
}

fn origin(entry: &LogEntry) -> Origin {
    let source = match entry.action() {
        Action::Create(b"HEAD") | Action::Recreate(b"HEAD") => Parentage::Head,
        Action::Initial => Parentage::Unborn,
        Action::Clone => Parentage::Clone,
        _ => Parentage::Other,
    };
    Origin { commit: commit_id(entry.new), source }
}

/// Stored in the user's database, so the bytes hashed here never change. Expiry can rewrite an
/// entry's old id and reftable can cut its message short, so neither counts in full.
fn landmark(entry: &LogEntry) -> ReflogFingerprint {
    const MESSAGE_BYTES: usize = 200;
    let mut digest = Digest::default();
    digest.add(entry.new.as_bytes());
    digest.add(&entry.at.as_second().to_le_bytes());
    digest.add(&entry.message[..entry.message.len().min(MESSAGE_BYTES)]);
    ReflogFingerprint { hash: digest.finish().cast_signed(), at: entry.at }
}
