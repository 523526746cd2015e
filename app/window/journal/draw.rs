//! The Activity page: a virtualised list of events under the heading of each day.

use eframe::egui::{
    Frame, Id, Key, Margin, Rect, Role, ScrollArea, Sense, Stroke, Ui, WidgetInfo, vec2,
};
use lucide_icons::Icon;
use repobs_core::{Confidence, JournalEntry, JournalKind, StateKind, one_line};

use super::state::{Day, JournalAction, JournalPage, JournalRow};
use crate::window::shell::action::{Action, Command, FocusTarget};
use crate::window::shell::data::ViewData;
use crate::window::shell::keymap;
use crate::window::theme::{CONTROL, Font, palette};
use crate::window::widgets::button::Button;
use crate::window::widgets::content::{Mark, Tone};
use crate::window::widgets::list::{List, Row, context_menu};
use crate::window::widgets::text::Line;
use crate::window::widgets::{blocks, focus, glyph};
use crate::words;

pub const ROW: f32 = 28.0;
const MARGIN: f32 = 16.0;
const TIME: f32 = 44.0;
/// The size of the column for an event's task and details: its fraction of the row's width, and its
/// greatest width.
const PLACE: (f32, f32) = (0.52, 420.0);
const ROOM_FOR_BOTH: f32 = 240.0;

/// The Activity list's scroll position and cursor in the previous frame.
#[derive(Clone, Copy, Default)]
struct Scrolled {
    offset: f32,
    pushed_down: isize,
    cursor: Option<isize>,
}

pub fn show(ui: &mut Ui, page: &JournalPage, data: &ViewData, actions: &mut Vec<Action>) {
    header(ui, page);
    let retry = [Command::new("Retry", JournalAction::Retry.into())];
    let failure =
        page.journal.failure().map(|cause| format!("The journal is not up to date: {cause}"));
    let gaps = page.journal.answer().into_iter().flat_map(|journal| &journal.gaps);
    let alerts = failure.iter().map(|text| (Tone::Error, text, &retry[..]));
    for (tone, text, commands) in alerts.chain(gaps.map(|gap| (Tone::Warning, gap, &[][..]))) {
        let margin = Margin { top: 0, bottom: 8, ..Margin::same(16) };
        Frame::NONE.inner_margin(margin).show(ui, |ui| {
            blocks::alert(ui, tone, &repobs_core::one_line(text), commands, actions)
        });
    }
    let list = List::filling(ui, focus::id_of(FocusTarget::Centre), Role::ListBox, "Activity", ROW);
    if page.rows.is_empty() {
        return empty(ui, page, data, actions);
    }
    if list.has_focus {
        keys(ui, &list, page, actions);
    }
    show_list(ui, &list, page, data, actions);
}

fn header(ui: &mut Ui, page: &JournalPage) {
    let palette = palette(ui);
    let room = blocks::strip(ui, 44.0, Role::Heading, "Activity").shrink2(vec2(16.0, 0.0));
    let rest = Line::new("Activity", Font::Title, palette.text).left(ui, room);
    let remark = match page.news.filter(|_| !page.rows.is_empty()) {
        None => String::new(),
        Some(0) => "Nothing new since you last looked".into(),
        Some(count) => format!("{count} new since you last looked"),
    };
    blocks::name(ui, rest, Role::Label, &remark);
    Line::new(&remark, Font::Small, palette.muted).left(ui, rest.with_min_x(rest.left() + 10.0));
}

fn empty(ui: &mut Ui, page: &JournalPage, data: &ViewData, actions: &mut Vec<Action>) {
    ui.add_space((ui.available_height() / 3.0 - 60.0).max(16.0));
    match page.journal.answer() {
        _ if page.journal.is_loading() => blocks::empty_state(ui, "Reading", "", None, actions),
        Some(journal) => {
            let [since, today] = [journal.since, data.now].map(words::local_date);
            let title = format!("Nothing since {}", words::journal::day(since, today));
            let text = "Finished turns, commits, landings and new worktrees are listed here, \
                        also from while repobs was closed.";
            let earlier = Command::new("Show earlier days", JournalAction::ShowEarlier.into());
            blocks::empty_state(ui, &title, text, Some(&earlier), actions);
        }
        None => {}
    }
}

