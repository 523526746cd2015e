//! Sets the text of one row of the screen on the grid of cells.

use std::ops::Range;

use eframe::egui::{Align2, Color32, Painter, Pos2, Rect, Stroke, StrokeKind, Ui, vec2};

use crate::window::diff::glyphs::{Glyph, Look, ShownLine, Strip};
use crate::window::diff::view::LINE_HEIGHT;
use crate::window::theme::{Font, palette};

/// A fill behind some bytes of a line.
pub struct Mark {
    pub bytes: Range<usize>,
    pub fill: Color32,
    pub edge: Stroke,
}

/// The glyphs of one strip that are in view.
pub struct StripText<'a> {
    painter: &'a Painter,
    origin: Pos2,
    cell: f32,
    text: &'a str,
    glyphs: Vec<Glyph>,
}

impl<'a> StripText<'a> {
    pub fn new(
        painter: &'a Painter,
        origin: Pos2,
        cell: f32,
        line: &'a ShownLine,
        strip: &Strip,
        cells: &Range<usize>,
    ) -> Self {
        let glyphs = line.glyphs(strip).skip_while(|glyph| glyph.cells.end <= cells.start);
        let glyphs = glyphs.take_while(|glyph| glyph.cells.start < cells.end).collect();
        Self { painter, origin, cell, text: &line.text, glyphs }
    }

    fn rect_of(&self, glyphs: &[Glyph]) -> Option<Rect> {
        let x = |cell: usize| (self.origin.x + cell as f32 * self.cell).round();
        let across = x(glyphs.first()?.cells.start)..=x(glyphs.last()?.cells.end);
        Some(Rect::from_x_y_ranges(across, self.origin.y..=self.origin.y + LINE_HEIGHT))
    }

    pub fn paint_mark(&self, Mark { bytes, fill, edge }: &Mark) {
        let first = self.glyphs.partition_point(|glyph| glyph.bytes.end <= bytes.start);
        let end = self.glyphs.partition_point(|glyph| glyph.bytes.start < bytes.end);
        if let Some(rect) = self.glyphs.get(first..end).and_then(|glyphs| self.rect_of(glyphs)) {
            self.painter.rect(rect, 0.0, *fill, *edge, StrokeKind::Inside);
        }
    }

    /// Only ASCII is sure to fit the grid, so any other character is set in its own cells. So is
    /// punctuation, which the font would join into ligatures.
    pub fn paint(&self, ui: &Ui, ink: impl Fn(usize) -> Color32) {
        let is_plain = |glyph: &Glyph| glyph.look == Look::Itself && glyph.bytes.len() == 1;
        let is_sign =
            |glyph: &Glyph| self.text.as_bytes()[glyph.bytes.start].is_ascii_punctuation();
        let joins = |one: &Glyph, next: &Glyph| {
            is_plain(one)
                && is_plain(next)
                && !(is_sign(one) && is_sign(next))
                && ink(one.bytes.start) == ink(next.bytes.start)
        };
        for run in self.glyphs.chunk_by(joins) {
            let Some(rect) = self.rect_of(run) else { continue };
            match &run[0].look {
                Look::Itself => {
                    let bytes = run[0].bytes.start..run[run.len() - 1].bytes.end;
                    let (ink, text) = (ink(bytes.start), &self.text[bytes]);
                    self.painter.text(
                        rect.left_center(),
                        Align2::LEFT_CENTER,
                        text,
                        Font::Code.id(),
                        ink,
                    );
                }
                Look::Tab => {}
                Look::Named(name) => {
                    let (ink, frame) = (palette(ui).warning, rect.shrink2(vec2(1.0, 2.0)));
                    self.painter.rect(
                        frame,
                        0.0,
                        palette(ui).surface,
                        Stroke::new(1.0, ink),
                        StrokeKind::Inside,
                    );
                    self.painter.text(
                        rect.center(),
                        Align2::CENTER_CENTER,
                        name,
                        Font::Count.id(),
                        ink,
                    );
                }
            }
        }
    }
}
