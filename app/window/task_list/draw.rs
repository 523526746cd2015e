//! A list of tasks that draws only the rows in view, and is one tab stop.

use eframe::egui::{
    Id, Key, Rect, Response, Role, ScrollArea, Sense, Ui, UiBuilder, WidgetInfo, pos2, vec2,
};

use super::state::{TaskList, TaskListAction, TaskListItem, TaskRow};
use crate::window::dialogs::state::Dialog;
use crate::window::merge_order::draw::Picture;
use crate::window::shell::action::{Action, Command, FocusTarget};
use crate::window::shell::data::ViewData;
use crate::window::shell::{commands, keymap};
use crate::window::theme::{CONTROL, Font, palette};
use crate::window::widgets::button::{Button, Press, buttons_at_right, tick_box};
use crate::window::widgets::text::Line;
use crate::window::widgets::{blocks, focus, text};

const ROW: f32 = 46.0;
const HEADING: f32 = 28.0;
pub const MARGIN: f32 = 16.0;
/// The width of the tick box's column.
pub const TICK: f32 = 26.0;
/// From a row's top to the middle of its first line.
pub const FIRST_LINE: f32 = 14.0;
const BUTTON: f32 = 80.0;
/// Below this width the text takes the button's room. Enter and a double click still lead on.
const NARROW: f32 = 440.0;

pub fn show(
    ui: &mut Ui,
    name: &str,
    list: &TaskList,
    picture: Option<Picture>,
    data: &ViewData,
    actions: &mut Vec<Action>,
) {
    let (view, id) = (ui.available_rect_before_wrap(), focus::id_of(FocusTarget::Centre));
    focus::stop(ui, view, id, Role::ListBox, name);
    let has_focus = focus::has(ui, id);
    if has_focus {
        keys(ui, list, (view.height() / ROW) as usize, data, actions);
    }
    let on = list.current().map(|row| row.task.clone());
    let memory = id.with("task");
    let has_moved = ui
        .data_mut(|data| std::mem::replace(data.get_temp_mut_or_default(memory), on.clone()))
        != on;

    let area = ScrollArea::vertical().id_salt((name, &data.state.selection)).auto_shrink(false);
    ui.scope_builder(UiBuilder::new().accessibility_parent(id), |ui| {
        area.show(ui, |ui| {
            let places = allocate(ui, &list.items);
            if let Some(cursor) = list.cursor.filter(|_| has_moved) {
                ui.scroll_to_rect(places[cursor].with_min_y(places[cursor].top() - HEADING), None);
            }
            let indent = picture.as_ref().map_or(0.0, Picture::width);
            let mut pointed = None;
            for (position, (item, &rect)) in list.items.iter().zip(&places).enumerate() {
                match item {
                    _ if !ui.is_rect_visible(rect) => {}
                    TaskListItem::Heading { title, remark } => {
                        let has_node = position == 0 && indent > 0.0;
                        heading(
                            ui,
                            rect,
                            if has_node { TICK + indent } else { 0.0 },
                            title,
                            remark,
                        );
                    }
                    TaskListItem::Row(task) => {
                        let is_cursor = list.cursor == Some(position);
                        let response = show_row(ui, rect, indent, task, is_cursor, actions);
                        pointed = pointed.or(response.contains_pointer().then_some(position));
                        if response.secondary_clicked() {
                            let at = response.interact_pointer_pos().map(Into::into);
                            actions.push(Action::Open(Dialog::Menu {
                                commands: menu(task, data),
                                at,
                            }));
                        }
                        if is_cursor && has_focus {
                            focus::announce_row(ui, id, response.id);
                            focus::ring(ui, rect);
                        }
                    }
                }
            }
            if let Some(picture) = &picture {
                picture.paint(ui, &places, pointed.or(list.cursor));
            }
        })
    });
}

fn allocate(ui: &mut Ui, items: &[TaskListItem]) -> Vec<Rect> {
    let height =
        |item: &TaskListItem| if matches!(item, TaskListItem::Row(_)) { ROW } else { HEADING };
    let (_, whole) = ui.allocate_space(vec2(ui.available_width(), items.iter().map(height).sum()));
    let mut top = whole.top();
    let place = |item| {
        let rect = whole.with_min_y(top).with_max_y(top + height(item));
        top = rect.bottom();
        rect
    };
    items.iter().map(place).collect()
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

fn keys(ui: &Ui, list: &TaskList, page: usize, data: &ViewData, actions: &mut Vec<Action>) {
    let rows: Vec<_> = list.rows().collect();
    let at = rows.iter().position(|(position, _)| Some(*position) == list.cursor);
    // With the keys here, there is always a row for them to act on.
    let first = (at.is_none() && focus::is_keyboard_in_use(ui)).then_some(0);
    let moved = keymap::take_movement(ui, at, rows.len(), page).or(first);
    if let Some((_, row)) = moved.and_then(|to| rows.get(to)) {
        actions.push(Action::TaskList(TaskListAction::MoveTo(row.task.clone())));
    }
    let Some((_, row)) = moved.or(at).and_then(|at| rows.get(at)) else { return };
    if row.is_ticked.is_some() && keymap::take_plain(ui, Key::Space) {
        actions.push(Action::TaskList(TaskListAction::Toggle(row.task.clone())));
    } else if keymap::take_plain(ui, Key::Enter) {
        actions.push(row.command.action.clone());
    } else if keymap::take_menu_key(ui) {
        actions.push(Action::OpenChoices(menu(row, data)));
    } else {
        actions.extend(keymap::take_command(ui, || menu(row, data)));
    }
}

/// `indent` is kept free after the tick box.
pub fn show_row(
    ui: &Ui,
    rect: Rect,
    indent: f32,
    row: &TaskRow,
    is_cursor: bool,
    actions: &mut Vec<Action>,
) -> Response {
    let (palette, id) = (palette(ui), Id::unique(("task row", &row.task)));
    let response = ui.interact(rect, id, Sense::CLICK);
    response.widget_info(|| {
        WidgetInfo::selected(Role::ListBoxOption, true, is_cursor, row.accessible_name())
    });
    blocks::highlight(ui, rect, is_cursor, response.contains_pointer());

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

/// It stands in for the list as the pane's focus stop.
pub fn empty(ui: &mut Ui, title: &str, text: &str, actions: &mut Vec<Action>) {
    let view = ui.available_rect_before_wrap();
    focus::stop(ui, view, focus::id_of(FocusTarget::Centre), Role::Pane, title);
    ui.add_space((view.height() / 3.0 - 80.0).max(16.0));
    blocks::empty_state(ui, title, text, None, actions);
}
