//! Finding text in the hunks of every file, folded or not.

use std::ops::Range;

use super::scroll::Position;
use super::search::{Match, Search};
use super::state::ReviewPane;
use super::view::LINE_HEIGHT;

impl ReviewPane {
    /// Finds the matches afresh, keeping the current one if it is still there.
    pub(super) fn search_again(&mut self) {
        let Some(search) = self.search.as_mut() else { return };
        let current = search.current().cloned();
        search.matches.clear();
        if !search.query.is_empty() {
            for (file, section) in self.sections.iter().enumerate() {
                search.search(file, section);
            }
        }
        search.current = search.matches.iter().position(|found| Some(found) == current.as_ref());
    }

    pub(super) fn search_for(&mut self, query: String) {
        self.search = Some(Search { query, ..Search::default() });
        self.search_again();
        self.go_to_match(true);
    }

    /// Goes on from the current match, or from the cursor if that has left it.
    pub(super) fn go_to_match(&mut self, is_forward: bool) {
        let Some(search) = self.search.as_ref().filter(|it| !it.matches.is_empty()) else { return };
        let count = search.matches.len();
        let here = (self.cursor.file, self.row(self.cursor).map_or(0, |row| row.at));
        let ahead = search.matches.partition_point(|found| (found.file, found.at) < here);
        let is_at_cursor = |found: &Match| self.position_of(found) == Some(self.cursor);
        let current = search.current.filter(|current| is_at_cursor(&search.matches[*current]));
        let next = match is_forward {
            true => current.map_or(ahead, |current| current + 1) % count,
            false => (current.unwrap_or(ahead) + count - 1) % count,
        };
        let found = search.matches[next].clone();
        if self.position_of(&found).is_none() {
            self.change_file(found.file, |section| {
                section.set_folded(false);
                if let Some(hunk) = found.hunk {
                    section.set_hunk_opened(hunk, true);
                }
            });
        }
        let Some(position) = self.position_of(&found) else { return };
        self.point(position);
        self.side = found.side;
        self.bring_to_middle(position);
        self.pan_to(position, found.bytes);
        if let Some(search) = &mut self.search {
            search.current = Some(next);
        }
    }

    fn position_of(&self, found: &Match) -> Option<Position> {
        let row = self.sections.get(found.file)?.row_showing(found.side, found.line)?;
        Some(Position { file: found.file, row })
    }

    /// Also finds its way into a wrapped line that is taller than the view.
    fn pan_to(&mut self, position: Position, bytes: Range<usize>) {
        let Some(line) = self.line_at(position) else { return };
        let section = &self.sections[position.file];
        let (shown, columns) = (section.shown(line), section.grid(self.viewport).columns);
        if self.preferences.wraps {
            let strips = shown.strips(Some(columns));
            let above = strips.partition_point(|strip| strip.bytes.end <= bytes.start);
            let (down, third) = (above as f32 * LINE_HEIGHT, self.viewport.height / 3.0);
            if down > third {
                self.jump(position, third - down);
            }
        } else {
            let end = shown.cell_of(bytes.end);
            self.pan = if end <= columns { 0.0 } else { (end - columns * 2 / 3) as f32 };
        }
    }
}
