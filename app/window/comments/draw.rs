//! Draws the Comments tab: a card for each comment, and the shortcut hints below the cards.

use eframe::egui::{
    Align2, Frame, Id, Key, Margin, Rect, Role, ScrollArea, Sense, Ui, UiBuilder, WidgetInfo, vec2,
};
use repobs_core::{CodeQuote, CommentSince, PlacedComment, one_line};

use super::state::{CommentsAction, CommentsPane};
use crate::window::diff::action::DiffAction;
use crate::window::diff::draw::{HINTS_HEIGHT, hints};
use crate::window::diff::glyphs::spelled_out;
use crate::window::diff::scroll::LINE_HEIGHT;
use crate::window::shell::action::{Action, Command, FocusTarget};
use crate::window::shell::keymap;
use crate::window::theme::{CONTROL, Font, palette};
use crate::window::widgets::button::Button;
use crate::window::widgets::content::Tone;
use crate::window::widgets::text::{Line, paragraph};
use crate::window::widgets::{blocks, focus};
use crate::words;

/// The least width at which a comment's earlier and present code are shown side by side. In a
/// narrower pane the present code goes below.
const WIDTH_FOR_TWO_COLUMNS: f32 = 760.0;

pub fn show(ui: &mut Ui, pane: &CommentsPane, actions: &mut Vec<Action>) {
    if let Some(failure) = pane.changes.failure() {
        let text = one_line(&format!("The comments cannot be placed: {failure}"));
        blocks::alert(ui, Tone::Error, &text, &[Command::new("Retry", Action::Rescan)], actions);
    }
    let room = ui.available_rect_before_wrap();
    let (view, bar) = room.split_top_bottom_at_y(room.bottom() - HINTS_HEIGHT);
    let (id, current) = (focus::id_of(FocusTarget::Centre), pane.current());
    focus::stop(ui, view, id, Role::List, "Comments");

    let is_open = current.is_none_or(|index| !pane.comments()[index].comment.is_resolved());
    let request = Action::RevealDiff(pane.task.clone(), DiffAction::RequestChanges);
    let keys: [(_, _, Action); 5] = [
        (
            Key::R,
            if is_open { "Resolve and go on" } else { "Reopen" },
            CommentsAction::ToggleResolved.into(),
        ),
        (Key::J, "Next", CommentsAction::Step(1).into()),
        (Key::K, "Previous", CommentsAction::Step(-1).into()),
        (Key::Enter, "Show in the diff", CommentsAction::ShowInDiff.into()),
        (Key::Y, "Request changes", request),
    ];
    if focus::has(ui, id) {
        let arrows = [(Key::ArrowDown, 1), (Key::ArrowUp, -1)]
            .map(|(key, step)| (key, "", CommentsAction::Step(step).into()));
        let pressed = keys.iter().chain(&arrows).filter(|(key, ..)| keymap::take_plain(ui, *key));
        actions.extend(pressed.map(|(.., action)| action.clone()));
    }
    hints(ui, bar, keys.map(|(key, label, action)| (key.name(), label, action)), actions);

    let has_moved = ui.data_mut(|data| {
        std::mem::replace(data.get_temp_mut_or(id.with("comment"), None), current)
    }) != current;
    let ui = &mut ui.new_child(UiBuilder::new().scope_id(Id::unique("comments")).max_rect(view));
    ScrollArea::vertical().auto_shrink(false).show(ui, |ui| {
        for (index, placed) in pane.comments().iter().enumerate() {
            let row = Id::unique(("comment card", placed.comment.id));
            let rect = card(ui, placed, row, actions);
            if current == Some(index) {
                ui.painter().rect_filled(
                    rect.with_max_x(rect.left() + 2.0),
                    0.0,
                    palette(ui).accent,
                );
                focus::announce_row(ui, id, row);
                if has_moved {
                    ui.scroll_to_rect(rect, None);
                }
            }
        }
    });
}

