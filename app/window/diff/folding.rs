//! Folds a file's moved, reformatted and repeated lines into rows that stand for them.

use std::ops::Range;

use repobs_core::{
    BlockKind, ChangedBlock, ChangedFile, Changes, Foldable, LineKind, OtherEnd, Repeat, counted,
};

use super::action::DiffAction;
use super::glyphs::spelled_out;
use super::jumps::Target;
use super::rows::{Layout, Line, Row, RowKind, Side};
use super::section::{FileSection, short_text};
use super::state::DiffPane;
use super::word_diff::changed_words;
use crate::window::shell::action::{Action, Command};
use crate::window::shell::services::Services;

/// The most places that are listed in the menu of a repeated change.
const PLACES_IN_MENU: usize = 200;

/// A row that stands for moved, reformatted or repeated lines. While the fold is open, those lines
/// are shown below it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Fold {
    pub what: Folded,
    /// The first of the changed lines that the fold represents.
    pub first: Line,
    /// How many changed lines the fold represents.
    pub lines: u32,
    pub is_unseen: bool,
    pub is_open: bool,
}

/// What a fold stands for: a block of moved or reformatted lines, or a repeated hunk.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Folded {
    /// A block of moved or reformatted lines, by its index among the blocks on the same side as
    /// [`Fold::first`].
    Block(usize),
    /// A hunk whose change is repeated elsewhere, by its index in the file.
    Repeat(usize),
}

impl Side {
    pub fn other(self) -> Self {
        if self == Self::Old { Self::New } else { Self::Old }
    }
}

impl FileSection {
    fn foldable(&self) -> Option<&Foldable> {
        self.file.as_ref().filter(|_| self.preferences.folds)?.foldable.as_deref()
    }

    fn block_at(&self, line: Line) -> Option<(usize, &ChangedBlock)> {
        let blocks = &self.foldable()?.blocks[line.side as usize];
        let index = blocks.partition_point(|block| block.lines.end <= line.index);
        Some((index, blocks.get(index).filter(|block| block.lines.contains(&line.index))?))
    }

    pub(super) fn has_moved(&self, line: Line) -> bool {
        self.block_at(line).is_some_and(|(_, it)| matches!(it.kind, BlockKind::Moved { .. }))
    }

    pub(super) fn repeat(&self, hunk: usize) -> Option<&Repeat> {
        let repeats = &self.foldable()?.repeats;
        repeats.binary_search_by_key(&hunk, |repeat| repeat.hunk).ok().map(|at| &repeats[at])
    }

    /// Whether a hunk is a repeated change whose lines are shown, so that reading it counts as
    /// reading all the other copies.
    pub(super) fn shows_repeat(&self, hunk: usize) -> bool {
        self.repeat(hunk).is_some_and(|it| it.is_first || self.is_unfolded(&self.hunk_lines(hunk)))
    }

    fn hunk_lines(&self, hunk: usize) -> [Range<u32>; 2] {
        let hunk = &self.hunks()[hunk];
        [&hunk.old, &hunk.new].map(|lines| lines.start as u32..lines.end as u32)
    }

    /// The lines of the old and the new text that a fold covers.
    pub(super) fn lines_of(&self, fold: &Fold) -> [Range<u32>; 2] {
        match (fold.what, self.block_at(fold.first)) {
            (Folded::Repeat(hunk), _) => self.hunk_lines(hunk),
            (Folded::Block(_), block) => {
                block.map(|(_, it)| sides_of(fold.first.side, it)).unwrap_or_default()
            }
        }
    }

    /// Whether the user unfolded some of these lines, or a flag or an open comment is on one.
    fn is_unfolded(&self, lines: &[Range<u32>; 2]) -> bool {
        let [old, new] = lines;
        let is_flagged =
            self.flags.iter().filter_map(|flag| flag.line).any(|(kind, line)| {
                if kind == LineKind::Deleted { old } else { new }.contains(&line)
            });
        let is_commented = self.comments.iter().filter(|it| it.is_open()).any(|comment| {
            comment.deleted_line.is_some_and(|line| old.contains(&line))
                || comment
                    .new_lines()
                    .is_some_and(|own| *own.start() < new.end && new.start <= *own.end())
        });
        let mut unfolded = self.folds.unfolded.iter().zip(lines);
        is_flagged
            || is_commented
            || unfolded.any(|(all, own)| all.range(own.clone()).next().is_some())
    }

