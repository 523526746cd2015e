//! Draws a row of code: numbers, sign, tints and coloured text, all on one grid of cells.

use std::ops::Range;
use std::time::Duration;

use eframe::egui::{
    Align2, Color32, Id, Label, Painter, PopupAnchor, Pos2, Rect, Shape, Stroke, StrokeKind,
    Tooltip, Ui, pos2, vec2,
};

use super::code_theme::{Tint, code_palette, token_color};
use crate::window::diff::authors::Author;
use crate::window::diff::comments::ShownComment;
use crate::window::diff::flags;
use crate::window::diff::glyphs::{Glyph, GlyphKind, Segment, ShownLine, spelled_out};
use crate::window::diff::rows::{Code, Line, Side};
use crate::window::diff::scroll::{LINE_HEIGHT, Position};
use crate::window::diff::section::{FileSection, Grid, HunkSeen, MARK_CELLS, SIGN_CELLS};
use crate::window::diff::state::DiffPane;
use crate::window::diff::syntax::token_kind_at;
use crate::window::shell::data::ViewData;
use crate::window::theme::{Font, palette};
use crate::window::widgets::content::Mark;
use crate::window::widgets::glyph;

const COLOUR_POLL: Duration = Duration::from_millis(25);
const MAX_ACCESSIBLE_BYTES: usize = 400;

pub fn cell_width(ui: &Ui) -> f32 {
    ui.fonts_mut(|fonts| fonts.glyph_width(&Font::Code.id(), '0'))
}

/// A row of code with its rectangle on the screen, ready to paint or to test for clicks.
pub struct CodeRow<'a> {
    pub pane: &'a DiffPane,
    pub position: Position,
    pub code: Code,
    pub rect: Rect,
    pub cell: f32,
}

/// The part of a code row that lies under a point, such as the pointer's position.
pub struct Hit {
    pub side: Side,
    pub byte: usize,
    pub is_on_gutter: bool,
}

