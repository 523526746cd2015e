//! Moving the cursor by rows, hunks and files, and unfolding what it meets.

use super::action::{GapEnd, Step};
use super::rows::{Row, RowKind, Side};
use super::scroll::Position;
use super::section::{HunkSeen, Section};
use super::state::ReviewPane;
use super::view::{END_HEIGHT, FILE_HEIGHT};

/// The lines that one request for more context adds.
pub const CONTEXT_STEP: u32 = 20;

/// A hunk of a file, or with none, the file as a whole.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Stop {
    pub file: usize,
    pub hunk: Option<usize>,
}

impl ReviewPane {
    pub fn section(&self) -> Option<&Section> {
        self.sections.get(self.cursor.file)
    }

    /// The one that the cursor is in.
    pub fn hunk(&self) -> Option<usize> {
        self.section()?.layout().hunk_at(self.cursor.row)
    }

    pub(super) fn point(&mut self, position: Position) {
        if self.row(position).is_some() {
            (self.cursor, self.selection) = (position, None);
        }
    }

    pub(super) fn step(&mut self, step: Step) {
        let next = match step {
            Step::Up => self.before(self.cursor),
            Step::Down => self.after(self.cursor),
            Step::Start => Some(Position::default()),
            Step::End => self.last_of(self.sections.len().saturating_sub(1)),
            Step::PageUp => return self.turn_page(-self.page(), Step::Start),
            Step::PageDown => return self.turn_page(self.page(), Step::End),
        };
        self.cursor = next.unwrap_or(self.cursor);
        self.bring_into_view(self.cursor);
        if self.after(self.cursor).is_none() {
            self.scroll(END_HEIGHT);
        }
    }

    fn turn_page(&mut self, down: f32, at_the_end: Step) {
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

    /// The hunks of a file that is open, and any other file as a whole.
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

    /// The cursor goes to the first line that needs reading. The view moves only if it must.
    pub(super) fn go_to(&mut self, Stop { file, hunk }: Stop) {
        if hunk.is_some() && self.sections[file].is_folded() {
            self.change_file(file, |section| section.folds.is_folded = Some(false));
        }
        let layout = self.sections[file].layout();
        let rows = hunk.map_or(0..layout.rows.len(), |hunk| layout.hunks[hunk].clone());
        let first = |holds: fn(&Row) -> bool| rows.clone().find(|row| holds(&layout.rows[*row]));
        let line =
            first(Row::is_unseen).or_else(|| first(|row| row.has(|line| line.run.is_some())));
        let at = |row| Position { file, row };
        let start =
            if hunk == Some(0) && rows.start <= 1 + layout.notes.len() { 0 } else { rows.start };
        self.point(at(line.filter(|_| hunk.is_some()).unwrap_or(rows.start)));
        if !self.is_in_full_view(at(start)) || !self.is_in_full_view(at(rows.end - 1)) {
            self.jump(at(start), if start == 0 { 0.0 } else { FILE_HEIGHT });
        }
        self.bring_to_middle(self.cursor);
        self.pan = 0.0;
    }

    pub(super) fn change_file(&mut self, file: usize, change: impl FnOnce(&mut Section)) {
        self.rearrange(|pane| {
            change(&mut pane.sections[file]);
            pane.sections[file].forget_layout();
        });
    }

    /// Holds the heading of what folds or unfolds, or brings it back if it had scrolled off.
    pub(super) fn refold(&mut self, heading: usize, change: impl FnOnce(&mut Section)) {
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
            (RowKind::File | RowKind::Note(_), _) => {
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

    /// The row on the side that the lines join stays where it is.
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
    }

    /// Widens the run of lines that the cursor is in, at both ends.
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
    }

    /// Or goes back to the hunks alone.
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
    }
}
