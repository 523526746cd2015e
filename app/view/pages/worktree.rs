//! A worktree's verdicts, sessions, overlaps and changed paths.

use repobs_core::*;

use super::{repository, tables};
use crate::view::{Block, Cell, Column, Model, Node, Property, Table, TableId, TableRow, Tone};
use crate::words;

pub fn page(model: &Model, repo: &Repository, worktree: &Worktree) -> (Cell, Vec<Block>) {
    let checkout = &worktree.checkout;
    let places = model.snapshot.sessions_by_worktree();
    let sessions_in = |id: &WorktreeId| {
        places
            .iter()
            .find(|(place, _)| **place == Some(id))
            .map_or(&[][..], |(_, sessions)| sessions)
    };
    let status = worktree.status.last_known();
    let ignored = worktree
        .removal
        .iter()
        .filter(|_| !checkout.id.is_main())
        .flat_map(|removal| &removal.ignored);
    const PATHS: &[Column] = &[Column::wide("Path", 200.0)];
    let blocks = [
        repository::failure(repo).or_else(|| failure(worktree)),
        model.attention_on(&Subject::Worktree(checkout.id.clone())),
        Some(Block::Properties("State", state(repo, worktree))),
        model
            .removal_command(repo, worktree, "Copy remove command")
            .map(|command| Block::Buttons(vec![command])),
        overlaps(repo, &checkout.id, sessions_in).unless_empty(),
        status.map(|status| changes(status).or_say("No changes")),
        Some(
            tables::sessions(model, "Sessions", sessions_in(&checkout.id).iter().copied())
                .or_say("No agent has worked here"),
        ),
        Table::new(
            TableId::Ignored,
            "Ignored files that a removal would delete",
            PATHS,
            ignored.map(|path| TableRow::new(None, [Cell::code(path)])),
        )
        .unless_empty(),
    ];
    (
        Cell::code(words::path(&checkout.path)).tone(Tone::Muted),
        blocks.into_iter().flatten().collect(),
    )
}

fn failure(worktree: &Worktree) -> Option<Block> {
    let text = match worktree.checkout.missing {
        true => {
            "The folder is gone, but Git still lists it. `git worktree prune` drops the entry; after a move, `git worktree repair` mends it."
        }
        false => worktree.status.error()?,
    };
    Some(Block::Alert(
        Tone::Error,
        repository::with_staleness(text, worktree.status.stale_since()),
        Some(repository::retry()),
    ))
}

fn state(repo: &Repository, worktree: &Worktree) -> Vec<Property> {
    let checkout = &worktree.checkout;
    let merge = repo.branch_of(worktree).map(|branch| {
        let cell = tables::merge(repo, branch);
        Cell {
            text: one_line(&words::joined(
                [Some(cell.text), repo.merge(branch).map(words::merge)],
                ". ",
            )),
            tone: Tone::Text,
            ..cell
        }
    });
    let removal = tables::removal(worktree);
    let removal = Cell {
        text: words::joined(
            [Some(removal.text), worktree.removal.as_ref().map(words::removal_reason)],
            ": ",
        ),
        tone: if removal.tone == Tone::Muted { Tone::Text } else { removal.tone },
        ..removal
    };
    let operation = checkout.operation.map(|operation| match &checkout.returns_to {
        Some(branch) => format!("{} {}", operation.words(), branch.short()),
        None => operation.words().into(),
    });
    let properties = [
        Some(Property::new("Branch", Cell::code(words::checked_out(checkout)))),
        operation
            .map(|operation| Property::new("Operation", Cell::text(operation).tone(Tone::Warning))),
        merge.map(|merge| Property::new("Merge", merge)),
        Some(Property::new("Removal", removal)),
    ];
    properties.into_iter().flatten().collect()
}

fn changes(status: &Status) -> Table {
    const COLUMNS: &[Column] = &[
        Column::fixed("Kind", 96.0),
        Column::wide("Path", 160.0),
        Column::fixed("Change", 80.0).optional(),
    ];
    let rows = status.changes.iter().map(|change| {
        let tone = if change.kind == ChangeKind::Conflicted { Tone::Error } else { Tone::Text };
        let kind = Cell::text(change.kind.to_string()).tone(tone).rank(change.kind as i64);
        TableRow::new(
            None,
            [kind, Cell::code(&change.path), Cell::muted(change.effect.to_string())],
        )
    });
    let is_cut = <ChangeKind as strum::VariantArray>::VARIANTS
        .iter()
        .any(|kind| status.counts.of(*kind) > Status::LISTED);
    let remark = match status.counts.unverified {
        _ if is_cut => format!("The first {} of each kind", Status::LISTED),
        0 => String::new(),
        _ => "Only a filter program could judge an unverified file".into(),
    };
    Table { remark, ..Table::new(TableId::Changes, "Changed paths", COLUMNS, rows) }
}

fn overlaps<'a>(
    repo: &Repository,
    id: &WorktreeId,
    sessions_in: impl Fn(&WorktreeId) -> &'a [&'a Session],
) -> Table {
    const COLUMNS: &[Column] = &[
        Column::wide("Path", 140.0),
        Column::wide("Also changed in", 110.0),
        Column::wide("Open sessions there", 130.0).optional(),
    ];
    let rows = repo
        .overlaps
        .iter()
        .filter_map(|overlap| Some((repo.worktree(overlap.other(id)?)?, &overlap.paths)))
        .flat_map(|(other, paths)| {
            let open =
                sessions_in(&other.checkout.id).iter().filter(|session| session.is_current());
            let names = words::some_of(
                &open.map(|session| session.name().to_owned()).collect::<Vec<_>>(),
                2,
            );
            let names = Cell::muted(if names.is_empty() { "None" } else { &names });
            let node = Node::Worktree(other.checkout.id.clone());
            paths.iter().map(move |path| {
                TableRow::new(
                    Some(node.clone()),
                    [Cell::code(path), Cell::text(&other.checkout.name), names.clone()],
                )
            })
        });
    Table::new(TableId::Overlaps, "Overlap", COLUMNS, rows)
}
