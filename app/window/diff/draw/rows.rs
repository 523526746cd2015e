//! Draws the scrolling part of the diff: the visible rows of all the files.

use eframe::egui::text_edit::TextEditState;
use eframe::egui::{
    CursorIcon, EventFilter, Frame, Id, Key, Margin, Modifiers, PointerButton, Pos2, Rect,
    Response, Role, ScrollArea, Sense, Stroke, StrokeKind, Ui, UiBuilder, WidgetInfo, pos2, vec2,
};
use lucide_icons::Icon;
use repobs_core::{CommentId, counted, one_line};

use super::code::CodeRow;
use super::code_theme::code_palette;
use super::controls::{RowButtons, menu_at};
use super::{code, controls, previews};
use crate::window::diff::action::{DiffAction, DiffScope, GapEnd, SelectionUnit};
use crate::window::diff::comments::{CommentEditor, ShownComment};
use crate::window::diff::cursor::{CONTEXT_STEP, Stop};
use crate::window::diff::folding::{Fold, Folded};
use crate::window::diff::read_on::ReadOnStep;
use crate::window::diff::rows::Side;
use crate::window::diff::rows::{Note, NoteKind, RowKind};
use crate::window::diff::scroll::{
    END_HEIGHT, FILE_HEIGHT, LINE_HEIGHT, PlacedRow, Position, Viewport,
};
use crate::window::diff::section::{FileSection, HunkSeen};
use crate::window::diff::state::DiffPane;
use crate::window::diff::uses::UsesAction;
use crate::window::shell::action::{Action, Command, FocusTarget};
use crate::window::shell::data::ViewData;
use crate::window::shell::keymap;
use crate::window::theme::{CONTROL, Font, palette};
use crate::window::widgets::button::Button;
use crate::window::widgets::content::Mark;
use crate::window::widgets::field::Field;
use crate::window::widgets::text::{Line, paragraph};
use crate::window::widgets::{blocks, focus, glyph};

/// The width that is kept free for the scroll bar.
const RIGHT_MARGIN: f32 = 12.0;
const MAX_COMMENT_WIDTH: f32 = 720.0;
const COMMENT_MARGIN: f32 = 6.0;
const MAX_FIELD_HEIGHT: f32 = 220.0;
const SCROLL_BAR_WIDTH: f32 = 10.0;
const MIN_THUMB: f32 = 28.0;

/// What is needed to draw the diff in one frame: its state, its rectangle and its visible rows.
pub struct DiffFrame<'a> {
    pub pane: &'a DiffPane,
    pub data: &'a ViewData,
    pub view: Rect,
    pub cell: f32,
    pub rows: Vec<PlacedRow>,
}

pub fn show(ui: &mut Ui, view: Rect, pane: &DiffPane, data: &ViewData, actions: &mut Vec<Action>) {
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
        actions.push(DiffAction::Resize(viewport).into());
        ui.request_discard("the diff was laid out for another size");
    }
    let diff = DiffFrame { pane, data, view, cell, rows: pane.rows_in_view() };
    let id = focus::id_of(FocusTarget::Centre);
    let stop = focus::stop(ui, view, id, Role::List, "Diff");
    let surface = ui.interact(view, Id::unique("diff surface"), Sense::CLICK | Sense::DRAG);
    surface.widget_info(|| WidgetInfo::labeled(Role::Group, true, "Lines"));

    for row in diff.rows.iter().filter(|row| row.position.row > 0) {
        diff.draw_row(ui, *row, actions);
    }
    diff.mark_cursor(ui, focus::has(ui, id));
    let comment_button = offer_comment(ui, &diff, &surface, actions);
    diff.draw_file_headings(ui, actions);
    match diff.rows.last() {
        Some(last) if last.bottom < view.height() => {
            let rect = Rect::from_min_size(
                view.min + vec2(0.0, last.bottom),
                vec2(view.width(), END_HEIGHT),
            );
            after_last_file(ui, rect, pane, data, actions);
        }
        Some(_) => {}
        None => without_files(ui, pane, actions),
    }
    let bar = scroll_bar(ui, &diff, actions);
    let editor = show_editor(ui, &diff, actions);
    handle_pointer(ui, &diff, &surface, &[comment_button, bar, editor], actions);

    if focus::has(ui, id) {
        if diff
            .rows
            .iter()
            .any(|row| [row.position, Position { row: 0, ..row.position }].contains(&pane.cursor))
        {
            focus::announce_row(ui, id, row_id(pane.cursor));
        }
        controls::take_keys(ui, pane.comment().is_some(), actions);
        if keymap::take_menu_key(ui) {
            let cursor = diff.rect_of(pane.cursor).unwrap_or(view);
            actions.push(menu_at(cursor.min + vec2(96.0, 18.0), pane.line_menu()));
        }
    }
    // egui takes the focus away on Escape before anyone sees the key.
    let way_out = match pane.search {
        _ if pane.uses.is_some() => Some(DiffAction::Uses(UsesAction::Leave)),
        _ if pane.has_selection() => Some(DiffAction::Deselect),
        Some(_) => Some(DiffAction::CloseFind),
        None => pane.editor.is_some().then_some(DiffAction::FinishComment),
    };
    if let Some(action) =
        way_out.filter(|_| stop.lost_focus() && keymap::take_plain(ui, Key::Escape))
    {
        stop.request_focus();
        actions.push(action.into());
    }
}

