//! The merges that earlier plans of one repository have made.

use std::collections::{HashMap, HashSet};
use std::fmt;
use std::sync::{Arc, Mutex, MutexGuard};

use gix::ObjectId;

use super::simulator::Studied;
use super::{MergeConditions, PlanRequest};
use crate::error::JobResult;
use crate::git::object_id;
use crate::model::{Plan, RefName};

/// The trial merges that earlier plans of one repository have made, for the branches' present tips.
#[derive(Default)]
pub(super) struct PlanMemo {
    /// The base commit and the conditions for which these results are valid.
    pub holds_for: Option<(ObjectId, MergeConditions)>,
    /// The tip of each branch when it was last planned. Only these tips have results here.
    tips: HashMap<RefName, ObjectId>,
    pub studied: HashMap<ObjectId, Arc<Studied>>,
    pub pairs: HashMap<[ObjectId; 2], Pairing>,
    pub last: Option<(PlanRequest, Arc<Plan>)>,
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
        self.studied.retain(|tip, _| current.contains(tip));
        self.pairs.retain(|pair, _| pair.iter().all(|tip| current.contains(tip)));
        Ok(())
    }
}

/// What happens when the second of two branches is merged after the first.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Pairing {
    Clean,
    /// They conflict in this order, but merge cleanly in the other.
    Reversible,
    Conflicts,
    Unknown,
}

/// A repository's [`PlanMemo`], shared by all its plans, so that leaving a task out repeats no
/// merge.
#[derive(Clone, Default)]
pub(crate) struct SharedPlanMemo(Arc<Mutex<PlanMemo>>);

impl SharedPlanMemo {
    /// Locks the memo. If a panic left it half-changed, it is emptied first.
    pub(super) fn lock(&self) -> MutexGuard<'_, PlanMemo> {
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
