//! Makes and applies the edits that mark a file or a hunk as seen.

use crate::model::{
    ChangedFile, Mark, MarkAction, MarkChange, Markable, Withdrawal, WithdrawnCover,
};

impl ChangedFile {
    /// Builds the edit that marks what this view of the file shows as seen or unseen, and leaves
    /// the file's other lines alone.
    pub fn mark(&self, seen: bool) -> MarkChange {
        let own = &self.markable;
        let withdrawn = match own.withdrawn {
            WithdrawnCover::Nothing => Vec::new(),
            WithdrawnCover::File | WithdrawnCover::Hunks { .. } => {
                own.whole.history.withdrawn.clone()
            }
        };
        own.set(own.hunks.concat(), withdrawn, seen, own.shows_metadata)
    }

    /// Builds the edit that marks one hunk of [`Self::diff`] as seen or unseen.
    pub fn mark_hunk(&self, hunk: usize, seen: bool) -> MarkChange {
        let own = &self.markable;
        let Some(lines) = own.hunks.get(hunk) else { return self.restore_mark() };
        let withdrawn = match &own.withdrawn {
            WithdrawnCover::Nothing | WithdrawnCover::File => Vec::new(),
            WithdrawnCover::Hunks { of_hunks, .. } => of_hunks[hunk].clone(),
        };
        own.set(lines.clone(), withdrawn, seen, own.shows_metadata)
    }

    /// The edit that puts the file's mark back to what it was when this view was read.
    pub fn restore_mark(&self) -> MarkChange {
        self.markable.restore()
    }
}

impl Markable {
    fn restore(&self) -> MarkChange {
        let next = self.committed.as_ref().map(|committed| Box::new(committed.restore()));
        MarkChange {
            path: self.path.clone(),
            action: MarkAction::Restore(self.stored.clone()),
            next: self.with_former_mark(true, next),
        }
    }

    fn set(
        &self,
        mut lines: Vec<u32>,
        withdrawn: Vec<Withdrawal>,
        seen: bool,
        metadata: bool,
    ) -> MarkChange {
        let (whole, keeps_blank) = (self.whole.clone(), self.could_inherit);
        let keeps_version = matches!(self.withdrawn, WithdrawnCover::Hunks { .. });
        if seen && let WithdrawnCover::Hunks { unchanged, .. } = &self.withdrawn {
            lines.extend(unchanged);
        }
        let keep_seen = |committed: &Self| {
            let places = (0..).zip(&committed.whole.seen);
            let seen = places.filter_map(|(place, is_seen)| is_seen.then_some(place));
            Box::new(committed.set(
                seen.collect(),
                Vec::new(),
                true,
                committed.whole.is_metadata_seen,
            ))
        };
        MarkChange {
            path: self.path.clone(),
            action: MarkAction::Set {
                whole,
                lines,
                withdrawn,
                seen,
                metadata,
                keeps_blank,
                keeps_version,
            },
            next: self.with_former_mark(false, self.committed.as_deref().map(keep_seen)),
        }
    }

    /// Prepends to the chain `next` an edit for the mark that is stored under the file's former
    /// path, if there is such a mark. The edit restores that mark if `keeps` is true, and otherwise
    /// deletes it.
    fn with_former_mark(
        &self,
        keeps: bool,
        next: Option<Box<MarkChange>>,
    ) -> Option<Box<MarkChange>> {
        let Some((path, stored)) = self.replaces.clone() else { return next };
        Some(Box::new(MarkChange {
            path,
            action: MarkAction::Restore(keeps.then_some(stored)),
            next,
        }))
    }
}

impl MarkChange {
    /// Applies this edit to the `stored` mark, and returns the mark to store, or None to delete it.
    /// If `stored` is for the same change, its seen lines are kept, so that two edits made before
    /// the diff is read again both take effect.
    pub(crate) fn apply(&self, stored: Option<&[u8]>) -> Option<Vec<u8>> {
        match &self.action {
            MarkAction::Restore(mark) => mark.as_deref().map(<[u8]>::to_vec),
            MarkAction::Set {
                whole,
                lines,
                withdrawn,
                seen,
                metadata,
                keeps_blank,
                keeps_version,
            } => {
                let stored = stored.and_then(Mark::from_bytes);
                let same = stored.filter(|stored| stored.is_of_same_change(whole));
                let mut mark = same.unwrap_or_else(|| Mark::clone(whole));
                mark.history.sides.clone_from(&whole.history.sides);
                for line in lines {
                    mark.seen[*line as usize] = *seen;
                }
                let covered: foldhash::HashSet<_> = withdrawn.iter().collect();
                mark.history.withdrawn.retain(|line| !covered.contains(line));
                if *seen {
                    mark.is_metadata_seen |= metadata;
                } else {
                    mark.is_metadata_seen &= *keeps_version || mark.seen.contains(&true);
                    mark.history.withdrawn.extend(withdrawn);
                    mark.history.last_seen =
                        whole.history.last_seen.clone().filter(|_| *keeps_version);
                }
                if mark.is_wholly_seen() {
                    mark.history.last_seen.clone_from(&mark.history.sides);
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
