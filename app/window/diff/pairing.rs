//! Which deleted line became which added one.

use std::ops::Range;

use super::word_diff::words;

const MAX_COMPARISONS: usize = 2_500;
const LONGEST_LINE: usize = 1_000;
/// The share of two lines' text, in percent, that must be in common words.
const MIN_LIKENESS: usize = 70;

/// Some old lines and the new lines that stand for them.
pub type Stretch = [Range<usize>; 2];

/// Divides both runs, in order, into pairs of like lines and what lies between those.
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
    let line = &line[..line.floor_char_boundary(LONGEST_LINE)];
    let mut all: Vec<_> = words(line).map(|word| &line[word]).collect();
    all.retain(|word| !word.trim().is_empty());
    all.sort_unstable();
    all
}

/// The bytes that two lines have in common, or none if they are not alike. So a long line
/// outweighs a closing brace.
fn likeness(one: &[&str], other: &[&str]) -> usize {
    let (mut common, mut rest) = (0, other.iter().peekable());
    for word in one {
        while rest.next_if(|next| *next < word).is_some() {}
        common += rest.next_if(|next| *next == word).map_or(0, |word| word.len());
    }
    let all: usize = one.iter().chain(other).map(|word| word.len()).sum();
    if common * 200 >= all * MIN_LIKENESS { common } else { 0 }
}

/// Those that keep their order and have the most in common.
fn best_pairs(old: &[Vec<&str>], new: &[Vec<&str>]) -> Vec<[usize; 2]> {
    let mut best = vec![vec![0; new.len() + 1]; old.len() + 1];
    for one in (0..old.len()).rev() {
        for other in (0..new.len()).rev() {
            let paired = best[one + 1][other + 1] + likeness(&old[one], &new[other]);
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
            (one, other) = (one + 1, other + 1);
        }
    }
    pairs
}