/// Draws one comment, and returns its rectangle.
fn card(ui: &mut Ui, placed: &PlacedComment, id: Id, actions: &mut Vec<Action>) -> Rect {
    let (palette, comment) = (palette(ui), &placed.comment);
    let is_open = !comment.is_resolved();
    let near = placed.near_line.filter(|_| placed.lines.is_none());
    let place =
        near.map_or_else(|| placed.place(), |line| format!("{}:{line}", one_line(&placed.path)));
    let state =
        if is_open { words::comment_since(placed).unwrap_or("whole file") } else { "resolved" };
    let frame = Frame::NONE.inner_margin(Margin::symmetric(16, 8)).show(ui, |ui| {
        ui.set_width(ui.available_width());
        let (_, mut room) = ui.allocate_space(vec2(ui.available_width(), CONTROL));
        let verb = if is_open { "Resolve" } else { "Reopen" };
        for (label, action) in [
            (verb, CommentsAction::ToggleResolved),
            ("Show in the diff", CommentsAction::ShowInDiff),
        ] {
            let name = format!("{label}: {place}");
            let button =
                Button::new(label).named(&name).quiet().without_tab_stop().without_tooltip();
            let rect = room.with_min_x(room.right() - button.natural_width(ui));
            room.max.x = rect.left();
            if button.show_at(ui, rect, id.with(label)).clicked() {
                actions.extend([CommentsAction::MoveTo(comment.id), action].map(Action::from));
            }
        }
        let rest =
            Line::new(&place, Font::Code, if is_open { palette.text } else { palette.muted })
                .left(ui, room);
        let tone = match placed.since.filter(|_| is_open) {
            Some(CommentSince::Untouched) => Tone::Warning,
            Some(CommentSince::Changed | CommentSince::Gone | CommentSince::ChangedNearby) => {
                Tone::Accent
            }
            None => Tone::Muted,
        };
        Line::new(state, Font::Small, palette.tone(tone))
            .left(ui, rest.with_min_x(rest.left() + 10.0));
        paragraph(
            ui,
            &comment.text,
            Font::Body,
            if is_open { palette.text } else { palette.muted },
        );
        if is_open && placed.since.is_some() {
            ui.add_space(6.0);
            code(ui, placed);
        }
    });
    let rect = frame.response.rect;
    let name = format!("{place}, {state}: {}", comment.text);
    ui.interact(rect, id, Sense::hover())
        .widget_info(|| WidgetInfo::labeled(Role::ListItem, true, &name));
    if ui.rect_contains_pointer(rect) && ui.input(|input| input.pointer.primary_pressed()) {
        actions.extend([
            CommentsAction::MoveTo(comment.id).into(),
            Action::Focus(FocusTarget::Centre),
        ]);
    }
    ui.painter().hline(rect.x_range(), rect.bottom() - 0.5, palette.rule());
    rect
}

/// Draws a comment's code as it was, and beside it as it is now if that differs.
fn code(ui: &mut Ui, placed: &PlacedComment) {
    let then = |ui: &mut Ui, title| {
        quote(ui, title, placed.then.as_ref(), "That version cannot be found.")
    };
    let now = |ui: &mut Ui| quote(ui, "Now", placed.now.as_ref(), "The file is gone or empty.");
    if placed.since == Some(CommentSince::Untouched) {
        then(ui, if placed.is_on_deleted { "Deleted" } else { "Then and now" });
    } else if ui.available_width() < WIDTH_FOR_TWO_COLUMNS {
        then(ui, "Then");
        now(ui);
    } else {
        ui.spacing_mut().item_spacing.x = 12.0;
        ui.columns(2, |halves| {
            then(&mut halves[0], "Then");
            now(&mut halves[1]);
        });
    }
}

fn quote(ui: &mut Ui, title: &str, quote: Option<&CodeQuote>, when_missing: &str) {
    const NUMBER_WIDTH: f32 = 40.0;
    let palette = palette(ui);
    let (_, heading) = ui.allocate_space(vec2(ui.available_width(), LINE_HEIGHT));
    Line::new(title, Font::Header, palette.muted).left(ui, heading);
    let Some(quote) = quote else {
        paragraph(ui, when_missing, Font::Small, palette.muted);
        return;
    };
    let size = vec2(ui.available_width(), LINE_HEIGHT * quote.lines.len() as f32);
    let (rect, response) = ui.allocate_exact_size(size, Sense::hover());
    let name = || format!("{title}: {}", quote.lines[quote.own.clone()].join("\n"));
    response.widget_info(|| WidgetInfo::labeled(Role::Label, true, name()));
    if !ui.is_rect_visible(rect) {
        return;
    }
    ui.painter().rect_filled(rect, 0.0, palette.raised);
    for (index, text) in quote.lines.iter().enumerate() {
        let top = rect.top() + LINE_HEIGHT * index as f32;
        let (row, is_own) =
            (rect.with_min_y(top).with_max_y(top + LINE_HEIGHT), quote.own.contains(&index));
        if is_own {
            ui.painter().rect_filled(row, 0.0, palette.selection);
        }
        let number = (quote.first_line + index).to_string();
        Line::new(&number, Font::Count, palette.muted)
            .right(ui, row.with_max_x(row.left() + NUMBER_WIDTH));
        let (text, color) = (
            spelled_out(&text.replace('\t', "    ")),
            if is_own { palette.text } else { palette.muted },
        );
        let start = row.left_center() + vec2(NUMBER_WIDTH + 10.0, 0.0);
        ui.painter_at(rect).text(start, Align2::LEFT_CENTER, text, Font::Code.id(), color);
    }
}
