//! Marks hunks, files and groups of files as seen.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::ops::Range;
use std::time::Duration;

use repobs_core::{MarkChange, counted};

use super::action::DiffAction;
use super::cursor::Stop;
use super::scroll::{FILE_HEIGHT, PlacedRow, Position};
use super::section::{FileSection, HunkSeen, PendingMarks};
use super::state::DiffPane;
use crate::window::shell::services::Services;

/// How long marking is refused after a shown file changes. A key pressed this soon was meant for
/// the lines as they were before the change.
const TIME_TO_NOTICE: Duration = Duration::from_millis(400);

/// Why something cannot be marked as seen just now.
enum Refusal {
    NotRead,
    JustChanged,
    /// The row with this index changed while it was out of view.
    ChangedOutOfView(usize),
}

impl FileSection {
    /// Whether the file can be marked as seen in this scope. That may be impossible in a narrow
    /// scope, such as one commit, whose lines are not part of the task's whole change.
    pub fn is_markable(&self) -> bool {
        let file = self.file.as_ref().filter(|_| !self.awaits_lines());
        file.is_some_and(|file| file.shows_all_unseen() || self.overview().has_markable)
    }

    fn refusal(&self, hunk: Option<usize>, seen: bool, services: &Services) -> Option<Refusal> {
        if self.file.is_none() || self.awaits_lines() {
            return Some(Refusal::NotRead);
        } else if !seen {
            return None;
        } else if self.changed_at.is_some_and(|at| services.clock < at + TIME_TO_NOTICE) {
            return Some(Refusal::JustChanged);
        } else if self.edited_out_of_view.is_empty() {
            return None;
        }
        let layout = self.layout();
        let all = 0..layout.rows.len();
        let mut rows = hunk.and_then(|hunk| layout.hunks.get(hunk).cloned()).unwrap_or(all);
        let is_unnoticed = |row: &usize| {
            layout.rows[*row].is_unseen() && self.edited_out_of_view.contains(&layout.rows[*row].at)
        };
        rows.find(is_unnoticed).map(Refusal::ChangedOutOfView)
    }

    /// Returns the mark changes for `hunks`, and the changes that undo them. A `None` in `hunks`
    /// means the whole file.
    fn mark_changes(&self, hunks: &BTreeSet<Option<usize>>, seen: bool) -> [Vec<MarkChange>; 2] {
        let Some(file) = &self.file else { return Default::default() };
        let changes = |seen| {
            let change = |hunk: &Option<_>| {
                hunk.map_or_else(|| file.mark(seen), |it| file.mark_hunk(it, seen))
            };
            hunks.iter().map(change).collect()
        };
        // `file` does not include a mark that is still being saved, so restoring from it would lose
        // that mark.
        let undo =
            if self.pending.file.is_some() { changes(!seen) } else { vec![file.restore_mark()] };
        [changes(seen), undo]
    }

    /// Shows new seen marks immediately, without waiting for a query answer that includes them.
    fn show_marks(&mut self, hunks: &BTreeSet<Option<usize>>, seen: bool, is_narrowed: bool) {
        let Some(file) = self.file.clone() else { return };
        let (all, is_whole) = (0..self.hunks().len(), hunks.contains(&None));
        for hunk in all.clone().filter(|hunk| is_whole || hunks.contains(&Some(*hunk))) {
            self.pending.hunks.insert(hunk, seen);
            self.set_hunk_opened(hunk, false);
        }
        let is_done = all.clone().all(|hunk| !self.hunk_seen(hunk).needs_reading());
        let leaves_withdrawn = !is_whole && file.hides_withdrawn();
        self.pending.file =
            Some(seen && is_done && !leaves_withdrawn && (is_narrowed || file.shows_all_unseen()));
        if is_done || is_whole {
            self.folds.is_folded = None;
        }
        self.forget_layout();
    }
}

