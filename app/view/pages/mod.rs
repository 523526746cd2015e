//! What the centre shows for each kind of selection.

mod branch;
mod overview;
mod repository;
mod session;
mod tables;
mod worktree;

use repobs_core::{Subject, counted};

use super::{Action, Block, Cell, Command, Group, Model, Node, Page};

pub(super) use branch::pull_request_properties;
pub(super) use session::evidence;

impl Model {
    pub(super) fn page_for(&self, node: &Node) -> Page {
        let snapshot = &self.snapshot;
        let entry = self.tree.entry(node);
        let content = match node {
            Node::Overview => Some(overview::page(self)),
            Node::Board => Some((
                Cell::muted(
                    "Drag a card, or press Alt+Left or Alt+Right. Only its review state changes.",
                ),
                Vec::new(),
            )),
            Node::Repository(id) => {
                snapshot.repository(*id).map(|repo| repository::page(self, repo))
            }
            Node::Branch(id, name) => {
                snapshot.repository(*id).map(|repo| branch::page(self, repo, name))
            }
            Node::Worktree(id) => {
                snapshot.worktree(id).map(|(repo, worktree)| worktree::page(self, repo, worktree))
            }
            Node::Session(id) => snapshot.session(id).map(|session| session::page(self, session)),
            Node::Group(_) | Node::Folder(_) => Some(self.members(node)),
        };
        let Some((entry, (summary, blocks))) = entry.zip(content) else { return self.absent() };
        let mut crumbs: Vec<_> = self
            .tree
            .ancestors(node)
            .map(|entry| (entry.label.text.clone(), entry.node.clone()))
            .collect();
        if crumbs.is_empty() && !matches!(node, Node::Overview | Node::Board) {
            crumbs.push(("Overview".into(), Node::Overview));
        }
        crumbs.reverse();
        Page { crumbs, title: entry.label.text.clone(), summary, blocks }
    }

    fn absent(&self) -> Page {
        let back = Some(Command::new("Go to the overview", Action::Reveal(Node::Overview)));
        let (title, text) = match self.snapshot.is_settled {
            true => {
                ("No longer there", "What was selected has been removed, or is no longer observed.")
            }
            false => ("Reading", "What was selected will appear as soon as it has been read."),
        };
        Page {
            blocks: vec![Block::Empty { title: title.into(), text: text.into(), command: back }],
            ..Page::default()
        }
    }

    /// A group or folder lists what the tree holds below it.
    fn members(&self, node: &Node) -> (Cell, Vec<Block>) {
        let below =
            || self.tree.descendants(node).filter(|entry| entry.is_kept).map(|entry| &entry.node);
        let sessions = below().filter_map(|node| {
            if let Node::Session(id) = node { self.snapshot.session(id) } else { None }
        });
        let sessions = tables::sessions(self, "Sessions", sessions.map(|session| &**session));
        let count = counted(sessions.rows.len(), "session");
        let nothing = "Nothing here matches the filter.";
        match node {
            Node::Group(group @ (Group::OtherBranches(id) | Group::RemoteOnly(id))) => {
                let repo = self.snapshot.repository(*id);
                let branch = |node: &Node| {
                    if let Node::Branch(_, name) = node {
                        repo?.refs.last_known()?.branch(name)
                    } else {
                        None
                    }
                };
                let table = repo
                    .map(|repo| tables::branches(repo, below().filter_map(branch)).or_say(nothing));
                let summary = match group {
                    Group::RemoteOnly(_) => "Branches that only a remote had at the last fetch",
                    _ => "Local branches that no worktree has checked out",
                };
                (Cell::muted(summary), table.into_iter().collect())
            }
            Node::Group(Group::Detached(_)) => {
                let worktrees = below().filter_map(|node| {
                    if let Node::Worktree(id) = node { self.snapshot.worktree(id) } else { None }
                });
                let table =
                    tables::worktrees(self, "Worktrees", worktrees.map(|(_, worktree)| worktree));
                (Cell::muted("Worktrees that are on no branch"), vec![table.or_say(nothing)])
            }
            Node::Group(Group::Earlier(_)) => (
                Cell::muted(format!("{count} that ended or went quiet")),
                vec![sessions.or_say(nothing)],
            ),
            _ => {
                let offers = match node {
                    Node::Folder(_) => Some(Block::Buttons(self.commands(node))),
                    _ => tables::suggestions(self),
                };
                let summary =
                    Cell::muted(format!("{count} in no observed worktree, or in one that is gone"));
                (summary, offers.into_iter().chain([sessions.or_say(nothing)]).collect())
            }
        }
    }

    fn attention_on(&self, subject: &Subject) -> Option<Block> {
        tables::own_attention(
            self,
            self.snapshot.attention.iter().filter(|item| item.subject == *subject),
        )
        .unless_empty()
    }
}
