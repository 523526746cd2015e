//! What the user can do about text that could not be saved.

use eframe::egui::Ui;

use super::drafts::SaveState;
use crate::window::shell::action::{Action, Command};
use crate::window::shell::model::Model;
use crate::window::widgets::blocks;
use crate::window::widgets::content::Tone;

/// Shows whatever is selected, since the text may belong to something else.
pub fn banner(ui: &mut Ui, model: &Model, actions: &mut Vec<Action>) {
    if let SaveState::Failed(error) = model.link.drafts.state() {
        let (text, commands) = (explanation(model, &error), commands(model, "Discard"));
        blocks::alert(ui, Tone::Error, &text, &commands, actions);
    }
}

pub fn explanation(model: &Model, error: &str) -> String {
    format!(
        "Not saved: {}. {}",
        model.link.drafts.unsaved_things(|owner| model.world.name_of(&owner.into())).join(", "),
        repobs_core::one_line(error)
    )
}

pub fn commands(model: &Model, discard: &str) -> Vec<Command> {
    let text = Some(model.link.drafts.unsaved_text()).filter(|text| !text.is_empty());
    let copy = text.map(|text| Command::new("Copy the text", Action::Copy(text)));
    [
        Some(Command::new("Retry saving", Action::RetrySaves)),
        copy,
        Some(Command::new(discard, Action::DiscardUnsaved)),
    ]
    .into_iter()
    .flatten()
    .collect()
}
