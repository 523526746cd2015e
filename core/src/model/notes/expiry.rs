//! A review expires when the task's changes move, and no sooner.

use jiff::Timestamp;

use crate::model::{Annotation, Drift, SessionId, TaskNotesId};

/// The task or session that a review is of.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Reviewee {
    Task(TaskNotesId),
    Session(SessionId),
}

/// The result of comparing a task's changes with one review. The review expires when any file
/// differs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct SinceReview {
    /// When that review was made, which tells it from a later one.
    pub reviewed_at: Option<Timestamp>,
    /// What has changed, or None if the reviewed changes can no longer be read.
    pub drift: Option<Drift>,
    /// A hash of the files that differ.
    pub digest: u64,
    /// The number of unseen files. It is counted only for a branch without a worktree, which has no
    /// totals in the snapshot.
    pub unseen_files: Option<usize>,
}

impl SinceReview {
    pub fn uncompared(reviewed_at: Option<Timestamp>) -> Self {
        Self { reviewed_at, drift: None, digest: 0, unseen_files: None }
    }

    pub fn is_about(&self, annotation: &Annotation) -> bool {
        annotation.review.is_approval() && annotation.review_set_at == self.reviewed_at
    }

    /// Whether the review no longer holds. One that cannot be compared has expired too.
    pub fn has_expired(&self) -> bool {
        self.drift.is_none_or(|drift| drift.files > 0)
    }
}