impl CodeRow<'_> {
    fn section(&self) -> &FileSection {
        &self.pane.sections[self.position.file]
    }

    fn grid(&self) -> Grid {
        self.section().grid(self.pane.viewport)
    }

    pub fn half(&self, side: Side) -> Rect {
        let middle = self.rect.center().x.round();
        match (self.section().is_split(), side) {
            (false, _) => self.rect,
            (true, Side::Old) => self.rect.with_max_x(middle),
            (true, Side::New) => self.rect.with_min_x(middle),
        }
    }

    pub fn gutter(&self, side: Side) -> Rect {
        let half = self.half(side);
        half.with_max_x(half.left() + self.grid().gutter as f32 * self.cell)
    }

    pub fn side_at(&self, x: f32) -> Side {
        if x < self.half(Side::New).left() { Side::Old } else { Side::New }
    }

    pub fn hit(&self, point: Pos2, side: Side) -> Hit {
        let across = point.x - self.gutter(side).right();
        let byte = self.section().line_on(self.code, side).map_or(0, |line| {
            let shown = self.section().shown(line);
            let segments = shown.segments(self.pane.wrap_at(self.position.file));
            let segment = ((point.y - self.rect.top()) / LINE_HEIGHT) as usize;
            shown.byte_at(
                &segments[segment.min(segments.len() - 1)],
                across / self.cell + self.pane.pan,
            )
        });
        Hit { side, byte, is_on_gutter: across < -self.cell }
    }

    /// Describes the row for a screen reader.
    pub fn description(&self) -> String {
        let section = self.section();
        let mut lines: Vec<_> = self.code.lines().collect();
        lines.retain(|line| line.run.is_some() || line.side == Side::New);
        let describe = |line: Line| {
            let kind = match (line.run, line.side, self.pane.shows_conflicts()) {
                (None, ..) => "Line",
                (_, Side::Old, false) => "Deleted line",
                (_, Side::New, false) => "Added line",
                (_, Side::Old, true) => "This task's line",
                (_, Side::New, true) => "The other task's line",
            };
            let ShownLine { text, ending } = section.shown(line);
            let text = spelled_out(&text[..text.floor_char_boundary(MAX_ACCESSIBLE_BYTES)]);
            let seen = if line.seen == Some(true) { ", seen" } else { "" };
            let ending = ending.map(|ending| format!("‹{ending}›")).unwrap_or_default();
            format!("{kind} {}{seen}: {text}{ending}", line.index + 1)
        };
        lines.into_iter().map(describe).collect::<Vec<_>>().join(" | ")
    }

    pub fn paint(&self, ui: &Ui) {
        let (section, palette) = (self.section(), palette(ui));
        for side in section.sides() {
            match section.line_on(self.code, *side) {
                Some(line) => self.paint_line(ui, *side, line),
                None => _ = ui.painter().rect_filled(self.half(*side), 0.0, code_palette(ui).gap),
            }
        }
        if section.is_split() {
            ui.painter().vline(
                self.half(Side::New).left() - 0.5,
                self.rect.y_range(),
                palette.rule(),
            );
        }
    }

    /// Shows a tooltip that names a line's author, if the pointer is on that line's gutter.
    pub fn name_author(&self, ui: &Ui, data: &ViewData) {
        let section = self.section();
        let mut sides = section.sides().iter();
        let Some(side) = sides.find(|side| ui.rect_contains_pointer(self.gutter(**side))) else {
            return;
        };
        let line = section.line_on(self.code, *side);
        if let Some(author) = line.and_then(|line| self.pane.author(section, line)) {
            Tooltip::always_open(
                ui.ctx().clone(),
                ui.layer_id(),
                Id::unique("author"),
                PopupAnchor::Pointer,
            )
            .gap(12.0)
            .show(|ui| ui.add(Label::new(author.words(data)).extend()));
        }
    }

    /// Paints a bar for the line's author if the file has several, and any flag on the line.
    fn paint_evidence(&self, ui: &Ui, side: Side, line: Line) {
        let (section, palette, gutter) = (self.section(), palette(ui), self.gutter(side));
        if let Some(author) = self.pane.author(section, line).filter(|_| section.has_mixed_authors)
        {
            let left = (gutter.right() - SIGN_CELLS as f32 * self.cell - 5.0).round();
            let bar = gutter.with_min_x(left).with_max_x(left + 2.0);
            match author {
                Author::Turn(run) => {
                    let colors = [palette.accent, palette.neutral, palette.text];
                    let color = colors[self.pane.turn_index(&run.turn) % colors.len()];
                    ui.painter().rect_filled(bar, 0.0, color);
                }
                Author::Unexplained => {
                    let (ends, stroke) = (
                        [bar.center_top(), bar.center_bottom()],
                        Stroke::new(2.0, palette.warning),
                    );
                    ui.painter().extend(Shape::dashed_line(&ends, stroke, 3.0, 3.0));
                }
            }
        }
        if line.run.is_some() && section.flags.iter().any(|flag| flags::is_on(flag, line)) {
            glyph::paint(
                ui,
                gutter.min + vec2(glyph::SIZE / 2.0 + 2.0, LINE_HEIGHT / 2.0),
                Mark::Flag,
            );
        }
    }

    fn paint_line(&self, ui: &Ui, side: Side, line: Line) {
        let (pane, section, code) = (self.pane, self.section(), code_palette(ui));
        let hunk = section.layout().hunk_at(self.position.row);
        let is_mixed =
            hunk.is_some_and(|hunk| matches!(section.hunk_seen(hunk), HunkSeen::Partly(_)));
        // In a partly seen hunk, the seen lines lose their tint and the unseen ones get a dot.
        let tint = match line.side {
            _ if line.run.is_none() || (is_mixed && line.seen == Some(true)) => None,
            Side::Old if pane.shows_conflicts() => Some(&code.ours),
            Side::New if pane.shows_conflicts() => Some(&code.theirs),
            Side::Old => Some(&code.deleted),
            Side::New => Some(&code.added),
        };
        if let Some(tint) = tint {
            ui.painter().rect_filled(self.half(side), 0.0, tint.line);
        }
        self.paint_gutter(ui, side, line, tint.is_some());
        self.paint_evidence(ui, side, line);
        if is_mixed && tint.is_some() {
            let centre = self.half(side).min + vec2(self.cell * 0.8, LINE_HEIGHT / 2.0);
            ui.painter().circle_filled(centre, 2.0, palette(ui).accent);
        }

        let shown = section.shown(line);
        let marks = self.marks(ui, side, line, &shown, tint);
        let (tokens, is_to_come) = section.tokens(line);
        if is_to_come {
            ui.request_repaint_after(COLOUR_POLL);
        }
        let area = self.half(side).with_min_x(self.gutter(side).right());
        let painter = ui.painter_at(area.with_min_x(area.left() - 1.0));
        let cells = pane.pan as usize..(pane.pan + area.width() / self.cell) as usize + 1;
        for (index, segment) in shown.segments(pane.wrap_at(self.position.file)).iter().enumerate()
        {
            let origin = area.min + vec2(-pane.pan * self.cell, index as f32 * LINE_HEIGHT);
            if ui.is_rect_visible(Rect::from_min_size(
                pos2(area.left(), origin.y),
                vec2(1.0, LINE_HEIGHT),
            )) {
                let text = SegmentText::new(&painter, origin, self.cell, &shown, segment, &cells);
                marks.iter().for_each(|mark| text.paint_mark(mark));
                text.paint(ui, |byte| token_color(ui, token_kind_at(tokens, byte)));
            }
        }
    }

    /// The highlights behind a line, from the lowest to the uppermost.
    fn marks(
        &self,
        ui: &Ui,
        side: Side,
        line: Line,
        shown: &ShownLine,
        tint: Option<&Tint>,
    ) -> Vec<Highlight> {
        let (pane, code) = (self.pane, code_palette(ui));
        let plain = |bytes, fill| Highlight { bytes, fill, edge: Stroke::NONE };
        let mut marks = Vec::new();
        if let Some(tint) = tint {
            let words = self.section().changed_words(line).into_iter();
            marks.extend(words.map(|bytes| plain(bytes, tint.word)));
        }
        if let Some(search) = &pane.search {
            let here = (self.position.file, line.side, line.index);
            let current = search.current().filter(|it| (it.file, it.side, it.line) == here);
            for bytes in search.within(&shown.text) {
                let is_current = current.is_some_and(|current| current.bytes == bytes);
                let edge =
                    if is_current { Stroke::new(1.5, palette(ui).warning) } else { Stroke::NONE };
                marks.push(Highlight { bytes, fill: code.found, edge });
            }
        }
        marks.extend(
            pane.selected_bytes(self.position, side).map(|bytes| plain(bytes, code.selected)),
        );
        marks
    }

    fn paint_gutter(&self, ui: &Ui, side: Side, line: Line, is_tinted: bool) {
        let (pane, palette, gutter, grid) =
            (self.pane, palette(ui), self.gutter(side), self.grid());
        let is_split = self.section().is_split();
        let is_cursor = pane.cursor == self.position && (!is_split || pane.cursor_side() == side);
        let is_on = |comment: &ShownComment| {
            let lines = comment.lines.as_ref().filter(|_| line.side == Side::New);
            lines.is_some_and(|lines| lines.contains(&line.index))
        };
        let is_commented =
            pane.cursor.file == self.position.file && pane.comment().is_some_and(is_on);
        let is_lit =
            is_cursor || is_commented || pane.selected_bytes(self.position, side).is_some();
        if is_lit {
            let numbers = gutter.with_max_x(gutter.right() - SIGN_CELLS as f32 * self.cell - 3.0);
            ui.painter().rect_filled(numbers, 0.0, code_palette(ui).selected);
        }
        let at = |cells: usize| gutter.min + vec2(cells as f32 * self.cell, LINE_HEIGHT / 2.0);
        let numbers = if self.section().has_one_number() {
            [Some(line), None]
        } else {
            [self.code.old, self.code.new]
        };
        for (column, line) in numbers.into_iter().enumerate() {
            if let Some(line) = line {
                let right = at(MARK_CELLS + (column + 1) * grid.number - 1);
                let foreground = if is_lit { palette.text } else { palette.muted };
                ui.painter().text(
                    right,
                    Align2::RIGHT_CENTER,
                    line.index + 1,
                    Font::Count.id(),
                    foreground,
                );
            }
        }
        let (sign, foreground) = match (line.side, pane.shows_conflicts()) {
            _ if line.run.is_none() => return,
            (Side::Old, false) => ("−", palette.error),
            (Side::New, false) => ("+", palette.success),
            (Side::Old, true) => ("<", palette.warning),
            (Side::New, true) => (">", palette.accent),
        };
        let foreground = if is_tinted { foreground } else { palette.muted };
        ui.painter().text(
            at(grid.gutter - SIGN_CELLS),
            Align2::LEFT_CENTER,
            sign,
            Font::Code.id(),
            foreground,
        );
    }
}

