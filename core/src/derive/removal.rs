//! Whether a worktree can be removed without losing anything. A wrong "safe" costs someone
//! their work, so any doubt keeps it.

use std::sync::Arc;

use jiff::Timestamp;

use super::RepoFacts;
use super::sessions::Observed;
use crate::model::*;

/// None while the status or the merge verdict is pending.
pub(super) fn judge(
    checkout: &Checkout,
    status: &Fact<Arc<Status>>,
    repo: &RepoFacts,
    occupants: &[&Observed],
    knows_every_session: bool,
    now: Timestamp,
) -> Option<Removal> {
    let (layout, verdicts) = (repo.layout.last_known()?, repo.verdicts.as_ref()?);
    if *status == Fact::Pending || verdicts.bases != layout.refs.bases {
        return None;
    }
    let merge = match &checkout.head {
        Some(head) if !verdicts.bases.is_empty() => Some(
            verdicts.work.get(&checkout.id).filter(|work| work.merge.tip == *head)?.merge.state,
        ),
        Some(_) => Some(MergeState::Unknown),
        None => None,
    };
    let status = status.ready();
    let with = |presence| occupants.iter().filter(move |one| one.session.presence == presence);
    let is_recent = |at: Timestamp| now.duration_since(at).as_hours() < 24;
    let may_be_open =
        |one: &&Observed| one.has_live_file || one.session.state.observed_at.is_some_and(is_recent);
    let holds = |other: &Checkout| {
        other.id != checkout.id
            && !other.missing
            && other.real_path.starts_with(&checkout.real_path)
    };
    let doubts = [
        (status.is_none(), "its status cannot be read"),
        (merge == Some(MergeState::Unknown), "whether it is merged is not known"),
        (
            status.is_some_and(|status| status.has_hidden_files),
            "Git was told to overlook some of its files",
        ),
        (
            status.is_some_and(|status| status.has_submodule_files),
            "a submodule in it may hold work of its own",
        ),
        (!knows_every_session, "an agent's folder cannot be read"),
        (with(Presence::Unknown).any(may_be_open), "a session there may still be open"),
        (
            !checkout.id.is_main() && layout.checkouts.iter().any(holds),
            "another worktree lies inside it",
        ),
    ];
    let doubt = doubts.into_iter().find_map(|(applies, doubt)| applies.then_some(doubt));
    let blockers = [
        (checkout.id.is_main(), Blocker::MainWorktree),
        (status.is_some_and(|status| !status.counts.is_clean()), Blocker::Uncommitted),
        (merge.is_some_and(MergeState::has_own_work), Blocker::Unmerged),
        (checkout.operation.is_some(), Blocker::Operation),
        (checkout.lock.is_some(), Blocker::Locked),
        (with(Presence::Alive).next().is_some(), Blocker::LiveSession),
        (doubt.is_some(), Blocker::Unknown),
    ];
    let blockers: Vec<_> =
        blockers.into_iter().filter_map(|(applies, blocker)| applies.then_some(blocker)).collect();
    let ignored = status.map(|status| status.ignored.clone()).unwrap_or_default();
    let verdict = match (blockers.is_empty(), ignored.is_empty()) {
        (false, _) => RemovalVerdict::Keep,
        (true, false) => RemovalVerdict::CheckIgnored,
        (true, true) => RemovalVerdict::Safe,
    };
    Some(Removal { verdict, blockers, ignored, doubt })
}
