//! Chooses and weighs the branches that go into a repository's merge order.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use super::Facts;
use crate::git::{Candidate, MergeConditions, PlanRequest};
use crate::model::{Branch, Location, Merge, Plan, RefName, Refs, RepoId, Review, Stacks, TaskRef};

/// The weight that a worktree adds to its branch when there are more branches than fit in a plan.
/// It is the largest of the weights that rank branches for a conflict-free place in the merge
/// order. Each weight exceeds the sum of the next one over a whole plan, so a smaller weight only
/// breaks ties.
const WORKTREE_WHEN_FULL: u64 = 1_000_000_000;
const ANY_BRANCH: u64 = 1_000_000;
const REVIEWED: u64 = 1_000;
const WORKTREE: u64 = 1;

/// The input of the merge order. It is cheap to build and to compare, whatever the number of
/// branches.
#[derive(Clone, PartialEq, Eq)]
pub(crate) struct PlanCandidates {
    location: Location,
    refs: Arc<Refs>,
    merges: Arc<BTreeMap<RefName, Arc<Merge>>>,
    stacks: Option<Arc<Stacks>>,
    checked_out: BTreeSet<RefName>,
    reviewed: BTreeSet<RefName>,
    conditions: MergeConditions,
}

impl PlanCandidates {
    /// The candidates of a repository, or None until every branch has a verdict.
    pub fn of(id: RepoId, facts: &Facts) -> Option<Self> {
        let repo = facts.repositories.get(&id)?;
        let layout = repo.layout.ready()?;
        repo.judged.as_ref().filter(|all| all.is_complete && all.bases == layout.refs.bases)?;
        let checkouts = layout.checkouts.iter();
        let reviewed = repo.notes_index.current.iter().filter_map(|(task_ref, notes)| {
            let TaskRef::Branch(name) = task_ref else { return None };
            matches!(notes.annotation.review, Review::Reviewed | Review::Complete).then_some(name)
        });
        Some(Self {
            location: facts.registration(id)?.location.clone(),
            refs: layout.refs.clone(),
            merges: repo.merges.clone(),
            stacks: repo.stacks.clone(),
            checked_out: checkouts.filter_map(|one| one.home_branch().cloned()).collect(),
            reviewed: reviewed.cloned().collect(),
            conditions: facts.merge_conditions(layout),
        })
    }

    /// The request for a plan without the branches in `left_out`. None if there is no base.
    pub fn request(&self, left_out: &BTreeSet<RefName>) -> Option<PlanRequest> {
        let (base, copies) = self.refs.bases.split_first()?;
        let upstream = self.refs.branch(&base.0).and_then(|base| base.upstream.as_ref());
        let upstream = match upstream {
            Some(upstream) => copies.iter().find(|(name, _)| *name == upstream.name),
            None => copies.first(),
        };

        let unmerged = self.refs.branches.iter().filter(|branch| self.is_unmerged(&branch.name));
        // A branch cannot land without the commits of the one that it is stacked on.
        let (left_out, mut waiting): (Vec<_>, Vec<_>) = unmerged
            .partition(|branch| self.with_parents(branch).any(|one| left_out.contains(&one.name)));
        let has_worktree = |branch: &Branch| self.checked_out.contains(&branch.name);
        waiting.sort_by_key(|branch| {
            let newest = self.merges.get(&branch.name).and_then(|merge| merge.commits.first());
            (
                !has_worktree(branch),
                !self.reviewed.contains(&branch.name),
                Reverse(newest.map(|commit| commit.at)),
            )
        });
        let (mut taken, mut omitted) = (BTreeSet::new(), Vec::new());
        for branch in &waiting {
            let new: Vec<_> =
                self.with_parents(branch).filter(|one| !taken.contains(&one.name)).collect();
            if taken.len() + new.len() <= Plan::STEPS {
                taken.extend(new.into_iter().map(|one| &one.name));
            } else {
                omitted.push(branch.name.clone());
            }
        }

        // Each stack stays together, and a new commit does not reorder the steps.
        waiting.retain(|branch| taken.contains(&branch.name));
        waiting.sort_by_cached_key(|branch| {
            let mut line: Vec<_> =
                self.with_parents(branch).map(|one| (!has_worktree(one), &one.name)).collect();
            line.reverse();
            line
        });
        let position = |name: &RefName| waiting.iter().position(|other| other.name == *name);
        let candidates = waiting.iter().map(|branch| Candidate {
            branch: branch.name.clone(),
            tip: branch.tip.clone(),
            parent: self.with_parents(branch).nth(1).and_then(|parent| position(&parent.name)),
            weight: self.weight(&branch.name, !omitted.is_empty()),
        });
        Some(PlanRequest {
            location: self.location.clone(),
            base: base.clone(),
            upstream: upstream.cloned(),
            candidates: candidates.collect(),
            left_out: left_out.into_iter().map(|branch| branch.name.clone()).collect(),
            omitted,
            conditions: self.conditions,
        })
    }

    fn weight(&self, branch: &RefName, is_full: bool) -> u64 {
        let worktree = if is_full { WORKTREE_WHEN_FULL } else { WORKTREE };
        ANY_BRANCH
            + REVIEWED * u64::from(self.reviewed.contains(branch))
            + worktree * u64::from(self.checked_out.contains(branch))
    }

    fn is_unmerged(&self, branch: &RefName) -> bool {
        self.merges.get(branch).is_some_and(|merge| merge.tip_state.may_hold_own_work())
    }

    /// The branch, its parent, and so on.
    fn with_parents<'a>(&'a self, branch: &'a Branch) -> impl Iterator<Item = &'a Branch> {
        std::iter::successors(Some(branch), |child| {
            let parent = &self.stacks.as_ref()?.parent(&child.name)?.branch;
            self.refs.branch(parent).filter(|_| self.is_unmerged(parent))
        })
    }
}
