//! Draws the diff viewer: a toolbar, the file list, the diff, and a row of shortcut hints.

pub mod code;
pub mod code_theme;
pub mod controls;
pub mod file_list;
pub mod previews;
pub mod rows;
pub mod uses;

use eframe::egui::text::{CCursor, CCursorRange};
use eframe::egui::{
    Align, Frame, Id, Key, Layout, Margin, Modifiers, Rect, Role, ScrollArea, Sense, Stroke,
    TextEdit, Ui, UiBuilder, WidgetInfo, vec2,
};
use lucide_icons::Icon;
use repobs_core::{AuthorFilter, TaskId, counted, one_line};

use super::action::{DiffAction, DiffScope, Switch, binding_of};
use super::authors::turn_name;
use super::draw::controls::{button, menu_at};
use super::rows::Side;
use super::search::Search;
use super::state::DiffPane;
use crate::window::pages::task_facts::TaskFacts;
use crate::window::shell::action::{Action, Command, FocusTarget};
use crate::window::shell::data::ViewData;
use crate::window::shell::keymap;
use crate::window::theme::{CONTROL, Font, palette};
use crate::window::widgets::button::{Button, segmented};
use crate::window::widgets::content::{Cell, Tone};
use crate::window::widgets::field::Field;
use crate::window::widgets::text::{Line, paragraph};
use crate::window::widgets::{blocks, focus, text};
use crate::words::{self, evidence};

/// The least width at which the file list is beside the diff. In a narrower pane it goes above.
const WIDTH_FOR_SIDE_LIST: f32 = 900.0;
pub const BAR_HEIGHT: f32 = 36.0;
/// The least width at which the toolbar has the Unified and Split buttons. In a narrower pane that
/// choice is only in the menu.
const WIDTH_FOR_LAYOUTS: f32 = 560.0;
pub const HINTS_HEIGHT: f32 = 26.0;
const FIELDS: [FocusTarget; 4] =
    [FocusTarget::Find, FocusTarget::Comment, FocusTarget::Uses, FocusTarget::FileFilter];

pub fn show(ui: &mut Ui, pane: &DiffPane, data: &ViewData, actions: &mut Vec<Action>) {
    let (whole, earlier_actions) = (ui.available_rect_before_wrap(), actions.len());
    let allocate = |ui: &mut Ui, height| ui.allocate_space([whole.width(), height].into()).1;
    let rect = allocate(ui, BAR_HEIGHT);
    toolbar(ui, rect, pane, data, actions);
    if let Some(search) = &pane.search {
        let rect = allocate(ui, BAR_HEIGHT);
        find_bar(ui, rect, search, actions);
    }
    if let Some(failure) = pane.failure() {
        let stale =
            if pane.sections.is_empty() { "" } else { " What is shown may be out of date." };
        let cause = one_line(failure.trim_end_matches('.'));
        let text = format!("The changes cannot be read: {cause}.{stale}");
        blocks::alert(ui, Tone::Error, &text, &[Command::new("Retry", Action::Rescan)], actions);
    }
    introduction(ui, pane);
    let mut room = ui.available_rect_before_wrap();
    if !pane.sections.is_empty() {
        let (rest, bar) = room.split_top_bottom_at_y(room.bottom() - HINTS_HEIGHT);
        room = rest;
        hint_bar(ui, bar, pane, data, actions);
    }
    if let Some(panel) = &pane.uses {
        let (rest, below) =
            room.split_top_bottom_at_y(room.bottom() - uses::HEIGHT.min(room.height() / 2.0));
        room = rest;
        uses::show(ui, below, panel, actions);
    }
    if pane.preferences.lists_files && !pane.sections.is_empty() {
        let (list, rest) = divide(ui, room, pane.sections.len());
        room = rest;
        file_list::show(ui, list, pane, actions);
    }
    if let DiffScope::Comparison(other) = &pane.scope {
        for (task, sign) in [(other, Side::Old), (&pane.task, Side::New)] {
            let (row, rest) = room.split_top_bottom_at_y(room.top() + HINTS_HEIGHT);
            room = rest;
            compared_task(ui, row, task, sign, data);
        }
    }
    if pane.shows_conflicts() {
        let (sides, rest) = room.split_top_bottom_at_y(room.top() + HINTS_HEIGHT);
        room = rest;
        conflict_sides(ui, sides, pane, data);
    }
    rows::show(ui, room, pane, data, actions);

    // A click gives the diff the keyboard focus, unless the click's action moves it elsewhere.
    let is_click = ui.input(|input| input.pointer.any_pressed() || input.pointer.any_click());
    let is_inside = ui.rect_contains_pointer(whole) && !is_pointer_in_field(ui);
    if is_click && is_inside && actions.len() > earlier_actions {
        ui.memory_mut(|memory| memory.request_focus(focus::id_of(FocusTarget::Centre)));
    }
}

