//! Finds the changes that only alter white space which has no meaning in the file's language.
//!
//! The two sides of such a change have the same visible bytes. Each visible byte is followed by a
//! *gap*: white space that may be empty. Every gap that differs between the sides is judged by the
//! text before and after it.

use std::cell::LazyCell;
use std::ops::Range;

use super::languages::{Language, LineBreaks, language_of};
use super::literals::{Literals, Part};
use crate::git::line_diff::Run;
use crate::model::FileText;
use crate::review::hunks;
use crate::review::previews::markdown;

/// The most bytes of Markdown that are parsed to judge the changes of one file.
const MAX_MARKDOWN_BYTES: usize = 8 << 20;
/// Pairs of punctuation characters that form one token, or start a comment, in some language.
const JOINED_SIGNS: &str = "++ -- && || == != <= >= << >> -> => <- :: := .. // /* */ ** += -= *= \
                            /= %= &= |= ^= &^ ?? ?. ?: !! <! =~";

/// Returns the stretches of the two texts that were only reformatted. Each covers whole runs.
pub(super) fn find(path: &str, old: &FileText, new: &FileText, runs: &[Run]) -> Vec<Run> {
    let mut spans: Vec<_> = hunks::groups(runs).flat_map(|it| candidates(old, new, it)).collect();
    if spans.is_empty() {
        return spans;
    }
    if markdown::is_markdown(path) {
        spans.truncate(MAX_MARKDOWN_BYTES / old.bytes().len().max(1));
        spans.retain(|span| renders_alike(old, new, span));
    } else if let Some(language) = language_of(path, new.bytes()) {
        let literals =
            LazyCell::new(|| [old, new].map(|text| Literals::of(text.bytes(), language)));
        spans.retain(|span| {
            differing_gaps(old, new, span).all(|gaps| is_harmless(&gaps, &literals, language))
        });
    } else {
        spans.clear();
    }
    spans
}

fn visible(text: &[u8]) -> impl Iterator<Item = &u8> {
    text.iter().filter(|byte| !byte.is_ascii_whitespace())
}

/// Finds the stretches of a hunk whose two sides differ only in white space. A stretch can span
/// several runs, because a line that a formatter happens to leave alone splits one reformatting
/// into two runs.
fn candidates(old: &FileText, new: &FileText, runs: &[Run]) -> Vec<Run> {
    const MAX_RUNS: usize = 32;
    let (mut found, mut first) = (Vec::new(), 0);
    while let Some(Run { before, after }) = runs.get(first) {
        let mut taken = 1;
        for (index, last) in runs[first..].iter().enumerate().take(MAX_RUNS) {
            let span =
                Run { before: before.start..last.before.end, after: after.start..last.after.end };
            let [mut old, mut new] =
                [old.span(span.before.clone()), new.span(span.after.clone())].map(visible);
            match std::iter::repeat_with(|| (old.next(), new.next()))
                .find(|(a, b)| a != b || a.is_none())
            {
                Some((None, None)) => {
                    found.push(span);
                    taken = index + 1;
                    break;
                }
                Some((Some(_), Some(_))) => break,
                _ => {}
            }
        }
        first += taken;
    }
    found
}

/// The white space between two visible bytes of a text. It may be empty.
struct Gap<'a> {
    text: &'a [u8],
    bytes: Range<usize>,
}

impl<'a> Gap<'a> {
    /// The gap that contains or touches the byte offset `at`.
    fn around(text: &'a [u8], at: usize) -> Self {
        let end = text.len() - text[at..].trim_ascii_start().len();
        Self { text, bytes: text[..at].trim_ascii_end().len()..end }
    }

    fn space(&self) -> &[u8] {
        &self.text[self.bytes.clone()]
    }

    fn has_line_break(&self) -> bool {
        self.bytes.start == 0 || self.space().contains(&b'\n')
    }

    /// The gap's white space after its last line break, or all of it if it has no line break.
    fn indentation(&self) -> &[u8] {
        self.space().rsplit(|byte| *byte == b'\n').next().unwrap_or_default()
    }
}

/// The old and the new version of each gap of white space that differs within `span`, including the
/// gaps just before and just after `span`.
fn differing_gaps<'a>(
    old: &'a FileText,
    new: &'a FileText,
    span: &Run,
) -> impl Iterator<Item = [Gap<'a>; 2]> {
    let gaps = |text: &'a FileText, lines: &Range<u32>| {
        let (bytes, end) = (text.bytes(), text.start_of(lines.end as usize));
        let first = Gap::around(bytes, text.start_of(lines.start as usize));
        std::iter::successors(Some(first), move |gap| {
            (gap.bytes.end < end).then(|| Gap::around(bytes, gap.bytes.end + 1))
        })
    };
    let pairs = gaps(old, &span.before).zip(gaps(new, &span.after));
    pairs.map(<[Gap; 2]>::from).filter(|[old, new]| old.space() != new.space())
}

