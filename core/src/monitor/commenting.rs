//! Begins a comment on a working file that no view has shown.

use std::ops::RangeInclusive;

use jiff::Timestamp;

use crate::Error;
use crate::error::JobError;
use crate::git::changes::read_commented_file;
use crate::model::{Checkout, Comment, Location, NotShown};

impl Comment {
    /// Reads the file as it is now. `path` is from the top of the worktree, with `/`, and without
    /// `lines` the comment is on the whole file. It has no text yet.
    pub fn on_working_file(
        location: &Location,
        checkout: &Checkout,
        path: &str,
        lines: Option<RangeInclusive<usize>>,
    ) -> Result<Self, Error> {
        let refusal = |JobError(cause)| Error::Refused(format!("{path}: {cause}"));
        let content = read_commented_file(location, checkout, path);
        let Some(lines) = lines else {
            return match content {
                Err(failure) if failure.0 != NotShown::TooLarge.to_string() => {
                    Err(refusal(failure))
                }
                _ => Ok(Self::on_file(path, Timestamp::now())),
            };
        };
        let content = content.map_err(refusal)?;
        let is_utf16 = matches!(content[..], [0xff, 0xfe, ..] | [0xfe, 0xff, ..]);
        if is_utf16 || memchr::memchr(0, &content).is_some() {
            let kind = if is_utf16 { "UTF-16, which Git takes for binary" } else { "binary" };
            return Err(refusal(JobError(format!("It is {kind}; comment on the whole file"))));
        }
        Self::on_lines(path, &content, lines, Timestamp::now())
    }
}
