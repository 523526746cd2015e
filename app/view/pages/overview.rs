//! What needs the user, what is running, and every worktree.

use repobs_core::*;

use super::tables;
use crate::view::tree_entries::worst_fact;
use crate::view::{
    Action, Block, Cell, Column, Command, Dialog, Filter, Mark, Model, Node, Purpose, Scope, Table,
    TableId, TableRow, Tone,
};
use crate::words;

pub fn page(model: &Model) -> (Cell, Vec<Block>) {
    let (snapshot, filter) = (&model.snapshot, &model.state.filter);
    let dismiss = || Some(Command::new("Dismiss", Action::Edit(Edit::DismissNotices)));
    let mut blocks: Vec<_> = snapshot
        .notices
        .iter()
        .map(|notice| Block::Alert(Tone::Warning, one_line(notice), dismiss()))
        .collect();
    // The first snapshot always lists the agents, so none means that it has yet to arrive.
    if snapshot.agents.is_empty() {
        return (Cell::muted("Reading"), blocks);
    }
    if filter.scope == Scope::CleanUp {
        blocks.push(clean_up(model));
        return (
            Cell::muted(
                "Worktrees that hold nothing unmerged. repobs removes nothing: copy the command and run it yourself.",
            ),
            blocks,
        );
    }
    if model.tree.has_no_match() && (filter.narrows_sessions() || !filter.query.trim().is_empty()) {
        blocks.push(no_match(filter));
        return (Cell::default(), blocks);
    }
    let is_kept = |node: Node| model.tree.keeps(&node);
    let items =
        snapshot.attention.iter().filter(|item| Node::of(&item.subject).is_none_or(is_kept));
    let active = snapshot
        .sessions
        .iter()
        .filter(|session| session.is_current() && is_kept(Node::Session(session.id.clone())));
    let (attention, active) = (
        tables::attention(model, items),
        tables::sessions(model, "Active sessions", active.map(|session| &**session)),
    );
    if snapshot.repositories.is_empty() {
        blocks.push(Block::Empty {
            title: "No repositories yet".into(),
            text: "Add one to see its branches, worktrees and agent sessions. repobs only reads: it changes nothing in a repository.".into(),
            command: Some(Command::new("Add repository…", Action::Open(Dialog::path(Purpose::Add)))),
        });
        blocks.extend(
            [tables::suggestions(model), attention.unless_empty(), active.unless_empty()]
                .into_iter()
                .flatten(),
        );
        return (Cell::default(), blocks);
    }
    let is_reading = !snapshot.is_settled;
    blocks.push(attention.or_say(if is_reading { "Reading" } else { "Nothing needs attention" }));
    if snapshot.dismissed > 0 {
        blocks.push(Block::Buttons(vec![Command::new(
            format!("Restore {} dismissed", snapshot.dismissed),
            Action::Edit(Edit::RestoreDismissed),
        )]));
    }
    blocks.push(active.or_say(if is_reading { "Reading".into() } else { no_sessions(snapshot) }));
    blocks.push(worktrees(model).or_say(if is_reading { "Reading" } else { "No worktrees" }));
    let note = filter.is_active().then(|| "filtered".to_owned());
    (Cell::muted(words::joined([Some(model.totals.clone()), note], " · ")), blocks)
}

fn no_match(filter: &Filter) -> Block {
    let (title, clear) = filter.no_match();
    let text = "Search covers repositories, paths, branches, titles, aliases and tags.".into();
    Block::Empty { title, text, command: Some(clear) }
}

fn no_sessions(snapshot: &Snapshot) -> String {
    let roots: Vec<_> = snapshot
        .agents
        .iter()
        .flat_map(|agent| &agent.roots)
        .map(|root| words::path(root))
        .collect();
    match (snapshot.sessions.is_empty(), roots.is_empty()) {
        (_, true) => "Both agents are turned off in Settings".into(),
        (true, _) => format!("No sessions were found in {}", roots.join(" or ")),
        _ => "No session is open".into(),
    }
}