impl<'a> DiffFrame<'a> {
    pub fn rect(&self, row: PlacedRow) -> Rect {
        let top = self.view.top() + row.top.round();
        Rect::from_x_y_ranges(self.view.x_range(), top..=top + (row.bottom - row.top).round())
    }

    pub fn rect_of(&self, position: Position) -> Option<Rect> {
        self.rows.iter().find(|row| row.position == position).map(|row| self.rect(*row))
    }

    pub fn code_row(&self, row: PlacedRow) -> Option<CodeRow<'a>> {
        let (pane, position) = (self.pane, row.position);
        let code = pane.row(position)?.code()?;
        Some(CodeRow { pane, position, code, rect: self.rect(row), cell: self.cell })
    }

    /// The distance from the left edge to where a file's code begins.
    pub fn indent(&self, file: usize) -> f32 {
        (self.pane.sections[file].grid(self.pane.viewport).gutter as f32 * self.cell).round()
    }

    fn heading(&self, position: Position, rect: Rect) -> NonCodeRow<'a> {
        let section = &self.pane.sections[position.file];
        NonCodeRow { section, position, rect, is_cursor: self.pane.cursor == position }
    }

    fn draw_row(&self, ui: &mut Ui, row: PlacedRow, actions: &mut Vec<Action>) {
        let (position, rect) = (row.position, self.rect(row));
        let (heading, indent) = (self.heading(position, rect), self.indent(position.file));
        let (section, layout) = (heading.section, heading.section.layout());
        match layout.rows[position.row].kind {
            RowKind::File => {}
            RowKind::Note(note) => heading.note(ui, &layout.notes[note], actions),
            RowKind::Break { hidden, hunk } => heading.gap(ui, hidden, hunk, indent, actions),
            RowKind::SeenRows(rows) => heading.seen_rows(ui, rows, indent, actions),
            RowKind::Fold(fold) => heading.fold(ui, &fold, indent, actions),
            RowKind::Prose(prose) => previews::prose(ui, self, row, prose, actions),
            RowKind::Package(index) => heading.package(ui, index, actions),
            RowKind::MorePackages(count) => heading.more_packages(ui, count, actions),
            RowKind::Images => heading.images(ui),
            RowKind::Comment(index) => {
                comment_card(ui, self, row, &section.comments[index], actions)
            }
            RowKind::Code(code) => {
                let code = CodeRow { pane: self.pane, position, code, rect, cell: self.cell };
                let response = ui.interact(rect, row_id(position), Sense::hover());
                response
                    .widget_info(|| WidgetInfo::labeled(Role::ListItem, true, code.description()));
                code.paint(ui);
                code.name_author(ui, self.data);
            }
        }
    }

    /// Draws the heading of each visible file. The top file's heading sticks to the top of the view
    /// until that file's last row scrolls out.
    fn draw_file_headings(&self, ui: &Ui, actions: &mut Vec<Action>) {
        for rows in self.rows.chunk_by(|one, next| one.position.file == next.position.file) {
            let position = Position { row: 0, ..rows[0].position };
            let top = rows[0].top.max(0.0).min(rows[rows.len() - 1].bottom - FILE_HEIGHT);
            let rect = self.rect(PlacedRow { position, top, bottom: top + FILE_HEIGHT });
            self.heading(position, rect).file(ui, self.data, actions);
            if self.pane.cursor == position {
                ui.painter().rect_filled(
                    rect.with_max_x(rect.left() + 2.0),
                    0.0,
                    palette(ui).accent,
                );
            }
        }
    }

    /// Paints a bar beside the cursor's hunk, or beside all the hunks that Space would mark as
    /// seen. While the keyboard is in use and the diff has the focus, it also outlines the cursor's
    /// row.
    fn mark_cursor(&self, ui: &Ui, has_focus: bool) {
        let (pane, accent) = (self.pane, palette(ui).accent);
        if pane.cursor.row == 0 {
            return;
        }
        let stops = match pane.read_on_step() {
            ReadOnStep::MarkHunks(stops) => stops,
            _ => vec![Stop { file: pane.cursor.file, hunk: pane.hunk() }],
        };
        for row in &self.rows {
            let Position { file, row: index } = row.position;
            let hunk = pane.sections[file].layout().hunk_at(index);
            if row.position == pane.cursor || hunk.is_some() && stops.contains(&Stop { file, hunk })
            {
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

/// A row of the diff that is not a line of code, such as a file's heading, a note, a fold or a gap,
/// with its rectangle on the screen.
pub struct NonCodeRow<'a> {
    pub section: &'a FileSection,
    pub position: Position,
    pub rect: Rect,
    pub is_cursor: bool,
}

impl NonCodeRow<'_> {
    /// Paints the row's background and gives it an accessible name. A click moves the cursor to the
    /// row, and also folds or unfolds it if `opens` is set.
    pub fn claim(
        &self,
        ui: &Ui,
        role: Role,
        name: &str,
        opens: bool,
        actions: &mut Vec<Action>,
    ) -> Response {
        let (id, palette) = (row_id(self.position), palette(ui));
        let response = ui.interact(self.rect, id, Sense::CLICK | Sense::DRAG);
        response.widget_info(|| WidgetInfo::labeled(role, true, name));
        let fill = match role {
            _ if self.is_cursor => palette.selection,
            _ if opens && response.hovered() => palette.hover,
            Role::Note => palette.surface,
            Role::Heading => palette.hover,
            _ => code_palette(ui).gap,
        };
        ui.painter().rect_filled(self.rect, 0.0, fill);
        if response.clicked() {
            actions.push(DiffAction::Point(self.position).into());
            actions.extend(opens.then(|| DiffAction::Open.into()));
        }
        response
    }

    fn buttons<'a>(&self, actions: &'a mut Vec<Action>) -> RowButtons<'a> {
        let room = self.rect.with_max_x(self.rect.right() - RIGHT_MARGIN);
        RowButtons { position: self.position, room: room.with_min_x(room.left() + 4.0), actions }
    }

    pub fn file(&self, ui: &Ui, data: &ViewData, actions: &mut Vec<Action>) {
        let (section, rect, palette) = (self.section, self.rect, palette(ui));
        let (title, remarks) = (section.title(), section.remarks(data).join(" · "));
        let folded = if section.is_folded() { ", folded" } else { "" };
        let name = format!("{}{folded}. {remarks}", section.description());
        let response = self.claim(ui, Role::Heading, &name, true, actions);
        ui.painter().hline(rect.x_range(), rect.top() - 0.5, palette.rule());
        ui.painter().hline(rect.x_range(), rect.bottom() - 0.5, palette.rule());

        let mut buttons = self.buttons(actions);
        if section.is_markable() {
            let (is_seen, name) = (section.has_nothing_to_read(), format!("Seen: {title}"));
            let icon = if is_seen { Icon::SquareCheck } else { Icon::Square };
            let button = Button::new("Seen").named(&name).leading(icon).quiet().checked(is_seen);
            buttons.right(ui, button, DiffAction::ToggleFileSeen);
        }
        if section.file.is_some() {
            let name = format!("Comment on {title}");
            buttons.right(
                ui,
                Button::icon(Icon::MessageSquarePlus, &name),
                DiffAction::CommentOnFile,
            );
        }
        let name = format!("Open {title} in the editor");
        buttons.right(
            ui,
            Button::icon(Icon::SquareArrowOutUpRight, &name),
            DiffAction::OpenInEditor,
        );

        if section.is_markdown() && !section.is_folded() {
            let (icon, other) = if section.is_rendered() {
                (Icon::Code, "as source")
            } else {
                (Icon::BookOpen, "rendered")
            };
            buttons.right(
                ui,
                Button::icon(icon, &format!("Show {title} {other}")),
                DiffAction::ToggleSource,
            );
        }

        let mut room = buttons.room.with_min_x(rect.left() + 28.0);
        room.max.x -= 8.0;
        if let Some(file) = &section.file {
            room = controls::line_counts(ui, room, file.insertions, file.deletions);
        }
        room = controls::flag_mark(ui, room, section);
        let chevron = if section.is_folded() { Icon::ChevronRight } else { Icon::ChevronDown };
        glyph::icon(ui, pos2(rect.left() + 15.0, rect.center().y), chevron, palette.muted);
        let foreground = if section.is_folded() { palette.muted } else { palette.text };
        let path = Line::new(&title, Font::Code, foreground);
        let aside = Line::new(&remarks, Font::Small, palette.muted);
        let rest = path.left(ui, room);
        if rest.width() > 48.0 {
            aside.left(ui, rest.shrink2(vec2(10.0, 0.0)));
        }
        let needed = path.width(ui) + if remarks.is_empty() { 0.0 } else { aside.width(ui) + 20.0 };
        if needed > room.width() {
            response.on_hover_text(format!("{title}\n{remarks}").trim_end());
        }
    }

    pub fn note(&self, ui: &Ui, Note { text, kind }: &Note, actions: &mut Vec<Action>) {
        let response = self.claim(ui, Role::Note, text, false, actions);
        if *kind == NoteKind::Flag {
            glyph::paint(ui, pos2(self.rect.left() + 15.0, self.rect.center().y), Mark::Flag);
        }
        let color = if *kind == NoteKind::Plain { palette(ui).muted } else { palette(ui).warning };
        let (room, line) = (self.rect.shrink2(vec2(28.0, 0.0)), Line::new(text, Font::Body, color));
        line.left(ui, room);
        if line.width(ui) > room.width() {
            response.on_hover_text(text);
        }
    }

    pub fn seen_rows(&self, ui: &Ui, rows: usize, indent: f32, actions: &mut Vec<Action>) {
        let text = format!("{} that you have seen", counted(rows, "line"));
        self.claim(ui, Role::ListItem, &text, true, actions);
        let foreground = palette(ui).muted;
        glyph::icon(
            ui,
            pos2(self.rect.left() + 16.0, self.rect.center().y),
            Icon::UnfoldVertical,
            foreground,
        );
        Line::new(&text, Font::Small, foreground)
            .left(ui, self.rect.with_min_x(self.rect.left() + indent));
    }

    fn fold(&self, ui: &Ui, fold: &Fold, indent: f32, actions: &mut Vec<Action>) {
        let (palette, (text, link)) = (palette(ui), self.section.fold_words(fold));
        self.claim(ui, Role::ListItem, &text, true, actions);
        let mut buttons = self.buttons(actions);
        if let Some(link) = link {
            let name = format!("{link}: {text}");
            buttons.right(ui, Button::new(link).named(&name).quiet(), DiffAction::FollowFold);
        }
        let (icon, color) = match (fold.what, link, fold.first.side) {
            (Folded::Repeat(_), ..) => (Icon::Copy, palette.muted),
            (_, None, _) => (Icon::Pilcrow, palette.muted),
            (_, _, Side::Old) => (Icon::ArrowRightLeft, palette.error),
            (_, _, Side::New) => (Icon::ArrowRightLeft, palette.success),
        };
        let (left, middle) = (self.rect.left() + indent.max(56.0), self.rect.center().y);
        let chevron = if fold.is_open { Icon::ChevronDown } else { Icon::ChevronRight };
        glyph::icon(ui, pos2(self.rect.left() + 16.0, middle), chevron, palette.muted);
        glyph::icon(ui, pos2(left - 14.0, middle), icon, color);
        Line::new(&text, Font::Small, palette.text)
            .keeping_ends(true)
            .left(ui, buttons.room.with_min_x(left));
    }

    pub fn gap(
        &self,
        ui: &Ui,
        hidden: u32,
        hunk: Option<usize>,
        indent: f32,
        actions: &mut Vec<Action>,
    ) {
        let (section, palette) = (self.section, palette(ui));
        let state = hunk.map(|hunk| section.hunk_seen(hunk));
        let is_folded = hunk.is_some_and(|hunk| section.is_hunk_folded(hunk));
        let gap = format!("{} hidden", counted(hidden as usize, "line"));
        let name = hunk.map_or(gap.clone(), |hunk| section.hunk_description(hunk));
        self.claim(ui, Role::ListItem, &name, hidden > 0 || state == Some(HunkSeen::Yes), actions);

        let mut buttons = self.buttons(actions);
        if is_folded {
            let centre = pos2(buttons.room.left() + CONTROL / 2.0, self.rect.center().y);
            glyph::icon(ui, centre, Icon::ChevronRight, palette.muted);
        } else {
            self.reveal_buttons(ui, hidden, hunk.is_some(), &mut buttons);
        }
        let mut remark = (hidden > 0 && !is_folded).then_some(gap);
        if let Some(state) = state.filter(|state| *state != HunkSeen::Unmarkable) {
            let (is_seen, name) = (state == HunkSeen::Yes, format!("Seen: {name}"));
            let icon = if is_seen { Icon::SquareCheck } else { Icon::Square };
            let button = Button::new("Seen").named(&name).leading(icon).quiet().checked(is_seen);
            buttons.right(ui, button, DiffAction::ToggleHunkSeen);
        }
        let mut room = buttons.room.with_min_x(self.rect.left() + indent.max(56.0));
        room.max.x -= 8.0;
        if let Some(hunk) = hunk {
            if let Some(HunkSeen::Partly(unseen)) = state {
                room = Line::new(&counted(unseen, "unseen line"), Font::Small, palette.accent)
                    .right(ui, room);
            } else if is_folded {
                room = controls::line_counts(
                    ui,
                    room,
                    section.counts(hunk).added,
                    section.counts(hunk).deleted,
                );
            }
            remark.get_or_insert_with(|| section.hunk_place(hunk));
        }
        if let Some(remark) = remark {
            room = Line::new(&remark, Font::Small, palette.muted).left(ui, room);
            room.min.x += 12.0;
        }
        if let Some(title) = hunk.and_then(|hunk| section.hunk_title(hunk)) {
            Line::new(&title, Font::Count, palette.muted)
                .left(ui, room.with_max_x(room.right() - 8.0));
        }
    }

    fn reveal_buttons(&self, ui: &Ui, hidden: u32, precedes_hunk: bool, buttons: &mut RowButtons) {
        let rows = &self.section.layout().rows;
        let mut offer = |icon, name: &str, end| {
            buttons.left(ui, Button::icon(icon, name), DiffAction::Reveal(end));
        };
        if hidden > CONTEXT_STEP {
            if rows[self.position.row].at > 0 {
                offer(Icon::ArrowDownFromLine, "Show the first hidden lines", GapEnd::First);
            }
            if precedes_hunk || self.position.row + 1 < rows.len() {
                offer(Icon::ArrowUpFromLine, "Show the last hidden lines", GapEnd::Last);
            }
        } else if hidden > 0 {
            offer(Icon::UnfoldVertical, "Show the hidden lines", GapEnd::All);
        }
    }
}

