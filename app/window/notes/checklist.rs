//! A checklist. A finished one folds away once focus has left it.

use eframe::egui::Ui;
use lucide_icons::Icon;
use repobs_core::{Change, ChecklistItem};

use super::drafts::Slot;
use super::fields::{Notes, change, field_id, new_field};
use crate::window::shell::action::{Action, Command, Dialog};
use crate::window::shell::keymap;
use crate::window::shell::pane_actions::{Addition, NoteAction};
use crate::window::shell::shortcut::Shortcut;
use crate::window::theme::palette;
use crate::window::widgets::button::{Button, checkbox};
use crate::words;

pub fn show(ui: &mut Ui, notes: Notes, actions: &mut Vec<Action>) {
    let model = notes.model;
    let items = &notes.stored.checklist;
    let in_use_id = ui.scope_id().with("checklist in use");
    let was_in_use = ui.data(|data| data.get_temp(in_use_id)).unwrap_or(false);
    let is_finished = !items.is_empty() && items.iter().all(ChecklistItem::is_done);
    let mut is_in_use = was_in_use && model.forms.dialog.is_some();
    if is_finished && (model.editor.shows_completed || !was_in_use) {
        let (verb, icon) = if model.editor.shows_completed {
            ("Hide", Icon::ChevronDown)
        } else {
            ("Show", Icon::ChevronRight)
        };
        let text = format!("{verb} completed ({})", items.len());
        let clicked = ui
            .push_id("fold", |ui| Button::new(&text).leading(icon).quiet().show(ui).clicked())
            .inner;
        actions.extend(
            clicked
                .then_some(Action::Note(NoteAction::ShowCompleted(!model.editor.shows_completed))),
        );
    }
    if !is_finished || model.editor.shows_completed || was_in_use {
        for (place, item) in items.iter().enumerate() {
            // An item keeps its widgets, and so its focus, when it moves.
            let builder = eframe::egui::UiBuilder::new()
                .scope_id(field_id(notes.owner, Slot::Item(item.id)).with("row"));
            is_in_use |= ui
                .scope_builder(builder, |ui| {
                    ui.horizontal_top(|ui| row(ui, notes, item, place, actions)).inner
                })
                .inner;
        }
    }
    if is_in_use != was_in_use {
        ui.data_mut(|data| data.insert_temp(in_use_id, is_in_use));
        ui.request_repaint();
    }
    ui.add_space(if items.is_empty() { 0.0 } else { 4.0 });
    new_field(ui, notes, Addition::Item, actions);
}

/// Returns whether the focus is in it.
fn row(
    ui: &mut Ui,
    notes: Notes,
    item: &ChecklistItem,
    place: usize,
    actions: &mut Vec<Action>,
) -> bool {
    let (slot, palette) = (Slot::Item(item.id), palette(ui));
    ui.spacing_mut().item_spacing.x = 0.0;
    let times = words::joined(
        [("Added", Some(item.created_at)), ("done", item.completed_at)]
            .map(|(what, at)| Some(format!("{what} {}", words::date_time(at?)))),
        ", ",
    );
    let tick = checkbox(ui, &item.text, "", item.is_done()).on_hover_text(&times);
    if tick.clicked() {
        tick.request_focus();
        actions.push(change(Change::CheckItem(item.id, !item.is_done())));
    }
    let name = format!("Checklist item {}", place + 1);
    let field = notes.field(slot, &name);
    let typed = field
        .bare(if item.is_done() { palette.muted } else { palette.text })
        .width(ui.available_width() - 24.0)
        .show(ui);
    actions.extend(typed.changed_to.map(|text| Action::Note(NoteAction::Type(slot, text))));
    let field = typed.response.on_hover_text(&times);

    let moved = |label, key, to: Option<usize>| {
        let to = to.filter(|to| *to < notes.stored.checklist.len())?;
        Some(Command::new(label, change(Change::MoveItem(item.id, to))).key(key))
    };
    let (up, down) = (
        moved("Move up", Shortcut::MoveUp, place.checked_sub(1)),
        moved("Move down", Shortcut::MoveDown, Some(place + 1)),
    );
    let more = Button::icon(Icon::Ellipsis, &format!("Move or delete {}", item.text)).show(ui);
    let has_focus = tick.has_focus() || field.has_focus() || more.has_focus();
    if has_focus {
        actions.extend(keymap::take_command(ui, || {
            [up.clone(), down.clone()].into_iter().flatten().collect()
        }));
    }
    if more.clicked() {
        let commands =
            [up, down, Some(Command::new("Delete item", change(Change::RemoveItem(item.id))))];
        actions.push(Action::Open(Dialog::Menu {
            commands: commands.into_iter().flatten().collect(),
            at: Some(more.rect.left_bottom().into()),
        }));
    }
    has_focus
}
