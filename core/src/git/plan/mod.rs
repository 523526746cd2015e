//! Finds an order in which the most branches merge cleanly into the base.
//!
//! Each branch is merged alone, and then each pair that could conflict. Those results choose the
//! order. The outcome of each step comes from merging all the branches in that order, so it is
//! right even where the pairs alone would mislead.

mod order;
mod simulator;

use std::collections::{HashMap, HashSet};
use std::fmt;
use std::sync::atomic::AtomicBool;
use std::sync::{Arc, Mutex, MutexGuard};

use gix::ObjectId;

use super::history::History;
use super::trial::{open_for_merging, tree_of};
use super::{ObjectsStamp, object_id};
use crate::error::JobResult;
use crate::model::{CommitId, Location, Plan, PlanStep, RefName, StepOutcome};
use order::{BranchSet, Constraints};
use simulator::{MergeResult, MergeSimulator, SoloMerge};

const _: () = assert!(Plan::STEPS <= BranchSet::BITS as usize);

/// The base and the unmerged branches to find a merge order for.
#[derive(Clone, PartialEq, Eq)]
pub(crate) struct PlanRequest {
    pub location: Location,
    pub base: (RefName, CommitId),
    pub upstream: Option<(RefName, CommitId)>,
    /// The branches to order, at most [`Plan::STEPS`]. They keep this order where nothing else
    /// decides.
    pub candidates: Vec<Candidate>,
    pub left_out: Vec<RefName>,
    pub omitted: Vec<RefName>,
    pub conditions: MergeConditions,
}

/// An unmerged branch that the plan has to place.
#[derive(Clone, PartialEq, Eq)]
pub(crate) struct Candidate {
    pub branch: RefName,
    pub tip: CommitId,
    /// The index of the earlier candidate that this one is stacked on.
    pub parent: Option<usize>,
    /// How important it is that this branch merges cleanly. The plan maximises the total weight of
    /// the branches that do.
    pub weight: u64,
}

/// Everything besides the commits that can change the result of a merge.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct MergeConditions {
    pub objects: ObjectsStamp,
    pub rules: u64,
    pub rescans: u64,
}

/// Computes the plan, or returns None if time ran out. Each call makes progress, so the caller can
/// simply ask again.
pub(crate) fn read_plan(
    request: &PlanRequest,
    memo: &SharedPlanMemo,
    interrupt: &AtomicBool,
    out_of_time: &dyn Fn() -> bool,
) -> JobResult<Option<Arc<Plan>>> {
    let memo = &mut *memo.lock();
    if let Some((_, plan)) = memo.last.as_ref().filter(|(asked, _)| asked == request) {
        return Ok(Some(plan.clone()));
    }
    let opened = open_for_merging(&request.location)?;
    let mut history = History::new(&opened.repo, interrupt);
    let (base, start) = starting_point(request, &mut history)?;
    memo.retain_current(request, start)?;
    let start_tree = tree_of(&opened.repo, start)?;
    let simulator = MergeSimulator { opened: &opened, history, start, start_tree };
    let mut planning = Planning { request, simulator, memo, branches: Vec::new(), out_of_time };
    if !planning.merge_each_alone()? || !planning.try_pairs()? {
        return Ok(None);
    }
    let plan = Arc::new(planning.merge_in_order(base)?);
    memo.last = Some((request.clone(), plan.clone()));
    Ok(Some(plan))
}

/// The commit to merge into: the base's tip, or its upstream's if the base could be fast-forwarded
/// to that.
fn starting_point<'a>(
    PlanRequest { base: (base, tip), upstream, .. }: &'a PlanRequest,
    history: &mut History,
) -> JobResult<(&'a RefName, ObjectId)> {
    let own = object_id(tip)?;
    if let Some((upstream, later)) = upstream.as_ref().filter(|(_, later)| later != tip)
        && history.is_within(own, &[object_id(later)?])?
    {
        return Ok((upstream, object_id(later)?));
    }
    Ok((base, own))
}

/// The state of one call to [`read_plan`].
struct Planning<'a> {
    request: &'a PlanRequest,
    simulator: MergeSimulator<'a>,
    memo: &'a mut PlanMemo,
    /// The result of merging each candidate alone, in the order of the candidates.
    branches: Vec<Arc<SoloMerge>>,
    out_of_time: &'a dyn Fn() -> bool,
}

