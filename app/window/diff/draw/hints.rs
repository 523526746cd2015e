//! The bar under the diff, with the keys that matter now. Each can be clicked as well.

use eframe::egui::{Id, Rect, Role, Sense, Ui, WidgetInfo};

use super::controls::key_of;
use crate::window::diff::keys::binding_of;
use crate::window::diff::state::ReviewPane;
use crate::window::shell::action::Action;
use crate::window::shell::effect::Place;
use crate::window::shell::keymap;
use crate::window::theme::{Font, palette};
use crate::window::widgets::focus;
use crate::window::widgets::text::Line;

pub const HEIGHT: f32 = 26.0;

pub fn show(ui: &Ui, rect: Rect, pane: &ReviewPane, actions: &mut Vec<Action>) {
    let palette = palette(ui);
    ui.painter().hline(rect.x_range(), rect.top() + 0.5, palette.rule());
    // In a field the letters are text.
    if [Place::Find, Place::Comment].into_iter().any(|field| focus::has(ui, focus::id_of(field))) {
        return;
    }
    let mut left = rect.left() + 4.0;
    for (label, action) in pane.hints() {
        let keys = binding_of(&action).map_or("", |binding| binding.keys);
        let (keys, words) = (
            Line::new(keys, Font::Count, palette.text),
            Line::new(label, Font::Small, palette.muted),
        );
        let width = keys.width(ui) + words.width(ui) + 22.0;
        let place = Rect::from_x_y_ranges(left..=left + width, rect.top() + 1.0..=rect.bottom());
        if place.right() > rect.right() {
            break;
        }
        let response = ui.interact(place, Id::unique(("diff hint", label)), Sense::CLICK);
        let name = format!("{label} ({})", keymap::label(ui, key_of(&action)));
        response.widget_info(|| WidgetInfo::labeled(Role::Button, true, &name));
        if response.hovered() {
            ui.painter().rect_filled(place, 0.0, palette.hover);
        }
        let rest = keys.left(ui, place.with_min_x(left + 8.0));
        words.left(ui, rest.with_min_x(rest.left() + 6.0));
        actions.extend(response.clicked().then(|| action.into()));
        left = place.right();
    }
}
