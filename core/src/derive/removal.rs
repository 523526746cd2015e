//! Decides whether a worktree can be removed without losing anything. A wrong "safe" costs someone
//! their work, so any doubt gives "keep".

use std::sync::Arc;

use strum::VariantArray;

use super::worktree_sessions::WorktreeSessions;
use super::{Facts, RemovalCheck, RepoFacts};
use crate::model::{
    Blocker, Checkout, Fact, MergeState, Provider, Removal, RemovalVerdict, Status, one_line,
};

/// The removal verdict of a worktree. None while a fact that could block the removal is pending,
/// unless another blocks it already.
pub(super) fn judge(
    checkout: &Checkout,
    status: &Fact<Arc<Status>>,
    worktree_sessions: &WorktreeSessions,
    repo: &RepoFacts,
    facts: &Facts,
) -> Option<Removal> {
    let (layout, known) = (repo.layout.last_known()?, repo.worktrees.get(&checkout.id)?);
    let knows_every_session = facts.knows_every_session()?;
    if *status == Fact::Pending || (repo.judged.is_none() && repo.merges.is_empty()) {
        return None;
    }
    let (merge, is_merge_current) = match repo.merge_of(checkout) {
        Some(merge) => (Some(merge.state), true),
        None if checkout.head.is_none() => (None, true),
        None if layout.refs.base().is_none() => (Some(MergeState::Unknown), true),
        None => (Some(repo.merges.get(checkout.branch.as_ref()?)?.state), false),
    };
    let (status, is_main) = (status.ready(), checkout.id.is_main());
    let holds_another =
        || layout.checkouts.iter().any(|other| !other.missing && other.lies_in(checkout));
    let is_on_base = checkout.home_branch().is_some_and(|branch| layout.refs.is_base(branch));
    let processes = facts.processes.get(&checkout.id);
    let doubts = [
        status.is_none().then_some("its status cannot be read"),
        (!is_main && is_on_base).then_some("the base branch is checked out there"),
        (merge == Some(MergeState::Unknown)).then_some("whether it is merged is not known"),
        status.and_then(|status| Some(status.unlisted_risk?.words())),
        (!knows_every_session).then_some("an agent's folder or log cannot be read"),
        worktree_sessions.may_be_occupied.then_some("a session there may still be open"),
        (!is_main && holds_another()).then_some("another worktree lies inside it"),
        known.removal_check.as_ref().and_then(RemovalCheck::doubt),
        // A live session is the better reason, and the process is probably its agent.
        processes.and_then(RemovalCheck::doubt).filter(|_| !worktree_sessions.is_occupied),
        worktree_sessions
            .is_edited_from_elsewhere
            .then_some("a session elsewhere is editing its files"),
    ];
    let mut doubt = doubts.into_iter().flatten().next().map(one_line);
    let blockers = [
        (is_main, Blocker::MainWorktree),
        (status.is_some_and(|status| !status.counts.is_clean()), Blocker::Uncommitted),
        (merge.is_some_and(MergeState::has_own_work), Blocker::Unmerged),
        (checkout.operation.is_some(), Blocker::Operation),
        (checkout.lock.is_some(), Blocker::Locked),
        (worktree_sessions.is_occupied, Blocker::LiveSession),
        (doubt.is_some(), Blocker::Unknown),
    ];
    let blockers: Vec<_> =
        blockers.into_iter().filter_map(|(applies, blocker)| applies.then_some(blocker)).collect();
    let ignored = status.map(|status| status.ignored.clone()).unwrap_or_default();
    if !blockers.is_empty() {
        return Some(Removal { verdict: RemovalVerdict::Keep, blockers, ignored, doubt });
    }
    if !is_merge_current || known.is_dirty || known.removal_check.is_none() || processes.is_none() {
        return None;
    }
    if facts.roots.len() < Provider::VARIANTS.len() {
        doubt = Some("an agent that is turned off in Settings could not be asked".into());
    }
    let verdict =
        if ignored.is_empty() { RemovalVerdict::Safe } else { RemovalVerdict::CheckIgnored };
    Some(Removal { verdict, blockers, ignored, doubt })
}
