//! What can be done with a node. The context menu, the inspector and the keys share one list.

use repobs_core::*;
use strum::VariantArray;

use super::{Action, Command, Dialog, Filter, Model, Node, Place, Purpose, Shortcut, Theme};
use crate::words;

impl Model {
    pub fn commands(&self, node: &Node) -> Vec<Command> {
        let snapshot = &self.snapshot;
        let own = match node {
            Node::Repository(id) => {
                snapshot.repository(*id).map(|repo| self.repository_commands(repo))
            }
            Node::Branch(id, name) => {
                snapshot.repository(*id).map(|repo| branch_commands(repo, name))
            }
            Node::Worktree(id) => snapshot.worktree(id).map(|(repo, worktree)| {
                let path = Command::new("Copy path", copy_path(&worktree.checkout.path))
                    .key(Shortcut::Copy);
                [path]
                    .into_iter()
                    .chain(self.removal_command(repo, worktree, "Copy remove command"))
                    .collect()
            }),
            Node::Session(id) => snapshot.session(id).map(|session| self.session_commands(session)),
            Node::Folder(folder) => {
                let path = folder
                    .iter()
                    .map(|folder| Command::new("Copy path", copy_path(folder)).key(Shortcut::Copy));
                let mut here =
                    snapshot.sessions.iter().filter(|session| session.details.cwd == *folder);
                Some(
                    here.find_map(|session| add_its_repository(session))
                        .into_iter()
                        .chain(path)
                        .collect(),
                )
            }
            Node::Overview | Node::Board | Node::Group(_) => Some(vec![
                Command::new("Add repository…", Action::Open(Dialog::path(Purpose::Add)))
                    .key(Shortcut::Add),
                Command::new(
                    "Save report…",
                    Action::Open(Dialog::path(Purpose::Report { with_notes: false })),
                ),
                Command::new("Next attention item", Action::NextAttention)
                    .key(Shortcut::NextAttention),
                Command::new("Diagnostics", Action::Open(Dialog::Diagnostics)),
            ]),
        };
        own.unwrap_or_default()
    }

    /// The commands, and for a session its review states.
    pub fn menu(&self, node: &Node) -> Vec<Command> {
        let mut commands = Vec::new();
        if let Node::Session(id) = node
            && let Some(session) = self.snapshot.session(id)
        {
            commands.extend(Review::VARIANTS.iter().map(|review| {
                let action = Action::Annotate(id.clone(), Change::Review(*review));
                Command::new(words::review(*review), action)
                    .key(Shortcut::Review(*review))
                    .checked(session.annotation.review == *review)
            }));
            if self.inspected() == *node {
                commands.push(
                    Command::new("Edit alias", Action::Focus(Place::Alias)).key(Shortcut::Alias),
                );
                commands.push(
                    Command::new("Write a note", Action::Focus(Place::Note)).key(Shortcut::Note),
                );
            }
        }
        grouped(commands, self.commands(node))
    }

    pub fn removal_command(
        &self,
        repo: &Repository,
        worktree: &Worktree,
        label: &str,
    ) -> Option<Command> {
        worktree.removal.as_ref().filter(|removal| removal.verdict != RemovalVerdict::Keep)?;
        let command = self
            .state
            .shell
            .remove_worktree(&repo.registration.location.path, &worktree.checkout.path)?;
        Some(Command::new(label, Action::Copy(command)))
    }

    pub fn theme_menu(&self) -> Vec<Command> {
        let command = |theme: &Theme| {
            Command::new(theme.to_string(), Action::SetTheme(*theme))
                .checked(self.state.theme == *theme)
        };
        Theme::VARIANTS.iter().map(command).collect()
    }

    pub fn filter_menu(&self) -> Vec<Command> {
        let filter = &self.state.filter;
        let command = |label: &str, wanted: Filter| {
            Command::new(label, Action::SetFilter(wanted.clone())).checked(wanted == *filter)
        };
        let providers = [None].into_iter().chain(Provider::VARIANTS.iter().copied().map(Some));
        let reviews = [None].into_iter().chain(Review::VARIANTS.iter().copied().map(Some));
        let by_provider = providers.map(|provider| {
            command(
                provider.map_or("Any agent", Provider::name),
                Filter { provider, ..filter.clone() },
            )
        });
        let by_review = reviews.map(|review| {
            command(
                review.map_or("Any review state", words::review),
                Filter { review, ..filter.clone() },
            )
        });
        grouped(by_provider.collect(), by_review.collect())
    }