fn show_list(
    ui: &mut Ui,
    list: &List,
    page: &JournalPage,
    data: &ViewData,
    actions: &mut Vec<Action>,
) {
    let memory_id = Id::unique(("journal", page.opened));
    let before: Scrolled = ui.data(|data| data.get_temp(memory_id)).unwrap_or_default();
    let mut area = ScrollArea::vertical().id_salt(page.opened);
    if before.offset > 0.0 && before.pushed_down != page.pushed_down {
        let push = (page.pushed_down - before.pushed_down) as f32 * ROW;
        area = area.vertical_scroll_offset(before.offset + push);
    }
    let cursor = page.cursor.map(|row| row.cast_signed() - page.pushed_down);

    let output = list.scroll(ui, area, |ui, visible| {
        let rows = list.rows(ui, page.rows.len());
        if let Some(row) = page.cursor.filter(|_| cursor != before.cursor) {
            // The day's heading covers the top row, so one more row is scrolled into view.
            rows.scroll_to(ui, row, ROW, 0.0);
        }
        list.show_rows(ui, &rows, page.cursor, |row| match page.rows[row.index] {
            JournalRow::Day(_) => {}
            JournalRow::LastLook => last_look(ui, row.rect),
            JournalRow::Entry(_) | JournalRow::Earlier => {
                show_row(ui, list, row, page, data, actions)
            }
        });
        // A day's heading stays at the top until the next one pushes it out.
        let shown = rows.visible(ui);
        for (index, day) in page.days.iter().enumerate() {
            let end = page.days.get(index + 1).map_or(page.rows.len(), |next| next.row);
            if day.row < shown.end && end > shown.start {
                let top = visible.top().clamp(day.row as f32 * ROW, (end - 1) as f32 * ROW);
                day_heading(ui, rows.rect(0).translate(vec2(0.0, top)), day, data, actions);
            }
        }
        visible.top()
    });
    let now = Scrolled { offset: output.inner, pushed_down: page.pushed_down, cursor };
    ui.data_mut(|data| data.insert_temp(memory_id, now));
}

fn keys(ui: &Ui, list: &List, page: &JournalPage, actions: &mut Vec<Action>) {
    let is_stop =
        |row: &usize| matches!(page.rows[*row], JournalRow::Entry(_) | JournalRow::Earlier);
    let moved = list.take_movement(ui, page.cursor, page.rows.len());
    let starts = page.cursor.is_none() && focus::is_keyboard_in_use(ui);
    if let Some(to) = moved.or(starts.then_some(0)) {
        let (mut up, mut down) = ((0..=to).rev(), to..page.rows.len());
        let is_upward = page.cursor.is_some_and(|from| to < from);
        let stop = up.find(is_stop).filter(|_| is_upward).or_else(|| down.find(is_stop));
        actions.extend(stop.map(|row| JournalAction::MoveTo(row).into()));
    }
    let Some(row) = page.cursor else { return };
    if keymap::take_plain(ui, Key::Enter) || keymap::take_plain(ui, Key::Space) {
        actions.extend(page.opening(row).map(|command| command.action));
    } else {
        let at = ui.read_response(row_id(row)).map(|own| own.rect.center_bottom());
        actions.extend(list.take_row_keys(ui, at, || page.menu(row)));
    }
}

pub fn row_id(row: usize) -> Id {
    Id::unique(("journal row", row))
}

