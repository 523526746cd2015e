//! Selected code, which lies within one file and, side by side, within one side.

use std::ops::{Range, RangeInclusive};

use super::action::Step;
use super::cursor::{Grain, Selection};
use super::rows::{Line, Row, Side};
use super::scroll::Position;
use super::state::ReviewPane;
use super::word_diff::words;

impl ReviewPane {
    pub fn has_selection(&self) -> bool {
        self.selection.is_some_and(|selection| !selection.is_empty())
    }

    pub fn selected_bytes(&self, position: Position, side: Side) -> Option<Range<usize>> {
        let selection = self.selection.filter(|selection| !selection.is_empty())?;
        let is_on_side = side == self.side || !self.sections[position.file].is_split();
        let is_inside = selection.file == position.file && selection.rows().contains(&position.row);
        (is_on_side && is_inside).then(|| selection.bytes(position.row))
    }

    /// The chosen side, unless the cursor is alone on a row that is empty there.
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

    pub(super) fn select(&mut self, position: Position, side: Side, byte: usize, grain: Grain) {
        self.point(position);
        let Some(section) = self.section() else { return };
        if section.is_split() {
            self.side = side;
        }
        let mut bytes = byte..byte;
        if let Some(line) = self.line_at(position).filter(|_| grain == Grain::Word) {
            let text = self.sections[position.file].line_text(line.side, line.index);
            bytes = words(&text).take_while(|word| word.start <= byte).last().unwrap_or(bytes);
        }
        let Position { file, row } = self.cursor;
        let (from, to) = ((row, bytes.start), (row, bytes.end));
        self.selection =
            Some(Selection { file, from, to, takes_whole_lines: grain == Grain::Line });
    }

    pub(super) fn extend_to(&mut self, position: Position, byte: usize) {
        if self.selection.is_none() {
            self.select(self.cursor, self.cursor_side(), 0, Grain::Line);
        }
        let Some(mut selection) = self.selection else { return };
        let Some(last) = self.last_of(selection.file) else { return };
        selection.to = match position {
            _ if position.file < selection.file => (0, 0),
            _ if position > last => (last.row, usize::MAX),
            _ => (position.row, byte),
        };
        (self.cursor, self.selection) = (selection.ends()[1], Some(selection));
    }

    pub(super) fn extend_by(&mut self, step: Step) {
        if !self.has_selection() {
            self.select(self.cursor, self.cursor_side(), 0, Grain::Line);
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

    /// The selected rows, or else the cursor's.
    pub(super) fn chosen_rows(&self) -> Vec<Position> {
        match self.selection.filter(|selection| !selection.is_empty()) {
            Some(it) => it.rows().map(|row| Position { file: it.file, row }).collect(),
            None => vec![self.cursor],
        }
    }

    /// The code itself, without numbers or signs.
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

    /// Those lines of the new text, from zero. A deleted line stands for the one that follows it.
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