impl DiffPane {
    pub(super) fn notice_lines_in_view(&mut self) {
        if self.sections.iter().all(|section| section.edited_out_of_view.is_empty()) {
            return;
        }
        for PlacedRow { position, bottom, .. } in self.rows_in_view() {
            let at = self
                .row(position)
                .filter(|row| row.is_changed() || row.code().is_some())
                .map(|row| row.at);
            if let Some(at) = at.filter(|_| bottom > FILE_HEIGHT) {
                self.sections[position.file].edited_out_of_view.remove(&at);
            }
        }
    }

    pub(super) fn toggle_hunk_seen(&mut self, services: &mut Services) {
        let Some((section, hunk)) = self.section().zip(self.hunk()) else {
            return self.toggle_file_seen(services);
        };
        let stop = Stop { file: self.cursor.file, hunk: Some(hunk) };
        match section.hunk_seen(hunk) {
            HunkSeen::Unmarkable => {
                services.show_message("These lines are no part of the task's change now")
            }
            seen => _ = self.mark(&[stop], seen != HunkSeen::Yes, services),
        }
    }

    pub(super) fn toggle_file_seen(&mut self, services: &mut Services) {
        self.toggle_files_seen(self.cursor.file..self.cursor.file + 1, services);
    }

    /// Marks as seen those of `files` that have something left to read. If none has, unmarks them
    /// all.
    pub(super) fn toggle_files_seen(&mut self, files: Range<usize>, services: &mut Services) {
        let Some(sections) = self.sections.get(files.clone()) else { return };
        let markable = files.zip(sections).filter(|(_, section)| section.is_markable());
        let seen = markable.clone().any(|(_, section)| !section.has_nothing_to_read());
        let wanted = markable.filter(|(_, section)| section.has_nothing_to_read() != seen);
        let stops: Vec<_> = wanted.map(|(file, _)| Stop { file, hunk: None }).collect();
        if stops.is_empty() {
            services.show_message("This view shows nothing there that could be marked");
        } else {
            self.mark(&stops, seen, services);
        }
    }

    /// Marks or unmarks `stops` in the version that is drawn, together with the hunks that repeat
    /// the same change, as one undo step. Returns false and does nothing if the first stop cannot
    /// be marked.
    pub(super) fn mark(&mut self, stops: &[Stop], seen: bool, services: &mut Services) -> bool {
        let (Some(&first), Some(changes)) = (stops.first(), self.changes.answer().cloned()) else {
            return false;
        };
        if let Some(refusal) = self.sections[first.file].refusal(first.hunk, seen, services) {
            self.explain(first.file, refusal, services);
            return false;
        }
        let can_mark =
            |stop: &Stop| self.sections[stop.file].refusal(stop.hunk, seen, services).is_none();
        let own: Vec<_> = stops.iter().copied().filter(can_mark).collect();
        let repeats: Vec<_> = self.repeats_of(&own, seen).into_iter().filter(can_mark).collect();
        let mut by_file = BTreeMap::<_, BTreeSet<_>>::new();
        for stop in own.iter().chain(&repeats) {
            by_file.entry(stop.file).or_default().insert(stop.hunk);
        }

        let (mut edit, mut undo) = (Vec::new(), Vec::new());
        for (file, hunks) in &by_file {
            let [marks, undoing] = self.sections[*file].mark_changes(hunks, seen);
            edit.extend(marks);
            undo.extend(undoing);
        }
        let said = self.describe_marks(&own, repeats.len(), seen);
        services.edit_undoably(&said, vec![changes.edit(edit)], vec![changes.edit(undo)]);
        let fingerprint = |file: &usize| Some(self.sections[*file].file.as_ref()?.fingerprint);
        let files = std::iter::once(&first.file).chain(by_file.keys()).filter_map(fingerprint);
        services.after_undo(DiffAction::MarkUndone(files.collect(), first.hunk).into());

        let hunks = &self.sections[first.file].layout().hunks;
        let heading =
            Position { file: first.file, row: first.hunk.map_or(0, |hunk| hunks[hunk].start) };
        self.point(heading);
        self.bring_into_view(heading);
        self.rearrange_around(self.placed(heading), |pane| {
            for (file, hunks) in &by_file {
                pane.sections[*file].show_marks(hunks, seen, !changes.scope.is_whole());
            }
        });
        // The file's heading may have taken the place of the hunk's.
        self.bring_into_view(self.cursor);
        true
    }

