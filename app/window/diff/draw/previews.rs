//! Draws the rows that stand in for lines: rendered Markdown, a lock file's packages, and images.

use std::ops::Range;
use std::sync::Arc;

use eframe::egui::text::LayoutJob;
use eframe::egui::{
    Align2, Color32, ColorImage, FontId, Galley, Rect, Role, Sense, Stroke, StrokeKind, TextFormat,
    TextureOptions, Ui, WidgetInfo, pos2, vec2,
};
use repobs_core::{PackageChange, PackageChangeKind, Picture, Preview, ProseKind, TextSpan};

use super::code_theme::code_palette;
use super::controls::menu_at;
use super::rows::{DiffFrame, NonCodeRow, row_id};
use crate::window::diff::action::DiffAction;
use crate::window::diff::glyphs::spelled_out;
use crate::window::diff::prose::{Prose, plain_text};
use crate::window::diff::rows::Side;
use crate::window::diff::scroll::{CAPTION_HEIGHT, LINE_HEIGHT, PlacedRow};
use crate::window::diff::wording::span;
use crate::window::shell::action::Action;
use crate::window::theme::{Font, palette};
use crate::window::widgets::blocks;
use crate::window::widgets::text::Line;

/// The greatest width of rendered Markdown, because longer lines are hard to read.
const PROSE_WIDTH: f32 = 760.0;
const PROSE_MARGIN: f32 = 4.0;
const NESTING: f32 = 22.0;
const CELL_MARGIN: f32 = 8.0;

pub fn prose(ui: &Ui, diff: &DiffFrame, row: PlacedRow, prose: Prose, actions: &mut Vec<Action>) {
    let (palette, code, rect) = (palette(ui), code_palette(ui), diff.rect(row));
    let section = &diff.pane.sections[row.position.file];
    let block = &section.prose_blocks(prose.side)[prose.block];
    let (kind, sign, color, tint) = match (prose.run, prose.side) {
        (None, _) => ("Text", "", palette.muted, None),
        (_, Side::Old) => ("Old text", "−", palette.error, Some(&code.deleted)),
        (_, Side::New) => ("New text", "+", palette.success, Some(&code.added)),
    };
    let response = ui.interact(rect, row_id(row.position), Sense::CLICK);
    response.widget_info(|| {
        let place = span(block.lines.start..=block.lines.end - 1).to_lowercase();
        WidgetInfo::labeled(
            Role::ListItem,
            true,
            format!("{kind}, {place}: {}", spelled_out(&plain_text(block))),
        )
    });
    if response.clicked() || response.secondary_clicked() {
        actions.push(DiffAction::Point(row.position).into());
    }
    if let Some(point) = response.interact_pointer_pos().filter(|_| response.secondary_clicked()) {
        actions.push(menu_at(point, diff.pane.line_menu()));
    }

    let painter = ui.painter_at(rect);
    if let Some(tint) = tint {
        painter.rect_filled(rect, 0.0, tint.line);
    }
    let (gutter, middle) = (
        rect.left() + diff.indent(row.position.file),
        rect.top() + PROSE_MARGIN + LINE_HEIGHT / 2.0,
    );
    if diff.pane.cursor == row.position {
        painter.rect_filled(rect.with_max_x(gutter - 2.0 * diff.cell - 3.0), 0.0, code.selected);
    }
    let number = block.lines.start + 1;
    painter.text(
        pos2(gutter - 3.0 * diff.cell, middle),
        Align2::RIGHT_CENTER,
        number,
        Font::Count.id(),
        palette.muted,
    );
    painter.text(
        pos2(gutter - 2.0 * diff.cell, middle),
        Align2::LEFT_CENTER,
        sign,
        Font::Code.id(),
        color,
    );

    let left = gutter + f32::from(block.list_depth.min(8) + block.quote_depth.min(8)) * NESTING;
    for depth in 0..block.quote_depth.min(8) {
        painter.vline(
            gutter + f32::from(depth) * NESTING + 4.0,
            rect.y_range(),
            Stroke::new(2.0, palette.boundary),
        );
    }
    if let Some(marker) = &block.marker {
        painter.text(
            pos2(left - 6.0, middle),
            Align2::RIGHT_CENTER,
            marker,
            Font::Body.id(),
            palette.muted,
        );
    }
    let is_table = matches!(block.kind, ProseKind::TableHead | ProseKind::TableRow);
    let max = if is_table { f32::INFINITY } else { PROSE_WIDTH };
    let width = (rect.right() - 16.0 - left).clamp(80.0, max) / block.cells.len().max(1) as f32;
    let mut text =
        MarkedText { marks: section.changed_prose(prose), fill: tint.map(|it| it.word), offset: 0 };
    let mut height = LINE_HEIGHT;
    for (index, cell) in block.cells.iter().enumerate() {
        let galley = text.lay_out(ui, cell, block.kind, width - CELL_MARGIN);
        height = height.max(galley.size().y);
        painter.galley(
            pos2(left + index as f32 * width, rect.top() + PROSE_MARGIN),
            galley,
            palette.text,
        );
    }
    if is_table {
        painter.hline(left..=rect.right() - 16.0, rect.bottom() - 0.5, palette.rule());
    }
    let height = (height + 2.0 * PROSE_MARGIN).ceil();
    if section.prose_height(prose) != height {
        actions.push(DiffAction::MeasureProse(row.position, height).into());
        ui.request_discard("a block of Markdown has another height");
    }
}

