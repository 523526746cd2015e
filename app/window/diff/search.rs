//! A query, and where it matches.

use std::ops::Range;

use super::rows::Side;
use super::section::Section;

pub const MAX_MATCHES: usize = 10_000;

#[derive(Default)]
pub struct Search {
    pub query: String,
    pub matches: Vec<Match>,
    pub current: Option<usize>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Match {
    pub file: usize,
    pub side: Side,
    pub line: u32,
    pub bytes: Range<usize>,
    /// As [`super::Row::at`].
    pub(super) at: u32,
    pub(super) hunk: Option<usize>,
}

impl Search {
    /// Case counts only if the query has a capital in it.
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

    pub(super) fn search(&mut self, file: usize, section: &Section) {
        let start = self.matches.len();
        let mut look = |side, line, at, hunk| {
            if self.matches.len() < MAX_MATCHES {
                let found = self.within(&section.line_text(side, line)).into_iter();
                self.matches.extend(found.map(|bytes| Match { file, side, line, bytes, at, hunk }));
            }
        };
        for (index, hunk) in section.hunks().iter().enumerate() {
            let mut at = hunk.new.start as u32;
            for line in &hunk.lines {
                match (line.old, line.new) {
                    (_, Some(new)) => look(Side::New, new, new, Some(index)),
                    (Some(old), None) => look(Side::Old, old, at, Some(index)),
                    (None, None) => {}
                }
                at += u32::from(line.new.is_some());
            }
        }
        if !section.revealed_lines().is_empty() {
            let layout = section.layout();
            for (index, row) in layout.rows.iter().enumerate() {
                if row.code().is_some() && layout.hunk_at(index).is_none() {
                    look(Side::New, row.at, row.at, None);
                }
            }
        }
        self.matches[start..].sort_by_key(|found| found.at);
    }
}

/// The few letters whose small form has another length stay, so that no byte moves.
pub(super) fn lowered_in_place(c: char) -> char {
    c.to_lowercase().next().filter(|lower| lower.len_utf8() == c.len_utf8()).unwrap_or(c)
}
