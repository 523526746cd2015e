//! Decides what to read and when. It does no I/O and reads no clock, so races are tested as lists of events.

mod events;
mod registry;
#[cfg(test)]
mod tests;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::time::{Duration, Instant};

use jiff::Timestamp;

use super::any_job::Completion;
use super::job::{About, ApplyContext, Job, Key, Urgency, replaced};
use super::jobs::Files;
use super::{Config, Depth};
use crate::derive::{Deriver, Facts, FirstSeen, Maintenance};
use crate::model::{Health, Snapshot, WorktreeId};
use crate::store::UserData;
use registry::JobRegistry;

pub(super) use registry::Started;

/// How long a snapshot waits for a fact that would otherwise flicker through "reading".
const HOLD: Duration = Duration::from_millis(120);

#[derive(Clone, Copy, Debug)]
pub(super) struct Now {
    /// For the age of evidence.
    pub wall: Timestamp,
    /// For deadlines.
    pub mono: Instant,
}

pub(super) struct Planner {
    config: Config,
    depth: Depth,
    facts: Facts,
    pub health: Health,
    registry: JobRegistry,
    /// Subjects whose facts changed since their jobs' inputs were worked out.
    outdated: BTreeSet<About>,
    /// Each standing question, with the rereads that it still waits for.
    queries: BTreeMap<About, Vec<Key>>,
    selected: Option<WorktreeId>,
    deriver: Deriver,
    snapshot: Arc<Snapshot>,

    is_dirty: bool,
    /// When the snapshot is due again with no new fact.
    dirty_at: Option<Instant>,
    expires_at: Option<Timestamp>,
    hold_until: Option<Instant>,
    has_unkept_snapshot: bool,
}

impl Planner {
    pub fn new(config: Config, depth: Depth, user: UserData, first_seen: FirstSeen) -> Self {
        let mut planner = Self {
            config,
            depth,
            facts: Facts::default(),
            health: Health::default(),
            registry: JobRegistry::default(),
            outdated: BTreeSet::new(),
            queries: BTreeMap::new(),
            selected: None,
            deriver: Deriver::new(first_seen),
            snapshot: Arc::default(),

            is_dirty: true,
            dirty_at: None,
            expires_at: None,
            hold_until: None,
            has_unkept_snapshot: false,
        };
        planner.registry.schedule.has_no_polls = planner.config.has_no_polls;
        planner.adopt(user);
        planner
    }

    /// The runs to start now. Without `polls`, only those that are needed.
    pub fn plan(&mut self, now: Now, polls: bool) -> Vec<Started> {
        for run in self.registry.schedule.overdue(now.mono) {
            if let Some(completion) =
                self.registry.fail(&run.key, "It has not answered for two minutes.")
            {
                self.apply(&run.key, completion, now);
            }
        }
        if polls && self.facts.is_settled && replaced(&mut self.facts.is_initial_scan_done, true) {
            self.outdated.insert(About::Everything);
        }
        self.follow_facts(now);
        self.follow_queries(now);
        let busy = &self.facts.busy;
        let is_busy = |key: &Key| matches!(&key.about, About::Worktree(id) if busy.contains(id));
        self.registry.start(now.mono, polls, is_busy)
    }

    /// Whether every job has answered for its present input.
    pub fn is_at_rest(&self) -> bool {
        let mut awaited = self.registry.schedule.awaited();
        self.outdated.is_empty() && awaited.all(|key| matches!(key.about, About::Query(_)))
    }

    pub fn is_idle(&self) -> bool {
        self.outdated.is_empty() && self.registry.schedule.awaited().next().is_none()
    }

    pub fn latest(&self) -> &Arc<Snapshot> {
        &self.snapshot
    }

    /// A new snapshot, if a fact changed or a state lapsed.
    pub fn snapshot(&mut self, now: Now) -> Option<Arc<Snapshot>> {
        self.follow_facts(now);
        self.is_dirty |= self.dirty_at.take_if(|at| *at <= now.mono).is_some()
            || self.expires_at.is_some_and(|at| at <= now.wall)
            || (!self.facts.is_settled && self.is_at_rest());
        let is_held =
            self.hold_until.is_some_and(|until| now.mono < until) && self.registry.holds_snapshot();
        if !self.is_dirty || is_held {
            return None;
        }
        let mut derived = self.deriver.derive(&self.facts, &self.snapshot, now.wall);
        (self.is_dirty, self.expires_at, self.hold_until) = (false, derived.expires_at, None);
        if replaced(&mut self.facts.expired_reviews, derived.expired_reviews) {
            self.outdated.insert(About::Everything);
        }

        derived.worked_in.extend(self.selected.clone());
        self.follow_busy(derived.worked_in, now);
        self.follow_facts(now);
        self.facts.is_settled |= self.is_at_rest();
        derived.snapshot.is_settled = self.facts.is_settled;
        (self.snapshot, self.has_unkept_snapshot) = (Arc::new(derived.snapshot), true);
        Some(self.snapshot.clone())
    }