    pub(super) fn toggle_fold(&mut self, fold: &Fold) {
        for (side, lines) in self.lines_of(fold).into_iter().enumerate() {
            self.folds.unfolded[side].retain(|line| !lines.contains(line));
        }
        if !fold.is_open {
            self.folds.unfolded[fold.first.side as usize].insert(fold.first.index);
        }
    }

    /// Opens any fold over a line of a hunk, and switches Markdown to source, so that the line
    /// itself is shown.
    pub(super) fn uncover(&mut self, side: Side, line: u32) {
        self.folds.unfolded[side as usize].insert(line);
        self.folds.shows_source = Some(true);
    }

    fn other_end(&self, fold: &Fold) -> Option<&OtherEnd> {
        match &self.block_at(fold.first).filter(|_| matches!(fold.what, Folded::Block(_)))?.1.kind {
            BlockKind::Moved { other, .. } => Some(other),
            BlockKind::Reformatted(_) | BlockKind::Reindented(_) | BlockKind::Edited(_) => None,
        }
    }

    /// The text of a fold's row, and the label of its button if the fold leads to other places.
    pub fn fold_words(&self, fold: &Fold) -> (String, Option<&'static str>) {
        let lines = counted(fold.lines as usize, "line");
        let place = |path: &str, line: u32| {
            if path == self.file_path() {
                format!("line {}", line + 1)
            } else {
                format!("{}:{}", spelled_out(path), line + 1)
            }
        };
        if let Folded::Repeat(hunk) = fold.what {
            let Some(Repeat { places, is_first, .. }) = self.repeat(hunk) else {
                return (lines, None);
            };
            let words = if *is_first {
                format!(
                    "The same change is in {}, and is marked with this one",
                    counted(places.len() - 1, "more place")
                )
            } else {
                format!("The same change as at {}", place(&places[0].path, places[0].line))
            };
            return (words, Some("List the places"));
        }
        let Some((_, ChangedBlock { kind: BlockKind::Moved { other, indent }, .. })) =
            self.block_at(fold.first)
        else {
            return (format!("{lines} reformatted"), None);
        };
        let direction = if fold.first.side == Side::Old { "to" } else { "from" };
        let shift = match indent.unsigned_abs() as usize {
            0 => String::new(),
            columns => format!(
                ", indented {} {}",
                counted(columns, "column"),
                if *indent > 0 { "more" } else { "less" }
            ),
        };
        (
            format!("{lines} moved {direction} {}{shift}", place(&other.path, other.lines.start)),
            Some("Other end"),
        )
    }

    /// Stores the diffs of the files that hold the other version of lines which were both moved and
    /// edited, so that the changed words can be highlighted.
    pub(super) fn take_move_ends(&mut self, changes: &Changes, file: &ChangedFile) {
        let blocks = file.foldable.iter().flat_map(|foldable| foldable.blocks.iter().flatten());
        let ends = blocks.filter_map(edited_end);
        let diffs =
            ends.filter_map(|end| Some((end.path.clone(), changes.file(&end.path)?.diff.clone()?)));
        self.move_ends = diffs.collect();
    }

    /// The words in which a line differs from what it was before it moved, if it did move.
    pub(super) fn words_edited_in_move(&self, line: Line) -> Option<Vec<Range<usize>>> {
        let (_, block) = self.block_at(line)?;
        let end = edited_end(block)?;
        let other = self.move_ends.get(&end.path)?;
        let other = if line.side == Side::Old { &other.new } else { &other.old };
        let own = short_text(self.text(line.side)?, block.lines.clone())?;
        let [marks, _] = changed_words(&own, &short_text(other, end.lines.clone())?);
        marks.into_iter().nth((line.index - block.lines.start) as usize)
    }
}

fn edited_end(block: &ChangedBlock) -> Option<&OtherEnd> {
    match &block.kind {
        BlockKind::Edited(other) | BlockKind::Reindented(other) => Some(other),
        BlockKind::Moved { .. } | BlockKind::Reformatted(_) => None,
    }
}