/// Lays out the text of one Markdown block, a table cell at a time, with its changed words
/// highlighted.
struct MarkedText<'a> {
    marks: &'a [Range<usize>],
    fill: Option<Color32>,
    /// Where the next cell begins in the block's plain text.
    offset: usize,
}

impl MarkedText<'_> {
    fn lay_out(&mut self, ui: &Ui, cell: &[TextSpan], kind: ProseKind, width: f32) -> Arc<Galley> {
        let mut job = LayoutJob::default();
        job.wrap.max_width = width;
        for span in cell {
            let (format, whole) =
                (format_of(ui, span, kind), self.offset..self.offset + span.text.len());
            let edges = self.marks.iter().flat_map(|mark| [mark.start, mark.end]);
            for end in edges.filter(|edge| whole.contains(edge)).chain([whole.end]) {
                let is_marked = self.marks.iter().any(|mark| mark.contains(&self.offset));
                let background = self.fill.filter(|_| is_marked).unwrap_or(format.background);
                let piece = &span.text[self.offset - whole.start..end - whole.start];
                let lines: Vec<_> = piece.split('\n').map(spelled_out).collect();
                job.append(&lines.join("\n"), 0.0, TextFormat { background, ..format.clone() });
                self.offset = end;
            }
        }
        self.offset += "\t".len();
        ui.fonts_mut(|fonts| fonts.layout_job(job))
    }
}

fn format_of(ui: &Ui, TextSpan { style, .. }: &TextSpan, kind: ProseKind) -> TextFormat {
    let palette = palette(ui);
    let (font_id, line_height) = match kind {
        ProseKind::Heading(level) if !style.is_markup => {
            let size = [20.0, 17.0, 15.0].get(usize::from(level) - 1).copied().unwrap_or(13.0);
            (
                FontId { size, ..if style.is_code { Font::Code } else { Font::Title }.id() },
                size + 6.0,
            )
        }
        _ if style.is_markup => (Font::Count.id(), LINE_HEIGHT),
        _ if style.is_code => (Font::Code.id(), LINE_HEIGHT),
        _ if style.is_strong || kind == ProseKind::TableHead => (Font::Strong.id(), LINE_HEIGHT),
        _ => (Font::Body.id(), LINE_HEIGHT),
    };
    let color = match style {
        _ if style.is_markup => code_palette(ui).comment,
        _ if style.is_link => palette.accent,
        _ => palette.text,
    };
    TextFormat {
        font_id,
        line_height: Some(line_height),
        color,
        italics: style.is_emphasised,
        strikethrough: if style.is_struck { Stroke::new(1.0, color) } else { Stroke::NONE },
        ..TextFormat::default()
    }
}

