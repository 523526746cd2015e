//! Lays out one file of the diff as rows.

use std::ops::Range;
use std::sync::OnceLock;

use repobs_core::{DiffLine, FileDiff, Hunk, LineKind, Preview};

use super::folding::Fold;
use super::prose::{Prose, ProseRun};
use super::section::{FileSection, FileSeen, HunkSeen};
use super::word_diff::{Stretch, WordMarks, stretches};

/// The number of seen rows that stay visible on each side of an unseen row in a partly seen hunk.
const NEAR: usize = 3;
/// The most lines that a file can have for its old and new lines to be paired by similarity.
/// Pairing a longer file would delay the frame.
const MAX_LINES_TO_PAIR: usize = 10_000;
const MIN_ROWS_TO_FOLD: usize = 6;
/// The most packages that a lock file lists while it is folded.
const PACKAGES_WHILE_FOLDED: usize = 12;

/// The old or the new version of a file in a diff.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Side {
    Old,
    New,
}

/// One row in the layout of a file of the diff.
#[derive(Clone, Debug, PartialEq)]
pub struct Row {
    /// The first line of the new text that the row represents or precedes. This never decreases
    /// from one row of a file to the next.
    pub at: u32,
    pub kind: RowKind,
}

/// What a row of the diff shows. `File` is the file's heading.
#[derive(Clone, Debug, PartialEq)]
pub enum RowKind {
    File,
    /// A note, by its index in [`Layout::notes`].
    Note(usize),
    /// A row that counts hidden unchanged lines, and is also the heading of the hunk that follows.
    /// It may have only one of those two roles.
    Break {
        hidden: u32,
        hunk: Option<usize>,
    },
    /// Stands for this many hidden rows of a hunk, which are seen and far from any unseen line.
    SeenRows(usize),
    Code(Code),
    /// Stands for lines that moved, were reformatted or are repeated.
    Fold(Fold),
    Prose(Prose),
    /// A package of a lock file, by its index in the preview.
    Package(usize),
    /// A row that offers to show this many more of a lock file's packages.
    MorePackages(usize),
    /// The old and the new version of an image.
    Images,
    /// A comment, by its index in [`FileSection::comments`].
    Comment(usize),
}

/// The old and the new line in a row of code. One is missing if the row is only on the other side.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Code {
    pub old: Option<Line>,
    pub new: Option<Line>,
}

/// One line on one side of a file's diff, with whether it is changed and whether it is seen.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Line {
    pub side: Side,
    pub index: u32,
    /// The index in [`Layout::runs`] of the run that holds this line, or none for a context line.
    pub run: Option<u32>,
    pub seen: Option<bool>,
}

/// A sentence about a file, shown under its heading.
pub struct Note {
    pub text: String,
    pub kind: NoteKind,
}

/// How a note under a file's heading is shown: as plain text, as a warning, or with a flag icon.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum NoteKind {
    Plain,
    Warning,
    Flag,
}

/// Changed lines with no context between them.
pub struct Run {
    pub lines: [Range<u32>; 2],
    pub words: OnceLock<[WordMarks; 2]>,
}

/// The rows of one file of the diff, with the notes, hunks and runs that they refer to.
#[derive(Default)]
pub struct Layout {
    pub rows: Vec<Row>,
    pub notes: Vec<Note>,
    /// For each hunk, the range of its rows, including its heading. It is empty while the file is
    /// folded.
    pub hunks: Vec<Range<usize>>,
    pub runs: Vec<Run>,
    pub prose_runs: Vec<ProseRun>,
    /// The row of each of [`FileSection::comments`].
    pub comments: Vec<usize>,
}

impl Code {
    fn context(old: u32, new: u32) -> Self {
        let line = |side, index| Some(Line { side, index, run: None, seen: None });
        Self { old: line(Side::Old, old), new: line(Side::New, new) }
    }

    pub fn lines(self) -> impl DoubleEndedIterator<Item = Line> {
        [self.old, self.new].into_iter().flatten()
    }
}

impl Row {
    pub fn code(&self) -> Option<Code> {
        if let RowKind::Code(code) = self.kind { Some(code) } else { None }
    }

    pub(super) fn has(&self, holds: impl Fn(Line) -> bool) -> bool {
        self.code().is_some_and(|code| code.lines().any(holds))
    }

    pub fn is_unseen(&self) -> bool {
        match self.kind {
            RowKind::Fold(fold) => fold.is_unseen,
            RowKind::Prose(prose) => prose.is_unseen,
            _ => self.has(|line| line.seen == Some(false)),
        }
    }

    /// Whether the row shows changed lines, directly or as a fold or a rendered block.
    pub(super) fn is_changed(&self) -> bool {
        match self.kind {
            RowKind::Fold(_) => true,
            RowKind::Prose(prose) => prose.run.is_some(),
            _ => self.has(|line| line.run.is_some()),
        }
    }
}