/// Draws the text above a narrowed diff: a commit's message, or a turn's prompt and the remarks on
/// that turn.
fn introduction(ui: &mut Ui, pane: &DiffPane) {
    const MAX_HEIGHT: f32 = 110.0;
    let body = pane.shown_commit().map(|commit| &commit.body).filter(|body| !body.is_empty());
    let remarks = pane.author_remarks();
    if body.is_none() && remarks.is_empty() && pane.prompt.is_empty() {
        return;
    }
    let palette = palette(ui);
    let area = ScrollArea::vertical().id_salt("diff introduction").max_height(MAX_HEIGHT);
    area.min_scrolled_height(0.0).auto_shrink([false, true]).show(ui, |ui| {
        Frame::NONE.inner_margin(Margin::symmetric(16, 6)).show(ui, |ui| {
            pane.prompt.show(ui);
            if let Some(body) = body {
                paragraph(ui, body, Font::Body, palette.text);
            }
            for remark in &remarks {
                paragraph(ui, remark, Font::Small, palette.warning);
            }
        });
    });
    ui.painter().hline(ui.max_rect().x_range(), ui.cursor().top() - 0.5, palette.rule());
}

fn is_pointer_in_field(ui: &Ui) -> bool {
    let mut fields = FIELDS.into_iter().map(focus::id_of);
    fields.any(|id| ui.read_response(id).is_some_and(|field| field.contains_pointer()))
}

/// Divides `room` into a rectangle for the file list and one for the diff, and draws a line between
/// them.
fn divide(ui: &Ui, room: Rect, files: usize) -> (Rect, Rect) {
    if room.width() >= WIDTH_FOR_SIDE_LIST {
        let edge = (room.left() + (room.width() / 4.5).clamp(240.0, 340.0)).round();
        ui.painter().vline(edge + 0.5, room.y_range(), palette(ui).rule());
        (room.with_max_x(edge), room.with_min_x(edge + 1.0))
    } else {
        // Half a row shows that the list goes on.
        let max = (room.height() / 6.0 / CONTROL).floor().max(1.0) + 0.5;
        let edge = room.top() + file_list::FILTER_HEIGHT + (files as f32).min(max) * CONTROL;
        ui.painter().hline(room.x_range(), edge + 0.5, Stroke::new(1.0, palette(ui).edge));
        (room.with_max_y(edge), room.with_min_y(edge + 1.0))
    }
}

/// Draws a line under `rect`, and returns a `Ui` that lays out controls in it from left to right.
fn bar(ui: &mut Ui, name: &str, rect: Rect) -> Ui {
    ui.painter().hline(rect.x_range(), rect.bottom() - 0.5, palette(ui).rule());
    let builder =
        UiBuilder::new().scope_id(Id::unique(name)).max_rect(rect.shrink2(vec2(8.0, 0.0)));
    let mut bar = ui.new_child(builder.layout(Layout::left_to_right(Align::Center)));
    bar.spacing_mut().item_spacing.x = 4.0;
    bar
}

/// Allocates a bar's status area, which takes the remaining width except for `reserved`, and
/// returns its rectangle. A screen reader announces it as `name`.
fn status(ui: &mut Ui, name: &str, reserved: f32) -> Rect {
    let size = vec2((ui.available_width() - reserved).max(0.0), CONTROL);
    let (rect, response) = ui.allocate_exact_size(size, Sense::hover());
    response.widget_info(|| WidgetInfo::labeled(Role::Status, true, name));
    rect.shrink2(vec2(6.0, 0.0))
}

