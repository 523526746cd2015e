//! Draws the list of files, with its filter.

use eframe::egui::{Id, Key, Rect, Role, ScrollArea, Sense, Ui, UiBuilder, WidgetInfo, pos2, vec2};
use lucide_icons::Icon;
use repobs_core::{FileChange, counted};

use super::controls;
use crate::window::diff::action::DiffAction;
use crate::window::diff::file_list::{FileListAction, Heading, ListedRow, folder_of};
use crate::window::diff::glyphs::spelled_out;
use crate::window::diff::section::{FileSection, FileSeen};
use crate::window::diff::state::DiffPane;
use crate::window::shell::action::{Action, FocusTarget};
use crate::window::shell::keymap;
use crate::window::theme::{CONTROL, Font, palette};
use crate::window::widgets::button::Button;
use crate::window::widgets::field::Field;
use crate::window::widgets::list::{List, Row};
use crate::window::widgets::text::Line;
use crate::window::widgets::{blocks, focus, glyph};
use crate::words;

pub const FILTER_HEIGHT: f32 = CONTROL + 8.0;
const NESTING: f32 = 12.0;

fn act(action: FileListAction) -> Action {
    DiffAction::Files(action).into()
}

pub fn show(ui: &mut Ui, view: Rect, pane: &DiffPane, actions: &mut Vec<Action>) {
    let id = Id::unique("changed files");
    let (filter_room, view) = view.split_top_bottom_at_y(view.top() + FILTER_HEIGHT);
    let listed = pane.listed_rows();
    let go_to = |row: &ListedRow| {
        Action::from(DiffAction::GoToFile(pane.sections[row.files.start].path.clone()))
    };
    filter(ui, filter_room, pane, listed.first().map(go_to), actions);

    let ui = &mut ui.new_child(UiBuilder::new().scope_id(id.with("pane")).max_rect(view));
    ui.shrink_clip_rect(view);
    if listed.is_empty() {
        let room = view.with_max_y(view.top() + CONTROL).shrink2(vec2(10.0, 0.0));
        Line::new("No file matches", Font::Small, palette(ui).muted).left(ui, room);
    }
    let list = List::filling(ui, id, Role::ListBox, "Changed files", CONTROL);
    // The rows are in the order of their files, and a heading comes before those under it.
    let after = listed.partition_point(|row| row.files.start <= pane.cursor.file);
    let current = after.checked_sub(1).filter(|row| listed[*row].files.contains(&pane.cursor.file));
    if list.has_focus {
        let stops: Vec<_> = (0..listed.len()).filter(|row| !listed[*row].is_open).collect();
        let from = stops.iter().position(|row| Some(*row) == current);
        actions
            .extend(list.take_movement(ui, from, stops.len()).map(|to| go_to(&listed[stops[to]])));
        actions.extend(current.and_then(|current| take_row_keys(ui, &listed[..=current])));
    }
    let has_moved = list.has_moved(ui, current.map(|row| (pane.task.clone(), row)));
    let area = ScrollArea::vertical().id_salt(&pane.task).min_scrolled_height(0.0);
    list.scroll(ui, area, |ui, _| {
        let rows = list.rows(ui, listed.len());
        if let Some(current) = current.filter(|_| has_moved) {
            rows.scroll_to(ui, current, CONTROL, CONTROL);
        }
        list.show_rows(ui, &rows, current, |row| {
            let (own, id) = (&listed[row.index], id.with(row.index));
            let sections = &pane.sections[own.files.clone()];
            if let Some(heading) = &own.heading {
                return heading_row(ui, row, id, (heading, own.is_open), sections, actions);
            }
            let response = list.row(ui, row, id, || sections[0].description());
            paint_file(ui, row.rect, &sections[0], own.is_nested);
            if response.on_hover_ui(|ui| _ = ui.label(sections[0].description())).clicked() {
                actions.push(go_to(own));
            }
        });
    });
}

/// Consumes Space, Left, Right and Enter for the current row, which is the last of `rows`, and
/// returns the resulting action.
fn take_row_keys(ui: &Ui, rows: &[ListedRow]) -> Option<Action> {
    let (current, above) = rows.split_last()?;
    let parent = above.iter().rfind(|row| row.is_open && row.files.contains(&current.files.start));
    if keymap::take_plain(ui, Key::Space) {
        let group = current.heading.clone().map(FileListAction::ToggleSeen);
        Some(group.map_or(DiffAction::ToggleFileSeen.into(), act))
    } else if keymap::take_plain(ui, Key::ArrowLeft) {
        Some(act(FileListAction::SetOpen(parent?.heading.clone()?, false)))
    } else if keymap::take_plain(ui, Key::ArrowRight) {
        Some(act(FileListAction::SetOpen(current.heading.clone()?, true)))
    } else {
        keymap::take_plain(ui, Key::Enter).then_some(Action::Focus(FocusTarget::Centre))
    }
}

