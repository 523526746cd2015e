//! What can be done with one node.

use std::path::Path;

use repobs_core::*;

use super::action::{Action, BranchFor, Command, Dialog};
use super::data::World;
use super::node::Node;
use super::shortcut::Shortcut;
use crate::window::dialogs::state::Purpose;
use crate::window::pages::task_facts::TaskFacts;

pub fn of_node(node: &Node, world: &World) -> Vec<Command> {
    let snapshot = &world.snapshot;
    let commands = match node {
        Node::Repository(id) => snapshot.repository(*id).map(|repo| of_repository(repo, world)),
        Node::Branch(id, name) => TaskFacts::of(snapshot, &TaskId::Branch(*id, name.clone()))
            .map(|task| of_task(task, world)),
        Node::Worktree(id) => {
            TaskFacts::of(snapshot, &TaskId::Worktree(id.clone())).map(|task| of_task(task, world))
        }
        Node::Session(id) => snapshot.session(id).map(|session| of_session(session, world)),
        Node::Former(_, id) => {
            let title = format!("Delete your notes on “{}”?", world.name_of(node));
            let text = "Its note, tags, checklist and comments are deleted for good.";
            let delete = confirm(title, text, "Delete notes", Edit::DeleteFormerNotes(*id));
            Some(vec![Command::new("Delete notes…", delete)])
        }
        Node::Folder(folder) => {
            let mut here = snapshot.sessions.iter().filter(|own| own.details.cwd == *folder);
            let path = folder
                .as_deref()
                .map(|own| Command::new("Copy path", copy_path(own)).key(Shortcut::Copy));
            Some(
                [here.find_map(|own| add_its_repository(own)), path]
                    .into_iter()
                    .flatten()
                    .collect(),
            )
        }
        Node::Suggestion(path) => {
            Some(vec![Command::new("Copy path", copy_path(path)).key(Shortcut::Copy)])
        }
        Node::Inbox
        | Node::Activity
        | Node::Board
        | Node::CleanUp
        | Node::Group(_)
        | Node::Source(_) => None,
    };
    commands.unwrap_or_default()
}

fn of_task(task: TaskFacts, world: &World) -> Vec<Command> {
    let TaskFacts { repo, worktree, branch, .. } = task;
    let present = worktree.map(|own| &own.checkout).filter(|checkout| !checkout.missing);
    let mut commands = Vec::new();
    commands.extend(world.lead_session(task.id).map(|session| go_to_agent(session)));
    commands.extend(present.into_iter().flat_map(|checkout| openings(&checkout.path)));
    commands.extend(
        worktree.map(|own| {
            Command::new("Copy path", copy_path(&own.checkout.path)).key(Shortcut::Copy)
        }),
    );
    if let Some(name) = branch.map(|branch| &branch.name) {
        let copy = Command::new("Copy ref", Action::Copy(name.full().into()));
        commands.push(if worktree.is_some() { copy } else { copy.key(Shortcut::Copy) });
        // A local branch's alias is part of its notes, unless it was given to the name.
        let alias = repo.registration.branch_aliases.get(name).cloned();
        if alias.is_some() || !name.is_local() {
            let (branch, text) = (name.clone(), alias.unwrap_or_default());
            let dialog = Dialog::BranchAlias { repo: repo.id, branch, text };
            commands.push(Command::new("Edit alias…", Action::Open(dialog)).key(Shortcut::Alias));
        }
        if repo.refs.last_known().is_some_and(|refs| refs.base() != Some(name)) {
            let edit = Edit::ChooseBase(repo.id, Some(name.clone()));
            commands.push(Command::new("Use as base", Action::Edit(edit)));
        }
    }
    if worktree.is_some() || branch.is_some_and(|branch| branch.name.is_local()) {
        commands.push(compare_with(task.id));
    }
    commands.extend(worktree.and_then(copy_removal));
    commands
}

