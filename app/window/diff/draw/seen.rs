//! The marks and counts that the file list and the headings share.

use eframe::egui::{Color32, Pos2, Rect, Shape, Stroke, Ui, Vec2, vec2};
use lucide_icons::Icon;

use crate::window::diff::section::FileSeen;
use crate::window::theme::{Font, palette};
use crate::window::widgets::glyph;
use crate::window::widgets::text::Line;

/// A disc, a half disc, a ringed dot or a tick.
pub fn mark(ui: &Ui, center: Pos2, seen: FileSeen) {
    const RADIUS: f32 = 4.0;
    let (palette, painter) = (palette(ui), ui.painter());
    let ring =
        |colour| painter.circle(center, RADIUS, Color32::TRANSPARENT, Stroke::new(1.25, colour));
    match seen {
        FileSeen::No => _ = painter.circle_filled(center, RADIUS, palette.accent),
        FileSeen::Partly => {
            let on_arc = |step: u8| {
                center + RADIUS * Vec2::angled((90.0 + 22.5 * f32::from(step)).to_radians())
            };
            painter.add(Shape::convex_polygon(
                (0..=8).map(on_arc).collect(),
                palette.accent,
                Stroke::NONE,
            ));
            ring(palette.accent);
        }
        FileSeen::Changed => {
            painter.circle_filled(center, 1.75, palette.warning);
            ring(palette.warning);
        }
        FileSeen::Yes => glyph::icon(ui, center, Icon::Check, palette.neutral),
    }
}

/// Paints `+3 −1` at the right of `rect`, and returns the rest of it.
pub fn counts(ui: &Ui, mut rect: Rect, added: usize, deleted: usize) -> Rect {
    let palette = palette(ui);
    for (sign, count, colour) in [('−', deleted, palette.error), ('+', added, palette.success)] {
        if count > 0 {
            rect = Line::new(&format!("{sign}{count}"), Font::Count, colour).right(ui, rect);
            rect.max -= vec2(6.0, 0.0);
        }
    }
    rect
}
