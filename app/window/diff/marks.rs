//! Marking hunks and files as seen, and finding the next that is not.

use std::time::Duration;

use repobs_core::{Scope, counted};

use super::action::{ReviewAction, Step};
use super::scroll::{Placed, Position};
use super::section::{FileSeen, HunkSeen, PendingMarks, Section};
use super::state::ReviewPane;
use super::travel::Stop;
use super::view::{FILE_HEIGHT, LINE_HEIGHT};
use crate::window::shell::services::Link;

/// A key pressed this soon after a live edit was meant for the lines before it.
const TIME_TO_NOTICE: Duration = Duration::from_millis(400);

/// What [`ReviewAction::ReadOn`] would do now.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Onward {
    ShowRest,
    MarkHunk,
    MarkFile,
    NextUnseen,
}

impl Section {
    /// Whether it is unseen, but has no lines to read or none worth it.
    fn is_taken_whole(&self) -> bool {
        let Some(file) = self.file.as_ref().filter(|_| self.seen() != Some(FileSeen::Yes)) else {
            return false;
        };
        match self.overview().has_unseen {
            true => self.is_generated() && self.is_folded(),
            false => self.awaits_lines() || file.shows_all_unseen(),
        }
    }

    /// In order. None stands for the file as a whole.
    fn unseen_stops(&self) -> Vec<Option<usize>> {
        if self.is_taken_whole() {
            return vec![None];
        }
        let hunks = 0..self.hunks().len();
        hunks.filter(|hunk| self.hunk_seen(*hunk).needs_reading()).map(Some).collect()
    }

    /// The row of an unseen line, in the hunk or else the file, that came behind the reader's back.
    fn first_unnoticed(&self, hunk: Option<usize>) -> Option<usize> {
        let layout = self.layout();
        let mut rows = hunk.map_or(0..layout.rows.len(), |hunk| layout.hunks[hunk].clone());
        rows.find(|row| {
            layout.rows[*row].is_unseen() && self.unnoticed.contains(&layout.rows[*row].at)
        })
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

impl ReviewPane {
    pub fn has_unseen_in_view(&self) -> bool {
        !self.sections.iter().all(Section::has_nothing_to_read)
    }

    pub(super) fn notice_lines_in_view(&mut self) {
        if self.sections.iter().all(|section| section.unnoticed.is_empty()) {
            return;
        }
        for Placed { position, bottom, .. } in self.rows_in_view() {
            let at = self.row(position).filter(|row| row.code().is_some()).map(|row| row.at);
            if let Some(at) = at.filter(|_| bottom > FILE_HEIGHT) {
                self.sections[position.file].unnoticed.remove(&at);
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
        let is_there = self.section().is_some_and(Section::is_taken_whole);
        if !is_there {
            self.go_to_unseen();
        }
    }

    pub(super) fn onward(&self) -> Onward {
        let Some(section) = self.section() else { return Onward::NextUnseen };
        match self.hunk() {
            Some(hunk) if section.hunk_seen(hunk).needs_reading() => {
                let last = Position { row: section.layout().hunks[hunk].end - 1, ..self.cursor };
                let is_shown =
                    self.placed(last).is_some_and(|row| row.bottom <= self.viewport.height);
                if is_shown { Onward::MarkHunk } else { Onward::ShowRest }
            }
            _ if !section.awaits_lines() && section.is_taken_whole() => Onward::MarkFile,
            _ => Onward::NextUnseen,
        }
    }

    pub(super) fn read_on(&mut self, link: &mut Link) {
        let (onward, hunk) = (self.onward(), self.hunk());
        match (onward, hunk) {
            (Onward::ShowRest, Some(hunk)) => self.show_rest_of(hunk),
            (Onward::MarkHunk | Onward::MarkFile, _) => {
                if self.mark(hunk.filter(|_| onward == Onward::MarkHunk), true, link) {
                    self.jump(self.top, -self.scrolled_off);
                    if !self.go_to_unseen() {
                        self.step(Step::End);
                    }
                }
            }
            _ => self.next_unseen(link),
        }
    }

    pub(super) fn next_unseen(&mut self, link: &mut Link) {
        if !self.go_to_unseen() {
            link.say("Nothing here is unseen");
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

    pub(super) fn toggle_hunk_seen(&mut self, link: &mut Link) {
        let Some((section, hunk)) = self.section().zip(self.hunk()) else {
            return self.toggle_file_seen(link);
        };
        match section.hunk_seen(hunk) {
            HunkSeen::Unmarkable => link.say("These lines are no part of the task's change now"),
            seen => _ = self.mark(Some(hunk), seen != HunkSeen::Yes, link),
        }
    }

    pub(super) fn toggle_file_seen(&mut self, link: &mut Link) {
        let Some(section) = self.section() else { return };
        if section.is_markable() {
            self.mark(None, !section.has_nothing_to_read(), link);
        } else {
            link.say("This view shows nothing of the file that could be marked");
        }
    }

    /// Marks the cursor's file, or a hunk of it, just as it is drawn. Returns whether it did.
    fn mark(&mut self, hunk: Option<usize>, seen: bool, link: &mut Link) -> bool {
        let (Some(section), Some(changes)) = (self.section(), &self.changes) else { return false };
        let Some(file) = section.file.clone().filter(|_| !section.awaits_lines()) else {
            return false;
        };
        let now = link.clock;
        if seen && section.changed_at.is_some_and(|at| now < at + TIME_TO_NOTICE) {
            link.say("Not marked: the file changed just now");
            return false;
        }
        if let Some(row) = section.first_unnoticed(hunk).filter(|_| seen) {
            link.say("Not marked: these lines changed out of sight while you read");
            self.point(Position { row, ..self.cursor });
            self.bring_to_middle(self.cursor);
            return false;
        }
        let change = |seen| hunk.map_or_else(|| file.mark(seen), |hunk| file.mark_hunk(hunk, seen));
        // What `file` knows as stored lacks any mark that is still on its way.
        let undo = if section.pending.file.is_some() { change(!seen) } else { file.restore_mark() };
        let what = hunk.map_or(file.path.clone(), |hunk| {
            let tally = section.tally(hunk);
            format!("{} of {}", counted(tally.added + tally.deleted, "line"), file.path)
        });
        let said = format!("Marked {what} as {}", if seen { "seen" } else { "unseen" });
        let [edit, undo] = [change(seen), undo].map(|change| vec![changes.edit(vec![change])]);
        link.edit_undoably(&said, edit, undo);
        link.after_undo(ReviewAction::MarkUndone(file.fingerprint, hunk).into());

        let is_narrowed = changes.scope != Scope::All;
        let heading = hunk.map_or(0, |hunk| section.layout().hunks[hunk].start);
        self.refold(heading, |section| {
            let all = 0..section.hunks().len();
            for hunk in hunk.map_or(all.clone(), |hunk| hunk..hunk + 1) {
                section.pending.hunks.insert(hunk, seen);
                section.set_hunk_opened(hunk, false);
            }
            let is_done = all.clone().all(|hunk| !section.hunk_seen(hunk).needs_reading());
            section.pending.file =
                Some(seen && is_done && (is_narrowed || file.shows_all_unseen()));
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