/// The lines that a block of one side covers in the old and the new text.
fn sides_of(side: Side, block: &ChangedBlock) -> [Range<u32>; 2] {
    let other = if let BlockKind::Reformatted(other) = &block.kind { other.clone() } else { 0..0 };
    if side == Side::Old { [block.lines.clone(), other] } else { [other, block.lines.clone()] }
}

impl Layout {
    /// Adds folds for the moved, reformatted and repeated lines of a hunk, whose rows start at
    /// index `from`. The rows of a closed fold are removed.
    pub(super) fn fold_rows(&mut self, section: &FileSection, hunk: usize, from: usize) {
        if section.foldable().is_none() {
            return;
        }
        let rows = self.rows.split_off(from);
        if section.repeat(hunk).is_some() {
            let is_open = section.shows_repeat(hunk);
            self.push_fold(&rows, Folded::Repeat(hunk), is_open);
            if !is_open {
                return;
            }
        }
        let covered = |row: &Row| {
            let line = row.code()?.lines().next()?;
            let (_, block) = section.block_at(line)?;
            edited_end(block).is_none().then(|| sides_of(line.side, block))
        };
        for rows in rows.chunk_by(|row, next| covered(row) == covered(next)) {
            // Folding a single row would save no space.
            let block = first_changed(rows).and_then(|line| section.block_at(line));
            let folded = covered(&rows[0]).zip(block).filter(|_| rows.len() > 1);
            let is_open = folded.as_ref().is_none_or(|(lines, _)| section.is_unfolded(lines));
            if let Some((_, (index, _))) = folded {
                self.push_fold(rows, Folded::Block(index), is_open);
            }
            if is_open {
                self.rows.extend_from_slice(rows);
            }
        }
    }

    fn push_fold(&mut self, rows: &[Row], what: Folded, is_open: bool) {
        let Some(first) = first_changed(rows) else { return };
        let lines = changed_lines(rows).count() as u32;
        let fold = Fold { what, first, lines, is_unseen: rows.iter().any(Row::is_unseen), is_open };
        self.rows.push(Row { at: rows[0].at, kind: RowKind::Fold(fold) });
    }
}

fn changed_lines(rows: &[Row]) -> impl Iterator<Item = Line> {
    rows.iter().filter_map(Row::code).flat_map(|code| code.lines()).filter(|it| it.run.is_some())
}

fn first_changed(rows: &[Row]) -> Option<Line> {
    changed_lines(rows).next()
}

impl DiffPane {
    /// The fold that the cursor is on.
    pub fn fold(&self) -> Option<Fold> {
        if let RowKind::Fold(fold) = self.row(self.cursor)?.kind { Some(fold) } else { None }
    }

    /// The nearest fold at or above the cursor, within the cursor's hunk, that is a move or a
    /// repeated change and so has another place to go to.
    pub(super) fn linked_fold(&self) -> Option<Fold> {
        let (section, hunk) = self.section().zip(self.hunk())?;
        let (layout, cursor) = (section.layout(), self.cursor.row);
        section.foldable()?;
        (layout.hunks[hunk].start..=cursor).rev().find_map(|row| match layout.rows[row].kind {
            RowKind::Fold(fold)
                if matches!(fold.what, Folded::Repeat(_)) || section.other_end(&fold).is_some() =>
            {
                Some(fold)
            }
            _ => None,
        })
    }

    /// Goes to where the moved lines at the cursor came from or went to, or lists the places of a
    /// repeated change.
    pub(super) fn follow_fold(&mut self, services: &mut Services) {
        let Some((section, fold)) = self.section().zip(self.linked_fold()) else {
            return services.show_message("Nothing here moved or is repeated");
        };
        if let Some(OtherEnd { path, lines }) = section.other_end(&fold) {
            let line = Some((fold.first.side.other(), lines.start));
            return self.jump_to(Target { path: path.to_string(), line, word: None }, services);
        }
        let places = self.hunk().and_then(|hunk| section.repeat(hunk)).into_iter();
        let commands = places.flat_map(|it| it.places.iter().take(PLACES_IN_MENU)).map(|place| {
            let target = Target::line(&place.path, place.line);
            Command::new(
                format!("{}:{}", spelled_out(&place.path), place.line + 1),
                DiffAction::JumpTo(target).into(),
            )
        });
        services.then(Action::OpenChoices(commands.collect()));
    }
}
