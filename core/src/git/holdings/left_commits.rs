//! Reads from the log of a worktree's HEAD which commits it left while it was detached.

use std::collections::BTreeSet;

use gix::ObjectId;
use gix::bstr::ByteSlice;

use crate::error::Outcome;
use crate::git::ref_name;
use crate::git::ref_store::{LogEntry, RefStore};
use crate::model::RefName;

#[derive(Default)]
pub(super) struct Trail {
    /// Where a detached HEAD stood when it moved elsewhere.
    pub left: BTreeSet<ObjectId>,
    /// The commits that were made here, rather than just visited.
    pub made: BTreeSet<ObjectId>,
    /// The tips that an amend or a rebase replaced.
    pub rewritten: BTreeSet<ObjectId>,
}

enum Step {
    Checkout {
        was_detached: bool,
    },
    /// A reset, or a move by plumbing, which gives no message.
    Jump,
    Amend,
    RebaseStart,
    /// A commit that a rebase copied.
    Replay,
    RebaseEnd(RebaseEnd),
    Commit,
}

enum RebaseEnd {
    Finished(RefName),
    Aborted { was_detached: bool },
}

impl Trail {
    /// Goes from the newest entry back, as a checkout tells only whether HEAD was detached before.
    pub fn of(log: &[LogEntry], mut is_detached: bool, store: &RefStore) -> Outcome<Self> {
        let mut trail = Self::default();
        let mut rebase_end = None;
        for entry in log.iter().rev().filter(|entry| !entry.old.is_null() || is_commit(entry)) {
            let mut leaves = false;
            match step(entry) {
                Step::Checkout { was_detached } => {
                    is_detached = was_detached;
                    leaves = was_detached;
                }
                Step::Jump => {
                    leaves = is_detached;
                    if entry.message.is_empty() {
                        trail.made.insert(entry.new);
                    }
                }
                Step::Amend => {
                    trail.rewritten.insert(entry.old);
                    trail.made.insert(entry.new);
                }
                Step::Commit => _ = trail.made.insert(entry.new),
                Step::Replay => {
                    if !matches!(rebase_end, Some(RebaseEnd::Aborted { .. })) {
                        trail.made.insert(entry.new);
                    }
                }
                Step::RebaseEnd(end) => {
                    leaves = matches!(end, RebaseEnd::Aborted { .. });
                    rebase_end = Some(end);
                }
                Step::RebaseStart => match rebase_end.take() {
                    None => _ = trail.rewritten.insert(entry.old),
                    // `git rebase BASE BRANCH` leaves wherever HEAD stood, without a checkout.
                    Some(RebaseEnd::Finished(branch)) => {
                        let log = store.log(&branch)?;
                        leaves = !log.is_empty() && log.iter().all(|at| at.new != entry.old);
                        is_detached = leaves;
                    }
                    Some(RebaseEnd::Aborted { was_detached }) => {
                        is_detached = was_detached;
                        leaves = true;
                    }
                },
            }
            if leaves {
                trail.left.insert(entry.old);
            }
        }
        if trail.made.is_empty() {
            trail.left.clear();
        }
        Ok(trail)
    }
}

fn is_commit(entry: &LogEntry) -> bool {
    entry.message.starts_with(b"commit")
}

fn step(entry: &LogEntry) -> Step {
    let message = entry.message.as_slice();
    let (action, detail) = message.split_once_str(": ").unwrap_or((message, b""));
    let returns_to = detail.strip_prefix(b"returning to ").filter(|to| to.starts_with(b"refs/"));
    // A rebase signs its entries with whichever command began it, such as `pull --rebase (start)`.
    let stage = action.strip_suffix(b")").and_then(|action| action.rsplit_once_str(" ("));
    match (action, stage.map(|(_, stage)| stage)) {
        (b"checkout", _) => {
            let from_commit = format!("moving from {} to ", entry.old);
            Step::Checkout { was_detached: detail.starts_with(from_commit.as_bytes()) }
        }
        (b"" | b"reset", _) => Step::Jump,
        (b"commit (amend)", _) => Step::Amend,
        (_, Some(b"start")) => Step::RebaseStart,
        (_, Some(b"abort")) => {
            Step::RebaseEnd(RebaseEnd::Aborted { was_detached: returns_to.is_none() })
        }
        (_, Some(b"finish")) => match returns_to {
            Some(branch) => Step::RebaseEnd(RebaseEnd::Finished(ref_name(branch))),
            None => Step::Replay,
        },
        (_, Some(b"pick" | b"reword" | b"edit" | b"squash" | b"fixup" | b"continue")) => {
            Step::Replay
        }
        (b"rebase", _) if detail.starts_with(b"checkout ") => Step::Checkout { was_detached: true },
        _ => Step::Commit,
    }
}
