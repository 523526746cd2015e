//! The order in which a walk visits commits.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

/// Commits to visit, newest first, that knows whether any of them is still one-sided.
#[derive(Default)]
pub(super) struct Queue {
    heap: BinaryHeap<(i64, Reverse<usize>, usize)>,
    /// By position: whether the commit is in the heap, and if so whether it is one-sided.
    waiting: Vec<Option<bool>>,
    one_sided: usize,
    offers: usize,
}

impl Queue {
    pub fn offer(&mut self, position: usize, time: i64, is_one_sided: bool) {
        self.one_sided += usize::from(is_one_sided);
        self.offers += 1;
        self.waiting.resize(self.waiting.len().max(position + 1), None);
        match self.waiting[position].replace(is_one_sided) {
            Some(was_one_sided) => self.one_sided -= usize::from(was_one_sided),
            None => self.heap.push((time, Reverse(self.offers), position)),
        }
    }

    pub fn pop(&mut self) -> Option<(usize, i64, bool)> {
        let (time, _, position) = self.heap.pop()?;
        let any_one_sided = self.one_sided > 0;
        self.one_sided -= usize::from(self.waiting[position].take() == Some(true));
        Some((position, time, any_one_sided))
    }
}
