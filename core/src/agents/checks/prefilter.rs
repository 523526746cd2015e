//! Tells quickly, from a command's output that is still encoded as JSON, that it holds no line in
//! which a runner reports a result.
//!
//! Decoding and searching every long output would take several times as long as the rest of a scan.
//! So the fixed text that each pattern needs is taken from the pattern, and looked for first.

use std::sync::{LazyLock, Mutex, PoisonError};

use aho_corasick::{AhoCorasick, MatchKind};
use regex_syntax::hir::{Hir, HirKind, Look};

use super::formats::FormatSet;

/// The JSON-encoded texts that always make an output worth decoding. Colours can split a line's
/// words, a carriage return can hide its start, and `^C` at the end of a line says that the run was
/// stopped. Each has at least four bytes, since the search compares only as many as the shortest
/// has.
const ALWAYS: [&str; 5] = [r"\u001b", r"\u001B", r"\n\r", r"^C\n", r"^C\r"];

/// How many bytes at the start of an output are searched as its first line. This is more than the
/// longest fixed text in any pattern.
const FIRST_BYTES: usize = 128;

/// Whether a JSON string, with its quotes, may hold a line in one of the formats.
pub(super) fn may_match(formats: FormatSet, encoded: &[u8]) -> bool {
    type Searchers = foldhash::HashMap<FormatSet, Option<AhoCorasick>>;
    static SEARCHERS: LazyLock<Mutex<Searchers>> = LazyLock::new(Mutex::default);
    let mut all = SEARCHERS.lock().unwrap_or_else(PoisonError::into_inner);
    let searcher = all.entry(formats).or_insert_with(|| searcher(formats)).clone();
    drop(all);
    // The first line has no line break before it, and so is given one.
    let first_line =
        [br"\n", encoded.get(1..encoded.len().min(FIRST_BYTES)).unwrap_or_default()].concat();
    encoded.ends_with(b"^C\"")
        || searcher.is_none_or(|it| it.is_match(&first_line) || it.is_match(encoded))
}

/// Builds a searcher for the fixed texts that the patterns of these formats require. Returns none
/// if some pattern can match without any fixed text.
fn searcher(formats: FormatSet) -> Option<AhoCorasick> {
    let mut texts = ALWAYS.map(str::to_owned).to_vec();
    for pattern in formats.iter().flat_map(|format| format.signal_patterns()) {
        let mut parser = regex_syntax::ParserBuilder::new();
        let hir = parser.unicode(false).utf8(false).multi_line(true).build().parse(pattern).ok()?;
        texts.extend(needed(&hir, false)?.iter().map(|text| from_rare_start(text).to_owned()));
    }
    // Only this kind of match is searched for with SIMD.
    AhoCorasick::builder().match_kind(MatchKind::LeftmostFirst).build(texts).ok()
}

/// Cuts a text to begin at its first capital or colon, if enough of it is left. The search stops
/// wherever the first few bytes of a text occur, and those of `\ntest result: ok.` begin nearly
/// every line of a test run.
fn from_rare_start(text: &str) -> &str {
    const MIN_BYTES: usize = 6;
    let rare = text.find(|c: char| c.is_ascii_uppercase() || c == ':');
    &text[rare.filter(|start| text.len() - start >= MIN_BYTES).unwrap_or(0)..]
}

/// Returns fixed texts, as JSON would encode them, of which every match of the pattern contains at
/// least one. `starts_line` is whether the match begins at the start of a line.
fn needed(hir: &Hir, starts_line: bool) -> Option<Vec<String>> {
    match hir.kind() {
        HirKind::Literal(literal) => {
            let is_escaped = |byte: &u8| !(b' '..=b'~').contains(byte) || b"\"\\/".contains(byte);
            let runs = literal.0.split(is_escaped).map(String::from_utf8_lossy).enumerate();
            let choices = runs.filter(|(_, run)| !run.is_empty()).map(|(index, run)| {
                vec![format!("{}{run}", if starts_line && index == 0 { r"\n" } else { "" })]
            });
            longest(choices)
        }
        HirKind::Capture(group) => needed(&group.sub, starts_line),
        HirKind::Repetition(repeated) if repeated.min > 0 => needed(&repeated.sub, starts_line),
        HirKind::Alternation(all) => all
            .iter()
            .map(|one| needed(one, starts_line))
            .collect::<Option<Vec<_>>>()
            .map(|it| it.concat()),
        HirKind::Concat(parts) => {
            let is_line_start = |part: &Hir| *part.kind() == HirKind::Look(Look::StartLF);
            let starts = std::iter::once(starts_line).chain(parts.iter().map(is_line_start));
            longest(parts.iter().zip(starts).filter_map(|(part, starts)| needed(part, starts)))
        }
        HirKind::Empty | HirKind::Class(_) | HirKind::Look(_) | HirKind::Repetition(_) => None,
    }
}

/// Picks the list of texts whose shortest text is longest, and so is the least likely to match by
/// chance.
fn longest(choices: impl Iterator<Item = Vec<String>>) -> Option<Vec<String>> {
    choices.max_by_key(|pieces| pieces.iter().map(String::len).min())
}
