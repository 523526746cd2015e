//! How far the user has got with reviewing something.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::model::{CommitId, PackedBaseline};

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
    /// The user has looked and is content, until the work moves.
    pub(crate) fn is_approval(self) -> bool {
        matches!(self, Self::Reviewed | Self::Complete)
    }
}

/// A review state with its time and what it covered.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct PastReview {
    pub(super) review: Review,
    pub(super) set_at: Option<Timestamp>,
    pub(super) head: Option<CommitId>,
    pub(super) changes: Option<PackedBaseline>,
    pub(super) settled_at: Option<Timestamp>,
}