/// A coloured background behind some bytes of a line, such as a changed word or a match.
pub struct Highlight {
    pub bytes: Range<usize>,
    pub fill: Color32,
    pub edge: Stroke,
}

/// The visible glyphs of one [`Segment`] of a line, ready to paint.
pub struct SegmentText<'a> {
    painter: &'a Painter,
    origin: Pos2,
    cell: f32,
    text: &'a str,
    glyphs: Vec<Glyph>,
}

impl<'a> SegmentText<'a> {
    pub fn new(
        painter: &'a Painter,
        origin: Pos2,
        cell: f32,
        line: &'a ShownLine,
        segment: &Segment,
        cells: &Range<usize>,
    ) -> Self {
        let glyphs = line.glyphs(segment).skip_while(|glyph| glyph.cells.end <= cells.start);
        let glyphs = glyphs.take_while(|glyph| glyph.cells.start < cells.end).collect();
        Self { painter, origin, cell, text: &line.text, glyphs }
    }

    fn rect_of(&self, glyphs: &[Glyph]) -> Option<Rect> {
        let x = |cell: usize| (self.origin.x + cell as f32 * self.cell).round();
        let across = x(glyphs.first()?.cells.start)..=x(glyphs.last()?.cells.end);
        Some(Rect::from_x_y_ranges(across, self.origin.y..=self.origin.y + LINE_HEIGHT))
    }

