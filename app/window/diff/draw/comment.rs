//! A comment under its lines, and the field in which one is written.

use eframe::egui::text_edit::TextEditState;
use eframe::egui::{
    EventFilter, Frame, Id, Key, Margin, Modifiers, Rect, Role, ScrollArea, Sense, Stroke, Ui,
    UiBuilder, WidgetInfo, pos2, vec2,
};
use lucide_icons::Icon;
use repobs_core::{CommentId, one_line};

use super::controls;
use super::controls::RowButtons;
use super::headings::row_id;
use super::rows::Diff;
use crate::window::diff::action::ReviewAction;
use crate::window::diff::comments::ShownComment;
use crate::window::diff::composer::Composer;
use crate::window::diff::scroll::Placed;
use crate::window::diff::view::FILE_HEIGHT;
use crate::window::shell::action::Action;
use crate::window::shell::effect::Place;
use crate::window::shell::keymap;
use crate::window::theme::{CONTROL, Font, palette};
use crate::window::widgets::button::Button;
use crate::window::widgets::field::Field;
use crate::window::widgets::focus;
use crate::window::widgets::text::{Line, paragraph};

const WIDEST: f32 = 720.0;
const MARGIN: f32 = 6.0;
const TALLEST_FIELD: f32 = 220.0;

/// Draws a box that begins at `top`, and returns its place.
fn boxed(
    ui: &mut Ui,
    diff: &Diff,
    id: Id,
    top: f32,
    indent: f32,
    edge: Stroke,
    content: impl FnOnce(&mut Ui),
) -> Rect {
    let width = (diff.view.width() - indent - 16.0).clamp(120.0, WIDEST);
    let room = Rect::from_min_size(
        pos2(diff.view.left() + indent, top + MARGIN),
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

fn report_height(diff: &Diff, id: CommentId, drawn: Rect, actions: &mut Vec<Action>) {
    let height = (drawn.height() + 2.0 * MARGIN).ceil();
    if diff.pane.comment_height(id) != height {
        actions.push(ReviewAction::Measure(id, height).into());
    }
}

pub fn card(
    ui: &mut Ui,
    diff: &Diff,
    row: Placed,
    comment: &ShownComment,
    actions: &mut Vec<Action>,
) {
    let (rect, palette, position) = (diff.rect(row), palette(ui), row.position);
    let response = ui.interact(rect, row_id(position), Sense::CLICK | Sense::DRAG);
    let state = if comment.is_open() { "Comment" } else { "Resolved comment" };
    let name = format!("{state}, {}: {}", comment.place(), comment.stored.text);
    response.widget_info(|| WidgetInfo::labeled(Role::ListItem, true, &name));
    if diff.pane.composer.as_ref().is_some_and(|composer| composer.comment.id() == comment.id()) {
        return;
    }
    if response.clicked() {
        actions.push(ReviewAction::Point(position).into());
        actions.extend(response.double_clicked().then(|| ReviewAction::Open.into()));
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
            ReviewAction::DeleteComment,
        );
        buttons.right(ui, Button::icon(Icon::Pencil, "Edit the comment"), ReviewAction::Open);
        let verb = if comment.is_open() { "Resolve" } else { "Reopen" };
        buttons.right(ui, Button::new(verb).quiet(), ReviewAction::ToggleResolved);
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

/// It stays at an edge when its row scrolls away, so that typing can go on. Returns its place.
pub fn composer(ui: &mut Ui, diff: &Diff, actions: &mut Vec<Action>) -> Option<Rect> {
    let (pane, view) = (diff.pane, diff.view);
    let composer = pane.composer.as_ref()?;
    let (id, position) = (composer.comment.id(), pane.position_of_comment(composer.comment.id()));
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
        fields(ui, composer, actions)
    });
    report_height(diff, id, drawn, actions);
    if let Some(wait) = composer.time_to_save() {
        ui.request_repaint_after(wait);
    }
    Some(drawn)
}

fn fields(ui: &mut Ui, composer: &Composer, actions: &mut Vec<Action>) {
    let (palette, id) = (palette(ui), focus::id_of(Place::Comment));
    // Neither the caret nor the undo history of the last comment belongs to this one.
    let own = Some(composer.comment.id());
    if ui.data_mut(|data| std::mem::replace(data.get_temp_mut_or(id, None), own)) != own {
        TextEditState::default().store(ui, id);
    }
    let is_sent = focus::has(ui, id) && keymap::take(ui, Modifiers::COMMAND, Key::Enter);
    let (_, heading) = ui.allocate_space(vec2(ui.available_width(), CONTROL));
    Line::new(&composer.comment.place(), Font::Small, palette.muted).left(ui, heading);
    ui.set_max_width(heading.width() - 6.0);
    let field = Field::new(id, "Comment", &composer.comment.stored.text)
        .hint("What should change?")
        .lines(3);
    let area = ScrollArea::vertical().max_height(TALLEST_FIELD).min_scrolled_height(0.0);
    let typed = area.show(ui, |ui| field.show(ui)).inner;
    actions.extend(typed.changed_to.map(|text| ReviewAction::TypeComment(text).into()));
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
        actions.push(ReviewAction::FinishComment.into());
    }
    ui.add_space(6.0);
    ui.horizontal(|ui| {
        controls::button(ui, Button::new("Done"), ReviewAction::FinishComment, actions);
        match &composer.refusal {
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
