//! Merges branches into the base in memory, one after another.

use gix::ObjectId;
use gix::bstr::{BString, ByteSlice};
use gix::hashtable::HashSet;

use crate::error::{JobError, JobResult};
use crate::git::history::History;
use crate::git::merges::Fork;
use crate::git::open::Opened;
use crate::git::patch::Patch;
use crate::git::trial::{Merged, ancestor_of, is_partial_clone, tree_of};

/// The result of merging one branch in memory.
#[derive(Clone)]
pub(super) enum MergeResult {
    /// The branch merged cleanly, giving this tree. The tree exists only until the repository's
    /// object memory is reset.
    Clean(ObjectId),
    Conflicts(Vec<String>),
    Unknown(String),
}

/// What is known of a branch's tip from merging it into the base alone.
pub(super) struct SoloMerge {
    pub tip: ObjectId,
    /// The branch's commits that the base lacks.
    own: HashSet<ObjectId>,
    /// The branch's merge bases with the base. The list is empty if the branch cannot be merged at
    /// all.
    fork_points: Vec<ObjectId>,
    pub affected: AffectedPaths,
    pub alone: MergeResult,
}

impl SoloMerge {
    /// Whether the result of merging both branches can depend on which of them is merged first.
    pub fn is_order_dependent(&self, other: &Self) -> bool {
        self.fork_points != other.fork_points || !self.own.is_disjoint(&other.own)
    }
}

/// Merges branches in memory, beginning at the base's commit `start`, to predict what merging them
/// in some order would do.
pub(super) struct MergeSimulator<'r> {
    pub opened: &'r Opened,
    pub history: History<'r>,
    pub start: ObjectId,
    pub start_tree: ObjectId,
}

impl MergeSimulator<'_> {
    /// Merges a tip into the base alone. This fails only when it is interrupted, and any other
    /// error becomes an unknown result.
    pub fn merge_alone(&mut self, tip: ObjectId, name: &str) -> JobResult<SoloMerge> {
        let mut solo = SoloMerge {
            tip,
            own: HashSet::default(),
            fork_points: Vec::new(),
            affected: AffectedPaths::default(),
            alone: MergeResult::Clean(self.start_tree),
        };
        if let Err(JobError(cause)) = self.fill(&mut solo, name) {
            self.history.check_interrupt()?;
            solo.alone = MergeResult::Unknown(cause);
        }
        Ok(solo)
    }

    fn fill(&mut self, solo: &mut SoloMerge, name: &str) -> JobResult<()> {
        let (repo, tip) = (&self.opened.repo, solo.tip);
        let sides = self.history.sides(tip, &[self.start])?;
        if sides.left.is_empty() {
            solo.fork_points = vec![tip];
            return Ok(());
        }
        if sides.left.iter().any(|node| self.history.is_cut_at(node)) {
            return Err(JobError::new("The shallow clone lacks the history to merge it"));
        }
        let fork = Fork::of(&mut self.history, tip, self.start, sides)?
            .ok_or(JobError::new("It shares no history with the base"))?;
        solo.affected.add(Patch::between(repo, Some(fork.point()), tip)?);
        solo.own = fork.own.iter().map(|node| node.id).collect();
        solo.fork_points = fork.points;
        solo.alone = self.land(solo, name, self.start_tree, &[]);
        // The base may have renamed the branch's files, so their new paths count too.
        if let MergeResult::Clean(tree) = solo.alone {
            solo.affected.add(Patch::between_trees(repo, self.start_tree, tree)?);
        }
        Ok(())
    }

    /// Merges `next` into `tree`, which is the base's tree after the `landed` branches were merged.
    pub fn land(
        &self,
        next: &SoloMerge,
        name: &str,
        tree: ObjectId,
        landed: &[&SoloMerge],
    ) -> MergeResult {
        if next.fork_points.is_empty() {
            return next.alone.clone();
        }
        self.merge(next, name, tree, landed).unwrap_or_else(|JobError(cause)| {
            let lack = "The partial clone lacks the files to merge it";
            MergeResult::Unknown(if is_partial_clone(&self.opened.repo) {
                lack.into()
            } else {
                cause
            })
        })
    }

    fn merge(
        &self,
        next: &SoloMerge,
        name: &str,
        tree: ObjectId,
        landed: &[&SoloMerge],
    ) -> JobResult<MergeResult> {
        let repo = &self.opened.repo;
        // Only a branch that shares commits with this one can move its merge base.
        let related = landed.iter().filter(|other| !other.own.is_disjoint(&next.own));
        let others: Vec<_> = related.map(|other| other.tip).chain([self.start]).collect();
        let ancestor = if others.len() == 1 {
            ancestor_of(repo, &next.fork_points)?
        } else {
            let bases = repo.merge_bases_many(next.tip, &others)?;
            ancestor_of(repo, &bases.into_iter().map(|id| id.detach()).collect::<Vec<_>>())?
        };
        let mut merged = Merged::of(repo, [ancestor, tree, tree_of(repo, next.tip)?], name)?;
        if let Some(doubt) = merged.unrun_driver_reason(&self.opened.merge_drivers)? {
            return Ok(MergeResult::Unknown(doubt));
        }
        if merged.has_conflicts() {
            return Ok(MergeResult::Conflicts(merged.conflicted_paths()?));
        }
        Ok(MergeResult::Clean(merged.tree()?))
    }
}

/// The paths that a branch's change affects. Two changes that affect none of the same paths cannot
/// conflict, so they need no trial merge.
#[derive(Default)]
pub(super) struct AffectedPaths {
    /// The changed files, and the folder of each deleted file, since that folder may have been
    /// moved. A conflict is possible if the other branch has one of these paths in `used`.
    claimed: foldhash::HashSet<BString>,
    /// The changed files, and every folder above an added file.
    used: foldhash::HashSet<BString>,
}

impl AffectedPaths {
    pub fn add(&mut self, patch: Patch) {
        for change in patch.0 {
            let mut folders = change.path.rfind_iter("/").map(|end| change.path[..end].into());
            if change.after.is_none() {
                self.claimed.extend(folders.next());
            } else if change.before.is_none() {
                self.used.extend(folders);
            }
            self.claimed.insert(change.path.clone());
            self.used.insert(change.path);
        }
    }

    pub fn overlaps(&self, other: &Self) -> bool {
        !self.claimed.is_disjoint(&other.used) || !other.claimed.is_disjoint(&self.used)
    }
}
