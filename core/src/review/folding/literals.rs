//! Finds the strings, comments and brackets of a source file. In doubt, text counts as a string.

use std::ops::Range;

use super::languages::{Language, LineBreaks, Quotes};

/// The kind of a stretch of a source file that is not plain code.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Part {
    /// A string, or anything else in which every byte counts.
    Literal,
    LineComment,
    BlockComment,
}

/// The positions of a source file's strings and comments, and of its outermost brackets.
#[derive(Default)]
pub(super) struct Literals {
    parts: Vec<(Range<usize>, Part)>,
    /// The outermost pairs of brackets, in a language where they allow line breaks.
    brackets: Vec<Range<usize>>,
}

impl Literals {
    pub fn of(text: &[u8], language: &Language) -> Self {
        let (mut found, mut at, mut depth) = (Self::default(), 0, 0_usize);
        let may_matter = first_bytes(language);
        let matters = |byte: &u8| may_matter[usize::from(*byte)];
        let next = |from: usize| {
            // Testing eight bytes at a time, with no branch between them, is twice as quick.
            let is_plain =
                |block: &&[u8; 8]| !block.iter().fold(false, |any, it| any | matters(it));
            let from =
                from + 8 * text.get(from..)?.as_chunks().0.iter().take_while(is_plain).count();
            Some(from + text[from..].iter().position(matters)?)
        };
        while let Some(start) = next(at) {
            at = start;
            if let Some((end, part)) = part_from(text, at, language) {
                found.parts.push((at..end, part));
                at = end;
                continue;
            }
            match text[at] {
                b'(' | b'[' | b'{' => {
                    found.brackets.extend((depth == 0).then_some(at..at));
                    depth += 1;
                }
                b')' | b']' | b'}' if depth > 0 => {
                    depth -= 1;
                    if let Some(pair) = found.brackets.last_mut().filter(|_| depth == 0) {
                        pair.end = at;
                    }
                }
                _ => {}
            }
            at += 1;
        }
        found
    }

    /// The string or comment that contains the byte at `at`, with its range of bytes.
    pub fn part_at(&self, at: usize) -> Option<&(Range<usize>, Part)> {
        let after = self.parts.partition_point(|(bytes, _)| bytes.start <= at);
        self.parts[..after].last().filter(|(bytes, _)| at < bytes.end)
    }

    /// Whether the place just after the byte at `at` is between brackets that are closed later.
    pub fn is_in_brackets(&self, at: usize) -> bool {
        let after = self.brackets.partition_point(|pair| pair.start <= at);
        self.brackets[..after].last().is_some_and(|pair| at < pair.end)
    }
}

/// A table that tells for each byte value whether the scan must stop at it: whether it can start a
/// string or a comment, or is a bracket in a language where brackets allow line breaks.
fn first_bytes(language: &Language) -> [bool; 256] {
    let quotes = language.strings.iter().map(|quotes| &quotes.open);
    let marks = language.line_comments.iter().chain(language.unknown_after).chain(quotes);
    let brackets = if language.line_breaks == LineBreaks::InBrackets { "([{}])" } else { "" };
    let mut table = [false; 256];
    for byte in marks.map(|mark| mark.as_bytes()[0]).chain(*b"#/").chain(brackets.bytes()) {
        table[usize::from(byte)] = true;
    }
    table
}

/// The end and the kind of the string or comment that starts at `at`, if one starts there.
fn part_from(text: &[u8], at: usize, language: &Language) -> Option<(usize, Part)> {
    let starts =
        |mark: &str| text[at] == mark.as_bytes()[0] && text[at..].starts_with(mark.as_bytes());
    let before = || text[..at].iter().rev().copied();
    if language.line_comments.iter().any(|mark| starts(mark)) || at == 0 && starts("#!") {
        Some((line_end(text, at + 1), Part::LineComment))
    } else if language.has_block_comments && starts("/*") {
        let end = memchr::memmem::find(&text[at + 2..], b"*/");
        Some((end.map_or(text.len(), |end| at + end + 4), Part::BlockComment))
    } else if language.unknown_after.iter().any(|mark| starts(mark)) {
        Some((usize::MAX, Part::Literal))
    } else if language.has_directives
        && starts("#")
        && before().find(|byte| !b" \t".contains(byte)).is_none_or(|byte| byte == b'\n')
    {
        Some((directive_end(text, at), Part::Literal))
    } else if language.has_regexes && starts("/") && expects_value(&text[..at]) {
        // Where it ends is hard to tell, so it takes the rest of its line.
        Some((line_end(text, at), Part::Literal))
    } else if language.has_lifetimes && starts("'") && !quotes_one_character(&text[at..]) {
        None
    } else {
        let quotes = language.strings.iter().find(|quotes| starts(quotes.open))?;
        Some((string_end(text, at + quotes.open.len(), quotes), Part::Literal))
    }
}

fn line_end(text: &[u8], from: usize) -> usize {
    memchr::memchr(b'\n', &text[from..]).map_or(text.len(), |end| from + end)
}

/// The end of a directive, with its line break and with the lines that a backslash joins to it.
fn directive_end(text: &[u8], mut at: usize) -> usize {
    loop {
        let end = line_end(text, at);
        if end == text.len() || !text[at..end].trim_ascii_end().ends_with(b"\\") {
            return end + 1;
        }
        at = end + 1;
    }
}

/// Whether a `/` after this code would start a regular expression, and not divide.
fn expects_value(code: &[u8]) -> bool {
    const KEYWORDS: [&[u8]; 6] = [b"return", b"case", b"typeof", b"yield", b"await", b"else"];
    let code = code.trim_ascii_end();
    code.last().is_none_or(|last| b"(,=:[!&|?{};>+-*%".contains(last))
        || KEYWORDS.iter().any(|keyword| code.ends_with(keyword))
}

fn quotes_one_character(text: &[u8]) -> bool {
    let width = text.get(1).map_or(1, |first| (first.leading_ones() as usize).max(1));
    text.get(1) == Some(&b'\\') || text.get(1 + width) == Some(&b'\'')
}

fn string_end(text: &[u8], mut at: usize, quotes: &Quotes) -> usize {
    // The brackets that are open in an expression inside the string.
    let mut depth = 0_usize;
    while let Some(byte) = text.get(at) {
        let rest = &text[at..];
        if *byte == b'\\' && quotes.has_escapes {
            at += if rest.starts_with(b"\\\r\n") { 2 } else { 1 };
        } else if *byte == b'\n' && !quotes.spans_lines {
            return at;
        } else if depth > 0 {
            depth = depth + usize::from(b"({".contains(byte)) - usize::from(b")}".contains(byte));
        } else if let Some(after) = rest.strip_prefix(quotes.close.as_bytes()) {
            // A doubled quote in a raw string stands for one, or starts the next string.
            if quotes.has_escapes || !after.starts_with(b"\"") {
                return at + quotes.close.len();
            }
            at += usize::from(quotes.close.len() == 1);
        } else if let Some(interpolation) =
            quotes.interpolations.iter().find(|it| rest.starts_with(it.as_bytes()))
        {
            at += interpolation.len() - 1;
            depth = 1;
        }
        at += 1;
    }
    usize::MAX
}
