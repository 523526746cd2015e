//! What the centre shows for each kind of selection.

use repobs_core::one_line;

use super::group;
use crate::window::shell::action::{Action, Command};
use crate::window::shell::data::World;
use crate::window::shell::node::Node;
use crate::window::shell::node_commands;
use crate::window::shell::pane_actions::Tab;
use crate::window::shell::sorting::TableId;
use crate::window::widgets::content::{Block, Cell, Column, Page, Table, TableRow};

/// The top of a page that has tabs.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Heading {
    pub title: String,
    /// Muted, after the title.
    pub aside: String,
    pub facts: Vec<Cell>,
    pub primary: Option<Command>,
    pub buttons: Vec<Command>,
    pub menus: Vec<(&'static str, Vec<Command>)>,
    pub alerts: Vec<Block>,
    /// Each with its count, where it has one.
    pub tabs: Vec<(Tab, Option<usize>)>,
}

/// The page of anything that has no tabs.
pub fn plain(node: &Node, world: &World) -> Page {
    let page = world.tree.entry(node).and_then(|_| match node {
        Node::Former(..) => former(node, world),
        _ => Some(group::page(node, world)),
    });
    page.unwrap_or_else(|| absent(world))
}

fn former(node: &Node, world: &World) -> Option<Page> {
    const COLUMNS: &[Column] = &[Column::wide("File", 120.0), Column::wide("Comment", 240.0)];
    let Node::Former(repo, id) = node else { return None };
    let notes =
        world.snapshot.repository(*repo)?.former_notes().iter().find(|own| own.id == *id)?;
    let comments = notes.comments.iter().map(|comment| TableRow {
        command: Some(Command::new("Copy", Action::Copy(comment.text.clone()))),
        ..TableRow::new(None, [Cell::code(&comment.path), Cell::text(&comment.text)])
    });
    let comments = Table::new(TableId::Comments, "Your comments", COLUMNS, comments);
    let blocks = comments
        .unless_empty()
        .into_iter()
        .chain([Block::Buttons(node_commands::of_node(node, world))]);
    Some(Page {
        title: one_line(&notes.name),
        summary: Cell::muted(
            "This task is gone. Your notes on it are kept, and are in the inspector.",
        ),
        blocks: blocks.collect(),
    })
}

fn absent(world: &World) -> Page {
    let command = Some(Command::new("Go to the inbox", Action::Reveal(Node::Inbox)));
    let (title, text) = match world.snapshot.is_settled {
        true => {
            ("No longer there", "What was selected has been removed, or is no longer observed.")
        }
        false => ("Reading", "What was selected will appear as soon as it has been read."),
    };
    let block = Block::Empty { title: title.into(), text: text.into(), command };
    Page { blocks: vec![block], ..Page::default() }
}
