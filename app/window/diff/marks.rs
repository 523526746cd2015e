//! Marking hunks and files as seen, and finding the next that is not.

use std::time::Duration;

use repobs_core::counted;

use super::action::{DiffAction, DiffScope, Movement};
use super::cursor::Stop;
use super::scroll::{FILE_HEIGHT, LINE_HEIGHT, PlacedRow, Position};
use super::section::{FileSection, FileSeen, HunkSeen, PendingMarks};
use super::state::{DiffPane, Jump};
use crate::window::shell::services::Services;

/// A key pressed this soon after a live edit was meant for the lines before it.
const TIME_TO_NOTICE: Duration = Duration::from_millis(400);

/// What [`DiffAction::ReadOn`] would do now.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum ReadOnStep {
    ShowRest,
    MarkHunk,
    MarkFile,
    /// Goes to the diff from the seen version, since this view cannot show what was removed.
    ShowWithdrawn,
    NextUnseen,
}

impl FileSection {
    /// Whether it is unseen, but has no lines to read or none worth it.
    fn is_taken_whole(&self) -> bool {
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
        if self.is_taken_whole() {
            return vec![None];
        }
        let hunks = 0..self.hunks().len();
        hunks.filter(|hunk| self.hunk_seen(*hunk).needs_reading()).map(Some).collect()
    }

    /// The row of an unseen line, in the hunk or else the file, that came behind the reader's back.
    fn first_edited_out_of_view(&self, hunk: Option<usize>) -> Option<usize> {
        let layout = self.layout();
        let mut rows = hunk.map_or(0..layout.rows.len(), |hunk| layout.hunks[hunk].clone());
        rows.find(|row| {
            layout.rows[*row].is_unseen() && self.edited_out_of_view.contains(&layout.rows[*row].at)
        })
    }

    fn hides_withdrawn(&self) -> bool {
        self.file.as_ref().is_some_and(|file| file.hides_withdrawn())
    }

    /// A narrower view may show no line of the task's whole change.
    pub fn is_markable(&self) -> bool {
        let file = self.file.as_ref().filter(|_| !self.awaits_lines());
        file.is_some_and(|file| file.shows_all_unseen() || self.overview().has_markable)
    }

    pub fn has_nothing_to_read(&self) -> bool {
        !self.overview().has_unseen && !self.is_taken_whole()
    }
}

impl DiffPane {
    pub fn has_unseen_in_view(&self) -> bool {
        !self.sections.iter().all(FileSection::has_nothing_to_read)
    }

    pub(super) fn notice_lines_in_view(&mut self) {
        if self.sections.iter().all(|section| section.edited_out_of_view.is_empty()) {
            return;
        }
        for PlacedRow { position, bottom, .. } in self.rows_in_view() {
            let at = self.row(position).filter(|row| row.code().is_some()).map(|row| row.at);
            if let Some(at) = at.filter(|_| bottom > FILE_HEIGHT) {
                self.sections[position.file].edited_out_of_view.remove(&at);
            }
        }
    }

    /// The first after the cursor, going round to the start.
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

    /// Returns whether there was one.
    pub(super) fn go_to_unseen(&mut self) -> bool {
        let next = self.next_stop();
        if let Some(stop) = next {
            self.go_to(stop);
        }
        next.is_some()
    }

    pub(super) fn go_to_first_unseen(&mut self) {
        self.go_to_file(0);
        let is_there = self.section().is_some_and(FileSection::is_taken_whole);
        if !is_there {
            self.go_to_unseen();
        }
    }

    pub(super) fn read_on_step(&self) -> ReadOnStep {
        let Some(section) = self.section() else { return ReadOnStep::NextUnseen };
        match self.hunk() {
            Some(hunk) if section.hunk_seen(hunk).needs_reading() => {
                let last = Position { row: section.layout().hunks[hunk].end - 1, ..self.cursor };
                let is_shown =
                    self.placed(last).is_some_and(|row| row.bottom <= self.viewport.height);
                if is_shown { ReadOnStep::MarkHunk } else { ReadOnStep::ShowRest }
            }
            _ if section.is_taken_whole()
                && section.hides_withdrawn()
                && self.scope != DiffScope::SinceSeen =>
            {
                ReadOnStep::ShowWithdrawn
            }
            _ if !section.awaits_lines() && section.is_taken_whole() => ReadOnStep::MarkFile,
            _ => ReadOnStep::NextUnseen,
        }
    }

    pub(super) fn read_on(&mut self, services: &mut Services) {
        let (read_on_step, hunk) = (self.read_on_step(), self.hunk());
        match (read_on_step, hunk) {
            (ReadOnStep::ShowRest, Some(hunk)) => self.show_rest_of(hunk),
            (ReadOnStep::MarkHunk | ReadOnStep::MarkFile, _) => {
                if self.mark(hunk.filter(|_| read_on_step == ReadOnStep::MarkHunk), true, services)
                {
                    self.jump(self.top, -self.scrolled_off);
                    if !self.go_to_unseen() {
                        self.step(Movement::End);
                    }
                }
            }
            (ReadOnStep::ShowWithdrawn, _) => {
                let path = self.sections[self.cursor.file].path.clone();
                self.set_scope(DiffScope::SinceSeen, services);
                self.pending_jump = Some(Jump::File(path));
            }
            _ => self.next_unseen(services),
        }
    }

