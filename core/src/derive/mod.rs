//! Turns facts into a snapshot. Pure: the time is an argument and nothing here does I/O.

mod associate;
mod attention;
mod classify;
mod facts;
mod overlap;
mod removal;
mod sessions;

use std::collections::HashMap;
use std::sync::Arc;

use jiff::Timestamp;

pub(crate) use associate::Folder;
pub(crate) use facts::{Facts, RepoFacts};

use crate::model::*;
use crate::paths::with_parent;

pub(crate) struct Derived {
    pub snapshot: Snapshot,
    /// When a state lapses with no new fact.
    pub expires_at: Option<Timestamp>,
}

/// Whatever is unchanged since `previous` shares its `Arc`.
pub(crate) fn derive(facts: &Facts, previous: &Snapshot, now: Timestamp) -> Derived {
    let observed = sessions::observe(facts, previous, now);
    let mut occupants = HashMap::<&WorktreeId, Vec<&sessions::Observed>>::new();
    for session in &observed {
        session.occupies.iter().for_each(|id| occupants.entry(id).or_default().push(session));
    }
    let names: Vec<_> = facts.user.repositories.iter().map(|repo| repo.name()).collect();
    let repositories = facts.user.repositories.iter().map(|registration| {
        let before = previous.repositories.iter().find(|repo| repo.id == registration.id);
        shared(repository(registration, &names, facts, &occupants, before, now), before)
    });
    let mut snapshot = Snapshot {
        repositories: repositories.collect(),
        sessions: observed.iter().map(|observed| observed.session.clone()).collect(),
        attention: Vec::new(),
        dismissed: 0,
        notices: facts.user.notices.iter().chain(&facts.store_error).cloned().collect(),
        suggestions: sessions::suggestions(&observed),
        agents: facts.agent_sources(),
        watching: facts.watching.clone(),
        settings: facts.user.settings.clone(),
        revision: facts.user.revision,
        is_settled: facts.is_settled,
    };
    let queue = attention::gather(&snapshot, &observed, previous, now);
    let is_dismissed =
        |item: &Attention| facts.user.dismissals.get(&item.dismissal_key()) == Some(&item.evidence);
    let (dismissed, standing): (Vec<_>, _) = queue.items.into_iter().partition(is_dismissed);
    (snapshot.attention, snapshot.dismissed) = (standing, dismissed.len());
    let expiries = observed.iter().filter_map(|session| session.expires_at);
    Derived { snapshot, expires_at: expiries.chain(queue.changes_at).min() }
}

fn repository(
    registration: &Arc<Registration>,
    names: &[String],
    facts: &Facts,
    occupants: &HashMap<&WorktreeId, Vec<&sessions::Observed>>,
    before: Option<&Arc<Repository>>,
    now: Timestamp,
) -> Repository {
    let name = registration.name();
    let has_namesake = names.iter().filter(|other| **other == name).count() > 1;
    let unread = RepoFacts::default();
    let known = facts.repositories.get(&registration.id).unwrap_or(&unread);
    let checkouts = known.layout.last_known().map_or(&[][..], |layout| &layout.checkouts);
    let worktree = |checkout: &Checkout| {
        let status = known.status(checkout);
        let occupants = occupants.get(&checkout.id).map_or(&[][..], Vec::as_slice);
        let removal = facts.knows_every_session().and_then(|knows_every_session| {
            removal::judge(checkout, &status, known, occupants, knows_every_session, now)
        });
        Worktree { checkout: checkout.clone(), status, removal }
    };
    let worktrees: Vec<_> = checkouts.iter().map(worktree).collect();
    let unchanged =
        before.filter(|before| before.verdicts == known.verdicts && before.worktrees == worktrees);
    Repository {
        id: registration.id,
        name: if has_namesake { with_parent(&name, &registration.location.path) } else { name },
        registration: registration.clone(),
        missing: known.is_missing,
        refs: known.layout.map(|layout| layout.refs.clone()),
        overlaps: match (unchanged, &known.verdicts) {
            (Some(before), _) => before.overlaps.clone(),
            (None, Some(verdicts)) => Arc::new(overlap::find(&worktrees, verdicts)),
            (None, None) => Arc::default(),
        },
        worktrees,
        pulls: registration.pull_requests.then(|| known.pulls.clone()),
        verdicts: known.verdicts.clone(),
    }
}

fn shared<T: PartialEq>(value: T, before: Option<&Arc<T>>) -> Arc<T> {
    before.filter(|before| ***before == value).cloned().unwrap_or_else(|| Arc::new(value))
}
