//! The bars above and below the inbox in compact mode.

use eframe::egui::{Role, Ui};
use lucide_icons::Icon;

use super::action::{Action, Shortcut};
use super::model::Model;
use super::status_bar;
use super::view_state::Preference;
use crate::window::notes::drafts::SaveState;
use crate::window::theme::{CONTROL, Font, palette};
use crate::window::widgets::button::{Button, buttons_at_right};
use crate::window::widgets::text::Line;
use crate::window::widgets::{blocks, text};
use crate::words;

pub fn toolbar(ui: &mut Ui, model: &Model, actions: &mut Vec<Action>) {
    let (count, is_on_top) = (model.inbox.count(), model.data.state.keeps_compact_on_top);
    let title = words::needs_you(count);
    let rect = blocks::strip(ui, ui.available_height(), Role::Heading, &title);
    let pin = Action::Prefer(Preference::KeepCompactOnTop(!is_on_top));
    let mut buttons = vec![
        (Button::icon(Icon::Pin, "Keep on top").on(is_on_top), pin.into()),
        (
            Button::icon(Icon::Maximize2, "Open the full window").key(Shortcut::Compact),
            Action::ToggleCompact.into(),
        ),
    ];
    if model.is_on_wayland {
        buttons.remove(0);
    }
    let room = buttons_at_right(ui, rect, buttons, actions);
    Line::new(&title, Font::Strong, palette(ui).text).left(ui, room);
}

/// Draws compact mode's status bar, which shows the latest message, or else the remarks and the
/// main button of the selected inbox row.
pub fn status(ui: &mut Ui, model: &Model, actions: &mut Vec<Action>) {
    let palette = palette(ui);
    if let SaveState::Failed(_) = model.services.drafts.state() {
        let button = Button::new("Not saved · Retry").quiet().color(palette.error);
        return actions.extend(button.show(ui).clicked().then_some(Action::RetrySaves));
    }
    let (health, tone) = status_bar::health(model);
    let (text, color, command) = match (&model.services.message, model.inbox.current()) {
        (Some(message), _) => (message.text.clone(), palette.text, message.offer.as_ref()),
        (None, Some(row)) if model.data.failing_sources == 0 => {
            let remarks = row.remarks.iter().map(|remark| Some(remark.text.clone()));
            (words::joined(remarks, " · "), palette.muted, Some(&row.primary))
        }
        (None, _) => {
            let rect = blocks::strip(ui, CONTROL, Role::Status, &health);
            Line::new(&health, Font::Small, palette.tone(tone)).left(ui, rect);
            return;
        }
    };
    ui.add_space(6.0);
    text::paragraph(ui, &text, Font::Small, color);
    ui.add_space(6.0);
    if let Some(command) = command {
        blocks::button(ui, command, actions);
        ui.add_space(8.0);
    }
}