/// Draws the field that filters the files. Enter applies `first`, the action that goes to the first
/// matching file.
fn filter(
    ui: &mut Ui,
    room: Rect,
    pane: &DiffPane,
    first: Option<Action>,
    actions: &mut Vec<Action>,
) {
    let id = focus::id_of(FocusTarget::FileFilter);
    let ui = &mut ui.new_child(
        UiBuilder::new().scope_id(id.with("bar")).max_rect(room.shrink2(vec2(8.0, 4.0))),
    );
    let typed =
        Field::new(id, "Filter the files", &pane.file_list.filter).hint("Filter files").show(ui);
    actions.extend(typed.changed_to.map(FileListAction::Filter).map(act));
    if typed.is_submitted {
        actions.extend(first.into_iter().chain([Action::Focus(FocusTarget::Centre)]));
    } else if typed.response.lost_focus() && keymap::take_plain(ui, Key::Escape) {
        actions.extend([
            act(FileListAction::Filter(String::new())),
            Action::Focus(FocusTarget::Centre),
        ]);
    }
}

fn heading_row(
    ui: &Ui,
    Row { rect, is_selected, .. }: Row,
    id: Id,
    (heading, is_open): (&Heading, bool),
    sections: &[FileSection],
    actions: &mut Vec<Action>,
) {
    let palette = palette(ui);
    let group = heading.group.map_or("Other files", words::file_group);
    let title = heading.folder.as_deref().map_or(group.to_owned(), spelled_out);
    let name = format!("{title}, {}", counted(sections.len(), "file"));
    let response = ui.interact(rect, id, Sense::CLICK);
    response.widget_info(|| WidgetInfo::selected(Role::DisclosureTriangle, true, is_open, &name));
    if heading.folder.is_none() {
        ui.painter().rect_filled(rect, 0.0, palette.raised);
    }
    blocks::highlight(ui, rect, is_selected, response.contains_pointer());
    let chevron = if is_open { Icon::ChevronDown } else { Icon::ChevronRight };
    glyph::icon(ui, pos2(rect.left() + 15.0, rect.center().y), chevron, palette.muted);

    let (room, tick) =
        rect.with_max_x(rect.right() - 8.0).split_left_right_at_x(rect.right() - 8.0 - CONTROL);
    let is_offered = heading.folder.is_none() || response.contains_pointer();
    if is_offered && sections.iter().any(FileSection::is_markable) {
        let (is_seen, name) =
            (sections.iter().all(FileSection::has_nothing_to_read), format!("Seen: {name}"));
        let button = Button::icon(if is_seen { Icon::SquareCheck } else { Icon::Square }, &name);
        if button.checked(is_seen).without_tab_stop().show_at(ui, tick, id.with("seen")).clicked() {
            actions.push(act(FileListAction::ToggleSeen(heading.clone())));
        }
    }
    let room = room.with_min_x(rect.left() + 28.0);
    if heading.folder.is_some() {
        Line::new(&title, Font::Small, palette.muted).keeping_ends(true).left(ui, room);
    } else {
        let rest = Line::new(&title, Font::Header, palette.text).left(ui, room);
        Line::new(&sections.len().to_string(), Font::Count, palette.muted)
            .left(ui, rest.with_min_x(rest.left() + 6.0));
    }
    actions.extend(
        response.clicked().then(|| act(FileListAction::SetOpen(heading.clone(), !is_open))),
    );
}

fn paint_file(ui: &Ui, rect: Rect, section: &FileSection, is_nested: bool) {
    let (palette, left) = (palette(ui), rect.left() + if is_nested { NESTING } else { 0.0 });
    if let Some(seen) = section.seen() {
        controls::seen_mark(ui, pos2(left + 15.0, rect.center().y), seen);
    }
    let mut room = rect.with_min_x(left + 28.0).with_max_x(rect.right() - 12.0);
    if let Some(file) = &section.file {
        let (letter, color) = match file.change {
            FileChange::Added => ("A", palette.success),
            FileChange::Deleted => ("D", palette.error),
            FileChange::Renamed => ("R", palette.accent),
            FileChange::Conflicted => ("U", palette.warning),
            FileChange::Modified => ("", palette.muted),
        };
        Line::new(letter, Font::Count, color).right(ui, room);
        room.max.x -= 12.0;
        room = controls::line_counts(ui, room, file.insertions, file.deletions);
    }
    room = controls::flag_mark(ui, room, section);
    if section.open_comments() > 0 {
        room.max.x -= glyph::SIZE + 2.0;
        let centre = pos2(room.right() + glyph::SIZE / 2.0, rect.center().y);
        glyph::icon(ui, centre, Icon::MessageSquare, palette.muted);
    }
    let title = section.title();
    let foreground =
        if section.seen() == Some(FileSeen::Yes) { palette.muted } else { palette.text };
    let rest = Line::new(words::last_part(&title), Font::Code, foreground)
        .keeping_ends(true)
        .left(ui, room);
    if is_nested && folder_of(&section.path) == section.listed_folder() {
        return;
    }
    // If the path does not fit, drop its outer folders, since the inner ones say more.
    let (folder, room) = (folder_of(&title), rest.with_min_x(rest.left() + 8.0));
    let inner = folder.match_indices('/').map(|(slash, _)| format!("…{}", &folder[slash..]));
    let fits =
        |text: &String| Line::new(text, Font::Small, palette.muted).width(ui) <= room.width();
    if let Some(text) = [folder.to_owned()].into_iter().chain(inner).find(fits) {
        Line::new(&text, Font::Small, palette.muted).left(ui, room);
    }
}
