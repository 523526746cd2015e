//! One row of the inbox: two lines and a button, or one line in the strip.

use eframe::egui::{Id, Rect, Response, Role, Sense, Ui, WidgetInfo, vec2};

use super::rows::InboxRow;
use crate::window::shell::action::Action;
use crate::window::shell::effect::Place;
use crate::window::shell::model::{Model, Width};
use crate::window::shell::pane_actions::InboxAction;
use crate::window::theme::{CONTROL, Font, palette};
use crate::window::widgets::button::Button;
use crate::window::widgets::text::Line;
use crate::window::widgets::{blocks, text};
use crate::words;

const BUTTON: f32 = 88.0;
const AGE: f32 = 32.0;

pub fn id_of(row: &InboxRow) -> Id {
    Id::unique(("inbox row", &row.node))
}

pub fn show(
    ui: &Ui,
    rect: Rect,
    row: &InboxRow,
    is_cursor: bool,
    model: &Model,
    actions: &mut Vec<Action>,
) -> Response {
    let (palette, is_strip) = (palette(ui), model.width == Width::Strip);
    let is_selected = model.inbox.selected.contains(&row.node);
    let response = ui.interact(rect, id_of(row), Sense::CLICK);
    response
        .widget_info(|| WidgetInfo::selected(Role::ListBoxOption, true, is_selected, row.spoken()));
    blocks::highlight(ui, rect, is_selected, response.contains_pointer());

    let inner = rect.shrink2(vec2(if is_strip { 10.0 } else { 14.0 }, 0.0));
    let first = if is_strip {
        inner
    } else {
        inner.with_min_y(inner.top() + 4.0).with_max_y(inner.top() + 24.0)
    };
    let mut first = text::mark(ui, first, Some(row.mark));
    let mut is_cut = is_strip;
    if !is_strip {
        let second = first.translate(vec2(0.0, 18.0));
        first.max.x =
            button(ui, inner, row, is_cursor, response.contains_pointer(), actions) - 10.0;
        is_cut = text::facts(ui, second.with_max_x(first.right()), &row.remarks);
    }
    let age = row.since.map(|at| words::age(at, model.world.now)).unwrap_or_default();
    Line::new(&age, Font::Count, palette.muted).right(ui, first);
    let mut room = first.with_max_x(first.right() - AGE);
    if !is_strip {
        room.max.x = Line::new(&row.size, Font::Count, palette.muted).right(ui, room).right() - 8.0;
    }
    let font = if row.section.needs_user() && !is_strip { Font::Strong } else { Font::Body };
    let title = Line::new(&row.title, font, palette.text);
    title.left(ui, room);
    is_cut |= title.width(ui) > room.width();

    if response.clicked() || (response.secondary_clicked() && !is_selected) {
        let (node, modifiers) = (row.node.clone(), ui.input(|input| input.modifiers));
        actions.push(Action::Inbox(match () {
            _ if modifiers.shift => InboxAction::ExtendTo(node),
            _ if modifiers.command => InboxAction::Toggle(node),
            _ => InboxAction::MoveTo(node),
        }));
        actions.push(Action::Focus(Place::Centre));
    }
    if response.double_clicked() {
        actions.push(if is_strip { row.primary.action.clone() } else { row.opening() });
    }
    if !is_cut {
        return response;
    }
    response.on_hover_ui(|ui| {
        _ = ui.label(row.spoken().replacen(
            &format!("{}, ", row.title),
            &format!("{}\n", row.title),
            1,
        ))
    })
}

/// Returns its left edge. Only the cursor's row has the primary look.
fn button(
    ui: &Ui,
    room: Rect,
    row: &InboxRow,
    is_cursor: bool,
    is_hovered: bool,
    actions: &mut Vec<Action>,
) -> f32 {
    let name = format!("{}: {}", row.primary.label, row.title);
    let button = Button::new(&row.primary.label).named(&name).without_tab_stop().without_tooltip();
    let button = match (is_cursor, row.section.needs_user() || is_hovered) {
        (true, _) => button.primary(),
        (false, true) => button,
        (false, false) => button.quiet().color(palette(ui).text),
    };
    let size = vec2(button.natural_width(ui).max(BUTTON), CONTROL);
    let rect = Rect::from_min_size(room.right_center() - vec2(size.x + 2.0, CONTROL / 2.0), size);
    if button.show_at(ui, rect, id_of(row).with("primary")).clicked() {
        actions.push(row.primary.action.clone());
    }
    rect.left()
}