fn is_harmless(gaps: &[Gap; 2], literals: &[Literals; 2], language: &Language) -> bool {
    let [old, new] = gaps;
    let last = old.bytes.start.checked_sub(1);
    let (before, after) = (&old.text[..old.bytes.start], old.text.get(old.bytes.end).copied());
    // What the last visible byte is part of, and whether that goes on into the gap.
    let parts = [0, 1].map(|side| {
        let start = gaps[side].bytes.start;
        literals[side]
            .part_at(start.checked_sub(1)?)
            .map(|(bytes, part)| (*part, start < bytes.end))
    });
    let joins = old.space().is_empty() != new.space().is_empty();
    let keeps_lines = old.has_line_break() == new.has_line_break();
    let is_line_comment =
        |part: &Option<(Part, bool)>| matches!(part, Some((Part::LineComment, _)));
    if parts.contains(&Some((Part::Literal, true))) || before.ends_with(b"\\") {
        return false;
    } else if parts.contains(&Some((Part::BlockComment, true))) {
        return !joins;
    }
    let has_return = |gap: &Gap| gap.space().contains(&b'\r');
    let is_command = language.spaces_matter && language.line_comments != ["//"];
    if is_command && has_return(old) != has_return(new) {
        return false;
    }
    let Some(after) = after else { return true };
    if parts.iter().any(is_line_comment) && (joins || !keeps_lines) {
        return false;
    }
    // `#` can start a shebang only at the start of a file, and a directive only at the start of a
    // line.
    if after == b'#' && (last.is_none() || language.has_directives && !keeps_lines) {
        return false;
    }
    let may_break = match language.line_breaks {
        LineBreaks::Anywhere => true,
        LineBreaks::InBrackets if last.is_some_and(|it| literals[0].is_in_brackets(it)) => true,
        LineBreaks::InBrackets
            if old.has_line_break() && old.indentation() != new.indentation() =>
        {
            return false;
        }
        LineBreaks::WhereUnfinished(signs) => {
            let is_spread = old.text[old.bytes.end..].starts_with(b"...");
            signs.contains(&after) && !is_spread || parts[0].is_none() && is_unfinished(before)
        }
        LineBreaks::InBrackets | LineBreaks::Nowhere => false,
    };
    let may_join = || {
        before.last().is_none_or(|&last| {
            let is_beside_list = may_break && [last, after].iter().any(|it| b"{};,".contains(it));
            !would_merge(last, after) && (!language.spaces_matter || is_beside_list)
        })
    };
    (keeps_lines || may_break) && (!joins || may_join())
}

/// Whether a statement cannot end after this code.
fn is_unfinished(code: &[u8]) -> bool {
    let ends_with_sign = code.last().is_some_and(|last| b"([{,;=+-*%&|<:.".contains(last));
    let is_complete = [b"++", b"--", b".*"].iter().any(|end| code.ends_with(*end));
    ends_with_sign && !is_complete || code.ends_with(b"=>")
}

/// Whether two bytes would be read differently with no space between them.
fn would_merge(first: u8, second: u8) -> bool {
    let is_wordy =
        |byte: u8| byte.is_ascii_alphanumeric() || !byte.is_ascii() || b"_$@#\"'`".contains(&byte);
    let is_number = |[one, other]: [u8; 2]| one == b'.' && other.is_ascii_digit();
    is_wordy(first) && is_wordy(second)
        || is_number([first, second])
        || is_number([second, first])
        || JOINED_SIGNS.split_whitespace().any(|pair| pair.as_bytes() == [first, second])
}

/// Whether a change to Markdown leaves the indentation, and all that would be rendered, as it was.
fn renders_alike(old: &FileText, new: &FileText, span: &Run) -> bool {
    let keeps_indentation = differing_gaps(old, new, span).all(|[old, new]| {
        let indentation =
            |gap: &Gap| if gap.has_line_break() { gap.indentation().len() } else { 0 };
        old.has_line_break() != new.has_line_break() || indentation(&old) == indentation(&new)
    });
    let (above, below) = (old.span(0..span.before.start), old.span(span.before.end..u32::MAX));
    let changed = [above, new.span(span.after.clone()), below].concat();
    keeps_indentation && markdown::renders_alike(old.bytes(), &changed)
}
