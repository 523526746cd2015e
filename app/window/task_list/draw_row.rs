//! One task in a list: a tick box, two lines and a button.

use eframe::egui::{Id, Rect, Response, Role, Sense, Ui, WidgetInfo, pos2, vec2};

use super::state::TaskRow;
use crate::window::shell::action::Action;
use crate::window::shell::effect::Place;
use crate::window::shell::pane_actions::LandingAction;
use crate::window::theme::{CONTROL, Font, palette};
use crate::window::widgets::button::{Button, tick_box};
use crate::window::widgets::text::Line;
use crate::window::widgets::{blocks, text};

pub const MARGIN: f32 = 16.0;
/// The width of the tick box's column.
pub const TICK: f32 = 26.0;
/// From a row's top to the middle of its first line.
pub const FIRST_LINE: f32 = 14.0;
const BUTTON: f32 = 80.0;
/// Below this width the text takes the button's room. Enter and a double click still lead on.
const NARROW: f32 = 440.0;

/// `indent` is kept free after the tick box.
pub fn show(
    ui: &Ui,
    rect: Rect,
    indent: f32,
    row: &TaskRow,
    is_cursor: bool,
    actions: &mut Vec<Action>,
) -> Response {
    let (palette, id) = (palette(ui), Id::unique(("task row", &row.task)));
    let response = ui.interact(rect, id, Sense::CLICK);
    response
        .widget_info(|| WidgetInfo::selected(Role::ListBoxOption, true, is_cursor, row.spoken()));
    blocks::highlight(ui, rect, is_cursor, response.contains_pointer());

    let inner = rect.shrink2(vec2(MARGIN, 0.0));
    let middle = rect.top() + FIRST_LINE;
    if let Some(is_ticked) = row.is_ticked {
        let target = rect.with_max_x(inner.left() + TICK - 4.0);
        let tick = ui.interact(target, id.with("tick"), Sense::CLICK);
        tick.widget_info(|| WidgetInfo::selected(Role::CheckBox, true, is_ticked, &row.title));
        tick_box(ui, pos2(inner.left() + 7.0, middle), is_ticked);
        if tick.clicked() {
            actions.push(Action::Landing(LandingAction::Toggle(row.task.clone())));
            actions.push(Action::Focus(Place::Centre));
        }
    }
    let has_button = rect.width() >= NARROW;
    let right = if has_button { button(ui, inner, id, row, actions) - 8.0 } else { inner.right() };
    let first =
        Rect::from_x_y_ranges(inner.left() + TICK + indent..=right, middle - 10.0..=middle + 10.0);
    let mut is_cut = text::facts(ui, first.translate(vec2(0.0, 18.0)), &row.facts);
    let title = Line::new(&row.title, Font::Body, palette.text).keeping_ends(true);
    let status = Line::new(&row.status.text, Font::Small, palette.tone(row.status.tone));
    let for_title = title.width(ui).min(first.width() / 2.0);
    let rest = status.right(ui, first.with_min_x(first.left() + for_title + 12.0));
    title.left(ui, first.with_max_x(rest.right() - 11.0));
    is_cut |= title.width(ui) + status.width(ui) + 12.0 > first.width();

    if response.clicked() || response.secondary_clicked() {
        actions.push(Action::Landing(LandingAction::MoveTo(row.task.clone())));
        actions.push(Action::Focus(Place::Centre));
    }
    if response.double_clicked() {
        actions.push(row.opening());
    }
    if is_cut { response.on_hover_text(row.spoken()) } else { response }
}

/// Returns its left edge.
fn button(ui: &Ui, room: Rect, id: Id, row: &TaskRow, actions: &mut Vec<Action>) -> f32 {
    let name = format!("{}: {}", row.command.label, row.title);
    let button =
        Button::new(&row.command.label).named(&name).quiet().without_tab_stop().without_tooltip();
    let size = vec2(button.natural_width(ui).max(BUTTON), CONTROL);
    let rect = Rect::from_min_size(room.right_center() - vec2(size.x, CONTROL / 2.0), size);
    if button.show_at(ui, rect, id.with("button")).clicked() {
        actions.push(row.command.action.clone());
    }
    rect.left()
}