/// Draws the row of an event, or the last row, which loads earlier days.
pub fn show_row(
    ui: &Ui,
    list: &List,
    place: Row,
    page: &JournalPage,
    data: &ViewData,
    actions: &mut Vec<Action>,
) {
    let Row { index: row, rect, is_cursor, .. } = place;
    let entry = page.entry_at(row);
    let name = || match entry {
        Some(entry) => event_name(entry, data),
        None => earlier_text(page, data).join(", "),
    };
    let response = list.row(ui, place, row_id(row), name);
    let room = rect.shrink2(vec2(MARGIN, 0.0));
    let mut is_cut = false;
    match entry {
        Some(entry) => is_cut = event(ui, room, entry, data),
        None => earlier(ui, room, page, data),
    }

    if response.clicked() || response.secondary_clicked() {
        actions.extend([JournalAction::MoveTo(row).into(), Action::Focus(FocusTarget::Centre)]);
    }
    if response.double_clicked() || (response.clicked() && entry.is_none()) {
        actions.extend(page.opening(row).map(|command| command.action));
    }
    actions.extend(context_menu(&response, || page.menu(row)));
    if let Some(open) = page.opening(row).filter(|_| is_cursor && entry.is_some()) {
        let button = Button::icon(Icon::ArrowRight, &open.label).without_tab_stop();
        let place =
            Rect::from_center_size(room.right_center() - vec2(4.0, 0.0), vec2(CONTROL, CONTROL));
        if button.show_at(ui, place, row_id(row).with("open")).clicked() {
            actions.push(open.action);
        }
    }
    if is_cut {
        response.on_hover_text(name());
    }
}

/// The whole of an event in words, for screen readers and tooltips.
fn event_name(entry: &JournalEntry, data: &ViewData) -> String {
    let parts = [
        Some(format!("{}: {}", words::journal::kind(entry.kind), entry.text)),
        words::journal::place(entry, &data.snapshot),
        words::journal::detail(entry),
        Some(words::local_time(entry.at, "%H:%M")),
    ];
    words::joined(parts, ", ")
}

/// Paints an event, and returns whether some of its text did not fit.
fn event(ui: &Ui, room: Rect, entry: &JournalEntry, data: &ViewData) -> bool {
    let (palette, time) = (palette(ui), words::local_time(entry.at, "%H:%M"));
    let detail = words::journal::detail(entry);
    Line::new(&time, Font::Count, palette.muted).left(ui, room);
    let centre = room.left_center() + vec2(TIME + glyph::SIZE / 2.0, 0.0);
    match entry.kind {
        JournalKind::SessionError => {
            glyph::paint(ui, centre, Mark::State(StateKind::Error, Confidence::Direct));
        }
        JournalKind::Landed => glyph::paint(ui, centre, Mark::Merge),
        JournalKind::TurnFinished => glyph::icon(ui, centre, Icon::CircleCheck, palette.neutral),
        JournalKind::Commit => glyph::icon(ui, centre, Icon::GitCommitHorizontal, palette.muted),
        JournalKind::WorktreeAdded => glyph::icon(ui, centre, Icon::FolderPlus, palette.muted),
    }

    let room = room.with_min_x(centre.x + glyph::SIZE).with_max_x(room.right() - CONTROL + 4.0);
    let place_width = (room.width() * PLACE.0).min(PLACE.1);
    let (for_text, rest) = room.split_left_right_at_x(room.right() - place_width);
    let (font, color) = match (entry.failure, &entry.commit) {
        (Some(_), _) => (Font::Small, palette.error),
        (None, Some(_)) => (Font::Count, palette.muted),
        (None, None) => (Font::Small, palette.muted),
    };
    let mut is_cut = false;
    let mut paint = |line: Line, room: Rect| {
        is_cut |= line.width(ui) > room.width();
        line.left(ui, room)
    };
    let for_text = for_text.with_max_x(for_text.right() - 12.0);
    let ends_in_name = entry.kind == JournalKind::WorktreeAdded;
    paint(Line::new(&entry.text, Font::Body, palette.text).keeping_ends(ends_in_name), for_text);
    let rest = Line::new(detail.as_deref().unwrap_or(""), font, color).right(ui, rest);
    let mut rest = rest.with_max_x(rest.right() - 12.0);
    // The repository's name is left out if there is only one, or if it would crowd out the task's.
    let names_both = data.snapshot.repositories.len() > 1 && place_width >= ROOM_FOR_BOTH;
    let repo = entry.repository.and_then(|id| data.snapshot.repository(id));
    let task = words::journal::task(entry, &data.snapshot);
    if let Some(repo) = repo.filter(|_| names_both || task.is_none()) {
        let name = one_line(&repo.name);
        let half = rest.with_max_x(rest.center().x);
        rest.min.x = paint(Line::new(&name, Font::Small, palette.muted), half).left();
        if task.is_some() {
            rest = paint(Line::new(" · ", Font::Small, palette.muted), rest);
        }
    }
    let task = task.unwrap_or_default();
    paint(Line::new(&task, Font::Small, palette.muted).keeping_ends(true), rest);

    is_cut
}

