//! Draws the Clean up page.

use eframe::egui::Ui;
use lucide_icons::Icon;
use strum::VariantArray;

use super::state::CleanUp;
use crate::platform::shell::Shell;
use crate::window::shell::action::{Action, Command};
use crate::window::shell::data::ViewData;
use crate::window::shell::view_state::Preference;
use crate::window::task_list;
use crate::window::task_list::draw::{empty, toolbar};
use crate::window::widgets::button::{Button, Press};

/// The least width at which the toolbar shows all its buttons. In a narrower pane, all but "Copy
/// script" go into a menu.
const WIDTH_FOR_ALL_BUTTONS: f32 = 620.0;

pub fn show(ui: &mut Ui, pane: &CleanUp, data: &ViewData, actions: &mut Vec<Action>) {
    if pane.list.items.is_empty() {
        let title = if pane.is_read(data) {
            "Nothing to clean up"
        } else {
            "Nothing is known to be merged"
        };
        let text = "Merged worktrees and branches are listed here, to be removed with one script.";
        return empty(ui, title, text, actions);
    }
    let (shell, copy) = (data.state.shell, pane.copy());
    let (label, name) = (shell.to_string(), format!("Shell: {shell}"));
    let choose = |choice: &Shell| {
        Command::new(choice.to_string(), Action::Prefer(Preference::Shell(*choice)))
            .checked(*choice == shell)
    };
    let mut shells: Vec<_> = Shell::VARIANTS.iter().map(choose).collect();
    let why_not = copy.is_none().then_some("First tick the tasks to delete");
    let copy = copy.map_or(Press::Menu(Vec::new()), |command| command.action.into());
    let mut quiet = pane.commands();
    let menu = if ui.available_width() < WIDTH_FOR_ALL_BUTTONS {
        shells[0].starts_group = !quiet.is_empty();
        (
            Button::icon(Icon::Ellipsis, "More ways to clean up"),
            [std::mem::take(&mut quiet), shells].concat().into(),
        )
    } else {
        (Button::new(&label).named(&name).trailing(Icon::ChevronDown), shells.into())
    };
    let buttons = vec![menu, (Button::new("Copy script").primary().disabled(why_not), copy)];
    toolbar(ui, &pane.summary, &quiet, buttons, actions);
    task_list::draw::show(ui, "Clean up", &pane.list, None, data, actions);
}
