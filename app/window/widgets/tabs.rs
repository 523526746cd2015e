//! A row of tabs with a line under it.

use eframe::egui::{Id, Rect, Role, Sense, Ui, WidgetInfo, vec2};

use super::focus;
use super::text::Line;
use crate::window::theme::{Font, palette};
use crate::words;

const HEIGHT: f32 = 32.0;

/// Draws a row of tabs, each with an optional count, and returns the one that was picked.
pub fn tabs<T: Copy + PartialEq + ToString>(
    ui: &mut Ui,
    tabs: &[(T, Option<usize>)],
    current: T,
    indent: f32,
) -> Option<T> {
    let (palette, (_, row)) = (palette(ui), ui.allocate_space(vec2(ui.available_width(), HEIGHT)));
    ui.painter().hline(row.x_range(), row.bottom() - 0.5, palette.rule());
    let (mut left, mut picked) = (row.left() + indent, None);
    for (tab, count) in tabs {
        let (name, count) = (tab.to_string(), count.map(|count| count.to_string()));
        let count_line = count.as_deref().map(|count| Line::new(count, Font::Count, palette.muted));
        let width = Line::new(&name, Font::Body, palette.text).width(ui)
            + count_line.map_or(0.0, |line| line.width(ui) + 6.0);
        let rect = Rect::from_x_y_ranges(left..=left + width.ceil() + 16.0, row.y_range());
        let (response, is_on) =
            (ui.interact(rect, Id::unique(("tab", &name)), Sense::click()), *tab == current);
        let accessible_name = || words::joined([Some(name.clone()), count.clone()], " ");
        response.widget_info(|| WidgetInfo::selected(Role::Tab, true, is_on, accessible_name()));

        let inner = rect.shrink2(vec2(8.0, 0.0));
        let foreground = if is_on || response.hovered() { palette.text } else { palette.muted };
        let rest = Line::new(&name, Font::Body, foreground).left(ui, inner);
        if let Some(line) = count_line {
            line.right(ui, rest);
        }
        if is_on {
            ui.painter().rect_filled(inner.with_min_y(inner.bottom() - 2.0), 0.0, palette.accent);
        }
        focus::show(ui, &response);
        if response.clicked() {
            picked = Some(*tab);
        }
        left = rect.right() + 4.0;
    }
    picked
}
