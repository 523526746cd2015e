//! Tables that several pages share.

use std::cmp::Reverse;

use jiff::Timestamp;
use repobs_core::*;

use super::task_facts::TaskFacts;
use crate::window::shell::data::ViewData;
use crate::window::shell::node::Node;
use crate::window::shell::view_state::TableId;
use crate::window::widgets::content::{Cell, Column, Mark, Table, TableRow, Tone};
use crate::words;

pub fn age(at: Option<Timestamp>, now: Timestamp) -> Cell {
    at.map_or(Cell::count(0).rank(i64::MAX), |at| {
        Cell::code(words::age(at, now)).tone(Tone::Muted).rank(-at.as_second())
    })
}

fn token_total<'a>(sessions: impl Iterator<Item = &'a Session>) -> Cell {
    match sessions
        .filter_map(|session| session.details.tokens)
        .map(Tokens::total)
        .fold(0, u64::saturating_add)
    {
        0 => Cell::count(0),
        total => Cell::code(words::amount(total)).rank(total.try_into().unwrap_or(i64::MAX)),
    }
}

pub fn sessions<'a>(data: &ViewData, sessions: impl Iterator<Item = &'a Session>) -> Table {
    const COLUMNS: &[Column] = &[
        Column::wide("Session", 260.0),
        Column::wide("State", 120.0),
        Column::number("Tokens", 60.0).optional(),
        Column::fixed("Agent", 60.0).optional(),
        Column::number("Active", 52.0),
    ];
    let mut sessions: Vec<_> = sessions.collect();
    sessions.sort_by_key(|session| {
        (!session.is_current(), session.state.kind, Reverse(session.details.first_activity_at))
    });
    let rows = sessions.into_iter().map(|session| {
        TableRow::new(
            Some(Node::Session(session.id.clone())),
            [
                Cell::text(session.name()).mark(Mark::of(session.state)),
                Cell::muted(words::qualified_state(session.state)).rank(session.state.kind as i64),
                token_total([session].into_iter()),
                Cell::muted(session.id.provider().name()),
                age(session.details.last_activity_at, data.now),
            ],
        )
    });
    Table::new(TableId::Sessions, "Sessions", COLUMNS, rows)
}

pub fn worktrees<'a>(
    data: &ViewData,
    repo: &Repository,
    worktrees: impl Iterator<Item = &'a Worktree>,
) -> Table {
    const COLUMNS: &[Column] = &[
        Column::wide("Worktree", 220.0),
        Column::fixed("Status", 100.0),
        Column::fixed("Removal", 132.0),
        Column::number("Sessions", 66.0).optional(),
        Column::number("Tokens", 64.0).optional(),
    ];
    let rows = worktrees.map(|worktree| {
        let task = TaskId::Worktree(worktree.checkout.id.clone());
        let sessions = data.sessions_of(&task);
        let counts = worktree.counts().filter(|counts| !counts.is_clean());
        let changes = Cell::muted(counts.map_or("clean".into(), words::short_counts));
        let status = TaskFacts::within(repo, &task).problem().unwrap_or(changes);
        TableRow::new(
            Some(task.clone().into()),
            [
                Cell::text(&worktree.checkout.name),
                Cell { is_code: true, ..status },
                removal(worktree),
                Cell::count(sessions.len()),
                token_total(sessions.iter().map(|session| &**session)),
            ],
        )
    });
    Table::new(TableId::Worktrees, "Worktrees", COLUMNS, rows)
}

pub fn removal(worktree: &Worktree) -> Cell {
    let verdict = worktree.removal.as_ref().map(|removal| removal.verdict);
    let tone = match verdict {
        Some(RemovalVerdict::Safe) => Tone::Success,
        Some(RemovalVerdict::CheckIgnored) => Tone::Warning,
        _ => Tone::Muted,
    };
    Cell::text(words::removal_verdict(worktree.removal.as_ref()))
        .tone(tone)
        .rank(verdict.map_or(i64::MAX, |verdict| verdict as i64))
}

fn merge(repo: &Repository, branch: &Branch) -> Cell {
    Cell::text(words::merge_of(repo, branch)).tone(
        match repo.merge(branch).map(|merge| merge.state) {
            Some(MergeState::Merged) => Tone::Success,
            Some(MergeState::Conflicts) => Tone::Warning,
            Some(MergeState::Unmerged) => Tone::Text,
            _ => Tone::Muted,
        },
    )
}

fn tracking(branch: &Branch) -> Cell {
    let distance = branch.upstream.as_ref().and_then(|upstream| upstream.distance);
    let rank = distance.map_or(-1, |distance| (distance.ahead + distance.behind) as i64);
    Some(words::tracking(branch))
        .filter(|text| !text.is_empty())
        .map_or(Cell::count(0), |text| Cell::code(text).tone(Tone::Muted).rank(rank))
}

pub fn branches<'a>(repo: &Repository, branches: impl Iterator<Item = &'a Branch>) -> Table {
    const COLUMNS: &[Column] = &[
        Column::wide("Branch", 140.0),
        Column::fixed("Merge", 112.0),
        Column::fixed("Upstream", 116.0).optional(),
        Column::number("Commits", 72.0).optional(),
        Column::number("Lines", 104.0).optional(),
    ];
    let rows = branches.map(|branch| {
        let size = repo.merge(branch).and_then(|merge| merge.size).unwrap_or_default();
        let lines = Cell::code(words::lines(size.insertions, size.deletions))
            .rank((size.insertions + size.deletions) as i64);
        let name = [
            Some(one_line(repo.task_name(&repo.task_of(&branch.name)))),
            repo.pull_request(branch).map(|pull| format!("#{}", pull.number)),
        ];
        TableRow::new(
            Some(Node::Branch(repo.id, branch.name.clone())),
            [
                Cell::code(words::joined(name, " ")),
                merge(repo, branch),
                tracking(branch),
                Cell::count(size.commits),
                if size.commits == 0 { Cell::count(0) } else { lines },
            ],
        )
    });
    Table::new(TableId::Branches, "Branches", COLUMNS, rows)
}

pub fn commits(title: &str, commits: &[Commit], now: Timestamp) -> Table {
    const COLUMNS: &[Column] = &[
        Column::fixed("Commit", 76.0),
        Column::wide("Subject", 160.0),
        Column::fixed("Author", 120.0).optional(),
        Column::number("Age", 48.0),
    ];
    let rows = commits.iter().map(|commit| {
        let id = Cell::code(commit.id.short()).tone(Tone::Muted);
        TableRow::new(
            None,
            [
                id,
                Cell::text(&commit.subject),
                Cell::muted(&commit.author),
                age(Some(commit.at), now),
            ],
        )
    });
    Table::new(TableId::Commits, title, COLUMNS, rows)
}

pub fn former_notes(data: &ViewData, nodes: &[&Node]) -> Table {
    const COLUMNS: &[Column] = &[Column::wide("Task", 120.0), Column::wide("Note", 240.0)];
    let rows = nodes.iter().filter_map(|node| {
        let cells = [Cell::text(data.name_of(node)), Cell::muted(&data.annotation_of(node)?.note)];
        Some(TableRow::new(Some((*node).clone()), cells))
    });
    Table::new(TableId::FormerNotes, "Former notes", COLUMNS, rows)
}
