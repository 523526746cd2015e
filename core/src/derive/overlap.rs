//! Which worktrees of one repository change the same paths.

use std::collections::BTreeMap;

use crate::model::{CommitId, Overlap, Verdicts, Worktree};

/// How a worktree changes a path: through these commits, or when there are none, by itself.
type Touch<'a> = (usize, &'a [CommitId]);

pub(super) fn find(worktrees: &[Worktree], verdicts: &Verdicts) -> Vec<Overlap> {
    let work = |index: usize| verdicts.work.get(&worktrees[index].checkout.id);
    let mut touches = BTreeMap::<&str, Vec<Touch>>::new();
    for (index, worktree) in
        worktrees.iter().enumerate().filter(|(_, worktree)| !worktree.checkout.missing)
    {
        let committed = work(index)
            .into_iter()
            .flat_map(|work| &work.paths)
            .map(|(path, commits)| (path, &commits[..]));
        let uncommitted = worktree
            .status
            .ready()
            .into_iter()
            .flat_map(|status| &status.touched)
            .map(|path| (path, &[][..]));
        let own: BTreeMap<_, _> = committed.chain(uncommitted).collect();
        own.into_iter()
            .for_each(|(path, commits)| touches.entry(path).or_default().push((index, commits)));
    }
    // Commits that two stacked branches share are nobody's overlap.
    let is_own = |(_, commits): &Touch, (other, _): &Touch| {
        commits.is_empty()
            || commits
                .iter()
                .any(|commit| work(*other).is_none_or(|work| !work.commits.contains(commit)))
    };
    let mut pairs = BTreeMap::<[usize; 2], Vec<String>>::new();
    for (path, touches) in touches {
        for (position, first) in touches.iter().enumerate() {
            for second in touches[position + 1..]
                .iter()
                .filter(|second| is_own(first, second) && is_own(second, first))
            {
                pairs.entry([first.0, second.0]).or_default().push(path.to_owned());
            }
        }
    }
    let overlap = |(pair, paths): ([usize; 2], _)| Overlap {
        worktrees: pair.map(|side| worktrees[side].checkout.id.clone()),
        paths,
    };
    pairs.into_iter().map(overlap).collect()
}
