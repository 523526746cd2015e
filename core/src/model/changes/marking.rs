//! Makes and applies the edits that mark a file or a hunk as seen.

use super::mark::Action;
use crate::model::{ChangedFile, MarkChange, Markable};

impl ChangedFile {
    /// Marks or unmarks what this view of the file shows, and nothing else.
    pub fn mark(&self, seen: bool) -> MarkChange {
        self.markable.set(self.markable.hunks.concat(), seen, self.markable.shows_outline)
    }

    /// Marks or unmarks one hunk of [`Self::diff`].
    pub fn mark_hunk(&self, hunk: usize, seen: bool) -> MarkChange {
        match self.markable.hunks.get(hunk) {
            Some(lines) => self.markable.set(lines.clone(), seen, self.markable.shows_outline),
            None => self.restore_mark(),
        }
    }

    /// The edit that puts the file's mark back to what it was when this view was read.
    pub fn restore_mark(&self) -> MarkChange {
        self.markable.restore()
    }
}

impl Markable {
    fn restore(&self) -> MarkChange {
        MarkChange {
            path: self.path.clone(),
            action: Action::Restore(self.stored.clone()),
            next: self.committed.as_ref().map(|committed| Box::new(committed.restore())),
        }
    }

    fn set(&self, lines: Vec<u32>, seen: bool, outline: bool) -> MarkChange {
        let (whole, keeps_blank) = (self.whole.clone(), self.could_inherit);
        let keep_seen = |committed: &Self| {
            let places = (0..).zip(&committed.whole.seen);
            let seen = places.filter_map(|(place, is_seen)| is_seen.then_some(place));
            Box::new(committed.set(seen.collect(), true, committed.whole.is_outline_seen))
        };
        MarkChange {
            path: self.path.clone(),
            action: Action::Set { whole, lines, seen, outline, keeps_blank },
            next: self.committed.as_deref().map(keep_seen),
        }
    }
}
