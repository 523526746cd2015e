//! What the diff says under its last file, or in place of any.

use eframe::egui::{Id, Rect, Ui, UiBuilder, vec2};

use crate::window::diff::action::{Narrowing, ReviewAction};
use crate::window::diff::state::ReviewPane;
use crate::window::shell::action::{Action, Command};
use crate::window::shell::data::World;
use crate::window::theme::{Font, palette};
use crate::window::widgets::blocks;
use crate::window::widgets::text::paragraph;

pub fn after_last_file(
    ui: &mut Ui,
    rect: Rect,
    pane: &ReviewPane,
    world: &World,
    actions: &mut Vec<Action>,
) {
    ui.painter().hline(rect.x_range(), rect.top() - 0.5, palette(ui).rule());
    let room = rect.shrink2(vec2(28.0, 24.0));
    let ui = &mut ui.new_child(UiBuilder::new().scope_id(Id::unique("diff end")).max_rect(room));
    let (words, commands) = pane.conclusion(world);
    paragraph(ui, &words, Font::Body, palette(ui).muted);
    ui.add_space(12.0);
    blocks::buttons(ui, &commands, actions);
}

pub fn without_files(ui: &mut Ui, pane: &ReviewPane, actions: &mut Vec<Action>) {
    if pane.is_reading || pane.failure.is_some() {
        return;
    }
    let (title, text) = pane.emptiness();
    let widen = Command::new("Show all changes", ReviewAction::Narrow(Narrowing::All).into());
    let widen = Some(&widen).filter(|_| pane.narrowing != Narrowing::All);
    ui.add_space(ui.available_height() / 4.0);
    blocks::empty_state(ui, title, &text, widen, actions);
}
