//! What a review covered, so that it expires when the task's changes move and no sooner.

use std::collections::BTreeMap;
use std::sync::Arc;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{
    Annotation, ChangeSummary, CommitId, Drift, FileDigest, NotebookId, Repository, SessionId,
    TaskId,
};

/// A task's changes when they were reviewed.
/// Stored in the user's database, so its fields and hashes never change.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Baseline {
    pub head: Option<CommitId>,
    pub start: Option<CommitId>,
    /// The worktree was clean.
    pub is_committed: bool,
    pub files: Arc<BTreeMap<String, FileDigest>>,
}

impl Baseline {
    pub fn of(summary: &ChangeSummary, is_committed: bool) -> Self {
        let (head, start) = (summary.start.head.clone(), summary.start.commit.clone());
        Self { head, start, is_committed, files: summary.files.clone() }
    }
}

/// A [`Baseline`] as it is stored. Most are never needed again, and so stay packed.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Reviewed(pub Arc<[u8]>);

impl Reviewed {
    const VERSION: u8 = 1;

    pub fn pack(baseline: &Baseline) -> Self {
        Self(postcard::to_stdvec(&(Self::VERSION, baseline)).unwrap_or_default().into())
    }

    pub fn unpack(&self) -> Option<Baseline> {
        postcard::from_bytes(self.0.strip_prefix(&[Self::VERSION])?).ok()
    }
}

/// Whose review it is.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Reviewee {
    Task(NotebookId),
    Session(SessionId),
}

/// How a task's changes stand to those of one review.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct SinceReview {
    /// Tells it from a later review.
    pub reviewed_at: Option<Timestamp>,
    /// None if Git can no longer say what was reviewed.
    pub drift: Option<Drift>,
    /// Of the files that differ.
    pub digest: u64,
}

impl SinceReview {
    pub fn is_about(&self, annotation: &Annotation) -> bool {
        annotation.review.is_approval() && annotation.review_set_at == self.reviewed_at
    }

    /// A review that cannot be compared vouches for nothing.
    pub fn has_expired(&self) -> bool {
        self.drift.is_none_or(|drift| drift.files > 0)
    }
}

impl Repository {
    /// The task is marked reviewed or complete, and its changes differ from those that were.
    pub fn changed_since_review(&self, task: &TaskId) -> bool {
        self.expired_review(task).is_some()
    }

    /// What has moved, where the task has [changed since its review](Self::changed_since_review).
    pub fn since_review(&self, task: &TaskId) -> Option<Drift> {
        self.expired_review(task)?.drift
    }

    pub(crate) fn expired_review(&self, task: &TaskId) -> Option<&SinceReview> {
        let notebook = self.shelf.current.get(&self.home(task)?)?;
        let since = self.reviews.get(&Reviewee::Task(notebook.id))?;
        (since.is_about(&notebook.annotation) && since.has_expired()).then_some(since)
    }

    /// None for a branch without a worktree, whose tip says it all, and until they are read.
    pub(crate) fn baseline(&self, task: &TaskId) -> Option<Arc<Baseline>> {
        let is_clean = self.task_worktree(task)?.counts().is_some_and(|counts| counts.is_clean());
        Some(Arc::new(Baseline::of(self.changes.get(task.worktree()?)?, is_clean)))
    }
}
