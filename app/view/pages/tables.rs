//! Tables that several pages share.

use std::cmp::Reverse;

use jiff::Timestamp;
use repobs_core::*;

use crate::view::tree::attention_mark;
use crate::view::tree_entries::worst_fact;
use crate::view::{
    Action, Block, Cell, Column, Command, Mark, Model, Node, Shortcut, Table, TableId, TableRow,
    Tone,
};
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

pub fn attention<'a>(model: &Model, items: impl Iterator<Item = &'a Attention>) -> Table {
    const COLUMNS: &[Column] = &[
        Column::wide("Reason", 230.0),
        Column::wide("Item", 160.0),
        Column::fixed("Repository", 92.0).optional(),
        Column::number("Age", 48.0),
    ];
    let rows = items.map(|item| {
        let (name, repo) = words::subject(&model.snapshot, &item.subject);
        attention_row(model, item, [Cell::text(name), Cell::muted(repo)])
    });
    Table::new(TableId::Attention, "Needs attention", COLUMNS, rows)
}

/// The items about the page's own subject.
pub fn own_attention<'a>(model: &Model, items: impl Iterator<Item = &'a Attention>) -> Table {
    const COLUMNS: &[Column] = &[Column::wide("Reason", 230.0), Column::number("Age", 48.0)];
    let rows = items.map(|item| TableRow { node: None, ..attention_row(model, item, []) });
    Table::new(TableId::OwnAttention, "Needs attention", COLUMNS, rows)
}

fn attention_row(
    model: &Model,
    item: &Attention,
    between: impl IntoIterator<Item = Cell>,
) -> TableRow {
    let state = if let Subject::Session(id) = &item.subject {
        model.snapshot.session(id).map(|session| session.state)
    } else {
        None
    };
    let reason =
        Cell::text(&item.reason).mark(attention_mark(item.kind, state)).rank(item.kind as i64);
    TableRow {
        node: Node::of(&item.subject),
        kind: Some(item.kind),
        cells: [reason]
            .into_iter()
            .chain(between)
            .chain([age(Some(item.since), model.now)])
            .collect(),
        command: Some(
            Command::new("Dismiss", Action::Edit(Edit::Dismiss(item.clone())))
                .key(Shortcut::Remove),
        ),
    }
}

pub fn sessions<'a>(
    model: &Model,
    title: &str,
    sessions: impl Iterator<Item = &'a Session>,
) -> Table {
    const COLUMNS: &[Column] = &[
        Column::wide("Session", 196.0),
        Column::wide("State", 136.0),
        Column::wide("Worktree", 116.0).optional(),
        Column::number("Tokens", 60.0).optional(),
        Column::fixed("Agent", 60.0).optional(),
        Column::number("Active", 52.0),
    ];
    let mut sessions: Vec<_> = sessions.collect();
    sessions.sort_by_key(|session| {
        (!session.is_current(), session.state.kind, Reverse(session.details.first_activity_at))
    });
    let rows = sessions.into_iter().map(|session| {
        let worktree = session.worktree.as_ref().and_then(|id| model.snapshot.worktree(id));
        TableRow::new(
            Some(Node::Session(session.id.clone())),
            [
                Cell::text(session.name()).mark(Mark::of(session.state)),
                Cell::muted(words::qualified_state(session.state)).rank(session.state.kind as i64),
                Cell::muted(
                    worktree.map_or("Unassigned".into(), |(_, worktree)| {
                        worktree.checkout.name.clone()
                    }),
                ),
                token_total([session].into_iter()),
                Cell::muted(session.id.provider().name()),
                age(session.details.last_activity_at, model.now),
            ],
        )
    });
    Table::new(TableId::Sessions, title, COLUMNS, rows)
}

pub fn worktrees<'a>(
    model: &Model,
    title: &str,
    worktrees: impl Iterator<Item = &'a Worktree>,
) -> Table {
    const COLUMNS: &[Column] = &[
        Column::wide("Worktree", 116.0),
        Column::wide("Branch", 140.0).optional(),
        Column::fixed("Status", 100.0),
        Column::fixed("Removal", 132.0),
        Column::number("Sessions", 66.0).optional(),
        Column::number("Tokens", 64.0).optional(),
    ];
    let places = model.snapshot.sessions_by_worktree();
    let rows = worktrees.map(|worktree| {
        let sessions = places.get(&Some(&worktree.checkout.id)).map_or(&[][..], Vec::as_slice);
        let status = Some(worst_fact(worktree))
            .filter(|fact| !fact.text.is_empty())
            .unwrap_or(Cell::muted("clean"));
        TableRow::new(
            Some(Node::Worktree(worktree.checkout.id.clone())),
            [
                Cell::text(&worktree.checkout.name),
                Cell::code(words::checked_out(&worktree.checkout)).tone(Tone::Muted),
                Cell { is_code: true, ..status },
                removal(worktree),
                Cell::count(sessions.len()),
                token_total(sessions.iter().copied()),
            ],
        )
    });
    Table::new(TableId::Worktrees, title, COLUMNS, rows)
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

pub fn merge(repo: &Repository, branch: &Branch) -> Cell {
    Cell::text(words::merge_of(repo, branch)).tone(
        match repo.merge(branch).map(|merge| merge.state) {
            Some(MergeState::Merged) => Tone::Success,
            Some(MergeState::Conflicts) => Tone::Warning,
            Some(MergeState::Unmerged) => Tone::Text,
            _ => Tone::Muted,
        },
    )
}

pub fn tracking(branch: &Branch) -> Cell {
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
        let lines = Cell::code(format!("+{} −{}", size.insertions, size.deletions))
            .rank((size.insertions + size.deletions) as i64);
        let name = [
            Some(words::branch_name(repo, &branch.name)),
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

pub fn suggestions(model: &Model) -> Option<Block> {
    const COLUMNS: &[Column] =
        &[Column::wide("Repository", 200.0), Column::number("Sessions", 72.0)];
    let rows = model.snapshot.suggestions.iter().map(|(path, sessions)| TableRow {
        command: Some(Command::new("Add", Action::AddRepositories(vec![path.clone()]))),
        ..TableRow::new(
            None,
            [Cell::code(words::path(path)).mark(Mark::Repository), Cell::count(*sessions)],
        )
    });
    Table::new(TableId::Suggestions, "Where your agents have worked", COLUMNS, rows).unless_empty()
}
