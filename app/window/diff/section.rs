//! One file of the diff, with what the user has folded and unfolded in it.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::sync::{Arc, OnceLock};
use std::time::Instant;

use repobs_core::{ChangedFile, FileDiff, FileText, Hunk, LineKind, Seen};

use super::colours::Colours;
use super::comments::ShownComment;
use super::line_map::LineMap;
use super::rows::{Layout, Side};

/// Lines shown above a comment that hangs outside every hunk.
const COMMENT_CONTEXT: u32 = 2;

#[derive(Default)]
pub struct Section {
    /// Its [`Section::key_of`] if it has a file.
    pub path: String,
    /// None in a collision, and for a file that is only here for its comments.
    pub file: Option<Arc<ChangedFile>>,
    pub diff: Option<Arc<FileDiff>>,
    /// Why it has no lines.
    pub(super) reason: Option<String>,
    pub comments: Vec<ShownComment>,
    pub(super) prefers_split: bool,
    pub(super) folds: Folds,
    pub(super) pending: PendingMarks,
    /// When its lines last changed under the user's eyes.
    pub(super) changed_at: Option<Instant>,
    /// Lines that were edited after it was first drawn, and have not been in view since.
    pub(super) unnoticed: BTreeSet<u32>,
    /// Counts the changes of its texts. `moves` is the last of them.
    pub(super) version: u32,
    pub(super) moves: [LineMap; 2],
    pub(super) colours: [OnceLock<Arc<Colours>>; 2],
    /// Stand in for the new colours until those are ready.
    pub(super) earlier_colours: [Option<Arc<Colours>>; 2],
    /// Kept, since the file finds it out line by line.
    is_partly_seen: bool,
    layout: OnceLock<Layout>,
    tallies: OnceLock<Vec<Tally>>,
    overview: OnceLock<Overview>,
}

/// What a frame needs to know of all the hunks together.
#[derive(Clone, Copy)]
pub(super) struct Overview {
    pub has_unseen: bool,
    pub has_markable: bool,
    rows: usize,
}

/// The user's choices, by lines of the new text so that they can follow an edit.
#[derive(Default)]
pub(super) struct Folds {
    pub is_folded: Option<bool>,
    pub revealed: Vec<Range<u32>>,
    /// A line of each hunk that stays open although it is seen.
    opened: BTreeSet<u32>,
}

/// Marks that are shown at once, ahead of the answer that holds them.
#[derive(Default)]
pub(super) struct PendingMarks {
    pub file: Option<bool>,
    pub hunks: BTreeMap<usize, bool>,
}

