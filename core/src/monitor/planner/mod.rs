//! Decides what to read and when. It does no I/O and reads no clock, so races are tested as lists of events.

mod results;

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

use jiff::Timestamp;

use super::folders::FolderRequest;
use super::job::{Found, Job, Key, Run};
use super::schedule::{LEAST_POLL, Schedule, Urgency};
use super::watch::{self, Watched};
use super::{Config, Depth, Request};
use crate::agents::{ScanRequest, Scope};
use crate::derive::{Derived, Facts, derive};
use crate::git::VerdictRequest;
use crate::model::*;
use crate::store::UserData;

/// How long a snapshot waits for a fact that would otherwise flicker through "reading".
const HOLD: Duration = Duration::from_millis(120);
/// Listing an agent's folders is polled at this much per log, at the normal pace.
const LISTING_PER_LOG: Duration = Duration::from_millis(10);

#[derive(Clone, Copy, Debug)]
pub(super) struct Now {
    /// For the age of evidence.
    pub wall: Timestamp,
    /// For deadlines.
    pub mono: Instant,
}

#[derive(Debug)]
pub(super) enum Event {
    User(UserData),
    StoreError(Option<String>),
    Finished(Run, Found),
    Touched(PathBuf),
    /// The watcher lost events.
    Overflow,
    Watching(Watching),
    Request(Request),
}

pub(super) struct Planner {
    config: Config,
    depth: Depth,
    facts: Facts,
    schedule: Schedule,
    snapshot: Arc<Snapshot>,
    pub health: Health,
    is_dirty: bool,
    expires_at: Option<Timestamp>,
    hold_until: Option<Instant>,
    selected: Option<WorktreeId>,
    scopes: BTreeMap<Provider, Scope>,
    listed_at: BTreeMap<Provider, Instant>,
    reviews: BTreeMap<RepoId, BTreeSet<(CommitId, CommitId)>>,
    pull_failures: BTreeMap<RepoId, u32>,
    first_data: Option<UserData>,
}

impl Planner {
    pub fn new(config: Config, depth: Depth, user: UserData) -> Self {
        Self {
            config,
            depth,
            facts: Facts::default(),
            schedule: Schedule::default(),
            snapshot: Arc::default(),
            health: Health::default(),
            is_dirty: true,
            expires_at: None,
            hold_until: None,
            selected: None,
            scopes: BTreeMap::new(),
            listed_at: BTreeMap::new(),
            reviews: BTreeMap::new(),
            pull_failures: BTreeMap::new(),
            first_data: Some(user),
        }
    }

    pub fn step(&mut self, event: Event, now: Now) {
        match event {
            Event::User(user) => self.adopt(user, now),
            Event::StoreError(error) => {
                self.is_dirty |= replaced(&mut self.facts.store_error, error)
            }
            Event::Watching(watching) => {
                self.is_dirty |= replaced(&mut self.facts.watching, watching)
            }
            Event::Finished(run, found) => {
                if self.schedule.finish(&run, now.mono) {
                    self.record(&run.key, found, now);
                }
            }
            Event::Touched(path) => self.touched(&path, now),
            Event::Overflow => self.want_all(
                |key| matches!(key, Key::Refs(_) | Key::Sessions(_)),
                Urgency::Burst,
                now,
            ),
            Event::Request(Request::Refresh) => self.want_all(
                |key| matches!(key, Key::Refs(_) | Key::Status(_)),
                Urgency::Lazy,
                now,
            ),
            Event::Request(Request::Select(id)) => {
                let key = id.clone().map(Key::Status);
                self.want_all(|other| Some(other) == key.as_ref(), Urgency::Burst, now);
                self.selected = id;
                self.warm();
            }
            Event::Request(Request::Rescan) => {
                self.facts.repositories.values_mut().for_each(|repo| repo.verdicts = None);
                self.want_all(|_| true, Urgency::Needed, now);
                self.is_dirty = true;
            }
        }
    }