impl NonCodeRow<'_> {
    pub fn package(&self, ui: &Ui, index: usize, actions: &mut Vec<Action>) {
        let Some(Preview::Packages(packages)) = self.section.preview.as_deref() else { return };
        let (palette, PackageChange { kind, name, versions: [old, new] }) =
            (palette(ui), &packages[index]);
        let (word, color, versions) = match kind {
            PackageChangeKind::Replaced => {
                ("Replaced", palette.warning, format!("{new}, with another source or checksum"))
            }
            PackageChangeKind::Added => ("Added", palette.success, new.clone()),
            PackageChangeKind::Downgraded => {
                ("Downgraded", palette.warning, format!("{old} → {new}"))
            }
            PackageChangeKind::Upgraded => ("Upgraded", palette.text, format!("{old} → {new}")),
            PackageChangeKind::Removed => ("Removed", palette.error, old.clone()),
        };
        let (name, versions) = (spelled_out(name), spelled_out(&versions));
        self.claim(ui, Role::Note, &format!("{word} {name} {versions}"), false, actions);
        let room = self.rect.shrink2(vec2(28.0, 0.0));
        Line::new(word, Font::Small, color).left(ui, room);
        let rest = Line::new(&name, Font::Code, palette.text)
            .left(ui, room.with_min_x(room.left() + 88.0));
        Line::new(&versions, Font::Code, palette.muted)
            .left(ui, rest.with_min_x(rest.left() + 10.0));
    }

    pub fn more_packages(&self, ui: &Ui, count: usize, actions: &mut Vec<Action>) {
        let text = format!("Show {}", repobs_core::counted(count, "more package"));
        self.claim(ui, Role::Note, &text, true, actions);
        Line::new(&text, Font::Small, palette(ui).accent)
            .left(ui, self.rect.shrink2(vec2(28.0, 0.0)));
    }

    /// Draws the old and the new version of an image side by side, each under its caption.
    pub fn images(&self, ui: &Ui) {
        let room = self.rect.shrink2(vec2(28.0, 0.0));
        let Some(Preview::Images(sides)) = self.section.preview.as_deref() else {
            Line::new("Reading the image", Font::Small, palette(ui).muted).left(ui, room);
            return;
        };
        let count = sides.iter().flatten().count();
        let shown = sides.iter().zip(["Before", "After"]).zip(&self.section.textures);
        let shown =
            shown.filter_map(|((side, name), texture)| Some((side.as_ref()?, name, texture)));
        for (index, (side, name, texture)) in shown.enumerate() {
            let left = room.left() + room.width() / count as f32 * index as f32;
            let half = room.with_min_x(left).with_max_x(left + room.width() / count as f32 - 12.0);
            let (caption, frame) = half.split_top_bottom_at_y(half.top() + CAPTION_HEIGHT - 16.0);
            let about = side.as_ref().map_or_else(Clone::clone, |it| {
                format!("{} × {}", it.full_size[0], it.full_size[1])
            });
            let text = if self.section.is_opened { about } else { format!("{name}: {about}") };
            blocks::name(ui, half, Role::Image, &text);
            Line::new(&text, Font::Small, palette(ui).muted).left(ui, caption);
            if let Ok(picture @ Picture { size, rgba, .. }) = side {
                let texture = texture.get_or_init(|| {
                    let image =
                        ColorImage::from_rgba_unmultiplied(size.map(|it| it as usize), rgba);
                    ui.load_texture("image preview", image, TextureOptions::LINEAR)
                });
                let natural = vec2(picture.full_size[0] as f32, picture.full_size[1] as f32);
                let scale = ((frame.size() - vec2(0.0, 16.0)) / natural).min_elem().min(1.0);
                let place = Rect::from_min_size(frame.min, natural * scale);
                // A middle grey shows both light and dark marks on a clear background.
                ui.painter().rect(
                    place,
                    0.0,
                    palette(ui).boundary,
                    palette(ui).rule(),
                    StrokeKind::Outside,
                );
                ui.painter().image(
                    texture.id(),
                    place,
                    Rect::from_min_max(pos2(0.0, 0.0), pos2(1.0, 1.0)),
                    Color32::WHITE,
                );
            }
        }
    }
}
