//! The pointer in the diff: scrolling, selecting, and the button that starts a comment.

use eframe::egui::{
    CursorIcon, Id, PointerButton, Pos2, Rect, Response, Role, Sense, Ui, WidgetInfo, pos2, vec2,
};
use lucide_icons::Icon;

use super::menu_at;
use super::rows::Diff;
use crate::window::diff::action::ReviewAction;
use crate::window::diff::cursor::Grain;
use crate::window::diff::scroll::Placed;
use crate::window::diff::view::{FILE_HEIGHT, LINE_HEIGHT};
use crate::window::shell::action::Action;
use crate::window::theme::palette;
use crate::window::widgets::glyph;

/// `taken` are the places of controls that lie over the code.
pub fn handle(
    ui: &Ui,
    diff: &Diff,
    surface: &Response,
    taken: &[Option<Rect>],
    actions: &mut Vec<Action>,
) {
    let Some(point) = ui.input(|input| input.pointer.interact_pos()) else { return };
    let mut act = |action: ReviewAction| actions.push(action.into());
    if surface.dragged_by(PointerButton::Primary) {
        drag(ui, diff, point, &mut act);
    }
    if !ui.rect_contains_pointer(diff.view) {
        return;
    }
    let wheel = ui.input_mut(|input| std::mem::take(&mut input.smooth_scroll_delta));
    if wheel.y != 0.0 {
        act(ReviewAction::Scroll(-wheel.y));
    }
    if wheel.x != 0.0 {
        act(ReviewAction::Pan(-wheel.x / diff.cell));
    }
    let is_free = !taken.iter().flatten().any(|rect| rect.contains(point));
    let Some(row) = row_under(diff, point).filter(|_| is_free).and_then(|row| diff.code_row(row))
    else {
        return;
    };
    let hit = row.hit(point, row.side_at(point.x));
    if !hit.is_on_gutter {
        ui.set_cursor_icon(CursorIcon::Text);
    }
    let select = |grain| ReviewAction::Select(row.position, hit.side, hit.byte, grain);
    let (is_pressed, extends) =
        ui.input(|input| (input.pointer.primary_pressed(), input.modifiers.shift));
    if extends && is_pressed {
        act(ReviewAction::ExtendTo(row.position, hit.byte));
    } else if surface.triple_clicked() || (is_pressed && hit.is_on_gutter) {
        act(select(Grain::Line));
    } else if surface.double_clicked() && !hit.is_on_gutter && !extends {
        act(select(Grain::Word));
    } else if is_pressed {
        act(select(Grain::Character));
    } else if surface.secondary_clicked() {
        if diff.pane.selected_bytes(row.position, hit.side).is_none() {
            act(select(Grain::Character));
        }
        actions.push(menu_at(point, diff.pane.line_menu()));
    }
}

/// None under the heading that stays at the top.
fn row_under(diff: &Diff, point: Pos2) -> Option<Placed> {
    let down = point.y - diff.view.top();
    diff.rows.iter().copied().find(|row| down >= row.top.max(FILE_HEIGHT) && down < row.bottom)
}

/// Past an edge the view scrolls, and the faster the further out the pointer is.
fn drag(ui: &Ui, diff: &Diff, point: Pos2, act: &mut impl FnMut(ReviewAction)) {
    let inner = diff.view.with_min_y(diff.view.top() + FILE_HEIGHT).shrink(1.0);
    let inside = point.clamp(inner.min, inner.max.max(inner.min));
    let speed = (point - inside) * ui.input(|input| input.stable_dt).min(0.05) * 15.0;
    if speed.y != 0.0 {
        act(ReviewAction::Scroll(speed.y));
    }
    if speed.x != 0.0 {
        act(ReviewAction::Pan(speed.x / diff.cell));
    }
    if let Some(row) = row_under(diff, inside).or(diff.rows.last().copied()) {
        let byte = diff.code_row(row).map_or(0, |row| row.hit(inside, diff.pane.side).byte);
        act(ReviewAction::ExtendTo(row.position, byte));
    }
}

/// On the line under the pointer. Returns its place.
pub fn offer_comment(
    ui: &Ui,
    diff: &Diff,
    surface: &Response,
    actions: &mut Vec<Action>,
) -> Option<Rect> {
    let is_offered =
        ui.rect_contains_pointer(diff.view) && !surface.dragged() && !diff.pane.is_collision();
    let point = ui.input(|input| input.pointer.hover_pos()).filter(|_| is_offered)?;
    let row = diff.code_row(row_under(diff, point)?)?;
    let side = row.side_at(point.x);
    let size = vec2(LINE_HEIGHT, LINE_HEIGHT);
    let rect =
        Rect::from_min_size(pos2(row.gutter(side).right() - size.x - 1.0, row.rect.top()), size);
    let response =
        ui.interact(rect, Id::unique("comment on this line"), Sense::CLICK | Sense::DRAG);
    response.widget_info(|| WidgetInfo::labeled(Role::Button, true, "Comment on this line"));
    ui.painter().rect_filled(rect.shrink(1.0), 0.0, palette(ui).accent);
    glyph::icon(ui, rect.center(), Icon::Plus, palette(ui).surface);
    if response.on_hover_text("Comment (C)").clicked() {
        if diff.pane.selected_bytes(row.position, side).is_none() {
            actions.push(ReviewAction::Point(row.position).into());
        }
        actions.push(ReviewAction::Comment.into());
    }
    Some(rect)
}