impl Planning<'_> {
    /// Merges each candidate into the base alone. Returns false if time ran out.
    fn merge_each_alone(&mut self) -> JobResult<bool> {
        for candidate in &self.request.candidates {
            let tip = object_id(&candidate.tip)?;
            if !self.memo.solo_merges.contains_key(&tip) {
                let solo = self.simulator.merge_alone(tip, candidate.branch.short())?;
                self.memo.solo_merges.insert(tip, Arc::new(solo));
                self.simulator.opened.repo.objects.reset_object_memory();
                if (self.out_of_time)() {
                    return Ok(false);
                }
            }
            self.branches.push(self.memo.solo_merges[&tip].clone());
        }

        Ok(true)
    }

    /// Merges each pair of candidates that could conflict. Returns false if time ran out.
    fn try_pairs(&mut self) -> JobResult<bool> {
        let simulator = &self.simulator;
        let alone = |branch: &SoloMerge| simulator.land(branch, "", simulator.start_tree, &[]);
        let after = |first: &SoloMerge, landed: &MergeResult, second: &SoloMerge| match landed {
            MergeResult::Clean(tree) => simulator.land(second, "", *tree, &[first]),
            failed => failed.clone(),
        };
        let eligible: Vec<_> =
            self.branches.iter().filter(|one| matches!(one.alone, MergeResult::Clean(_))).collect();
        for (position, first) in eligible.iter().enumerate() {
            let mut landed = None;
            for second in &eligible[position + 1..] {
                let pair = [first.tip, second.tip];
                if self.memo.pairs.contains_key(&pair) || !first.affected.overlaps(&second.affected)
                {
                    continue;
                }
                simulator.history.check_interrupt()?;
                let is_reversible = || {
                    first.is_order_dependent(second)
                        && matches!(after(second, &alone(second), first), MergeResult::Clean(_))
                };
                let pair_result =
                    match after(first, landed.get_or_insert_with(|| alone(first)), second) {
                        MergeResult::Clean(_) => PairResult::Clean,
                        MergeResult::Conflicts(_) if is_reversible() => PairResult::Reversible,
                        MergeResult::Conflicts(_) => PairResult::Conflicts,
                        MergeResult::Unknown(_) => PairResult::Unknown,
                    };
                self.memo.pairs.insert(pair, pair_result);
                if (self.out_of_time)() {
                    return Ok(false);
                }
            }
            simulator.opened.repo.objects.reset_object_memory();
        }
        Ok(true)
    }

    /// The result for two candidates, whose indices may be given in either order.
    fn pair_result(&self, one: usize, other: usize) -> PairResult {
        let (first, second) = (one.min(other), one.max(other));
        let pair = [first, second].map(|index| self.branches[index].tip);
        let parent = |index: &usize| self.request.candidates[*index].parent;
        let is_ancestor = || std::iter::successors(Some(second), parent).any(|up| up == first);
        match self.memo.pairs.get(&pair) {
            Some(PairResult::Reversible) if is_ancestor() => PairResult::Conflicts,
            Some(pair_result) => *pair_result,
            None => PairResult::Clean,
        }
    }

    fn entry(&self, index: usize) -> Constraints {
        let Candidate { parent, weight, .. } = self.request.candidates[index];
        let is_eligible = matches!(self.branches[index].alone, MergeResult::Clean(_));
        let mut entry = Constraints { weight, parent, is_eligible, ..Constraints::default() };
        for other in (0..self.branches.len()).filter(|other| *other != index) {
            match self.pair_result(index, other) {
                PairResult::Conflicts | PairResult::Unknown => entry.conflicts |= 1 << other,
                PairResult::Reversible if other > index => entry.follows |= 1 << other,
                PairResult::Reversible | PairResult::Clean => {}
            }
        }
        entry
    }

    fn merge_in_order(&self, base: &RefName) -> JobResult<Plan> {
        let PlanRequest { candidates, left_out, omitted, .. } = self.request;
        let entries: Vec<_> = (0..candidates.len()).map(|index| self.entry(index)).collect();
        let order = order::arrange(&entries);
        let (mut tree, mut landed) = (self.simulator.start_tree, Vec::<usize>::new());
        let (mut steps, mut conflicting_pairs) = (Vec::new(), Vec::new());
        for (position, &index) in order.iter().enumerate() {
            self.simulator.history.check_interrupt()?;
            let Candidate { branch, tip, .. } = &candidates[index];
            let mut step = PlanStep::clean(branch, tip);
            let before: Vec<_> = landed.iter().map(|index| &*self.branches[*index]).collect();
            match self.simulator.land(&self.branches[index], branch.short(), tree, &before) {
                MergeResult::Clean(merged) => {
                    tree = merged;
                    landed.push(index);
                }
                MergeResult::Conflicts(paths) => {
                    step.outcome = StepOutcome::Conflicts;
                    step.paths = paths;
                    step.with = self.conflicts_of(index, &landed, base);
                }
                MergeResult::Unknown(doubt) => {
                    step.outcome = StepOutcome::Unknown;
                    step.doubt = Some(doubt);
                }
            }
            for &earlier in &order[..position] {
                let name = &candidates[earlier].branch;
                if self.pair_result(earlier, index) == PairResult::Conflicts
                    || step.with.contains(name)
                {
                    conflicting_pairs.push([name.clone(), branch.clone()]);
                }
            }
            steps.push(step);
        }
        let (left_out, omitted) = (left_out.clone(), omitted.clone());
        Ok(Plan { base: base.clone(), steps, conflicting_pairs, left_out, omitted })
    }

    /// The branches to blame for the conflict of the candidate at `index`. These are the `landed`
    /// branches that conflict with it as a pair, or else all the `landed` branches that touch its
    /// files. The base is blamed if there are none, or if the candidate conflicts with the base
    /// alone.
    fn conflicts_of(&self, index: usize, landed: &[usize], base: &RefName) -> Vec<RefName> {
        let own = &self.branches[index];
        let those = |is_culprit: &dyn Fn(usize) -> bool| -> Vec<RefName> {
            let found = landed.iter().filter(|other| is_culprit(**other));
            found.map(|other| self.request.candidates[*other].branch.clone()).collect()
        };
        let mut conflicting = Vec::new();
        if !matches!(own.alone, MergeResult::Conflicts(_)) {
            conflicting = those(&|other| self.pair_result(other, index) == PairResult::Conflicts);
            if conflicting.is_empty() {
                conflicting = those(&|other| self.branches[other].affected.overlaps(&own.affected));
            }
        }
        if conflicting.is_empty() { vec![base.clone()] } else { conflicting }
    }
}

