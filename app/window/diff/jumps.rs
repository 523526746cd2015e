//! Goes to any line of any file of the task, opening it if need be, and comes back.

use std::ops::Range;

use repobs_core::Query;

use super::action::{Place, SelectionUnit};
use super::rows::Side;
use super::scroll::Position;
use super::section::FileSection;
use super::state::{DiffPane, Jump};
use crate::window::shell::loader::Loader;
use crate::window::shell::navigation::Direction;
use crate::window::shell::services::Services;

/// The number of lines revealed above and below a jump's target that lies outside every hunk.
const CONTEXT: u32 = 20;
const MAX_PLACES: usize = 200;

/// The destination of a jump: any file of the task, changed or not, or one of that file's lines.
#[derive(Clone, Debug, PartialEq)]
pub struct Target {
    pub path: String,
    /// The side and the number of the line to go to, counted from zero, or none for the whole file.
    pub line: Option<(Side, u32)>,
    /// A word to select on the target line.
    pub word: Option<String>,
}

impl Target {
    pub fn file(path: &str) -> Self {
        Self { path: path.to_owned(), line: None, word: None }
    }

    pub fn line(path: &str, line: u32) -> Self {
        Self { line: Some((Side::New, line)), ..Self::file(path) }
    }
}

/// The history of jumps in one diff: the positions that Back and Forward return to.
#[derive(Default)]
pub struct JumpHistory {
    back: Vec<Place>,
    forward: Vec<Place>,
}

impl JumpHistory {
    pub fn can_go(&self, direction: Direction) -> bool {
        !if direction == Direction::Back { &self.back } else { &self.forward }.is_empty()
    }
}

impl FileSection {
    /// Unfolds the file and the hunk or context that hides a line. A fold or a rendered Markdown
    /// block that covers the line is opened only if `is_exact` is set.
    fn make_visible(&mut self, side: Side, line: u32, is_exact: bool) {
        self.folds.is_folded = Some(false);
        let holds = |lines: &Range<usize>| lines.contains(&(line as usize));
        match self
            .hunks()
            .iter()
            .position(|it| holds(if side == Side::Old { &it.old } else { &it.new }))
        {
            Some(hunk) => self.set_hunk_opened(hunk, true),
            None => self.reveal(line.saturating_sub(CONTEXT)..line.saturating_add(CONTEXT)),
        }
        if is_exact {
            self.uncover(side, line);
        }
    }
}

impl DiffPane {
    /// Goes to a target, and remembers the present place for Back.
    pub(super) fn jump_to(&mut self, target: Target, services: &mut Services) {
        self.remember_place();
        self.show_target(target, services);
    }

    pub(super) fn remember_place(&mut self) {
        let place = self.place().filter(|_| self.pending_jump.is_none());
        let JumpHistory { back, forward } = &mut self.jumps;
        forward.clear();
        back.extend(place);
        back.drain(..back.len().saturating_sub(MAX_PLACES));
    }

    pub(super) fn travel(&mut self, direction: Direction, services: &mut Services) {
        let (here, JumpHistory { back, forward }) = (self.place(), &mut self.jumps);
        let (from, to) =
            if direction == Direction::Back { (back, forward) } else { (forward, back) };
        let Some(place) = from.pop() else { return };
        to.extend(here);
        self.uses = None;
        self.return_to_place(place, services);
    }

    pub(super) fn return_to_place(&mut self, place: Place, services: &mut Services) {
        if place.scope != self.scope {
            self.set_scope(place.scope.clone(), services);
        }
        self.pending_jump = Some(Jump::Place(place));
        self.jump_if_ready(services);
    }

    pub(super) fn show_place(&mut self, place: Place, services: &mut Services) {
        if !place.is_opened {
            self.close_opened();
        }
        let is_ready = |file: &usize| !place.is_opened || self.sections[*file].diff.is_some();
        match self.file_at(&place.path).filter(is_ready) {
            Some(file) => {
                let section = &self.sections[file];
                let exact = place.shown.and_then(|(side, line)| section.row_covering(side, line));
                self.point(Position {
                    file,
                    row: exact.unwrap_or(section.layout().row_of(place.line)),
                });
                self.jump(self.cursor, place.top);
            }
            None if place.is_opened => {
                self.show_target(Target::line(&place.path, place.line), services)
            }
            None => self.go_to_first_unseen(),
        }
    }

    pub(super) fn show_target(&mut self, target: Target, services: &mut Services) {
        if self.is_reading() || !self.viewport.has_rows && !self.sections.is_empty() {
            self.pending_jump = Some(Jump::Target(target));
            return;
        }
        let has_content = |file: &usize| {
            let section = &self.sections[*file];
            section.file.is_some() || section.is_opened || section.diff.is_some()
        };
        let Some(file) = self.file_at(&target.path).filter(has_content) else {
            let query = Query::whole_file(self.task.clone(), target.path.clone());
            self.opened = Loader::new(target.path.clone(), query, services);
            self.pending_jump = Some(Jump::Target(target));
            return;
        };
        let Some((side, line)) = target.line else {
            self.change_file(file, |section| section.set_folded(false));
            return self.go_to_file(file);
        };
        self.change_file(file, |section| section.make_visible(side, line, target.word.is_some()));
        let section = &self.sections[file];
        let row = section.row_showing(side, line).or_else(|| section.row_covering(side, line));
        let position = Position { file, row: row.unwrap_or(section.layout().row_of(line)) };
        let byte = target
            .word
            .and_then(|word| super::uses::find_word(&section.line_text(side, line), &word));
        self.point(position);
        self.jump(position, self.viewport.height / 3.0);
        if let Some(byte) = byte {
            self.select(position, side, byte, SelectionUnit::Word);
        }
    }

    /// Receives the unchanged file that the user opened. It becomes the last section, and replaces
    /// any file that was opened before.
    pub(super) fn receive_opened(&mut self, services: &mut Services) {
        let received = self.opened.receive_when(|file| {
            let diff = [(file.path.clone(), &file.diff)];
            super::state::are_lines_mapped(&mut self.line_mapper, &self.sections, diff)
        });
        let (Some(_), Some(path)) = (received, self.opened.key().cloned()) else { return };
        let file = match self.opened.result() {
            Some(Ok(file)) => file.clone(),
            failed => {
                let cause = failed.and_then(Result::err).unwrap_or_default();
                services.show_message(format!("{path} cannot be opened: {cause}"));
                self.pending_jump = None;
                return self.close_opened();
            }
        };
        // The file may have changed since it was asked for, and so have a section already.
        if self.file_at(&path).is_some_and(|at| self.sections[at].file.is_some()) {
            self.close_opened();
        } else {
            self.rearrange(|pane| {
                let own = pane.sections.iter().position(|it| it.is_opened && it.path == path);
                let own = own.map(|index| pane.sections.remove(index));
                let mut section = own.unwrap_or_else(|| pane.new_section(&path));
                section.is_opened = true;
                section.take_compared(&file, &pane.line_mapper, services.clock);
                section.folds.revealed = std::iter::once(0..u32::MAX / 2).collect();
                pane.sections.retain(|other| !other.is_opened && other.path != path);
                pane.sections.push(section);
                pane.attach_comments();
            });
            self.search_again();
        }
        self.jump_if_ready(services);
    }

    pub(super) fn close_opened(&mut self) {
        self.opened = Loader::default();
        if self.sections.iter().any(|section| section.is_opened) {
            self.rearrange(|pane| {
                pane.sections.retain(|section| !section.is_opened);
                pane.attach_comments();
            });
            self.search_again();
        }
    }
}