fn of_repository(repo: &Repository, world: &World) -> Vec<Command> {
    let order: Vec<_> = world.snapshot.repositories.iter().map(|repo| repo.id).collect();
    let moved = |label, key, by: isize| {
        let place = order.iter().position(|id| *id == repo.id)?;
        let mut order = order.clone();
        let other = place.checked_add_signed(by).filter(|other| *other < order.len())?;
        order.swap(place, other);
        Some(Command::new(label, Action::Edit(Edit::Reorder(order))).key(key))
    };
    let pulls = match repo.pulls {
        Some(_) => {
            Command::new("Turn off pull requests", Action::Edit(Edit::PullRequests(repo.id, false)))
        }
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
        repo.missing.then(|| locate(repo)),
        Some(
            Command::new("Copy path", copy_path(&repo.registration.location.path))
                .key(Shortcut::Copy),
        ),
        repo.refs.ready().map(|_| choose_base(repo)),
        Some(pulls),
        moved("Move up", Shortcut::MoveUp, -1),
        moved("Move down", Shortcut::MoveDown, 1),
        Some(Command::new("Stop observing…", stop).key(Shortcut::Remove)),
    ];
    commands.into_iter().flatten().collect()
}

fn of_session(session: &Session, world: &World) -> Vec<Command> {
    let delete = || {
        let text = "Its note, tags, checklist, alias and review state are deleted. The agent's log is not touched.";
        let title = format!("Delete your notes on “{}”?", session.name());
        confirm(title, text, "Delete notes", Edit::DeleteAnnotation(session.id.clone()))
    };
    // Resuming a session that is still open would set two agents to write one log.
    let can_resume = session.details.has_log && !session.is_current();
    let resume = world.state.shell.resume(session).filter(|_| can_resume);
    let commands = [
        add_its_repository(session),
        session.is_current().then(|| go_to_agent(session)),
        resume.map(|command| Command::new("Copy resume command", Action::Copy(command))),
        Some(Command::new("Copy id", Action::Copy(session.id.to_string())).key(Shortcut::Copy)),
        session.details.cwd.as_ref().map(|cwd| Command::new("Copy folder", copy_path(cwd))),
        (!session.annotation.is_blank()).then(|| Command::new("Delete notes…", delete())),
    ];
    commands.into_iter().flatten().collect()
}

pub fn go_to_agent(session: &Session) -> Command {
    Command::new("Go to agent", Action::GoToAgent(session.id.clone())).key(Shortcut::GoToAgent)
}

pub fn openings(folder: &Path) -> Vec<Command> {
    vec![
        Command::new("Open in the editor", Action::OpenInEditor(folder.to_owned(), None)),
        Command::new("Open in the file manager", Action::OpenFolder(folder.to_owned())),
    ]
}

pub fn copy_removal(worktree: &Worktree) -> Option<Command> {
    worktree.removal.as_ref().filter(|removal| removal.verdict != RemovalVerdict::Keep)?;
    Some(Command::new("Copy remove command", Action::CopyRemoval(worktree.checkout.id.clone())))
}

pub fn choose_base(repo: &Repository) -> Command {
    Command::new(
        "Choose base…",
        Action::Open(Dialog::Branch { wanted: BranchFor::Base(repo.id), query: String::new() }),
    )
}

pub fn compare_with(task: &TaskId) -> Command {
    let dialog =
        Dialog::Branch { wanted: BranchFor::Comparing(task.clone()), query: String::new() };
    Command::new("Compare with…", Action::Open(dialog))
}

pub fn locate(repo: &Repository) -> Command {
    Command::new("Locate…", Action::Open(Dialog::path(Purpose::Locate(repo.id))))
}

pub fn add_its_repository(session: &Session) -> Option<Command> {
    Some(Command::new(
        "Add repository",
        Action::AddRepositories(vec![session.unregistered_repository.clone()?]),
    ))
}

fn copy_path(path: &Path) -> Action {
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