pub fn row_id(position: Position) -> Id {
    Id::unique(("diff row", position))
}

/// Draws the frame of a comment around `content`, starting at `top`, and returns its rectangle.
fn boxed(
    ui: &mut Ui,
    diff: &DiffFrame,
    id: Id,
    top: f32,
    indent: f32,
    edge: Stroke,
    content: impl FnOnce(&mut Ui),
) -> Rect {
    let width = (diff.view.width() - indent - 16.0).clamp(120.0, MAX_COMMENT_WIDTH);
    let room = Rect::from_min_size(
        pos2(diff.view.left() + indent, top + COMMENT_MARGIN),
        vec2(width, f32::INFINITY),
    );
    let frame = Frame::NONE.fill(palette(ui).raised).stroke(edge);
    let frame = frame.inner_margin(Margin { left: 10, right: 4, top: 2, bottom: 2 });
    let mut inner =
        ui.new_child(UiBuilder::new().scope_id(id).max_rect(room.with_max_y(top + 10_000.0)));
    let shown = frame.show(&mut inner, |ui| {
        ui.set_width(ui.available_width());
        content(ui);
    });
    shown.response.rect
}

fn report_height(diff: &DiffFrame, id: CommentId, drawn: Rect, actions: &mut Vec<Action>) {
    let height = (drawn.height() + 2.0 * COMMENT_MARGIN).ceil();
    if diff.pane.comment_height(id) != height {
        actions.push(DiffAction::Measure(id, height).into());
    }
}

