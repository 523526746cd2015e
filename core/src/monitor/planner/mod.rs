//! Decides what to read and when, and makes a snapshot of the results.
//!
//! It does no I/O and reads no clock, so races are tested as lists of events.

#[cfg(test)]
mod tests;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::time::{Duration, Instant};

use jiff::Timestamp;
use strum::VariantArray;

use super::job::{About, ApplyContext, Hints, Job, Key, Urgency, set_if_changed};
use super::jobs::{AtRisk, Files, Refs, Sessions, Watches};
use super::registry::{AnyJob, Completion, JobRegistry, Started};
use super::schedule::Run;
use super::watch::WatchEvent;
use super::{Config, Depth, Request};
use crate::derive::{Deriver, Facts, FirstSeen, Maintenance};
use crate::model::{Health, Provider, RemovalVerdict, RepoId, Snapshot, WorktreeId};
use crate::store::UserData;

/// How long a snapshot waits for a fact that would otherwise show as "reading" for an instant.
const HOLD: Duration = Duration::from_millis(120);

/// The present time, by both clocks.
#[derive(Clone, Copy, Debug)]
pub(super) struct Now {
    /// The time of day, for the age of evidence.
    pub wall: Timestamp,
    /// The monotonic time, for deadlines.
    pub mono: Instant,
}

/// Something that happened outside the planner.
pub(super) enum Event {
    /// The user's stored data has changed.
    User(UserData),
    StoreError(Option<String>),
    Finished(Run, Completion),
    /// The system refused a thread for the run, for this reason.
    Unstarted(Run, String),
    Watched(BTreeSet<WatchEvent>),
    Request(Request),
    QueryAdded(PendingQuery),
    QueryDropped(u64),
}

/// A new query's job, and the jobs that must run afresh before it is answered.
pub(super) struct PendingQuery {
    pub job: Box<dyn AnyJob>,
    pub rereads: Vec<Key>,
}

/// The state machine that holds the facts, decides which jobs run, and makes snapshots. It does no
/// I/O.
pub(super) struct Planner {
    config: Config,
    depth: Depth,
    facts: Facts,
    pub health: Health,
    registry: JobRegistry,
    /// The subjects whose facts changed since the inputs of their jobs were worked out.
    changed: BTreeSet<About>,
    /// Whether the inputs of the jobs that span all worktrees must be worked out again. That is
    /// done once for each snapshot, and not for each result.
    are_global_inputs_stale: bool,
    /// Each open query, with the jobs that must still run afresh before it is answered.
    queries: BTreeMap<About, Vec<Key>>,
    selected: Option<WorktreeId>,
    deriver: Deriver,
    snapshot: Arc<Snapshot>,
    is_snapshot_stale: bool,
    /// When a new snapshot is due even if no job reports.
    stale_at: Option<Instant>,
    /// When a state in the snapshot expires.
    expires_at: Option<Timestamp>,
    hold_until: Option<Instant>,
    is_maintenance_due: bool,
}

impl Planner {
    pub fn new(config: Config, depth: Depth, user: UserData, first_seen: FirstSeen) -> Self {
        let mut planner = Self {
            config,
            depth,
            facts: Facts { has_verdicts: depth == Depth::Everything, ..Facts::default() },
            health: Health::default(),
            registry: JobRegistry::default(),
            changed: BTreeSet::new(),
            are_global_inputs_stale: false,
            queries: BTreeMap::new(),
            selected: None,
            deriver: Deriver::new(first_seen),
            snapshot: Arc::default(),
            is_snapshot_stale: true,
            stale_at: None,
            expires_at: None,
            hold_until: None,
            is_maintenance_due: false,
        };
        planner.registry.schedule.has_no_polls = planner.config.has_no_polls;
        planner.set_user_data(user);
        planner
    }

