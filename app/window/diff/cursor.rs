//! Moves the diff's cursor, folds and unfolds what it is on, and selects lines.

use std::ops::{Range, RangeInclusive};

use super::action::{GapEnd, Movement, SelectionUnit};
use super::rows::{Line, Row, RowKind, Side};
use super::scroll::{END_HEIGHT, FILE_HEIGHT, Position};
use super::section::{FileSection, HunkSeen};
use super::state::DiffPane;
use super::word_diff::words;

/// The number of hidden lines that one request for more context reveals.
pub const CONTEXT_STEP: u32 = 20;

/// One end of a selection: a row, and a byte offset in that row's line.
pub(super) type End = (usize, usize);

/// The selected text in one file of the diff, from where the selection began to where it ends.
#[derive(Clone, Copy, Debug)]
pub(super) struct Selection {
    pub(super) file: usize,
    pub(super) from: End,
    pub(super) to: End,
    pub(super) takes_whole_lines: bool,
}

impl Selection {
    pub fn ends(self) -> [Position; 2] {
        [self.from, self.to].map(|(row, _)| Position { file: self.file, row })
    }

    pub fn moved_to(self, [from, to]: [Position; 2]) -> Option<Self> {
        let moved = Self {
            file: from.file,
            from: (from.row, self.from.1),
            to: (to.row, self.to.1),
            ..self
        };
        (from.file == to.file).then_some(moved)
    }

    pub(super) fn is_empty(self) -> bool {
        self.from == self.to && !self.takes_whole_lines
    }

    pub(super) fn rows(self) -> RangeInclusive<usize> {
        self.from.0.min(self.to.0)..=self.from.0.max(self.to.0)
    }

    pub(super) fn bytes(self, row: usize) -> Range<usize> {
        let (first, last) = (self.from.min(self.to), self.from.max(self.to));
        let byte = |end: End, otherwise| {
            if row == end.0 && !self.takes_whole_lines { end.1 } else { otherwise }
        };
        byte(first, 0)..byte(last, usize::MAX)
    }
}

/// A place that the cursor can step to: one hunk of a file, or the whole file if `hunk` is none.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Stop {
    pub file: usize,
    pub hunk: Option<usize>,
}

impl DiffPane {
    pub fn section(&self) -> Option<&FileSection> {
        self.sections.get(self.cursor.file)
    }

    /// The hunk that the cursor is in.
    pub fn hunk(&self) -> Option<usize> {
        self.section()?.layout().hunk_at(self.cursor.row)
    }

    pub(super) fn point(&mut self, position: Position) {
        if self.row(position).is_some() {
            self.cursor = position;
            self.selection = None;
        }
    }

    pub(super) fn step(&mut self, step: Movement) {
        let next = match step {
            Movement::Up => self.before(self.cursor),
            Movement::Down => self.after(self.cursor),
            Movement::Start => Some(Position::default()),
            Movement::End => self.last_of(self.sections.len().saturating_sub(1)),
            Movement::PageUp => return self.turn_page(-self.page(), Movement::Start),
            Movement::PageDown => return self.turn_page(self.page(), Movement::End),
        };
        self.cursor = next.unwrap_or(self.cursor);
        self.bring_into_view(self.cursor);
        if self.after(self.cursor).is_none() {
            self.scroll(END_HEIGHT);
        }
    }

    fn turn_page(&mut self, down: f32, at_the_end: Movement) {
        let (before, cursor) = ((self.top, self.scrolled_off), self.placed(self.cursor));
        self.scroll_by_page(down);
        if before == (self.top, self.scrolled_off) {
            return self.step(at_the_end);
        }
        let height = cursor.map_or(0.0, |cursor| cursor.top);
        if let Some(row) = self.rows_in_view().iter().find(|row| row.bottom > height) {
            self.cursor = row.position;
        }
        self.keep_cursor_in_view();
    }

    /// The places in a file that the cursor can step to, with their positions: one for each hunk,
    /// or a single one for the whole file if it shows no hunks.
    fn stops_in(&self, file: usize) -> Vec<(Position, Stop)> {
        let hunks = self.sections[file].layout().hunks.iter().enumerate();
        let stop = |row, hunk| (Position { file, row }, Stop { file, hunk });
        let stops: Vec<_> = hunks.map(|(hunk, rows)| stop(rows.start, Some(hunk))).collect();
        if stops.is_empty() { vec![stop(0, None)] } else { stops }
    }

