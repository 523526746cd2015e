//! The order in which a walk visits commits.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

/// The commits still to visit, newest first. It counts those that only one side of a pair reaches,
/// since the walk can end when there are none.
#[derive(Default)]
pub(super) struct Queue {
    heap: BinaryHeap<(i64, Reverse<usize>, usize)>,
    /// For each commit's position: None if it is not in the heap, and otherwise whether only one
    /// side reaches it.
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
