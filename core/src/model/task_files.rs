//! The files of a task's worktree or branch, changed or not, and the uses of a word in them.

use std::fmt;
use std::sync::Arc;

use super::{FileDiff, Preview};

/// A file that is shown outside a task's changes, either opened by itself or compared between two
/// tasks. It cannot be marked as seen.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ComparedFile {
    pub path: String,
    /// Why the file is shown without lines, or what differs in it besides its lines.
    pub reason: Option<String>,
    /// The file's two sides and their hunks. The sides are the same for a file that is only opened.
    /// For a conflict, each side is the merged file resolved in favour of one task, so that the
    /// hunks are exactly the conflicts.
    pub diff: Option<Arc<FileDiff>>,
    pub preview: Option<Arc<Preview>>,
}

impl ComparedFile {
    pub(crate) fn without_lines(path: &str, reason: &str) -> Self {
        Self { path: path.to_owned(), reason: Some(reason.to_owned()), diff: None, preview: None }
    }
}

/// The paths of a task's files, sorted: those that Git tracks, and those that it does not ignore.
#[derive(Debug, Default, PartialEq, Eq)]
pub struct FileList(pub Vec<Box<str>>);

/// The lines of a task's files that contain a word, sorted by path and line.
#[derive(Debug, Default, PartialEq, Eq)]
pub struct Uses {
    pub uses: Vec<WordUse>,
    /// Whether the search stopped at [`Self::MAX`].
    pub is_cut_short: bool,
    /// How many files were too large to search, or could not be read.
    pub unread_files: usize,
}

impl Uses {
    pub const MAX: usize = 2_000;
    pub const WORD_CHARS: usize = 1_000;
}

/// One line that holds a word.
#[derive(Clone, PartialEq, Eq)]
pub struct WordUse {
    pub path: Arc<str>,
    /// The line's number, from zero.
    pub line: u32,
    /// The part of the line around the word.
    pub text: String,
}

impl fmt::Debug for WordUse {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}:{}", self.path, self.line + 1)
    }
}
