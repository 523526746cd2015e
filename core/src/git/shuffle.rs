//! Tells a diff that would take many seconds, before it is begun.
//!
//! Lines that only one side has cost nothing. What costs is shared lines in another order.

use foldhash::{HashMap, HashSet};
use gix::diff::blob::{InternedInput, Token};

use crate::model::Changes;

pub(super) fn is_shuffled<T>(input: &InternedInput<T>) -> bool {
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
    // Long enough that a stretch is unlikely to recur by chance.
    let length = 2 * after.len().ilog2().div_ceil(kinds.ilog2()) as usize;
    let mut stretches = HashMap::<&[Token], usize>::default();
    for stretch in after.chunks_exact(length) {
        *stretches.entry(stretch).or_default() += length;
    }
    for stretch in before.windows(length) {
        stretches.remove(stretch);
    }
    // Each new line may have replaced a shared one, and so broken a stretch.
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
