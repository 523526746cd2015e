//! What a file is laid out as.

use std::ops::Range;
use std::sync::OnceLock;

use super::word_diff::WordMarks;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Side {
    Old,
    New,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Row {
    /// The first line of the new text that it stands for or precedes. It never falls down a file.
    pub at: u32,
    pub kind: RowKind,
}

#[derive(Clone, Debug, PartialEq)]
pub enum RowKind {
    File,
    /// One of [`Layout::notes`].
    Note(usize),
    /// Hidden lines, and the heading of the hunk that follows them. Either may be missing.
    Break {
        hidden: u32,
        hunk: Option<usize>,
    },
    /// That many rows of a hunk, which were seen before the rest was written.
    SeenRows(usize),
    Code(Code),
    /// One of [`Section::comments`].
    Comment(usize),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Code {
    pub old: Option<Line>,
    pub new: Option<Line>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Line {
    pub side: Side,
    pub index: u32,
    /// Which of [`Layout::runs`] it is in. None for context.
    pub run: Option<u32>,
    pub seen: Option<bool>,
}

/// Changed lines with no context between them.
pub struct Run {
    pub lines: [Range<u32>; 2],
    pub words: OnceLock<[WordMarks; 2]>,
}

#[derive(Default)]
pub struct Layout {
    pub rows: Vec<Row>,
    pub notes: Vec<String>,
    /// The rows of each hunk from its heading on. Empty while the file is folded.
    pub hunks: Vec<Range<usize>>,
    pub runs: Vec<Run>,
    /// The row of each of [`Section::comments`].
    pub comments: Vec<usize>,
}
