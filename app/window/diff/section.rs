//! One file of the diff, with what the user has folded and unfolded in it.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::ops::Range;
use std::sync::{Arc, OnceLock};
use std::time::Instant;

use eframe::egui::TextureHandle;
use repobs_core::{
    ChangedFile, Changes, ComparedFile, FileDiff, FileGroup, FileText, Flag, Hunk, LineKind,
    Preview, Seen,
};

use super::action::DiffPreferences;
use super::comments::ShownComment;
use super::glyphs::ShownLine;
use super::line_map::{LineMap, LineMapper};
use super::rows::{Code, Layout, Line, Side};
use super::scroll::Viewport;
use super::syntax::{Highlights, TokenKind};
use super::word_diff::{MAX_BYTES, changed_words};

/// The number of context lines shown above a comment that lies outside every hunk.
const COMMENT_CONTEXT: u32 = 2;
/// The width, in characters, of the column for the seen mark before the line numbers.
pub const MARK_CELLS: usize = 1;
pub const SIGN_CELLS: usize = 2;
const MIN_COLUMNS: usize = 12;
/// The length above which only the start of a line is shown, until the user asks for the rest.
const LONG_LINE_BYTES: usize = 10_000;
const START_BYTES: usize = 200;
/// The most bytes of one line that are ever shown.
const MAX_LINE_BYTES: usize = 100_000;

/// One file of the diff: its lines, comments and flags, what is folded in it, and its cached rows.
#[derive(Default)]
pub struct FileSection {
    /// The name of the section, which for a changed file is its [`Self::key_of`].
    pub path: String,
    /// The changed file. It is none when two tasks are compared, for an unchanged file that the
    /// user opened, and for a file that is listed only because it has comments.
    pub file: Option<Arc<ChangedFile>>,
    pub diff: Option<Arc<FileDiff>>,
    pub preview: Option<Arc<Preview>>,
    /// The group and the folder under which the file list shows the file.
    pub(super) listed_in: Option<(FileGroup, String)>,
    /// Whether the file has no change in this scope, and is shown only because the user opened it.
    pub is_opened: bool,
    /// The diffs of the files that this file's edited lines moved to or from, by path.
    pub(super) move_ends: HashMap<Arc<str>, Arc<FileDiff>>,
    /// How high each block of Markdown turned out when it was drawn, by its side and index.
    pub(super) prose_heights: HashMap<(Side, usize), f32>,
    /// The textures of an image file's old and new versions, once they have been drawn.
    pub textures: [OnceLock<TextureHandle>; 2],
    /// Why the file has no lines to show.
    pub(super) reason: Option<String>,
    pub comments: Vec<ShownComment>,
    pub flags: Vec<Flag>,
    /// Whether the file's lines have more than one author. This is cached, because every row needs
    /// it.
    pub has_mixed_authors: bool,
    /// Whether the file is in a turn's view only because it changed during that turn, although no
    /// log explains the change.
    pub(super) is_unexplained: bool,
    pub(super) preferences: DiffPreferences,
    pub(super) folds: Folds,
    pub(super) pending: PendingMarks,
    /// When the file's lines last changed while it was shown.
    pub(super) changed_at: Option<Instant>,
    /// The lines of the new text that were edited after the file was first drawn, and have not been
    /// in view since.
    pub(super) edited_out_of_view: BTreeSet<u32>,
    /// The number of times that the file's old or new text has changed. `moves` maps line numbers
    /// across the latest change.
    pub(super) version: u32,
    pub(super) moves: [LineMap; 2],
    pub(super) colours: [OnceLock<Arc<Highlights>>; 2],
    /// The syntax colours of the file's previous texts, which are used until the new ones are
    /// ready.
    pub(super) earlier_colours: [Option<Arc<Highlights>>; 2],
    /// Whether some of the file's lines are seen. This is cached, because finding out reads every
    /// line.
    is_partly_seen: bool,
    layout: OnceLock<Layout>,
    hunk_counts: OnceLock<Vec<HunkCounts>>,
    overview: OnceLock<Overview>,
}

