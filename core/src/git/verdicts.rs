//! All verdicts on a repository in one call.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use jiff::Timestamp;

use super::{
    Layout, MergeMemo, MergeRequest, Tip, read_drift, read_merges, read_pulse, read_pushed,
    read_work,
};
use crate::error::Outcome;
use crate::model::*;

pub(crate) type FootprintMemo = MergeMemo;

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct VerdictRequest {
    pub location: Location,
    pub layout: Arc<Layout>,
    /// HEAD at a review and HEAD now.
    pub reviews: BTreeSet<(CommitId, CommitId)>,
    pub previous: Arc<Verdicts>,
    pub now: Timestamp,
}

pub(crate) fn read_verdicts(
    request: &VerdictRequest,
    memo: &mut MergeMemo,
    interrupt: &AtomicBool,
    out_of_time: impl Fn() -> bool,
) -> Outcome<Verdicts> {
    let VerdictRequest { location, layout, .. } = request;
    let Refs { bases, branches, .. } = &*layout.refs;
    let (local, remote): (Vec<_>, Vec<_>) =
        branches.iter().partition(|branch| branch.name.is_local());
    let heads = layout.checkouts.iter().filter_map(|checkout| {
        Some(Tip {
            branch: checkout.branch.clone(),
            commit: checkout.head.clone()?,
            is_checked_out: true,
        })
    });
    let tips = local.iter().map(|branch| Tip {
        branch: Some(branch.name.clone()),
        commit: branch.tip.clone(),
        is_checked_out: false,
    });
    let asked = MergeRequest {
        location: location.clone(),
        bases: bases.clone(),
        tips: heads.chain(tips).collect(),
        objects: layout.objects,
    };
    let Merges { judged, is_complete, .. } = read_merges(&asked, memo, interrupt, &out_of_time)?;
    let mut verdicts = Verdicts { bases: bases.clone(), is_complete, ..Default::default() };
    for ((branch, _), merge) in &judged {
        verdicts.branches.extend(branch.clone().map(|branch| (branch, merge.clone())));
    }
    let remote: Vec<_> = remote.iter().map(|branch| branch.tip.clone()).collect();
    for checkout in &layout.checkouts {
        let Some(head) = &checkout.head else { continue };
        let Some(merge) = judged.get(&(checkout.branch.clone(), head.clone())).cloned() else {
            continue;
        };
        let OwnWork { commits, paths } =
            read_work(location, &merge, bases, interrupt).unwrap_or_default();
        let is_pushed = merge.state.may_hold_own_work()
            && read_pushed(location, head, &remote, interrupt).unwrap_or(false);
        verdicts
            .work
            .insert(checkout.id.clone(), Arc::new(Work { merge, commits, paths, is_pushed }));
    }
    for review in &request.reviews {
        let drift = read_drift(location, &review.0, &review.1, interrupt).ok();
        verdicts.drifts.extend(drift.map(|drift| (review.clone(), drift)));
    }
    verdicts.pulse =
        match request.previous.pulse.as_ref().filter(|_| request.previous.bases == *bases) {
            Some(known) => Some(known.clone()),
            None => read_pulse(location, bases, request.now, interrupt).ok().map(Arc::new),
        };
    Ok(verdicts)
}

impl VerdictRequest {
    /// The answer when the repository could not be judged at all.
    pub fn all_unknown(&self, reason: &str) -> Verdicts {
        let Layout { refs, checkouts, .. } = &*self.layout;
        let unknown = |tip: &CommitId| {
            Some(Arc::new(Merge::bare(refs.base()?, tip, MergeState::Unknown, reason)))
        };
        let local = refs.branches.iter().filter(|branch| branch.name.is_local());
        let work = |checkout: &Checkout| {
            let merge = unknown(checkout.head.as_ref()?)?;
            let work =
                Work { merge, commits: BTreeSet::new(), paths: BTreeMap::new(), is_pushed: false };
            Some((checkout.id.clone(), Arc::new(work)))
        };
        Verdicts {
            bases: refs.bases.clone(),
            branches: local
                .filter_map(|branch| Some((branch.name.clone(), unknown(&branch.tip)?)))
                .collect(),
            work: checkouts.iter().filter_map(work).collect(),
            is_complete: true,
            ..Default::default()
        }
    }
}
