//! The merges that earlier plans of one repository have made.

use std::collections::HashMap;
use std::fmt;
use std::sync::{Arc, Mutex, MutexGuard};

use gix::ObjectId;

use super::simulator::Studied;
use super::{MergeConditions, PlanRequest};
use crate::model::Plan;

#[derive(Default)]
pub(super) struct PlanMemo {
    /// The commit that the plans began at.
    pub holds_for: Option<(ObjectId, MergeConditions)>,
    pub studied: HashMap<ObjectId, Arc<Studied>>,
    pub pairs: HashMap<[ObjectId; 2], Pairing>,
    pub last: Option<(PlanRequest, Arc<Plan>)>,
}

/// How the second of two branches lands after the first.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Pairing {
    Clean,
    /// It conflicts, but the other way round is clean.
    Reversible,
    Conflicts,
    Unknown,
}

/// Every plan of a repository uses the same one, so leaving a task out repeats no pair.
#[derive(Clone, Default)]
pub(crate) struct SharedPlanMemo(Arc<Mutex<PlanMemo>>);

impl SharedPlanMemo {
    /// What a panic left half-changed starts afresh.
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
