//! Panes that scroll by key as well as by wheel.

use eframe::egui::{Frame, Key, Role, ScrollArea, Ui, vec2};

use super::focus;
use crate::window::shell::action::FocusTarget;
use crate::window::shell::keymap;
use crate::window::shell::node::Node;

/// Draws a pane that is a tab stop of its own and scrolls by key. Each `subject` keeps its own
/// scroll position.
pub fn pane(
    ui: &mut Ui,
    place: FocusTarget,
    name: &str,
    subject: &Node,
    margin: i8,
    content: impl FnOnce(&mut Ui),
) {
    let (view, id) = (ui.available_rect_before_wrap(), focus::id_of(place));
    focus::stop(ui, view, id, Role::Pane, name);
    ScrollArea::vertical().id_salt((place, subject)).auto_shrink(false).show(ui, |ui| {
        if focus::has(ui, id) {
            by_keys(ui, [(Key::ArrowDown, 48.0), (Key::ArrowUp, -48.0)]);
            by_pages(ui, view.height());
        }
        Frame::NONE.inner_margin(margin).show(ui, |ui| {
            ui.set_width(ui.available_width());
            content(ui);
        });
    });
    if focus::has(ui, id) {
        focus::ring(ui, view);
    }
}

pub fn by_pages(ui: &Ui, height: f32) {
    by_keys(ui, [(Key::PageDown, height - 48.0), (Key::PageUp, 48.0 - height)]);
}

fn by_keys(ui: &Ui, steps: [(Key, f32); 2]) {
    for (_, step) in steps.into_iter().filter(|(key, _)| keymap::take_plain(ui, *key)) {
        ui.scroll_with_delta(vec2(0.0, -step));
    }
}
