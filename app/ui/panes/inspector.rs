//! The selection's title and state, the user's notes on it, and details to copy.

use eframe::egui::{Role, Ui};

use super::{centre, notes};
use crate::ui::theme::{CONTROL, Font, palette};
use crate::ui::widgets::{TableContext, blocks, scroll, text};
use crate::view::{Action, Model, Place};

pub fn show(ui: &mut Ui, model: &Model, actions: &mut Vec<Action>) {
    blocks::pane_header(ui, "Inspector");
    let page = &model.inspector;
    scroll::pane(ui, Place::Inspector, "Inspector pane", &model.inspected(), 12, |ui| {
        text::paragraph(ui, &page.title, Font::Title, palette(ui).text);
        let summary = blocks::strip(ui, CONTROL, Role::Label, &page.summary.text);
        text::cell(ui, summary, &page.summary, false);
        if let Some(session) = model.inspected_session() {
            ui.add_space(8.0);
            // Fields keep their cursors and undo history per session.
            ui.push_id(&session.id, |ui| notes::show(ui, model, session, actions));
        }
        let mut context = TableContext { model, actions, held: None };
        for block in &page.blocks {
            ui.add_space(12.0);
            centre::show_block(ui, block, &mut context);
        }
    });
}
