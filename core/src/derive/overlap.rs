//! Finds the pairs of worktrees in one repository that change the same paths.

use std::collections::BTreeMap;
use std::ops::Bound;
use std::sync::Arc;

use crate::model::{CommitId, Overlap, OwnWork, Status, WorktreeId};

/// The most overlapping files that are listed one by one for a folder that is untracked in both
/// worktrees. With more, the folder is listed as one path.
const FOLDED_ABOVE: usize = 1_000;

/// A worktree with its uncommitted and committed changes, as one side of a possible overlap.
#[derive(Clone, PartialEq, Eq)]
pub(crate) struct Side {
    pub worktree: WorktreeId,
    pub status: Option<Arc<Status>>,
    pub work: Option<Arc<OwnWork>>,
}

/// How one of the compared worktrees changes a path.
#[derive(Clone, Copy, PartialEq, Eq)]
struct PathChange<'a> {
    side: usize,
    /// The commits that changed the path. It is empty for an uncommitted change, which no other
    /// side can share.
    commits: &'a [CommitId],
    untracked_folder: Option<&'a str>,
}

pub(crate) fn find(sides: &[Side]) -> Vec<Overlap> {
    let shared: Vec<_> =
        touches(sides).into_iter().filter(|(_, touches)| touches.len() > 1).collect();
    // A commit that two stacked branches both contain is not an overlap.
    let is_own = |touch: &PathChange, other: &PathChange| {
        let theirs = sides[other.side].work.as_ref();
        let is_theirs = |commit| theirs.is_some_and(|work| work.commits.contains(commit));
        touch.commits.is_empty() || !touch.commits.iter().all(is_theirs)
    };
    // Neighbouring paths that are touched alike, as in a folder of dependencies, are paired once.
    let mut pairs = BTreeMap::<[usize; 2], BTreeMap<Option<&str>, Vec<_>>>::new();
    for run in shared.chunk_by(|(_, one), (_, next)| one == next) {
        let touches = &run[0].1;
        for (position, first) in touches.iter().enumerate() {
            for second in &touches[position + 1..] {
                if is_own(first, second) && is_own(second, first) {
                    // One folder contains the other, and the inner one is untracked on both sides.
                    let folder =
                        first.untracked_folder.zip(second.untracked_folder).map(|(a, b)| a.max(b));
                    pairs
                        .entry([first.side, second.side])
                        .or_default()
                        .entry(folder)
                        .or_default()
                        .push(run);
                }
            }
        }
    }
    let mut overlaps = Vec::new();
    for (pair, folders) in pairs {
        let mut paths = Vec::new();
        for (folder, runs) in folders {
            match folder.filter(|_| runs.iter().map(|run| run.len()).sum::<usize>() > FOLDED_ABOVE)
            {
                Some(folder) => paths.push(folder.to_owned()),
                None => {
                    paths.extend(runs.into_iter().flatten().map(|(path, _)| (*path).to_owned()))
                }
            }
        }
        paths.sort();
        overlaps.push(Overlap { worktrees: pair.map(|side| sides[side].worktree.clone()), paths });
    }
    overlaps
}

fn touches(sides: &[Side]) -> BTreeMap<&str, Vec<PathChange<'_>>> {
    let mut touches = BTreeMap::<&str, Vec<PathChange>>::new();
    for (side, Side { status, work, .. }) in sides.iter().enumerate() {
        let mut add = |path, commits, untracked_folder| {
            let known = touches.entry(path).or_default();
            // An uncommitted change replaces the entry for this side's commits to the path.
            known.pop_if(|touch| touch.side == side);
            known.push(PathChange { side, commits, untracked_folder });
        };
        for (path, commits) in work.iter().flat_map(|work| &work.paths) {
            add(path.as_str(), commits.as_slice(), None);
        }
        let Some(status) = status else { continue };
        for path in &status.touched {
            add(path, &[], None);
        }
        for (folder, paths) in &status.untracked_folders {
            for path in paths.iter() {
                add(path, &[], Some(folder.as_str()));
            }
        }
    }
    add_files_against_folders(&mut touches);
    touches
}

/// Records an overlap where one worktree changes a file, and another changes paths inside a folder
/// of the same name.
fn add_files_against_folders(touches: &mut BTreeMap<&str, Vec<PathChange>>) {
    let mut clashes = Vec::new();
    for (file, own) in touches.iter() {
        let folder = format!("{file}/");
        let inner = touches.range::<str, _>((Bound::Excluded(folder.as_str()), Bound::Unbounded));
        for (path, others) in inner.take_while(|(path, _)| path.starts_with(&folder)) {
            clashes.extend(own.iter().map(|touch| (*path, *touch)));
            clashes.extend(others.iter().map(|touch| (*file, *touch)));
        }
    }
    for (path, touch) in clashes {
        if let Some(known) = touches.get_mut(path)
            && let Err(place) = known.binary_search_by_key(&touch.side, |other| other.side)
        {
            known.insert(place, touch);
        }
    }
}
