//! The commands of the window and of each kind of node. Menus, the palette and the list of
//! shortcuts are made from these.

use std::path::Path;

use repobs_core::*;
use strum::VariantArray;

use super::action::{Action, Command, FocusTarget, Shortcut};
use super::data::ViewData;
use super::navigation::Direction;
use super::node::Node;
use super::view_state::{Filter, FilterScope, Preference, Theme};
use crate::window::dialogs::state::{BranchFor, Dialog, PathPurpose, SettingsPage};
use crate::window::inbox::triage::{Snooze, Triage};
use crate::window::pages::evidence::copy_failure;
use crate::window::pages::task_facts::TaskFacts;
use crate::window::palette::state::{PaletteAction, PaletteMode};
use crate::words;

/// The commands that work anywhere. `selected` holds the nodes that dismissing or setting a review
/// state applies to.
pub fn of_window(selected: &[Node], data: &ViewData) -> Vec<Command> {
    let keyed = |label: &str, key, action| Command::new(label, action).key(key);
    let ask_path = |purpose| Action::Open(Dialog::path(purpose));
    let palette = |mode| Action::Palette(PaletteAction::Open(mode));
    let agent = selected.first().and_then(|node| match node {
        Node::Session(id) if data.snapshot.session(id)?.is_current() => Some(id.clone()),
        _ => Some(data.most_urgent_session(&data.task_of(node)?)?.id.clone()),
    });
    let go_to_agent = agent.map_or(Action::Say("No agent is open here"), Action::GoToAgent);
    let task = selected.first().and_then(|node| data.task_of(node));
    // A note on the task outlives its sessions.
    let write_note = match (selected.first(), &task) {
        (Some(Node::Session(_)), Some(task)) => {
            Action::EditNotes(task.clone().into(), FocusTarget::Note)
        }
        _ => Action::Focus(FocusTarget::Note),
    };
    let failure = task.and_then(|task| copy_failure(data.snapshot.repository(task.repo())?, &task));
    let copy_failure = failure.map_or(Action::Say("No test has failed here"), |it| it.action);
    let mut commands = vec![
        keyed("Next item that needs you", Shortcut::NextAttention, Action::NextAttention),
        keyed(
            "Previous item that needs you",
            Shortcut::PreviousAttention,
            Action::PreviousAttention,
        ),
        keyed("Go to agent", Shortcut::GoToAgent, go_to_agent),
        keyed("Copy the test failure", Shortcut::TestFailure, copy_failure),
        keyed("Dismiss", Shortcut::Remove, Action::Triage(selected.to_vec(), Triage::Dismiss)),
        keyed("Snooze…", Shortcut::Snooze, Action::OpenChoices(snoozes(selected))),
    ];
    commands.extend(marks(selected, data).into_iter().map(|mark| Command {
        label: format!("Mark as {}", mark.label.to_lowercase()),
        is_checked: None,
        ..mark
    }));
    let is_unfolded = data.state.unfolds_tasks;
    let fold = if is_unfolded {
        "Join each branch and its worktree"
    } else {
        "Unfold branches and worktrees"
    };
    commands.extend([
        keyed("Write a note", Shortcut::Note, write_note),
        Command::new("Copy stand-up", Action::CopyStandUp),
        keyed("Undo", Shortcut::Undo, Action::Undo),
        keyed("Go to the inbox", Shortcut::Inbox, Action::RevealInbox),
        Command::new("Go to activity", Action::Reveal(Node::Activity)),
        Command::new("Go to the board", Action::Reveal(Node::Board)),
        Command::new("Clean up all repositories", Action::Reveal(Node::CleanUp)),
        keyed("Back", Shortcut::Back, Action::Travel(Direction::Back)),
        keyed("Forward", Shortcut::Forward, Action::Travel(Direction::Forward)),
        keyed("Next tab", Shortcut::NextTab, Action::StepTab(1)),
        keyed("Previous tab", Shortcut::PreviousTab, Action::StepTab(-1)),
        keyed("Search", Shortcut::Search, palette(PaletteMode::Search)),
        keyed("Open a file…", Shortcut::OpenFile, palette(PaletteMode::Files)),
        keyed("All commands", Shortcut::Palette, palette(PaletteMode::Commands)),
        keyed("Show only what needs attention", Shortcut::Attention, Action::ToggleAttention),
        Command::new("Restore what was dismissed or snoozed", Action::Edit(Edit::RestoreDismissed)),
        keyed("Add repository…", Shortcut::Add, ask_path(PathPurpose::Add)),
        keyed("Show or hide the tree", Shortcut::Tree, Action::ToggleTree),
        keyed("Show or hide the inspector", Shortcut::Inspector, Action::ToggleInspector),
        keyed("Switch compact mode on or off", Shortcut::Compact, Action::ToggleCompact),
        Command::new(fold, Action::Prefer(Preference::UnfoldTasks(!is_unfolded))),
        Command::new("Save report…", ask_path(PathPurpose::Report { with_notes: false })),
        Command::new("Export notes…", ask_path(PathPurpose::Export)),
        Command::new("Import notes…", ask_path(PathPurpose::Import)),
        keyed(
            "Settings",
            Shortcut::Settings,
            Action::Open(Dialog::Settings(SettingsPage::General)),
        ),
        Command::new("Diagnostics", Action::Open(Dialog::Diagnostics)),
        keyed("Read everything again", Shortcut::Rescan, Action::Rescan),
        keyed("Keyboard shortcuts", Shortcut::Keys, Action::Open(Dialog::Keys)),
        Command::new("Quit repobs", Action::Quit),
    ]);
    let settings = |topic: &SettingsPage| {
        Command::new(format!("Settings: {topic}"), Action::Open(Dialog::Settings(*topic)))
    };
    commands.extend(SettingsPage::VARIANTS.iter().skip(1).map(settings));
    commands.extend(theme_menu(data));
    commands
}

