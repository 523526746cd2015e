//! Which words differ between deleted lines and the lines that replace them.

use std::ops::Range;

use gix_imara_diff::{Algorithm, Diff, InternedInput};

/// The most bytes on one side that are compared word by word. The comparison runs while drawing, so
/// longer text gets no word highlights.
pub const MAX_BYTES: usize = 16_000;
const MAX_COMPARISONS: usize = 2_500;
const MAX_LINE_BYTES: usize = 1_000;
/// The least percentage of two lines' text that must be in shared words for the lines to count as
/// similar.
const MIN_SIMILARITY: usize = 70;

/// For each line, the byte ranges of its changed words.
pub type WordMarks = Vec<Vec<Range<usize>>>;

/// Finds the changed words in the old and the new lines. Similar lines are compared in pairs,
/// unless comparing the two sides as wholes marks much less, as when a formatter has rewrapped
/// them.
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
    let is_blank = |line: &str, mark: &Range<usize>| line[mark.clone()].trim().is_empty();
    let mut all = old.iter().zip(&best[0]).chain(new.iter().zip(&best[1]));
    let has_visible = all.any(|(line, marks)| marks.iter().any(|mark| !is_blank(line, mark)));
    for (lines, marks) in [old, new].iter().zip(&mut best) {
        for (line, marks) in lines.iter().zip(marks) {
            // Blanks between words would drown out a visible change. Indentation can have meaning.
            marks.retain(|mark| !has_visible || mark.start == 0 || !is_blank(line, mark));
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

/// Splits a line into words: each name or number, each stretch of blanks, and each other character.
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

/// A range of old lines, and the range of new lines that replaced them.
pub type Stretch = [Range<usize>; 2];

/// Divides the old and the new lines, in order, into pairs of similar lines and the unpaired
/// stretches between those pairs.
pub fn stretches(old: &[impl AsRef<str>], new: &[impl AsRef<str>]) -> Vec<Stretch> {
    let (mut stretches, mut next) = (Vec::new(), [0, 0]);
    if (2..=MAX_COMPARISONS).contains(&(old.len() * new.len())) {
        let old: Vec<_> = old.iter().map(|line| sorted_words(line.as_ref())).collect();
        let new: Vec<_> = new.iter().map(|line| sorted_words(line.as_ref())).collect();
        for [one, other] in best_pairs(&old, &new) {
            stretches.extend([[next[0]..one, next[1]..other], [one..one + 1, other..other + 1]]);
            next = [one + 1, other + 1];
        }
    }
    stretches.push([next[0]..old.len(), next[1]..new.len()]);
    stretches
}

fn sorted_words(line: &str) -> Vec<&str> {
    let line = &line[..line.floor_char_boundary(MAX_LINE_BYTES)];
    let mut all: Vec<_> = words(line).map(|word| &line[word]).collect();
    all.retain(|word| !word.trim().is_empty());
    all.sort_unstable();
    all
}

/// The number of bytes in the words that two lines share, or zero if the lines are not similar.
/// Counting bytes makes a long line outweigh a closing brace. Both word lists must be sorted.
fn similarity(one: &[&str], other: &[&str]) -> usize {
    let (mut common, mut rest) = (0, other.iter().peekable());
    for word in one {
        while rest.next_if(|next| *next < word).is_some() {}
        common += rest.next_if(|next| *next == word).map_or(0, |word| word.len());
    }
    let all: usize = one.iter().chain(other).map(|word| word.len()).sum();
    if common * 200 >= all * MIN_SIMILARITY { common } else { 0 }
}

/// Chooses the pairs of old and new lines that keep their order and have the most in common.
fn best_pairs(old: &[Vec<&str>], new: &[Vec<&str>]) -> Vec<[usize; 2]> {
    let mut best = vec![vec![0; new.len() + 1]; old.len() + 1];
    for one in (0..old.len()).rev() {
        for other in (0..new.len()).rev() {
            let paired = best[one + 1][other + 1] + similarity(&old[one], &new[other]);
            best[one][other] = paired.max(best[one + 1][other]).max(best[one][other + 1]);
        }
    }
    let (mut pairs, mut one, mut other) = (Vec::new(), 0, 0);
    while best[one][other] > 0 {
        if best[one][other] == best[one + 1][other] {
            one += 1;
        } else if best[one][other] == best[one][other + 1] {
            other += 1;
        } else {
            pairs.push([one, other]);
            one += 1;
            other += 1;
        }
    }
    pairs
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
        check(
            "if (!ready && (a  ==  b)) go(1, 2);",
            "if (ready && (a == b)) go(1,  2);",
            [&["!"], &[]],
        );
        check("  return x", "\treturn x", [&["  "], &["\t"]]);
        check("call(first, second)", "call(first,\n second, z)", [&[], &[", z"]]);
        check("use a::b::gone;\nuse a::b::{c, d, e};", "use a::b::{c, d};", [&[", e"], &[]]);
        check("one thing here();", "something else entirely();", [&[], &[]]);
    }
}
