//! Text that is shortened to fit one line, and text that wraps.

use std::sync::Arc;

use eframe::egui::text::{LayoutJob, TextFormat, TextWrapping};
use eframe::egui::{
    Color32, CursorIcon, Galley, Id, Label, Rect, Response, RichText, Role, Sense, Stroke, Ui,
    WidgetInfo, pos2,
};

use super::content::{Cell, Mark, Tone};
use super::glyph;
use crate::window::shell::matching::find_ignoring_case;
use crate::window::theme::{Font, palette};

/// One line of text with its font and colour, which is shortened to fit where it is painted.
#[derive(Clone, Copy)]
pub struct Line<'a> {
    text: &'a str,
    font: Font,
    color: Color32,
    underlined: &'a str,
    keeps_ends: bool,
}

impl<'a> Line<'a> {
    pub fn new(text: &'a str, font: Font, color: Color32) -> Self {
        Self { text, font, color, underlined: "", keeps_ends: false }
    }

    /// Sets whether a line that does not fit is cut in the middle, as suits a branch's name,
    /// instead of at the end.
    pub fn keeping_ends(self, keeps_ends: bool) -> Self {
        Self { keeps_ends, ..self }
    }

    pub fn underlining(self, query: &'a str) -> Self {
        Self { underlined: query, ..self }
    }

    /// Lays out the text, shortened to `width`. Paths and refs are cut in the middle, and other
    /// text at the end.
    pub fn galley(self, ui: &Ui, width: f32) -> Arc<Galley> {
        let keeps_ends = self.keeps_ends || self.font == Font::Code;
        let whole = self.layout(ui, self.text, if keeps_ends { f32::INFINITY } else { width });
        if whole.size().x <= width || !keeps_ends {
            return whole;
        }
        let chars: Vec<char> = self.text.chars().collect();
        let max = (chars.len() as f32 * width.max(0.0) / whole.size().x) as usize;
        let shortened = (1..max).rev().map(|kept| {
            let (start, end) =
                (&chars[..kept * 2 / 5], &chars[chars.len() - (kept - kept * 2 / 5)..]);
            self.layout(
                ui,
                &start.iter().chain(&['…']).chain(end).collect::<String>(),
                f32::INFINITY,
            )
        });
        shortened
            .into_iter()
            .find(|galley| galley.size().x <= width)
            .unwrap_or_else(|| self.layout(ui, "", width))
    }

    /// Paints the line at the left of `rect`, and returns the rest of `rect`.
    pub fn left(self, ui: &Ui, rect: Rect) -> Rect {
        let galley = self.galley(ui, rect.width());
        let rest = rect.with_min_x(rect.left() + galley.size().x);
        self.paint(ui, rect.left(), rect, galley);
        rest
    }

    pub fn right(self, ui: &Ui, rect: Rect) -> Rect {
        let galley = self.galley(ui, rect.width());
        let rest = rect.with_max_x(rect.right() - galley.size().x);
        self.paint(ui, rest.right(), rect, galley);
        rest
    }

    pub fn width(self, ui: &Ui) -> f32 {
        self.galley(ui, f32::INFINITY).size().x
    }

    /// Paints laid-out text at `x`, aligned so that all fonts and sizes in a row share one
    /// baseline.
    fn paint(self, ui: &Ui, x: f32, rect: Rect, galley: Arc<Galley>) {
        let baseline =
            galley.rows.first().and_then(|row| row.glyphs.first()).map_or(0.0, |glyph| glyph.pos.y);
        let top = (rect.center().y + 4.25).round() - baseline;
        ui.painter().galley(pos2(x, top), galley, self.color);
    }

    fn layout(self, ui: &Ui, text: &str, width: f32) -> Arc<Galley> {
        let format = TextFormat::simple(self.font.id(), self.color);
        let found = find_ignoring_case(text, self.underlined).unwrap_or(text.len()..text.len());
        let mut job = LayoutJob {
            wrap: TextWrapping::truncate_at_width(width.max(0.0)),
            ..Default::default()
        };
        job.append(&text[..found.start], 0.0, format.clone());
        if !found.is_empty() {
            let underline = Stroke::new(1.0, palette(ui).accent);
            job.append(
                &text[found.clone()],
                0.0,
                TextFormat { underline, color: underline.color, ..format.clone() },
            );
            job.append(&text[found.end..], 0.0, format);
        }
        ui.painter().layout_job(job)
    }
}

pub fn font_of(cell: &Cell) -> Font {
    if cell.is_code { Font::Code } else { Font::Body }
}

