//! The page of a group or a folder, which lists what the tree holds below it.

use repobs_core::counted;

use super::tables;
use crate::window::shell::data::World;
use crate::window::shell::node::{Group, Node};
use crate::window::shell::node_commands;
use crate::window::widgets::content::{Block, Cell, Page};

const NOTHING: &str = "Nothing here matches the filter.";

pub fn page(node: &Node, world: &World) -> Page {
    let below = world.tree.descendants(node).filter(|entry| entry.is_kept);
    let below: Vec<_> = below.map(|entry| &entry.node).collect();
    let tasks: Vec<_> = below
        .iter()
        .filter_map(|node| match node {
            Node::Branch(repo, name) => Some(repobs_core::TaskId::Branch(*repo, name.clone())),
            Node::Worktree(_) => world.task_of(node),
            _ => None,
        })
        .collect();
    let repo = tasks.first().and_then(|task| world.snapshot.repository(task.repo()));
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
                    world,
                    repo,
                    tasks.iter().filter_map(|task| repo.task_worktree(task)),
                )
            }),
        ),
        Node::Group(Group::FormerNotes(_)) => (
            "What you wrote about tasks that are gone".into(),
            Some(tables::former_notes(world, &below)),
        ),
        _ => {
            let sessions = below.iter().filter_map(|node| match node {
                Node::Session(id) => world.snapshot.session(id).map(|session| &**session),
                _ => None,
            });
            let table = tables::sessions(world, sessions);
            let count = counted(table.rows.len(), "session");
            (format!("{count} in no observed worktree, or in one that is gone"), Some(table))
        }
    };
    let offers = Some(node_commands::of_node(node, world)).filter(|commands| !commands.is_empty());
    let blocks =
        offers.map(Block::Buttons).into_iter().chain(table.map(|table| table.or_say(NOTHING)));
    Page { title: world.name_of(node), summary: Cell::muted(summary), blocks: blocks.collect() }
}