    pub(super) fn next_hunk(&mut self) {
        let mut stops =
            (self.cursor.file..self.sections.len()).flat_map(|file| self.stops_in(file));
        if let Some((_, stop)) = stops.find(|(start, _)| *start > self.cursor) {
            self.go_to(stop);
        }
    }

    pub(super) fn previous_hunk(&mut self) {
        let Some(section) = self.section() else { return };
        let own_start = self.hunk().map(|hunk| section.layout().hunks[hunk].start);
        let from = Position { row: own_start.unwrap_or(self.cursor.row), ..self.cursor };
        let mut stops = (0..=from.file).flat_map(|file| self.stops_in(file));
        if let Some((_, stop)) = stops.rfind(|(start, _)| *start < from) {
            self.go_to(stop);
        }
    }

    pub(super) fn go_to_file(&mut self, file: usize) {
        if file < self.sections.len() {
            self.point(Position { file, row: 0 });
            self.jump(self.cursor, 0.0);
        }
    }

    /// Moves the cursor to the first unseen or changed line of a hunk, or to a file's heading, and
    /// scrolls only if necessary.
    pub(super) fn go_to(&mut self, stop: Stop) {
        self.go_to_stop(stop, false);
    }

    /// Like [`Self::go_to`], but with `to_top` the stop always goes to the top of the view.
    pub(super) fn go_to_stop(&mut self, Stop { file, hunk }: Stop, to_top: bool) {
        if hunk.is_some() && self.sections[file].is_folded() {
            self.change_file(file, |section| section.folds.is_folded = Some(false));
        }
        let layout = self.sections[file].layout();
        let rows = hunk.map_or(0..layout.rows.len(), |hunk| layout.hunks[hunk].clone());
        let first = |holds: fn(&Row) -> bool| rows.clone().find(|row| holds(&layout.rows[*row]));
        let line = first(Row::is_unseen).or_else(|| first(Row::is_changed));
        let at = |row| Position { file, row };
        let start =
            if hunk == Some(0) && rows.start <= 1 + layout.notes.len() { 0 } else { rows.start };
        self.point(at(line.filter(|_| hunk.is_some()).unwrap_or(rows.start)));
        if to_top || !self.is_in_full_view(at(start)) || !self.is_in_full_view(at(rows.end - 1)) {
            self.jump(at(start), if start == 0 { 0.0 } else { FILE_HEIGHT });
        }
        self.scroll_into_context(self.cursor);
        self.pan = 0.0;
    }

    pub(super) fn change_file(&mut self, file: usize, change: impl FnOnce(&mut FileSection)) {
        self.rearrange(|pane| {
            change(&mut pane.sections[file]);
            pane.sections[file].forget_layout();
        });
    }

    /// Applies `change`, which folds or unfolds something, while the row `heading` stays still on
    /// the screen. If that row had scrolled out of view, it is brought back first.
    pub(super) fn refold(&mut self, heading: usize, change: impl FnOnce(&mut FileSection)) {
        let heading = Position { row: heading, ..self.cursor };
        self.point(heading);
        self.bring_into_view(heading);
        self.rearrange_around(self.placed(heading), |pane| {
            change(&mut pane.sections[heading.file]);
            pane.sections[heading.file].forget_layout();
        });
    }

