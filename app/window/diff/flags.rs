//! Moves the cursor to the places that flags point at.

use repobs_core::{Flag, FlagKind, Hunk, LineKind};

use super::action::DiffScope;
use super::rows::{Line, Side};
use super::scroll::Position;
use super::section::FileSection;
use super::state::{DiffPane, Jump};
use crate::window::shell::services::Services;

/// The flag that the cursor last went to: its index among all flags, and its position in the diff.
pub(super) type VisitedFlag = (usize, Position);

/// Whether `flag` points at this line of a diff.
pub fn is_on(flag: &Flag, line: Line) -> bool {
    let kind = if line.side == Side::Old { LineKind::Deleted } else { LineKind::Added };
    flag.line == Some((kind, line.index))
}

impl FileSection {
    pub fn has_unseen_flag(&self) -> bool {
        self.flags.iter().any(|flag| !flag.is_seen)
    }

    fn hunk_of(&self, flag: &Flag) -> Option<usize> {
        let (kind, line) = flag.line?;
        let holds = |hunk: &Hunk| {
            (if kind == LineKind::Deleted { &hunk.old } else { &hunk.new })
                .contains(&(line as usize))
        };
        self.hunks().iter().position(holds)
    }
}

impl DiffPane {
    /// Every flag in the diff, in order, each with the index of its file.
    fn flags(&self) -> impl Iterator<Item = (usize, &Flag)> {
        let sections = self.sections.iter().enumerate();
        sections.flat_map(|(file, section)| section.flags.iter().map(move |flag| (file, flag)))
    }

    pub(super) fn has_flags(&self) -> bool {
        self.changes.answer().is_some_and(|changes| !changes.flags.is_empty())
    }

    /// Goes to the flag after the one at the cursor, or else to the first flag in the cursor's file
    /// or a later one.
    pub(super) fn next_flag(&mut self, services: &mut Services) {
        let count = self.flags().count();
        if count == 0 {
            return services.show_message("Nothing here is flagged");
        }
        let next = match self.visited_flag.filter(|(_, at)| *at == self.cursor) {
            Some((place, _)) => place + 1,
            None => self.flags().take_while(|(file, _)| *file < self.cursor.file).count(),
        };
        self.visit_flag(next % count, services);
    }

    /// Goes to the first unseen flag of a kind in the task's whole change, or to the first of that
    /// kind if all are seen.
    pub(super) fn go_to_flag(&mut self, kind: FlagKind, services: &mut Services) {
        if self.scope != DiffScope::All {
            self.set_scope(DiffScope::All, services);
        }
        if self.is_reading() || self.pending_jump.is_some() {
            self.pending_jump = Some(Jump::Flag(kind));
            return;
        }
        let of_kind = self.flags().enumerate().filter(|(_, (_, flag))| flag.kind == kind);
        match of_kind.min_by_key(|(_, (_, flag))| flag.is_seen) {
            Some((place, _)) => self.visit_flag(place, services),
            None => services.show_message("That flag is gone"),
        }
    }

    fn visit_flag(&mut self, place: usize, services: &mut Services) {
        let Some((file, flag)) = self.flags().nth(place).map(|(file, flag)| (file, flag.clone()))
        else {
            return;
        };
        self.change_file(file, |section| {
            section.set_folded(false);
            section.folds.shows_source = Some(true);
            if let Some(hunk) = section.hunk_of(&flag) {
                section.set_hunk_opened(hunk, true);
            }
        });
        self.go_to_file(file);
        let rows = &self.sections[file].layout().rows;
        if let Some(row) = rows.iter().position(|row| row.has(|line| is_on(&flag, line))) {
            self.point(Position { file, row });
            self.scroll_into_context(self.cursor);
        }
        self.visited_flag = Some((place, self.cursor));
        services.show_message(format!(
            "Flag {} of {}: {}",
            place + 1,
            self.flags().count(),
            flag.reason
        ));
    }
}
