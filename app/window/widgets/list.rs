//! The list widget, which handles focus, keys, scrolling and accessible names for every list in
//! the window except the diff.
//!
//! A list is a single tab stop, and only its visible rows are drawn. The pane owns the cursor and
//! paints the content of each row:
//!
//! 1. Make a [`List`], and if it has the focus, turn its keys into actions.
//! 2. Lay the rows out with [`List::rows`], inside [`List::scroll`] if it scrolls by itself.
//! 3. Draw them with [`List::show_rows`], and begin each one with [`List::row`].

use std::ops::Range;

use eframe::egui::scroll_area::ScrollAreaOutput;
use eframe::egui::{
    Id, Pos2, Rect, Response, Role, ScrollArea, Sense, Ui, UiBuilder, WidgetInfo, vec2,
};

use super::{blocks, focus};
use crate::window::dialogs::state::Dialog;
use crate::window::shell::action::{Action, Command};
use crate::window::shell::keymap;

/// The focus, keys and geometry of a list, which its pane makes anew in each frame.
pub struct List {
    pub id: Id,
    /// The part of the window that the list covers.
    pub view: Rect,
    pub has_focus: bool,
    /// Whether the focus arrived in this frame.
    pub gained_focus: bool,
    /// The number of rows that Page Up and Page Down move the cursor by.
    pub page: usize,
    row_role: Role,
    row_height: f32,
}

/// One visible row, as [`List::show_rows`] passes it to the pane.
#[derive(Clone, Copy)]
pub struct Row {
    pub index: usize,
    pub rect: Rect,
    /// Whether the cursor is on this row.
    pub is_cursor: bool,
    /// Whether the row is highlighted. This starts out equal to `is_cursor`.
    pub is_selected: bool,
    /// Whether the row holds a button, and so must stay highlighted while the pointer is on that
    /// button.
    pub has_button: bool,
}

/// The positions of a list's rows and headings, calculated without visiting the rows.
pub struct Rows {
    whole: Rect,
    count: usize,
    row_height: f32,
    /// For each heading, the index of the row below it, in ascending order.
    headings: Vec<usize>,
    heading_height: f32,
}

impl List {
    /// Makes a list that fills the rest of its pane. A screen reader announces it as `name`.
    pub fn filling(ui: &Ui, id: Id, role: Role, name: &str, row_height: f32) -> Self {
        let view = ui.available_rect_before_wrap();
        let list = Self::at(ui, view, id, role, name, row_height);
        Self { page: (view.height() / row_height) as usize, ..list }
    }

    /// Makes a list that covers `view`, as one part of a page that scrolls as a whole.
    pub fn at(ui: &Ui, view: Rect, id: Id, role: Role, name: &str, row_height: f32) -> Self {
        let stop = focus::stop(ui, view, id, role, name);
        let row_role = match role {
            Role::ListBox => Role::ListBoxOption,
            Role::Tree => Role::TreeItem,
            Role::Menu => Role::MenuItem,
            _ => Role::ListItem,
        };
        Self {
            id,
            view,
            has_focus: focus::has(ui, id),
            gained_focus: stop.gained_focus(),
            page: (ui.clip_rect().height() / row_height) as usize,
            row_role,
            row_height,
        }
    }

    /// Makes the list of choices under a text field. The field keeps the keyboard focus.
    pub fn under_field(ui: &Ui, field: Id, row_height: f32) -> Self {
        Self {
            id: field,
            view: ui.available_rect_before_wrap(),
            has_focus: false,
            gained_focus: false,
            page: 0,
            row_role: Role::MenuItem,
            row_height,
        }
    }

    pub fn request_focus(&self, ui: &Ui) {
        ui.memory_mut(|memory| memory.request_focus(self.id));
    }

    /// Consumes the arrow, page, Home and End keys, and returns the row that they lead to.
    pub fn take_movement(&self, ui: &Ui, cursor: Option<usize>, count: usize) -> Option<usize> {
        keymap::take_movement(ui, cursor, count, self.page)
    }

    /// Consumes the keys that every row has: the menu key opens the row's `commands` as a menu at
    /// `menu_at`, and a command's own shortcut runs it.
    pub fn take_row_keys(
        &self,
        ui: &Ui,
        menu_at: Option<Pos2>,
        commands: impl FnOnce() -> Vec<Command>,
    ) -> Option<Action> {
        if keymap::take_menu_key(ui) {
            let at = menu_at.map(Into::into);
            return Some(Action::Open(Dialog::Menu { commands: commands(), at }));
        }
        keymap::take_command(ui, commands)
    }

    /// Returns whether `cursor` differs from its value in the previous frame. A pane scrolls to its
    /// cursor only then, so that the user can scroll away from it.
    pub fn has_moved<T>(&self, ui: &Ui, cursor: T) -> bool
    where
        T: Clone + Default + PartialEq + Send + Sync + 'static,
    {
        let id = self.id.with("cursor");
        ui.data_mut(|data| std::mem::replace(data.get_temp_mut_or_default(id), cursor.clone()))
            != cursor
    }

