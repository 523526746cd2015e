//! The two error types: [`Error`] for a request that is refused, and [`JobError`] for a failed
//! read, which is shown in the snapshot.

use std::path::PathBuf;

use crate::model::shortened;

/// The most bytes of an error message that are displayed, which leaves room for two long paths and
/// a reason.
const MESSAGE_BYTES: usize = 480;

/// Why a request was refused or failed. Nothing has changed when one is returned.
/// It displays as one short line, whatever input it quotes.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    #[error("{}", shortened(.0, MESSAGE_BYTES))]
    Refused(String),
    #[error(
        "cannot use {}: {}",
        shortened(&path.to_string_lossy(), MESSAGE_BYTES / 2),
        shortened(cause, MESSAGE_BYTES / 2)
    )]
    Storage { path: PathBuf, cause: String },
}

impl Error {
    pub(crate) fn storage(path: impl Into<PathBuf>, cause: impl ToString) -> Self {
        Self::Storage { path: path.into(), cause: cause.to_string() }
    }
}

/// Why a read failed, as text for the user that includes the chain of causes.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct JobError(pub String);

pub(crate) type JobResult<T> = Result<T, JobError>;

impl JobError {
    pub fn new(text: impl Into<String>) -> Self {
        Self(text.into())
    }
}

impl<E: std::error::Error> From<E> for JobError {
    fn from(error: E) -> Self {
        let mut text = error.to_string();
        for cause in std::iter::successors(error.source(), |cause| cause.source()) {
            let cause = cause.to_string();
            if !text.contains(&cause) {
                text = format!("{text}: {cause}");
            }
        }
        Self(text)
    }
}