/// The trial merges that earlier plans of one repository have made, for the branches' present tips.
#[derive(Default)]
struct PlanMemo {
    /// The base commit and the conditions for which these results are valid.
    holds_for: Option<(ObjectId, MergeConditions)>,
    /// The tip of each branch when it was last planned. Only these tips have results here.
    tips: HashMap<RefName, ObjectId>,
    solo_merges: HashMap<ObjectId, Arc<SoloMerge>>,
    pairs: HashMap<[ObjectId; 2], PairResult>,
    last: Option<(PlanRequest, Arc<Plan>)>,
}

impl PlanMemo {
    /// Drops every result that `request` makes stale: all of them if the base has moved, and
    /// otherwise those for a branch's earlier tips and for branches that are no longer unmerged.
    /// A branch that is only left out keeps its results, since the user may put it back.
    pub fn retain_current(&mut self, request: &PlanRequest, start: ObjectId) -> JobResult<()> {
        let holds_for = Some((start, request.conditions));
        if self.holds_for != holds_for {
            *self = Self { holds_for, ..Self::default() };
        }
        let set_aside: HashSet<_> = request.left_out.iter().chain(&request.omitted).collect();
        self.tips.retain(|branch, _| set_aside.contains(branch));
        for candidate in &request.candidates {
            self.tips.insert(candidate.branch.clone(), object_id(&candidate.tip)?);
        }
        let current: HashSet<_> = self.tips.values().collect();
        self.solo_merges.retain(|tip, _| current.contains(tip));
        self.pairs.retain(|pair, _| pair.iter().all(|tip| current.contains(tip)));
        Ok(())
    }
}

/// What happens when two branches are merged into the base, one after the other.
#[derive(Clone, Copy, PartialEq, Eq)]
enum PairResult {
    Clean,
    /// The two branches conflict in this order, but merge cleanly in the opposite order.
    Reversible,
    Conflicts,
    Unknown,
}

/// A repository's cache of trial merges. All of the repository's plans share it, so that no merge
/// is repeated when the user leaves a task out of the plan.
#[derive(Clone, Default)]
pub(crate) struct SharedPlanMemo(Arc<Mutex<PlanMemo>>);

impl SharedPlanMemo {
    /// Locks the memo. If a panic left it half-changed, it is emptied first.
    fn lock(&self) -> MutexGuard<'_, PlanMemo> {
        self.0.lock().unwrap_or_else(|poisoned| {
            self.0.clear_poison();
            let mut memo = poisoned.into_inner();
            *memo = PlanMemo::default();
            memo
        })
    }
}

impl PartialEq for SharedPlanMemo {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

impl fmt::Debug for SharedPlanMemo {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("SharedPlanMemo")
    }
}
