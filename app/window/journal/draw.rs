//! The Activity page: a virtualised list of events under the heading of each day.

use eframe::egui::{Frame, Id, Key, Margin, Rect, Role, ScrollArea, Ui, UiBuilder, vec2};

use super::draw_row;
use super::draw_row::HEIGHT;
use super::state::{JournalPage, JournalRow};
use crate::window::shell::action::{Action, Command, Dialog};
use crate::window::shell::data::World;
use crate::window::shell::effect::Place;
use crate::window::shell::keymap;
use crate::window::shell::pane_actions::JournalAction;
use crate::window::theme::{Font, palette};
use crate::window::widgets::content::Tone;
use crate::window::widgets::text::Line;
use crate::window::widgets::{blocks, focus};
use crate::words;

/// What the list remembers from one frame to the next.
#[derive(Clone, Copy, Default)]
struct Scrolled {
    offset: f32,
    pushed_down: isize,
    cursor: Option<isize>,
}

pub fn show(ui: &mut Ui, page: &JournalPage, world: &World, actions: &mut Vec<Action>) {
    header(ui, page);
    let retry = [Command::new("Retry", JournalAction::Retry.into())];
    let failure =
        page.failure.as_ref().map(|cause| format!("The journal is not up to date: {cause}"));
    let gaps = page.journal.iter().flat_map(|journal| &journal.gaps);
    let alerts = failure.iter().map(|text| (Tone::Error, text, &retry[..]));
    for (tone, text, commands) in alerts.chain(gaps.map(|gap| (Tone::Warning, gap, &[][..]))) {
        let margin = Margin { top: 0, bottom: 8, ..Margin::same(16) };
        Frame::NONE.inner_margin(margin).show(ui, |ui| {
            blocks::alert(ui, tone, &repobs_core::one_line(text), commands, actions)
        });
    }
    let (view, id) = (ui.available_rect_before_wrap(), focus::id_of(Place::Centre));
    focus::stop(ui, view, id, Role::ListBox, "Activity");
    if page.rows.is_empty() {
        return empty(ui, page, world, actions);
    }
    if focus::has(ui, id) {
        keys(ui, page, (view.height() / HEIGHT) as usize, actions);
    }
    ui.scope_builder(UiBuilder::new().accessibility_parent(id), |ui| {
        list(ui, page, world, actions)
    });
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

fn empty(ui: &mut Ui, page: &JournalPage, world: &World, actions: &mut Vec<Action>) {
    ui.add_space((ui.available_height() / 3.0 - 60.0).max(16.0));
    match &page.journal {
        _ if page.is_reading => blocks::empty_state(ui, "Reading", "", None, actions),
        Some(journal) => {
            let [since, today] = [journal.since, world.now].map(words::local_date);
            let title = format!("Nothing since {}", words::journal::day(since, today));
            let text = "Finished turns, commits, landings and new worktrees are listed here, \
                        also from while repobs was closed.";
            let earlier = Command::new("Show earlier days", JournalAction::ShowEarlier.into());
            blocks::empty_state(ui, &title, text, Some(&earlier), actions);
        }
        None => {}
    }
}

fn list(ui: &mut Ui, page: &JournalPage, world: &World, actions: &mut Vec<Action>) {
    let (list_id, memory_id) = (focus::id_of(Place::Centre), Id::unique(("journal", page.opened)));
    let before: Scrolled = ui.data(|data| data.get_temp(memory_id)).unwrap_or_default();
    let mut area = ScrollArea::vertical().id_salt(page.opened).auto_shrink(false);
    if before.offset > 0.0 && before.pushed_down != page.pushed_down {
        let push = (page.pushed_down - before.pushed_down) as f32 * HEIGHT;
        area = area.vertical_scroll_offset(before.offset + push);
    }
    let cursor = page.cursor.map(|row| row.cast_signed() - page.pushed_down);

    let output = area.show_viewport(ui, |ui, visible| {
        let size = vec2(ui.available_width(), page.rows.len() as f32 * HEIGHT);
        let (_, whole) = ui.allocate_space(size);
        let band = |top: f32| Rect::from_min_size(whole.min + vec2(0.0, top), vec2(size.x, HEIGHT));
        let top_of = |row: usize| row as f32 * HEIGHT;
        if let Some(row) = page.cursor.filter(|_| cursor != before.cursor) {
            // The row above is taken in, as the day's heading covers it.
            ui.scroll_to_rect(band(top_of(row) - HEIGHT).union(band(top_of(row))), None);
        }
        let first = (visible.top().max(0.0) / HEIGHT) as usize;
        let shown = first..((visible.bottom() / HEIGHT) as usize + 1).min(page.rows.len());
        for row in shown.clone() {
            let rect = band(top_of(row));
            let response = match page.rows[row] {
                JournalRow::Day(_) => continue,
                JournalRow::LastLook => {
                    draw_row::last_look(ui, rect);
                    continue;
                }
                _ => draw_row::show(ui, rect, row, page, world, actions),
            };
            if page.cursor == Some(row) && focus::has(ui, list_id) {
                focus::announce_row(ui, list_id, response.id);
                focus::ring(ui, rect);
            }
        }
        // A day's heading stays at the top until the next one pushes it out.
        for (index, day) in page.days.iter().enumerate() {
            let end = page.days.get(index + 1).map_or(page.rows.len(), |next| next.row);
            if day.row < shown.end && end > shown.start {
                let top = visible.top().clamp(top_of(day.row), top_of(end - 1));
                draw_row::day(ui, band(top), day, world, actions);
            }
        }
        visible.top()
    });
    let now = Scrolled { offset: output.inner, pushed_down: page.pushed_down, cursor };
    ui.data_mut(|data| data.insert_temp(memory_id, now));
}

fn keys(ui: &Ui, page: &JournalPage, screen: usize, actions: &mut Vec<Action>) {
    let is_stop =
        |row: &usize| matches!(page.rows[*row], JournalRow::Entry(_) | JournalRow::Earlier);
    let moved = keymap::take_movement(ui, page.cursor, page.rows.len(), screen);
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
    } else if keymap::take_menu_key(ui) {
        let own = ui.read_response(draw_row::id_of(row));
        let at = own.map(|own| own.rect.center_bottom().into());
        actions.push(Action::Open(Dialog::Menu { commands: page.menu(row), at }));
    } else {
        actions.extend(keymap::take_command(ui, || page.menu(row)));
    }
}
