//! Finds the commits that a worktree's HEAD left behind, while it was detached or on a branch that
//! has since been deleted. Only the worktree's own reflog may still refer to them.

use std::collections::BTreeSet;

use gix::ObjectId;

use crate::error::JobResult;
use crate::git::ref_name;
use crate::git::ref_store::{LogEntry, RefStore};
use crate::git::reflog::Action;
use crate::model::RefName;

/// The commits that a worktree's HEAD reflog tells of, sorted by what happened to them.
#[derive(Default)]
pub(super) struct Trail {
    /// The commits that a detached HEAD was at when it moved elsewhere.
    pub left: BTreeSet<ObjectId>,
    /// The commits that were created in this worktree, and not just checked out.
    pub made: BTreeSet<ObjectId>,
    /// The tips that an amend or a rebase replaced.
    pub rewritten: BTreeSet<ObjectId>,
}

/// A reflog entry, reduced to what it means for commits being left behind.
enum Step {
    Checkout {
        was_detached: bool,
    },
    /// A reset, or a move by a plumbing command, which logs no message.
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
    /// Reads a HEAD reflog. It goes from the newest entry back, because a checkout entry tells only
    /// whether HEAD was detached before it.
    pub fn of(log: &[LogEntry], mut is_detached: bool, store: &RefStore) -> JobResult<Self> {
        let mut trail = Self::default();
        let mut rebase_end = None;
        for entry in log.iter().rev().filter(|entry| !entry.old.is_null() || entry.makes_commit()) {
            let mut leaves = false;
            match step(entry, store) {
                Step::Checkout { was_detached } => {
                    is_detached = was_detached;
                    leaves = was_detached;
                }
                Step::Jump => {
                    leaves = is_detached;
                    if entry.action() == Action::Unnamed {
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
                    // `git rebase BASE BRANCH` moves HEAD away from where it was without logging a
                    // checkout.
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

fn step(entry: &LogEntry, store: &RefStore) -> Step {
    match entry.action() {
        Action::Checkout { from, .. } => {
            let branch = ref_name([b"refs/heads/", from].concat());
            Step::Checkout { was_detached: store.resolve(branch.full()).is_none() }
        }
        Action::Unnamed | Action::Reset(_) => Step::Jump,
        Action::Amend => Step::Amend,
        Action::RebaseStart => Step::RebaseStart,
        Action::RebaseAbort(branch) => {
            Step::RebaseEnd(RebaseEnd::Aborted { was_detached: branch.is_none() })
        }
        Action::RebaseReturn(branch) => Step::RebaseEnd(RebaseEnd::Finished(ref_name(branch))),
        Action::RebaseStep | Action::Rebased(_) => Step::Replay,
        _ => Step::Commit,
    }
}
