//! A sortable table that draws only the rows in view, and is one tab stop.

use eframe::egui::{Id, Key, Rect, Role, Sense, Ui, WidgetInfo, pos2, vec2};
use egui_extras::TableBuilder;
use lucide_icons::Icon;

use super::button::Button;
use super::content::{Column, Table, TableRow};
use super::list::{List, context_menu};
use super::text::Line;
use super::{blocks, glyph, text};
use crate::window::shell::action::{Action, Command};
use crate::window::shell::data::ViewData;
use crate::window::shell::node::Node;
use crate::window::shell::view_state::{Sort, TableId};
use crate::window::shell::{commands, keymap};
use crate::window::theme::{CONTROL, Font, palette};
use crate::words;

const ROW: f32 = 28.0;
const PADDING: f32 = 8.0;

/// What drawing a table reads, and where it reports its actions and whether it is in use.
pub struct TableContext<'a> {
    pub data: &'a ViewData,
    pub actions: &'a mut Vec<Action>,
    /// The table that the pointer or the keyboard focus is in, whose rows must keep their order.
    pub held: Option<TableId>,
}

pub fn table(ui: &mut Ui, table: &Table, context: &mut TableContext) {
    blocks::section(ui, &table.title, &table.remark);
    let palette = palette(ui);
    ui.painter().hline(ui.max_rect().x_range(), ui.cursor().top() - 0.5, palette.rule());
    if table.rows.is_empty() {
        ui.add_space(5.0);
        text::paragraph(ui, &table.when_empty, Font::Body, palette.muted);
        return;
    }
    let id = Id::unique(("table", table.id));
    let body = Rect::from_min_size(
        ui.cursor().min + vec2(0.0, CONTROL + 1.0),
        vec2(ui.available_width(), ROW * table.rows.len() as f32),
    );
    let list = List::at(ui, body, id, Role::Table, &table.title, ROW);
    let rows = list.rows_in_place(table.rows.len());
    // The last pixel of a row is the rule under it.
    let row_rect = |index: usize| rows.rect(index).with_max_y(rows.rect(index).bottom() - 1.0);
    // Without the focus, the search for a row that has gone would cost every frame.
    let mut cursor = if list.has_focus { cursor(ui, id, table) } else { 0 };
    let button_width = table
        .rows
        .iter()
        .find_map(|row| row.command.as_ref())
        .map(|command| Button::new(&command.label).natural_width(ui) + 4.0);
    let columns = fit(table.columns, body.width() - button_width.unwrap_or(0.0));
    let has_focus = list.has_focus;
    if has_focus {
        let moved = list.take_movement(ui, Some(cursor), table.rows.len());
        cursor = moved.unwrap_or(cursor);
        if moved.is_some() || list.gained_focus {
            rows.scroll_to(ui, cursor, ROW, ROW - 1.0);
        }
        keys(ui, &list, table, &columns, &table.rows[cursor], row_rect(cursor), context);
        let row = &table.rows[cursor];
        ui.data_mut(|data| data.insert_temp(id, (cursor, row.node.clone())));
    }
    if has_focus || ui.rect_contains_pointer(body) {
        context.held = Some(table.id);
    }

    let widths = columns.iter().map(|(_, width)| *width).chain(button_width);
    let mut cursor_id = None;
    let builder = TableBuilder::new(ui)
        .id_salt(table.id)
        .vscroll(false)
        .min_scrolled_height(0.0)
        .sense(Sense::CLICK);
    widths
        .fold(builder, |builder, width| builder.column(egui_extras::Column::exact(width)))
        .header(CONTROL, |mut header| {
            for (index, _) in &columns {
                let (_, response) = header.col(|ui| {
                    heading(
                        ui,
                        &table.columns[*index],
                        table.sort.filter(|sort| sort.column == *index),
                    )
                });
                response.widget_info(|| {
                    WidgetInfo::labeled(Role::ColumnHeader, true, table.columns[*index].title)
                });
                context.actions.extend(
                    response
                        .clicked()
                        .then(|| Action::Sort(table.id, next_sort(table.sort, *index))),
                );
            }
            if button_width.is_some() {
                header.col(|_| {});
            }
        })
        .body(|body| {
            body.rows(ROW - 1.0, table.rows.len(), |mut drawn| {
                let is_cursor = has_focus && drawn.index() == cursor;
                let row = &table.rows[drawn.index()];
                drawn.set_selected(is_cursor);
                let row_id =
                    cells(&mut drawn, row, table, &columns, button_width.is_some(), context);
                if is_cursor {
                    cursor_id = Some(row_id);
                }
            });
        });
    ui.painter().hline(body.x_range(), body.bottom() - 0.5, palette.rule());
    if let Some(row) = cursor_id {
        list.announce_cursor(ui, row);
    }
    list.ring(ui, row_rect(cursor));
}

/// The index of the cursor's row. The cursor follows its row when other rows are added or removed,
/// and keeps its index if its own row is removed.
fn cursor(ui: &Ui, id: Id, table: &Table) -> usize {
    let Some((place, node)) = ui.data(|data| data.get_temp::<(usize, Option<Node>)>(id)) else {
        return 0;
    };
    let is_it = |row: &TableRow| row.node == node;
    if table.rows.get(place).is_some_and(is_it) {
        place
    } else {
        table.rows.iter().position(is_it).unwrap_or(place).min(table.rows.len() - 1)
    }
}

