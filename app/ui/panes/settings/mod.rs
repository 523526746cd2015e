//! Every setting. A change applies at once.

mod activity;
mod alerts;
mod controls;
mod desktop;

use eframe::egui::{Role, Ui};
use lucide_icons::Icon;
use repobs_core::{Edit, Pace, Provider, Settings};
use strum::VariantArray;

use self::controls::{choice, section, switch};
use crate::platform::shell::Shell;
use crate::ui::theme::CONTROL;
use crate::ui::widgets::blocks::{self, labelled};
use crate::ui::widgets::text;
use crate::ui::widgets::{Button, checkbox, segmented};
use crate::view::{Action, Cell, Command, Dialog, Model, Preference, Property, Purpose, Theme};
use crate::words;

pub fn show(ui: &mut Ui, model: &Model, actions: &mut Vec<Action>) {
    let mut settings = model.world.snapshot.settings.clone();
    section(ui, "Appearance");
    actions.extend(
        choice(ui, "Theme", Theme::VARIANTS, model.world.state.theme)
            .map(Preference::Theme)
            .map(Action::Prefer),
    );
    zoom(ui);
    actions.extend(
        choice(ui, "Copy for", Shell::VARIANTS, model.world.state.shell)
            .map(Preference::Shell)
            .map(Action::Prefer),
    );
    let why = "Gives a branch and its only worktree a row each.";
    let unfolds =
        switch(ui, "Tree", "Unfold branches and worktrees", model.world.state.unfolds_tasks, why);
    actions.extend(unfolds.map(Preference::UnfoldTasks).map(Action::Prefer));

    section(ui, "Agents");
    Provider::VARIANTS
        .iter()
        .for_each(|provider| agent(ui, *provider, model, &mut settings, actions));
    activity::show(ui, &model.world, actions);

    section(ui, "Updates");
    settings.pace = choice(ui, "Polling", Pace::VARIANTS, settings.pace).unwrap_or(settings.pace);
    let why = "Holds no file watch. On Windows, a watch stops a repository's folder being renamed.";
    settings.poll_only =
        switch(ui, "Watching", "Poll only", settings.poll_only, why).unwrap_or(settings.poll_only);

    alerts::show(ui, model, actions);
    desktop::show(ui, model, actions);

    section(ui, "Your data");
    blocks::properties(
        ui,
        &[Property::copyable("Data folder", words::path(model.world.config.data_dir()))],
        actions,
    );
    let open = |label, dialog| Command::new(label, Action::Open(dialog));
    let commands = [
        open("Export notes…", Dialog::path(Purpose::Export)),
        open("Import notes…", Dialog::path(Purpose::Import)),
        open("Show diagnostics", Dialog::Diagnostics),
    ];
    ui.add_space(4.0);
    labelled(ui, "", |ui| blocks::buttons(ui, &commands, actions));
    let changes = settings.changes_from(&model.world.snapshot.settings);
    actions.extend(changes.into_iter().map(|setting| Action::Edit(Edit::Set(setting))));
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

fn agent(
    ui: &mut Ui,
    provider: Provider,
    model: &Model,
    settings: &mut Settings,
    actions: &mut Vec<Action>,
) {
    let (own, name) = (settings.agent_mut(provider), provider.name());
    let source = model.world.snapshot.agents.iter().find(|source| source.provider == provider);
    labelled(ui, name, |ui| {
        let reads = format!("Read {name} sessions");
        own.enabled ^= checkbox(ui, &reads, &reads, own.enabled).clicked();
        for root in source.into_iter().flat_map(|source| &source.roots) {
            let path = words::short_path(root);
            let rect = blocks::strip(ui, CONTROL, Role::Label, &path);
            text::cell(ui, rect.with_max_x(rect.right() - CONTROL), &Cell::code(&path), false);
            let (remove, place) =
                (format!("Stop reading {path}"), rect.with_min_x(rect.right() - CONTROL));
            if own.extra_roots.contains(root)
                && Button::icon(Icon::X, &remove)
                    .show_at(ui, place, ui.auto_id_with("remove"))
                    .clicked()
            {
                own.extra_roots.retain(|kept| kept != root);
            }
        }
        if own.enabled {
            ui.add_space(2.0);
            blocks::button(
                ui,
                &Command::new(
                    format!("Add a {name} folder…"),
                    Action::Open(Dialog::path(Purpose::AgentRoot(provider))),
                ),
                actions,
            );
        }
    });
    ui.add_space(8.0);
}
