//! Tells whether a task's changes are still those that were reviewed.
//!
//! Committing and rebasing do not alter a file's digest. A file leaves the task's changes both when
//! it lands and when it is discarded, so the task's new start is checked to tell which happened.

mod comparison;
mod later_work;

use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use super::changes::{summarize_commit, summarize_from};

use super::open;
use super::stacks::StackRequest;
use super::stamps::Digest;
use crate::error::{JobError, JobResult};
use crate::model::{
    Baseline, ChangeSummary, CommitId, Drift, Marks, PackedBaseline, SinceReview, TaskRef,
};
use comparison::ReviewComparison;
use later_work::LaterWork;

/// A review, and the present work to compare it with.
#[derive(Clone, PartialEq)]
pub(crate) struct ReviewCase {
    pub task_ref: TaskRef,
    pub reviewed_head: Option<CommitId>,
    /// The changes that were reviewed. If they were not stored, they are taken to be those of
    /// `reviewed_head`.
    pub reviewed: Option<PackedBaseline>,
    pub present: CurrentWork,
    /// Whether commits count as changes even once they are part of the task's start, as they must
    /// for work on the base branch itself.
    pub counts_landed: bool,
}

/// What a reviewed task holds now: a worktree's changes, or the tip of a branch without a worktree.
#[derive(Clone, PartialEq)]
pub(crate) enum CurrentWork {
    Worktree(ChangeSummary),
    Tip(CommitId, Arc<Marks>),
    /// The task's changes cannot be read, for this reason.
    Unreadable(String),
}

/// Compares a task with its review. The result's `reviewed_at` is left for the caller to set.
pub(crate) fn read_since_review(
    request: &StackRequest,
    case: &ReviewCase,
    interrupt: &AtomicBool,
) -> JobResult<SinceReview> {
    let StackRequest { location, refs, .. } = request;
    let summarize = |tip, marks| summarize_commit(request, &case.task_ref, tip, marks, interrupt);
    let now = match &case.present {
        CurrentWork::Worktree(summary) => summary.clone(),
        CurrentWork::Tip(tip, marks) => summarize(tip, Some(marks))?,
        CurrentWork::Unreadable(cause) => return Err(JobError::new(cause)),
    };
    let unseen_files =
        matches!(case.present, CurrentWork::Tip(..)).then_some(now.totals.unseen_files);
    let since =
        |drift, digest| SinceReview { reviewed_at: None, drift: Some(drift), digest, unseen_files };
    let stored = case.reviewed.as_ref().and_then(PackedBaseline::unpack);
    let is_untouched = matches!(case.present, CurrentWork::Tip(..))
        && case.reviewed_head == now.start.head
        && stored.as_ref().is_none_or(|then| then.is_committed);
    let nothing = since(Drift { commits: 0, files: 0 }, 0);
    if is_untouched {
        return Ok(nothing);
    }
    let then = match (stored, &case.reviewed_head) {
        (Some(then), _) => then,
        (None, Some(head)) => Baseline::of(&summarize(head, None)?, true),
        (None, None) => Baseline::of(&ChangeSummary::default(), true),
    };
    if then.files == now.files && then.head == now.start.head {
        return Ok(nothing);
    }
    let repo = open::open_registered(location)?;
    let comparison = ReviewComparison::new(&repo, &then, &now, interrupt);
    let mut differing = comparison.differing()?;
    if !differing.is_empty() && comparison.lists_landed_work(refs).unwrap_or(false) {
        differing.retain(|path, _| !comparison.has_same_content(path));
    }
    for (path, change) in comparison.unreviewed_commits(location)? {
        let both = differing.entry(path).or_default();
        *both = both.wrapping_add(change);
    }
    if let Some(later) = LaterWork::of(&comparison, &case.task_ref)? {
        let last = summarize_from(location, later.start.clone(), interrupt)?;
        differing.extend(later.landed_unreviewed(&comparison, &last)?);
    }
    if case.counts_landed {
        differing.extend(comparison.committed_since()?);
    }
    let mut digest = Digest::default();
    for (path, change) in &differing {
        digest.add(path.as_bytes());
        digest.add(&change.to_le_bytes());
    }
    // The reviewed commit may have been garbage-collected. The count is only shown, and the files
    // decide.
    let commits = comparison.new_commits(case.counts_landed).unwrap_or(0);
    Ok(since(Drift { commits, files: differing.len() }, digest.finish()))
}
