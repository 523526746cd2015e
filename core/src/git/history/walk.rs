//! The state of one walk over commits: which tips have reached each commit, and which commits are
//! still to be visited.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

/// One of the two commits in a pair that is being compared.
#[derive(Clone, Copy)]
pub(super) enum Side {
    Left,
    Right,
}

/// Records which tips reach each commit, during a walk that compares many pairs of tips at once. A
/// commit has two bits for each pair: whether the pair's left tip reaches it, and whether the right
/// tip does.
pub(super) struct ReachBits {
    words: usize,
    /// The bits of all commits, with `words` elements for each commit. An element holds the left
    /// bits and the right bits of 64 pairs.
    bits: Vec<[u64; 2]>,
    pub reached: Vec<usize>,
}

impl ReachBits {
    pub fn new(pairs: usize) -> Self {
        Self { words: pairs.div_ceil(64), bits: Vec::new(), reached: Vec::new() }
    }

    fn row(&self, position: usize) -> &[[u64; 2]] {
        self.bits.get(position * self.words..(position + 1) * self.words).unwrap_or_default()
    }

    fn reach(&mut self, position: usize) {
        self.bits.resize(self.bits.len().max((position + 1) * self.words), [0; 2]);
        if self.row(position).iter().all(|word| *word == [0; 2]) {
            self.reached.push(position);
        }
    }

    pub fn set(&mut self, position: usize, pair: usize, side: Side) {
        self.reach(position);
        self.bits[position * self.words + pair / 64][side as usize] |= 1 << (pair % 64);
    }

    /// Passes a commit's bits on to its parent, and returns whether the parent gained any.
    pub fn propagate(&mut self, child: usize, parent: usize) -> bool {
        self.reach(parent);
        let mut gained = false;
        for word in 0..self.words {
            let [left, right] = self.bits[child * self.words + word];
            let target = &mut self.bits[parent * self.words + word];
            let merged = [target[0] | left, target[1] | right];
            gained |= std::mem::replace(target, merged) != merged;
        }
        gained
    }

    /// Whether, in any of the compared pairs of tips, one tip reaches the commit at `position` and
    /// the other does not.
    pub fn is_one_sided(&self, position: usize) -> bool {
        self.row(position).iter().any(|[left, right]| left != right)
    }

    pub fn for_each_one_sided(&self, position: usize, mut visit: impl FnMut(usize, Side)) {
        for (word, [left, right]) in self.row(position).iter().enumerate() {
            for (mut bits, side) in [(left & !right, Side::Left), (right & !left, Side::Right)] {
                while bits != 0 {
                    visit(word * 64 + bits.trailing_zeros() as usize, side);
                    bits &= bits - 1;
                }
            }
        }
    }
}

/// The commits that a walk has still to visit, newest first. The queue counts the commits that only
/// one tip of a compared pair reaches, since the walk can end when there are none.
#[derive(Default)]
pub(super) struct Queue {
    heap: BinaryHeap<(i64, Reverse<usize>, usize)>,
    /// The state of each commit, by its position: None if it is not in `heap`, and otherwise
    /// whether only one tip of a compared pair reaches it.
    waiting: Vec<Option<bool>>,
    one_sided: usize,
    pushes: usize,
}

impl Queue {
    pub fn push(&mut self, position: usize, time: i64, is_one_sided: bool) {
        self.one_sided += usize::from(is_one_sided);
        self.pushes += 1;
        self.waiting.resize(self.waiting.len().max(position + 1), None);
        match self.waiting[position].replace(is_one_sided) {
            Some(was_one_sided) => self.one_sided -= usize::from(was_one_sided),
            None => self.heap.push((time, Reverse(self.pushes), position)),
        }
    }

    pub fn pop(&mut self) -> Option<(usize, i64, bool)> {
        let (time, _, position) = self.heap.pop()?;
        let any_one_sided = self.one_sided > 0;
        self.one_sided -= usize::from(self.waiting[position].take() == Some(true));
        Some((position, time, any_one_sided))
    }
}
