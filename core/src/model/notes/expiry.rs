//! A review expires when the task's changes move, and no sooner.

use jiff::Timestamp;

use crate::model::{Annotation, Drift, SessionId, TaskNotesId};

/// Whose review it is.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Reviewee {
    Task(TaskNotesId),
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
    /// Counted only for a branch without a worktree, which has no totals in the snapshot.
    pub unseen_files: Option<usize>,
}

impl SinceReview {
    pub fn uncompared(reviewed_at: Option<Timestamp>) -> Self {
        Self { reviewed_at, drift: None, digest: 0, unseen_files: None }
    }

    pub fn is_about(&self, annotation: &Annotation) -> bool {
        annotation.review.is_approval() && annotation.review_set_at == self.reviewed_at
    }

    /// A review that cannot be compared vouches for nothing.
    pub fn has_expired(&self) -> bool {
        self.drift.is_none_or(|drift| drift.files > 0)
    }
}
