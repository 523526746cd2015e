//! Chooses the best set of branches that do not conflict with each other, and orders them. It works
//! on indices alone and reads no repository.

/// A set of branches, with one bit for each index.
pub(super) type BranchSet = u128;

/// The largest group of conflicting branches that is searched exhaustively. A larger one is reduced
/// greedily.
const SEARCHED: u32 = 24;

/// One branch's weight, and the constraints on its place in the merge order.
#[derive(Clone, Default)]
pub(super) struct Constraints {
    pub weight: u64,
    /// The index of the branch that this one is stacked on, which is always lower.
    pub parent: Option<usize>,
    /// Whether this branch merges cleanly into the base on its own.
    pub is_eligible: bool,
    /// The branches that conflict with this branch, whichever is merged first.
    pub conflicts: BranchSet,
    /// The branches that must be merged before this branch, because the opposite order conflicts.
    pub follows: BranchSet,
}

/// Returns every index once, in the order in which to merge the branches.
pub(super) fn arrange(entries: &[Constraints]) -> Vec<usize> {
    let eligible = entries.iter().enumerate().filter(|(_, entry)| entry.is_eligible);
    let chosen = best(entries, eligible.fold(0, |set, (index, _)| set | 1 << index));
    let mut needed = chosen;
    for (index, entry) in entries.iter().enumerate().rev() {
        if let Some(parent) = entry.parent.filter(|_| has(needed, index)) {
            needed |= 1 << parent;
        }
    }

    // A parent that was not chosen comes as late as it can, so that it causes no chosen branch to
    // conflict.
    let (mut order, mut waiting) = (Vec::new(), (0..entries.len()).fold(0, |set, i| set | 1 << i));
    loop {
        let is_free =
            |index: &usize| entries[*index].parent.is_none_or(|parent| !has(waiting, parent));
        let next = members(waiting).filter(is_free).min_by_key(|&index| {
            let should_wait = entries[index].follows & waiting & chosen != 0;
            (!has(chosen, index), !has(needed, index), should_wait)
        });
        let Some(next) = next else { return order };
        order.push(next);
        waiting &= !(1 << next);
    }
}

/// The subset of `among` with the greatest weight in which no two branches conflict.
fn best(entries: &[Constraints], among: BranchSet) -> BranchSet {
    let Some(first) = members(among).next() else { return 0 };
    let group = group_of(entries, first, among);
    let conflicts = |index: usize| (entries[index].conflicts & group).count_ones();
    let with =
        |index: usize| 1 << index | best(entries, group & !(1 << index | entries[index].conflicts));
    let own = match group.count_ones() {
        1 => group,
        2..=SEARCHED => {
            let hub = members(group).max_by_key(|index| conflicts(*index)).unwrap_or(first);
            let worth = |set: &BranchSet| {
                let weight: u64 = members(*set).map(|index| entries[index].weight).sum();
                (weight, set.reverse_bits())
            };
            std::cmp::max_by_key(with(hub), best(entries, group & !(1 << hub)), worth)
        }
        _ => {
            let cost =
                |index: &usize| (u64::from(conflicts(*index) + 1) << 56) / entries[*index].weight;
            with(members(group).min_by_key(cost).unwrap_or(first))
        }
    };
    own | best(entries, among & !group)
}

/// The branches in `among` that are connected to `start` by a chain of conflicts.
fn group_of(entries: &[Constraints], start: usize, among: BranchSet) -> BranchSet {
    let mut group: BranchSet = 1 << start;
    loop {
        let wider = members(group).fold(group, |set, index| set | entries[index].conflicts & among);
        if wider == group {
            return group;
        }
        group = wider;
    }
}

pub(super) fn has(set: BranchSet, index: usize) -> bool {
    set >> index & 1 == 1
}

fn members(mut set: BranchSet) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let index = (set != 0).then(|| set.trailing_zeros() as usize)?;
        set &= set - 1;
        Some(index)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn random(count: usize, rng: &mut fastrand::Rng) -> Vec<Constraints> {
        let mut entries =
            vec![Constraints { weight: 1, is_eligible: true, ..Constraints::default() }; count];
        for _ in 0..rng.usize(..count * 3) {
            let (a, b) = (rng.usize(..count), rng.usize(..count));
            if a != b {
                entries[a].conflicts |= 1 << b;
                entries[b].conflicts |= 1 << a;
            }
        }
        entries
    }

    #[test]
    fn no_other_choice_lands_more() {
        let mut rng = fastrand::Rng::with_seed(1);
        for _ in 0..60 {
            let entries = random(12, &mut rng);
            let gets_along =
                |set: &BranchSet| members(*set).all(|index| entries[index].conflicts & set == 0);
            let most = (0..1 << 12).filter(gets_along).map(BranchSet::count_ones).max().unwrap();
            let first = arrange(&entries).into_iter().take(most as usize);
            assert!(gets_along(&first.fold(0, |set, index| set | 1 << index)));
        }
    }

    #[test]
    fn each_comes_once_and_after_its_parent() {
        let mut rng = fastrand::Rng::with_seed(2);
        for _ in 0..10 {
            let mut entries = random(100, &mut rng);
            for (index, entry) in entries.iter_mut().enumerate().skip(1) {
                entry.parent = rng.bool().then(|| rng.usize(..index));
                entry.follows = 1 << rng.usize(..100);
                entry.is_eligible = rng.u32(..9) > 0;
            }
            let mut placed: BranchSet = 0;
            for index in arrange(&entries) {
                assert!(!has(placed, index));
                assert!(entries[index].parent.is_none_or(|parent| has(placed, parent)));
                placed |= 1 << index;
            }
            assert_eq!(placed.count_ones(), 100);
        }
    }
}
