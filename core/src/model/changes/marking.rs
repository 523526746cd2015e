//! Makes the edit that marks what a view of a file shows.

use super::mark::Action;
use crate::model::{ChangedFile, MarkChange};

impl ChangedFile {
    /// Marks or unmarks what this view of the file shows, and nothing else.
    pub fn mark(&self, seen: bool) -> MarkChange {
        self.mark_lines(self.markable.hunks.concat(), seen)
    }

    /// The same for one hunk of [`Self::diff`].
    pub fn mark_hunk(&self, hunk: usize, seen: bool) -> MarkChange {
        match self.markable.hunks.get(hunk) {
            Some(lines) => self.mark_lines(lines.clone(), seen),
            None => self.restore_mark(),
        }
    }

    /// Returns the file's mark to what it was when this was read.
    pub fn restore_mark(&self) -> MarkChange {
        let action = Action::Restore(self.markable.stored.clone());
        MarkChange { path: self.markable.path.clone(), action }
    }

    fn mark_lines(&self, lines: Vec<u32>, seen: bool) -> MarkChange {
        let action = Action::Set {
            whole: self.markable.whole.clone(),
            lines,
            seen,
            outline: self.markable.shows_outline,
            keeps_blank: self.markable.could_inherit,
        };
        MarkChange { path: self.markable.path.clone(), action }
    }
}
