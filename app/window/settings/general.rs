//! How the window looks, and how it keeps up.

use eframe::egui::Ui;
use repobs_core::{Edit, Pace, Setting};
use strum::VariantArray;

use super::controls::{choice, section, switch};
use crate::platform::shell::Shell;
use crate::window::shell::action::Action;
use crate::window::shell::data::World;
use crate::window::shell::view_state::{Preference, Theme};
use crate::window::widgets::blocks::labelled;
use crate::window::widgets::button::segmented;

pub fn show(ui: &mut Ui, world: &World, actions: &mut Vec<Action>) {
    let (state, settings) = (&world.state, &world.snapshot.settings);
    let theme = choice(ui, "Theme", Theme::VARIANTS, state.theme).map(Preference::Theme);
    zoom(ui);
    let shell = choice(ui, "Copy for", Shell::VARIANTS, state.shell).map(Preference::Shell);
    let why = "Gives a branch and its only worktree a row each.";
    let unfolds = switch(ui, "Tree", "Unfold branches and worktrees", state.unfolds_tasks, why);
    let preferences = [theme, shell, unfolds.map(Preference::UnfoldTasks)];
    actions.extend(preferences.into_iter().flatten().map(Action::Prefer));

    section(ui, "Updates");
    let pace = choice(ui, "Polling", Pace::VARIANTS, settings.pace).map(Setting::Pace);
    let why = "Holds no file watch. On Windows, a watch stops the folders above a repository being renamed.";
    let polls = switch(ui, "Watching", "Poll only", settings.poll_only, why).map(Setting::PollOnly);
    actions.extend([pace, polls].into_iter().flatten().map(Edit::Set).map(Action::Edit));
}

fn zoom(ui: &mut Ui) {
    let current = (ui.zoom_factor() * 100.0).round() as u16;
    let mut picked = None;
    let steps =
        [80_u16, 90, 100, 110, 125, 150, 200].map(|percent| (percent, format!("{percent}%")));
    labelled(ui, "Zoom", |ui| picked = ui.horizontal(|ui| segmented(ui, steps, current)).inner);
    if let Some(percent) = picked {
        ui.set_zoom_factor(f32::from(percent) / 100.0);
    }
    ui.add_space(8.0);
}
