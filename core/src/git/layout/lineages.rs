//! Reads from the reflogs what tells one branch or worktree from a later one of the same name.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::sync::Arc;

use gix::bstr::ByteSlice;

use crate::git::ref_store::{LogEntry, RefStore};
use crate::git::stamps::Digest;
use crate::git::{commit_id, ref_name};
use crate::model::{Checkout, Departure, Home, Landmark, Lineage, Origin, Parentage, Refs};

/// Of each local branch, and of each worktree that is detached or was so when it got `noted`.
/// A log that cannot be read counts as none.
pub(in crate::git) fn read(
    store: &RefStore,
    refs: &Refs,
    checkouts: &[(Checkout, PathBuf)],
    noted: &BTreeSet<Home>,
) -> BTreeMap<Home, Arc<Lineage>> {
    let local = refs.branches.iter().filter(|branch| branch.name.is_local());
    let of_branches = local.map(|branch| {
        let log = store.log(&branch.name).unwrap_or_default();
        (Home::Branch(branch.name.clone()), Arc::new(of_branch(&log)))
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

fn of_branch(log: &[LogEntry]) -> Lineage {
    // `git branch -c` copies the log too, but what came before belongs to the original.
    let copy = log.iter().rposition(|entry| entry.message.starts_with(b"Branch: copied "));
    let log = &log[copy.unwrap_or(0)..];
    let renamed_from = |(index, entry): (usize, &LogEntry)| {
        let (name, _) = entry.message.strip_prefix(b"Branch: renamed ")?.split_once_str(" ")?;
        Some((index, ref_name(name)))
    };
    let first = log.first().filter(|first| copy.is_some() || is_creation(first));
    Lineage {
        entries: log.iter().map(landmark).collect(),
        origin: first.map(origin),
        renames: log.iter().enumerate().filter_map(renamed_from).collect(),
        departures: Vec::new(),
    }
}

fn of_head(log: &[LogEntry]) -> Lineage {
    let departure = |(index, entry): (usize, &LogEntry)| {
        let names = entry.message.strip_prefix(b"checkout: moving from ")?;
        let (from, to) = names.split_once_str(" to ")?;
        // Git spells a detached HEAD as its whole commit id.
        gix::ObjectId::from_hex(from).ok()?;
        let branch = ref_name([b"refs/heads/", to].concat());
        Some(Departure { entry: index, branch, commit: commit_id(entry.new) })
    };
    Lineage {
        entries: log.iter().map(landmark).collect(),
        origin: log.first().filter(|first| is_creation(first)).map(origin),
        renames: Vec::new(),
        departures: log.iter().enumerate().filter_map(departure).collect(),
    }
}

fn is_creation(entry: &LogEntry) -> bool {
    entry.old.is_null() && !entry.message.starts_with(b"Branch: renamed ")
}

fn origin(entry: &LogEntry) -> Origin {
    let source = match &entry.message[..] {
        b"branch: Created from HEAD" => Parentage::Head,
        b"initial pull" => Parentage::Unborn,
        message if message.starts_with(b"commit (initial)") => Parentage::Unborn,
        _ => Parentage::Other,
    };
    Origin { commit: commit_id(entry.new), source }
}

/// Stored in the user's database, so the bytes hashed here never change. Expiry can rewrite an
/// entry's old id and reftable can cut its message short, so neither counts in full.
fn landmark(entry: &LogEntry) -> Landmark {
    const MESSAGE_BYTES: usize = 200;
    let mut digest = Digest::default();
    digest.add(entry.new.as_bytes());
    digest.add(&entry.at.as_second().to_le_bytes());
    digest.add(&entry.message[..entry.message.len().min(MESSAGE_BYTES)]);
    Landmark { hash: digest.finish().cast_signed(), at: entry.at }
}