fn cells(
    drawn: &mut egui_extras::TableRow,
    row: &TableRow,
    table: &Table,
    columns: &[(usize, f32)],
    has_button: bool,
    context: &mut TableContext,
) -> Id {
    if row.node.is_none() {
        drawn.set_hovered(false);
    }
    for (index, _) in columns {
        let (cell, mut is_cut) = (&row.cells[*index], false);
        let (_, response) = drawn.col(|ui| {
            is_cut = text::cell(
                ui,
                ui.max_rect().shrink2(vec2(PADDING, 0.0)),
                cell,
                table.columns[*index].aligns_right,
            )
        });
        if is_cut {
            response.on_hover_text(&cell.text);
        }
    }
    let response = drawn.response();
    let accessible_name =
        || words::joined(row.cells.iter().map(|cell| Some(cell.text.clone())), ", ");
    response.widget_info(|| WidgetInfo::labeled(Role::Row, true, accessible_name()));
    context.actions.extend(response.clicked().then(|| opening(row)).flatten());
    if has_commands(row) {
        context.actions.extend(context_menu(&response, || row_commands(row, context.data)));
    }
    if has_button {
        drawn.col(|ui| {
            let Some(command) = &row.command else { return };
            let (name, place) = (
                format!("{}: {}", command.label, row.cells[0].text),
                ui.max_rect().shrink2(vec2(2.0, 2.0)),
            );
            let button = Button::new(&command.label).named(&name).quiet().without_tab_stop();
            let button =
                if command.key.is_none() { button.color(palette(ui).accent) } else { button };
            context.actions.extend(
                button
                    .show_at(ui, place, ui.auto_id_with("command"))
                    .clicked()
                    .then(|| command.action.clone()),
            );
        });
    }
    response.id
}

/// The action for a click or Enter on a row: it reveals the row's node, or else runs the row's
/// command if that has no shortcut of its own.
fn opening(row: &TableRow) -> Option<Action> {
    let own = row.command.as_ref().filter(|command| command.key.is_none());
    row.node.clone().map(Action::Reveal).or_else(|| Some(own?.action.clone()))
}

fn row_commands(row: &TableRow, data: &ViewData) -> Vec<Command> {
    row.command
        .iter()
        .cloned()
        .chain(row.node.iter().flat_map(|node| commands::menu(node, data)))
        .collect()
}

/// Whether a row has a menu. Every kind of node that a table lists has some command.
fn has_commands(row: &TableRow) -> bool {
    row.command.is_some() || row.node.is_some()
}

fn keys(
    ui: &Ui,
    list: &List,
    table: &Table,
    columns: &[(usize, f32)],
    row: &TableRow,
    rect: Rect,
    context: &mut TableContext,
) {
    let sorted =
        table.sort.and_then(|sort| columns.iter().position(|(index, _)| *index == sort.column));
    let sort_by = |place: Option<usize>| {
        let column = place.and_then(|place| columns.get(place));
        Some(Action::Sort(
            table.id,
            column.map(|(column, _)| Sort { column: *column, is_descending: false }),
        ))
    };
    context.actions.extend(if keymap::take_plain(ui, Key::Enter) {
        opening(row)
    } else if keymap::take_plain(ui, Key::ArrowRight) {
        sort_by(Some(sorted.map_or(0, |place| place + 1)))
    } else if keymap::take_plain(ui, Key::ArrowLeft) {
        sort_by(sorted.unwrap_or(columns.len()).checked_sub(1))
    } else if keymap::take_plain(ui, Key::Space) {
        table.sort.map(|sort| {
            Action::Sort(table.id, Some(Sort { is_descending: !sort.is_descending, ..sort }))
        })
    } else if !has_commands(row) {
        None
    } else {
        let at = rect.left_bottom() + vec2(24.0, 0.0);
        list.take_row_keys(ui, Some(at), || row_commands(row, context.data))
    });
}

/// The sort after a click on a column's header: ascending, then descending, then the table's own
/// order.
fn next_sort(current: Option<Sort>, column: usize) -> Option<Sort> {
    match current.filter(|sort| sort.column == column) {
        None => Some(Sort { column, is_descending: false }),
        Some(sort) => (!sort.is_descending).then_some(Sort { column, is_descending: true }),
    }
}

fn heading(ui: &Ui, column: &Column, sort: Option<Sort>) {
    let (rect, palette) = (ui.max_rect().shrink2(vec2(PADDING, 0.0)), palette(ui));
    let line = Line::new(
        column.title,
        Font::Header,
        if sort.is_some() { palette.text } else { palette.muted },
    );
    let arrow_x = if column.aligns_right {
        line.right(ui, rect.with_min_x(rect.left() - PADDING)).right() - 7.0
    } else {
        line.left(ui, rect).left() + 9.0
    };
    if let Some(sort) = sort {
        glyph::icon(
            ui,
            pos2(arrow_x, rect.center().y),
            if sort.is_descending { Icon::ChevronDown } else { Icon::ChevronUp },
            palette.text,
        );
    }
}

/// The indexes of the columns that fit into the width `room`, each with its own width.
fn fit(columns: &[Column], room: f32) -> Vec<(usize, f32)> {
    let mut shown: Vec<_> = columns.iter().enumerate().collect();
    let total = |shown: &[(usize, &Column)], only_stretching: bool| -> f32 {
        shown
            .iter()
            .filter(|(_, column)| column.stretches || !only_stretching)
            .map(|(_, column)| column.width)
            .sum()
    };
    while total(&shown, false) > room
        && let Some(last) = shown.iter().rposition(|(_, column)| column.is_optional)
    {
        shown.remove(last);
    }
    let stretch = 1.0 + (room - total(&shown, false)) / total(&shown, true).max(1.0);
    shown
        .into_iter()
        .map(|(index, column)| {
            (index, if column.stretches { column.width * stretch.max(0.3) } else { column.width })
        })
        .collect()
}