/// A summary of all of a file's hunks, which is cached because every frame needs it.
#[derive(Clone, Copy)]
pub(super) struct Overview {
    pub has_unseen: bool,
    pub has_markable: bool,
    rows: usize,
}

/// What the user has folded and unfolded in a file. It is stored by line numbers, so that it can be
/// carried over when the file is edited.
#[derive(Default)]
pub(super) struct Folds {
    pub is_folded: Option<bool>,
    pub revealed: Vec<Range<u32>>,
    /// One line number from each seen hunk that the user has opened again.
    opened: BTreeSet<u32>,
    /// For each side, the lines that the user unfolded: one line of each moved, reformatted or
    /// repeated block, and each overlong line that is shown in full.
    pub unfolded: [BTreeSet<u32>; 2],
    /// Whether the user chose to see this Markdown file as source, or none if they have not chosen.
    pub shows_source: Option<bool>,
}

/// Seen marks that are already shown, although no query answer includes them yet.
#[derive(Default)]
pub(super) struct PendingMarks {
    pub file: Option<bool>,
    pub hunks: BTreeMap<usize, bool>,
}

/// The numbers of a hunk's lines that are added, deleted, able to be marked as seen, and unseen.
#[derive(Clone, Copy, Default)]
pub struct HunkCounts {
    pub added: usize,
    pub deleted: usize,
    markable: usize,
    unseen: usize,
}

/// How much of a hunk the user has marked as seen.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum HunkSeen {
    /// The hunk cannot be marked, because none of its lines is in the task's whole change.
    Unmarkable,
    No,
    /// Some of the hunk's lines are seen, and this many are not.
    Partly(usize),
    Yes,
}

impl HunkSeen {
    pub fn needs_reading(self) -> bool {
        matches!(self, Self::No | Self::Partly(_))
    }
}

/// How much of a file's change the user has marked as seen, or that it has changed since then.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FileSeen {
    No,
    Partly,
    Changed,
    Yes,
}

/// The widths, in characters, of a line number, the whole gutter and the code in a file's rows.
/// Side by side, they apply to each half.
#[derive(Clone, Copy)]
pub struct Grid {
    pub number: usize,
    pub gutter: usize,
    pub columns: usize,
}

impl FileSection {
    /// Copies from `changes` the flags on `file`, the diffs that its moved lines need, and whether
    /// the shown turn lists it as changed without a log to explain it.
    pub(super) fn take_evidence(&mut self, changes: &Changes, file: &ChangedFile) {
        let start = changes.flags.partition_point(|flag| flag.path < file.path);
        let flags = changes.flags[start..].iter();
        let own = flags.take_while(|flag| flag.path == file.path && !file.is_committed_only);
        let flags: Vec<_> = own.cloned().collect();
        if flags != self.flags {
            self.flags = flags;
            self.forget_layout();
        }
        self.take_move_ends(changes, file);
        let turn = changes.shown_turn();
        self.is_unexplained = turn.is_some_and(|turn| turn.unexplained_files.contains(&file.path));
    }

    pub(super) fn new(path: &str, preferences: DiffPreferences) -> Self {
        Self { path: path.into(), preferences, ..Self::default() }
    }

    /// The name of a file's section: its path, with ` (committed)` added for the section of
    /// committed lines that the working file no longer has.
    pub(super) fn key_of(file: &ChangedFile) -> String {
        if file.is_committed_only {
            format!("{} (committed)", file.path)
        } else {
            file.path.clone()
        }
    }

    /// The file's path from the top of the worktree.
    pub fn file_path(&self) -> &str {
        self.file.as_ref().map_or(&self.path, |file| &file.path)
    }

    pub(super) fn is_committed_only(&self) -> bool {
        self.file.as_ref().is_some_and(|file| file.is_committed_only)
    }

