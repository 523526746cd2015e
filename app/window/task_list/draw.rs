//! A list of tasks that draws only the rows in view, and is one tab stop.

use eframe::egui::{Key, Rect, Role, ScrollArea, Ui, UiBuilder, vec2};

use super::draw_row;
use super::state::{Item, TaskList, TaskRow};
use crate::window::merge_order::draw::Picture;
use crate::window::shell::action::{Action, Command, Dialog};
use crate::window::shell::data::World;
use crate::window::shell::effect::Place;
use crate::window::shell::pane_actions::LandingAction;
use crate::window::shell::{keymap, menus};
use crate::window::theme::{Font, palette};
use crate::window::widgets::text::Line;
use crate::window::widgets::{blocks, focus};

const ROW: f32 = 46.0;
const HEADING: f32 = 28.0;

pub fn show(
    ui: &mut Ui,
    name: &str,
    list: &TaskList,
    picture: Option<Picture>,
    world: &World,
    actions: &mut Vec<Action>,
) {
    let (view, id) = (ui.available_rect_before_wrap(), focus::id_of(Place::Centre));
    focus::stop(ui, view, id, Role::ListBox, name);
    let has_focus = focus::has(ui, id);
    if has_focus {
        keys(ui, list, (view.height() / ROW) as usize, world, actions);
    }
    let on = list.current().map(|row| row.task.clone());
    let memory = id.with("task");
    let has_moved = ui
        .data_mut(|data| std::mem::replace(data.get_temp_mut_or_default(memory), on.clone()))
        != on;

    let area = ScrollArea::vertical().id_salt((name, &world.state.selection)).auto_shrink(false);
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
                    Item::Heading { title, remark } => {
                        let has_node = position == 0 && indent > 0.0;
                        heading(
                            ui,
                            rect,
                            if has_node { draw_row::TICK + indent } else { 0.0 },
                            title,
                            remark,
                        );
                    }
                    Item::Row(task) => {
                        let is_cursor = list.cursor == Some(position);
                        let response = draw_row::show(ui, rect, indent, task, is_cursor, actions);
                        pointed = pointed.or(response.contains_pointer().then_some(position));
                        if response.secondary_clicked() {
                            let at = response.interact_pointer_pos().map(Into::into);
                            actions.push(Action::Open(Dialog::Menu {
                                commands: menu(task, world),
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

fn allocate(ui: &mut Ui, items: &[Item]) -> Vec<Rect> {
    let height = |item: &Item| if matches!(item, Item::Row(_)) { ROW } else { HEADING };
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
    let room = rect.shrink2(vec2(draw_row::MARGIN, 0.0));
    let rest = Line::new(title, Font::Header, palette.muted)
        .left(ui, room.with_min_x(room.left() + indent));
    Line::new(remark, Font::Small, palette.muted).right(ui, rest.with_min_x(rest.left() + 16.0));
}

fn menu(row: &TaskRow, world: &World) -> Vec<Command> {
    menus::menu(&row.task.clone().into(), world)
}

fn keys(ui: &Ui, list: &TaskList, page: usize, world: &World, actions: &mut Vec<Action>) {
    let rows: Vec<_> = list.rows().collect();
    let at = rows.iter().position(|(position, _)| Some(*position) == list.cursor);
    // With the keys here, there is always a row for them to act on.
    let first = (at.is_none() && focus::is_keyboard_in_use(ui)).then_some(0);
    let moved = keymap::take_movement(ui, at, rows.len(), page).or(first);
    if let Some((_, row)) = moved.and_then(|to| rows.get(to)) {
        actions.push(Action::Landing(LandingAction::MoveTo(row.task.clone())));
    }
    let Some((_, row)) = moved.or(at).and_then(|at| rows.get(at)) else { return };
    if row.is_ticked.is_some() && keymap::take_plain(ui, Key::Space) {
        actions.push(Action::Landing(LandingAction::Toggle(row.task.clone())));
    } else if keymap::take_plain(ui, Key::Enter) {
        actions.push(row.command.action.clone());
    } else if keymap::take_menu_key(ui) {
        actions.push(Action::OpenChoices(menu(row, world)));
    } else {
        actions.extend(keymap::take_command(ui, || menu(row, world)));
    }
}
