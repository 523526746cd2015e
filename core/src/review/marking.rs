//! Makes and applies the edits that mark a file or a hunk as seen.

use crate::model::{ChangedFile, Mark, MarkAction, MarkChange, Markable};

impl ChangedFile {
    /// Marks or unmarks what this view of the file shows, and nothing else.
    pub fn mark(&self, seen: bool) -> MarkChange {
        self.markable.set(self.markable.hunks.concat(), seen, self.markable.shows_metadata)
    }

    /// Marks or unmarks one hunk of [`Self::diff`].
    pub fn mark_hunk(&self, hunk: usize, seen: bool) -> MarkChange {
        match self.markable.hunks.get(hunk) {
            Some(lines) => self.markable.set(lines.clone(), seen, self.markable.shows_metadata),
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
            action: MarkAction::Restore(self.stored.clone()),
            next: self.committed.as_ref().map(|committed| Box::new(committed.restore())),
        }
    }

    fn set(&self, lines: Vec<u32>, seen: bool, metadata: bool) -> MarkChange {
        let (whole, keeps_blank) = (self.whole.clone(), self.could_inherit);
        let keep_seen = |committed: &Self| {
            let places = (0..).zip(&committed.whole.seen);
            let seen = places.filter_map(|(place, is_seen)| is_seen.then_some(place));
            Box::new(committed.set(seen.collect(), true, committed.whole.is_metadata_seen))
        };
        MarkChange {
            path: self.path.clone(),
            action: MarkAction::Set { whole, lines, seen, metadata, keeps_blank },
            next: self.committed.as_deref().map(keep_seen),
        }
    }
}

impl MarkChange {
    /// The mark to store in place of `stored`, or None to delete it. If `stored` is for the same
    /// change, its seen lines are kept, so two quick edits made from one answer both count.
    pub(crate) fn apply(&self, stored: Option<&[u8]>) -> Option<Vec<u8>> {
        match &self.action {
            MarkAction::Restore(mark) => mark.as_deref().map(<[u8]>::to_vec),
            MarkAction::Set { whole, lines, seen, metadata, keeps_blank } => {
                let stored = stored.and_then(Mark::from_bytes);
                let same = stored.filter(|stored| stored.is_of_same_change(whole));
                let mut mark = same.unwrap_or_else(|| Mark::clone(whole));
                for line in lines {
                    mark.seen[*line as usize] = *seen;
                }
                if *seen {
                    mark.is_metadata_seen |= metadata;
                } else if !mark.seen.contains(&true) {
                    mark.is_metadata_seen = false;
                }
                (*keeps_blank || !mark.is_blank()).then(|| mark.to_bytes())
            }
        }
    }
}

impl Mark {
    fn is_of_same_change(&self, other: &Self) -> bool {
        (self.fingerprint, self.metadata) == (other.fingerprint, other.metadata)
            && self.runs == other.runs
    }
}