/// The commands in the context menu of a node's row.
pub fn menu(node: &Node, data: &ViewData) -> Vec<Command> {
    let (nodes, own) = (std::slice::from_ref(node), of_node(node, data));
    let mut triage = triage(nodes, data);
    // On a repository's row Delete stops observing it.
    let is_taken =
        |command: &Command| own.iter().any(|own| own.key.is_some() && own.key == command.key);
    for command in triage.iter_mut().filter(|command| is_taken(command)) {
        command.key = None;
    }
    let mut notes = Vec::new();
    if data.owner_of(node).is_some() {
        let edit = |label, place, key| {
            Command::new(label, Action::EditNotes(node.clone(), place)).key(key)
        };
        notes = marks(nodes, data);
        let write = Action::EditNotes(data.task_or_self(node), FocusTarget::Note);
        notes.push(Command::new("Write a note", write).key(Shortcut::Note));
        let alias = edit("Edit alias", FocusTarget::Alias, Shortcut::Alias);
        if matches!(node, Node::Session(_) | Node::Worktree(_) | Node::Branch(..))
            && !is_taken(&alias)
        {
            notes.push(alias);
        }
    }
    grouped([triage, notes, own])
}

/// The "Dismiss" and "Snooze" commands, if any of the nodes needs attention.
pub fn triage(nodes: &[Node], data: &ViewData) -> Vec<Command> {
    if nodes.iter().all(|node| data.attention_on(node).next().is_none()) {
        return Vec::new();
    }
    vec![
        Command::new("Dismiss", Action::Triage(nodes.to_vec(), Triage::Dismiss))
            .key(Shortcut::Remove),
        Command::new("Snooze…", Action::OpenChoices(snoozes(nodes))).key(Shortcut::Snooze),
    ]
}

pub fn snoozes(nodes: &[Node]) -> Vec<Command> {
    let command = |snooze: &Snooze| {
        Command::new(
            format!("Snooze {snooze}"),
            Action::Triage(nodes.to_vec(), Triage::Snooze(*snooze)),
        )
    };
    Snooze::VARIANTS.iter().map(command).collect()
}

pub fn marks(nodes: &[Node], data: &ViewData) -> Vec<Command> {
    let command = |review: &Review| {
        let is_so = |node| data.annotation_of(node).is_some_and(|notes| notes.review == *review);
        Command::new(words::review(*review), Action::Triage(nodes.to_vec(), Triage::Mark(*review)))
            .key(Shortcut::Review(*review))
            .checked(!nodes.is_empty() && nodes.iter().all(is_so))
    };
    Review::VARIANTS.iter().map(command).collect()
}

pub fn theme_menu(data: &ViewData) -> Vec<Command> {
    let command = |theme: &Theme| {
        Command::new(format!("{theme} theme"), Action::Prefer(Preference::Theme(*theme)))
            .checked(data.state.theme.as_offered() == *theme)
    };
    Theme::OFFERED.iter().map(command).collect()
}

pub fn filter_menu(data: &ViewData) -> Vec<Command> {
    let filter = &data.state.filter;
    let command = |label: &str, wanted: Filter| {
        Command::new(label, Action::SetFilter(wanted.clone())).checked(wanted == *filter)
    };
    let scopes = [FilterScope::All, FilterScope::Attention, FilterScope::CleanUp]
        .map(|scope| command(scope.words(), Filter { scope, ..filter.clone() }));
    let used =
        data.snapshot.agents.iter().filter(|it| it.is_used || filter.provider == Some(it.provider));
    let providers = [None].into_iter().chain(used.map(|it| Some(it.provider)));
    let by_provider = providers.map(|provider| {
        command(provider.map_or("Any agent", Provider::name), Filter { provider, ..filter.clone() })
    });
    let reviews = [None].into_iter().chain(Review::VARIANTS.iter().copied().map(Some));
    let by_review = reviews.map(|review| {
        command(
            review.map_or("Any review state", words::review),
            Filter { review, ..filter.clone() },
        )
    });
    grouped([scopes.into(), by_provider.collect(), by_review.collect()])
}