/// The label and the remark of the last row, which loads earlier days.
fn earlier_text(page: &JournalPage, data: &ViewData) -> [String; 2] {
    let label =
        if page.journal.is_loading() { "Reading earlier days" } else { "Show earlier days" };
    let since = page.journal.answer().map_or(data.now, |journal| journal.since);
    let [since, today] = [since, data.now].map(words::local_date);
    [label.into(), format!("Listed from {}", words::journal::day(since, today))]
}

fn earlier(ui: &Ui, room: Rect, page: &JournalPage, data: &ViewData) {
    let palette = palette(ui);
    let [label, remark] = earlier_text(page, data);
    let color = if page.journal.is_loading() { palette.muted } else { palette.accent };
    let rest = Line::new(&label, Font::Body, color).left(ui, room);
    Line::new(&remark, Font::Small, palette.muted).left(ui, rest.with_min_x(rest.left() + 10.0));
}

pub fn day_heading(ui: &Ui, rect: Rect, day: &Day, data: &ViewData, actions: &mut Vec<Action>) {
    let (palette, id) = (palette(ui), Id::unique(("journal day", day.date)));
    let title = words::journal::day(day.date, words::local_date(data.now));
    // The heading takes clicks, so that none reaches a row that has scrolled under it.
    let name = [title.as_str(), &day.tally].join(", ");
    let name = name.trim_end_matches(", ");
    ui.interact(rect, id, Sense::CLICK)
        .widget_info(|| WidgetInfo::labeled(Role::Heading, true, name));
    ui.painter().rect_filled(rect, 0.0, palette.raised);
    for y in [rect.top() + 0.5, rect.bottom() - 0.5] {
        ui.painter().hline(rect.x_range(), y, palette.rule());
    }
    let name = format!("Copy stand-up summary: {title}");
    let button = Button::new("Copy stand-up").named(&name).leading(Icon::Copy).quiet();
    let size = vec2(button.natural_width(ui), CONTROL);
    let place = Rect::from_min_size(rect.right_center() - vec2(size.x + 12.0, CONTROL / 2.0), size);
    if button.without_tab_stop().without_tooltip().show_at(ui, place, id.with("copy")).clicked() {
        actions.push(JournalAction::CopyDay(day.date).into());
    }
    let room = rect.with_min_x(rect.left() + MARGIN).with_max_x(place.left() - 8.0);
    let rest = Line::new(&title, Font::Header, palette.text).left(ui, room);
    Line::new(&day.tally, Font::Small, palette.muted).left(ui, rest.with_min_x(rest.left() + 10.0));
}

pub fn last_look(ui: &Ui, rect: Rect) {
    const LABEL: &str = "New since you last looked";
    let (accent, room) = (palette(ui).accent, rect.shrink2(vec2(MARGIN, 0.0)));
    blocks::name(ui, rect, Role::Label, LABEL);
    glyph::icon(ui, room.left_center() + vec2(6.0, 0.0), Icon::ArrowUp, accent);
    let rest = Line::new(LABEL, Font::Small, accent).left(ui, room.with_min_x(room.left() + 18.0));
    let y = rect.center().y.round() + 0.5;
    ui.painter().hline(rest.left() + 10.0..=rest.right(), y, Stroke::new(1.0, accent));
}
