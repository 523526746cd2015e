//! One change to an annotation.

use crate::model::{ItemId, PastReview, Review};

/// One edit to an [`Annotation`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Change {
    Review(Review),
    /// Sets the alias, or removes it if the text is empty.
    Alias(String),
    Tag(String),
    Untag(String),
    Note {
        text: String,
        /// The note that the writer was editing. If the stored note differs, someone else has
        /// changed it, and it is kept beside the new one.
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

    /// Whether this change makes an `earlier` one unnecessary. A change that carries typed text is
    /// never superseded, so that the text is not lost.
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