#[derive(Clone, Copy, Default)]
pub struct Tally {
    pub added: usize,
    pub deleted: usize,
    markable: usize,
    unseen: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum HunkSeen {
    /// None of its lines is in the task's whole change.
    Unmarkable,
    No,
    /// With the number of unseen lines.
    Partly(usize),
    Yes,
}

impl HunkSeen {
    pub fn needs_reading(self) -> bool {
        matches!(self, Self::No | Self::Partly(_))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FileSeen {
    No,
    Partly,
    Changed,
    Yes,
}

impl Section {
    pub(super) fn new(path: &str) -> Self {
        Self { path: path.into(), ..Self::default() }
    }

    /// A file's path, set apart for its committed lines that the working file lacks.
    pub(super) fn key_of(file: &ChangedFile) -> String {
        if file.is_committed_only {
            format!("{} (committed)", file.path)
        } else {
            file.path.clone()
        }
    }

    /// From the top of the worktree.
    pub fn file_path(&self) -> &str {
        self.file.as_ref().map_or(&self.path, |file| &file.path)
    }

    pub(super) fn is_committed_only(&self) -> bool {
        self.file.as_ref().is_some_and(|file| file.is_committed_only)
    }

    pub fn layout(&self) -> &Layout {
        self.layout.get_or_init(|| Layout::of(self))
    }

    /// Call after any change to what [`Layout::of`] reads.
    pub(super) fn forget_layout(&mut self) {
        self.layout.take();
        self.overview.take();
    }

    pub(super) fn overview(&self) -> Overview {
        *self.overview.get_or_init(|| {
            let states = || (0..self.hunks().len()).map(|hunk| self.hunk_seen(hunk));
            Overview {
                has_unseen: states().any(HunkSeen::needs_reading),
                has_markable: states().any(|state| state != HunkSeen::Unmarkable),
                rows: self.hunks().iter().map(|hunk| hunk.lines.len() + 1).sum(),
            }
        })
    }

    /// Exact once it has been laid out.
    pub(super) fn row_estimate(&self) -> usize {
        match self.layout.get() {
            Some(layout) => layout.rows.len(),
            None if self.is_folded() => 1,
            None => self.overview().rows + 2,
        }
    }

    pub fn text(&self, side: Side) -> Option<&Arc<FileText>> {
        self.diff.as_ref().map(|diff| if side == Side::Old { &diff.old } else { &diff.new })
    }

    pub(super) fn hunks(&self) -> &[Hunk] {
        self.diff.as_ref().map_or(&[], |diff| &diff.hunks)
    }

    /// A new or deleted file would leave one half empty.
    pub fn is_split(&self) -> bool {
        let has_lines = |side| self.text(side).is_some_and(|text| text.line_count() > 0);
        self.prefers_split && has_lines(Side::Old) && has_lines(Side::New)
    }

    pub(super) fn awaits_lines(&self) -> bool {
        self.diff.is_none() && self.reason.is_none()
    }

    pub(super) fn take_file(&mut self, file: &Arc<ChangedFile>, now: Instant) {
        if self.file.as_ref().is_some_and(|own| Arc::ptr_eq(own, file)) {
            return;
        }
        let is_same_change =
            self.file.as_ref().is_some_and(|own| own.fingerprint == file.fingerprint);
        let is_same_view = self.take_lines(file.diff.clone(), now) && is_same_change;
        if !is_same_view {
            self.pending = PendingMarks::default();
        }
        if self.file.is_some() && self.diff.is_none() && !is_same_change {
            self.changed_at = Some(now);
        }
        self.reason = file.not_shown.as_ref().map(ToString::to_string);
        self.is_partly_seen = file.is_partly_seen();
        self.path = Self::key_of(file);
        self.file = Some(file.clone());
    }

    /// Returns whether they are the same lines in the same hunks.
    pub(super) fn take_lines(&mut self, diff: Option<Arc<FileDiff>>, now: Instant) -> bool {
        let was_laid_out = self.layout.get().is_some();
        self.forget_layout();
        self.tallies.take();
        let earlier = std::mem::replace(&mut self.diff, diff);
        let (Some(earlier), Some(later)) = (&earlier, self.diff.clone()) else {
            (self.colours, self.earlier_colours) = Default::default();
            return earlier.is_none() && self.diff.is_none();
        };
        if (&earlier.old, &earlier.new) == (&later.old, &later.new) {
            let same_place = |(one, other): (&Hunk, &Hunk)| one.new == other.new;
            return earlier.hunks.len() == later.hunks.len()
                && earlier.hunks.iter().zip(&later.hunks).all(same_place);
        }
        self.version += 1;
        self.earlier_colours = self.colours.each_mut().map(OnceLock::take);
        self.moves = [(&earlier.old, &later.old), (&earlier.new, &later.new)]
            .map(|(earlier, later)| LineMap::between(earlier, later));
        self.changed_at = was_laid_out.then_some(now);
        let (folds, moves) = (&mut self.folds, &self.moves[Side::New as usize]);
        let earlier = self.unnoticed.iter().map(|line| moves.later(*line));
        self.unnoticed = earlier.chain(moves.edited().filter(|_| was_laid_out)).collect();
        folds.opened = folds.opened.iter().map(|line| moves.later(*line)).collect();
        for range in &mut folds.revealed {
            *range = moves.later(range.start)..moves.later(range.end);
        }
        false
    }

    pub fn tally(&self, hunk: usize) -> Tally {
        let tally = |hunk: &Hunk| {
            let mut tally = Tally::default();
            for line in &hunk.lines {
                tally.added += usize::from(line.kind == LineKind::Added);
                tally.deleted += usize::from(line.kind == LineKind::Deleted);
                tally.markable += usize::from(line.seen.is_some());
                tally.unseen += usize::from(line.seen == Some(false));
            }
            tally
        };
        self.tallies.get_or_init(|| self.hunks().iter().map(tally).collect())[hunk]
    }

    pub fn hunk_seen(&self, hunk: usize) -> HunkSeen {
        let Tally { markable, unseen, .. } = self.tally(hunk);
        match self.pending.hunks.get(&hunk) {
            _ if markable == 0 => HunkSeen::Unmarkable,
            Some(true) => HunkSeen::Yes,
            Some(false) => HunkSeen::No,
            None if unseen == 0 => HunkSeen::Yes,
            None if unseen == markable => HunkSeen::No,
            None => HunkSeen::Partly(unseen),
        }
    }

    pub fn seen(&self) -> Option<FileSeen> {
        let file = self.file.as_ref()?;
        let has_marked_hunk = self.pending.hunks.values().any(|seen| *seen);
        Some(match (self.pending.file, file.seen) {
            (Some(true), _) | (None, Seen::Seen) => FileSeen::Yes,
            (Some(false), _) if !has_marked_hunk => FileSeen::No,
            (None, Seen::Changed) => FileSeen::Changed,
            _ if has_marked_hunk || self.is_partly_seen => FileSeen::Partly,
            _ => FileSeen::No,
        })
    }

    pub fn is_generated(&self) -> bool {
        self.file.as_ref().is_some_and(|file| file.starts_folded)
    }

    pub fn is_folded(&self) -> bool {
        self.folds.is_folded.unwrap_or(self.is_generated() || self.seen() == Some(FileSeen::Yes))
    }

    /// Whoever opens a file that is wholly seen wants to read it again.
    pub(super) fn set_folded(&mut self, is_folded: bool) {
        if !is_folded && self.is_folded() && self.seen() == Some(FileSeen::Yes) {
            self.open_every_hunk();
        }
        self.folds.is_folded = Some(is_folded);
        self.forget_layout();
    }

    pub fn is_hunk_folded(&self, hunk: usize) -> bool {
        self.hunk_seen(hunk) == HunkSeen::Yes && !self.is_hunk_opened(hunk)
    }

    pub(super) fn is_hunk_opened(&self, hunk: usize) -> bool {
        let lines = &self.hunks()[hunk].new;
        self.folds.opened.range(lines.start as u32..=lines.end as u32).next().is_some()
    }

    pub(super) fn set_hunk_opened(&mut self, hunk: usize, is_opened: bool) {
        let Range { start, end } = self.hunks()[hunk].new;
        let (start, end) = (start as u32, end as u32);
        if is_opened {
            self.folds.opened.insert(start.midpoint(end));
        } else {
            self.folds.opened.retain(|line| !(start..=end).contains(line));
        }
        self.forget_layout();
    }

    pub(super) fn open_every_hunk(&mut self) {
        for hunk in 0..self.hunks().len() {
            self.set_hunk_opened(hunk, true);
        }
    }

    pub(super) fn reveal(&mut self, lines: Range<u32>) {
        self.folds.revealed.push(lines);
        self.forget_layout();
    }

    /// Sorted by their starts.
    pub(super) fn revealed_lines(&self) -> Vec<Range<u32>> {
        let commented = self.comments.iter().filter_map(|comment| comment.lines.as_ref());
        let commented =
            commented.map(|lines| lines.start().saturating_sub(COMMENT_CONTEXT)..lines.end() + 1);
        let mut revealed: Vec<_> = self.folds.revealed.iter().cloned().chain(commented).collect();
        revealed.sort_by_key(|range| range.start);
        revealed
    }
}
