//! A review: its state, the changes that it covered, and whether those have changed since.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::model::{CommitId, PackedBaseline};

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
