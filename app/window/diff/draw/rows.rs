//! The scrolling run of files.

use eframe::egui::{
    Id, Key, Rect, Role, Sense, Stroke, StrokeKind, Ui, UiBuilder, WidgetInfo, vec2,
};

use super::code::CodeRow;
use super::headings::{Heading, row_id};
use super::{code, comment, ending, keys, menu_at, pointer, scroll_bar};
use crate::window::diff::action::ReviewAction;
use crate::window::diff::rows::RowKind;
use crate::window::diff::scroll::{Placed, Position, Viewport};
use crate::window::diff::state::ReviewPane;
use crate::window::diff::view::{END_HEIGHT, FILE_HEIGHT};
use crate::window::shell::action::Action;
use crate::window::shell::data::World;
use crate::window::shell::effect::Place;
use crate::window::shell::keymap;
use crate::window::theme::palette;
use crate::window::widgets::focus;

/// What the parts of one frame's diff share.
pub struct Diff<'a> {
    pub pane: &'a ReviewPane,
    pub world: &'a World,
    pub view: Rect,
    pub cell: f32,
    pub rows: Vec<Placed>,
}

pub fn show(ui: &mut Ui, view: Rect, pane: &ReviewPane, world: &World, actions: &mut Vec<Action>) {
    let ui = &mut ui.new_child(UiBuilder::new().scope_id(Id::unique("diff")).max_rect(view));
    ui.shrink_clip_rect(view);
    let cell = code::cell_width(ui);
    let viewport = Viewport {
        top: view.top(),
        height: view.height(),
        cells: (view.width() / cell) as usize,
        has_rows: !pane.sections.is_empty(),
    };
    if viewport != pane.viewport {
        actions.push(ReviewAction::Resize(viewport).into());
        ui.request_discard("the diff was laid out for another size");
    }
    let diff = Diff { pane, world, view, cell, rows: pane.rows_in_view() };
    let id = focus::id_of(Place::Centre);
    let stop = focus::stop(ui, view, id, Role::List, "Diff");
    let surface = ui.interact(view, Id::unique("diff surface"), Sense::CLICK | Sense::DRAG);
    surface.widget_info(|| WidgetInfo::labeled(Role::Group, true, "Lines"));

    for row in diff.rows.iter().filter(|row| row.position.row > 0) {
        diff.draw_row(ui, *row, actions);
    }
    diff.mark_cursor(ui, focus::has(ui, id));
    let comment_button = pointer::offer_comment(ui, &diff, &surface, actions);
    diff.draw_file_headings(ui, actions);
    match diff.rows.last() {
        Some(last) if last.bottom < view.height() => {
            let rect = Rect::from_min_size(
                view.min + vec2(0.0, last.bottom),
                vec2(view.width(), END_HEIGHT),
            );
            ending::after_last_file(ui, rect, pane, world, actions);
        }
        Some(_) => {}
        None => ending::without_files(ui, pane, actions),
    }
    let bar = scroll_bar::show(ui, &diff, actions);
    let composer = comment::composer(ui, &diff, actions);
    pointer::handle(ui, &diff, &surface, &[comment_button, bar, composer], actions);

    if focus::has(ui, id) {
        if diff
            .rows
            .iter()
            .any(|row| [row.position, Position { row: 0, ..row.position }].contains(&pane.cursor))
        {
            focus::announce_row(ui, id, row_id(pane.cursor));
        }
        keys::take(ui, pane.comment().is_some(), actions);
        if keymap::take_menu_key(ui) {
            let cursor = diff.rect_of(pane.cursor).unwrap_or(view);
            actions.push(menu_at(cursor.min + vec2(96.0, 18.0), pane.line_menu()));
        }
    }
    // egui takes the focus away on Escape before anyone sees the key.
    let way_out = match pane.search {
        _ if pane.has_selection() => Some(ReviewAction::Deselect),
        Some(_) => Some(ReviewAction::CloseFind),
        None => pane.composer.is_some().then_some(ReviewAction::FinishComment),
    };
    if let Some(action) =
        way_out.filter(|_| stop.lost_focus() && keymap::take_plain(ui, Key::Escape))
    {
        stop.request_focus();
        actions.push(action.into());
    }
}

