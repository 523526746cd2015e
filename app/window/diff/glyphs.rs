//! Lays out a line of code on a grid of equal cells, and gives invisible characters a visible form.

use std::borrow::Cow;
use std::ops::Range;

use unicode_general_category::{GeneralCategory, get_general_category};
use unicode_width::UnicodeWidthChar;

const TAB_STOP: usize = 4;
/// The most combining accents allowed on one letter. No script needs more, so more could only serve
/// to hide other text.
const MAX_ACCENTS: usize = 4;
const EMOJI_STYLE: char = '\u{fe0f}';

/// The text of one line as the diff shows it, which may be only the start of a very long line.
pub struct ShownLine<'a> {
    pub text: Cow<'a, str>,
    /// A label that is shown after the text, if the line ends in a surprising way.
    pub ending: Option<&'static str>,
}

/// How a character is drawn: as itself, as the blank space of a tab, or as its name.
#[derive(Debug, PartialEq, Eq)]
pub enum GlyphKind {
    Itself,
    Tab,
    /// An invisible character or an unusual line ending, which is drawn as this name in a box.
    Named(Cow<'static, str>),
}

/// A character with its accents, and the bytes and grid cells that it takes. The label for a line's
/// ending is a glyph too, and counts as one byte past the text.
pub struct Glyph {
    pub bytes: Range<usize>,
    pub cells: Range<usize>,
    pub kind: GlyphKind,
}

/// The part of a line that is drawn on one row of the screen. A wrapped line has several.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Segment {
    pub bytes: Range<usize>,
    pub indent: usize,
}

impl ShownLine<'_> {
    fn whole(&self) -> Segment {
        Segment { bytes: 0..self.text.len() + usize::from(self.ending.is_some()), indent: 0 }
    }

    pub fn glyphs(&self, segment: &Segment) -> impl Iterator<Item = Glyph> {
        let (mut byte, mut cell, end) = (segment.bytes.start, segment.indent, segment.bytes.end);
        std::iter::from_fn(move || {
            if byte >= end {
                return None;
            }
            let glyph = self.glyph_at(byte, cell)?;
            byte = glyph.bytes.end;
            cell = glyph.cells.end;
            Some(glyph)
        })
    }

    fn glyph_at(&self, byte: usize, cell: usize) -> Option<Glyph> {
        let glyph = |length: usize, width: usize, kind| {
            Some(Glyph { bytes: byte..byte + length, cells: cell..cell + width, kind })
        };
        let named =
            |length, name: Cow<'static, str>| glyph(length, name.len() + 1, GlyphKind::Named(name));
        let mut rest = self.text[byte..].chars();
        let Some(first) = rest.next() else { return named(1, self.ending?.into()) };
        if first == '\t' {
            return glyph(1, TAB_STOP - cell % TAB_STOP, GlyphKind::Tab);
        }
        let width = first.width().unwrap_or(0);
        if width == 0 || is_invisible(first) {
            return named(first.len_utf8(), name_of(first));
        }
        if !first.is_ascii() && rest.as_str().starts_with(EMOJI_STYLE) {
            return glyph(first.len_utf8() + EMOJI_STYLE.len_utf8(), 2, GlyphKind::Itself);
        }
        let is_accent = |c: &char| !c.is_ascii() && c.width() == Some(0) && !is_invisible(*c);
        let accents: usize = rest.take(MAX_ACCENTS).take_while(is_accent).map(char::len_utf8).sum();
        glyph(first.len_utf8() + accents, width, GlyphKind::Itself)
    }

    /// Splits the line into screen rows of at most `wrap_at` columns. It prefers to break after a
    /// space, then after punctuation, and it indents the continuation rows.
    pub fn segments(&self, wrap_at: Option<usize>) -> Vec<Segment> {
        let mut rest = self.whole();
        let Some(columns) = wrap_at else { return vec![rest] };
        let is_blank = |glyph: &Glyph| self.text[glyph.bytes.start..].starts_with([' ', '\t']);
        let blank = self.glyphs(&rest).take_while(is_blank).last();
        let indent = (blank.map_or(0, |glyph| glyph.cells.end) + 2).min(columns / 3);
        let mut segments = Vec::new();
        while let Some(cut) = self.cut(&rest, columns) {
            segments.push(Segment { bytes: rest.bytes.start..cut, indent: rest.indent });
            rest = Segment { bytes: cut..rest.bytes.end, indent };
        }
        segments.push(rest);
        segments
    }

    fn cut(&self, segment: &Segment, columns: usize) -> Option<usize> {
        let (mut after_space, mut after_sign) = (None, None);
        for Glyph { bytes, cells, .. } in self.glyphs(segment) {
            if cells.end > columns && bytes.start > segment.bytes.start {
                return after_space.or(after_sign).or(Some(bytes.start));
            }
            match self.text.as_bytes().get(bytes.start).filter(|_| cells.end > columns * 2 / 3) {
                Some(b' ') => after_space = Some(bytes.end),
                Some(b',' | b'(' | b'.' | b'/' | b';') => after_sign = Some(bytes.end),
                _ => {}
            }
        }
        None
    }

    /// The byte offset of the character boundary that is nearest to the grid column `cell`.
    pub fn byte_at(&self, segment: &Segment, cell: f32) -> usize {
        let mut glyphs = self.glyphs(segment);
        let next = glyphs.find(|glyph| (glyph.cells.start + glyph.cells.end) as f32 / 2.0 > cell);
        next.map_or(segment.bytes.end, |glyph| glyph.bytes.start).min(self.text.len())
    }

    /// The grid column of a byte when the line is not wrapped. A byte past the end gives the line's
    /// width.
    pub fn cell_of(&self, byte: usize) -> usize {
        let before = self.glyphs(&self.whole()).take_while(|glyph| glyph.bytes.end <= byte).last();
        before.map_or(0, |glyph| glyph.cells.end)
    }
}