    pub fn layout(&self) -> &Layout {
        self.layout.get_or_init(|| Layout::of(self))
    }

    /// Drops the cached layout. Call after any change to what [`Layout::of`] reads.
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

    /// The number of rows that the file takes, which is an estimate until it has been laid out.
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

    /// Whether the file is shown side by side. A new or deleted file never is, because one half
    /// would be empty.
    pub fn is_split(&self) -> bool {
        let has_lines = |side| self.text(side).is_some_and(|text| text.line_count() > 0);
        let is_code = !self.is_opened && !self.is_rendered();
        self.preferences.is_split && is_code && has_lines(Side::Old) && has_lines(Side::New)
    }

    /// Whether each line is shown with one line number, instead of both its old and its new one.
    pub fn has_one_number(&self) -> bool {
        self.is_opened || self.is_split()
    }

    /// Whether the file is an image that has yet to be decoded.
    pub fn awaits_image(&self) -> bool {
        self.preview.is_none()
            && self.file.as_ref().is_some_and(|file| file.is_image() && !file.is_committed_only)
    }

    pub(super) fn take_compared(&mut self, file: &ComparedFile, maps: &LineMapper, now: Instant) {
        self.reason.clone_from(&file.reason);
        self.take_lines(file.diff.clone(), maps, now);
        self.take_preview(&file.preview);
    }

    fn take_preview(&mut self, preview: &Option<Arc<Preview>>) {
        if self.preview != *preview {
            self.textures = Default::default();
        }
        self.preview.clone_from(preview);
    }

    pub(super) fn awaits_lines(&self) -> bool {
        self.diff.is_none() && self.reason.is_none()
    }

    pub(super) fn take_file(&mut self, file: &Arc<ChangedFile>, maps: &LineMapper, now: Instant) {
        if self.file.as_ref().is_some_and(|own| Arc::ptr_eq(own, file)) {
            return;
        }
        let is_same_change =
            self.file.as_ref().is_some_and(|own| own.fingerprint == file.fingerprint);
        let is_same_view = self.take_lines(file.diff.clone(), maps, now) && is_same_change;
        if !is_same_view {
            self.pending = PendingMarks::default();
        }
        if self.file.is_some() && self.diff.is_none() && !is_same_change {
            self.changed_at = Some(now);
        }
        self.reason = file.not_shown.as_ref().map(ToString::to_string);
        self.take_preview(&file.preview);
        self.is_partly_seen = file.is_partly_seen();
        self.has_mixed_authors = file.authors.as_ref().is_some_and(|authors| authors.are_mixed());
        self.path = Self::key_of(file);
        self.file = Some(file.clone());
    }