    /// Jobs to start, and runs to interrupt.
    pub fn plan(&mut self, now: Now, polls: bool) -> (Vec<(Run, Job)>, Vec<Run>) {
        if let Some(user) = self.first_data.take() {
            self.adopt(user, now);
        }
        let overdue = self.schedule.overdue(now.mono);
        for run in &overdue {
            self.record(
                &run.key,
                Found::Failure("It has not answered for two minutes.".into()),
                now,
            );
        }
        let mut jobs = Vec::new();
        for run in self.schedule.start(now.mono, polls) {
            match self.job(&run.key, now) {
                Some(job) => jobs.push((run, job)),
                None => self.schedule.drop_where(|key| *key == run.key),
            }
        }
        (jobs, overdue)
    }

    pub fn has_all_it_needs(&self) -> bool {
        self.schedule.needed().next().is_none()
    }

    /// A new snapshot, if a fact changed or a state lapsed.
    pub fn snapshot(&mut self, now: Now) -> Option<Arc<Snapshot>> {
        let is_settling = !self.facts.is_settled && self.has_all_it_needs();
        let has_lapsed = self.expires_at.is_some_and(|at| at <= now.wall);
        let is_held = self.hold_until.is_some_and(|until| now.mono < until)
            && self.schedule.needed().any(|key| matches!(key, Key::Folders | Key::Status(_)));
        if !(self.is_dirty || is_settling || has_lapsed) || is_held {
            return None;
        }
        let Derived { mut snapshot, expires_at } = derive(&self.facts, &self.snapshot, now.wall);
        (self.is_dirty, self.expires_at, self.hold_until) = (false, expires_at, None);
        self.follow_sessions(&snapshot, now);
        self.facts.is_settled |= self.has_all_it_needs();
        snapshot.is_settled = self.facts.is_settled;
        self.snapshot = Arc::new(snapshot);
        self.warm();
        Some(self.snapshot.clone())
    }

    pub fn next_deadline(&self, now: Now, polls: bool) -> Option<Instant> {
        let expiry = self
            .expires_at
            .map(|at| at.duration_since(now.wall).try_into().unwrap_or(Duration::ZERO));
        let expiry = expiry.and_then(|wait| now.mono.checked_add(wait));
        let own = expiry.into_iter().chain(self.hold_until).filter(|at| polls && *at > now.mono);
        own.chain(self.schedule.next_deadline(now.mono, polls)).min()
    }

    pub fn keys(&self) -> impl Iterator<Item = &Key> {
        self.schedule.keys()
    }

    /// None when only polling is wanted.
    pub fn watched(&self) -> Option<Vec<Watched>> {
        let repositories = self
            .facts
            .user
            .repositories
            .iter()
            .flat_map(|repo| watch::git_folders(&repo.location.common_dir));
        let agents =
            self.facts.roots.values().flatten().flat_map(|root| watch::agent_folders(root));
        (!self.config.poll_only && !self.facts.user.settings.poll_only)
            .then(|| repositories.chain(agents).collect())
    }

    fn adopt(&mut self, user: UserData, now: Now) {
        let before = std::mem::replace(&mut self.facts.user, Arc::new(user));
        let user = self.facts.user.clone();
        self.is_dirty = true;
        self.schedule.pace = user.settings.pace;
        for old in &before.repositories {
            if !user.repositories.iter().any(|new| new.id == old.id && new.location == old.location)
            {
                self.schedule.drop_where(|key| key.repo() == Some(old.id));
                self.facts.repositories.remove(&old.id);
                self.health.repositories.remove(&old.id);
            }
        }
        for new in &user.repositories {
            let old = before
                .repositories
                .iter()
                .find(|old| old.id == new.id && old.location == new.location);
            if old.is_none_or(|old| {
                old.chosen_base != new.chosen_base || old.pull_requests != new.pull_requests
            }) {
                self.schedule.want(Key::Refs(new.id), Urgency::Needed, now.mono);
            }
            if !new.pull_requests {
                self.schedule.drop_where(|key| *key == Key::Pulls(new.id));
                self.facts.repositories.entry(new.id).or_default().pulls = Fact::Pending;
            }
        }
        let mut remembered =
            user.annotations.values().filter_map(|annotation| annotation.last_known.cwd.as_ref());
        if remembered.any(|folder| !self.facts.folders.contains_key(folder)) {
            self.schedule.want(Key::Folders, Urgency::Needed, now.mono);
        }
        for (&provider, home) in &self.config.homes {
            let settings = user.settings.agent(provider);
            let extra = settings.extra_roots.iter().filter(|root| *root != home);
            let roots =
                settings.enabled.then(|| std::iter::once(home).chain(extra).cloned().collect());
            match roots {
                Some(roots) if self.facts.roots.get(&provider) == Some(&roots) => {}
                Some(roots) => {
                    self.facts.roots.insert(provider, roots);
                    self.listed_at.remove(&provider);
                    self.schedule.want(Key::Sessions(provider), Urgency::Needed, now.mono);
                }
                None => {
                    self.facts.roots.remove(&provider);
                    self.facts.readings.remove(&provider);
                    self.health.agents.remove(&provider);
                    self.schedule.drop_where(|key| *key == Key::Sessions(provider));
                }
            }
        }
    }

