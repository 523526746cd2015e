//! The text and hunks of one changed file. They are the user's code, so they are never stored,
//! logged or shown by `Debug`.

use std::borrow::Cow;
use std::fmt;
use std::ops::Range;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

/// The full text of both sides of a file, and the hunks in which they differ.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FileDiff {
    /// The old text. A side on which the file does not exist is empty.
    pub old: Arc<FileText>,
    pub new: Arc<FileText>,
    pub hunks: Vec<Hunk>,
}

/// A whole file as Git would store it, indexed by line. Lines count from zero.
#[derive(Clone, Default, PartialEq, Eq)]
pub struct FileText {
    bytes: Vec<u8>,
    line_ends: Vec<u32>,
}

impl FileText {
    pub(crate) fn new(bytes: Vec<u8>) -> Self {
        let breaks = memchr::memchr_iter(b'\n', &bytes);
        let mut line_ends = Vec::with_capacity(breaks.clone().count() + 1);
        line_ends.extend(breaks.map(|at| at as u32 + 1));
        if bytes.last().is_some_and(|last| *last != b'\n') {
            line_ends.push(bytes.len() as u32);
        }
        Self { bytes, line_ends }
    }

    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    pub fn line_count(&self) -> usize {
        self.line_ends.len()
    }

    /// A line without its line ending. Bytes that are not UTF-8 are replaced.
    pub fn line(&self, index: usize) -> Cow<'_, str> {
        let line = self.raw_line(index);
        let bare = line.strip_suffix(b"\r\n").or(line.strip_suffix(b"\n"));
        String::from_utf8_lossy(bare.unwrap_or(line))
    }

    /// A line with its line ending, or nothing if `index` is past the last line.
    pub fn raw_line(&self, index: usize) -> &[u8] {
        &self.bytes[self.start_of(index)..self.start_of(index.saturating_add(1))]
    }

    /// The bytes of a range of lines, cut short at the end of the file.
    pub(crate) fn span(&self, lines: Range<u32>) -> &[u8] {
        &self.bytes[self.start_of(lines.start as usize)..self.start_of(lines.end as usize)]
    }

    /// The line that holds the byte at `offset` from the start of line `first`.
    pub(crate) fn line_at(&self, first: u32, offset: usize) -> u32 {
        let offset = self.start_of(first as usize) + offset;
        self.line_ends.partition_point(|end| *end as usize <= offset) as u32
    }

    /// The offset of a line's first byte, or the file's size if it is past the last line.
    pub(crate) fn start_of(&self, line: usize) -> usize {
        let Some(before) = line.checked_sub(1) else { return 0 };
        self.line_ends.get(before).map_or(self.bytes.len(), |end| *end as usize)
    }

    pub(crate) fn raw_lines(&self) -> impl Iterator<Item = &[u8]> {
        (0..self.line_count()).map(|index| self.raw_line(index))
    }
}

impl fmt::Debug for FileText {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "FileText({} lines)", self.line_count())
    }
}

/// Changed lines that lie close together, with three lines of context on each side.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Hunk {
    pub old: Range<usize>,
    pub new: Range<usize>,
    pub lines: Vec<DiffLine>,
}

impl Hunk {
    pub fn unseen_lines(&self) -> usize {
        self.lines.iter().filter(|line| line.seen == Some(false)).count()
    }
}

/// One line of a hunk, as its numbers on the sides that have it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct DiffLine {
    pub kind: LineKind,
    pub old: Option<u32>,
    pub new: Option<u32>,
    /// Whether the user has seen the line. It is None for context, and for a line of a narrower
    /// scope that is not in the task's whole change.
    pub seen: Option<bool>,
}

/// Whether a line of a diff was added, deleted, or is unchanged context.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum LineKind {
    Context,
    Added,
    Deleted,
}
