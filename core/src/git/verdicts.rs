//! Judges a repository's branches a slice of time at once, those with a worktree first.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use jiff::{SignedDuration, Timestamp};

use super::history::History;
use super::merge::{Judge, SEARCHED_COMMITS, is_merge, summary};
use super::patch::{FootprintMemo, Patch};
use super::{Layout, commit_id, display_path, object_id, open};
use crate::error::Outcome;
use crate::model::*;

const PULSE_SPAN: SignedDuration = SignedDuration::from_hours(24 * 85);
const PULSE_COMMITS: usize = 50_000;
const LATEST_COMMITS: usize = 8;

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct VerdictRequest {
    pub location: Location,
    pub layout: Arc<Layout>,
    /// HEAD at a review and HEAD now.
    pub reviews: BTreeSet<(CommitId, CommitId)>,
    pub previous: Arc<Verdicts>,
    pub now: Timestamp,
}

/// Whatever `previous` holds for the same commits is reused.
pub(crate) fn read_verdicts(
    request: &VerdictRequest,
    footprints: &mut FootprintMemo,
    interrupt: &AtomicBool,
    out_of_time: impl Fn() -> bool,
) -> Outcome<Verdicts> {
    let VerdictRequest { layout, previous, .. } = request;
    let refs = &layout.refs;
    let mut repo = open::open_registered(&request.location)?;
    repo.object_cache_size_if_unset(4 << 20);
    let mut judge = Judge { repo: &repo, history: History::new(&repo, interrupt), footprints };
    let same_bases = previous.bases == refs.bases;
    let mut verdicts =
        Verdicts { bases: refs.bases.clone(), is_complete: true, ..Default::default() };

    let checked_out: BTreeSet<_> =
        layout.checkouts.iter().filter_map(|checkout| checkout.branch.as_ref()).collect();
    let mut local: Vec<_> = refs.branches.iter().filter(|branch| branch.name.is_local()).collect();
    local.sort_by_key(|branch| !checked_out.contains(&branch.name));
    let mut has_progressed = false;
    for branch in local {
        let known = previous
            .branches
            .get(&branch.name)
            .filter(|merge| same_bases && merge.holds_for(&branch.tip));
        if known.is_none() && has_progressed && !checked_out.contains(&branch.name) && out_of_time()
        {
            verdicts.is_complete = false;
            continue;
        }
        has_progressed |= previous
            .branches
            .get(&branch.name)
            .is_none_or(|merge| !same_bases || merge.tip != branch.tip);
        let merge = known
            .cloned()
            .or_else(|| judge.judge(Some(&branch.name), &branch.tip, &refs.bases).map(Arc::new));
        verdicts.branches.extend(merge.map(|merge| (branch.name.clone(), merge)));
    }

    for checkout in &layout.checkouts {
        let Some(head) = &checkout.head else { continue };
        let known =
            previous.work.get(&checkout.id).filter(|work| same_bases && work.merge.holds_for(head));
        let of_branch = checkout.branch.as_ref().and_then(|name| verdicts.branches.get(name));
        let merge =
            of_branch.filter(|merge| merge.tip == *head).or(known.map(|work| &work.merge)).cloned();
        let Some(merge) = merge.or_else(|| judge.judge(None, head, &refs.bases).map(Arc::new))
        else {
            continue;
        };
        let mut work = match known.filter(|work| work.merge == merge) {
            Some(work) => Work::clone(work),
            None => own_work(&mut judge, merge, refs),
        };
        work.is_pushed = work.merge.state >= MergeState::Unknown
            && is_pushed(&mut judge.history, head, refs).unwrap_or(false);
        verdicts.work.insert(checkout.id.clone(), Arc::new(work));
    }

    for review in &request.reviews {
        let drift = previous.drifts.get(review).copied().or_else(|| drift(&mut judge, review).ok());
        verdicts.drifts.extend(drift.map(|drift| (review.clone(), drift)));
    }
    verdicts.pulse = match previous.pulse.as_ref().filter(|_| same_bases) {
        Some(known) => Some(known.clone()),
        None => pulse(&mut judge, refs, request.now).map(Arc::new),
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

fn own_work(judge: &mut Judge, merge: Arc<Merge>, refs: &Refs) -> Work {
    let (commits, paths) = match merge.state >= MergeState::Unknown {
        true => changed_paths(judge, &merge, refs).unwrap_or_default(),
        false => Default::default(),
    };
    Work { merge, commits, paths, is_pushed: false }
}

type ChangedPaths = (BTreeSet<CommitId>, BTreeMap<String, Vec<CommitId>>);

fn changed_paths(judge: &mut Judge, merge: &Merge, refs: &Refs) -> Outcome<ChangedPaths> {
    let Some(fork_point) = &merge.fork_point else { return Ok(Default::default()) };
    let tip = object_id(&merge.tip)?;
    let bases = refs.bases.iter().map(|(_, tip)| object_id(tip)).collect::<Outcome<Vec<_>>>()?;
    let own = judge.history.sides(tip, &bases)?.left;
    let net = Patch::between(judge.repo, Some(object_id(fork_point)?), tip)?;
    let mut paths: BTreeMap<_, _> = net
        .0
        .iter()
        .take(Status::LISTED)
        .map(|change| (display_path(change.path.as_ref()), Vec::new()))
        .collect();
    for commit in own.iter().take(SEARCHED_COMMITS).filter(|commit| !is_merge(commit)) {
        let id = commit_id(commit.id);
        for change in Patch::of(judge.repo, commit)?.0 {
            if let Some(commits) = paths.get_mut(&display_path(change.path.as_ref())) {
                commits.push(id.clone());
            }
        }
    }
    Ok((own.iter().map(|commit| commit_id(commit.id)).collect(), paths))
}

fn is_pushed(history: &mut History, head: &CommitId, refs: &Refs) -> Outcome<bool> {
    let remote: Vec<_> = refs.branches.iter().filter(|branch| !branch.name.is_local()).collect();
    if remote.is_empty() || remote.iter().any(|branch| branch.tip == *head) {
        return Ok(!remote.is_empty());
    }
    let tips = remote.iter().map(|branch| object_id(&branch.tip)).collect::<Outcome<Vec<_>>>()?;
    Ok(history.sides(object_id(head)?, &tips)?.left.is_empty())
}

fn drift(judge: &mut Judge, (reviewed, head): &(CommitId, CommitId)) -> Outcome<Drift> {
    let (reviewed, head) = (object_id(reviewed)?, object_id(head)?);
    Ok(Drift {
        commits: judge.history.sides(head, &[reviewed])?.left.len(),
        files: Patch::between(judge.repo, Some(reviewed), head)?.0.len(),
    })
}

/// Follows whichever of the local base and its upstream has the newer tip.
fn pulse(judge: &mut Judge, refs: &Refs, now: Timestamp) -> Option<Pulse> {
    let tips =
        refs.bases.iter().filter_map(|(_, tip)| summary(judge.repo, object_id(tip).ok()?).ok());
    let tip = object_id(&tips.rev().max_by_key(|commit| commit.at)?.id).ok()?;
    let since = now.as_second() - PULSE_SPAN.as_secs();
    let mut pulse = Pulse::default();
    for (index, commit) in judge.history.newest_first(tip).take(PULSE_COMMITS).enumerate() {
        if index < LATEST_COMMITS {
            pulse.latest.extend(summary(judge.repo, commit.id).ok());
        } else if commit.time < since {
            break;
        }
        pulse
            .commit_times
            .extend(Timestamp::from_second(commit.time).ok().filter(|_| commit.time >= since));
    }
    Some(pulse)
}
