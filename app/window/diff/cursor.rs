//! How far a selection reaches.

use std::ops::{Range, RangeInclusive};

use super::scroll::Position;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Grain {
    Character,
    Word,
    Line,
}

/// A row, and a byte of its line.
pub(super) type End = (usize, usize);

#[derive(Clone, Copy, Debug)]
pub(super) struct Selection {
    pub(super) file: usize,
    pub(super) from: End,
    pub(super) to: End,
    pub(super) takes_whole_lines: bool,
}

impl Selection {
    pub fn ends(self) -> [Position; 2] {
        [self.from, self.to].map(|(row, _)| Position { file: self.file, row })
    }

    pub fn moved_to(self, [from, to]: [Position; 2]) -> Option<Self> {
        let moved = Self {
            file: from.file,
            from: (from.row, self.from.1),
            to: (to.row, self.to.1),
            ..self
        };
        (from.file == to.file).then_some(moved)
    }

    pub(super) fn is_empty(self) -> bool {
        self.from == self.to && !self.takes_whole_lines
    }

    pub(super) fn rows(self) -> RangeInclusive<usize> {
        self.from.0.min(self.to.0)..=self.from.0.max(self.to.0)
    }

    pub(super) fn bytes(self, row: usize) -> Range<usize> {
        let (first, last) = (self.from.min(self.to), self.from.max(self.to));
        let byte = |end: End, otherwise| match row == end.0 && !self.takes_whole_lines {
            true => end.1,
            false => otherwise,
        };
        byte(first, 0)..byte(last, usize::MAX)
    }
}