    pub(super) fn next_unseen(&mut self, services: &mut Services) {
        if !self.go_to_unseen() {
            services.show_message("Nothing here is unseen");
        }
    }

    fn show_rest_of(&mut self, hunk: usize) {
        let rows = &self.sections[self.cursor.file].layout().hunks[hunk];
        let [first, last] = [rows.start, rows.end - 1].map(|row| Position { row, ..self.cursor });
        self.scroll_by_page(self.page());
        if let Some(row) = self.placed(last) {
            let spare = self.viewport.height - row.bottom - 2.0 * LINE_HEIGHT;
            self.scroll(-spare.max(0.0));
        }
        self.keep_cursor_in_view();
        self.cursor = self.cursor.clamp(first, last);
    }

    pub(super) fn toggle_hunk_seen(&mut self, services: &mut Services) {
        let Some((section, hunk)) = self.section().zip(self.hunk()) else {
            return self.toggle_file_seen(services);
        };
        match section.hunk_seen(hunk) {
            HunkSeen::Unmarkable => {
                services.show_message("These lines are no part of the task's change now")
            }
            seen => _ = self.mark(Some(hunk), seen != HunkSeen::Yes, services),
        }
    }

    pub(super) fn toggle_file_seen(&mut self, services: &mut Services) {
        let Some(section) = self.section() else { return };
        if section.is_markable() {
            self.mark(None, !section.has_nothing_to_read(), services);
        } else {
            services.show_message("This view shows nothing of the file that could be marked");
        }
    }

    /// Marks the cursor's file, or a hunk of it, just as it is drawn. Returns whether it did.
    fn mark(&mut self, hunk: Option<usize>, seen: bool, services: &mut Services) -> bool {
        let (Some(section), Some(changes)) = (self.section(), self.changes.answer()) else {
            return false;
        };
        let Some(file) = section.file.clone().filter(|_| !section.awaits_lines()) else {
            return false;
        };
        let now = services.clock;
        if seen && section.changed_at.is_some_and(|at| now < at + TIME_TO_NOTICE) {
            services.show_message("Not marked: the file changed just now");
            return false;
        }
        if let Some(row) = section.first_edited_out_of_view(hunk).filter(|_| seen) {
            services.show_message("Not marked: these lines changed out of sight while you read");
            self.point(Position { row, ..self.cursor });
            self.bring_to_middle(self.cursor);
            return false;
        }
        let change = |seen| hunk.map_or_else(|| file.mark(seen), |hunk| file.mark_hunk(hunk, seen));
        // What `file` knows as stored lacks any mark that is still on its way.
        let undo = if section.pending.file.is_some() { change(!seen) } else { file.restore_mark() };
        let what = hunk.map_or(file.path.clone(), |hunk| {
            let counts = section.counts(hunk);
            format!("{} of {}", counted(counts.added + counts.deleted, "line"), file.path)
        });
        let said = format!("Marked {what} as {}", if seen { "seen" } else { "unseen" });
        let [edit, undo] = [change(seen), undo].map(|change| vec![changes.edit(vec![change])]);
        services.edit_undoably(&said, edit, undo);
        services.after_undo(DiffAction::MarkUndone(file.fingerprint, hunk).into());

        let is_narrowed = !changes.scope.is_whole();
        let leaves_withdrawn = hunk.is_some() && file.hides_withdrawn();
        let heading = hunk.map_or(0, |hunk| section.layout().hunks[hunk].start);
        self.refold(heading, |section| {
            let all = 0..section.hunks().len();
            for hunk in hunk.map_or(all.clone(), |hunk| hunk..hunk + 1) {
                section.pending.hunks.insert(hunk, seen);
                section.set_hunk_opened(hunk, false);
            }
            let is_done = all.clone().all(|hunk| !section.hunk_seen(hunk).needs_reading());
            section.pending.file = Some(
                seen && is_done && !leaves_withdrawn && (is_narrowed || file.shows_all_unseen()),
            );
            if is_done || hunk.is_none() {
                section.folds.is_folded = None;
            }
        });
        // The file's heading may have taken the place of the hunk's.
        self.bring_into_view(self.cursor);
        true
    }

    pub(super) fn return_to(&mut self, file: usize, hunk: Option<usize>) {
        let hunk = hunk.filter(|hunk| *hunk < self.sections[file].hunks().len());
        self.change_file(file, |section| {
            section.pending = PendingMarks::default();
            if let Some(hunk) = hunk {
                section.set_hunk_opened(hunk, true);
            }
        });
        self.go_to(Stop { file, hunk });
    }
}
