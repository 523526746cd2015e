//! Searches a task's files for the lines that contain a word.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};

use memchr::memmem::Finder;

use super::ChangeSource;
use super::task_files::all_files;
use crate::error::JobResult;
use crate::git::display_path;
use crate::model::{Uses, WordUse};

/// The most bytes of a matching line that a search result shows before the word. [`BYTES_AFTER`] is
/// the limit after the word.
const BYTES_BEFORE: usize = 60;
const BYTES_AFTER: usize = 160;

/// Finds the uses of `word` in every text file of a task. The search is case-sensitive, and does
/// not follow symbolic links.
pub(crate) fn find_uses(
    source: &ChangeSource,
    word: &str,
    interrupt: &AtomicBool,
) -> JobResult<Uses> {
    let context = source.context(super::read_state::threads(), interrupt)?;
    let (finder, count) = (Finder::new(word), AtomicUsize::new(0));
    let found = context.each(&all_files(source, &context)?, |loader, (path, side)| {
        if count.load(Ordering::Relaxed) > Uses::MAX {
            return Some(Vec::new());
        }
        let (text, mut name) = (loader.raw_text(path, *side).ok()?, None::<Arc<str>>);
        let uses = lines_with(&text, &finder).take(Uses::MAX + 1).map(|(line, text)| WordUse {
            path: name.get_or_insert_with(|| display_path(path).into()).clone(),
            line,
            text,
        });
        let uses: Vec<_> = uses.collect();
        count.fetch_add(uses.len(), Ordering::Relaxed);
        Some(uses)
    })?;
    Ok(Uses {
        is_cut_short: count.into_inner() > Uses::MAX,
        unread_files: found.iter().filter(|file| file.is_none()).count(),
        uses: found.into_iter().flatten().flatten().take(Uses::MAX).collect(),
    })
}

/// Finds the lines of `text` that contain the searched word on its own, and not inside a longer
/// word. Yields each line's number, counted from 0, and the text around the word.
fn lines_with<'a>(text: &'a [u8], finder: &'a Finder) -> impl Iterator<Item = (u32, String)> {
    let word = finder.needle();
    let is_letter =
        |byte: Option<&u8>| byte.is_some_and(|it| it.is_ascii_alphanumeric() || *it == b'_');
    let (mut line, mut counted, mut line_end) = (0, 0, 0);
    finder.find_iter(text).filter_map(move |start| {
        let end = start + word.len();
        let is_inside = is_letter(word.first()) && is_letter(text[..start].last())
            || is_letter(word.last()) && is_letter(text.get(end));
        if is_inside || start < line_end {
            return None;
        }
        line += memchr::memchr_iter(b'\n', &text[counted..start]).count() as u32;
        counted = start;
        line_end = memchr::memchr(b'\n', &text[end..]).map_or(text.len(), |at| end + at);
        let near = start.saturating_sub(BYTES_BEFORE);
        let from = memchr::memrchr(b'\n', &text[near..start]).map_or(near, |at| near + at + 1);
        let shown = String::from_utf8_lossy(&text[from..line_end.min(end + BYTES_AFTER)]);
        Some((line, shown.trim_matches([' ', '\t', '\r', '\u{fffd}', '\u{feff}']).to_owned()))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_word_is_found_once_a_line_and_never_inside_another() {
        let text = "\u{feff}total(total)\r\nsubtotal\ntotal_2 Total\n\n  x.total".as_bytes();
        let found: Vec<_> = lines_with(text, &Finder::new("total")).collect();
        assert_eq!(found, [(0, "total(total)".into()), (4, "x.total".into())]);
    }
}
