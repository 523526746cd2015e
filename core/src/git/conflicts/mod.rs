//! Tells whether two tasks would conflict if all their work, including uncommitted files, were
//! merged now.

mod hunks;
mod working_tree;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use gix::ObjectId;

use super::history::History;
use super::open::Opened;
use super::status::Uncommitted;
use super::trial::{Merged, ancestor_of, open_for_merging};
use super::{MergeConditions, object_ids};
use crate::error::{JobError, JobResult};
use crate::model::{Checkout, CommitId, Location, Overlap, TrialOutcome, WorktreeId};
pub(crate) use hunks::read_conflicts;
use working_tree::TreeInMemory;

/// One task's side of a merge in memory: its commit and any uncommitted files.
#[derive(Clone, PartialEq, Eq)]
pub(crate) struct MergeSide {
    /// The commit that is checked out. It is None on an unborn branch.
    pub head: Option<CommitId>,
    pub uncommitted: Option<(Checkout, Arc<Uncommitted>)>,
}

impl MergeSide {
    /// The parents that this side's next commit would have, which are two during a merge.
    fn commits(&self) -> Vec<&CommitId> {
        let merging = self.uncommitted.as_ref().and_then(|(checkout, _)| checkout.merging.as_ref());
        self.head.iter().chain(merging).collect()
    }
}

/// The pairs of worktrees to try merging, and the state of each.
#[derive(Clone, PartialEq, Eq)]
pub(crate) struct ConflictRequest {
    pub location: Location,
    pub overlaps: Arc<Vec<Overlap>>,
    /// The state of each worktree that is named in `overlaps`, except the worktrees that cannot be
    /// read.
    pub merge_sides: BTreeMap<WorktreeId, MergeSide>,
    pub conditions: MergeConditions,
}

/// The latest trial merge of each pair of worktrees that now change some of the same files.
#[derive(Default)]
pub(crate) struct ConflictMemo {
    conditions: Option<MergeConditions>,
    trials: BTreeMap<[WorktreeId; 2], Trial>,
    /// How many trial merges have been made. Each takes its number from this count, so that the
    /// pair which was tried longest ago can be tried again first.
    count: u64,
}

/// One trial merge, with the inputs that it was made from.
struct Trial {
    sides: [MergeSide; 2],
    paths: Vec<String>,
    /// The two trees that were merged. An edit to a file that only one side changes leaves them the
    /// same, so the merge need not be repeated.
    trees: Option<[ObjectId; 2]>,
    result: TrialOutcome,
    number: u64,
}

impl ConflictMemo {
    /// The latest result for each pair of worktrees. The worktrees may have changed since that
    /// merge.
    pub fn results(&self) -> BTreeMap<[WorktreeId; 2], TrialOutcome> {
        self.trials.iter().map(|(pair, known)| (pair.clone(), known.result.clone())).collect()
    }
}

/// Makes a trial merge of each pair of worktrees that has changed since its last trial, starting
/// with the pair that was tried longest ago. Returns false if time ran out before all were done.
pub(crate) fn try_overlaps(
    request: &ConflictRequest,
    memo: &mut ConflictMemo,
    interrupt: &AtomicBool,
    out_of_time: &dyn Fn() -> bool,
) -> bool {
    let is_stale = memo.conditions.replace(request.conditions) != Some(request.conditions);
    let mut before = std::mem::take(&mut memo.trials);
    let mut waiting = Vec::new();
    for overlap in request.overlaps.iter() {
        let mut known = before.remove(&overlap.worktrees);
        if let Some(known) = known.as_mut().filter(|_| is_stale) {
            known.paths = Vec::new();
            known.trees = None;
        }
        let sides = overlap.worktrees.each_ref().map(|id| request.merge_sides.get(id));
        if let [Some(first), Some(second)] = sides
            && known.as_ref().is_none_or(|known| {
                known.sides.each_ref() != [first, second] || known.paths != overlap.paths
            })
        {
            waiting.push((known.as_ref().map(|known| known.number), overlap, [first, second]));
        }
        memo.trials.extend(known.map(|known| (overlap.worktrees.clone(), known)));
    }
    if waiting.is_empty() {
        return true;
    }
    waiting.sort_by_key(|(number, ..)| *number);

    let opened = open_for_merging(&request.location);
    let mut merger = opened.as_ref().map(|opened| TrialMerger::new(opened, request, interrupt));
    for (position, (_, overlap, sides)) in waiting.into_iter().enumerate() {
        if position > 0 && out_of_time() {
            return false;
        }
        let known = memo.trials.get(&overlap.worktrees).filter(|known| {
            known.sides.each_ref().map(MergeSide::commits) == sides.map(MergeSide::commits)
                && known.paths == overlap.paths
        });
        let outcome = match &mut merger {
            Ok(merger) => merger.try_pair(overlap, sides, known),
            Err(failure) => Err(failure.clone()),
        };
        let (trees, result) = match outcome {
            Ok((trees, result)) => (Some(trees), result),
            Err(JobError(cause)) => (None, TrialOutcome::Unknown(cause)),
        };
        memo.count += 1;
        let (sides, paths) = (sides.map(Clone::clone), overlap.paths.clone());
        let trial = Trial { sides, paths, trees, result, number: memo.count };
        memo.trials.insert(overlap.worktrees.clone(), trial);
    }
    true
}