    pub fn step(&mut self, event: Event, now: Now) {
        match event {
            Event::User(user) => self.set_user_data(user),
            Event::StoreError(error) => {
                self.is_snapshot_stale |= set_if_changed(&mut self.facts.store_error, error);
            }
            Event::Finished(run, completion) => {
                if self.registry.schedule.finish(&run, now.mono) {
                    self.apply(&run.key, completion, now);
                }
            }
            Event::Unstarted(run, cause) => {
                if let Some(completion) = self.registry.fail(&run.key, &cause) {
                    self.step(Event::Finished(run, completion), now);
                }
            }
            Event::Watched(events) => {
                for event in events {
                    self.on_watch_event(event, now);
                }
            }
            Event::Request(request) => self.on_request(request, now),
            Event::QueryAdded(PendingQuery { job, rereads }) => {
                for key in &rereads {
                    self.registry.restart(key, now.mono);
                }
                self.queries.insert(job.key().about, rereads);
                self.registry.add(job);
            }
            Event::QueryDropped(number) => {
                self.queries.remove(&About::Query(number));
                self.registry.remove_subject(&About::Query(number));
            }
        }
    }

    /// Returns the runs to start now. Polls are started only if `is_continuous` is true, as it is
    /// for the window's monitor and not for a single scan.
    pub fn plan(&mut self, now: Now, is_continuous: bool) -> Vec<Started> {
        for run in self.registry.schedule.overdue(now.mono) {
            let cause = "It has not answered for two minutes.";
            if let Some(completion) = self.registry.fail(&run.key, cause) {
                self.apply(&run.key, completion, now);
            }
        }
        if is_continuous
            && self.facts.is_settled
            && set_if_changed(&mut self.facts.is_initial_scan_done, true)
        {
            self.changed.insert(About::Everything);
        }
        self.update_inputs(now);
        if !self.awaits_facts() {
            self.update_global_inputs(now);
        }
        self.update_queries(now);
        let runs = self.registry.schedule.start(now.mono, is_continuous, &self.facts.busy);
        runs.into_iter().filter_map(|run| self.registry.prepare(run)).collect()
    }

    /// Whether every job but the queries has answered for its present input.
    pub fn is_at_rest(&self) -> bool {
        self.changed.is_empty() && !self.are_global_inputs_stale && !self.awaits_facts()
    }

    /// Whether every job, including the queries, has answered for its present input.
    pub fn is_idle(&self) -> bool {
        self.is_at_rest() && self.registry.schedule.awaited().next().is_none()
    }

    pub fn latest(&self) -> &Arc<Snapshot> {
        &self.snapshot
    }

    /// Makes a new snapshot, if a fact has changed or a state has expired.
    pub fn snapshot(&mut self, now: Now) -> Option<Arc<Snapshot>> {
        self.update_inputs(now);
        if self.is_held(now) {
            return None;
        }
        self.update_global_inputs(now);
        self.is_snapshot_stale |= self.stale_at.take_if(|at| *at <= now.mono).is_some()
            || self.expires_at.is_some_and(|at| at <= now.wall)
            || (!self.facts.is_settled && self.is_at_rest());
        if !self.is_snapshot_stale || self.is_held(now) {
            return None;
        }
        let mut derived = self.deriver.derive(&self.facts, &self.snapshot, now.wall);
        self.is_snapshot_stale = false;
        self.expires_at = derived.expires_at;
        self.hold_until = None;

        if set_if_changed(&mut self.facts.expired_reviews, derived.expired_reviews) {
            self.changed.insert(About::Everything);
        }
        derived.worked_in.extend(self.selected.clone());
        self.set_busy(derived.worked_in, now);
        self.update_inputs(now);
        self.update_global_inputs(now);
        self.facts.is_settled |= self.is_at_rest();

        derived.snapshot.is_settled = self.facts.is_settled;
        self.snapshot = Arc::new(derived.snapshot);
        self.is_maintenance_due = true;
        Some(self.snapshot.clone())
    }

    /// What should be stored from the latest snapshot, once no read is outstanding.
    pub fn maintenance(&mut self) -> Option<Maintenance> {
        if !self.is_maintenance_due || self.is_snapshot_stale || !self.is_at_rest() {
            return None;
        }
        self.is_maintenance_due = false;
        self.deriver.maintenance(&self.facts, &self.snapshot, self.depth == Depth::Everything)
    }

    /// When the planner next has something to do, if no event comes first.
    pub fn next_deadline(&self, now: Now, is_continuous: bool) -> Option<Instant> {
        let wait = |at: Timestamp| at.duration_since(now.wall).try_into().unwrap_or(Duration::ZERO);
        let expiry = self.expires_at.and_then(|at| now.mono.checked_add(wait(at)));
        let own = [expiry, self.hold_until, self.stale_at].into_iter().flatten();
        let own = own.filter(|at| is_continuous && *at > now.mono);
        own.chain(self.registry.schedule.next_deadline(now.mono)).min()
    }

