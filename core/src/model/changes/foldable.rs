//! The changed lines that need no close reading, and the order in which files are best read.

use std::ops::Range;
use std::sync::Arc;

/// The parts of one file's change that were moved, only reformatted, or also made elsewhere.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Foldable {
    /// The blocks of the old text and of the new one, each in order.
    pub blocks: [Vec<ChangedBlock>; 2],
    /// The hunks that other hunks repeat, in order.
    pub repeats: Vec<Repeat>,
    /// The changed lines in its blocks that moved.
    pub moved_lines: usize,
    /// The changed lines in its blocks that were reformatted.
    pub reformatted_lines: usize,
    /// The changed lines that need no reading, for any of the three reasons.
    pub folded_lines: usize,
}

/// Some lines on one side of a file, with what became of them or where they came from.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ChangedBlock {
    pub lines: Range<u32>,
    pub kind: BlockKind,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum BlockKind {
    /// Only their white space differs from that of these lines on the file's other side.
    Reformatted(Range<u32>),
    /// They moved. `indent` is how many columns they gained, if indentation has meaning in the file.
    Moved { other: OtherEnd, indent: i32 },
    /// They moved, and their indentation changed in another way than that of the lines around them.
    Reindented(OtherEnd),
    /// They lie between two moved blocks, and so were edited on the way.
    Edited(OtherEnd),
}

/// The lines at the other end of a move, which are on the other side of a changed file.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct OtherEnd {
    pub path: Arc<str>,
    pub lines: Range<u32>,
}

/// A hunk whose changed lines are the same as those of some others.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Repeat {
    pub hunk: usize,
    /// Every hunk that makes the change, in the order of reading.
    pub places: Arc<[HunkPlace]>,
    /// Whether this is the first of them, which is the one to read.
    pub is_first: bool,
}

/// One hunk of a changed file.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct HunkPlace {
    pub path: Arc<str>,
    pub hunk: usize,
    /// The line of the new text at which its change begins, from zero.
    pub line: u32,
}

/// The groups in which changed files are read, in order.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum FileGroup {
    Flagged,
    /// Source files, each followed by its tests.
    #[default]
    Source,
    /// Tests that belong to no changed source file.
    Tests,
    Docs,
    /// Snapshots, lock files and other generated files.
    Generated,
}

/// A changed file's place in the order of reading.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct OrderedFile {
    /// An index into the changed files.
    pub file: usize,
    pub group: FileGroup,
    /// The index of the file under whose folder this one is listed. For a test that follows its
    /// source file it is that source file, and otherwise the file itself.
    pub beside: usize,
}
