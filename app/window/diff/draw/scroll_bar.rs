//! The diff's scroll bar, which counts in rows since their heights are not known.

use eframe::egui::{Id, Rect, Role, Sense, Ui, WidgetInfo};

use super::rows::Diff;
use crate::window::diff::action::ReviewAction;
use crate::window::shell::action::Action;
use crate::window::theme::palette;

const WIDTH: f32 = 10.0;
const MIN_THUMB: f32 = 28.0;

/// Returns its place, if there is anything to scroll.
pub fn show(ui: &Ui, diff: &Diff, actions: &mut Vec<Action>) -> Option<Rect> {
    let (start, share) = diff.pane.extent(diff.rows.len());
    if share >= 1.0 || diff.rows.is_empty() {
        return None;
    }
    let (id, track) =
        (Id::unique("diff scroll bar"), diff.view.with_min_x(diff.view.right() - WIDTH));
    let response = ui.interact(track, id, Sense::CLICK | Sense::DRAG);
    response.widget_info(|| WidgetInfo::labeled(Role::ScrollBar, true, "Scroll the diff"));
    let length = (track.height() * share).max(MIN_THUMB);
    let travel = (track.height() - length).max(1.0);
    let top = track.top() + travel * (start / (1.0 - share)).min(1.0);

    if let Some(point) = response.interact_pointer_pos() {
        let (is_press, has_moved) =
            ui.input(|input| (input.pointer.any_pressed(), input.pointer.delta().y != 0.0));
        let is_on_thumb = (top..top + length).contains(&point.y);
        if is_press {
            let grip = if is_on_thumb { point.y - top } else { length / 2.0 };
            ui.data_mut(|data| data.insert_temp(id, grip));
        }
        if if is_press { !is_on_thumb } else { has_moved } {
            let grip = ui.data(|data| data.get_temp(id)).unwrap_or(length / 2.0);
            let along = (point.y - grip - track.top()) / travel;
            let to = if along >= 1.0 { 1.0 } else { along.max(0.0) * (1.0 - share) };
            actions.push(ReviewAction::ScrollTo(to).into());
        }
    }
    let is_active = response.hovered() || response.dragged();
    let left = track.right() - if is_active { 8.0 } else { 5.0 };
    let thumb = Rect::from_x_y_ranges(left..=track.right() - 1.0, top..=top + length);
    ui.painter().rect_filled(thumb, 0.0, palette(ui).edge);
    Some(track)
}