impl FileSection {
    /// The lines that a fold or a rendered block represents. If a fold has lines on both sides, the
    /// new side is returned.
    pub(super) fn lines_behind(&self, row: &Row) -> Option<(Side, Range<u32>)> {
        match &row.kind {
            RowKind::Prose(Prose { side, block, .. }) => {
                Some((*side, self.prose_blocks(*side)[*block].lines.clone()))
            }
            RowKind::Fold(fold) => {
                let sides = [Side::Old, Side::New].into_iter().zip(self.lines_of(fold));
                sides.rev().find(|(_, lines)| !lines.is_empty())
            }
            _ => None,
        }
    }
}

impl Layout {
    pub(super) fn of(section: &FileSection) -> Self {
        let mut layout = Self::default();
        layout.push(0, RowKind::File);
        if section.is_folded() {
            if section.folds.is_folded.is_none() && section.seen() != Some(FileSeen::Yes) {
                layout.add_packages(section, PACKAGES_WHILE_FOLDED);
            }
            return layout;
        }
        layout.notes = section.notes();
        for note in 0..layout.notes.len() {
            layout.push(0, RowKind::Note(note));
        }
        layout.add_packages(section, usize::MAX);
        if section.awaits_image() || matches!(section.preview.as_deref(), Some(Preview::Images(_)))
        {
            layout.push(0, RowKind::Images);
        }
        let preamble = layout.rows.len();
        let has_lines = !section.hunks().is_empty() || !section.folds.revealed.is_empty();
        if let Some(diff) = section.diff.as_ref().filter(|_| has_lines) {
            layout.add_diff(section, diff);
        }
        layout.add_comments(section, preamble);
        layout
    }

    /// The index of the row that shows a line of the new text, or of the row that hides that line.
    pub fn row_of(&self, line: u32) -> usize {
        let before = &self.rows[..self.rows.partition_point(|row| row.at <= line)];
        before.iter().rposition(|row| !matches!(row.kind, RowKind::Comment(_))).unwrap_or(0)
    }

    pub fn hunk_at(&self, row: usize) -> Option<usize> {
        let hunk = self.hunks.partition_point(|rows| rows.end <= row);
        self.hunks.get(hunk)?.contains(&row).then_some(hunk)
    }

    fn push(&mut self, at: u32, kind: RowKind) {
        self.rows.push(Row { at, kind });
    }

    fn add_packages(&mut self, section: &FileSection, max: usize) {
        if let Some(Preview::Packages(packages)) = section.preview.as_deref() {
            (0..packages.len().min(max)).for_each(|index| self.push(0, RowKind::Package(index)));
            if packages.len() > max {
                self.push(0, RowKind::MorePackages(packages.len() - max));
            }
        }
    }

    fn add_diff(&mut self, section: &FileSection, diff: &FileDiff) {
        let revealed = section.revealed_lines();
        let (mut old, mut new) = (0, 0);
        for (index, hunk) in diff.hunks.iter().enumerate() {
            self.add_gap(section, old, new..hunk.new.start as u32, &revealed);
            let is_partly_seen = matches!(section.hunk_seen(index), HunkSeen::Partly(_));
            let is_folded = section.is_hunk_folded(index);
            // A file's only hunk needs no heading of its own if it starts at the first line.
            let needs_heading =
                diff.hunks.len() > 1 || hunk.new.start > 0 || is_partly_seen || is_folded;
            match self.rows.last_mut().map(|row| &mut row.kind) {
                Some(RowKind::Break { hunk: hunk @ None, .. }) => *hunk = Some(index),
                _ if needs_heading => {
                    self.push(
                        hunk.new.start as u32,
                        RowKind::Break { hidden: 0, hunk: Some(index) },
                    );
                }
                _ => {}
            }
            let first_line = self.rows.len();
            if !is_folded {
                self.add_hunk(section, hunk, section.pending.hunks.get(&index).copied());
                self.fold_rows(section, index, first_line);
                if section.is_rendered() {
                    self.render_rows(section, first_line);
                }
            }
            if is_partly_seen && !section.is_hunk_opened(index) {
                self.fold_seen_rows(first_line);
            }
            self.hunks.push(first_line - usize::from(needs_heading)..self.rows.len());
            old = hunk.old.end as u32;
            new = hunk.new.end as u32;
        }
        self.add_gap(section, old, new..diff.new.line_count() as u32, &revealed);
    }

    /// Adds the rows between two hunks. `revealed` is sorted by its starts.
    fn add_gap(
        &mut self,
        section: &FileSection,
        old_start: u32,
        gap: Range<u32>,
        revealed: &[Range<u32>],
    ) {
        let (mut next, first_row) = (gap.start, self.rows.len());
        for range in revealed {
            let shown = range.start.max(next)..range.end.min(gap.end);
            if shown.is_empty() {
                continue;
            }
            self.add_hidden(next..shown.start);
            next = shown.end;
            for line in shown {
                self.push(line, RowKind::Code(Code::context(old_start + line - gap.start, line)));
            }
        }
        self.add_hidden(next..gap.end);
        if section.is_rendered() {
            self.render_rows(section, first_row);
        }
    }