    fn repository_commands(&self, repo: &Repository) -> Vec<Command> {
        let order: Vec<_> = self.snapshot.repositories.iter().map(|repo| repo.id).collect();
        let moved = |label, key, by: isize| {
            let place = order.iter().position(|id| *id == repo.id)?;
            let mut order = order.clone();
            let other = place.checked_add_signed(by).filter(|other| *other < order.len())?;
            order.swap(place, other);
            Some(Command::new(label, Action::Edit(Edit::Reorder(order))).key(key))
        };
        let pulls = match repo.pulls {
            Some(_) => Command::new(
                "Turn off pull requests",
                Action::Edit(Edit::PullRequests(repo.id, false)),
            ),
            None => Command::new(
                "Turn on pull requests…",
                confirm(
                    format!("Show pull requests for {}?", repo.name),
                    "repobs will run your signed-in GitHub CLI (gh) every five minutes, which sends this repository's name to its host. Nothing else uses the network.",
                    "Turn on",
                    Edit::PullRequests(repo.id, true),
                ),
            ),
        };
        let stop = confirm(
            format!("Stop observing {}?", repo.name),
            "No file is touched: the repository and its worktrees stay as they are. Your notes are kept.",
            "Stop observing",
            Edit::Unregister(repo.id),
        );
        let commands = [
            repo.missing.then(|| locate_command(repo)),
            Some(
                Command::new("Copy path", copy_path(&repo.registration.location.path))
                    .key(Shortcut::Copy),
            ),
            repo.refs.ready().map(|_| base_command(repo)),
            Some(pulls),
            moved("Move up", Shortcut::MoveUp, -1),
            moved("Move down", Shortcut::MoveDown, 1),
            Some(Command::new("Stop observing…", stop).key(Shortcut::Remove)),
        ];
        commands.into_iter().flatten().collect()
    }

    fn session_commands(&self, session: &Session) -> Vec<Command> {
        let delete = || {
            let text = "Its note, tags, checklist, alias and review state are deleted. The agent's log is not touched.";
            confirm(
                format!("Delete your notes on “{}”?", session.name()),
                text,
                "Delete notes",
                Edit::DeleteAnnotation(session.id.clone()),
            )
        };
        let resume = self.state.shell.resume(session).filter(|_| session.details.has_log);
        let commands = [
            add_its_repository(session),
            resume.map(|command| Command::new("Copy resume command", Action::Copy(command))),
            Some(Command::new("Copy id", Action::Copy(session.id.to_string())).key(Shortcut::Copy)),
            session.details.cwd.as_ref().map(|cwd| Command::new("Copy folder", copy_path(cwd))),
            (*session.annotation != Annotation::default())
                .then(|| Command::new("Delete notes…", delete())),
        ];
        commands.into_iter().flatten().collect()
    }
}

fn branch_commands(repo: &Repository, name: &RefName) -> Vec<Command> {
    let text = repo.registration.branch_aliases.get(name).cloned().unwrap_or_default();
    let refs = repo.refs.last_known();
    let can_be_base =
        refs.is_some_and(|refs| refs.branch(name).is_some() && refs.base() != Some(name));
    let commands = [
        Some(Command::new("Copy ref", Action::Copy(name.full().into())).key(Shortcut::Copy)),
        Some(
            Command::new(
                "Edit alias…",
                Action::Open(Dialog::BranchAlias { repo: repo.id, branch: name.clone(), text }),
            )
            .key(Shortcut::Alias),
        ),
        can_be_base.then(|| {
            Command::new("Use as base", Action::Edit(Edit::ChooseBase(repo.id, Some(name.clone()))))
        }),
    ];
    commands.into_iter().flatten().collect()
}

pub fn base_command(repo: &Repository) -> Command {
    Command::new("Choose base…", Action::Open(Dialog::Base { repo: repo.id, query: String::new() }))
}

pub fn locate_command(repo: &Repository) -> Command {
    Command::new("Locate…", Action::Open(Dialog::path(Purpose::Locate(repo.id))))
}

pub fn add_its_repository(session: &Session) -> Option<Command> {
    Some(Command::new(
        "Add its repository",
        Action::AddRepositories(vec![session.unregistered_repository.clone()?]),
    ))
}

fn grouped(mut first: Vec<Command>, mut second: Vec<Command>) -> Vec<Command> {
    second.iter_mut().take(1).for_each(|command| command.starts_group = !first.is_empty());
    first.append(&mut second);
    first
}

fn copy_path(path: &std::path::Path) -> Action {
    Action::Copy(dunce::simplified(path).to_string_lossy().into_owned())
}

fn confirm(title: String, text: &str, button: &'static str, edit: Edit) -> Action {
    Action::Open(Dialog::Confirm {
        title: one_line(&title),
        text: text.into(),
        button,
        edit: Box::new(edit),
    })
}
