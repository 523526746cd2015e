//! Which agents are read, and from which folders.

use eframe::egui::{Role, Ui};
use lucide_icons::Icon;
use repobs_core::{Edit, Provider, Settings};
use strum::VariantArray;

use crate::window::dialogs::state::Purpose;
use crate::window::shell::action::{Action, Command, Dialog};
use crate::window::shell::data::World;
use crate::window::theme::CONTROL;
use crate::window::widgets::blocks::labelled;
use crate::window::widgets::button::{Button, checkbox};
use crate::window::widgets::content::Cell;
use crate::window::widgets::{blocks, text};
use crate::words;

pub fn show(ui: &mut Ui, world: &World, actions: &mut Vec<Action>) {
    let mut settings = world.snapshot.settings.clone();
    for provider in Provider::VARIANTS {
        agent(ui, *provider, world, &mut settings, actions);
    }
    let changes = settings.changes_from(&world.snapshot.settings);
    actions.extend(changes.into_iter().map(Edit::Set).map(Action::Edit));
}

fn agent(
    ui: &mut Ui,
    provider: Provider,
    world: &World,
    settings: &mut Settings,
    actions: &mut Vec<Action>,
) {
    let (own, name) = (settings.agent_mut(provider), provider.name());
    let source = world.snapshot.agents.iter().find(|source| source.provider == provider);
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