    fn explain(&mut self, file: usize, refusal: Refusal, services: &mut Services) {
        match refusal {
            Refusal::NotRead => {}
            Refusal::JustChanged => services.show_message("Not marked: the file changed just now"),
            Refusal::ChangedOutOfView(row) => {
                services.show_message("Not marked: these lines changed off screen while you read");
                self.point(Position { file, row });
                self.scroll_into_context(self.cursor);
            }
        }
    }

    /// The other hunks that make the same change as one of `stops`, and whose state is not yet
    /// `seen`.
    fn repeats_of(&self, stops: &[Stop], seen: bool) -> Vec<Stop> {
        let mut places = Vec::new();
        for Stop { file, hunk } in stops {
            let section = &self.sections[*file];
            let hunks = hunk.map_or(0..section.hunks().len(), |hunk| hunk..hunk + 1);
            let shown = hunks.filter(|hunk| section.shows_repeat(*hunk));
            places.extend(shown.filter_map(|hunk| Some(&section.repeat(hunk)?.places)));
        }
        places.sort_by_key(|places| places.as_ptr());
        places.dedup_by_key(|places| places.as_ptr());
        let files: HashMap<_, _> =
            self.sections.iter().map(|it| it.path.as_str()).zip(0..).collect();
        let own: BTreeSet<_> = stops.iter().map(|stop| (stop.file, stop.hunk)).collect();
        let others =
            places.into_iter().flat_map(|same| same.iter().map(move |place| (same, place)));
        let others = others.filter_map(|(same, place)| {
            let (file, hunk) = (*files.get(&*place.path)?, place.hunk);
            let section = &self.sections[file];
            // A file that was read alone is from another answer, in which the hunk may differ.
            let is_same = section.repeat(hunk)?.places.first() == same.first();
            let is_own = own.contains(&(file, None)) || own.contains(&(file, Some(hunk)));
            let is_due =
                hunk < section.hunks().len() && section.hunk_seen(hunk).needs_reading() == seen;
            (is_same && is_due && !is_own).then_some(Stop { file, hunk: Some(hunk) })
        });
        others.collect()
    }

    fn describe_marks(&self, stops: &[Stop], repeats: usize, seen: bool) -> String {
        let path = |stop: &Stop| self.sections[stop.file].file_path();
        let lines =
            stops.iter().filter_map(|stop| Some(self.sections[stop.file].counts(stop.hunk?)));
        let lines: usize = lines.map(|counts| counts.added + counts.deleted).sum();
        let files = match stops.chunk_by(|one, next| one.file == next.file).count() {
            1 => path(&stops[0]).to_owned(),
            files => counted(files, "file"),
        };
        let what =
            if lines == 0 { files } else { format!("{} of {files}", counted(lines, "line")) };
        let more = (repeats > 0)
            .then(|| format!(", and the same change in {}", counted(repeats, "more place")));
        format!(
            "Marked {what} as {}{}",
            if seen { "seen" } else { "unseen" },
            more.unwrap_or_default()
        )
    }

    /// Discards the pending marks of `files`, and moves the cursor to `hunk` in the first of those
    /// files.
    pub(super) fn return_to(&mut self, files: &[usize], hunk: Option<usize>) {
        let Some(&file) = files.first() else { return };
        let hunk = hunk.filter(|hunk| *hunk < self.sections[file].hunks().len());
        self.rearrange(|pane| {
            for file in files {
                pane.sections[*file].pending = PendingMarks::default();
                pane.sections[*file].forget_layout();
            }
            if let Some(hunk) = hunk {
                pane.sections[file].set_hunk_opened(hunk, true);
            }
        });
        self.go_to(Stop { file, hunk });
    }
}
