//! The alerts at the top of a page whose repository or worktree cannot be read.

use jiff::Timestamp;
use repobs_core::*;

use crate::window::shell::action::{Action, Command};
use crate::window::shell::commands::locate;
use crate::window::widgets::content::{Block, Tone};
use crate::words;

/// The alert for a repository that cannot be read, which is shown on its page and on the pages of
/// its tasks.
pub fn of_repository(repo: &Repository) -> Option<Block> {
    let remedy = if repo.missing { locate(repo) } else { retry() };
    Some(Block::Alert(
        Tone::Error,
        with_staleness(repo.refs.error()?, repo.refs.stale_since()),
        Some(remedy),
    ))
}

pub fn of_pull_requests(repo: &Repository) -> Option<Block> {
    match repo.pulls.as_ref()? {
        Fact::Ready(pulls) if pulls.is_partial => Some(Block::Alert(
            Tone::Warning,
            "Only the newest 500 open pull requests are known.".into(),
            None,
        )),
        pulls => Some(Block::Alert(
            Tone::Warning,
            with_staleness(&format!("Pull requests: {}", pulls.error()?), pulls.stale_since()),
            Some(retry()),
        )),
    }
}

/// An alert with a Retry button for each error of a job.
pub fn of_jobs(errors: &[String]) -> impl Iterator<Item = Block> {
    errors.iter().map(|error| Block::Alert(Tone::Error, one_line(error), Some(retry())))
}

fn retry() -> Command {
    Command::new("Retry", Action::Rescan)
}

fn with_staleness(error: &str, stale_since: Option<Timestamp>) -> String {
    let stale = stale_since.map(|at| format!("What is shown is as of {}.", words::date_time(at)));
    words::joined([Some(one_line(error)), stale], " ")
}

pub fn of_worktree(worktree: &Worktree) -> Option<Block> {
    let text = if worktree.checkout.missing {
        "The folder is gone, but Git still lists it. `git worktree prune` removes the entry. If you moved the folder, run `git worktree repair`."
    } else {
        worktree.status.error()?
    };
    Some(Block::Alert(
        Tone::Error,
        with_staleness(text, worktree.status.stale_since()),
        Some(retry()),
    ))
}
