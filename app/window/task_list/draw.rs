//! A list of tasks that draws only the rows in view, and is one tab stop.

use eframe::egui::{Id, Key, Rect, Response, Role, ScrollArea, Sense, Ui, WidgetInfo, pos2, vec2};

use super::state::{TaskList, TaskListAction, TaskListItem, TaskRow};
use crate::window::shell::action::{Action, Command, FocusTarget};
use crate::window::shell::data::ViewData;
use crate::window::shell::{commands, keymap};
use crate::window::theme::{CONTROL, Font, palette};
use crate::window::widgets::button::{Button, Press, buttons_at_right, tick_box};
use crate::window::widgets::list::{List, Row, context_menu};
use crate::window::widgets::text::Line;
use crate::window::widgets::{blocks, focus, text};

const ROW: f32 = 46.0;
const HEADING: f32 = 28.0;
pub const MARGIN: f32 = 16.0;
/// The width of the tick box's column.
pub const TICK: f32 = 26.0;
/// The distance from a row's top to the middle of its first line.
pub const FIRST_LINE: f32 = 14.0;
const BUTTON: f32 = 80.0;
/// The least width at which a row shows its button. In a narrower row the button is hidden to make
/// room for text, but Enter still runs its command.
const NARROW: f32 = 440.0;

/// A drawing between the tick boxes and the text of the rows, such as the merge order's graph.
pub trait Gutter {
    fn width(&self) -> f32;

    /// Paints the drawing. `places` has the rectangle of each heading and row, and `emphasised`
    /// is the index there of the row under the pointer or the cursor.
    fn paint(&self, ui: &Ui, places: &[Rect], emphasised: Option<usize>);
}

/// Draws the list, which a screen reader announces as `name`.
pub fn show(
    ui: &mut Ui,
    name: &str,
    tasks: &TaskList,
    gutter: Option<&dyn Gutter>,
    data: &ViewData,
    actions: &mut Vec<Action>,
) {
    let list = List::filling(ui, focus::id_of(FocusTarget::Centre), Role::ListBox, name, ROW);
    if list.has_focus {
        keys(ui, &list, tasks, data, actions);
    }
    let has_moved = list.has_moved(ui, tasks.current().map(|row| row.task.clone()));
    let task_rows: Vec<_> = tasks.rows().collect();
    let cursor = task_rows.iter().position(|(position, _)| Some(*position) == tasks.cursor);
    let mut headings = Vec::new();
    for (position, item) in tasks.items.iter().enumerate() {
        if let TaskListItem::Heading { .. } = item {
            headings.push(position - headings.len());
        }
    }

    let area = ScrollArea::vertical().id_salt((name, &data.state.selection));
    list.scroll(ui, area, |ui, _| {
        let rows = list.rows_with_headings(ui, task_rows.len(), headings, HEADING);
        if let Some(cursor) = cursor.filter(|_| has_moved) {
            rows.scroll_to(ui, cursor, HEADING, 0.0);
        }
        let indent = gutter.map_or(0.0, Gutter::width);
        let (mut places, mut headings_passed) = (Vec::new(), 0);
        for (position, item) in tasks.items.iter().enumerate() {
            let TaskListItem::Heading { title, remark } = item else {
                places.push(rows.rect(position - headings_passed));
                continue;
            };
            let rect = rows.heading_rect(headings_passed);
            if ui.is_rect_visible(rect) {
                let has_node = position == 0 && indent > 0.0;
                heading(ui, rect, if has_node { TICK + indent } else { 0.0 }, title, remark);
            }
            places.push(rect);
            headings_passed += 1;
        }
        let mut pointed = None;
        list.show_rows(ui, &rows, cursor, |place| {
            let (position, task) = task_rows[place.index];
            let response = show_row(ui, &list, place, indent, task, actions);
            pointed = pointed.or(response.contains_pointer().then_some(position));
            actions.extend(context_menu(&response, || menu(task, data)));
        });
        if let Some(gutter) = gutter {
            gutter.paint(ui, &places, pointed.or(tasks.cursor));
        }
    });
}

