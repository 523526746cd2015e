//! A list of commands: a popup menu, or the choices inside a dialog.

use eframe::egui::{Id, Key, Role, Sense, Ui, WidgetInfo, pos2, vec2};
use lucide_icons::Icon;

use super::glyph;
use super::list::List;
use super::text::Line;
use crate::window::shell::action::{Action, Command};
use crate::window::shell::keymap;
use crate::window::theme::{CONTROL, Font, palette};

/// Draws a menu of commands. With `takes_focus`, the menu has the keyboard focus from the start.
pub fn show(ui: &mut Ui, commands: &[Command], takes_focus: bool, actions: &mut Vec<Action>) {
    let (id, palette) = (Id::unique("menu items"), palette(ui));
    let whole = eframe::egui::Rect::from_min_size(
        ui.cursor().min,
        vec2(ui.available_width(), CONTROL * commands.len() as f32),
    );
    let mut list = List::at(ui, whole, id, Role::Menu, "Menu", CONTROL);
    list.page = commands.len();
    if takes_focus && !list.has_focus {
        list.request_focus(ui);
        list.has_focus = true;
    }
    let mut cursor = ui
        .data(|data| data.get_temp(cursor_id()))
        .unwrap_or(0_usize)
        .min(commands.len().saturating_sub(1));
    let before = cursor;
    if list.has_focus {
        cursor = list.take_movement(ui, Some(cursor), commands.len()).unwrap_or(cursor);
        let is_chosen = keymap::take_plain(ui, Key::Enter) || keymap::take_plain(ui, Key::Space);
        actions.extend(
            commands.get(cursor).filter(|_| is_chosen).map(|command| command.action.clone()),
        );
        ui.data_mut(|data| data.insert_temp(cursor_id(), cursor));
    }
    let indent =
        if commands.iter().any(|command| command.is_checked.is_some()) { 28.0 } else { 12.0 };
    let groups = (0..commands.len()).filter(|index| commands[*index].starts_group).collect();
    let rows = list.rows_with_headings(ui, commands.len(), groups, 9.0);
    if cursor != before {
        rows.scroll_to(ui, cursor, 0.0, 0.0);
    }
    list.show_rows(ui, &rows, Some(cursor).filter(|_| !commands.is_empty()), |row| {
        let (command, rect) = (&commands[row.index], row.rect);
        if let Some(group) = rows.heading_above(row.index) {
            let gap = rows.heading_rect(group);
            ui.painter().hline(gap.x_range(), gap.center().y, palette.rule());
        }
        // A menu item reports whether it is checked, not whether the cursor is on it.
        let response = ui.interact(rect, id.with(row.index), Sense::CLICK);
        response.widget_info(|| match command.is_checked {
            Some(is_checked) => {
                WidgetInfo::selected(Role::MenuItem, true, is_checked, &command.label)
            }
            None => WidgetInfo::labeled(Role::MenuItem, true, &command.label),
        });
        if response.hovered() {
            ui.painter().rect_filled(rect, 0.0, palette.hover);
        }
        if command.is_checked == Some(true) {
            glyph::icon(ui, pos2(rect.left() + 15.0, rect.center().y), Icon::Check, palette.accent);
        }
        let room = Line::new(&keymap::label(ui, command.key), Font::Count, palette.muted)
            .right(ui, rect.with_max_x(rect.right() - 12.0));
        Line::new(&command.label, Font::Body, palette.text)
            .left(ui, room.with_min_x(rect.left() + indent));
        if row.is_cursor {
            list.announce_cursor(ui, response.id);
        }
        actions.extend(response.clicked().then(|| command.action.clone()));
    });
}

fn cursor_id() -> Id {
    Id::unique("menu cursor")
}

pub fn reset(context: &eframe::egui::Context) {
    context.data_mut(|data| data.remove::<usize>(cursor_id()));
}
