//! The line diff that all of the core uses: Myers' algorithm, as in `git diff`, with a check for
//! inputs that would be too slow.
//!
//! Myers' algorithm can take many seconds on a large file whose lines were reordered, so such a
//! diff is refused before it begins. The histogram algorithm is not used, because it may pair a
//! line with an identical one far away. Nothing here reads a repository.

use std::hash::Hash;

use foldhash::{HashMap, HashSet};
/// A stretch of changed lines with no unchanged line in it: the lines `before` on the old side
/// became the lines `after` on the new side. Lines count from zero.
pub(crate) use gix::diff::blob::Hunk as Run;
use gix::diff::blob::{Algorithm, Diff, InternedInput, Token, diff_with_slider_heuristics};

use crate::model::Changes;

/// The runs that turn `old` into `new`, or None if too many lines were reordered to compare them.
pub(crate) fn runs<T: AsRef<[u8]> + Eq + Hash + Default>(
    old: impl Iterator<Item = T>,
    new: impl Iterator<Item = T>,
) -> Option<Vec<Run>> {
    let mut input = InternedInput::default();
    input.reserve(old.size_hint().0 as u32, new.size_hint().0 as u32);
    input.update_before(old);
    // Tokens are numbered in the order of their first lines, so an unchanged line often has the
    // next token. Comparing it with that one is quicker than a lookup.
    let mut next = Token(0);
    for line in new {
        let is_next = next.0 < input.interner.num_tokens() && input.interner[next] == line;
        let token = if is_next { next } else { input.interner.intern(line) };
        input.after.push(token);
        next = Token(token.0 + 1);
    }
    guarded_runs(&input)
}

/// The runs of changed lines between two whole texts. If too many lines were reordered to compare
/// them, the result is one run that replaces every line.
pub fn runs_or_replacement(old: &[u8], new: &[u8]) -> Vec<Run> {
    let input = InternedInput::new(old, new);
    guarded_runs(&input).unwrap_or_else(|| replacement(input.before.len(), input.after.len()))
}

/// The numbers of inserted and of deleted lines, or None if too many lines were reordered to
/// compare them.
pub(super) fn counts(old: &[u8], new: &[u8]) -> Option<(usize, usize)> {
    let input = InternedInput::new(old, new);
    if is_shuffled(&input) {
        return None;
    }
    // Git's heuristics only move a run to where it reads best, so counting can skip them.
    let diff = Diff::compute(Algorithm::Myers, &input);
    Some((diff.count_additions() as usize, diff.count_removals() as usize))
}

/// The diff of two texts that have no line in common: one run that covers both.
pub(crate) fn replacement(old_lines: usize, new_lines: usize) -> Vec<Run> {
    vec![Run { before: 0..old_lines as u32, after: 0..new_lines as u32 }]
}

fn guarded_runs<T: AsRef<[u8]>>(input: &InternedInput<T>) -> Option<Vec<Run>> {
    if is_shuffled(input) {
        return None;
    }
    Some(diff_with_slider_heuristics(Algorithm::Myers, input).hunks().collect())
}

/// Estimates in linear time whether more than [`Changes::REORDERED_LINES`] lines changed their
/// order. Only lines that both sides hold count, since the others cost the diff nothing.
fn is_shuffled<T>(input: &InternedInput<T>) -> bool {
    if input.before.len().min(input.after.len()) <= Changes::REORDERED_LINES {
        return false;
    }
    // Lines that were replaced in their places leave the others in order.
    let in_place = input.before.iter().zip(&input.after).filter(|(old, new)| old == new).count();
    let (before, after) =
        (shared(&input.before, &input.after), shared(&input.after, &input.before));
    if after.len() - in_place <= Changes::REORDERED_LINES.min(after.len() / 4) {
        return false;
    }
    let kinds = after.iter().collect::<HashSet<_>>().len();
    if kinds < 2 {
        return false;
    }
    // Compare stretches of lines that are long enough not to recur by chance.
    let length = 2 * after.len().ilog2().div_ceil(kinds.ilog2()) as usize;
    let mut stretches = HashMap::<&[Token], usize>::default();
    for stretch in after.chunks_exact(length) {
        *stretches.entry(stretch).or_default() += length;
    }
    for stretch in before.windows(length) {
        stretches.remove(stretch);
    }
    // Each new line may have replaced a shared one, which breaks a stretch without reordering
    // anything.
    let excused = length * (input.after.len() - after.len());
    stretches.values().sum::<usize>() > Changes::REORDERED_LINES + excused.min(after.len() / 2)
}

fn shared(own: &[Token], other: &[Token]) -> Vec<Token> {
    let other: HashSet<_> = other.iter().collect();
    own.iter().filter(|line| other.contains(line)).copied().collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn after(kinds: u32, edit: impl FnOnce(&mut Vec<u32>, &mut fastrand::Rng)) -> bool {
        let mut rng = fastrand::Rng::with_seed(1);
        let mut lines: Vec<_> =
            (0..Changes::REORDERED_LINES * 5 / 4).map(|_| rng.u32(..kinds)).collect();
        let mut input = InternedInput::default();
        input.update_before(lines.iter().copied());
        edit(&mut lines, &mut rng);
        input.update_after(lines.into_iter());
        is_shuffled(&input)
    }

    #[test]
    fn a_refused_diff_of_two_texts_replaces_every_line() {
        let count = 3 * Changes::REORDERED_LINES;
        let mut lines: Vec<_> = (0..count).map(|line| format!("{line}\n")).collect();
        let old = lines.concat();
        fastrand::Rng::with_seed(1).shuffle(&mut lines);
        let new = lines.concat();
        assert_eq!(runs_or_replacement(old.as_bytes(), new.as_bytes()), replacement(count, count));
        assert_eq!(counts(old.as_bytes(), new.as_bytes()), None);
    }

    #[test]
    fn lines_give_the_same_runs_as_their_text() {
        let mut rng = fastrand::Rng::with_seed(1);
        for kinds in (1..30).cycle().take(500) {
            let mut line = |_| format!("{}\n", rng.u32(..kinds));
            let old: Vec<_> = (0..kinds).map(&mut line).collect();
            let mut new = old.clone();
            new.rotate_left(kinds as usize / 3);
            new.splice(..0, (0..3).map(line));
            let expected = runs_or_replacement(old.concat().as_bytes(), new.concat().as_bytes());
            assert_eq!(runs(old.into_iter(), new.into_iter()), Some(expected));
        }
    }

    #[test]
    fn only_a_shuffle_counts() {
        for kinds in [2, u32::MAX] {
            assert!(after(kinds, |lines, rng| rng.shuffle(lines)), "{kinds}");
            assert!(!after(kinds, |lines, _| lines.rotate_left(1_001)), "{kinds}");
        }
        let rewrite = |lines: &mut Vec<u32>, rng: &mut fastrand::Rng| {
            lines.iter_mut().step_by(2).for_each(|line| *line = rng.u32(..));
        };
        assert!(!after(u32::MAX, rewrite));
        for value in [0, 9] {
            let replace = |lines: &mut Vec<u32>, _: &mut fastrand::Rng| {
                lines.iter_mut().step_by(20).for_each(|line| *line = value);
            };
            assert!(!after(3, replace), "{value}");
        }
    }
}
