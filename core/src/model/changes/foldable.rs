//! The changed lines that need no close reading, and the order in which files are best read.

use std::ops::Range;
use std::sync::Arc;

/// The parts of one file's change that were moved, only reformatted, or also made elsewhere.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Foldable {
    /// The moved and reformatted blocks of the old text and of the new text, each list in order.
    pub blocks: [Vec<ChangedBlock>; 2],
    /// The file's hunks whose change is also made by other hunks, in order.
    pub repeats: Vec<Repeat>,
    /// The number of changed lines that are in moved blocks.
    pub moved_lines: usize,
    /// The number of changed lines that are in reformatted blocks.
    pub reformatted_lines: usize,
    /// The number of changed lines that need no reading, because they were moved, reformatted or
    /// repeated.
    pub folded_lines: usize,
}

/// Some lines on one side of a file, with what became of them or where they came from.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ChangedBlock {
    pub lines: Range<u32>,
    pub kind: BlockKind,
}

/// How a block of changed lines was moved or reformatted.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum BlockKind {
    /// The block differs only in white space from the given lines on the file's other side.
    Reformatted(Range<u32>),
    /// The block moved. `indent` is how many columns its lines gained, if indentation has meaning
    /// in the file.
    Moved { other: OtherEnd, indent: i32 },
    /// The block moved, and its indentation changed differently from that of the lines around it.
    Reindented(OtherEnd),
    /// The block lies between two moved blocks, so its lines were edited as part of the move.
    Edited(OtherEnd),
}

/// The place that moved lines came from or went to: a changed file, and a range of lines on the
/// opposite side of the diff.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct OtherEnd {
    pub path: Arc<str>,
    pub lines: Range<u32>,
}

/// A hunk whose changed lines are the same as those of some other hunks.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Repeat {
    pub hunk: usize,
    /// Every hunk that makes the change, in the order of reading.
    pub places: Arc<[HunkPlace]>,
    /// Whether this hunk is the first in `places`, and so the one that the user should read.
    pub is_first: bool,
}

/// One hunk of a changed file.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct HunkPlace {
    pub path: Arc<str>,
    pub hunk: usize,
    /// The line of the new text at which the hunk's change begins, counted from zero.
    pub line: u32,
}

/// The groups that changed files are sorted into for review, in the order in which they are listed.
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
    /// The file's index in `Changes::files`.
    pub file: usize,
    pub group: FileGroup,
    /// The index of the file under whose folder this one is listed. For a test that follows its
    /// source file it is that source file, and otherwise the file itself.
    pub beside: usize,
}