    fn add_hidden(&mut self, lines: Range<u32>) {
        if !lines.is_empty() {
            self.push(lines.start, RowKind::Break { hidden: lines.end - lines.start, hunk: None });
        }
    }

    fn add_hunk(&mut self, section: &FileSection, hunk: &Hunk, just_marked: Option<bool>) {
        let split = section.diff.as_deref().filter(|_| section.is_split());
        let is_context = |line: &DiffLine| line.kind == LineKind::Context;
        let mut at = hunk.new.start as u32;
        for group in hunk.lines.chunk_by(|one, other| !is_context(one) && !is_context(other)) {
            if let [DiffLine { old: Some(old), new: Some(new), .. }] = group {
                self.push(*new, RowKind::Code(Code::context(*old, *new)));
                at = new + 1;
                continue;
            }
            let run = Some(self.runs.len() as u32);
            let [old, new] = [Side::Old, Side::New].map(|side| -> Vec<_> {
                let line = |line: &DiffLine| {
                    let index = if side == Side::Old { line.old } else { line.new }?;
                    let seen = line.seen.map(|seen| just_marked.unwrap_or(seen));
                    Some(Line { side, index, run, seen })
                };
                group.iter().filter_map(line).collect()
            });
            // A run with moved lines is not paired up side by side, since their counterparts are
            // elsewhere.
            let split = split.filter(|_| !old.iter().chain(&new).any(|it| section.has_moved(*it)));
            for [in_old, in_new] in pair_lines(split, &old, &new) {
                let (old, new) = (&old[in_old], &new[in_new]);
                for row in 0..old.len().max(new.len()) {
                    let code = Code { old: old.get(row).copied(), new: new.get(row).copied() };
                    self.push(at, RowKind::Code(code));
                    at += u32::from(code.new.is_some());
                }
            }
            let span = |lines: Vec<Line>| {
                lines.first().map_or(0..0, |first| first.index..first.index + lines.len() as u32)
            };
            self.runs.push(Run { lines: [old, new].map(span), words: OnceLock::new() });
        }
    }

    fn fold_seen_rows(&mut self, from: usize) {
        let rows = self.rows.split_off(from);
        let is_far = |row: usize| {
            !rows[row.saturating_sub(NEAR)..rows.len().min(row + NEAR + 1)]
                .iter()
                .any(Row::is_unseen)
        };
        let mut start = 0;
        while start < rows.len() {
            let far = (start..rows.len()).take_while(|row| is_far(*row)).count();
            let taken = &rows[start..start + far.max(1)];
            if far >= MIN_ROWS_TO_FOLD {
                self.push(taken[0].at, RowKind::SeenRows(far));
            } else {
                self.rows.extend_from_slice(taken);
            }
            start += taken.len();
        }
    }

    /// Adds a row for each comment, under the comment's last line or under the row that hides that
    /// line.
    fn add_comments(&mut self, section: &FileSection, preamble: usize) {
        let comments = section.comments.iter().enumerate();
        let mut places: Vec<_> = comments
            .map(|(index, comment)| {
                let is_it = |row: &Row| {
                    row.has(|line| {
                        line.side == Side::Old && Some(line.index) == comment.deleted_line
                    })
                };
                let on_deleted =
                    comment.deleted_line.and_then(|_| self.rows.iter().position(is_it));
                let on_new = || comment.new_lines().map(|lines| self.row_of(*lines.end()));
                (on_deleted.or_else(on_new).unwrap_or(0).max(preamble - 1), index)
            })
            .collect();
        places.sort_unstable();
        self.comments = vec![0; places.len()];
        for (earlier, (above, index)) in places.iter().enumerate() {
            self.comments[*index] = above + 1 + earlier;
        }
        for (above, index) in places.into_iter().rev() {
            let at = self.rows[above].at;
            self.rows.insert(above + 1, Row { at, kind: RowKind::Comment(index) });
            for rows in self.hunks.iter_mut().filter(|rows| rows.end > above) {
                *rows = rows.start + usize::from(rows.start > above)..rows.end + 1;
            }
        }
    }
}

/// Splits a run into groups of old and new lines that start on the same row. Side by side, an old
/// line is put opposite the new line that it became; otherwise all the old lines come first.
fn pair_lines(split: Option<&FileDiff>, old: &[Line], new: &[Line]) -> Vec<Stretch> {
    let Some(diff) = split else { return vec![[0..old.len(), 0..0], [0..0, 0..new.len()]] };
    if old.len() == new.len() || diff.new.line_count() > MAX_LINES_TO_PAIR {
        return vec![[0..old.len(), 0..new.len()]];
    }
    let [old, new] = [(&diff.old, old), (&diff.new, new)].map(|(text, lines)| -> Vec<_> {
        lines.iter().map(|line| text.line(line.index as usize)).collect()
    });
    stretches(&old, &new)
}
