//! Every setting, on a page for each topic. A change applies at once.

use eframe::egui::Ui;
use strum::VariantArray;

use super::{activity, agents, alerts, desktop, general};
use crate::window::dialogs::state::{Purpose, Topic};
use crate::window::shell::action::{Action, Command, Dialog};
use crate::window::shell::data::World;
use crate::window::shell::model::Model;
use crate::window::widgets::blocks;
use crate::window::widgets::blocks::labelled;
use crate::window::widgets::content::Property;
use crate::window::widgets::tabs::tabs;
use crate::words;

pub fn show(ui: &mut Ui, topic: Topic, model: &Model, actions: &mut Vec<Action>) {
    let topics: Vec<_> = Topic::VARIANTS.iter().map(|topic| (*topic, None)).collect();
    actions.extend(tabs(ui, &topics, topic, -8.0).map(Dialog::Settings).map(Action::Open));
    ui.add_space(14.0);
    match topic {
        Topic::General => general::show(ui, &model.world, actions),
        Topic::Agents => {
            agents::show(ui, &model.world, actions);
            activity::show(ui, &model.world, actions);
        }
        Topic::Alerts => alerts::show(ui, model, actions),
        Topic::Desktop => desktop::show(ui, model, actions),
        Topic::Data => data(ui, &model.world, actions),
    }
}

fn data(ui: &mut Ui, world: &World, actions: &mut Vec<Action>) {
    let folder = Property::copyable("Data folder", words::path(world.config.data_dir()));
    blocks::properties(ui, &[folder], actions);
    let open = |label, dialog| Command::new(label, Action::Open(dialog));
    let commands = [
        open("Export notes…", Dialog::path(Purpose::Export)),
        open("Import notes…", Dialog::path(Purpose::Import)),
        open("Save report…", Dialog::path(Purpose::Report { with_notes: false })),
        open("Show diagnostics", Dialog::Diagnostics),
    ];
    ui.add_space(4.0);
    labelled(ui, "", |ui| blocks::buttons(ui, &commands, actions));
}