pub fn comment_card(
    ui: &mut Ui,
    diff: &DiffFrame,
    row: PlacedRow,
    comment: &ShownComment,
    actions: &mut Vec<Action>,
) {
    let (rect, palette, position) = (diff.rect(row), palette(ui), row.position);
    let response = ui.interact(rect, row_id(position), Sense::CLICK | Sense::DRAG);
    let state = if comment.is_open() { "Comment" } else { "Resolved comment" };
    let name = format!("{state}, {}: {}", comment.place(), comment.stored.text);
    response.widget_info(|| WidgetInfo::labeled(Role::ListItem, true, &name));
    if diff.pane.editor.as_ref().is_some_and(|editor| editor.comment.id() == comment.id()) {
        return;
    }
    if response.clicked() {
        actions.push(DiffAction::Point(position).into());
        actions.extend(response.double_clicked().then(|| DiffAction::Open.into()));
    }
    let edge =
        Stroke::new(1.0, if diff.pane.cursor == position { palette.accent } else { palette.edge });
    let (id, indent) = (Id::unique(("comment", comment.id())), diff.indent(position.file));
    let drawn = boxed(ui, diff, id, rect.top(), indent, edge, |ui| {
        let (_, room) = ui.allocate_space(vec2(ui.available_width(), CONTROL));
        let mut buttons = RowButtons { position, room, actions };
        buttons.right(
            ui,
            Button::icon(Icon::Trash, "Delete the comment"),
            DiffAction::DeleteComment,
        );
        buttons.right(ui, Button::icon(Icon::Pencil, "Edit the comment"), DiffAction::Open);
        let verb = if comment.is_open() { "Resolve" } else { "Reopen" };
        buttons.right(ui, Button::new(verb).quiet(), DiffAction::ToggleResolved);
        if !comment.is_open() {
            let text = format!("Resolved · {}", one_line(&comment.stored.text));
            Line::new(&text, Font::Small, palette.muted).left(ui, buttons.room);
        } else {
            Line::new(&comment.place(), Font::Small, palette.muted).left(ui, buttons.room);
            paragraph(ui, &comment.stored.text, Font::Body, palette.text);
            ui.add_space(6.0);
        }
    });
    report_height(diff, comment.id(), drawn, actions);
}

