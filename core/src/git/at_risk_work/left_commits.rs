//! Finds the commits that a worktree's HEAD left behind, while it was detached or on a branch that
//! has since been deleted. Only the worktree's own reflog may still refer to them.

use std::collections::BTreeSet;

use gix::ObjectId;

use crate::error::JobResult;
use crate::git::ref_store::{LogEntry, RefStore};
use crate::git::reflog::Action;
use crate::git::{branch_name, ref_name};
use crate::model::RefName;

/// The commits that a worktree's HEAD reflog mentions, grouped by what happened to them.
#[derive(Default)]
pub(super) struct HeadHistory {
    /// The commits that a detached HEAD was at when it moved elsewhere.
    pub left: BTreeSet<ObjectId>,
    /// The commits that were created in this worktree, and not just checked out.
    pub made: BTreeSet<ObjectId>,
    /// The tips that an amend or a rebase replaced.
    pub rewritten: BTreeSet<ObjectId>,
}

/// What one entry of a HEAD reflog did, in only as much detail as is needed to tell whether it left
/// commits behind.
enum HeadMove {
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

/// How a rebase ended: it finished and returned to the named branch, or it was aborted.
enum RebaseEnd {
    Finished(RefName),
    Aborted { was_detached: bool },
}

impl HeadHistory {
    /// Reads a HEAD reflog. `is_detached` says whether HEAD is detached now. The entries are read
    /// newest first, because a checkout entry tells only whether HEAD was detached before that
    /// checkout.
    pub fn of(log: &[LogEntry], mut is_detached: bool, store: &RefStore) -> JobResult<Self> {
        let mut head_history = Self::default();
        let mut rebase_end = None;
        for entry in log.iter().rev().filter(|entry| !entry.old.is_null() || entry.makes_commit()) {
            let mut leaves = false;
            match head_move(entry, store) {
                HeadMove::Checkout { was_detached } => {
                    is_detached = was_detached;
                    leaves = was_detached;
                }
                HeadMove::Jump => {
                    leaves = is_detached;
                    if entry.action() == Action::Unnamed {
                        head_history.made.insert(entry.new);
                    }
                }
                HeadMove::Amend => {
                    head_history.rewritten.insert(entry.old);
                    head_history.made.insert(entry.new);
                }
                HeadMove::Commit => _ = head_history.made.insert(entry.new),
                HeadMove::Replay => {
                    if !matches!(rebase_end, Some(RebaseEnd::Aborted { .. })) {
                        head_history.made.insert(entry.new);
                    }
                }
                HeadMove::RebaseEnd(end) => {
                    leaves = matches!(end, RebaseEnd::Aborted { .. });
                    rebase_end = Some(end);
                }
                HeadMove::RebaseStart => match rebase_end.take() {
                    None => _ = head_history.rewritten.insert(entry.old),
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
                head_history.left.insert(entry.old);
            }
        }
        if head_history.made.is_empty() {
            head_history.left.clear();
        }
        Ok(head_history)
    }
}

fn head_move(entry: &LogEntry, store: &RefStore) -> HeadMove {
    match entry.action() {
        Action::Checkout { from, .. } => {
            let branch = branch_name(from);
            HeadMove::Checkout { was_detached: store.resolve(branch.full()).is_none() }
        }
        Action::Unnamed | Action::Reset(_) => HeadMove::Jump,
        Action::Amend => HeadMove::Amend,
        Action::RebaseStart => HeadMove::RebaseStart,
        Action::RebaseAbort(branch) => {
            HeadMove::RebaseEnd(RebaseEnd::Aborted { was_detached: branch.is_none() })
        }
        Action::RebaseReturn(branch) => HeadMove::RebaseEnd(RebaseEnd::Finished(ref_name(branch))),
        Action::RebaseStep | Action::Rebased(_) => HeadMove::Replay,
        _ => HeadMove::Commit,
    }
}
