//! A repository's worktrees, pulse and branches.

use jiff::{SignedDuration, Timestamp};
use repobs_core::*;

use super::tables;
use crate::view::commands::{base_command, locate_command};
use crate::view::{Action, Block, Cell, Command, Model, Table, Tone};
use crate::words;

const STRIP_DAYS: i64 = 12 * 7;

pub fn page(model: &Model, repo: &Repository) -> (Cell, Vec<Block>) {
    let summary = Cell::code(words::path(&repo.registration.location.path)).tone(Tone::Muted);
    let mut blocks = Vec::from_iter(failure(repo));
    let Some(refs) = repo.refs.last_known() else {
        blocks.extend(repo.refs.error().is_none().then(|| Block::Empty {
            title: "Reading".into(),
            text: String::new(),
            command: None,
        }));
        return (summary, blocks);
    };
    let damaged = refs.damaged.iter().map(|branch| {
        one_line(&format!("Branch {} is damaged. {}", branch.name.short(), branch.error))
    });
    blocks.extend(damaged.map(|text| Block::Alert(Tone::Error, text, None)));
    blocks.extend(pulls_notice(repo));
    if refs.base().is_none() && !refs.branches.is_empty() {
        blocks.push(Block::Alert(
            Tone::Warning,
            "There is no base branch to judge the others against.".into(),
            Some(base_command(repo)),
        ));
    }
    let no_worktrees =
        if refs.is_bare { "A bare repository has no worktree of its own" } else { "No worktrees" };
    blocks.push(tables::worktrees(model, "Worktrees", repo.worktrees.iter()).or_say(no_worktrees));
    if let Some((pulse, base)) = repo.pulse().zip(refs.base()) {
        blocks.push(Block::Strip(commits_per_day(&pulse.commit_times, model.now)));
        blocks.extend(
            tables::commits(
                &format!("Latest on {}", one_line(base.short())),
                &pulse.latest,
                model.now,
            )
            .unless_empty(),
        );
    }
    let remark = match refs.fetched_at {
        _ if refs.remotes.is_empty() => "No remote".into(),
        Some(at) => format!("Remote refs date from the last fetch, {}", words::ago(at, model.now)),
        None => "Remote refs date from the clone or a push; no fetch is recorded".into(),
    };
    let branches = tables::branches(
        repo,
        refs.branches.iter().filter(|branch| branch.name.is_local()).chain(refs.remote_only()),
    );
    blocks.push(Table { remark, ..branches }.or_say("No commits yet"));
    (summary, blocks)
}

/// The alert over a repository that cannot be read, and over everything in it.
pub fn failure(repo: &Repository) -> Option<Block> {
    let remedy = if repo.missing { locate_command(repo) } else { retry() };
    Some(Block::Alert(
        Tone::Error,
        with_staleness(repo.refs.error()?, repo.refs.stale_since()),
        Some(remedy),
    ))
}

pub fn pulls_notice(repo: &Repository) -> Option<Block> {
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

pub fn retry() -> Command {
    Command::new("Retry", Action::Rescan)
}

pub fn with_staleness(error: &str, stale_since: Option<Timestamp>) -> String {
    let stale = stale_since.map(|at| format!("What is shown is as of {}.", words::date_time(at)));
    words::joined([Some(one_line(error)), stale], " ")
}

fn commits_per_day(times: &[Timestamp], now: Timestamp) -> Vec<(String, usize)> {
    let mut counts = std::collections::HashMap::<_, usize>::new();
    times.iter().for_each(|at| *counts.entry(words::local_date(*at)).or_default() += 1);
    let days = (0..STRIP_DAYS).rev().filter_map(|back| {
        words::local_date(now).checked_sub(SignedDuration::from_hours(24 * back)).ok()
    });
    days.map(|day| (day.strftime("%b %-d").to_string(), counts.get(&day).copied().unwrap_or(0)))
        .collect()
}
