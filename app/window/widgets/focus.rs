//! Keyboard focus for lists whose rows come and go, and the ring that shows it.

use eframe::egui::{
    Context, Event, EventFilter, FocusDirection, Id, Key, Rect, Response, Role, Sense, Stroke,
    StrokeKind, Ui, WidgetInfo,
};

use crate::window::shell::action::FocusTarget;
use crate::window::theme::palette;

pub fn id_of(place: FocusTarget) -> Id {
    Id::unique(("place", place))
}

fn keyboard_flag() -> Id {
    Id::unique("keyboard in use")
}

/// Records whether the latest input was a key or a click. The focus ring is shown only after a key.
pub fn note_input(context: &Context) {
    let latest = context.input(|input| {
        input.events.iter().rev().find_map(|event| match event {
            Event::Key { pressed: true, .. } => Some(true),
            Event::PointerButton { pressed: true, .. } => Some(false),
            _ => None,
        })
    });
    if let Some(is_keyboard) = latest {
        context.data_mut(|data| data.insert_temp(keyboard_flag(), is_keyboard));
    }
}

pub fn is_keyboard_in_use(ui: &Ui) -> bool {
    ui.data(|data| data.get_temp(keyboard_flag())).unwrap_or(false)
}

/// Whether a widget has the keyboard focus, even while the window itself is unfocused.
pub fn has(ui: &Ui, id: Id) -> bool {
    ui.memory(|memory| memory.has_focus(id))
}

pub fn ring(ui: &Ui, rect: Rect) {
    if is_keyboard_in_use(ui) {
        ui.painter().rect_stroke(
            rect,
            0.0,
            Stroke::new(2.0, palette(ui).accent),
            StrokeKind::Inside,
        );
    }
}

/// Draws the focus ring around a control that has the focus, and scrolls the control into view when
/// it gains the focus.
pub fn show(ui: &Ui, response: &Response) {
    if response.has_focus() {
        ring(ui, response.rect);
    }
    if response.gained_focus() {
        response.scroll_to_me(None);
    }
}

/// Makes a whole list one tab stop, in which the arrow keys do not move the focus to other widgets.
pub fn stop(ui: &Ui, rect: Rect, id: Id, role: Role, name: &str) -> Response {
    let response = ui.interact(rect, id, Sense::focusable_noninteractive());
    response.widget_info(|| WidgetInfo::labeled(role, true, name));
    let filter =
        EventFilter { horizontal_arrows: true, vertical_arrows: true, ..Default::default() };
    ui.memory_mut(|memory| memory.set_focus_lock_filter(id, filter));
    // The filter holds only from the second frame of focus.
    let arrows = [Key::ArrowUp, Key::ArrowDown, Key::ArrowLeft, Key::ArrowRight];
    if has(ui, id) && ui.input(|input| arrows.into_iter().any(|key| input.key_pressed(key))) {
        ui.memory_mut(|memory| memory.move_focus(FocusDirection::None));
    }
    response
}

/// Tells a screen reader which row of a list the cursor is on.
pub fn announce_row(ui: &Ui, list: Id, row: Id) {
    ui.accesskit_node_builder(list, |node| node.set_active_descendant(row.accesskit_id()));
}

/// Whether the keyboard focus is outside the dialog that `ui` draws, or is nowhere.
pub fn is_elsewhere(ui: &Ui) -> bool {
    let focused = ui.memory(|memory| memory.focused()).and_then(|id| ui.read_response(id));
    focused.is_none_or(|focused| focused.layer_id != ui.layer_id())
}
