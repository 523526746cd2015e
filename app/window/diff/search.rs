//! Finds text in the diff, and moves between the matches.

use std::ops::Range;

use super::rows::{Line, Side};
use super::scroll::{LINE_HEIGHT, Position};
use super::section::FileSection;
use super::state::DiffPane;

pub const MAX_MATCHES: usize = 10_000;

impl Search {
    pub fn summary(&self) -> String {
        let more = if self.matches.len() >= MAX_MATCHES { "+" } else { "" };
        match (self.current, self.matches.len()) {
            _ if self.query.is_empty() => String::new(),
            (_, 0) => "No matches".into(),
            (Some(current), count) => format!("{} of {count}{more}", current + 1),
            (None, count) => format!("{count}{more} found"),
        }
    }

    /// The byte ranges of the matches in `text`. Case matters only if the query has a capital
    /// letter.
    pub fn within(&self, text: &str) -> Vec<Range<usize>> {
        let query = self.query.as_str();
        let exactly = |text: &str| {
            text.match_indices(query).map(|(at, _)| at..at + query.len()).collect::<Vec<_>>()
        };
        match query {
            "" => Vec::new(),
            _ if query.chars().any(char::is_uppercase) => exactly(text),
            _ if query.is_ascii() => exactly(&text.to_ascii_lowercase()),
            _ => exactly(&text.chars().map(lowered_in_place).collect::<String>()),
        }
    }

    pub fn current(&self) -> Option<&Match> {
        self.matches.get(self.current?)
    }

    pub(super) fn search(&mut self, file: usize, section: &FileSection) {
        let start = self.matches.len();
        let mut scan_line = |side, line, at, hunk| {
            if self.matches.len() < MAX_MATCHES {
                let found = self.within(&section.line_text(side, line)).into_iter();
                self.matches.extend(found.map(|bytes| Match { file, side, line, bytes, at, hunk }));
            }
        };
        for (index, hunk) in section.hunks().iter().enumerate() {
            let mut at = hunk.new.start as u32;
            for line in &hunk.lines {
                match (line.old, line.new) {
                    (_, Some(new)) => scan_line(Side::New, new, new, Some(index)),
                    (Some(old), None) => scan_line(Side::Old, old, at, Some(index)),
                    (None, None) => {}
                }
                at += u32::from(line.new.is_some());
            }
        }
        if !section.revealed_lines().is_empty() {
            let layout = section.layout();
            for (index, row) in layout.rows.iter().enumerate() {
                if layout.hunk_at(index).is_none() {
                    let lines = row.code().map(|_| row.at..row.at + 1);
                    let lines = lines.or_else(|| Some(section.lines_behind(row)?.1));
                    lines
                        .into_iter()
                        .flatten()
                        .for_each(|line| scan_line(Side::New, line, line, None));
                }
            }
        }
        self.matches[start..].sort_by_key(|found| found.at);
    }
}

/// The text that the user is finding in the diff, with its matches and the current one.
#[derive(Default)]
pub struct Search {
    pub query: String,
    pub matches: Vec<Match>,
    pub current: Option<usize>,
}

/// One place in the diff where the search text occurs.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Match {
    pub file: usize,
    pub side: Side,
    pub line: u32,
    pub bytes: Range<usize>,
    /// The match's line in the new text or, for a deleted line, the new line that follows it.
    /// Matches are sorted by this.
    pub(super) at: u32,
    pub(super) hunk: Option<usize>,
}

/// Lowercases a character, unless that would change its length in bytes and so shift the offsets of
/// matches.
pub(super) fn lowered_in_place(c: char) -> char {
    c.to_lowercase().next().filter(|lower| lower.len_utf8() == c.len_utf8()).unwrap_or(c)
}

impl DiffPane {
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

    /// Goes to the next or previous match. It starts from the current match, or from the cursor if
    /// the cursor has moved off that match.
    pub(super) fn go_to_match(&mut self, is_forward: bool) {
        let Some(search) = self.search.as_ref().filter(|it| !it.matches.is_empty()) else { return };
        let count = search.matches.len();
        let here = (self.cursor.file, self.row(self.cursor).map_or(0, |row| row.at));
        let ahead = search.matches.partition_point(|found| (found.file, found.at) < here);
        let is_at_cursor = |found: &Match| self.position_of(found) == Some(self.cursor);
        let current = search.current.filter(|current| is_at_cursor(&search.matches[*current]));
        let next = if is_forward {
            current.map_or(ahead, |current| current + 1) % count
        } else {
            (current.unwrap_or(ahead) + count - 1) % count
        };
        let found = search.matches[next].clone();
        let line = Line { side: found.side, index: found.line, run: None, seen: None };
        let is_long = self.sections[found.file].is_long(line);
        if is_long || self.position_of(&found).is_none() {
            self.change_file(found.file, |section| {
                section.uncover(found.side, found.line);
                section.set_folded(false);
                if let Some(hunk) = found.hunk {
                    section.set_hunk_opened(hunk, true);
                }
            });
        }
        let Some(position) = self.position_of(&found) else { return };
        self.point(position);
        self.side = found.side;
        self.scroll_into_context(position);
        self.pan_to(position, found.bytes);
        if let Some(search) = &mut self.search {
            search.current = Some(next);
        }
    }

    fn position_of(&self, found: &Match) -> Option<Position> {
        let row = self.sections.get(found.file)?.row_showing(found.side, found.line)?;
        Some(Position { file: found.file, row })
    }

    /// Scrolls a match into view, sideways or within a wrapped line that is taller than the view.
    fn pan_to(&mut self, position: Position, bytes: Range<usize>) {
        let Some(line) = self.line_at(position) else { return };
        let section = &self.sections[position.file];
        let (shown, columns) = (section.shown(line), section.grid(self.viewport).columns);
        if self.preferences.wraps {
            let segments = shown.segments(Some(columns));
            let above = segments.partition_point(|segment| segment.bytes.end <= bytes.start);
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