fn is_invisible(c: char) -> bool {
    use GeneralCategory::*;
    match c {
        ' '..='~' => false,
        // Blank letters and variation selectors, which Unicode files under visible kinds.
        '\u{34f}' | '\u{115f}' | '\u{1160}' | '\u{17b4}' | '\u{17b5}' | '\u{2800}' => true,
        '\u{3164}' | '\u{ffa0}' | '\u{fffc}' | '\u{180b}'..='\u{180f}' => true,
        '\u{fe00}'..='\u{fe0f}' | '\u{e0100}'..='\u{e01ef}' => true,
        _ => matches!(
            get_general_category(c),
            Control
                | Format
                | LineSeparator
                | ParagraphSeparator
                | SpaceSeparator
                | PrivateUse
                | Unassigned
        ),
    }
}

fn name_of(c: char) -> Cow<'static, str> {
    match c {
        '\r' => "CR".into(),
        '\u{1b}' => "ESC".into(),
        '\u{a0}' => "NBSP".into(),
        '\u{feff}' => "BOM".into(),
        _ => format!("U+{:04X}", u32::from(c)).into(),
    }
}

/// Returns the text with each invisible character replaced by its name.
pub fn spelled_out(text: &str) -> String {
    let line = ShownLine { text: text.into(), ending: None };
    let mut spelled = String::new();
    for glyph in line.glyphs(&line.whole()) {
        match glyph.kind {
            GlyphKind::Itself => spelled.push_str(&text[glyph.bytes]),
            GlyphKind::Tab => spelled.push(' '),
            GlyphKind::Named(name) => spelled.extend(["‹", &name, "›"]),
        }
    }
    spelled
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn whatever_could_hide_code_is_named_and_ordinary_text_is_not() {
        for (text, expected) in [
            ("if a \u{202e}{ b", "if a ‹U+202E›{ b"),
            ("a\u{200b}b\u{3164}\r\u{1b}[2K", "a‹U+200B›b‹U+3164›‹CR›‹ESC›[2K"),
            ("x\u{fe0f}\u{e0101}\u{e0041}", "x‹U+FE0F›‹U+E0101›‹U+E0041›"),
            ("\u{301}a\u{a0}", "‹U+0301›a‹NBSP›"),
            ("größe e\u{301} 日本 ⚠\u{fe0f}", "größe e\u{301} 日本 ⚠\u{fe0f}"),
        ] {
            assert_eq!(spelled_out(text), expected);
        }
    }

    #[test]
    fn wrapping_loses_nothing_and_stays_within_the_width() {
        let pieces = ["a", "word", " ", "\t", ",", "日", "e\u{301}", "\u{202e}", "\u{301}", "😀"];
        let mut random = fastrand::Rng::with_seed(16);
        for _ in 0..500 {
            let text: String =
                (0..random.usize(..80)).flat_map(|_| random.choice(pieces)).collect();
            let line = ShownLine { text: text.into(), ending: random.bool().then_some("CRLF") };
            let (columns, mut next) = (random.usize(12..60), 0);
            for segment in line.segments(Some(columns)) {
                for glyph in line.glyphs(&segment) {
                    assert_eq!(glyph.bytes.start, next);
                    assert!(glyph.cells.end <= columns, "{:?} at {columns}", line.text);
                    let byte = line.byte_at(&segment, glyph.cells.start as f32);
                    assert_eq!(byte, glyph.bytes.start);
                    next = glyph.bytes.end;
                }
            }
            assert_eq!(next, line.whole().bytes.end);
        }
    }
}
