//! Draws the Sessions tab: the timeline, the selected session's status, and its turns.

use eframe::egui::{Frame, Id, Key, Margin, Rect, Role, ScrollArea, Sense, Ui, vec2};

use super::draw_timeline;
use super::state::{SessionsAction, SessionsPane};
use super::status::{Quote, SessionStatus, StatusLine};
use super::turns::{RowKey, TurnRow, Turns};
use crate::window::dialogs::state::{Dialog, SettingsPage};
use crate::window::shell::action::Action;
use crate::window::shell::data::ViewData;
use crate::window::shell::keymap;
use crate::window::theme::{CONTROL, Font, palette};
use crate::window::widgets::blocks::{labelled, meter};
use crate::window::widgets::button::Button;
use crate::window::widgets::content::Tone;
use crate::window::widgets::list::{List, context_menu};
use crate::window::widgets::text::{Line, paragraph};
use crate::window::widgets::{blocks, focus, glyph, text};

const ROW: f32 = CONTROL;
const PADDING: f32 = 8.0;
const TIME_WIDTH: f32 = 88.0;
const OUTCOME_WIDTH: f32 = 104.0;

pub fn show(ui: &mut Ui, pane: &SessionsPane, data: &ViewData, actions: &mut Vec<Action>) {
    let place = data.task_of(&data.state.selection);
    ScrollArea::vertical().id_salt(("sessions", place)).auto_shrink(false).show(ui, |ui| {
        draw_timeline::show(ui, pane, data, actions);
        Frame::NONE.inner_margin(Margin::symmetric(16, 12)).show(ui, |ui| {
            ui.set_width(ui.available_width());
            let Some(present) = &pane.present else {
                ui.add_space(ui.available_height() / 4.0);
                let text = "Start an agent in this worktree, and its turns appear here. Settings lists \
                            the agents whose logs are read.";
                return blocks::empty_state(ui, "No session in any log", text, None, actions);
            };
            show_status(ui, present, data, actions);
            ui.add_space(12.0);
            for failure in pane.failure().iter().chain(&pane.turns.failure) {
                blocks::alert(ui, Tone::Error, failure, &[], actions);
                ui.add_space(8.0);
            }
            show_turns(ui, &pane.turns, pane.jumps, actions);
        });
    });
}

pub fn show_status(
    ui: &mut Ui,
    present: &SessionStatus,
    data: &ViewData,
    actions: &mut Vec<Action>,
) {
    blocks::section(ui, &present.title, &present.remark);
    for fact in &present.facts {
        labelled(ui, fact.label, |ui| show_fact(ui, fact));
    }
    for quote in &present.quotes {
        labelled(ui, quote.label, |ui| show_quote(ui, quote));
    }
    if !data.snapshot.settings.excerpts {
        labelled(ui, "Prompts", |ui| {
            ui.horizontal(|ui| {
                paragraph(ui, "Off", Font::Body, palette(ui).muted);
                let button =
                    Button::new("Settings…").named("Show prompts and replies in Settings").quiet();
                if button.color(palette(ui).accent).show(ui).clicked() {
                    actions.push(Action::Open(Dialog::Settings(SettingsPage::Agents)));
                }
            });
        });
    }
}

fn show_fact(ui: &mut Ui, StatusLine { label, value, meter: share }: &StatusLine) {
    let mut rect = blocks::strip(ui, CONTROL, Role::Label, &format!("{label}: {}", value.text));
    if let Some((share, tone)) = share {
        rect = meter(ui, rect, *share, *tone);
    }
    text::cell(ui, rect, value, false);
}

#[expect(clippy::disallowed_methods, reason = "the Sessions tab shows excerpts")]
fn show_quote(ui: &mut Ui, quote: &Quote) {
    let font = if quote.is_code { Font::Code } else { Font::Body };
    Frame::NONE
        .inner_margin(Margin::symmetric(0, 3))
        .show(ui, |ui| paragraph(ui, quote.excerpt.reveal(), font, palette(ui).text));
}

