//! Makes a comment on a working file by reading it from disk, for callers that have no diff of the
//! file.

use std::ops::RangeInclusive;

use jiff::Timestamp;

use crate::Error;

use crate::git::changes::{WorkingFileError, read_commented_file};
use crate::model::{Checkout, Comment, Location};

impl Comment {
    /// Makes a comment, with no text yet, on a worktree's file as it is on disk now. `path` is from
    /// the top of the worktree, with `/`. Without `lines` the comment is on the whole file.
    pub fn on_working_file(
        location: &Location,
        checkout: &Checkout,
        path: &str,
        lines: Option<RangeInclusive<usize>>,
    ) -> Result<Self, Error> {
        let refusal = |cause: String| Error::Refused(format!("{path}: {cause}"));
        let content = read_commented_file(location, checkout, path);
        let Some(lines) = lines else {
            return match content {
                Ok(_) | Err(WorkingFileError::TooLarge) => {
                    Ok(Self::on_file(path, Timestamp::now()))
                }
                Err(error @ WorkingFileError::Unreadable(_)) => Err(refusal(error.to_string())),
            };
        };
        let content = content.map_err(|error| refusal(error.to_string()))?;
        let content = content.bytes();
        let is_utf16 = matches!(content[..], [0xff, 0xfe, ..] | [0xfe, 0xff, ..]);
        if is_utf16 || memchr::memchr(0, content).is_some() {
            let kind = if is_utf16 { "UTF-16, which Git takes for binary" } else { "binary" };
            return Err(refusal(format!("It is {kind}; comment on the whole file")));
        }
        Self::on_lines(path, content, lines, Timestamp::now())
    }
}