    fn touched(&mut self, path: &Path, now: Now) {
        for repo in &self.facts.user.repositories {
            if path.strip_prefix(&repo.location.common_dir).is_ok_and(watch::matters_to_git) {
                self.schedule.want(Key::Refs(repo.id), Urgency::Burst, now.mono);
            }
        }
        for (&provider, roots) in &self.facts.roots {
            if roots.iter().any(|root| path.strip_prefix(root).is_ok_and(watch::matters_to_agents))
            {
                self.scopes.entry(provider).or_default().hints.insert(path.to_owned());
                self.schedule.want(Key::Sessions(provider), Urgency::Burst, now.mono);
            }
        }
    }

    fn want_all(&mut self, is_wanted: impl Fn(&Key) -> bool, urgency: Urgency, now: Now) {
        for key in self.schedule.keys().filter(|key| is_wanted(key)).cloned().collect::<Vec<_>>() {
            if let Key::Sessions(provider) = key {
                self.listed_at.remove(&provider);
            }
            self.schedule.want(key, urgency, now.mono);
        }
    }

    /// Working trees are not watched, so an agent's activity is the hint that one has changed.
    fn follow_sessions(&mut self, snapshot: &Snapshot, now: Now) {
        let mut reviews = BTreeMap::<RepoId, BTreeSet<_>>::new();
        for session in &snapshot.sessions {
            let Some(id) = &session.worktree else { continue };
            let was_active_at =
                self.snapshot.session(&session.id).map(|before| before.details.last_activity_at);
            let key = Key::Status(id.clone());
            if self.facts.is_settled
                && was_active_at != Some(session.details.last_activity_at)
                && self.schedule.contains(&key)
            {
                self.schedule.want(key, Urgency::Lazy, now.mono);
            }
            if let Some(reviewed) =
                session.annotation.review_head.as_ref().filter(|_| session.changed_since_review)
            {
                let head =
                    snapshot.worktree(id).and_then(|(_, worktree)| worktree.checkout.head.clone());
                reviews
                    .entry(id.repo)
                    .or_default()
                    .extend(head.map(|head| (reviewed.clone(), head)));
            }
        }
        for (id, pairs) in &reviews {
            if self.reviews.get(id) != Some(pairs) && self.depth == Depth::Everything {
                self.schedule.want(Key::Verdicts(*id), Urgency::Needed, now.mono);
            }
        }
        self.reviews = reviews;
    }

    fn warm(&mut self) {
        let running =
            self.snapshot.sessions.iter().filter(|session| session.state.kind.is_running());
        let hot: BTreeSet<_> =
            running.filter_map(|session| session.worktree.as_ref()).chain(&self.selected).collect();
        self.schedule.set_hot(|key| matches!(key, Key::Status(id) if hot.contains(id)));
    }

