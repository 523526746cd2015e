//! The editor that opens files, and whether repobs runs without being asked.

use eframe::egui::{Id, Ui};
use repobs_core::{Edit, Setting};

use super::controls::switch;
use crate::window::shell::action::Action;
use crate::window::shell::model::Model;
use crate::window::theme::{Font, palette};
use crate::window::widgets::blocks::labelled;
use crate::window::widgets::field::Field;
use crate::window::widgets::text::paragraph;

pub fn show(ui: &mut Ui, model: &Model, actions: &mut Vec<Action>) {
    let settings = &model.world.snapshot.settings;
    let mut changes = Vec::new();
    changes.extend(editor(ui, settings.editor()).map(Setting::Editor));
    if cfg!(windows) {
        let why =
            "Shows the count. Closing the window leaves repobs running until you choose Quit.";
        let changed = switch(ui, "Tray", "Keep running in the tray", settings.has_tray_icon(), why);
        changes.extend(changed.map(Setting::TrayIcon));
    }
    // The demo's settings are thrown away, and nothing would remove its entry.
    if !model.outside.is_demo {
        let why = "Starts out of sight. Turning this off removes the entry that it adds.";
        let changed = switch(ui, "Start", "Start at sign-in", settings.starts_at_sign_in(), why);
        changes.extend(changed.map(Setting::StartAtSignIn));
    }
    actions.extend(changes.into_iter().map(Edit::Set).map(Action::Edit));
}

/// Returns the text if it was changed.
fn editor(ui: &mut Ui, saved: &str) -> Option<String> {
    let id = Id::unique("editor setting");
    let mut changed = None;
    labelled(ui, "Editor", |ui| {
        // What is saved lags behind the keys, and has lost its last space.
        let is_typing = ui.memory(|memory| memory.has_focus(id));
        if !is_typing {
            ui.data_mut(|data| data.remove::<String>(id));
        }
        let text = ui.data(|data| data.get_temp(id)).unwrap_or_else(|| saved.to_owned());
        let field = Field::new(id, "Editor", &text).hint("code, zed, idea, or a full path");
        changed = field.show(ui).changed_to;
        if let Some(text) = &changed {
            ui.data_mut(|data| data.insert_temp(id, text.clone()));
        }
        ui.add_space(4.0);
        let why =
            "Opens a file at its line. For another editor, add arguments with {file} and {line}.";
        paragraph(ui, why, Font::Small, palette(ui).muted);
    });
    ui.add_space(6.0);
    changed
}
