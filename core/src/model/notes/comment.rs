//! The user's review comments on a task's files and lines.

use std::fmt::{self, Display};
use std::ops::RangeInclusive;
use std::str::FromStr;
use std::sync::Arc;

use jiff::Timestamp;

use crate::Error;
use crate::model::{RandomId, one_line, within};

const COMMENT_CHARS: usize = 100_000;

/// Identifies a review comment. It is random, so it stays unique across an export and an import.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct CommentId(pub(crate) RandomId);

impl Display for CommentId {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl FromStr for CommentId {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let id = RandomId::parse(text.trim()).map(Self);
        id.ok_or_else(|| Error::Refused(format!("there is no comment {text:?}")))
    }
}

/// A review comment on a file, or on some of its lines.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Comment {
    pub id: CommentId,
    /// The file's name when the comment was made.
    pub path: String,
    /// The file's name at the task's start, if the task had renamed it before the comment was made.
    pub start_path: Option<String>,
    pub text: String,
    pub created_at: Timestamp,
    pub(crate) resolved_at: Option<Timestamp>,
    /// The encoded hashes of the commented lines and those around them, by which the lines are
    /// found again after the file changes. None for a comment on a whole file.
    pub(crate) anchor: Option<Arc<[u8]>>,
}

impl Comment {
    /// A new comment on a whole file, with no text yet.
    pub fn on_file(path: &str, now: Timestamp) -> Self {
        Self {
            id: CommentId(RandomId::new()),
            path: path.to_owned(),
            start_path: None,
            text: String::new(),
            created_at: now,
            resolved_at: None,
            anchor: None,
        }
    }

    pub fn is_resolved(&self) -> bool {
        self.resolved_at.is_some()
    }

    pub fn is_on_whole_file(&self) -> bool {
        self.anchor.is_none()
    }

    /// Returns the error that saving the comment would give, if any.
    pub fn check(&self) -> Result<(), Error> {
        if self.text.trim().is_empty() {
            return Err(Error::Refused("a comment cannot be empty".into()));
        }
        within("a comment", Some(self.text.chars().count()), COMMENT_CHARS, "characters")
    }
}

/// A comment with its present path and lines.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct PlacedComment {
    pub comment: Comment,
    pub path: String,
    /// The commented lines as they are numbered now, from 1. None for a comment on a whole file,
    /// and once the first commented line is rewritten or gone. Deleted lines are numbered as in the
    /// file at the task's start.
    pub lines: Option<RangeInclusive<usize>>,
    /// Whether the comment was written on deleted lines.
    pub is_on_deleted: bool,
    /// If the commented lines are not in the working file, the line that now stands in their place.
    pub near_line: Option<usize>,
    /// What has become of the commented lines. None for a comment on a whole file, and while the
    /// file cannot be read.
    pub since: Option<CommentSince>,
    /// The number that the first commented line had when the comment was written.
    pub line_then: Option<usize>,
    /// The commented lines as they were when the comment was written, if that version of the file
    /// can be found.
    pub then: Option<CodeQuote>,
    /// The code that is now at the comment's place. None if that code is untouched or the file is
    /// gone.
    pub now: Option<CodeQuote>,
}

/// What has become of a comment's lines since it was written. It never says that the comment was
/// addressed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CommentSince {
    Untouched,
    /// The commented lines are unchanged, but a line within three lines of them differs.
    ChangedNearby,
    /// The commented lines were replaced by others or, if they were deleted lines, are back.
    Changed,
    Gone,
}

/// A few lines of a file, with the lines around them.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct CodeQuote {
    /// The number of the first of `lines`, from 1.
    pub first_line: usize,
    /// The lines, without endings. Control characters other than tabs are replaced.
    pub lines: Vec<String>,
    /// Which of `lines` are the ones that are quoted. The others are context.
    pub own: std::ops::Range<usize>,
    /// How many more lines belong to the quote, and were left out.
    pub omitted: usize,
}

impl PlacedComment {
    /// The location as text: `path:line`, `path:first-last` or the path alone.
    pub fn place(&self) -> String {
        let path = one_line(&self.path);
        match self.lines.clone().map(RangeInclusive::into_inner) {
            Some((first, last)) if first == last => format!("{path}:{first}"),
            Some((first, last)) => format!("{path}:{first}-{last}"),
            None => path,
        }
    }
}
