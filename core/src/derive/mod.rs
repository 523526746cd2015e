//! Turns facts into a snapshot. The time is an argument, and nothing here does I/O.

mod attention;

mod classify;
mod facts;
mod first_seen;
mod maintenance;
mod notes_index;
mod outlines;
pub(crate) mod overlap;
mod plan_candidates;
mod removal;
mod repo_facts;
mod sessions;
mod work;
mod worktree_sessions;

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use jiff::Timestamp;

pub(crate) use facts::{Facts, Folder};
pub(crate) use first_seen::FirstSeen;
pub(crate) use maintenance::Maintenance;
pub(crate) use outlines::{OutlineKey, Outlines};
pub(crate) use plan_candidates::PlanCandidates;
pub(crate) use repo_facts::{RemovalCheck, RepoFacts, WatchedFolders};
pub(crate) use work::{PlacedWork, WorkByWorktree, WorktreeFinder};

use crate::model::{
    Attention, Registration, Repository, SessionId, Snapshot, Worktree, WorktreeId,
};
use crate::paths::with_parent;
use attention::RawItem;
use repo_facts::sentences;
use sessions::SessionTable;
use worktree_sessions::SessionCounts;

/// A new snapshot, and what the planner needs to know about it.
pub(crate) struct Derived {
    pub snapshot: Snapshot,

    /// The time at which a state in the snapshot expires, even if no fact changes.
    pub expires_at: Option<Timestamp>,
    /// The worktrees in which an agent is running.
    pub worked_in: BTreeSet<WorktreeId>,
    /// The sessions that were active again after the user reviewed them, each with its worktree.
    pub expired_reviews: BTreeSet<(WorktreeId, SessionId)>,
}

/// Makes snapshots from facts. It keeps each session's row from one snapshot to the next, so that
/// only changed rows are built again.
pub(crate) struct Deriver {
    sessions: SessionTable,
    first_seen: FirstSeen,
    saved_first_seen: FirstSeen,
    dismissed: Vec<Attention>,
}

impl Deriver {
    pub fn new(first_seen: FirstSeen) -> Self {
        let (sessions, dismissed) = Default::default();
        Self { sessions, saved_first_seen: first_seen.clone(), first_seen, dismissed }
    }

    /// Makes the snapshot for these facts. A repository or session that is unchanged since
    /// `previous` shares its `Arc`.
    pub fn derive(&mut self, facts: &Facts, previous: &Snapshot, now: Timestamp) -> Derived {
        self.sessions.update(facts, &mut self.first_seen, now);
        let active = self.sessions.active();
        let (counts, agents) = (self.sessions.counts(&active), facts.agent_sources());
        let mut expires_at = active.iter().filter_map(|row| row.expires_at).min();

        let mut names = HashMap::<_, usize>::new();
        for registration in &facts.user.repositories {
            *names.entry(registration.name()).or_default() += 1;
        }
        let before: HashMap<_, _> =
            previous.repositories.iter().map(|repo| (repo.id, repo)).collect();
        let mut items: Vec<_> = agents.iter().filter_map(RawItem::of_agent).collect();
        let mut repositories = Vec::new();
        for registration in &facts.user.repositories {
            let Some(known) = facts.repositories.get(&registration.id) else { continue };
            let repo = repository(registration, &names, known, facts, &counts);
            let (own_items, changes_at) = attention::of_repository(&repo, known, &counts, now);
            items.extend(own_items);
            items.extend(attention::of_notes(&repo));
            items.extend(attention::of_tests_and_edits(&repo, &self.sessions));
            expires_at = expires_at.into_iter().chain(changes_at).min();
            repositories.push(shared(repo, before.get(&registration.id).copied()));
        }
        let items = items.iter().chain(active.iter().flat_map(|row| &row.items));
        let queue = attention::queue(items, &facts.user, &mut self.first_seen, now);
        self.dismissed = queue.dismissed;
        expires_at = expires_at.into_iter().chain(queue.wakes_at).min();

        let (mut worked_in, mut expired_reviews) = (BTreeSet::new(), BTreeSet::new());
        for session in active.iter().map(|row| &row.session) {
            let Some(worktree) = &session.worktree else { continue };
            if session.state.kind.is_running() {
                worked_in.insert(worktree.clone());
            }
            if session.changed_since_review {
                expired_reviews.insert((worktree.clone(), session.id.clone()));
            }
        }
        let snapshot = Snapshot {
            repositories,
            sessions: self.sessions.sessions(),
            attention: queue.open,
            dismissed: self.dismissed.len(),
            notices: (facts.user.notices.iter().chain(&facts.store_error).cloned())
                .chain(sentences(&facts.errors))
                .collect(),
            suggestions: counts.suggestions(),
            agents,
            limits: facts.readings.values().flat_map(|reading| &reading.limits).cloned().collect(),
            hook_reported_at: facts.readings.values().find_map(|reading| reading.hook_reported_at),
            watching: facts.watching.clone(),
            settings: facts.user.settings.clone(),
            revision: facts.user.revision,
            is_settled: facts.is_settled,
        };
        Derived { snapshot, expires_at, worked_in, expired_reviews }
    }
}

fn repository(
    registration: &Arc<Registration>,
    names: &HashMap<String, usize>,
    known: &RepoFacts,
    facts: &Facts,
    counts: &SessionCounts,
) -> Repository {
    let name = registration.name();
    let has_namesake = names.get(&name).is_some_and(|count| *count > 1);
    let worktrees = known.checkouts().iter().map(|checkout| {
        let status = known.status(checkout);
        let removal = removal::judge(checkout, &status, counts.of(&checkout.id), known, facts);
        let own = known.worktrees.get(&checkout.id);
        let tests = facts.tests(&checkout.id).filter(|_| status.error().is_none());
        Worktree {
            checkout: checkout.clone(),
            has_dismissed_failure: attention::is_failure_excused(
                &checkout.id,
                tests.as_deref(),
                registration,
                &facts.user,
            ),
            tests,
            outside_edits: own.map(|own| own.outside_edits.clone()).unwrap_or_default(),
            changes: own
                .filter(|_| status.error().is_none())
                .and_then(|own| own.changes.ready())
                .cloned(),
            detached_merge: known
                .merge_of(checkout)
                .filter(|_| checkout.home_branch().is_none())
                .cloned(),
            errors: own.map(|own| sentences(&own.errors)).unwrap_or_default(),
            status,
            removal,
        }
    });
    Repository {
        id: registration.id,
        name: if has_namesake { with_parent(&name, &registration.location.path) } else { name },
        registration: registration.clone(),
        missing: known.is_missing,
        errors: sentences(&known.errors),
        refs: known.layout.map(|layout| layout.refs.clone()),
        worktrees: worktrees.collect(),
        overlaps: known.overlaps.clone(),
        pulls: registration.pull_requests.then(|| known.pulls.clone()),
        merges: match &known.stacks {
            Some(stacks) => stacks.without_landed_work(&known.merges),
            None => known.merges.clone(),
        },

        trials: known.trials.clone(),
        worktree_paths: facts
            .user
            .worktree_paths
            .get(&registration.id)
            .cloned()
            .unwrap_or_default(),
        plan: known.plan.clone(),
        base_history: known.base_history.clone(),
        stacks: known.stacks.clone(),

        reviews: known.reviews.clone(),
        notes_index: known.notes_index.clone(),
    }
}

fn shared<T: PartialEq>(value: T, before: Option<&Arc<T>>) -> Arc<T> {
    before.filter(|before| ***before == value).cloned().unwrap_or_else(|| Arc::new(value))
}
