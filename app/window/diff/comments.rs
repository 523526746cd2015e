//! A comment, with its lines in the text that is shown.

use std::ops::RangeInclusive;

use repobs_core::{Comment, CommentId};

#[derive(Clone, PartialEq)]
pub struct ShownComment {
    pub stored: Comment,
    pub(super) path: String,
    /// Of the new text that is shown, from zero.
    pub lines: Option<RangeInclusive<u32>>,
}

impl ShownComment {
    pub(super) fn new(
        stored: Comment,
        path: &str,
        from_one: Option<RangeInclusive<usize>>,
    ) -> Self {
        let lines = from_one.map(|lines| *lines.start() as u32 - 1..=*lines.end() as u32 - 1);
        Self { stored, path: path.into(), lines }
    }

    pub fn id(&self) -> CommentId {
        self.stored.id
    }

    pub fn is_open(&self) -> bool {
        !self.stored.is_resolved()
    }

    pub(super) fn is_blank(&self) -> bool {
        self.stored.text.trim().is_empty()
    }
}