    /// Whether any job other than a query has yet to answer. Queries sort last, so only the first
    /// awaited key needs checking.
    fn awaits_facts(&self) -> bool {
        let first = self.registry.schedule.awaited().next();
        first.is_some_and(|key| !matches!(key.about, About::Query(_)))
    }

    fn is_held(&self, now: Now) -> bool {
        self.hold_until.is_some_and(|until| now.mono < until) && self.registry.holds_snapshot()
    }

    fn set_user_data(&mut self, user: UserData) {
        self.registry.schedule.pace = user.settings.pace;
        let roots = self.config.roots(&user.settings);
        let watches = self.config.watches(&user.settings);
        for repo in self.facts.set_user_data(user, roots, watches) {
            for about in self.registry.worktrees_of(repo).iter().chain([&About::Repository(repo)]) {
                self.registry.remove_subject(about);
            }
            self.health.repositories.remove(&repo);
        }
        self.health.agents.retain(|provider, _| self.facts.roots.contains_key(provider));
        self.mark_changed(About::Everything);
    }

    /// Stores a job's result.
    fn apply(&mut self, key: &Key, completion: Completion, now: Now) {
        // The job's input may have changed since it was worked out, which supersedes this result.
        if key.about.repo().is_some() {
            self.update_inputs(now);
        }
        self.health.checked_at = Some(now.wall);
        let mut context = ApplyContext {
            facts: &mut self.facts,
            health: &mut self.health,
            now: now.wall,
            is_superseded: self.registry.schedule.is_wanted(key),
            has_changed: false,
            also_changed: Vec::new(),
            wanted: Vec::new(),
        };
        completion(&mut context);
        let ApplyContext { has_changed, also_changed, wanted, .. } = context;
        for about in also_changed {
            self.mark_changed(about);
        }
        for (key, urgency, hints) in wanted {
            self.registry.want(&key, urgency, hints, now.mono);
        }
        if has_changed {
            self.mark_changed(key.about.clone());
        }
    }

    fn mark_changed(&mut self, about: About) {
        self.changed.insert(about);
        self.is_snapshot_stale = true;
    }

    /// Works out the inputs of the jobs that the changed facts can concern.
    fn update_inputs(&mut self, now: Now) {
        let mut subjects = BTreeSet::new();
        for about in std::mem::take(&mut self.changed) {
            self.are_global_inputs_stale = true;
            match about {
                About::Everything => {
                    let agents = Provider::VARIANTS.iter().copied().map(About::Agent);
                    subjects.extend(agents.chain([About::Everything]));
                    let repositories: Vec<_> = self.facts.repositories.keys().copied().collect();
                    for id in repositories {
                        self.add_repository(id, &mut subjects);
                    }
                }
                About::Repository(id) => self.add_repository(id, &mut subjects),
                About::Worktree(id) => {
                    if self.facts.worktree(&id).is_some() {
                        subjects.extend([About::Repository(id.repo), About::Worktree(id)]);
                    }
                }
                About::Agent(_) | About::Query(_) => {}
            }
        }
        for about in &subjects {
            self.registry.add_subject(about, self.depth);
            self.update_inputs_of(about, now);
        }
    }

    /// Adds a repository and its worktrees to `subjects`, and removes the jobs of worktrees that
    /// are gone.
    fn add_repository(&mut self, id: RepoId, subjects: &mut BTreeSet<About>) {
        let Some(repo) = self.facts.repositories.get(&id) else { return };
        let worktrees: BTreeSet<_> =
            repo.checkouts().iter().map(|it| About::Worktree(it.id.clone())).collect();
        for gone in self.registry.worktrees_of(id).difference(&worktrees) {
            self.registry.remove_subject(gone);
        }
        subjects.insert(About::Repository(id));
        subjects.extend(worktrees);
    }

    fn update_global_inputs(&mut self, now: Now) {
        if std::mem::take(&mut self.are_global_inputs_stale) {
            self.update_inputs_of(&About::Everything, now);
        }
    }

