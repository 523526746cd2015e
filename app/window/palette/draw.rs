//! Draws the palette: a text field, and under it the commands and places that match the typed
//! words.

use eframe::egui::{Frame, Id, Key, Margin, Rect, Role, ScrollArea, Ui, vec2};
use repobs_core::one_line;

use super::state::{Choice, CommandPalette, PaletteAction, PaletteMode};
use crate::window::shell::action::Action;
use crate::window::shell::keymap;
use crate::window::theme::{Font, palette};
use crate::window::widgets::field::Field;
use crate::window::widgets::list::List;
use crate::window::widgets::text::Line;
use crate::window::widgets::{blocks, glyph, text};

const ROW: f32 = 28.0;
const ROWS: usize = 12;

pub fn show(ui: &mut Ui, state: &CommandPalette, actions: &mut Vec<Action>) {
    let id = Id::unique("palette");
    let moved = take_step(ui, state);
    let (name, hint) = if state.mode == PaletteMode::Files {
        ("Open a file", "Type some letters of a file's name, and :12 for a line")
    } else {
        ("Search or run a command", "Search tasks, sessions, notes and files, or run a command")
    };
    let field = Field::new(id, name, &state.query).hint(hint);
    let typed = Frame::NONE.inner_margin(Margin::same(8)).show(ui, |ui| field.show(ui)).inner;
    if !typed.is_submitted && !typed.response.has_focus() {
        typed.response.request_focus();
    }
    let is_retyped = typed.changed_to.is_some();
    actions.extend(moved.map(|place| Action::Palette(PaletteAction::MoveTo(place))));
    actions.extend(typed.changed_to.map(|text| Action::Palette(PaletteAction::Type(text))));
    actions.extend(typed.is_submitted.then_some(Action::Palette(PaletteAction::Choose)));

    let height = ROW * state.choices.len().min(ROWS) as f32;
    let area =
        ScrollArea::vertical().max_height(height).min_scrolled_height(height).auto_shrink(false);
    let area = if is_retyped { area.vertical_scroll_offset(0.0) } else { area };
    let list = List::under_field(ui, id, ROW);
    area.show(ui, |ui| {
        let rows = list.rows(ui, state.choices.len());
        if let Some(index) = moved {
            rows.scroll_to(ui, index, 0.0, 0.0);
        }
        list.show_rows(ui, &rows, Some(state.cursor), |place| {
            let choice = &state.choices[place.index];
            let response = list.row(ui, place, id.with(place.index), || {
                let key = keymap::label(ui, choice.command.key);
                let parts = [choice.command.label.clone(), choice.remark.clone(), key];
                crate::words::joined(parts.map(Some), ", ")
            });
            row(ui, place.rect.shrink2(vec2(12.0, 0.0)), choice, state.query.trim());
            actions.extend(response.clicked().then(|| choice.command.action.clone()));
        });
    });
    let said = match (state.is_searching(), state.choices.is_empty()) {
        _ if let Some(failure) = state.failure() => one_line(failure),
        (_, true) if state.is_listing_files() => "Listing the files".into(),
        (true, _) => "Searching changed files and commits".into(),
        (false, true) => format!("Nothing matches “{}”", one_line(state.query.trim())),
        (false, false) => "Up and Down choose, Enter goes, Esc closes".into(),
    };
    let rect = blocks::strip(ui, ROW, Role::Status, &said);
    ui.painter().hline(rect.x_range(), rect.top() + 0.5, palette(ui).rule());
    Line::new(&said, Font::Small, palette(ui).muted).left(ui, rect.shrink2(vec2(14.0, 0.0)));
}

/// Consumes the arrow and page keys, and returns the choice that they move to. Home and End are
/// left to the text field.
fn take_step(ui: &Ui, state: &CommandPalette) -> Option<usize> {
    let page = ROWS.cast_signed();
    let steps =
        [(Key::ArrowDown, 1), (Key::ArrowUp, -1), (Key::PageDown, page), (Key::PageUp, -page)];
    let (_, step) = steps.into_iter().find(|(key, _)| keymap::take_plain(ui, *key))?;
    Some(state.cursor.saturating_add_signed(step).min(state.choices.len().checked_sub(1)?))
}

fn row(ui: &Ui, rect: Rect, choice: &Choice, query: &str) {
    let palette = palette(ui);
    text::mark(ui, rect, choice.mark);
    let room = rect.with_min_x(rect.left() + glyph::SIZE + 6.0);
    let room = Line::new(&keymap::label(ui, choice.command.key), Font::Count, palette.muted)
        .right(ui, room);
    let first_word = query.split_whitespace().next().unwrap_or_default();
    let rest = Line::new(&choice.command.label, Font::Body, palette.text)
        .underlining(first_word)
        .left(ui, room);
    if rest.width() > 48.0 {
        Line::new(&choice.remark, Font::Small, palette.muted)
            .left(ui, rest.with_min_x(rest.left() + 10.0));
    }
}
