//! Lets the user read a whole change with one key, which marks what has been shown as seen and then
//! scrolls to what has not.

use super::action::{DiffScope, Movement};
use super::cursor::Stop;
use super::scroll::{FILE_HEIGHT, Position};
use super::section::{FileSection, FileSeen};
use super::state::{DiffPane, Jump};
use crate::window::shell::services::Services;

/// The fewest rows of a hunk that must have been in view for reading to resume below them. With
/// fewer, the next step shows the hunk from its start.
const MIN_ROWS_TO_GO_ON: usize = 8;
/// The number of rows already read that stay in view when reading resumes inside a hunk.
const OVERLAP: usize = 2;

/// What [`super::action::DiffAction::ReadOn`] would do now.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum ReadOnStep {
    ShowRest,
    /// Marks the cursor's hunk, and the unseen ones after it that are wholly in view.
    MarkHunks(Vec<Stop>),
    MarkFile,
    /// Switches to the "Since I looked" scope, because the present scope cannot show the file's
    /// withdrawn lines.
    ShowWithdrawn,
    NextUnseen,
}

impl FileSection {
    /// Whether the file is unseen and is marked as a whole instead of hunk by hunk, because it has
    /// no unseen lines to show or is a folded generated file.
    fn is_read_as_a_whole(&self) -> bool {
        let Some(file) = self.file.as_ref().filter(|_| self.seen() != Some(FileSeen::Yes)) else {
            return false;
        };
        if self.overview().has_unseen {
            self.is_generated() && self.is_folded()
        } else {
            self.awaits_lines() || file.shows_all_unseen()
        }
    }

    /// The hunks that need reading, in order. None stands for the file as a whole.
    fn unseen_stops(&self) -> Vec<Option<usize>> {
        if self.is_read_as_a_whole() {
            return vec![None];
        }
        let hunks = 0..self.hunks().len();
        hunks.filter(|hunk| self.hunk_seen(*hunk).needs_reading()).map(Some).collect()
    }

    fn hides_withdrawn(&self) -> bool {
        self.file.as_ref().is_some_and(|file| file.hides_withdrawn())
    }

    pub fn has_nothing_to_read(&self) -> bool {
        !self.overview().has_unseen && !self.is_read_as_a_whole()
    }
}

impl DiffPane {
    pub fn has_unseen_in_scope(&self) -> bool {
        !self.sections.iter().all(FileSection::has_nothing_to_read)
    }

    /// The next unseen hunk or file after the cursor, wrapping round to the start of the diff.
    fn next_stop(&self) -> Option<Stop> {
        let (own, layout) = (self.cursor.file, self.section()?.layout());
        let stops = |file: usize| {
            self.sections[file].unseen_stops().into_iter().map(move |hunk| Stop { file, hunk })
        };
        let is_ahead = |stop: &Stop| {
            let rows = stop.hunk.map(|hunk| layout.hunks.get(hunk));
            rows.is_some_and(|rows| rows.is_none_or(|rows| rows.start > self.cursor.row))
        };
        let others = (own + 1..self.sections.len()).chain(0..=own);
        stops(own).find(is_ahead).or_else(|| others.flat_map(stops).next())
    }

    pub(super) fn next_unseen(&mut self, services: &mut Services) {
        match self.next_stop() {
            Some(stop) => self.go_to(stop),
            None => services.show_message("Nothing here is unseen"),
        }
    }

    pub(super) fn go_to_first_unseen(&mut self) {
        self.go_to_file(0);
        let is_there = self.section().is_some_and(FileSection::is_read_as_a_whole);
        if let Some(stop) = self.next_stop().filter(|_| !is_there) {
            self.go_to(stop);
        }
    }

    /// Returns the unseen hunks, from the cursor onwards, whose last row is in view. Also returns
    /// the unseen hunk that the bottom edge cuts, if any, with the number of its rows above that
    /// edge. The search stops at a file that is marked as a whole.
    pub(super) fn hunks_in_view(&self) -> (Vec<Stop>, Option<(Stop, usize)>) {
        let (mut whole, mut part) = (Vec::new(), None);
        let rows = self.rows_in_view().into_iter();
        let rows =
            rows.filter(|it| it.position >= self.cursor && it.bottom <= self.viewport.height);
        for Position { file, row } in rows.map(|row| row.position) {
            let (section, layout) = (&self.sections[file], self.sections[file].layout());
            if section.is_read_as_a_whole() {
                break;
            }
            if let Some(hunk) =
                layout.hunk_at(row).filter(|it| section.hunk_seen(*it).needs_reading())
            {
                let (stop, rows) = (Stop { file, hunk: Some(hunk) }, &layout.hunks[hunk]);
                part = (row + 1 < rows.end).then_some((stop, row + 1 - rows.start));
                whole.extend(part.is_none().then_some(stop));
            }
        }
        (whole, part)
    }

    pub fn read_on_step(&self) -> ReadOnStep {
        let Some(section) = self.section() else { return ReadOnStep::NextUnseen };
        match self.hunk() {
            Some(hunk) if section.hunk_seen(hunk).needs_reading() => match self.hunks_in_view().0 {
                stops if stops.is_empty() => ReadOnStep::ShowRest,
                stops => ReadOnStep::MarkHunks(stops),
            },
            _ if !section.is_read_as_a_whole() => ReadOnStep::NextUnseen,
            _ if section.hides_withdrawn() && self.scope != DiffScope::SinceSeen => {
                ReadOnStep::ShowWithdrawn
            }
            _ if section.awaits_lines() || section.awaits_image() && !section.is_folded() => {
                ReadOnStep::NextUnseen
            }
            _ => ReadOnStep::MarkFile,
        }
    }

    pub(super) fn read_on(&mut self, services: &mut Services) {
        match self.read_on_step() {
            ReadOnStep::ShowRest => self.show_rest(),
            ReadOnStep::MarkHunks(stops) => self.mark_and_go_on(&stops, services),
            ReadOnStep::MarkFile => {
                self.mark_and_go_on(&[Stop { file: self.cursor.file, hunk: None }], services);
            }
            ReadOnStep::ShowWithdrawn => {
                let path = self.sections[self.cursor.file].path.clone();
                self.set_scope(DiffScope::SinceSeen, services);
                self.pending_jump = Some(Jump::File(path));
            }
            ReadOnStep::NextUnseen => self.next_unseen(services),
        }
    }

    fn mark_and_go_on(&mut self, stops: &[Stop], services: &mut Services) {
        let (_, part) = self.hunks_in_view();
        if !self.mark(stops, true, services) {
            return;
        }
        let Some(next) = self.next_stop() else {
            self.jump(self.top, -self.scrolled_off);
            return self.step(Movement::End);
        };
        self.go_to_stop(next, true);
        if let Some((Stop { file, hunk: Some(hunk) }, rows)) = part.filter(|it| it.0 == next)
            && rows >= MIN_ROWS_TO_GO_ON
        {
            let row = self.sections[file].layout().hunks[hunk].start + rows;
            self.point(Position { file, row });
            self.jump(Position { file, row: row - OVERLAP }, FILE_HEIGHT);
        }
    }

    fn show_rest(&mut self) {
        let Some((section, hunk)) = self.section().zip(self.hunk()) else { return };
        let rows = &section.layout().hunks[hunk];
        let [first, last] = [rows.start, rows.end - 1].map(|row| Position { row, ..self.cursor });
        self.scroll_by_page(self.page());
        self.keep_cursor_in_view();
        self.cursor = self.cursor.clamp(first, last);
    }
}