    pub(super) fn open(&mut self) {
        let (Some(section), Some(row)) = (self.section(), self.row(self.cursor)) else { return };
        match (row.kind.clone(), self.hunk()) {
            (RowKind::Fold(fold), _) => {
                self.refold(self.cursor.row, |section| section.toggle_fold(&fold))
            }
            (RowKind::Code(_), _) if let Some(line) = self.long_line() => {
                self.change_file(self.cursor.file, |section| {
                    let unfolded = &mut section.folds.unfolded[line.side as usize];
                    if !unfolded.remove(&line.index) {
                        unfolded.insert(line.index);
                    }
                });
            }
            (
                RowKind::File | RowKind::Note(_) | RowKind::Package(_) | RowKind::MorePackages(_),
                _,
            ) => {
                self.refold(0, |section| section.set_folded(!section.is_folded()));
            }
            (RowKind::SeenRows(_), Some(hunk)) => {
                self.change_file(self.cursor.file, |section| section.set_hunk_opened(hunk, true));
            }
            (_, Some(hunk)) if section.hunk_seen(hunk) == HunkSeen::Yes => {
                let (heading, opens) =
                    (section.layout().hunks[hunk].start, section.is_hunk_folded(hunk));
                self.refold(heading, |section| section.set_hunk_opened(hunk, opens));
            }
            (RowKind::Break { hunk: Some(_), .. }, _) => self.reveal(GapEnd::Last),
            (RowKind::Break { hunk: None, .. }, _) => self.reveal(GapEnd::First),
            _ => {}
        }
    }

    /// The cursor's line, if it is too long to be shown at once.
    pub(super) fn long_line(&self) -> Option<Line> {
        self.line_at(self.cursor).filter(|line| self.sections[self.cursor.file].is_long(*line))
    }

    /// Reveals some or all of the hidden lines at the cursor, without moving the rows above them.
    pub(super) fn reveal(&mut self, end: GapEnd) {
        let Some(&Row { at, kind: RowKind::Break { hidden, .. } }) = self.row(self.cursor) else {
            return;
        };
        let step = hidden.min(CONTEXT_STEP);
        let lines = match end {
            GapEnd::First => at..at + step,
            GapEnd::Last => at + hidden - step..at + hidden,
            GapEnd::All => at..at + hidden,
        };
        let (file, above) = (self.cursor.file, self.before(self.cursor));
        let held = above.and_then(|above| self.placed(above)).or(self.placed(self.cursor));
        self.rearrange_around(held, |pane| pane.sections[file].reveal(lines.clone()));
        let rest = if end == GapEnd::First { lines.end } else { at };
        self.cursor.row = self.sections[file].layout().row_of(rest);
        self.keep_cursor_in_view();
        self.search_again();
    }

    /// Shows more context lines above and below the visible lines around the cursor.
    pub(super) fn more_context(&mut self) {
        let Some(section) = self.section() else { return };
        let rows = &section.layout().rows;
        let hidden = |row: &Row| match row.kind {
            RowKind::Break { hidden: hidden @ 1.., .. } => Some(row.at..row.at + hidden),
            _ => None,
        };
        let (above, below) = rows.split_at(self.cursor.row + 1);
        let (above, below) = (above.iter().rev().find_map(hidden), below.iter().find_map(hidden));
        self.change_file(self.cursor.file, |section| {
            if let Some(gap) = above {
                section.reveal(gap.end.saturating_sub(CONTEXT_STEP).max(gap.start)..gap.end);
            }
            if let Some(gap) = below {
                section.reveal(gap.start..gap.end.min(gap.start + CONTEXT_STEP));
            }
        });
        self.search_again();
    }

    /// Shows the cursor's whole file, or goes back to the hunks alone.
    pub(super) fn whole_file(&mut self) {
        let Some(text) = self.section().and_then(|section| section.text(Side::New)) else {
            return;
        };
        let all = 0..text.line_count() as u32;
        self.change_file(self.cursor.file, |section| {
            if section.folds.revealed.contains(&all) {
                return section.folds.revealed.clear();
            }
            section.set_folded(false);
            section.open_every_hunk();
            section.reveal(all);
        });
        self.search_again();
    }

    pub fn has_selection(&self) -> bool {
        self.selection.is_some_and(|selection| !selection.is_empty())
    }

    pub fn selected_bytes(&self, position: Position, side: Side) -> Option<Range<usize>> {
        let selection = self.selection.filter(|selection| !selection.is_empty())?;
        let is_on_side = side == self.side || !self.sections[position.file].is_split();
        let is_inside = selection.file == position.file && selection.rows().contains(&position.row);
        (is_on_side && is_inside).then(|| selection.bytes(position.row))
    }

