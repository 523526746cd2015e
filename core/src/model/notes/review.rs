//! A review: its state, the changes that it covered, and whether those have changed since.

use std::collections::BTreeMap;
use std::sync::Arc;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::model::{
    Annotation, ChangeSummary, CommitId, FileDigest, SessionId, TaskNotesId, counted,
};

/// How far the user has got with reviewing a session or task.
#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    Serialize,
    Deserialize,
    strum::Display,
    strum::EnumString,
    strum::VariantArray,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Review {
    #[default]
    Unreviewed,
    NeedsReview,
    Reviewed,
    Complete,
    Flagged,
}

impl Review {
    /// Whether this state approves the work. An approval expires when the work changes.
    pub(crate) fn is_approval(self) -> bool {
        matches!(self, Self::Reviewed | Self::Complete)
    }
}

/// An earlier review state with its time and what it covered, kept so that a change can be undone.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct PastReview {
    pub(super) review: Review,
    pub(super) set_at: Option<Timestamp>,
    pub(super) head: Option<CommitId>,
    pub(super) changes: Option<PackedBaseline>,
    pub(super) settled_at: Option<Timestamp>,
}

/// A task's changes at the time of a review. It is stored in the user's database, so its fields and
/// hashes must never change.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Baseline {
    pub head: Option<CommitId>,
    pub start: Option<CommitId>,
    /// Whether the worktree was clean.
    pub is_committed: bool,
    pub files: Arc<BTreeMap<String, FileDigest>>,
}

impl Baseline {
    pub fn of(summary: &ChangeSummary, is_committed: bool) -> Self {
        let (head, start) = (summary.start.head.clone(), summary.start.commit.clone());
        Self { head, start, is_committed, files: summary.files.clone() }
    }
}

/// A [`Baseline`] in its stored encoding. Most are never needed again, so they are decoded only on
/// demand.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct PackedBaseline(pub Arc<[u8]>);

impl PackedBaseline {
    const VERSION: u8 = 1;

    pub fn pack(baseline: &Baseline) -> Self {
        Self(
            postcard::to_stdvec(&(Self::VERSION, baseline))
                .expect("plain data always serialises")
                .into(),
        )
    }

    pub fn unpack(&self) -> Option<Baseline> {
        postcard::from_bytes(self.0.strip_prefix(&[Self::VERSION])?).ok()
    }
}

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
    /// When the compared review was made, which tells this result from one about a later review.
    pub reviewed_at: Option<Timestamp>,
    /// What has changed, or None if the reviewed changes can no longer be read.
    pub drift: Option<Drift>,
    /// A hash of the files whose change differs from the reviewed one.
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

/// What has changed since a session or task was marked as reviewed: the number of new commits, and
/// of files whose change differs from the reviewed one, committed or not.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub struct Drift {
    pub commits: usize,
    pub files: usize,
}

impl Drift {
    pub fn words(self) -> String {
        match (self.commits, self.files) {
            (0, 0) => "no changes since your review".into(),
            (commits, 0) => format!("{} of what you reviewed", counted(commits, "commit")),
            (0, files) => format!("{} changed since your review", counted(files, "file")),
            (commits, files) => format!(
                "{}, {} since your review",
                counted(commits, "commit"),
                counted(files, "file")
            ),
        }
    }
}