/// Draws the comment editor and returns its rectangle. The editor stays at the edge of the view
/// when its row scrolls away.
pub fn show_editor(ui: &mut Ui, diff: &DiffFrame, actions: &mut Vec<Action>) -> Option<Rect> {
    let (pane, view) = (diff.pane, diff.view);
    let editor = pane.editor.as_ref()?;
    let (id, position) = (editor.comment.id(), pane.position_of_comment(editor.comment.id()));
    let is_above = position.zip(diff.rows.first()).is_some_and(|(own, first)| own < first.position);
    let top = match position.and_then(|position| diff.rect_of(position)) {
        Some(rect) => rect.top(),
        None if is_above => view.top(),
        None => view.bottom(),
    };
    let height = pane.comment_height(id);
    let top = top.min(view.bottom() - height).max(view.top() + FILE_HEIGHT);
    let indent = position.map_or(16.0, |position| diff.indent(position.file));
    let edge = Stroke::new(1.0, palette(ui).edge);
    let drawn = boxed(ui, diff, Id::unique("composer"), top, indent, edge, |ui| {
        editor_fields(ui, editor, actions)
    });
    report_height(diff, id, drawn, actions);
    if let Some(wait) = editor.time_to_save() {
        ui.request_repaint_after(wait);
    }
    Some(drawn)
}

