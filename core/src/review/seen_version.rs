//! Brings the version of a file that was seen up to date with what the base has changed since.

use std::ops::Range;

use super::hunks;
use crate::model::FileText;

/// The version of a file that the user saw, with the base's later changes applied to it.
pub(crate) struct Rebased {
    pub text: Vec<u8>,
    /// The lines that the base changed but that were not applied, because the seen version changed
    /// the same or adjacent lines. They are numbered as in the base's present version.
    pub left_out: Vec<Range<u32>>,
}

/// Applies the base's changes, from `old_then` to `old_now`, to the `seen` text. Where both changed
/// the same or adjacent lines, the seen text is kept. Returns None if the texts cannot be compared.
pub(crate) fn rebased(seen: &FileText, old_then: &FileText, old_now: &FileText) -> Option<Rebased> {
    let (own, of_base) = (hunks::runs(old_then, seen)?, hunks::runs(old_then, old_now)?);
    let (mut text, mut left_out, mut next) = (Vec::new(), Vec::new(), 0);
    for run in of_base {
        let later = own.partition_point(|own| own.before.end < run.before.start);
        if own.get(later).is_some_and(|own| own.before.start <= run.before.end) {
            left_out.push(run.after);
            continue;
        }
        let start = hunks::follow(&own, run.before.start)?;
        text.extend(seen.span(next..start));
        text.extend(old_now.span(run.after));
        next = start + run.before.len() as u32;
    }
    text.extend(seen.span(next..seen.line_count() as u32));
    Some(Rebased { text, left_out })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_base_is_taken_in_except_beside_the_tasks_own_lines() {
        let text =
            |letters: &str| FileText::new(letters.bytes().flat_map(|it| [it, b'\n']).collect());
        let cases = [
            ("abXcde", "ZabcdE", "ZabXcdE"),
            ("abXde", "aBcde", "abXde"),
            ("abXde", "abYde", "abXde"),
            ("bcde", "abcd", "bcd"),
        ];
        for (seen, base, right) in cases {
            assert_eq!(
                rebased(&text(seen), &text("abcde"), &text(base)).unwrap().text,
                text(right).bytes()
            );
        }
    }
}