    /// Replaces the file's diff. Returns whether the new diff has the same lines in the same hunks.
    pub(super) fn take_lines(
        &mut self,
        diff: Option<Arc<FileDiff>>,
        maps: &LineMapper,
        now: Instant,
    ) -> bool {
        let was_laid_out = self.layout.get().is_some();
        self.forget_layout();
        self.hunk_counts.take();
        let earlier = std::mem::replace(&mut self.diff, diff);
        let (Some(earlier), Some(later)) = (&earlier, self.diff.clone()) else {
            self.colours = Default::default();
            self.earlier_colours = Default::default();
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
            .map(|(earlier, later)| maps.get(earlier, later));
        self.changed_at = was_laid_out.then_some(now);
        for (lines, moves) in self.folds.unfolded.iter_mut().zip(&self.moves) {
            *lines = lines.iter().map(|line| moves.later(*line)).collect();
        }
        let (folds, moves) = (&mut self.folds, &self.moves[Side::New as usize]);
        let earlier = self.edited_out_of_view.iter().map(|line| moves.later(*line));
        self.edited_out_of_view = earlier.chain(moves.edited().filter(|_| was_laid_out)).collect();
        folds.opened = folds.opened.iter().map(|line| moves.later(*line)).collect();
        for range in &mut folds.revealed {
            *range = moves.later(range.start)..moves.later(range.end);
        }
        false
    }

    pub fn counts(&self, hunk: usize) -> HunkCounts {
        let counts = |hunk: &Hunk| {
            let mut counts = HunkCounts::default();
            for line in &hunk.lines {
                counts.added += usize::from(line.kind == LineKind::Added);
                counts.deleted += usize::from(line.kind == LineKind::Deleted);
                counts.markable += usize::from(line.seen.is_some());
                counts.unseen += usize::from(line.seen == Some(false));
            }
            counts
        };
        self.hunk_counts.get_or_init(|| self.hunks().iter().map(counts).collect())[hunk]
    }

    pub fn hunk_seen(&self, hunk: usize) -> HunkSeen {
        let HunkCounts { markable, unseen, .. } = self.counts(hunk);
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
        let starts_folded = self.is_generated() || self.seen() == Some(FileSeen::Yes);
        self.folds.is_folded.unwrap_or(starts_folded && self.open_comments() == 0)
    }

    /// Folds or unfolds the file. Unfolding a fully seen file also opens all its hunks, since the
    /// user evidently wants to read it again.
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

    /// Whether a hunk stays open although it is seen: the user opened it, or it has an open
    /// comment.
    pub(super) fn is_hunk_opened(&self, hunk: usize) -> bool {
        let Range { start, end } = self.hunks()[hunk].new;
        let lines = start as u32..=end as u32;
        let mut commented =
            self.comments.iter().filter(|it| it.is_open()).filter_map(ShownComment::new_lines);
        let mut deleted =
            self.comments.iter().filter(|it| it.is_open()).filter_map(|it| it.deleted_line);
        self.folds.opened.range(lines.clone()).next().is_some()
            || deleted.any(|line| self.hunks()[hunk].old.contains(&(line as usize)))
            || commented.any(|own| own.start() < lines.end() && lines.start() <= own.end())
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

    /// The lines that are shown outside the hunks, sorted by their starts.
    pub(super) fn revealed_lines(&self) -> Vec<Range<u32>> {
        let commented = self.comments.iter().filter_map(ShownComment::new_lines);
        let commented =
            commented.map(|lines| lines.start().saturating_sub(COMMENT_CONTEXT)..lines.end() + 1);
        let mut revealed: Vec<_> = self.folds.revealed.iter().cloned().chain(commented).collect();
        revealed.sort_by_key(|range| range.start);
        revealed
    }

    pub fn grid(&self, viewport: Viewport) -> Grid {
        let counts = [Side::Old, Side::New].map(|side| self.text(side).map(|it| it.line_count()));
        let max = counts.into_iter().flatten().max().unwrap_or(0);
        let number = max.max(100).ilog10() as usize + 2;
        let numbers = if self.has_one_number() { 1 } else { 2 };
        let cells = viewport.cells / self.sides().len();
        let gutter = MARK_CELLS + numbers * number + SIGN_CELLS;
        Grid { number, gutter, columns: cells.saturating_sub(gutter + 1).max(MIN_COLUMNS) }
    }

    /// The line that a row shows on `side`. A row of a unified diff has one line, which is returned
    /// for either side.
    pub fn line_on(&self, code: Code, side: Side) -> Option<Line> {
        match (self.is_split(), side) {
            (false, _) => code.new.or(code.old),
            (true, Side::Old) => code.old,
            (true, Side::New) => code.new,
        }
    }

    pub(super) fn line_text(&self, side: Side, index: u32) -> Cow<'_, str> {
        self.text(side).map_or("".into(), |text| text.line(index as usize))
    }

    fn raw_line(&self, line: Line) -> &[u8] {
        self.text(line.side).map_or(&[], |text| text.raw_line(line.index as usize))
    }

    pub(super) fn is_long(&self, line: Line) -> bool {
        self.raw_line(line).len() > LONG_LINE_BYTES
    }

    pub fn shown(&self, line: Line) -> ShownLine<'_> {
        let raw = self.raw_line(line);
        let cut = |bytes, label| ShownLine {
            text: String::from_utf8_lossy(&raw[..bytes]),
            ending: Some(label),
        };
        if self.is_long(line) && !self.folds.unfolded[line.side as usize].contains(&line.index) {
            return cut(START_BYTES, "long line");
        } else if raw.len() > MAX_LINE_BYTES + "\r\n".len() {
            return cut(MAX_LINE_BYTES, "cut");
        }
        let ending = line.run.and_then(|_| self.odd_ending(raw));
        ShownLine { text: self.line_text(line.side, line.index), ending }
    }

