//! A repository's Plan and Clean up tabs.

use eframe::egui::{Role, Ui, vec2};
use lucide_icons::Icon;
use strum::VariantArray;

use super::draw;
use crate::platform::shell::Shell;
use crate::window::clean_up::state::CleanUp;
use crate::window::merge_order::draw::Picture;
use crate::window::merge_order::state::PlanPane;
use crate::window::shell::action::{Action, Command};
use crate::window::shell::data::World;
use crate::window::shell::effect::Place;
use crate::window::shell::view_state::Preference;
use crate::window::theme::{Font, palette};
use crate::window::widgets::button::Button;
use crate::window::widgets::button_row::{Press, buttons_at_right};
use crate::window::widgets::text::Line;
use crate::window::widgets::{blocks, focus};
use crate::words;

/// Below this width the clean-up's lesser buttons go into a menu.
const ROOMY: f32 = 620.0;

pub fn plan(ui: &mut Ui, pane: &PlanPane, world: &World, actions: &mut Vec<Action>) {
    let plan = match &pane.plan {
        None => return empty(ui, "Planning", "Merging the tasks in memory.", actions),
        Some(Err(cause)) => return empty(ui, "No plan", cause, actions),
        Some(Ok(plan)) => plan,
    };
    let summary = words::landing::summary(plan);
    if pane.list.items.is_empty() {
        let text = "Branches with commits of their own are put in order here.";
        return empty(ui, &summary, text, actions);
    }
    toolbar(ui, &summary, &pane.commands(), Vec::new(), actions);
    draw::show(ui, "Plan", &pane.list, Some(Picture::new(pane, plan)), world, actions);
}

pub fn clean_up(ui: &mut Ui, pane: &CleanUp, world: &World, actions: &mut Vec<Action>) {
    if pane.list.items.is_empty() {
        let title = if pane.is_read(world) {
            "Nothing to clean up"
        } else {
            "Nothing is known to be merged"
        };
        let text = "Merged worktrees and branches are listed here, to be removed with one script.";
        return empty(ui, title, text, actions);
    }
    let (shell, copy) = (world.state.shell, pane.copy());
    let (label, name) = (shell.to_string(), format!("Shell: {shell}"));
    let choose = |choice: &Shell| {
        Command::new(choice.to_string(), Action::Prefer(Preference::Shell(*choice)))
            .checked(*choice == shell)
    };
    let mut shells: Vec<_> = Shell::VARIANTS.iter().map(choose).collect();
    let why_not = copy.is_none().then_some("Tick what is to go first");
    let copy = copy.map_or(Press::Menu(Vec::new()), |command| command.action.into());
    let mut quiet = pane.commands();
    let menu = if ui.available_width() < ROOMY {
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
    draw::show(ui, "Clean up", &pane.list, None, world, actions);
}

fn toolbar<'a>(
    ui: &mut Ui,
    summary: &str,
    quiet: &'a [Command],
    last: Vec<(Button<'a>, Press)>,
    actions: &mut Vec<Action>,
) {
    let rect = blocks::strip(ui, 40.0, Role::Status, summary);
    let quiet =
        quiet.iter().map(|one| (Button::new(&one.label).quiet(), one.action.clone().into()));
    let buttons = quiet.chain(last).collect();
    let room = buttons_at_right(ui, rect.shrink2(vec2(16.0, 0.0)), buttons, actions);
    Line::new(summary, Font::Strong, palette(ui).text).left(ui, room);
}

/// It stands in for the list as the pane's focus stop.
fn empty(ui: &mut Ui, title: &str, text: &str, actions: &mut Vec<Action>) {
    let view = ui.available_rect_before_wrap();
    focus::stop(ui, view, focus::id_of(Place::Centre), Role::Pane, title);
    ui.add_space((view.height() / 3.0 - 80.0).max(16.0));
    blocks::empty_state(ui, title, text, None, actions);
}
