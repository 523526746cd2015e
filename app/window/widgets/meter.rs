//! A small bar that shows a share. The words beside it say the same.

use eframe::egui::{Rect, Ui, pos2, vec2};

use super::content::Tone;
use crate::window::theme::palette;

const WIDTH: f32 = 80.0;
const HEIGHT: f32 = 6.0;

/// Paints at the left of `rect`, and returns the rest of it.
pub fn meter(ui: &Ui, rect: Rect, share: f32, tone: Tone) -> Rect {
    let top = (rect.center().y - HEIGHT / 2.0).round();
    let whole = Rect::from_min_size(pos2(rect.left(), top), vec2(WIDTH, HEIGHT));
    let filled = whole.with_max_x(whole.left() + (WIDTH * share.clamp(0.0, 1.0)).round());
    ui.painter().rect_filled(whole, 0.0, palette(ui).boundary);
    ui.painter().rect_filled(filled, 0.0, palette(ui).tone(tone));
    rect.with_min_x(whole.right() + 8.0)
}
