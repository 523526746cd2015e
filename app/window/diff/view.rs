//! Which rows are in view.
//!
//! The view hangs on a row, not on a distance from the start. So only the rows on screen are ever
//! measured, and what happens to the others moves nothing.

use super::rows::{Row, RowKind, Side};
use super::scroll::{Placed, Position};
use super::section::Section;
use super::state::ReviewPane;

pub const LINE_HEIGHT: f32 = 18.0;
pub const FILE_HEIGHT: f32 = 32.0;
const BREAK_HEIGHT: f32 = 26.0;
const NOTE_HEIGHT: f32 = 36.0;
/// The closing words under the last row.
pub const END_HEIGHT: f32 = 112.0;

impl ReviewPane {
    pub fn row(&self, Position { file, row }: Position) -> Option<&Row> {
        self.sections.get(file)?.layout().rows.get(row)
    }

    pub(super) fn after(&self, Position { file, row }: Position) -> Option<Position> {
        let next = [Position { file, row: row + 1 }, Position { file: file + 1, row: 0 }];
        next.into_iter().find(|next| self.row(*next).is_some())
    }

    pub(super) fn before(&self, Position { file, row }: Position) -> Option<Position> {
        match row.checked_sub(1) {
            Some(row) => Some(Position { file, row }),
            None => self.last_of(file.checked_sub(1)?),
        }
    }

    pub(super) fn last_of(&self, file: usize) -> Option<Position> {
        Some(Position { file, row: self.sections.get(file)?.layout().rows.len() - 1 })
    }

    pub fn wrap_at(&self, file: usize) -> Option<usize> {
        self.preferences.wraps.then(|| self.sections[file].grid(self.viewport).columns)
    }

    fn height_of(&self, position: Position) -> f32 {
        let Some(row) = self.row(position) else { return 0.0 };
        let section = &self.sections[position.file];
        match row.kind {
            RowKind::File => FILE_HEIGHT,
            RowKind::Note(_) => NOTE_HEIGHT,
            RowKind::Break { .. } | RowKind::SeenRows(_) => BREAK_HEIGHT,
            RowKind::Comment(index) => self.comment_height(section.comments[index].id()),
            RowKind::Code(code) => {
                let lines = section.sides().iter().filter_map(|side| section.line_on(code, *side));
                let wrap_at = self.wrap_at(position.file);
                let strips = lines.map(|line| section.shown(line).strips(wrap_at).len()).max();
                strips.unwrap_or(1) as f32 * LINE_HEIGHT
            }
        }
    }

    pub fn rows_in_view(&self) -> Vec<Placed> {
        let (mut rows, mut top) = (Vec::new(), -self.scrolled_off);
        let mut next = self.row(self.top).map(|_| self.top);
        while let Some(position) = next.filter(|_| top < self.viewport.height) {
            let bottom = top + self.height_of(position);
            rows.push(Placed { position, top, bottom });
            (top, next) = (bottom, self.after(position));
        }
        rows
    }

    pub(super) fn placed(&self, position: Position) -> Option<Placed> {
        self.rows_in_view().into_iter().find(|row| row.position == position)
    }

    /// Those that neither the edge nor the file's heading, which stays at the top, cuts.
    pub(super) fn rows_in_full_view(&self) -> Vec<Placed> {
        let mut rows = self.rows_in_view();
        rows.retain(|row| row.top >= clearance(row.position) && row.bottom <= self.viewport.height);
        rows
    }

    pub(super) fn is_in_full_view(&self, position: Position) -> bool {
        self.rows_in_full_view().iter().any(|row| row.position == position)
    }

    /// Scrolls so that a row begins that far down the view, as far as the rows above it allow.
    pub(super) fn put(&mut self, position: Position, top: f32) {
        (self.top, self.scrolled_off) = (position, -top);
        while self.scrolled_off < 0.0 {
            match self.before(self.top) {
                Some(above) => {
                    self.scrolled_off += self.height_of(above);
                    self.top = above;
                }
                None => self.scrolled_off = 0.0,
            }
        }
        while self.scrolled_off >= self.height_of(self.top) {
            let height = self.height_of(self.top);
            (self.top, self.scrolled_off) = match self.after(self.top) {
                Some(below) => (below, self.scrolled_off - height),
                None => return self.scrolled_off = 0.0,
            };
        }
    }