pub fn toolbar(
    ui: &mut Ui,
    rect: Rect,
    pane: &DiffPane,
    data: &ViewData,
    actions: &mut Vec<Action>,
) {
    let (ui, preferences) = (&mut bar(ui, "diff toolbar", rect), pane.preferences);
    let list = Button::icon(Icon::ListTree, "List the files").on(preferences.lists_files);
    button(ui, list, DiffAction::Toggle(Switch::FileList), actions);
    let label = pane.scope_label(data);
    let name = format!("Showing: {label}");
    let scope = Button::new(&label).named(&name).trailing(Icon::ChevronDown);
    let width = scope.natural_width(ui).min(rect.width() / 3.0);
    let scope = scope.width(width).show(ui);
    if scope.clicked() {
        actions.push(menu_at(scope.rect.left_bottom(), pane.scope_menu(data)));
    }

    let layouts = [(false, "Unified"), (true, "Split")];
    let has_layouts = rect.width() >= WIDTH_FOR_LAYOUTS;
    let reserved = 2.0 * (CONTROL + 4.0)
        + f32::from(has_layouts)
            * layouts
                .iter()
                .map(|(_, text)| Button::new(text).natural_width(ui) + 2.0)
                .sum::<f32>();
    let summary = pane.summary();
    let room = status(ui, &summary, reserved);
    paint_summary(ui, room, pane, &summary, data);

    if has_layouts {
        let picked = segmented(
            ui,
            layouts.map(|(is_split, text)| (is_split, text.into())),
            preferences.is_split,
        );
        if picked.is_some_and(|is_split| is_split != preferences.is_split) {
            actions.push(DiffAction::Toggle(Switch::Split).into());
        }
    }
    button(ui, Button::icon(Icon::Search, "Find in the changes"), DiffAction::Find, actions);
    let more = Button::icon(Icon::Ellipsis, "More about the diff").show(ui);
    if more.clicked() {
        actions.push(menu_at(more.rect.left_bottom(), pane.view_menu()));
    }
}

fn paint_summary(ui: &Ui, room: Rect, pane: &DiffPane, summary: &str, data: &ViewData) {
    let palette = palette(ui);
    let mut rest = Line::new(summary, Font::Small, palette.text).left(ui, room);
    rest.min.x += 10.0;
    if let Some(left) = pane.left_to_read() {
        let line = Line::new(&left, Font::Small, palette.muted);
        blocks::name(ui, rest.with_max_x(rest.left() + line.width(ui)), Role::Label, &left);
        rest = line.left(ui, rest);
        rest.min.x += 10.0;
    }
    if pane.preferences.ignores_whitespace && !pane.is_between_tasks() {
        rest = Line::new("whitespace ignored", Font::Small, palette.warning).left(ui, rest);
        rest.min.x += 10.0;
    }
    let files = pane.sections.iter().filter_map(|section| section.file.as_ref());
    let (added, deleted) =
        files.fold((0, 0), |sum, file| (sum.0 + file.insertions, sum.1 + file.deletions));
    if rest.width() > 100.0 {
        rest = controls::line_counts(ui, rest, added, deleted);
    }
    let last_turn =
        pane.shown_turn().filter(|_| pane.scope == DiffScope::Authored(AuthorFilter::LastTurn));
    let subject = pane.shown_commit().map(|listed| one_line(&listed.commit.subject));
    let subject = subject.or_else(|| last_turn.map(|turn| turn_name(&turn.id, data)));
    if let Some(subject) = subject.filter(|_| rest.width() > 40.0) {
        Line::new(&subject, Font::Small, palette.muted).left(ui, rest);
    }
}

pub fn find_bar(ui: &mut Ui, rect: Rect, search: &Search, actions: &mut Vec<Action>) {
    let (ui, id) = (&mut bar(ui, "find bar", rect), focus::id_of(FocusTarget::Find));
    if focus::has(ui, id) {
        let keys = [Key::Enter, Key::F3];
        let directions = [
            (Modifiers::NONE, DiffAction::NextMatch),
            (Modifiers::SHIFT, DiffAction::PreviousMatch),
        ];
        for (modifiers, action) in directions {
            actions.extend(
                keys.iter().any(|key| keymap::take(ui, modifiers, *key)).then(|| action.into()),
            );
        }
    }
    let is_asked_again = focus::has(ui, id) && keymap::take(ui, Modifiers::COMMAND, Key::F);
    let field = Field::new(id, "Text to find", &search.query).hint("Find in the changes");
    let typed = field.width((rect.width() - 220.0).min(320.0)).show(ui);
    if is_asked_again || typed.response.gained_focus() {
        select_all(ui, id, &search.query);
    }
    actions.extend(typed.changed_to.map(|query| DiffAction::TypeQuery(query).into()));
    if typed.response.lost_focus() && keymap::take_plain(ui, Key::Escape) {
        actions.push(DiffAction::CloseFind.into());
    }
    button(ui, Button::icon(Icon::ChevronUp, "Previous match"), DiffAction::PreviousMatch, actions);
    button(ui, Button::icon(Icon::ChevronDown, "Next match"), DiffAction::NextMatch, actions);
    let summary = search.summary();
    let room = status(ui, &summary, CONTROL + 4.0);
    Line::new(&summary, Font::Small, palette(ui).muted).left(ui, room);
    button(ui, Button::icon(Icon::X, "Stop finding"), DiffAction::CloseFind, actions);
}

/// Selects all the text of a field, so that typing replaces the last query.
fn select_all(ui: &Ui, id: Id, text: &str) {
    if let Some(mut field) = TextEdit::load_state(ui, id) {
        let all = CCursorRange::two(CCursor::new(0), CCursor::end_of_str(text));
        field.cursor.set_char_range(Some(all));
        field.store(ui, id);
    }
}

