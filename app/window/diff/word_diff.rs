//! Which words differ between deleted lines and the lines that replace them.

use std::ops::Range;

use gix_imara_diff::{Algorithm, Diff, InternedInput};

use super::pairing::stretches;

/// It is worked out while drawing, so more text than this on a side goes unmarked.
pub const MAX_BYTES: usize = 16_000;

/// For each line, the bytes to mark.
pub type WordMarks = Vec<Vec<Range<usize>>>;

/// Lines that resemble each other are compared in pairs, unless the runs match much better as
/// wholes, as they do where a formatter has broken the lines anew.
pub fn changed_words(old: &[impl AsRef<str>], new: &[impl AsRef<str>]) -> [WordMarks; 2] {
    let old: Vec<_> = old.iter().map(AsRef::as_ref).collect();
    let new: Vec<_> = new.iter().map(AsRef::as_ref).collect();
    let mut paired = [WordMarks::new(), WordMarks::new()];
    for [in_old, in_new] in stretches(&old, &new) {
        for (all, marks) in paired.iter_mut().zip(compare(&old[in_old], &new[in_new])) {
            all.extend(marks);
        }
    }
    let whole = compare(&old, &new);
    let size =
        |marks: &[WordMarks; 2]| marks.iter().flatten().flatten().map(Range::len).sum::<usize>();
    let mut best = if size(&whole) * 3 < size(&paired) * 2 { whole } else { paired };
    for (lines, marks) in [old, new].iter().zip(&mut best) {
        for (line, marks) in lines.iter().zip(marks) {
            // Marks on most of a line say no more than its tint does.
            let letters = |text: &str| text.chars().filter(|c| c.is_alphanumeric()).count();
            let marked: usize = marks.iter().map(|mark| letters(&line[mark.clone()])).sum();
            let is_all = marks.first().is_some_and(|mark| mark.len() == line.len());
            if is_all || marked * 4 > letters(line) * 3 {
                marks.clear();
            }
        }
    }
    best
}

fn compare(old: &[&str], new: &[&str]) -> [WordMarks; 2] {
    let mut input = InternedInput::default();
    input.update_before(old.iter().flat_map(|line| words(line).map(|word| &line[word])));
    input.update_after(new.iter().flat_map(|line| words(line).map(|word| &line[word])));
    let mut diff = Diff::compute(Algorithm::Histogram, &input);
    diff.postprocess_no_heuristic(&input);
    [marks(old, |word| diff.is_removed(word)), marks(new, |word| diff.is_added(word))]
}

fn marks(lines: &[&str], is_changed: impl Fn(u32) -> bool) -> WordMarks {
    let mut number = 0;
    let mark_line = |line: &&str| {
        let mut marks: Vec<Range<usize>> = Vec::new();
        for word in words(line) {
            if is_changed(number) {
                match marks.last_mut() {
                    Some(last) if line[last.end..word.start].trim().is_empty() => {
                        last.end = word.end;
                    }
                    _ => marks.push(word),
                }
            }
            number += 1;
        }
        marks
    };
    lines.iter().map(mark_line).collect()
}

/// Names and numbers, runs of blanks, and each other character alone.
pub fn words(line: &str) -> impl Iterator<Item = Range<usize>> {
    let is_name = |c: char| c.is_alphanumeric() || c == '_';
    let is_blank = |c: char| c == ' ' || c == '\t';
    let mut start = 0;
    std::iter::from_fn(move || {
        let rest = &line[start..];
        let length = match rest.chars().next()? {
            c if is_name(c) => rest.len() - rest.trim_start_matches(is_name).len(),
            c if is_blank(c) => rest.len() - rest.trim_start_matches(is_blank).len(),
            c => c.len_utf8(),
        };
        start += length;
        Some(start - length..start)
    })
}

#[cfg(test)]
mod tests {
    fn check(old: &str, new: &str, expected: [&[&str]; 2]) {
        let sides = [old, new].map(|text| text.lines().collect::<Vec<_>>());
        let marks = super::changed_words(&sides[0], &sides[1]);
        for ((lines, marks), expected) in sides.iter().zip(marks).zip(expected) {
            let marked = lines.iter().zip(marks);
            let words = marked.flat_map(|(line, marks)| marks.into_iter().map(|mark| &line[mark]));
            assert_eq!(words.collect::<Vec<_>>(), expected);
        }
    }

    #[test]
    fn only_the_words_that_differ_are_marked() {
        check("let total = net * 2;", "let total = größe * 2;", [&["net"], &["größe"]]);
        check("if first < second", "if first <= second", [&[], &["="]]);
        check("  return x", "\treturn x", [&["  "], &["\t"]]);
        check("call(first, second)", "call(first,\n second, z)", [&[], &[", z"]]);
        check("use a::b::gone;\nuse a::b::{c, d, e};", "use a::b::{c, d};", [&[", e"], &[]]);
        check("one thing here();", "something else entirely();", [&[], &[]]);
    }
}