    /// A label for a line's ending, if the ending is missing or differs from that of the first line
    /// of either version of the file.
    fn odd_ending(&self, line: &[u8]) -> Option<&'static str> {
        let ending = |line: &[u8]| match line {
            [.., b'\r', b'\n'] => Some("CRLF"),
            [.., b'\n'] => Some("LF"),
            _ => None,
        };
        let Some(own) = ending(line) else { return Some("no EOL") };
        let usual = [Side::Old, Side::New].map(|side| ending(self.text(side)?.raw_line(0)));
        usual.into_iter().flatten().any(|usual| usual != own).then_some(own)
    }

    /// A line's syntax colours as far as they are known, and whether better ones are on their way.
    pub fn tokens(&self, line: Line) -> (&[(usize, TokenKind)], bool) {
        let (side, index) = (line.side as usize, line.index as usize);
        let Some(text) = self.text(line.side) else { return (&[], false) };
        let colours =
            self.colours[side].get_or_init(|| Highlights::new(self.file_path(), text.clone()));
        let is_to_come = colours.want(index);
        let earlier = || {
            let index = self.moves[side].earlier(line.index)?;
            self.earlier_colours[side].as_ref()?.known(index as usize)
        };
        (colours.known(index).or_else(earlier).unwrap_or(&[]), is_to_come)
    }

    pub fn changed_words(&self, line: Line) -> Vec<Range<usize>> {
        let (Some(run), Some(diff)) = (line.run, &self.diff) else { return Vec::new() };
        if let Some(words) = self.words_edited_in_move(line) {
            return words;
        }
        let (run, side) = (&self.layout().runs[run as usize], line.side as usize);
        let within = line.index - run.lines[side].start;
        let compare = |[old, new]: [Range<u32>; 2]| {
            Some(changed_words(&short_text(&diff.old, old)?, &short_text(&diff.new, new)?))
        };
        let together = run.words.get_or_init(|| compare(run.lines.clone()).unwrap_or_default());
        if let Some(marks) = together[side].get(within as usize) {
            return marks.clone();
        }
        // A run too long to compare as a whole is compared line by line.
        let pair = run.lines.clone().map(|it| it.start + within..it.end.min(it.start + within + 1));
        compare(pair).map_or_else(Vec::new, |marks| marks[side].concat())
    }

    /// The sides that get a column of code: both when side by side, and otherwise only the new one.
    pub fn sides(&self) -> &'static [Side] {
        if self.is_split() { &[Side::Old, Side::New] } else { &[Side::New] }
    }
}

impl FileSeen {
    pub fn word(self) -> &'static str {
        match self {
            Self::No => "unseen",
            Self::Partly => "partly seen",
            Self::Changed => "changed since seen",
            Self::Yes => "seen",
        }
    }
}

/// The text of some lines, unless there are none or they are too long to compare word by word.
pub(super) fn short_text(text: &FileText, lines: Range<u32>) -> Option<Vec<Cow<'_, str>>> {
    let mut bytes = 0;
    let within_limit = |index: u32| {
        bytes += text.raw_line(index as usize).len();
        (bytes <= MAX_BYTES).then(|| text.line(index as usize))
    };
    lines.map(within_limit).collect::<Option<Vec<_>>>().filter(|lines| !lines.is_empty())
}