    /// The side of the diff that the cursor is on. This is the side that the user chose, unless
    /// nothing is selected and the cursor's row has a line only on the other side.
    pub fn cursor_side(&self) -> Side {
        let code = self.row(self.cursor).and_then(Row::code).filter(|_| !self.has_selection());
        match code.map(|code| (code.old, code.new)) {
            Some((_, None)) => Side::Old,
            Some((None, _)) => Side::New,
            _ => self.side,
        }
    }

    pub(super) fn line_at(&self, position: Position) -> Option<Line> {
        let code = self.row(position)?.code()?;
        self.sections[position.file].line_on(code, self.cursor_side())
    }

    pub(super) fn select(
        &mut self,
        position: Position,
        side: Side,
        byte: usize,
        unit: SelectionUnit,
    ) {
        self.point(position);
        let Some(section) = self.section() else { return };
        if section.is_split() {
            self.side = side;
        }
        let mut bytes = byte..byte;
        if let Some(line) = self.line_at(position).filter(|_| unit == SelectionUnit::Word) {
            let text = self.sections[position.file].line_text(line.side, line.index);
            bytes = words(&text).take_while(|word| word.start <= byte).last().unwrap_or(bytes);
        }
        let Position { file, row } = self.cursor;
        let (from, to) = ((row, bytes.start), (row, bytes.end));
        self.selection =
            Some(Selection { file, from, to, takes_whole_lines: unit == SelectionUnit::Line });
    }

    pub(super) fn extend_to(&mut self, position: Position, byte: usize) {
        if self.selection.is_none() {
            self.select(self.cursor, self.cursor_side(), 0, SelectionUnit::Line);
        }
        let Some(mut selection) = self.selection else { return };
        let Some(last) = self.last_of(selection.file) else { return };
        selection.to = match position {
            _ if position.file < selection.file => (0, 0),
            _ if position > last => (last.row, usize::MAX),
            _ => (position.row, byte),
        };
        self.cursor = selection.ends()[1];
        self.selection = Some(selection);
    }

    pub(super) fn extend_by(&mut self, step: Movement) {
        if !self.has_selection() {
            self.select(self.cursor, self.cursor_side(), 0, SelectionUnit::Line);
        }
        self.step(step);
        self.extend_to(self.cursor, 0);
        self.bring_into_view(self.cursor);
    }

    pub(super) fn select_file(&mut self) {
        let Some(Position { file, row }) = self.last_of(self.cursor.file) else { return };
        self.selection =
            Some(Selection { file, from: (0, 0), to: (row, 0), takes_whole_lines: true });
    }

    /// The selected rows, or the cursor's row if nothing is selected.
    pub(super) fn chosen_rows(&self) -> Vec<Position> {
        match self.selection.filter(|selection| !selection.is_empty()) {
            Some(it) => it.rows().map(|row| Position { file: it.file, row }).collect(),
            None => vec![self.cursor],
        }
    }

    /// The selected code, or that of the cursor's row, without line numbers or `+` and `-` signs.
    pub(super) fn chosen_text(&self) -> Option<String> {
        let text_of = |position: Position| {
            let line = self.line_at(position)?;
            let text = self.sections[position.file].line_text(line.side, line.index);
            let bytes = self.selected_bytes(position, self.side).unwrap_or(0..usize::MAX);
            let [start, end] = [bytes.start, bytes.end].map(|byte| text.floor_char_boundary(byte));
            Some(text[start..end].to_owned())
        };
        let lines: Vec<_> = self.chosen_rows().into_iter().filter_map(text_of).collect();
        (!lines.is_empty()).then(|| lines.join("\n"))
    }

    /// The range of selected lines in the new text, counted from zero. A deleted line counts as the
    /// new line that follows it.
    pub(super) fn chosen_lines(&self) -> Option<RangeInclusive<u32>> {
        let positions = self.chosen_rows();
        let text = self.sections.get(positions.first()?.file)?.text(Side::New)?;
        let last_line = (text.line_count() as u32).checked_sub(1)?;
        let rows = positions.iter().filter_map(|position| self.row(*position));
        let mut rows = rows.filter(|row| row.code().is_some());
        let first = rows.clone().next()?.at.min(last_line);
        let last = rows.rfind(|row| row.has(|line| line.side == Side::New));
        Some(first..=last.map_or(first, |row| row.at))
    }
}
