//! Finds the checks in an agent's shell command, and tells how each one ended.
//!
//! A check is a run of tests, a linter, a type checker, a formatter or a build. When a command
//! starts, [`shell`] parses it and [`script`] reduces it to a [`CheckScript`], using the table in
//! [`runners`]. When it ends, [`outcome`] compares that with the exit status and the output, using
//! the table in [`formats`].
//!
//! A [`CheckScript`] holds no text of the command besides folders, so it can be cached until the
//! command ends. Wherever the evidence could be read in two ways, the outcome is unknown.

mod filters;
mod formats;
mod outcome;
mod prefilter;
mod runners;
mod script;
mod shell;
#[cfg(test)]
mod tests;
mod wrappers;

pub(super) use outcome::{Ending, Verdict, judge, may_matter};
pub(super) use runners::RunnerId;
pub(super) use script::CheckScript;
pub(super) use shell::Dialect;
