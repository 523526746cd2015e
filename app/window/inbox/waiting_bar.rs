//! The bar above every other page that names an agent which waits for the user.

use eframe::egui::{Role, Ui, vec2};

use super::rows::InboxRow;
use crate::window::pages::centre::Centre;
use crate::window::shell::action::Action;
use crate::window::shell::model::Model;
use crate::window::theme::{Font, palette};
use crate::window::widgets::button::{Button, buttons_at_right};
use crate::window::widgets::text::Line;
use crate::window::widgets::{blocks, text};

const HEIGHT: f32 = 30.0;

pub fn show(ui: &mut Ui, model: &Model, actions: &mut Vec<Action>) {
    // The inbox and the task's own page say it already.
    let here = model.data.task_or_self(&model.data.state.selection);
    let is_elsewhere = |(row, _): &&(InboxRow, String)| row.node != here;
    let mut waiting = model.inbox.waiting.iter().filter(is_elsewhere);
    let Some((row, need)) = waiting.next().filter(|_| !matches!(model.centre, Centre::Inbox))
    else {
        return;
    };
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