pub fn grouped(groups: impl IntoIterator<Item = Vec<Command>>) -> Vec<Command> {
    let mut commands = Vec::new();
    for mut group in groups {
        if let Some(first) = group.first_mut() {
            first.starts_group = !commands.is_empty();
        }
        commands.append(&mut group);
    }
    commands
}

/// The message for a filter that matches nothing, and a command to offer with it.
pub fn no_match(filter: &Filter) -> (String, Command) {
    match filter.query.trim() {
        "" => (
            "Nothing matches the filter".into(),
            Command::new("Clear filter", Action::SetFilter(Filter::default())),
        ),
        query => {
            let cleared = Action::SetFilter(Filter { query: String::new(), ..filter.clone() });
            (
                format!("Nothing matches “{}”", one_line(query)),
                Command::new("Clear search", cleared),
            )
        }
    }
}

pub fn of_node(node: &Node, data: &ViewData) -> Vec<Command> {
    let snapshot = &data.snapshot;
    let commands = match node {
        Node::Repository(id) => snapshot.repository(*id).map(|repo| of_repository(repo, data)),
        Node::Branch(id, name) => TaskFacts::of(snapshot, &TaskId::Branch(*id, name.clone()))
            .map(|task| of_task(task, data)),
        Node::Worktree(id) => {
            TaskFacts::of(snapshot, &TaskId::Worktree(id.clone())).map(|task| of_task(task, data))
        }
        Node::Session(id) => snapshot.session(id).map(|session| of_session(session, data)),
        Node::Former(_, id) => {
            let title = format!("Delete your notes on “{}”?", data.name_of(node));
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

fn of_task(task: TaskFacts, data: &ViewData) -> Vec<Command> {
    let TaskFacts { repo, worktree, branch, .. } = task;
    let present = worktree.map(|own| &own.checkout).filter(|checkout| !checkout.missing);
    let mut commands = Vec::new();
    commands.extend(data.most_urgent_session(task.id).map(|session| go_to_agent(session)));
    commands.extend(copy_failure(repo, task.id));
    commands.extend(present.into_iter().flat_map(|checkout| openings(&checkout.path)));
    commands.extend(
        worktree.map(|own| {
            Command::new("Copy path", copy_path(&own.checkout.path)).key(Shortcut::Copy)
        }),
    );
    if let Some(name) = branch.map(|branch| &branch.name) {
        let copy = Command::new("Copy ref", Action::Copy(name.full().into()));
        commands.push(if worktree.is_some() { copy } else { copy.key(Shortcut::Copy) });
        // A local branch's alias is edited in its notes, unless one is stored under the branch's
        // name.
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

fn of_repository(repo: &Repository, data: &ViewData) -> Vec<Command> {
    let order: Vec<_> = data.snapshot.repositories.iter().map(|repo| repo.id).collect();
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
        Some(Command::new("Choose flags…", Action::OpenChoices(flag_switches(repo)))),
        moved("Move up", Shortcut::MoveUp, -1),
        moved("Move down", Shortcut::MoveDown, 1),
        Some(Command::new("Stop observing…", stop).key(Shortcut::Remove)),
    ];
    commands.into_iter().flatten().collect()
}

/// A command for each kind of flag, which turns it off or on for the repository.
pub fn flag_switches(repo: &Repository) -> Vec<Command> {
    let switch = |kind: &FlagKind| {
        let is_on = !repo.registration.muted_flags.contains(kind);
        let edit = Edit::ShowFlags(repo.id, *kind, !is_on);
        Command::new(words::evidence::flag_kind(*kind), Action::Edit(edit)).checked(is_on)
    };
    FlagKind::VARIANTS.iter().map(switch).collect()
}

fn of_session(session: &Session, data: &ViewData) -> Vec<Command> {
    let delete = || {
        let text = "Its note, tags, checklist, alias and review state are deleted. The agent's log is not touched.";
        let title = format!("Delete your notes on “{}”?", session.name());
        confirm(title, text, "Delete notes", Edit::DeleteAnnotation(session.id.clone()))
    };
    // Resuming a session that is still open would set two agents to write one log.
    let can_resume = session.details.has_log && !session.is_current();
    let resume = data.state.shell.resume(session).filter(|_| can_resume);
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
    Command::new("Locate…", Action::Open(Dialog::path(PathPurpose::Locate(repo.id))))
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
