//! The rows of the Activity page: an event, a day's heading, and the line of the last look.

use eframe::egui::{Id, Rect, Response, Role, Sense, Stroke, Ui, WidgetInfo, vec2};
use lucide_icons::Icon;
use repobs_core::{Confidence, JournalEntry, JournalKind, StateKind, one_line};

use super::state::{Day, JournalPage};
use crate::window::shell::action::{Action, Dialog};
use crate::window::shell::data::World;
use crate::window::shell::effect::Place;
use crate::window::shell::pane_actions::JournalAction;
use crate::window::theme::{CONTROL, Font, palette};
use crate::window::widgets::button::Button;
use crate::window::widgets::content::Mark;
use crate::window::widgets::text::Line;
use crate::window::widgets::{blocks, glyph};
use crate::words;

pub const HEIGHT: f32 = 28.0;
const MARGIN: f32 = 16.0;
const TIME: f32 = 44.0;
/// The share of a row that gives the task and the details, and its greatest width.
const PLACE: (f32, f32) = (0.52, 420.0);
const ROOM_FOR_BOTH: f32 = 240.0;

pub fn id_of(row: usize) -> Id {
    Id::unique(("journal row", row))
}

/// An event, or the last row, which reads earlier days.
pub fn show(
    ui: &Ui,
    rect: Rect,
    row: usize,
    page: &JournalPage,
    world: &World,
    actions: &mut Vec<Action>,
) -> Response {
    let (entry, is_cursor) = (page.entry_at(row), page.cursor == Some(row));
    let response = ui.interact(rect, id_of(row), Sense::CLICK);
    blocks::highlight(ui, rect, is_cursor, response.hovered());
    let room = rect.shrink2(vec2(MARGIN, 0.0));
    let (spoken, is_cut) = match entry {
        Some(entry) => event(ui, room, entry, world),
        None => (earlier(ui, room, page, world), false),
    };
    response.widget_info(|| WidgetInfo::selected(Role::ListBoxOption, true, is_cursor, &spoken));

    if response.clicked() || response.secondary_clicked() {
        actions.extend([JournalAction::MoveTo(row).into(), Action::Focus(Place::Centre)]);
    }
    if response.double_clicked() || (response.clicked() && entry.is_none()) {
        actions.extend(page.opening(row).map(|command| command.action));
    }
    if let Some(at) = response.interact_pointer_pos().filter(|_| response.secondary_clicked()) {
        let commands = page.menu(row);
        actions.push(Action::Open(Dialog::Menu { commands, at: Some(at.into()) }));
    }
    if let Some(open) = page.opening(row).filter(|_| is_cursor && entry.is_some()) {
        let button = Button::icon(Icon::ArrowRight, &open.label).without_tab_stop();
        let place =
            Rect::from_center_size(room.right_center() - vec2(4.0, 0.0), vec2(CONTROL, CONTROL));
        if button.show_at(ui, place, id_of(row).with("open")).clicked() {
            actions.push(open.action);
        }
    }
    if is_cut { response.on_hover_text(spoken) } else { response }
}

/// Returns it in full words, and whether some of it did not fit.
fn event(ui: &Ui, room: Rect, entry: &JournalEntry, world: &World) -> (String, bool) {
    let (palette, time) = (palette(ui), words::local_time(entry.at, "%H:%M"));
    let place = words::journal::place(entry, &world.snapshot);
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
        _ => glyph::icon(ui, centre, Icon::FolderPlus, palette.muted),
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
    // With one repository, or little room, its name would only push out the task's.
    let names_both = world.snapshot.repositories.len() > 1 && place_width >= ROOM_FOR_BOTH;
    let repo = entry.repository.and_then(|id| world.snapshot.repository(id));
    let task = words::journal::task(entry, &world.snapshot);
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

    let what = format!("{}: {}", words::journal::kind(entry.kind), entry.text);
    (words::joined([Some(what), place, detail, Some(time)], ", "), is_cut)
}

fn earlier(ui: &Ui, room: Rect, page: &JournalPage, world: &World) -> String {
    let palette = palette(ui);
    let (label, color) = match page.is_reading {
        true => ("Reading earlier days", palette.muted),
        false => ("Show earlier days", palette.accent),
    };
    let rest = Line::new(label, Font::Body, color).left(ui, room);
    let since = page.journal.as_ref().map_or(world.now, |journal| journal.since);
    let [since, today] = [since, world.now].map(words::local_date);
    let remark = format!("Listed from {}", words::journal::day(since, today));
    Line::new(&remark, Font::Small, palette.muted).left(ui, rest.with_min_x(rest.left() + 10.0));
    format!("{label}, {remark}")
}

pub fn day(ui: &Ui, rect: Rect, day: &Day, world: &World, actions: &mut Vec<Action>) {
    let (palette, id) = (palette(ui), Id::unique(("journal day", day.date)));
    let title = words::journal::day(day.date, words::local_date(world.now));
    // It takes the clicks, so that none reaches a row that has scrolled under it.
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