/// Draws the row that names one of two compared tasks, with its size, its tests and its flags.
fn compared_task(ui: &mut Ui, rect: Rect, task: &TaskId, side: Side, data: &ViewData) {
    let Some(task) = TaskFacts::of(&data.snapshot, task) else { return };
    let size = task.changes().map(|totals| {
        let files = counted(totals.files, "file");
        Cell::muted(format!("{files}, +{} −{}", totals.insertions, totals.deletions))
    });
    let flags = evidence::flag_counts(task.repo.flags(task.id)).into_iter();
    let flags = flags.map(|(_, words)| Cell::text(words).tone(Tone::Warning));
    let facts: Vec<_> = size.into_iter().chain(task.tests()).chain(flags).collect();
    let (name, texts) = (task.name(), facts.iter().map(|fact| Some(fact.text.clone())));
    let ui = &mut bar(ui, if side == Side::Old { "other task" } else { "this task" }, rect);
    let room = status(ui, &format!("{name}: {}", words::joined(texts, " · ")), 0.0);
    let (sign, color) =
        if side == Side::Old { ("− ", palette(ui).error) } else { ("+ ", palette(ui).success) };
    let (left, right) = room.split_left_right_at_fraction(0.3);
    let rest = Line::new(sign, Font::Code, color).left(ui, left.with_max_x(left.right() - 8.0));
    Line::new(&name, Font::Code, palette(ui).text).keeping_ends(true).left(ui, rest);
    text::facts(ui, right, &facts);
}

/// Draws the legend that says which side of a conflict belongs to which task.
pub fn conflict_sides(ui: &mut Ui, rect: Rect, pane: &DiffPane, data: &ViewData) {
    let DiffScope::Conflicts(other) = &pane.scope else { return };
    let [own, other] = [&pane.task, other].map(|task| data.name_of(&task.clone().into()));
    let ui = &mut bar(ui, "conflict sides", rect);
    let room = status(ui, &format!("{own} against {other}"), 0.0);
    let halves: [Rect; 2] = room.split_left_right_at_fraction(0.5).into();
    let sides = [("< ", own, palette(ui).warning), ("> ", other, palette(ui).accent)];
    for (half, (sign, name, color)) in halves.into_iter().zip(sides) {
        let rest = Line::new(sign, Font::Code, color).left(ui, half);
        Line::new(&name, Font::Code, palette(ui).text).left(ui, rest);
    }
}

fn hint_bar(ui: &Ui, rect: Rect, pane: &DiffPane, data: &ViewData, actions: &mut Vec<Action>) {
    // In the tree the letters jump to a row, and in a field they are text.
    if focus::has(ui, focus::id_of(FocusTarget::Tree)) {
        return hints(ui, rect, [("Enter", "Start reviewing", Action::EnterPage)], actions);
    }
    let is_typing = FIELDS.into_iter().any(|field| focus::has(ui, focus::id_of(field)));
    let keyed = pane.hints(data).into_iter().filter(|_| !is_typing).map(|(label, action)| {
        (binding_of(&action).map_or("", |binding| binding.keys), label, action.into())
    });
    hints(ui, rect, keyed, actions);
}

/// Draws a row of clickable shortcut hints, as many as fit.
pub fn hints(
    ui: &Ui,
    rect: Rect,
    hints: impl IntoIterator<Item = (&'static str, &'static str, Action)>,
    actions: &mut Vec<Action>,
) {
    let palette = palette(ui);
    ui.painter().hline(rect.x_range(), rect.top() + 0.5, palette.rule());
    let mut left = rect.left() + 4.0;
    for (keys, label, action) in hints {
        let name = format!("{label} ({keys})");
        let (keys, words) = (
            Line::new(keys, Font::Count, palette.text),
            Line::new(label, Font::Small, palette.muted),
        );
        let width = keys.width(ui) + words.width(ui) + 22.0;
        let place = Rect::from_x_y_ranges(left..=left + width, rect.top() + 1.0..=rect.bottom());
        if place.right() > rect.right() {
            break;
        }
        let response = ui.interact(place, Id::unique(("diff hint", label)), Sense::CLICK);
        response.widget_info(|| WidgetInfo::labeled(Role::Button, true, &name));
        if response.hovered() {
            ui.painter().rect_filled(place, 0.0, palette.hover);
        }
        let rest = keys.left(ui, place.with_min_x(left + 8.0));
        words.left(ui, rest.with_min_x(rest.left() + 6.0));
        actions.extend(response.clicked().then_some(action));
        left = place.right();
    }
}
