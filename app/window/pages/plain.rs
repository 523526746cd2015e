//! The pages without tabs: for a group in the tree, for the notes of a task that is gone, and for a
//! selection that no longer exists.

use repobs_core::{counted, one_line};

use super::tables;
use crate::window::shell::action::{Action, Command};
use crate::window::shell::commands;
use crate::window::shell::data::ViewData;
use crate::window::shell::node::{Group, Node};
use crate::window::shell::view_state::TableId;
use crate::window::widgets::content::{Block, Cell, Column, Page, Table, TableRow};

const NOTHING: &str = "Nothing here matches the filter.";

/// Builds the page for a node that has no tabs, such as a group in the tree or the notes of a task
/// that is gone.
pub fn page(node: &Node, data: &ViewData) -> Page {
    let page = data.tree.entry(node).and_then(|_| match node {
        Node::Former(..) => former(node, data),
        _ => Some(group_page(node, data)),
    });
    page.unwrap_or_else(|| absent(data))
}

fn former(node: &Node, data: &ViewData) -> Option<Page> {
    const COLUMNS: &[Column] = &[Column::wide("File", 120.0), Column::wide("Comment", 240.0)];
    let Node::Former(repo, id) = node else { return None };
    let notes = data.snapshot.repository(*repo)?.former_notes().iter().find(|own| own.id == *id)?;
    let comments = notes.comments.iter().map(|comment| TableRow {
        command: Some(Command::new("Copy", Action::Copy(comment.text.clone()))),
        ..TableRow::new(None, [Cell::code(&comment.path), Cell::text(&comment.text)])
    });
    let comments = Table::new(TableId::Comments, "Your comments", COLUMNS, comments);
    let blocks =
        comments.unless_empty().into_iter().chain([Block::Buttons(commands::of_node(node, data))]);
    Some(Page {
        title: one_line(&notes.name),
        summary: Cell::muted(
            "This task is gone. Your notes on it are kept, and are in the inspector.",
        ),
        blocks: blocks.collect(),
    })
}

fn absent(data: &ViewData) -> Page {
    let command = Some(Command::new("Go to the inbox", Action::Reveal(Node::Inbox)));
    let (title, text) = if data.snapshot.is_settled {
        ("No longer there", "What was selected has been removed, or is no longer observed.")
    } else {
        ("Reading", "What was selected will appear as soon as it has been read.")
    };
    let block = Block::Empty { title: title.into(), text: text.into(), command };
    Page { blocks: vec![block], ..Page::default() }
}

pub fn group_page(node: &Node, data: &ViewData) -> Page {
    let below = data.tree.descendants(node).filter(|entry| entry.is_kept);
    let below: Vec<_> = below.map(|entry| &entry.node).collect();
    let tasks: Vec<_> = below
        .iter()
        .filter_map(|node| match node {
            Node::Branch(repo, name) => Some(repobs_core::TaskId::Branch(*repo, name.clone())),
            Node::Worktree(_) => data.task_of(node),
            _ => None,
        })
        .collect();
    let repo = tasks.first().and_then(|task| data.snapshot.repository(task.repo()));
    let branches = repo
        .map(|repo| tables::branches(repo, tasks.iter().filter_map(|task| repo.task_branch(task))));
    let (summary, table) = match node {
        Node::Group(Group::OtherBranches(_)) => {
            ("Local branches that no worktree has checked out".into(), branches)
        }
        Node::Group(Group::RemoteOnly(_)) => {
            ("Branches that only a remote had at the last fetch".into(), branches)
        }
        Node::Group(Group::Detached(_)) => (
            "Worktrees that are on no branch".into(),
            repo.map(|repo| {
                tables::worktrees(
                    data,
                    repo,
                    tasks.iter().filter_map(|task| repo.task_worktree(task)),
                )
            }),
        ),
        Node::Group(Group::FormerNotes(_)) => (
            "What you wrote about tasks that are gone".into(),
            Some(tables::former_notes(data, &below)),
        ),
        _ => {
            let sessions = below.iter().filter_map(|node| match node {
                Node::Session(id) => data.snapshot.session(id).map(|session| &**session),
                _ => None,
            });
            let table = tables::sessions(data, sessions);
            let count = counted(table.rows.len(), "session");
            (format!("{count} in no observed worktree, or in one that is gone"), Some(table))
        }
    };
    let offers = Some(commands::of_node(node, data)).filter(|commands| !commands.is_empty());
    let blocks =
        offers.map(Block::Buttons).into_iter().chain(table.map(|table| table.or_say(NOTHING)));
    Page { title: data.name_of(node), summary: Cell::muted(summary), blocks: blocks.collect() }
}
