//! The commands that work anywhere in the window. Their keys and the help on them come from here.

use repobs_core::Edit;
use strum::VariantArray;

use super::action::{Action, Command, Dialog};
use super::data::World;
use super::effect::Place;
use super::menus::{marks, snoozes, theme_menu};
use super::navigation::Way;
use super::node::Node;
use super::pane_actions::{Emphasis, PaletteAction, Triage};
use super::shortcut::Shortcut;
use super::view_state::Preference;
use crate::window::dialogs::state::{Purpose, Topic};

/// `selected` is what a dismissal or a mark is for.
pub fn of_window(selected: &[Node], world: &World) -> Vec<Command> {
    let keyed = |label: &str, key, action| Command::new(label, action).key(key);
    let ask_path = |purpose| Action::Open(Dialog::path(purpose));
    let palette = |emphasis| Action::Palette(PaletteAction::Open(emphasis));
    let agent = selected.first().and_then(|node| match node {
        Node::Session(id) if world.snapshot.session(id)?.is_current() => Some(id.clone()),
        _ => Some(world.lead_session(&world.task_of(node)?)?.id.clone()),
    });
    let go_to_agent = agent.map_or(Action::Say("No agent is open here"), Action::GoToAgent);
    let mut commands = vec![
        keyed("Next item that needs you", Shortcut::NextAttention, Action::NextAttention),
        keyed(
            "Previous item that needs you",
            Shortcut::PreviousAttention,
            Action::PreviousAttention,
        ),
        keyed("Go to agent", Shortcut::GoToAgent, go_to_agent),
        keyed("Dismiss", Shortcut::Remove, Action::Triage(selected.to_vec(), Triage::Dismiss)),
        keyed("Snooze…", Shortcut::Snooze, Action::OpenChoices(snoozes(selected))),
    ];
    commands.extend(marks(selected, world).into_iter().map(|mark| Command {
        label: format!("Mark as {}", mark.label.to_lowercase()),
        is_checked: None,
        ..mark
    }));
    let is_unfolded = world.state.unfolds_tasks;
    let fold = if is_unfolded {
        "Join each branch and its worktree"
    } else {
        "Unfold branches and worktrees"
    };
    commands.extend([
        keyed("Write a note", Shortcut::Note, Action::Focus(Place::Note)),
        keyed("Undo", Shortcut::Undo, Action::Undo),
        keyed("Go to the inbox", Shortcut::Inbox, Action::RevealInbox),
        Command::new("Go to activity", Action::Reveal(Node::Activity)),
        Command::new("Go to the board", Action::Reveal(Node::Board)),
        Command::new("Clean up all repositories", Action::Reveal(Node::CleanUp)),
        keyed("Back", Shortcut::Back, Action::Travel(Way::Back)),
        keyed("Forward", Shortcut::Forward, Action::Travel(Way::Forward)),
        keyed("Next tab", Shortcut::NextTab, Action::StepTab(1)),
        keyed("Previous tab", Shortcut::PreviousTab, Action::StepTab(-1)),
        keyed("Search", Shortcut::Search, palette(Emphasis::Search)),
        keyed("All commands", Shortcut::Palette, palette(Emphasis::Commands)),
        keyed("Show only what needs attention", Shortcut::Attention, Action::ToggleAttention),
        Command::new("Restore what was dismissed or snoozed", Action::Edit(Edit::RestoreDismissed)),
        keyed("Add repository…", Shortcut::Add, ask_path(Purpose::Add)),
        keyed("Show or hide the tree", Shortcut::Tree, Action::ToggleTree),
        keyed("Show or hide the inspector", Shortcut::Inspector, Action::ToggleInspector),
        keyed("Switch between the strip and the full window", Shortcut::Strip, Action::ToggleStrip),
        Command::new(fold, Action::Prefer(Preference::UnfoldTasks(!is_unfolded))),
        Command::new("Save report…", ask_path(Purpose::Report { with_notes: false })),
        Command::new("Export notes…", ask_path(Purpose::Export)),
        Command::new("Import notes…", ask_path(Purpose::Import)),
        keyed("Settings", Shortcut::Settings, Action::Open(Dialog::Settings(Topic::General))),
        Command::new("Diagnostics", Action::Open(Dialog::Diagnostics)),
        keyed("Read everything again", Shortcut::Rescan, Action::Rescan),
        keyed("List the keys", Shortcut::Keys, Action::Open(Dialog::Keys)),
        Command::new("Quit repobs", Action::Quit),
    ]);
    let settings = |topic: &Topic| {
        Command::new(format!("Settings: {topic}"), Action::Open(Dialog::Settings(*topic)))
    };
    commands.extend(Topic::VARIANTS.iter().skip(1).map(settings));
    commands.extend(theme_menu(world));
    commands
}