fn heading(ui: &Ui, rect: Rect, indent: f32, title: &str, remark: &str) {
    let palette = palette(ui);
    blocks::name(ui, rect, Role::Heading, title);
    ui.painter().rect_filled(rect, 0.0, palette.raised);
    for y in [rect.top() + 0.5, rect.bottom() - 0.5] {
        ui.painter().hline(rect.x_range(), y, palette.rule());
    }
    let room = rect.shrink2(vec2(MARGIN, 0.0));
    let rest = Line::new(title, Font::Header, palette.muted)
        .left(ui, room.with_min_x(room.left() + indent));
    Line::new(remark, Font::Small, palette.muted).right(ui, rest.with_min_x(rest.left() + 16.0));
}

fn menu(row: &TaskRow, data: &ViewData) -> Vec<Command> {
    commands::menu(&row.task.clone().into(), data)
}

fn keys(ui: &Ui, list: &List, tasks: &TaskList, data: &ViewData, actions: &mut Vec<Action>) {
    let rows: Vec<_> = tasks.rows().collect();
    let at = rows.iter().position(|(position, _)| Some(*position) == tasks.cursor);
    // While the keyboard is in use, the cursor starts on the first row.
    let first = (at.is_none() && focus::is_keyboard_in_use(ui)).then_some(0);
    let moved = list.take_movement(ui, at, rows.len()).or(first);
    if let Some((_, row)) = moved.and_then(|to| rows.get(to)) {
        actions.push(Action::TaskList(TaskListAction::MoveTo(row.task.clone())));
    }
    let Some((_, row)) = moved.or(at).and_then(|at| rows.get(at)) else { return };
    if row.is_ticked.is_some() && keymap::take_plain(ui, Key::Space) {
        actions.push(Action::TaskList(TaskListAction::Toggle(row.task.clone())));
    } else if keymap::take_plain(ui, Key::Enter) {
        actions.push(row.command.action.clone());
    } else {
        actions.extend(list.take_row_keys(ui, None, || menu(row, data)));
    }
}

/// Draws one task's row. `indent` is kept free after the tick box.
pub fn show_row(
    ui: &Ui,
    list: &List,
    place: Row,
    indent: f32,
    row: &TaskRow,
    actions: &mut Vec<Action>,
) -> Response {
    let (palette, rect, id) = (palette(ui), place.rect, Id::unique(("task row", &row.task)));
    let response = list.row(ui, Row { has_button: true, ..place }, id, || row.accessible_name());

    let inner = rect.shrink2(vec2(MARGIN, 0.0));
    let middle = rect.top() + FIRST_LINE;
    if let Some(is_ticked) = row.is_ticked {
        let target = rect.with_max_x(inner.left() + TICK - 4.0);
        let tick = ui.interact(target, id.with("tick"), Sense::CLICK);
        tick.widget_info(|| WidgetInfo::selected(Role::CheckBox, true, is_ticked, &row.title));
        tick_box(ui, pos2(inner.left() + 7.0, middle), is_ticked);
        if tick.clicked() {
            actions.push(Action::TaskList(TaskListAction::Toggle(row.task.clone())));
            actions.push(Action::Focus(FocusTarget::Centre));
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
        actions.push(Action::TaskList(TaskListAction::MoveTo(row.task.clone())));
        actions.push(Action::Focus(FocusTarget::Centre));
    }
    if response.double_clicked() {
        actions.push(row.opening());
    }
    if is_cut { response.on_hover_text(row.accessible_name()) } else { response }
}

/// Draws a row's button, and returns the button's left edge.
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

pub fn toolbar<'a>(
    ui: &mut Ui,
    summary: &str,
    quiet: &'a [Command],
    last: Vec<(Button<'a>, Press)>,
    actions: &mut Vec<Action>,
) {
    let rect = blocks::strip(ui, 40.0, Role::Status, summary);
    let quiet =
        quiet.iter().map(|one| (Button::new(&one.label).quiet(), one.action.clone().into()));
    let buttons = quiet.chain(last).collect();
    let room = buttons_at_right(ui, rect.shrink2(vec2(16.0, 0.0)), buttons, actions);
    Line::new(summary, Font::Strong, palette(ui).text).left(ui, room);
}

/// Draws the message for an empty list, which takes the list's place as the pane's focus stop.
pub fn empty(ui: &mut Ui, title: &str, text: &str, actions: &mut Vec<Action>) {
    let view = ui.available_rect_before_wrap();
    focus::stop(ui, view, focus::id_of(FocusTarget::Centre), Role::Pane, title);
    ui.add_space((view.height() / 3.0 - 80.0).max(16.0));
    blocks::empty_state(ui, title, text, None, actions);
}
