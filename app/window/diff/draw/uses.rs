//! Draws the list of a word's uses under the diff.

use eframe::egui::{Id, Key, Modifiers, Rect, ScrollArea, Stroke, Ui, UiBuilder, vec2};
use lucide_icons::Icon;

use super::controls::button;
use super::{BAR_HEIGHT, bar, select_all, status};
use crate::window::diff::action::DiffAction;
use crate::window::diff::glyphs::spelled_out;
use crate::window::diff::uses::{UsesAction, UsesPanel};
use crate::window::shell::action::{Action, FocusTarget};
use crate::window::shell::keymap;
use crate::window::theme::{CONTROL, Font, palette};
use crate::window::widgets::button::Button;
use crate::window::widgets::field::Field;
use crate::window::widgets::focus;
use crate::window::widgets::list::List;
use crate::window::widgets::text::Line;

const ROW: f32 = 22.0;
const ROWS: usize = 6;
pub const HEIGHT: f32 = BAR_HEIGHT + ROWS as f32 * ROW;

pub fn show(ui: &mut Ui, rect: Rect, panel: &UsesPanel, actions: &mut Vec<Action>) {
    let (palette, id) = (palette(ui), focus::id_of(FocusTarget::Uses));
    let (head, body) = rect.split_top_bottom_at_y(rect.top() + BAR_HEIGHT);
    ui.painter().rect_filled(head, 0.0, palette.raised);
    ui.painter().hline(rect.x_range(), rect.top() + 0.5, Stroke::new(1.0, palette.edge));
    let mut own = Vec::from_iter(focus::has(ui, id).then(|| take_keys(ui, panel)).flatten());

    let head = &mut bar(ui, "uses bar", head);
    let field = Field::new(id, "Word to find", &panel.word).hint("Find a word in every file");
    let typed = field.width((rect.width() / 3.0).min(280.0)).show(head);
    if typed.response.gained_focus() {
        select_all(head, id, &panel.word);
    }
    own.extend(typed.changed_to.map(UsesAction::Type));
    if typed.is_submitted {
        own.extend(panel.cursor.is_none().then_some(UsesAction::Peek(0)));
        own.push(UsesAction::Stay);
    } else if typed.response.lost_focus() && keymap::take_plain(head, Key::Escape) {
        own.push(UsesAction::Leave);
    }
    let summary = panel.summary();
    let room = status(head, &summary, CONTROL + 4.0);
    let rest = Line::new(&summary, Font::Small, palette.text).left(head, room);
    let keys =
        Line::new("Up and Down show each, Enter stays, Esc returns", Font::Small, palette.muted);
    if keys.width(head) + 12.0 < rest.width() {
        keys.right(head, rest);
    }
    let close = Button::icon(Icon::X, "Close the list of uses");
    button(head, close, DiffAction::Uses(UsesAction::Stay), actions);

    let ui = &mut ui.new_child(UiBuilder::new().scope_id(Id::unique("uses")).max_rect(body));
    ui.shrink_clip_rect(body);
    let (list, uses) = (List::under_field(ui, id, ROW), panel.uses());
    let has_moved = list.has_moved(ui, panel.cursor);
    ScrollArea::vertical().auto_shrink(false).min_scrolled_height(0.0).show(ui, |ui| {
        let rows = list.rows(ui, uses.len());
        if let Some(cursor) = panel.cursor.filter(|_| has_moved) {
            rows.scroll_to(ui, cursor, ROW, ROW);
        }
        list.show_rows(ui, &rows, panel.cursor, |row| {
            let found = &uses[row.index];
            let (place, text) = (
                format!("{}:{}", spelled_out(&found.path), found.line + 1),
                spelled_out(&found.text),
            );
            let response = list.row(ui, row, id.with(row.index), || format!("{place}: {text}"));
            let (left, right) =
                row.rect.shrink2(vec2(12.0, 0.0)).split_left_right_at_fraction(0.35);
            Line::new(&place, Font::Code, palette.muted)
                .keeping_ends(true)
                .left(ui, left.with_max_x(left.right() - 12.0));
            Line::new(&text, Font::Code, palette.text)
                .underlining(panel.word.trim())
                .left(ui, right);
            own.extend(response.clicked().then_some(UsesAction::Peek(row.index)));
        });
    });
    actions.extend(own.into_iter().map(|action| Action::from(DiffAction::Uses(action))));
}

/// Consumes the keys that move through the list of uses or leave it. Home and End are left to the
/// text field.
fn take_keys(ui: &Ui, panel: &UsesPanel) -> Option<UsesAction> {
    if keymap::take(ui, Modifiers::ALT, Key::ArrowLeft) {
        return Some(UsesAction::Leave);
    }
    let page = ROWS.cast_signed();
    let steps =
        [(Key::ArrowDown, 1), (Key::ArrowUp, -1), (Key::PageDown, page), (Key::PageUp, -page)];
    let (_, step) = steps.into_iter().find(|(key, _)| keymap::take_plain(ui, *key))?;
    let next = panel.cursor.map_or(0, |cursor| cursor.saturating_add_signed(step));
    Some(UsesAction::Peek(next.min(panel.uses().len().checked_sub(1)?)))
}