impl<'a> Diff<'a> {
    pub fn rect(&self, row: Placed) -> Rect {
        let top = self.view.top() + row.top.round();
        Rect::from_x_y_ranges(self.view.x_range(), top..=top + (row.bottom - row.top).round())
    }

    pub fn rect_of(&self, position: Position) -> Option<Rect> {
        self.rows.iter().find(|row| row.position == position).map(|row| self.rect(*row))
    }

    pub fn code_row(&self, row: Placed) -> Option<CodeRow<'a>> {
        let (pane, position) = (self.pane, row.position);
        let code = pane.row(position)?.code()?;
        Some(CodeRow { pane, position, code, rect: self.rect(row), cell: self.cell })
    }

    /// From the left edge to where a file's code begins.
    pub fn indent(&self, file: usize) -> f32 {
        (self.pane.sections[file].grid(self.pane.viewport).gutter as f32 * self.cell).round()
    }

    fn heading(&self, position: Position, rect: Rect) -> Heading<'a> {
        let section = &self.pane.sections[position.file];
        Heading { section, position, rect, is_cursor: self.pane.cursor == position }
    }

    fn draw_row(&self, ui: &mut Ui, row: Placed, actions: &mut Vec<Action>) {
        let (position, rect) = (row.position, self.rect(row));
        let (heading, indent) = (self.heading(position, rect), self.indent(position.file));
        let (section, layout) = (heading.section, heading.section.layout());
        match layout.rows[position.row].kind {
            RowKind::File => {}
            RowKind::Note(note) => heading.note(ui, &layout.notes[note], actions),
            RowKind::Break { hidden, hunk } => heading.pause(ui, hidden, hunk, indent, actions),
            RowKind::SeenRows(rows) => heading.seen_rows(ui, rows, indent, actions),
            RowKind::Comment(index) => {
                comment::card(ui, self, row, &section.comments[index], actions)
            }
            RowKind::Code(code) => {
                let code = CodeRow { pane: self.pane, position, code, rect, cell: self.cell };
                let response = ui.interact(rect, row_id(position), Sense::hover());
                response
                    .widget_info(|| WidgetInfo::labeled(Role::ListItem, true, code.description()));
                code.paint(ui);
            }
        }
    }

    /// The first stays at the top until its file's last row pushes it out.
    fn draw_file_headings(&self, ui: &Ui, actions: &mut Vec<Action>) {
        for rows in self.rows.chunk_by(|one, next| one.position.file == next.position.file) {
            let position = Position { row: 0, ..rows[0].position };
            let top = rows[0].top.max(0.0).min(rows[rows.len() - 1].bottom - FILE_HEIGHT);
            let rect = self.rect(Placed { position, top, bottom: top + FILE_HEIGHT });
            self.heading(position, rect).file(ui, self.world, actions);
            if self.pane.cursor == position {
                ui.painter().rect_filled(
                    rect.with_max_x(rect.left() + 2.0),
                    0.0,
                    palette(ui).accent,
                );
            }
        }
    }

    /// A bar runs down the hunk that the keys would mark, and with the focus, the row is outlined.
    fn mark_cursor(&self, ui: &Ui, has_focus: bool) {
        let (pane, accent) = (self.pane, palette(ui).accent);
        let Some(section) = pane.section().filter(|_| pane.cursor.row > 0) else { return };
        let own_row = pane.cursor.row..pane.cursor.row + 1;
        let marked = pane.hunk().map_or(&own_row, |hunk| &section.layout().hunks[hunk]);
        for row in &self.rows {
            if row.position.file == pane.cursor.file && marked.contains(&row.position.row) {
                let rect = self.rect(*row);
                ui.painter().rect_filled(rect.with_max_x(rect.left() + 2.0), 0.0, accent);
            }
        }
        let cursor = self.rows.iter().find(|row| row.position == pane.cursor);
        if let Some(row) = cursor.and_then(|row| self.code_row(*row))
            && has_focus
            && focus::is_keyboard_in_use(ui)
        {
            ui.painter().rect_stroke(
                row.half(pane.cursor_side()),
                0.0,
                Stroke::new(1.0, accent),
                StrokeKind::Inside,
            );
        }
    }
}
