//! One change to an annotation.

use crate::model::{ItemId, PastReview, Review};

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Change {
    Review(Review),
    /// An empty alias removes it.
    Alias(String),
    Tag(String),
    Untag(String),
    Note {
        text: String,
        /// The note that the writer saw. If the stored one differs, it is kept beside the new.
        replaces: Option<String>,
    },
    DiscardKeptNote(String),
    AddItem(String),
    RenameItem(ItemId, String),
    CheckItem(ItemId, bool),
    /// Checks or unchecks an item by its text.
    CheckText(String, bool),
    MoveItem(ItemId, usize),
    RemoveItem(ItemId),
    /// See [`Annotation::restore_review`](crate::model::Annotation::restore_review).
    RestoreReview(PastReview),
}

impl Change {
    pub(crate) fn is_approval(&self) -> bool {
        matches!(self, Self::Review(review) if review.is_approval())
    }

    /// Changes that carry typed text are never superseded, so that the text is not dropped.
    pub(crate) fn supersedes(&self, earlier: &Self) -> bool {
        match self {
            Self::Review(_) | Self::RestoreReview(_) => {
                matches!(earlier, Self::Review(_) | Self::RestoreReview(_))
            }
            Self::MoveItem(..) => matches!(earlier, Self::MoveItem(..)),
            Self::CheckItem(id, _) => matches!(earlier, Self::CheckItem(same, _) if same == id),
            Self::Tag(tag) | Self::Untag(tag) => {
                matches!(earlier, Self::Tag(same) | Self::Untag(same) if same == tag)
            }
            Self::Alias(_)
            | Self::Note { .. }
            | Self::DiscardKeptNote(_)
            | Self::AddItem(_)
            | Self::RenameItem(..)
            | Self::CheckText(..)
            | Self::RemoveItem(_) => false,
        }
    }
}