    pub fn paint_mark(&self, Highlight { bytes, fill, edge }: &Highlight) {
        let first = self.glyphs.partition_point(|glyph| glyph.bytes.end <= bytes.start);
        let end = self.glyphs.partition_point(|glyph| glyph.bytes.start < bytes.end);
        if let Some(rect) = self.glyphs.get(first..end).and_then(|glyphs| self.rect_of(glyphs)) {
            self.painter.rect(rect, 0.0, *fill, *edge, StrokeKind::Inside);
        }
    }

    /// Paints the glyphs.
    ///
    /// Only ASCII is sure to fit the fixed-width grid, so any other character is positioned
    /// separately. So is punctuation, which the font would otherwise join into ligatures.
    pub fn paint(&self, ui: &Ui, foreground: impl Fn(usize) -> Color32) {
        let is_plain = |glyph: &Glyph| glyph.kind == GlyphKind::Itself && glyph.bytes.len() == 1;
        let is_sign =
            |glyph: &Glyph| self.text.as_bytes()[glyph.bytes.start].is_ascii_punctuation();
        let joins = |one: &Glyph, next: &Glyph| {
            is_plain(one)
                && is_plain(next)
                && !(is_sign(one) && is_sign(next))
                && foreground(one.bytes.start) == foreground(next.bytes.start)
        };
        for run in self.glyphs.chunk_by(joins) {
            let Some(rect) = self.rect_of(run) else { continue };
            match &run[0].kind {
                GlyphKind::Itself => {
                    let bytes = run[0].bytes.start..run[run.len() - 1].bytes.end;
                    let (foreground, text) = (foreground(bytes.start), &self.text[bytes]);
                    self.painter.text(
                        rect.left_center(),
                        Align2::LEFT_CENTER,
                        text,
                        Font::Code.id(),
                        foreground,
                    );
                }
                GlyphKind::Tab => {}
                GlyphKind::Named(name) => {
                    let (foreground, frame) = (palette(ui).warning, rect.shrink2(vec2(1.0, 2.0)));
                    self.painter.rect(
                        frame,
                        0.0,
                        palette(ui).surface,
                        Stroke::new(1.0, foreground),
                        StrokeKind::Inside,
                    );
                    self.painter.text(
                        rect.center(),
                        Align2::CENTER_CENTER,
                        name,
                        Font::Count.id(),
                        foreground,
                    );
                }
            }
        }
    }
}