fn editor_fields(ui: &mut Ui, editor: &CommentEditor, actions: &mut Vec<Action>) {
    let (palette, id) = (palette(ui), focus::id_of(FocusTarget::Comment));
    // Neither the caret nor the undo history of the last comment belongs to this one.
    let own = Some(editor.comment.id());
    if ui.data_mut(|data| std::mem::replace(data.get_temp_mut_or(id, None), own)) != own {
        TextEditState::default().store(ui, id);
    }
    let is_sent = focus::has(ui, id) && keymap::take(ui, Modifiers::COMMAND, Key::Enter);
    let (_, heading) = ui.allocate_space(vec2(ui.available_width(), CONTROL));
    Line::new(&editor.comment.place(), Font::Small, palette.muted).left(ui, heading);
    ui.set_max_width(heading.width() - 6.0);
    let field =
        Field::new(id, "Comment", &editor.comment.stored.text).hint("What should change?").lines(3);
    let area = ScrollArea::vertical().max_height(MAX_FIELD_HEIGHT).min_scrolled_height(0.0);
    let typed = area.show(ui, |ui| field.show(ui)).inner;
    actions.extend(typed.changed_to.map(|text| DiffAction::TypeComment(text).into()));
    // Left to itself, egui drops the focus on Escape, and with it the text of the same frame.
    let keys = EventFilter {
        horizontal_arrows: true,
        vertical_arrows: true,
        escape: true,
        ..Default::default()
    };
    ui.memory_mut(|memory| memory.set_focus_lock_filter(id, keys));
    let has_keys = focus::has(ui, id) || typed.response.lost_focus();
    if is_sent || (has_keys && keymap::take_plain(ui, Key::Escape)) {
        actions.push(DiffAction::FinishComment.into());
    }
    ui.add_space(6.0);
    ui.horizontal(|ui| {
        controls::button(ui, Button::new("Done"), DiffAction::FinishComment, actions);
        match &editor.refusal {
            Some(refusal) => paragraph(ui, refusal, Font::Small, palette.error),
            None => paragraph(
                ui,
                "Saved as you type. Esc or Ctrl+Enter closes it.",
                Font::Small,
                palette.muted,
            ),
        };
    });
    ui.add_space(6.0);
}