    /// What the stored data should learn from the latest snapshot, once no read is outstanding.
    pub fn maintenance(&mut self) -> Option<Maintenance> {
        if !self.has_unkept_snapshot || self.is_dirty || !self.is_at_rest() {
            return None;
        }
        self.has_unkept_snapshot = false;
        self.deriver.maintenance(&self.facts, &self.snapshot, self.depth == Depth::Everything)
    }

    pub fn next_deadline(&self, now: Now, polls: bool) -> Option<Instant> {
        let expiry = self
            .expires_at
            .map(|at| at.duration_since(now.wall).try_into().unwrap_or(Duration::ZERO));
        let expiry = expiry.and_then(|wait| now.mono.checked_add(wait));
        let own = [expiry, self.hold_until, self.dirty_at].into_iter().flatten();
        let own = own.filter(|at| polls && *at > now.mono);
        own.chain(self.registry.schedule.next_deadline(now.mono, polls)).min()
    }

    fn adopt(&mut self, user: UserData) {
        self.registry.schedule.pace = user.settings.pace;
        let (roots, watches) =
            (self.config.roots(&user.settings), self.config.watches(&user.settings));
        for repo in self.facts.adopt(user, roots, watches) {
            self.registry.dismiss(|about| about.repo() == Some(repo));
            self.health.repositories.remove(&repo);
        }
        self.health.agents.retain(|provider, _| self.facts.roots.contains_key(provider));
        self.outdate(About::Everything);
    }

    fn apply(&mut self, key: &Key, completion: Completion, now: Now) {
        // An input may have changed since it was last worked out, which supersedes this result.
        if key.about.repo().is_some()
            && self.outdated.iter().any(|about| concerns(about, &key.about))
        {
            self.follow_facts(now);
        }
        self.health.checked_at = Some(now.wall);
        let mut context = ApplyContext {
            facts: &mut self.facts,
            health: &mut self.health,
            now: now.wall,
            is_superseded: self.registry.schedule.is_wanted(key),
            has_changed: false,
            wanted: Vec::new(),
        };
        completion(&mut context);
        let ApplyContext { has_changed, wanted, .. } = context;
        for (key, urgency, hints) in wanted {
            self.registry.want(&key, urgency, hints, now.mono);
        }
        if has_changed {
            self.outdate(key.about.clone());
        }
    }

    fn outdate(&mut self, about: About) {
        self.outdated.insert(about);
        self.is_dirty = true;
    }

    fn follow_facts(&mut self, now: Now) {
        let outdated = std::mem::take(&mut self.outdated);
        if outdated.is_empty() {
            return;
        }
        if outdated.iter().any(|about| matches!(about, About::Everything | About::Repository(_))) {
            let repositories = self.facts.repositories.keys().map(|id| About::Repository(*id));
            let worktrees = self.facts.checkouts().map(|one| About::Worktree(one.id.clone()));
            let subjects = repositories.chain(worktrees).chain([About::Everything]).collect();
            self.registry.set_subjects(subjects, self.depth);
        }
        let is_concerned = |job: &About| outdated.iter().any(|about| concerns(about, job));
        if self.registry.reconsider(is_concerned, &mut self.facts, &self.snapshot, now.mono) {
            self.hold_until.get_or_insert(now.mono + HOLD);
        }
    }

    /// A question is put only to a snapshot that is current, and that holds its rereads.
    fn follow_queries(&mut self, now: Now) {
        if self.is_dirty || self.queries.is_empty() {
            return;
        }
        for rereads in self.queries.values_mut() {
            if !rereads.iter().any(|key| self.registry.schedule.is_awaited(key)) {
                rereads.clear();
            }
        }
        let is_ready = |about: &About| self.queries.get(about).is_some_and(Vec::is_empty);
        self.registry.reconsider(is_ready, &mut self.facts, &self.snapshot, now.mono);
    }

    /// Without a watch, an agent starting or stopping is the hint that a worktree has changed.
    fn follow_busy(&mut self, busy: BTreeSet<WorktreeId>, now: Now) {
        let before = std::mem::replace(&mut self.facts.busy, busy);
        let changed = before.symmetric_difference(&self.facts.busy);
        let unwatched: Vec<_> = changed.filter(|id| !self.facts.is_watched(id)).cloned().collect();
        for id in unwatched {
            if self.facts.is_settled {
                self.want(&Files(id.clone()).key(), Urgency::Lazy, now);
            }
            self.outdated.insert(About::Worktree(id));
        }
    }
}

/// Whether new facts about `changed` can alter the input of a job about `job`.
fn concerns(changed: &About, job: &About) -> bool {
    match (changed, job) {
        (_, About::Query(_)) | (About::Query(_), _) => false,
        (About::Everything, _) | (_, About::Everything) => true,
        (About::Agent(_), _) | (_, About::Agent(_)) => false,
        (About::Worktree(changed), About::Worktree(own)) => changed == own,
        (About::Repository(_) | About::Worktree(_), _) => changed.repo() == job.repo(),
    }
}
