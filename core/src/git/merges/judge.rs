//! Decides whether a commit's changes are in the base, by merge, squash or rebase.

use gix::ObjectId;
use gix::hashtable::HashSet;
use gix::merge::tree::TreatAsUnresolved;

use crate::error::{Failure, Outcome};
use crate::git::history::{History, Node, Sides, summary};
use crate::git::patch::{FootprintMemo, Patch};
use crate::git::{commit_id, object_id};
use crate::model::*;

/// How many commits are searched for a twin of the branch's change.
pub(in crate::git) const SEARCHED_COMMITS: usize = 500;
const LISTED_COMMITS: usize = 50;

pub(in crate::git) struct Judge<'a> {
    pub repo: &'a gix::Repository,
    pub history: History<'a>,
    pub footprints: &'a mut FootprintMemo,
}

enum Trial {
    ChangesNothing,
    Clean,
    Conflicts,
}

impl Judge<'_> {
    /// Being in either base suffices. Otherwise the one that shares more with the tip speaks.
    pub fn judge(
        &mut self,
        branch: Option<&RefName>,
        tip: &CommitId,
        bases: &[(RefName, CommitId)],
    ) -> Option<Merge> {
        let mut merges: Vec<Merge> = Vec::new();
        for (index, (base, base_tip)) in bases.iter().enumerate() {
            let is_repeat = bases[..index].iter().any(|(_, earlier)| earlier == base_tip);
            if is_repeat || merges.iter().any(|merge| merge.state <= MergeState::Merged) {
                continue;
            }
            let mut merge = Merge::bare(
                base,
                tip,
                MergeState::Base,
                "Other branches are judged against this one",
            );
            if branch != Some(base) {
                (merge.state, merge.reason) = self
                    .against(branch, base_tip, &mut merge)
                    .unwrap_or_else(|Failure(cause)| (MergeState::Unknown, cause));
            }
            merges.push(merge);
        }
        let rank = |merge: &Merge| {
            (
                merge.state.min(MergeState::Conflicts),
                merge.size.map(|size| size.commits),
                merge.state,
            )
        };
        merges.into_iter().min_by_key(rank)
    }

    fn against(
        &mut self,
        branch: Option<&RefName>,
        base_tip: &CommitId,
        merge: &mut Merge,
    ) -> Outcome<(MergeState, String)> {
        let (tip, base_tip) = (object_id(&merge.tip)?, object_id(base_tip)?);
        let base = merge.base.short().to_owned();
        let sides = self.history.sides(tip, &[base_tip])?;
        if sides.left.is_empty() {
            merge.size = Some(ChangeSize::default());
            return Ok(
                match branch.is_some_and(|branch| {
                    self.was_only_created(branch, tip).unwrap_or(tip == base_tip)
                }) {
                    true => (
                        MergeState::NoCommits,
                        "Nothing was committed since the branch was created".into(),
                    ),
                    false => (MergeState::Merged, format!("Every commit is in {base}")),
                },
            );
        }
        let listed = sides.left.iter().take(LISTED_COMMITS);
        merge.commits = listed.map(|node| summary(self.repo, node.id)).collect::<Outcome<_>>()?;
        if sides.left.iter().any(|node| self.history.is_cut_at(node)) {
            return Err(Failure::new("The shallow clone lacks the history to compare"));
        }
        let fork_points = self.fork_points(tip, base_tip, &sides)?;
        let Some(&fork_point) = fork_points.first() else {
            return Ok((MergeState::Unmerged, format!("It shares no history with {base}")));
        };
        merge.fork_point = Some(commit_id(fork_point));
        let patch = Patch::between(self.repo, Some(fork_point), tip)?;
        let (insertions, deletions) = patch.line_counts(self.repo)?;
        merge.size = Some(ChangeSize {
            commits: sides.left.len(),
            files: patch.0.len(),
            insertions,
            deletions,
        });

        // The oldest first: a branch is usually merged soon after it forks.
        let candidates: Vec<_> = sides.right.iter().rev().filter(|node| !is_merge(node)).collect();
        let searched = &candidates[..candidates.len().min(SEARCHED_COMMITS)];
        let trial = self.try_merge(tip, base_tip, &fork_points)?;
        if let Some(twin) = self.twin(&patch, searched)?.filter(|_| !patch.0.is_empty()) {
            return Ok((
                MergeState::Merged,
                format!("Merged as {}", searched[twin].id.to_hex_with_len(7)),
            ));
        }
        if let Trial::ChangesNothing = trial {
            return Ok(
                match self.undoes_a_merged_change(
                    &sides.left,
                    [fork_point, tip, base_tip],
                    searched,
                )? {
                    true => (
                        MergeState::Unmerged,
                        format!("It takes back part of what was merged into {base}"),
                    ),
                    false if patch.0.is_empty() => {
                        (MergeState::Merged, "Its commits add up to no change".into())
                    }
                    false => (
                        MergeState::Merged,
                        format!("Its changes are in {base}, squashed or rebased"),
                    ),
                },
            );
        }
        if self.every_commit_has_a_twin(&sides.left, searched)? {
            return Ok((MergeState::Merged, format!("Each commit was applied to {base}")));
        }
        if candidates.len() > searched.len() {
            return Err(Failure(format!(
                "{base} is over {SEARCHED_COMMITS} commits on, too far to search for a squash"
            )));
        }
        Ok(match trial {
            Trial::Conflicts => {
                (MergeState::Conflicts, format!("It and {base} change the same lines or files"))
            }
            _ => (MergeState::Unmerged, format!("It would merge into {base} cleanly")),
        })
    }

    /// None without a reflog, as in a bare repository or after it expired.
    fn was_only_created(&self, branch: &RefName, tip: ObjectId) -> Option<bool> {
        let reference = self.repo.find_reference(branch.full()).ok()?;
        let mut log = reference.log_iter();
        let mut lines = log.all().ok()??.flatten();
        let first = lines.next()?;
        // An unborn branch's first commit also starts its log.
        let is_creation = first.previous_oid().is_null() && !first.message.starts_with(b"commit");
        // A rename, or a rebase with nothing to replay, adds no work.
        let mut at = first.new_oid();
        let adds_nothing = lines.all(|line| {
            std::mem::replace(&mut at, line.new_oid()) == at || line.message.starts_with(b"rebase")
        });
        Some(is_creation && adds_nothing && at == tip)
    }

    fn fork_points(
        &self,
        tip: ObjectId,
        base_tip: ObjectId,
        sides: &Sides,
    ) -> Outcome<Vec<ObjectId>> {
        let own: HashSet<_> = sides.left.iter().map(|node| node.id).collect();
        let parents = sides.left.iter().flat_map(|node| node.parents.iter().flatten().copied());
        let shared: HashSet<_> = parents.filter(|parent| !own.contains(parent)).collect();
        if shared.len() <= 1 {
            return Ok(shared.into_iter().collect());
        }
        Ok(self
            .repo
            .merge_bases_many(tip, &[base_tip])?
            .into_iter()
            .map(|id| id.detach())
            .collect())
    }

    /// Merges in memory, as the repository was opened to keep new objects there.
    fn try_merge(
        &self,
        tip: ObjectId,
        base_tip: ObjectId,
        fork_points: &[ObjectId],
    ) -> Outcome<Trial> {
        let tree = |commit| Outcome::Ok(self.repo.find_commit(commit)?.tree_id()?.detach());
        let how = TreatAsUnresolved::git();
        let options = self.repo.tree_merge_options()?.with_fail_on_conflict(Some(how));
        let ancestor = match fork_points {
            [only] => tree(*only)?,
            several => self
                .repo
                .virtual_merge_base(several.iter().copied(), self.repo.tree_merge_options()?)?
                .tree_id
                .detach(),
        };
        let mut merged = self.repo.merge_trees(
            ancestor,
            tree(base_tip)?,
            tree(tip)?,
            Default::default(),
            options,
        )?;
        Ok(match merged.has_unresolved_conflicts(how) {
            true => Trial::Conflicts,
            false if merged.tree.write()? == tree(base_tip)? => Trial::ChangesNothing,
            false => Trial::Clean,
        })
    }

    fn twin(&mut self, patch: &Patch, candidates: &[&Node]) -> Outcome<Option<usize>> {
        let footprint = patch.footprint();
        for (index, candidate) in candidates.iter().enumerate() {
            if self.footprints.of(self.repo, candidate)? == footprint
                && patch.is_same_change(&Patch::of(self.repo, candidate)?, self.repo)?
            {
                return Ok(Some(index));
            }
        }
        Ok(None)
    }

    /// After a squash, a commit that undoes some of it leaves a branch whose whole change is
    /// still in the base. Merging from the squashed commit shows what the base lacks.
    fn undoes_a_merged_change(
        &mut self,
        own: &[Node],
        [fork_point, tip, base_tip]: [ObjectId; 3],
        candidates: &[&Node],
    ) -> Outcome<bool> {
        for earlier in own.iter().filter(|commit| commit.id != tip).take(LISTED_COMMITS) {
            let patch = Patch::between(self.repo, Some(fork_point), earlier.id)?;
            if !patch.0.is_empty() && self.twin(&patch, candidates)?.is_some() {
                return Ok(matches!(self.try_merge(tip, base_tip, &[earlier.id])?, Trial::Clean));
            }
        }
        Ok(false)
    }

    /// A merge commit may hold changes of its own, so a branch with one never qualifies.
    fn every_commit_has_a_twin(&mut self, own: &[Node], candidates: &[&Node]) -> Outcome<bool> {
        if own.len() > SEARCHED_COMMITS || own.iter().any(is_merge) {
            return Ok(false);
        }
        let mut unused = candidates.to_vec();
        for commit in own {
            let patch = Patch::of(self.repo, commit)?;
            if patch.0.is_empty() {
                continue;
            }
            let Some(twin) = self.twin(&patch, &unused)? else { return Ok(false) };
            unused.remove(twin);
        }
        Ok(true)
    }
}

fn is_merge(commit: &Node) -> bool {
    commit.is_merge()
}