    /// The empty room under the closing words.
    fn slack(&self) -> f32 {
        let bottom = self.rows_in_view().last().map_or(0.0, |last| last.bottom);
        (self.viewport.height - bottom - END_HEIGHT).max(0.0)
    }

    /// Like [`Self::put`], but never past the end.
    pub(super) fn jump(&mut self, position: Position, top: f32) {
        self.put(position, top);
        self.put(self.top, self.slack() - self.scrolled_off);
    }

    /// Room at the end that a live edit has left is not taken back, which would be a jolt.
    pub(super) fn scroll(&mut self, down: f32) {
        let slack = self.slack();
        self.put(self.top, -self.scrolled_off - down);
        self.put(self.top, (self.slack() - slack).max(0.0) - self.scrolled_off);
    }

    /// Scrolls only as far as is needed.
    pub(super) fn bring_into_view(&mut self, position: Position) {
        if self.is_in_full_view(position) {
            return;
        }
        let is_above = position <= self.top
            || self.placed(position).is_some_and(|row| row.top < clearance(position));
        let at_bottom = self.viewport.height - self.height_of(position) - LINE_HEIGHT;
        self.jump(position, if is_above { 0.0 } else { at_bottom }.max(clearance(position)));
    }

    /// For a jump to somewhere new, which needs lines above it as well as below.
    pub(super) fn bring_to_middle(&mut self, position: Position) {
        if !self.is_in_full_view(position) {
            self.jump(position, self.viewport.height / 3.0);
        }
    }

    pub(super) fn page(&self) -> f32 {
        (self.viewport.height - FILE_HEIGHT - 3.0 * LINE_HEIGHT).max(LINE_HEIGHT)
    }

    /// Goes on a little, if that spares the first line from being cut by the heading.
    pub(super) fn scroll_by_page(&mut self, down: f32) {
        self.scroll(down);
        let first = self.rows_in_full_view().into_iter().find(|row| row.position.row > 0);
        if let Some(first) =
            first.filter(|first| first.position.file == self.top.file && self.top.row > 0)
        {
            self.scroll((first.top - FILE_HEIGHT) % LINE_HEIGHT);
        }
    }

    /// After scrolling, so that no key acts on something out of sight.
    pub(super) fn keep_cursor_in_view(&mut self) {
        let rows = self.rows_in_full_view();
        self.cursor = match (rows.first(), rows.last()) {
            (Some(first), Some(last)) => self.cursor.clamp(first.position, last.position),
            _ => self.top,
        };
    }

    /// Where the view begins and how much it holds, as shares of all rows.
    pub fn extent(&self, rows_in_view: usize) -> (f32, f32) {
        let rows = |files: &[Section]| files.iter().map(|it| it.row_estimate()).sum::<usize>();
        let all = rows(&self.sections).max(1) as f32;
        let above = rows(&self.sections[..self.top.file.min(self.sections.len())]) + self.top.row;
        (above as f32 / all, rows_in_view as f32 / all)
    }

    pub(super) fn scroll_to(&mut self, share: f32) {
        let all: usize = self.sections.iter().map(|section| section.row_estimate()).sum();
        let mut row = ((all as f32 * share) as usize).min(all.saturating_sub(1));
        for file in 0..self.sections.len() {
            match row.checked_sub(self.sections[file].row_estimate()) {
                Some(rest) => row = rest,
                None => {
                    let row = row.min(self.sections[file].layout().rows.len() - 1);
                    return self.jump(Position { file, row }, 0.0);
                }
            }
        }
    }

    /// No further than shows the end of the longest line in view.
    pub(super) fn pan_by(&mut self, cells: f32) {
        let mut most = 0;
        for Placed { position, .. } in self.rows_in_view() {
            let section = &self.sections[position.file];
            for line in self.row(position).and_then(Row::code).into_iter().flat_map(|it| it.lines())
            {
                let width = section.shown(line).cell_of(usize::MAX);
                most = most.max(width.saturating_sub(section.grid(self.viewport).columns));
            }
        }
        let most = if self.preferences.wraps { 0.0 } else { self.pan.max(most as f32) };
        self.pan = (self.pan + cells).clamp(0.0, most);
    }
}

impl Section {
    /// The columns of code that each row has.
    pub fn sides(&self) -> &'static [Side] {
        if self.is_split() { &[Side::Old, Side::New] } else { &[Side::New] }
    }
}

/// The room that a row must leave above it for its file's heading.
fn clearance(position: Position) -> f32 {
    if position.row == 0 { 0.0 } else { FILE_HEIGHT }
}
