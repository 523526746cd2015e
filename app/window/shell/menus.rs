//! Commands gathered into menus.

use repobs_core::{Provider, Review, one_line};
use strum::VariantArray;

use super::action::{Action, Command};
use super::data::World;
use super::effect::Place;
use super::node::Node;
use super::node_commands::of_node;
use super::pane_actions::{Snooze, Triage};
use super::shortcut::Shortcut;
use super::view_state::{Filter, Preference, Scope, Theme};
use crate::words;

/// The context menu of a row.
pub fn menu(node: &Node, world: &World) -> Vec<Command> {
    let (nodes, own) = (std::slice::from_ref(node), of_node(node, world));
    let mut triage = triage(nodes, world);
    // On a repository's row Delete stops observing it.
    let is_taken =
        |command: &Command| own.iter().any(|own| own.key.is_some() && own.key == command.key);
    for command in triage.iter_mut().filter(|command| is_taken(command)) {
        command.key = None;
    }
    let mut notes = Vec::new();
    if world.owner_of(node).is_some() {
        let edit = |label, place, key| {
            Command::new(label, Action::EditNotes(node.clone(), place)).key(key)
        };
        notes = marks(nodes, world);
        notes.push(edit("Write a note", Place::Note, Shortcut::Note));
        let alias = edit("Edit alias", Place::Alias, Shortcut::Alias);
        if matches!(node, Node::Session(_) | Node::Worktree(_) | Node::Branch(..))
            && !is_taken(&alias)
        {
            notes.push(alias);
        }
    }
    grouped([triage, notes, own])
}

/// Dismiss and Snooze, if any of the nodes needs attention.
pub fn triage(nodes: &[Node], world: &World) -> Vec<Command> {
    if nodes.iter().all(|node| world.attention_on(node).next().is_none()) {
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

pub fn marks(nodes: &[Node], world: &World) -> Vec<Command> {
    let command = |review: &Review| {
        let is_so = |node| world.annotation_of(node).is_some_and(|notes| notes.review == *review);
        Command::new(words::review(*review), Action::Triage(nodes.to_vec(), Triage::Mark(*review)))
            .key(Shortcut::Review(*review))
            .checked(!nodes.is_empty() && nodes.iter().all(is_so))
    };
    Review::VARIANTS.iter().map(command).collect()
}

pub fn theme_menu(world: &World) -> Vec<Command> {
    let command = |theme: &Theme| {
        Command::new(format!("{theme} theme"), Action::Prefer(Preference::Theme(*theme)))
            .checked(world.state.theme == *theme)
    };
    Theme::VARIANTS.iter().map(command).collect()
}

pub fn filter_menu(world: &World) -> Vec<Command> {
    let filter = &world.state.filter;
    let command = |label: &str, wanted: Filter| {
        Command::new(label, Action::SetFilter(wanted.clone())).checked(wanted == *filter)
    };
    let scopes = [Scope::All, Scope::Attention, Scope::CleanUp]
        .map(|scope| command(scope.words(), Filter { scope, ..filter.clone() }));
    let providers = [None].into_iter().chain(Provider::VARIANTS.iter().copied().map(Some));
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

pub fn grouped<const N: usize>(groups: [Vec<Command>; N]) -> Vec<Command> {
    let mut commands = Vec::new();
    for mut group in groups {
        if let Some(first) = group.first_mut() {
            first.starts_group = !commands.is_empty();
        }
        commands.append(&mut group);
    }
    commands
}

/// What to say when the filter leaves nothing, and the way out.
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