pub fn after_last_file(
    ui: &mut Ui,
    rect: Rect,
    pane: &DiffPane,
    data: &ViewData,
    actions: &mut Vec<Action>,
) {
    ui.painter().hline(rect.x_range(), rect.top() - 0.5, palette(ui).rule());
    let room = rect.shrink2(vec2(28.0, 24.0));
    let ui = &mut ui.new_child(UiBuilder::new().scope_id(Id::unique("diff end")).max_rect(room));
    let (words, commands) = pane.conclusion(data);
    paragraph(ui, &words, Font::Body, palette(ui).muted);
    ui.add_space(12.0);
    blocks::buttons(ui, &commands, actions);
}

pub fn without_files(ui: &mut Ui, pane: &DiffPane, actions: &mut Vec<Action>) {
    if pane.is_reading() || pane.failure().is_some() {
        return;
    }
    let (title, text) = pane.empty_message();
    let widen = Command::new("Show all changes", DiffAction::SetScope(DiffScope::All).into());
    let widen = Some(&widen).filter(|_| pane.scope != DiffScope::All);
    ui.add_space(ui.available_height() / 4.0);
    blocks::empty_state(ui, title, &text, widen, actions);
}

/// Turns the pointer's input into actions. `taken` holds the rectangles of controls that lie over
/// the code, in which clicks are ignored.
pub fn handle_pointer(
    ui: &Ui,
    diff: &DiffFrame,
    surface: &Response,
    taken: &[Option<Rect>],
    actions: &mut Vec<Action>,
) {
    let Some(point) = ui.input(|input| input.pointer.interact_pos()) else { return };
    let mut act = |action: DiffAction| actions.push(action.into());
    if surface.dragged_by(PointerButton::Primary) {
        drag(ui, diff, point, &mut act);
    }
    if !ui.rect_contains_pointer(diff.view) {
        return;
    }
    let wheel = ui.input_mut(|input| std::mem::take(&mut input.smooth_scroll_delta));
    if wheel.y != 0.0 {
        act(DiffAction::Scroll(-wheel.y));
    }
    if wheel.x != 0.0 {
        act(DiffAction::Pan(-wheel.x / diff.cell));
    }
    let is_free = !taken.iter().flatten().any(|rect| rect.contains(point));
    let Some(row) = row_under(diff, point).filter(|_| is_free).and_then(|row| diff.code_row(row))
    else {
        return;
    };
    let hit = row.hit(point, row.side_at(point.x));
    if !hit.is_on_gutter {
        ui.set_cursor_icon(CursorIcon::Text);
    }
    let select = |unit| DiffAction::Select(row.position, hit.side, hit.byte, unit);
    let (is_pressed, extends) =
        ui.input(|input| (input.pointer.primary_pressed(), input.modifiers.shift));
    if extends && is_pressed {
        act(DiffAction::ExtendTo(row.position, hit.byte));
    } else if surface.triple_clicked() || (is_pressed && hit.is_on_gutter) {
        act(select(SelectionUnit::Line));
    } else if surface.double_clicked() && !hit.is_on_gutter && !extends {
        act(select(SelectionUnit::Word));
    } else if is_pressed {
        act(select(SelectionUnit::Character));
    } else if surface.secondary_clicked() {
        if diff.pane.selected_bytes(row.position, hit.side).is_none() {
            act(select(SelectionUnit::Character));
        }
        actions.push(menu_at(point, diff.pane.line_menu()));
    }
}

/// The row at a point, or none if the point is on the file heading that sticks to the top.
fn row_under(diff: &DiffFrame, point: Pos2) -> Option<PlacedRow> {
    let down = point.y - diff.view.top();
    diff.rows.iter().copied().find(|row| down >= row.top.max(FILE_HEIGHT) && down < row.bottom)
}

