//! What the inspector says about a node, apart from the user's notes.

use repobs_core::*;

use super::pages::{evidence, pull_request_properties};
use super::{Action, Block, Cell, Mark, Model, Node, Page, Property};
use crate::words;

type Content = (Cell, Vec<Option<Property>>, Option<Block>);

impl Model {
    pub(super) fn inspector_for(&self, node: &Node) -> Page {
        let snapshot = &self.snapshot;
        let content = match node {
            Node::Repository(id) => {
                snapshot.repository(*id).map(|repo| self.repository_details(repo))
            }
            Node::Branch(id, name) => {
                snapshot.repository(*id).map(|repo| self.branch_details(repo, name))
            }
            Node::Worktree(id) => {
                snapshot.worktree(id).map(|(_, worktree)| worktree_details(worktree))
            }
            Node::Session(id) => snapshot.session(id).map(|session| self.session_details(session)),
            Node::Folder(folder) => {
                let path =
                    folder.as_ref().map(|path| Property::copyable("Path", words::path(path)));
                Some((Cell::muted("Folder of unassigned sessions"), vec![path], None))
            }
            Node::Board => Some((Cell::muted("Select a card to see its notes"), Vec::new(), None)),
            Node::Overview | Node::Group(_) => Some(self.general_details()),
        };
        let Some((entry, (summary, details, extra))) = self.tree.entry(node).zip(content) else {
            return Page { summary: Cell::muted("Nothing to inspect"), ..Page::default() };
        };
        let details: Vec<_> = details.into_iter().flatten().collect();
        let mut commands = self.commands(node);
        commands.retain(|command| {
            !details.iter().any(|detail| command.action == Action::Copy(detail.value.text.clone()))
        });
        let details = (!details.is_empty()).then_some(Block::Properties("Details", details));
        let blocks = extra.into_iter().chain(details).chain([Block::Buttons(commands)]).collect();
        Page { crumbs: Vec::new(), title: entry.label.text.clone(), summary, blocks }
    }

    fn general_details(&self) -> Content {
        let sessions = &self.snapshot.sessions;
        let open = sessions.iter().filter(|session| session.is_current()).count();
        let roots = self.snapshot.agents.iter().flat_map(|agent| {
            agent
                .roots
                .iter()
                .map(|root| Some(Property::copyable(agent.provider.name(), words::path(root))))
        });
        let counts =
            Property::text("Sessions", format!("{open} active, {} earlier", sessions.len() - open));
        (
            Cell::muted("Select a session to write notes on it"),
            [Some(counts)].into_iter().chain(roots).collect(),
            None,
        )
    }

    fn repository_details(&self, repo: &Repository) -> Content {
        let refs = repo.refs.last_known();
        let chosen = repo.registration.chosen_base.as_ref();
        let base = match (refs.and_then(|refs| refs.base()), chosen) {
            (Some(base), None) => format!("{} (automatic)", base.short()),
            (Some(_), Some(chosen)) => format!("{} (your choice)", chosen.short()),
            (None, Some(chosen)) => format!("{} (your choice, now gone)", chosen.short()),
            (None, None) => "None".into(),
        };
        let pulls = match &repo.pulls {
            None => "Off".into(),
            Some(Fact::Pending) => "Asking".into(),
            Some(Fact::Ready(pulls)) => format!(
                "{} open, fetched {}",
                pulls.open.len(),
                words::ago(pulls.fetched_at, self.now)
            ),
            Some(Fact::Failed { error, .. }) => error.clone(),
        };
        let remote = |remote: &Remote| {
            Some(words::joined(
                [
                    Some(remote.name.clone()),
                    remote.hosted.as_ref().map(|hosted| format!("({hosted})")),
                ],
                " ",
            ))
        };
        let details = vec![
            Some(Property::copyable("Path", words::path(&repo.registration.location.path))),
            refs.map(|_| Property::text("Base", base)),
            refs.filter(|refs| !refs.remotes.is_empty()).map(|refs| {
                Property::text("Remotes", words::joined(refs.remotes.iter().map(remote), ", "))
            }),
            refs.and_then(|refs| refs.fetched_at)
                .map(|at| Property::text("Last fetch", words::ago(at, self.now))),
            Some(Property::text("Pull requests", pulls)),
        ];
        let local = repo.branches().iter().filter(|branch| branch.name.is_local()).count();
        let summary = match repo.refs {
            Fact::Pending => "Reading".into(),
            Fact::Failed { .. } => "Cannot be read".into(),
            Fact::Ready(_) => format!(
                "{} · {}",
                counted(repo.worktrees.len(), "worktree"),
                counted(local, "branch")
            ),
        };
        (Cell::muted(summary), details, None)
    }

    fn branch_details(&self, repo: &Repository, name: &RefName) -> Content {
        let branch = repo.refs.last_known().and_then(|refs| refs.branch(name));
        let details = vec![
            Some(Property::copyable("Ref", name.full())),
            branch.map(|branch| Property::copyable("Tip", branch.tip.full())),
            branch
                .and_then(|branch| branch.upstream.as_ref())
                .map(|upstream| Property::copyable("Upstream", upstream.name.full())),
        ];
        let kind = if name.is_local() { "Local branch" } else { "Remote-tracking branch" };
        let summary = words::joined(
            [Some(kind.into()), branch.map(|branch| words::merge_of(repo, branch).into())],
            " · ",
        );
        (
            Cell::muted(summary),
            details,
            branch.and_then(|branch| pull_request_properties(repo, branch, self.now)),
        )
    }

    fn session_details(&self, session: &Session) -> Content {
        let details = &session.details;
        let agent = words::joined(
            [Some(session.id.provider().name().into()), details.agent_version.clone()],
            " ",
        );
        let properties = vec![
            Some(Property::text("Evidence", evidence(session, self.now))),
            session.annotation.alias.as_ref().map(|_| Property::text("Title", &details.title)),
            Some(Property::text("Agent", agent)),
            details.model.as_ref().map(|model| Property::text("Model", model)),
            Some(Property::copyable("Id", session.id.to_string())),
            details.cwd.as_ref().map(|cwd| Property::copyable("Folder", words::path(cwd))),
            details
                .logged_branch
                .as_ref()
                .map(|branch| Property::new("Logged branch", Cell::code(branch))),
        ];
        (
            Cell::muted(words::qualified_state(session.state)).mark(Mark::of(session.state)),
            properties,
            None,
        )
    }
}

fn worktree_details(worktree: &Worktree) -> Content {
    let checkout = &worktree.checkout;
    let details = vec![
        Some(Property::copyable("Path", words::path(&checkout.path))),
        checkout.head.as_ref().map(|head| Property::copyable("HEAD", head.full())),
        Some(Property::text("Status", words::status(worktree))),
        checkout.lock.as_ref().map(|reason| {
            Property::text("Locked", if reason.is_empty() { "No reason given" } else { reason })
        }),
    ];
    (
        Cell::muted(if checkout.id.is_main() { "Main worktree" } else { "Linked worktree" }),
        details,
        None,
    )
}