fn kept_worktrees(model: &Model) -> impl Iterator<Item = (&Repository, &Worktree)> {
    let all = model
        .snapshot
        .repositories
        .iter()
        .flat_map(|repo| repo.worktrees.iter().map(move |worktree| (&**repo, worktree)));
    all.filter(|(_, worktree)| model.tree.keeps(&Node::Worktree(worktree.checkout.id.clone())))
}

fn worktrees(model: &Model) -> Table {
    const COLUMNS: &[Column] = &[
        Column::wide("Worktree", 136.0),
        Column::wide("Branch", 128.0).optional(),
        Column::number("Staged", 54.0),
        Column::number("Unstaged", 68.0),
        Column::number("Untracked", 72.0),
        Column::number("↑↓", 52.0).optional(),
        Column::number("Sessions", 64.0).optional(),
        Column::number("Active", 52.0).optional(),
    ];
    let places = model.snapshot.sessions_by_worktree();
    let rows = kept_worktrees(model).map(|(repo, worktree)| {
        let sessions = places.get(&Some(&worktree.checkout.id)).map_or(&[][..], Vec::as_slice);
        let count = |kind| {
            worktree.counts().map_or(Cell::default().mark(Mark::UNKNOWN).rank(-1), |counts| {
                Cell::count(counts.of(kind))
            })
        };
        let name = Cell::text(&worktree.checkout.name);
        let trouble = match worst_fact(worktree).tone {
            _ if worktree.counts().is_some_and(|counts| counts.conflicted > 0) => {
                Mark::Attention(AttentionKind::Conflicts)
            }
            Tone::Error => Mark::Attention(AttentionKind::SourceError),
            Tone::Warning => Mark::Attention(AttentionKind::Operation),
            _ if worktree.checkout.id.is_main() => Mark::Repository,
            _ => Mark::Folder,
        };
        let tracked = repo.branch_of(worktree).filter(|branch| {
            branch.upstream.as_ref().is_some_and(|upstream| upstream.distance.is_some())
        });
        TableRow::new(
            Some(Node::Worktree(worktree.checkout.id.clone())),
            [
                name.mark(trouble),
                Cell::code(words::checked_out(&worktree.checkout)).tone(Tone::Muted),
                count(ChangeKind::Staged),
                count(ChangeKind::Unstaged),
                count(ChangeKind::Untracked),
                tracked.map_or(Cell::default().rank(-1), tables::tracking),
                Cell::count(sessions.len()),
                tables::age(
                    sessions.iter().filter_map(|session| session.details.last_activity_at).max(),
                    model.now,
                ),
            ],
        )
    });
    Table::new(TableId::AllWorktrees, "Worktrees", COLUMNS, rows)
}

fn clean_up(model: &Model) -> Block {
    const COLUMNS: &[Column] = &[
        Column::wide("Worktree", 100.0),
        Column::wide("Repository", 80.0).optional(),
        Column::fixed("Merge", 112.0).optional(),
        Column::fixed("Removal", 136.0),
    ];
    let rows = kept_worktrees(model).map(|(repo, worktree)| TableRow {
        command: model.removal_command(repo, worktree, "Copy command"),
        ..TableRow::new(
            Some(Node::Worktree(worktree.checkout.id.clone())),
            [
                Cell::text(&worktree.checkout.name).mark(Mark::Folder),
                Cell::muted(&repo.name),
                repo.branch_of(worktree)
                    .map_or(Cell::muted("Detached"), |branch| tables::merge(repo, branch)),
                tables::removal(worktree),
            ],
        )
    });
    let is_pending = model
        .snapshot
        .repositories
        .iter()
        .flat_map(|repo| &repo.worktrees)
        .any(|worktree| worktree.removal.is_none());
    let table = Table::new(TableId::CleanUp, "Can be cleaned up", COLUMNS, rows);
    table.or_say(if is_pending {
        "Verdicts are pending"
    } else {
        "No worktree can be removed safely"
    })
}