    fn update_inputs_of(&mut self, about: &About, now: Now) {
        if self.registry.update_inputs(about, &mut self.facts, &self.snapshot, now.mono) {
            self.hold_until.get_or_insert(now.mono + HOLD);
        }
    }

    /// Works out the input of each query that waits for no other job to run afresh. It does nothing
    /// while the snapshot is out of date.
    fn update_queries(&mut self, now: Now) {
        if self.is_snapshot_stale {
            return;
        }
        for (about, rereads) in &mut self.queries {
            if !rereads.iter().any(|key| self.registry.schedule.is_awaited(key)) {
                rereads.clear();
                self.registry.update_inputs(about, &mut self.facts, &self.snapshot, now.mono);
            }
        }
    }

    /// Sets the busy worktrees, which are read first. If an unwatched worktree becomes or stops
    /// being busy, as when an agent starts or stops there, its status is read again.
    fn set_busy(&mut self, busy: BTreeSet<WorktreeId>, now: Now) {
        let before = std::mem::replace(&mut self.facts.busy, busy);
        let changed = before.symmetric_difference(&self.facts.busy);
        let unwatched: Vec<_> = changed.filter(|id| !self.facts.is_watched(id)).cloned().collect();
        for id in unwatched {
            if self.facts.is_settled {
                self.want(&Files(id.clone()).key(), Urgency::Lazy, now);
            }
            self.changed.insert(About::Worktree(id));
        }
    }

    fn on_watch_event(&mut self, event: WatchEvent, now: Now) {
        match event {
            WatchEvent::Refs(id) => self.want(&Refs(id).key(), Urgency::Burst, now),
            WatchEvent::AtRisk(id) => self.want(&AtRisk(id).key(), Urgency::Burst, now),
            WatchEvent::Files(id) => self.reread_files(id, Urgency::Burst, now),
            WatchEvent::Removals(id) => self.reread_files(id, Urgency::AfterRemovals, now),
            WatchEvent::Watches => self.want(&Watches.key(), Urgency::Burst, now),
            WatchEvent::Log(provider, path) => {
                let hints = Hints { paths: [path].into(), is_thorough: false };
                self.registry.want(&Sessions(provider).key(), Urgency::Burst, hints, now.mono);
            }
            WatchEvent::Everything => {
                for key in self.facts.roots.keys().map(|provider| Sessions(*provider).key()) {
                    self.registry.want(&key, Urgency::Burst, Hints::THOROUGH, now.mono);
                }
                self.want(&Watches.key(), Urgency::Burst, now);
                self.reread_git(Urgency::Burst, now);
            }
        }
    }

    fn on_request(&mut self, request: Request, now: Now) {
        match request {
            Request::Refresh => self.reread_git(Urgency::Lazy, now),
            Request::Select(id) => {
                if let Some(id) = &id {
                    self.want(&Files(id.clone()).key(), Urgency::Burst, now);
                }
                self.selected = id;
                self.is_snapshot_stale = true;
            }
            Request::Rescan => {
                self.facts.forget_verdicts();
                for key in self.registry.keys() {
                    self.registry.restart(&key, now.mono);
                }
                self.mark_changed(About::Everything);
            }
        }
    }

    /// Requests a new status of a worktree. If the worktree shows as removable, that verdict is
    /// withdrawn unless the status comes at once.
    fn reread_files(&mut self, id: WorktreeId, urgency: Urgency, now: Now) {
        let removal =
            self.snapshot.worktree(&id).and_then(|(_, worktree)| worktree.removal.as_ref());
        if removal.is_some_and(|removal| removal.verdict != RemovalVerdict::Keep) {
            self.stale_at.get_or_insert(now.mono + HOLD);
        }
        if let Some(worktree) = self.facts.worktree_mut(&id) {
            worktree.is_dirty = true;
        }
        self.want(&Files(id).key(), urgency, now);
    }

    fn reread_git(&mut self, urgency: Urgency, now: Now) {
        let refs = self.facts.repositories.keys().map(|id| Refs(*id).key());
        let files = self.facts.checkouts().map(|checkout| Files(checkout.id.clone()).key());
        for key in refs.chain(files) {
            self.registry.want(&key, urgency, Hints::default(), now.mono);
        }
    }

    fn want(&mut self, key: &Key, urgency: Urgency, now: Now) {
        self.registry.want(key, urgency, Hints::default(), now.mono);
    }
}
