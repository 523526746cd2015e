//! The Git facts on a task's Evidence tab: its tip, upstream and merge verdict, its uncommitted
//! files, and the files that other tasks change too.

use repobs_core::*;

use super::tables;
use super::task_facts::TaskFacts;
use crate::window::diff::action::{DiffAction, DiffScope};
use crate::window::shell::action::{Action, Command};
use crate::window::shell::commands::copy_removal;
use crate::window::shell::data::ViewData;
use crate::window::shell::node::Node;
use crate::window::shell::view_state::TableId;
use crate::window::widgets::content::{Block, Cell, Column, Property, Table, TableRow, Tone};
use crate::words;

pub fn blocks(task: TaskFacts, data: &ViewData) -> Vec<Block> {
    const PATHS: &[Column] = &[Column::wide("Path", 200.0)];
    let mut blocks = vec![Some(Block::Properties("Position", position(task)))];
    if let Some(worktree) = task.worktree {
        let id = &worktree.checkout.id;
        let removal = worktree.removal.iter().filter(|_| !id.is_main());
        let ignored = removal.flat_map(|removal| &removal.ignored);
        let ignored = ignored.map(|path| TableRow::new(None, [Cell::code(path)]));
        let title = "Ignored files that a removal would delete";
        blocks.extend([
            copy_removal(worktree).map(|command| Block::Buttons(vec![command])),
            overlaps(task.repo, id, data).unless_empty(),
            worktree.status.last_known().and_then(|status| uncommitted(status).unless_empty()),
            Table::new(TableId::Ignored, title, PATHS, ignored).unless_empty(),
        ]);
    }
    blocks.into_iter().flatten().collect()
}

fn position(task: TaskFacts) -> Vec<Property> {
    let TaskFacts { repo, worktree, branch, .. } = task;
    let local = branch.filter(|branch| branch.name.is_local());
    let merge = task.merge().map(words::merge);
    let merge = merge.or_else(|| local.map(|branch| words::merge_of(repo, branch).into()));
    let parent = local.and_then(|branch| repo.parent(&branch.name));
    let removal = worktree.map(|worktree| {
        let verdict = tables::removal(worktree);
        let reason = worktree.removal.as_ref().map(words::removal_reason);
        let tone = if verdict.tone == Tone::Muted { Tone::Text } else { verdict.tone };
        Cell::text(words::joined([Some(verdict.text), reason], ": ")).tone(tone)
    });
    let properties = [
        branch.map(|branch| Property::copyable("Tip", branch.tip.full())),
        worktree.map(|own| {
            Property::new("Worktree", Cell::code(words::short_path(&own.checkout.path)))
        }),
        worktree.map(|worktree| Property::text("Files", words::status(worktree))),
        local.map(|branch| Property::text("Upstream", upstream(branch))),
        parent.map(|parent| Property::new("Stacked on", Cell::code(parent.branch.short()))),
        task.restack().map(|restack| Property::new("Rebase", restack)),
        merge.map(|merge| Property::text("Merge", merge)),
        removal.map(|removal| Property::new("Removal", removal)),
    ];
    properties.into_iter().flatten().collect()
}

fn upstream(branch: &Branch) -> String {
    let Some(upstream) = &branch.upstream else { return "None; the branch is local only".into() };
    let distance = match upstream.distance {
        Some(Distance { ahead: 0, behind: 0 }) => "level".into(),
        Some(Distance { ahead, behind }) => format!("{ahead} ahead and {behind} behind"),
        None if upstream.is_gone() => "which is gone".into(),
        None => "at a distance that cannot be read".into(),
    };
    format!("{}, {distance}", upstream.name.short())
}

pub fn uncommitted(status: &Status) -> Table {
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
    Table { remark, ..Table::new(TableId::Changes, "Uncommitted", COLUMNS, rows) }
}

fn overlaps(repo: &Repository, id: &WorktreeId, data: &ViewData) -> Table {
    const COLUMNS: &[Column] = &[
        Column::wide("Path", 140.0),
        Column::wide("Also changed in", 110.0),
        Column::fixed("Merging", 112.0),
    ];
    let mut rows = Vec::new();
    for overlap in repo.overlaps.iter() {
        let Some(other) = overlap.other(id).cloned().map(Node::Worktree) else { continue };
        let (name, conflicts) = (data.name_of(&other), repo.conflicts(overlap));
        rows.extend(overlap.paths.iter().map(|path| {
            let outcome = match conflicts.map(|paths| paths.contains(path)) {
                Some(true) => Cell::text("Conflicts").tone(Tone::Warning),
                Some(false) => Cell::muted("Clean"),
                None => Cell::muted("Not known"),
            };
            let show =
                data.task_of(&other).filter(|_| outcome.tone == Tone::Warning).map(|other| {
                    let narrow = DiffAction::SetScope(DiffScope::Conflicts(other));
                    Command::new("Show", Action::RevealDiff(TaskId::Worktree(id.clone()), narrow))
                });
            TableRow {
                command: show,
                ..TableRow::new(Some(other.clone()), [Cell::code(path), Cell::text(&name), outcome])
            }
        }));
    }
    Table::new(TableId::Overlaps, "Files that other tasks change too", COLUMNS, rows.into_iter())
}