/// Paints an icon at the left of `rect`, if there is one, and returns the rest of `rect`.
pub fn mark(ui: &Ui, rect: Rect, mark: Option<Mark>) -> Rect {
    let Some(mark) = mark else { return rect };
    glyph::paint(ui, pos2(rect.left() + glyph::SIZE / 2.0, rect.center().y), mark);
    rect.with_min_x(rect.left() + glyph::SIZE + 6.0)
}

/// Paints a cell, and returns whether its text had to be shortened.
pub fn cell(ui: &Ui, rect: Rect, cell: &Cell, aligns_right: bool) -> bool {
    let line = Line::new(&cell.text, font_of(cell), palette(ui).tone(cell.tone));
    if aligns_right {
        // A number may use the padding on its left.
        let rect = rect.with_min_x(rect.left() - 6.0);
        let rest = line.right(ui, rect);
        mark(ui, rest.with_min_x(rest.right() - glyph::SIZE + 3.0), cell.mark);
        return line.width(ui) > rect.width();
    }
    let rest = mark(ui, rect, cell.mark);
    line.left(ui, rest);
    line.width(ui) > rest.width()
}

/// Paints short facts on one line, separated by dots. Returns whether any were left out or cut.
pub fn facts(ui: &Ui, mut room: Rect, facts: &[Cell]) -> bool {
    const GAP: f32 = 16.0;
    let palette = palette(ui);
    let width = |fact: &&Cell| {
        let text = Line::new(&fact.text, Font::Small, palette.text).width(ui);
        text + GAP + fact.mark.map_or(0.0, |_| glyph::SIZE + 4.0)
    };
    let mut kept: Vec<_> = facts.iter().collect();
    // Warnings are dropped last: a muted fact is left out to make room for a later one that is not
    // muted.
    while kept.iter().map(width).sum::<f32>() - GAP > room.width()
        && let Some(loud) = kept.iter().rposition(|fact| fact.tone != Tone::Muted)
        && let Some(quiet) = kept[..loud].iter().rposition(|fact| fact.tone == Tone::Muted)
        && kept[..=loud].iter().map(width).sum::<f32>() - GAP > room.width()
    {
        kept.remove(quiet);
    }
    for (index, fact) in kept.iter().enumerate() {
        let line = Line::new(&fact.text, Font::Small, palette.tone(fact.tone));
        if index > 0 {
            // A fact that would be cut to a few letters is left out.
            if room.width() < line.width(ui).min(96.0) + GAP - 4.0 {
                return true;
            }
            let dot = room.with_min_x(room.left() + 6.0);
            room.min.x = Line::new("·", Font::Small, palette.muted).left(ui, dot).left() + 6.0;
        }
        let own = mark(ui, room, fact.mark);
        room = line.left(ui, own);
        if line.width(ui) > own.width() {
            return true;
        }
    }
    kept.len() < facts.len()
}

/// Draws facts on one line as links, as far as they fit. Returns the one that was clicked.
pub fn links<'a, T>(ui: &Ui, mut room: Rect, links: &'a [(Cell, T)]) -> Option<&'a T> {
    const GAP: f32 = 14.0;
    let mut clicked = None;
    for (index, (cell, target)) in links.iter().enumerate() {
        let line = Line::new(&cell.text, Font::Small, palette(ui).tone(cell.tone));
        if room.width() < line.width(ui).min(96.0) + glyph::SIZE {
            break;
        }
        let own = mark(ui, room, cell.mark);
        let rest = line.left(ui, own);
        let rect = room.with_max_x(rest.left());
        let response = ui.interact(rect, Id::unique(("link", index)), Sense::click());
        response.widget_info(|| WidgetInfo::labeled(Role::Link, true, &cell.text));
        if response.hovered() || response.has_focus() {
            let stroke = Stroke::new(1.0, palette(ui).tone(cell.tone));
            ui.painter().hline(own.left()..=rest.left(), rect.center().y.round() + 7.5, stroke);
        }
        if response.on_hover_cursor(CursorIcon::PointingHand).clicked() {
            clicked = Some(target);
        }
        room.min.x = rest.left() + GAP;
    }
    clicked
}

pub fn paragraph(ui: &mut Ui, text: &str, font: Font, color: Color32) -> Response {
    ui.add(
        Label::new(
            RichText::new(text)
                .font(font.id())
                .color(color)
                .line_height(Some(font.id().size + 5.0)),
        )
        .wrap(),
    )
}