    fn job(&mut self, key: &Key, now: Now) -> Option<Job> {
        let registration =
            self.facts.user.repositories.iter().find(|repo| Some(repo.id) == key.repo());
        let known = key.repo().and_then(|id| self.facts.repositories.get(&id));
        let layout = known.and_then(|known| known.layout.ready());
        Some(match key {
            Key::Sessions(provider) => self.session_job(*provider, now)?,
            Key::Folders => Job::Folders(FolderRequest::for_facts(&self.facts)),
            Key::Refs(_) => {
                Job::Refs(registration?.clone(), layout.map(|layout| layout.refs.clone()))
            }
            Key::Status(id) => {
                let checkouts = &layout?.checkouts;
                let path = &checkouts.iter().find(|checkout| checkout.id == *id)?.real_path;
                let others = checkouts
                    .iter()
                    .filter(|other| other.is_readable() && other.real_path.starts_with(path));
                Job::Status {
                    path: path.clone(),
                    others: others.map(|other| other.real_path.clone()).collect(),
                }
            }
            Key::Verdicts(id) => Job::Verdicts(VerdictRequest {
                location: registration?.location.clone(),
                layout: layout?.clone(),
                reviews: self.reviews.get(id).cloned().unwrap_or_default(),
                previous: known?.verdicts.clone().unwrap_or_default(),
                now: now.wall,
            }),
            Key::Pulls(id) => Job::Pulls(
                *id,
                layout
                    .filter(|_| registration.is_some_and(|repo| repo.pull_requests))?
                    .refs
                    .clone(),
                now.wall,
            ),
        })
    }

    fn session_job(&mut self, provider: Provider, now: Now) -> Option<Job> {
        let logs = self.health.agents.get(&provider).map_or(0, |health| health.logs);
        let interval =
            LISTING_PER_LOG.mul_f64(logs as f64 / self.schedule.pace.factor()).max(LEAST_POLL);
        let mut scope = self.scopes.remove(&provider).unwrap_or_default();
        scope.lists_folders =
            self.listed_at.get(&provider).is_none_or(|at| now.mono >= *at + interval);
        self.listed_at.extend(scope.lists_folders.then_some((provider, now.mono)));
        Some(Job::Sessions(
            provider,
            ScanRequest { roots: self.facts.roots.get(&provider)?.clone(), scope, now: now.wall },
        ))
    }
}

/// Stores the value and returns whether it differs from the one before.
fn replaced<T: PartialEq>(slot: &mut T, value: T) -> bool {
    let differs = *slot != value;
    if differs {
        *slot = value;
    }
    differs
}

#[cfg(test)]
mod tests {
    use repobs_fixtures::{Sandbox, claude::ClaudeLog};

    use super::super::workers::Workers;
    use super::*;
    use crate::Store;

    #[test]
    fn shuffled_job_completions_converge_on_one_snapshot() {
        repobs_fixtures::hide_home();
        let sandbox = Sandbox::new();
        let mut store = Store::open(&sandbox.data_dir()).unwrap();
        for name in ["one", "two"] {
            let repo = sandbox.repo(name);
            let topic = repo.worktree(&format!("{name}-topic"));
            topic.commit("a.txt", "topic\n");
            repo.write("a.txt", "main\n");
            ClaudeLog::new(&sandbox, &topic.path).turn().live("idle");
            store.apply(&[Edit::Register(crate::locate(&repo.path).unwrap())]).unwrap();
        }
        let config = Config::new(sandbox.data_dir(), sandbox.claude_home(), sandbox.codex_home());
        let now = Now { wall: Timestamp::now(), mono: Instant::now() };
        let mut settle = |seed| {
            let (mut rng, mut in_flight) = (fastrand::Rng::with_seed(seed), Vec::new());
            let mut planner =
                Planner::new(config.clone(), Depth::Everything, store.user_data().unwrap());
            let mut workers = Workers::new(&sandbox.data_dir());
            loop {
                in_flight.extend(planner.plan(now, false).0);
                if let Some(snapshot) = planner.snapshot(now).filter(|snapshot| snapshot.is_settled)
                {
                    return snapshot;
                }
                let (run, job) = in_flight.swap_remove(rng.usize(..in_flight.len()));
                let found = workers.prepare(&run, job)();
                planner.step(Event::Finished(run, found), now);
            }
        };
        let first = settle(0);
        assert_eq!(
            first.attention.iter().filter(|item| item.kind == AttentionKind::Overlap).count(),
            2
        );
        (1..10).for_each(|seed| assert_eq!(settle(seed), first));
    }
}