/// Extends the selection during a drag. When the pointer is past an edge the view scrolls, faster
/// with greater distance.
fn drag(ui: &Ui, diff: &DiffFrame, point: Pos2, act: &mut impl FnMut(DiffAction)) {
    let inner = diff.view.with_min_y(diff.view.top() + FILE_HEIGHT).shrink(1.0);
    let inside = point.clamp(inner.min, inner.max.max(inner.min));
    let speed = (point - inside) * ui.input(|input| input.stable_dt).min(0.05) * 15.0;
    if speed.y != 0.0 {
        act(DiffAction::Scroll(speed.y));
    }
    if speed.x != 0.0 {
        act(DiffAction::Pan(speed.x / diff.cell));
    }
    if let Some(row) = row_under(diff, inside).or(diff.rows.last().copied()) {
        let byte = diff.code_row(row).map_or(0, |row| row.hit(inside, diff.pane.side).byte);
        act(DiffAction::ExtendTo(row.position, byte));
    }
}

/// Draws the comment button on the line under the pointer, and returns the button's rectangle.
pub fn offer_comment(
    ui: &Ui,
    diff: &DiffFrame,
    surface: &Response,
    actions: &mut Vec<Action>,
) -> Option<Rect> {
    let is_offered =
        ui.rect_contains_pointer(diff.view) && !surface.dragged() && !diff.pane.is_between_tasks();
    let point = ui.input(|input| input.pointer.hover_pos()).filter(|_| is_offered)?;
    let row = diff.code_row(row_under(diff, point)?)?;
    let side = row.side_at(point.x);
    let size = vec2(LINE_HEIGHT, LINE_HEIGHT);
    let rect =
        Rect::from_min_size(pos2(row.gutter(side).right() - size.x - 1.0, row.rect.top()), size);
    let response =
        ui.interact(rect, Id::unique("comment on this line"), Sense::CLICK | Sense::DRAG);
    response.widget_info(|| WidgetInfo::labeled(Role::Button, true, "Comment on this line"));
    ui.painter().rect_filled(rect.shrink(1.0), 0.0, palette(ui).accent);
    glyph::icon(ui, rect.center(), Icon::Plus, palette(ui).surface);
    if response.on_hover_text("Comment (C)").clicked() {
        if diff.pane.selected_bytes(row.position, side).is_none() {
            actions.push(DiffAction::Point(row.position).into());
            actions.push(DiffAction::ChooseSide(side).into());
        }
        actions.push(DiffAction::Comment.into());
    }
    Some(rect)
}

/// Draws the scroll bar and returns its rectangle, or returns none if the whole diff fits.
pub fn scroll_bar(ui: &Ui, diff: &DiffFrame, actions: &mut Vec<Action>) -> Option<Rect> {
    let (start, share) = diff.pane.extent(diff.rows.len());
    if share >= 1.0 || diff.rows.is_empty() {
        return None;
    }
    let (id, track) =
        (Id::unique("diff scroll bar"), diff.view.with_min_x(diff.view.right() - SCROLL_BAR_WIDTH));
    let response = ui.interact(track, id, Sense::CLICK | Sense::DRAG);
    response.widget_info(|| WidgetInfo::labeled(Role::ScrollBar, true, "Scroll the diff"));
    let length = (track.height() * share).max(MIN_THUMB);
    let travel = (track.height() - length).max(1.0);
    let top = track.top() + travel * (start / (1.0 - share)).min(1.0);

    if let Some(point) = response.interact_pointer_pos() {
        let (is_press, has_moved) =
            ui.input(|input| (input.pointer.any_pressed(), input.pointer.delta().y != 0.0));
        let is_on_thumb = (top..top + length).contains(&point.y);
        if is_press {
            let grip = if is_on_thumb { point.y - top } else { length / 2.0 };
            ui.data_mut(|data| data.insert_temp(id, grip));
        }
        if if is_press { !is_on_thumb } else { has_moved } {
            let grip = ui.data(|data| data.get_temp(id)).unwrap_or(length / 2.0);
            let along = (point.y - grip - track.top()) / travel;
            let to = if along >= 1.0 { 1.0 } else { along.max(0.0) * (1.0 - share) };
            actions.push(DiffAction::ScrollTo(to).into());
        }
    }
    let is_active = response.hovered() || response.dragged();
    let left = track.right() - if is_active { 8.0 } else { 5.0 };
    let thumb = Rect::from_x_y_ranges(left..=track.right() - 1.0, top..=top + length);
    ui.painter().rect_filled(thumb, 0.0, palette(ui).edge);
    Some(track)
}
