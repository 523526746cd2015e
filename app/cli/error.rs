//! The error of every subcommand.

use repobs_core::Error;

/// The reason why a subcommand stopped: its work failed, or its output could not be written.
pub(super) enum CliError {
    Failed(Error),
    Output(std::io::Error),
}

impl From<Error> for CliError {
    fn from(error: Error) -> Self {
        Self::Failed(error)
    }
}

impl From<std::io::Error> for CliError {
    fn from(error: std::io::Error) -> Self {
        Self::Output(error)
    }
}
