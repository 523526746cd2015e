//! The bar that names an agent which waits for the user, above any page that does not show it.

use eframe::egui::{Role, Ui, vec2};

use super::state::WaitingRow;
use crate::window::pages::centre::Centre;
use crate::window::shell::action::Action;
use crate::window::shell::model::Model;
use crate::window::theme::{Font, palette};
use crate::window::widgets::button::{Button, buttons_at_right};
use crate::window::widgets::text::Line;
use crate::window::widgets::{blocks, text};

const HEIGHT: f32 = 30.0;

pub fn show(ui: &mut Ui, model: &Model, actions: &mut Vec<Action>) {
    // The task's own page says it already, and so does the inbox unless a filter hides the row.
    let here = model.data.task_or_self(&model.data.state.selection);
    let is_in_view = |waiting: &WaitingRow| match model.centre {
        Centre::Inbox => waiting.is_listed,
        _ => waiting.row.node == here,
    };
    let mut waiting = model.inbox.waiting.iter().filter(|waiting| !is_in_view(waiting));
    let Some(WaitingRow { row, need, .. }) = waiting.next() else { return };
    let (palette, said) = (palette(ui), format!("{need}: {}", row.title));
    let rect = blocks::strip(ui, HEIGHT, Role::Status, &said);
    ui.painter().rect_filled(rect, 0.0, palette.waiting_fill);

    let (others, name) = (waiting.count(), format!("{}: {}", row.primary.label, row.title));
    let more = format!("{others} more waiting");
    let mut buttons = Vec::new();
    if others > 0 {
        buttons.push((Button::new(&more).quiet().color(palette.text), Action::RevealInbox.into()));
    }
    buttons.push((Button::new(&row.primary.label).named(&name), row.primary.action.clone().into()));
    let room = buttons_at_right(ui, rect.shrink2(vec2(16.0, 0.0)), buttons, actions);
    Line::new(&said, Font::Strong, palette.text).left(ui, text::mark(ui, room, Some(row.mark)));
}