/// Makes the trial merges of one call to [`try_overlaps`], and keeps the tree that it builds in
/// memory for each worktree.
struct TrialMerger<'a> {
    opened: &'a Opened,
    request: &'a ConflictRequest,
    interrupt: &'a AtomicBool,
    trees: BTreeMap<&'a WorktreeId, JobResult<TreeInMemory>>,
}

impl<'a> TrialMerger<'a> {
    fn new(opened: &'a Opened, request: &'a ConflictRequest, interrupt: &'a AtomicBool) -> Self {
        Self { opened, request, interrupt, trees: BTreeMap::new() }
    }

    fn try_pair(
        &mut self,
        overlap: &'a Overlap,
        sides: [&MergeSide; 2],
        known: Option<&Trial>,
    ) -> JobResult<([ObjectId; 2], TrialOutcome)> {
        if let Some(folder) = overlap.paths.iter().find(|path| path.ends_with('/')) {
            return Err(JobError(format!("Both hold the untracked folder {folder}")));
        }
        let mut tree =
            |side: usize| self.tree(&overlap.worktrees[side], sides[side], &overlap.paths);
        if let Some(Trial { sides: before, trees: Some(trees), result, .. }) = known {
            let mut is_same = |side: usize| {
                JobResult::Ok(before[side] == *sides[side] || tree(side)? == trees[side])
            };
            if is_same(0)? && is_same(1)? {
                return Ok((*trees, result.clone()));
            }
        }
        let trees = [tree(0)?, tree(1)?];
        let mut merged = merge(&self.opened.repo, sides, trees)?;
        if let Some(doubt) = merged.unrun_driver_reason(&self.opened.merge_drivers)? {
            return Ok((trees, TrialOutcome::Unknown(doubt)));
        }
        let involved = merged.involved_paths(|_| true);
        let conflicts = overlap.paths.iter().filter(|path| involved.contains(*path));
        Ok((trees, TrialOutcome::Conflicts(conflicts.cloned().collect())))
    }

    /// The id of the tree that holds a worktree's work, or an error if any of `paths` could not be
    /// read. The tree is built once, with those of the worktree's uncommitted files that any other
    /// worktree also changes.
    fn tree(
        &mut self,
        id: &'a WorktreeId,
        side: &MergeSide,
        paths: &[String],
    ) -> JobResult<ObjectId> {
        let tree = self.trees.entry(id).or_insert_with(|| {
            let own = self.request.overlaps.iter().filter(|overlap| overlap.other(id).is_some());
            let shared: BTreeSet<_> =
                own.flat_map(|overlap| &overlap.paths).map(String::as_str).collect();
            let (repo, location) = (&self.opened.repo, &self.request.location);
            TreeInMemory::build(repo, location, side, Some(&shared), self.interrupt)
        });
        tree.as_ref().map_err(JobError::clone)?.valid_for(paths)
    }
}

fn merge<'r>(
    repo: &'r gix::Repository,
    sides: [&MergeSide; 2],
    [ours, theirs]: [ObjectId; 2],
) -> JobResult<Merged<'r>> {
    let ancestor = match sides.map(|side| side.head.as_ref()) {
        [Some(_), Some(_)] => {
            let (ours, theirs) = (object_ids(sides[0].commits())?, object_ids(sides[1].commits())?);
            let mut bases = Vec::new();
            for end in &ours {
                bases.extend(
                    repo.merge_bases_many(*end, &theirs)?.into_iter().map(|id| id.detach()),
                );
            }
            if ours.len() > 1 {
                bases.sort();
                bases.dedup();
                bases = History::new(repo, &AtomicBool::new(false)).independent(&bases)?;
            }
            if bases.is_empty() {
                return Err(JobError::new("No commit that the two share was found"));
            }
            ancestor_of(repo, &bases)?
        }
        _ => ObjectId::empty_tree(repo.object_hash()),
    };
    Merged::of(repo, [ancestor, ours, theirs], "other")
}