pub fn show_turns(ui: &mut Ui, turns: &Turns, jumps: u64, actions: &mut Vec<Action>) {
    let (id, palette) = (Id::unique("turns"), palette(ui));
    let room = blocks::section(ui, "Turns", &turns.remark);
    if !turns.remark.is_empty() {
        blocks::name(ui, room, Role::Label, &turns.remark);
    }
    ui.painter().hline(ui.max_rect().x_range(), ui.cursor().top() - 0.5, palette.rule());
    if turns.rows.is_empty() {
        ui.add_space(5.0);
        paragraph(ui, turns.when_empty, Font::Body, palette.muted);
        return;
    }
    let size = vec2(ui.available_width(), ROW * turns.rows.len() as f32);
    let (body, _) = ui.allocate_exact_size(size, Sense::hover());
    let list = List::at(ui, body, id, Role::List, "Turns", ROW);
    let rows = list.rows_in_place(turns.rows.len());

    let mut cursor = turns.cursor.or(list.has_focus.then_some(0));
    let mut has_moved = list.gained_focus && focus::is_keyboard_in_use(ui);
    has_moved |= list.has_moved(ui, jumps) && jumps > 0;
    if list.has_focus {
        if let Some(index) = list.take_movement(ui, cursor, turns.rows.len()) {
            actions.push(SessionsAction::MoveTo(turns.rows[index].key.clone()).into());
            cursor = Some(index);
            has_moved = true;
        }
        if let Some(index) = cursor {
            actions.extend(keys(ui, &list, &turns.rows[index], rows.rect(index)));
        }
    }
    if let Some(index) = cursor.filter(|_| has_moved) {
        rows.scroll_to(ui, index, ROW, ROW);
    }

    list.show_rows(ui, &rows, cursor, |place| {
        let row = &turns.rows[place.index];
        if matches!(row.key, RowKey::Session(_)) {
            ui.painter().rect_filled(place.rect, 0.0, palette.raised);
        }
        let response = list.row(ui, place, id.with(place.index), || row.accessible_name());
        paint_turn(ui, row, place.rect, place.index > 0);
        if response.clicked() || response.secondary_clicked() {
            actions.push(SessionsAction::MoveTo(row.key.clone()).into());
            list.request_focus(ui);
        }
        // One click only selects a file, since opening it leaves this tab.
        if response.double_clicked() || (response.clicked() && !row.label.is_code) {
            actions.extend(main_action(row));
        } else if !row.commands.is_empty() {
            actions.extend(context_menu(&response, || row.commands.clone()));
        }
    });
    ui.painter().hline(body.x_range(), body.bottom() - 0.5, palette.rule());
    ui.add_space(6.0);
    paragraph(ui, "Files that a command changed are not listed.", Font::Small, palette.muted);
}

fn main_action(row: &TurnRow) -> Option<Action> {
    row.commands
        .first()
        .filter(|command| command.key.is_none())
        .map(|command| command.action.clone())
}

fn keys(ui: &Ui, list: &List, row: &TurnRow, rect: Rect) -> Option<Action> {
    if keymap::take_plain(ui, Key::Enter) {
        return main_action(row);
    }
    if row.commands.is_empty() {
        return None;
    }
    let at = rect.left_bottom() + vec2(TIME_WIDTH, 0.0);
    list.take_row_keys(ui, Some(at), || row.commands.clone())
}

fn paint_turn(ui: &Ui, row: &TurnRow, rect: Rect, follows_another: bool) {
    let (palette, inner) = (palette(ui), rect.shrink2(vec2(PADDING, 0.0)));
    let after_time = inner.with_min_x(inner.left() + TIME_WIDTH);
    let detail = Line::new(&row.detail, Font::Small, palette.muted);
    if follows_another && !matches!(row.key, RowKey::File(..) | RowKey::Fact(..)) {
        ui.painter().hline(rect.x_range(), rect.top() - 0.5, palette.rule());
    }
    match row.key {
        RowKey::Session(_) => {
            let rest = Line::new(&row.label.text, Font::Header, palette.text).left(ui, inner);
            detail.left(ui, rest.with_min_x(rest.left() + PADDING));
        }
        RowKey::Turn(_) => {
            Line::new(&row.time, Font::Count, palette.muted).left(ui, inner);
            let rest = Line::new(&row.length, Font::Count, palette.text).right(ui, after_time);
            let rest = text::mark(ui, rest.with_max_x(rest.right() - PADDING), row.label.mark);
            let rest =
                Line::new(&row.label.text, Font::Body, palette.tone(row.label.tone)).left(ui, rest);
            detail.left(
                ui,
                rest.with_min_x((rest.left() + PADDING).max(after_time.left() + OUTCOME_WIDTH)),
            );
        }
        RowKey::Fact(..) => {
            let room = after_time.with_min_x(after_time.left() + glyph::SIZE + 6.0);
            let rest = text::mark(ui, room, row.label.mark);
            let rest =
                Line::new(&row.label.text, Font::Body, palette.tone(row.label.tone)).left(ui, rest);
            detail.left(ui, rest.with_min_x(rest.left() + PADDING));
        }
        RowKey::File(..) => {
            text::cell(
                ui,
                after_time.with_min_x(after_time.left() + glyph::SIZE + 6.0),
                &row.label,
                false,
            );
        }
    }
}