    /// Draws `content` in a scroll area whose widgets a screen reader finds inside the list.
    /// `content` is given the visible part of the area, measured from the top of the first row.
    pub fn scroll<R>(
        &self,
        ui: &mut Ui,
        area: ScrollArea,
        content: impl FnOnce(&mut Ui, Rect) -> R,
    ) -> ScrollAreaOutput<R> {
        let builder = UiBuilder::new().accessibility_parent(self.id);
        ui.scope_builder(builder, |ui| area.auto_shrink(false).show_viewport(ui, content)).inner
    }

    /// Allocates the space for `count` rows.
    pub fn rows(&self, ui: &mut Ui, count: usize) -> Rows {
        self.rows_with_headings(ui, count, Vec::new(), 0.0)
    }

    /// Allocates the space for `count` rows, with a heading above each row named in `headings`.
    pub fn rows_with_headings(
        &self,
        ui: &mut Ui,
        count: usize,
        headings: Vec<usize>,
        heading_height: f32,
    ) -> Rows {
        let height = count as f32 * self.row_height + headings.len() as f32 * heading_height;
        let (_, whole) = ui.allocate_space(vec2(ui.available_width(), height));
        Rows { whole, count, row_height: self.row_height, headings, heading_height }
    }

    /// Lays out `count` rows over the list's own rectangle, which the pane has allocated.
    pub fn rows_in_place(&self, count: usize) -> Rows {
        let row_height = self.row_height;
        Rows { whole: self.view, count, row_height, headings: Vec::new(), heading_height: 0.0 }
    }

    /// Calls `show` for each visible row, and then draws the focus ring around the cursor's row.
    pub fn show_rows(
        &self,
        ui: &Ui,
        rows: &Rows,
        cursor: Option<usize>,
        mut show: impl FnMut(Row),
    ) {
        for index in rows.visible(ui) {
            let is_cursor = cursor == Some(index);
            let rect = rows.rect(index);
            show(Row { index, rect, is_cursor, is_selected: is_cursor, has_button: false });
        }
        if let Some(cursor) = cursor {
            self.ring(ui, rows.rect(cursor));
        }
    }

    /// Makes a row clickable, gives it an accessible name, and paints its background.
    pub fn row(&self, ui: &Ui, row: Row, id: Id, name: impl Fn() -> String) -> Response {
        let response = ui.interact(row.rect, id, Sense::CLICK);
        // `widget_info` locks the context while it runs its closure, and `name` may need it too.
        let name = name();
        if self.row_role == Role::TreeItem {
            response.widget_info(|| WidgetInfo::labeled(self.row_role, true, &name));
            ui.accesskit_node_builder(id, |node| node.set_selected(row.is_selected));
        } else {
            response
                .widget_info(|| WidgetInfo::selected(self.row_role, true, row.is_selected, &name));
        }
        let is_hovered =
            if row.has_button { response.contains_pointer() } else { response.hovered() };
        blocks::highlight(ui, row.rect, row.is_selected, is_hovered);
        if row.is_cursor {
            self.announce_cursor(ui, id);
        }
        response
    }

    /// Tells a screen reader which row the cursor is on. [`Self::row`] does this by itself.
    pub fn announce_cursor(&self, ui: &Ui, row: Id) {
        focus::announce_row(ui, self.id, row);
    }

    /// Draws the focus ring around `rect` if the list has the focus.
    pub fn ring(&self, ui: &Ui, rect: Rect) {
        if self.has_focus {
            focus::ring(ui, rect);
        }
    }
}

impl Rows {
    pub fn rect(&self, index: usize) -> Rect {
        let headings_above = self.headings.partition_point(|row| *row <= index);
        self.band(index, headings_above, self.row_height)
    }

    /// The rectangle of a heading, counted from zero among the headings.
    pub fn heading_rect(&self, heading: usize) -> Rect {
        self.band(self.headings[heading], heading, self.heading_height)
    }

    /// The number of the heading directly above a row, if there is one.
    pub fn heading_above(&self, index: usize) -> Option<usize> {
        self.headings.binary_search(&index).ok()
    }

    /// The rows that are on screen. With headings, it may begin a few rows early.
    pub fn visible(&self, ui: &Ui) -> Range<usize> {
        let clip = ui.clip_rect().translate(-self.whole.min.to_vec2());
        let headings = self.headings.len() as f32 * self.heading_height;
        let first = ((clip.top() - headings).max(0.0) / self.row_height) as usize;
        let last = (clip.bottom() / self.row_height) as usize;
        first..last.saturating_add(1).min(self.count)
    }

    /// Scrolls just far enough to show a row, with a margin above it and below it.
    pub fn scroll_to(&self, ui: &Ui, index: usize, above: f32, below: f32) {
        let row = self.rect(index);
        ui.scroll_to_rect(row.with_min_y(row.top() - above).with_max_y(row.bottom() + below), None);
    }

    fn band(&self, rows_above: usize, headings_above: usize, height: f32) -> Rect {
        let top = rows_above as f32 * self.row_height + headings_above as f32 * self.heading_height;
        Rect::from_min_size(self.whole.min + vec2(0.0, top), vec2(self.whole.width(), height))
    }
}

/// Returns the action that opens `commands` as a menu at the pointer, if the row was right-clicked.
pub fn context_menu(row: &Response, commands: impl FnOnce() -> Vec<Command>) -> Option<Action> {
    let at = row.interact_pointer_pos().filter(|_| row.secondary_clicked())?;
    Some(Action::Open(Dialog::Menu { commands: commands(), at: Some(at.into()) }))
}
