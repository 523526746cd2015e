//! Builds the row of each session from its evidence, its worktree and the user's notes.
//!
//! Rows are kept from one snapshot to the next, so an unchanged session costs one pointer.

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use jiff::{SignedDuration, Timestamp};

use super::attention::RawItem;
use super::classify::classify;
use super::worktree_sessions::SessionCounts;
use super::{Facts, FirstSeen, Folder, attention, shared};
use crate::agents::Evidence;
use crate::model::{
    Annotation, Confidence, Details, Drift, LastKnown, Presence, RepoId, Reviewee, Session,
    SessionActivity, SessionId, Source, State, StateKind, TaskRef, WorktreeId, one_line,
};
use crate::paths::PathKey;
use crate::store::UserData;

/// The rows of all sessions, kept between snapshots so that only changed ones are built again.
#[derive(Default)]
pub(super) struct SessionTable {
    /// The sessions that have a log or a live file (a running agent's status file), sorted by id.
    on_disk: Vec<SessionRow>,
    /// The sessions that have notes, but for which none of the agent's files was found.
    without_log: Vec<SessionRow>,
    /// The totals of the sessions that have ended and need no attention. They are kept because they
    /// seldom change.
    history: SessionCounts,

    places: FolderIndex,
    review_times: ReviewTimes,
    user: Arc<UserData>,
}

impl SessionTable {
    pub fn update(&mut self, facts: &Facts, first_seen: &mut FirstSeen, now: Timestamp) {
        let (places, review_times) = (FolderIndex::new(facts), ReviewTimes::new(facts));
        let has_moved = places != self.places
            || review_times != self.review_times
            || facts.user.repositories != self.user.repositories;
        let has_edits = !Arc::ptr_eq(&facts.user, &self.user);
        self.places = places;
        self.review_times = review_times;
        self.user = facts.user.clone();
        let mut builder = RowBuilder {
            facts,
            places: &self.places,
            review_times: &self.review_times,
            first_seen,
            now,
        };

        let mut rows = Vec::with_capacity(self.on_disk.len() + 1);
        let mut before = std::mem::take(&mut self.on_disk).into_iter().peekable();
        let mut is_history_changed = false;
        for evidence in facts.readings.values().flat_map(|reading| reading.sessions.iter()) {
            let mut old = before.next_if(|old| old.is_from(evidence));
            while old.is_none()
                && let Some(next) = before.next_if(|next| next.session.id <= evidence.id)
            {
                is_history_changed |= next.is_past;
                old = Some(next).filter(|next| next.session.id == evidence.id);
            }
            let is_current = |old: &mut SessionRow| {
                old.is_from(evidence)
                    && !has_moved
                    && (!has_edits || old.has_annotation(facts.user.annotations.get(&evidence.id)))
                    && (old.is_past || old.is_current_at(now))
            };
            rows.push(old.take_if(is_current).unwrap_or_else(|| {
                let new = builder.on_disk(evidence, old.as_ref().map(|old| &old.session));
                is_history_changed |= new.is_past || old.is_some_and(|old| old.is_past);
                new
            }));
        }
        self.on_disk = rows;
        if is_history_changed || before.next().is_some() {
            self.history = SessionCounts::default();
            for row in self.on_disk.iter().filter(|row| row.is_past) {
                self.history.count(row);
            }
        }

        let before = std::mem::take(&mut self.without_log);
        for (id, annotation) in &facts.user.annotations {
            if find(&self.on_disk, id).is_none() {
                let old = find(&before, id).map(|old| &old.session);
                self.without_log.push(builder.without_log(id, annotation, old));
            }
        }
    }

    pub fn get(&self, id: &SessionId) -> Option<&SessionRow> {
        find(&self.on_disk, id).or_else(|| find(&self.without_log, id))
    }

    /// The rows of the sessions that may be open, may need attention or may change with time.
    pub fn active(&self) -> Vec<&SessionRow> {
        self.on_disk.iter().filter(|row| !row.is_past).chain(&self.without_log).collect()
    }

    pub fn counts(&self, active: &[&SessionRow]) -> SessionCounts {
        let mut counts = self.history.clone();
        for row in active {
            counts.count(row);
        }
        counts
    }

    /// All sessions, sorted by id.
    pub fn sessions(&self) -> Vec<Arc<Session>> {
        let mut sessions = Vec::with_capacity(self.on_disk.len() + self.without_log.len());
        let mut rest = &self.on_disk[..];
        for SessionRow { session, .. } in &self.without_log {
            let (earlier, later) =
                rest.split_at(rest.partition_point(|row| row.session.id < session.id));
            sessions.extend(earlier.iter().map(|row| row.session.clone()));
            sessions.push(session.clone());
            rest = later;
        }
        sessions.extend(rest.iter().map(|row| row.session.clone()));
        sessions
    }
}

fn find<'a>(rows: &'a [SessionRow], id: &SessionId) -> Option<&'a SessionRow> {
    rows.binary_search_by(|row| row.session.id.cmp(id)).ok().map(|index| &rows[index])
}

/// How long after its last record a session whose process cannot be checked may still be open.
const POSSIBLY_OPEN: SignedDuration = SignedDuration::from_hours(24);

/// A session, with the further facts that removal verdicts and the attention queue need.
pub(super) struct SessionRow {
    pub session: Arc<Session>,
    pub evidence: Option<Arc<Evidence>>,

    pub items: Vec<RawItem>,
    /// The worktrees that the session or one of its subagents may be using.
    pub occupies: Vec<WorktreeId>,
    /// The worktrees in which the session's open turn has edited a file.
    pub edits: Vec<WorktreeId>,
    pub expires_at: Option<Timestamp>,
    /// Whether the session has ended and needs no attention. The row then stays the same until the
    /// session's evidence, worktree or notes change.
    pub is_past: bool,
}

impl SessionRow {
    pub fn is_from(&self, evidence: &Arc<Evidence>) -> bool {
        self.evidence.as_ref().is_some_and(|own| Arc::ptr_eq(own, evidence))
    }

    pub fn has_annotation(&self, annotation: Option<&Arc<Annotation>>) -> bool {
        let own = &self.session.annotation;
        annotation.map_or_else(|| **own == Annotation::default(), |annotation| own == annotation)
    }

    /// Whether the row is still valid at `now`, so that it need not be rebuilt. The row of a
    /// session that changed since its review also depends on Git, so it is never reused.
    pub fn is_current_at(&self, now: Timestamp) -> bool {
        self.expires_at.is_none_or(|at| now < at) && !self.session.changed_since_review
    }
}

/// Builds the sessions' rows from the facts at one moment.
pub(super) struct RowBuilder<'a> {
    pub facts: &'a Facts,
    pub places: &'a FolderIndex,
    pub review_times: &'a ReviewTimes,
    pub first_seen: &'a mut FirstSeen,
    pub now: Timestamp,
}

impl RowBuilder<'_> {
    pub fn on_disk(
        &mut self,
        evidence: &Arc<Evidence>,
        before: Option<&Arc<Session>>,
    ) -> SessionRow {
        let (id, presence) = (&evidence.id, evidence.process.presence());
        let classified = classify(evidence, self.now);
        let mut session = self.session(id, evidence.details.clone(), classified.state, presence);
        let subagents_at =
            evidence.working_subagents.iter().filter_map(|subagent| subagent.turn_at).max();
        let [turn_at, subagents_at] =
            self.first_seen.plausible(id, [evidence.turn_at, subagents_at], self.now);
        let annotation = &session.annotation;
        session.changed_since_review =
            annotation.review.is_approval() && turn_at.max(subagents_at) > annotation.review_set_at;
        session.drift = self.drift(&session);

        let registered_at = (session.worktree.as_ref())
            .and_then(|worktree| Some(self.facts.registration(worktree.repo)?.registered_at));
        let items = attention::of_session(
            &session,
            Some((evidence, &classified, turn_at)),
            registered_at,
            self.review_times.of(&session),
            self.now,
        );
        let closed_by = (session.state.observed_at)
            .and_then(|at| at.checked_add(POSSIBLY_OPEN).ok())
            .filter(|at| presence == Presence::Unknown && self.now < *at);
        let may_be_open = match presence {
            Presence::Alive => true,
            Presence::Gone => false,
            Presence::Unknown => !evidence.process_folders.is_empty() || closed_by.is_some(),
        };
        let in_use = evidence.folders().filter(|_| may_be_open);
        let is_working =
            may_be_open && (session.is_at_work() || classified.expired_state.is_some());
        let edited = evidence.edited_folders.iter().filter(|_| is_working);
        let items_end = items.iter().filter_map(RawItem::ends_at);
        let expires_at = classified.expires_at.into_iter().chain(closed_by).chain(items_end).min();
        let doing = evidence.activity.doing.filter(|_| session.is_at_work());
        session.activity = SessionActivity { doing, ..evidence.activity.clone() };
        SessionRow {
            is_past: !may_be_open && items.is_empty() && expires_at.is_none(),
            occupies: in_use.flat_map(|cwd| self.places.enclosing(cwd)).collect(),
            edits: edited.flat_map(|folder| self.places.enclosing(folder)).collect(),
            session: shared(session, before),
            evidence: Some(evidence.clone()),
            items,
            expires_at,
        }
    }

    pub fn without_log(
        &self,
        id: &SessionId,
        annotation: &Annotation,
        before: Option<&Arc<Session>>,
    ) -> SessionRow {
        let LastKnown { title, cwd, activity_at } = annotation.last_known.clone();
        let title = if title.is_empty() { id.plain_title() } else { one_line(&title) };
        let details = Details { title, cwd, last_activity_at: activity_at, ..Default::default() };
        let reason = match self.facts.readings.get(&id.provider()) {
            _ if !self.facts.roots.contains_key(&id.provider()) => {
                "This agent is turned off in Settings"
            }
            Some(reading) if reading.progress.is_none() => "Its log is gone",
            _ => "Its log has not been read yet",
        };
        let state = State {
            kind: StateKind::Unknown,
            confidence: Confidence::Unknown,
            source: Source::Notes,
            observed_at: activity_at.or(annotation.updated_at),
            reason,
        };
        let session = self.session(id, Arc::new(details), state, Presence::Unknown);
        SessionRow {
            items: attention::of_session(&session, None, None, None, self.now),
            session: shared(session, before),
            evidence: None,
            occupies: Vec::new(),
            edits: Vec::new(),
            expires_at: None,
            is_past: false,
        }
    }

    fn session(
        &self,
        id: &SessionId,
        details: Arc<Details>,
        state: State,
        presence: Presence,
    ) -> Session {
        let cwd = details.cwd.as_deref();
        let worktree = cwd.and_then(|cwd| self.places.worktree(cwd)).cloned();
        let is_registered = |path: &PathBuf| {
            let mut locations =
                self.facts.user.repositories.iter().map(|registration| &registration.location);
            locations.any(|location| location.path == *path || location.common_dir == *path)
        };
        let repository =
            cwd.filter(|_| worktree.is_none()).and_then(|cwd| self.places.repository(cwd));
        Session {
            id: id.clone(),
            unregistered_repository: repository.filter(|path| !is_registered(path)).cloned(),
            details,
            state,
            presence,
            activity: SessionActivity::default(),
            worktree,
            annotation: self.facts.user.annotations.get(id).unwrap_or(Annotation::blank()).clone(),
            changed_since_review: false,
            drift: None,
        }
    }

    fn drift(&self, session: &Session) -> Option<Drift> {
        let worktree = session.worktree.as_ref().filter(|_| session.changed_since_review)?;
        let reviews = &self.facts.repositories.get(&worktree.repo)?.reviews;
        let since = reviews.get(&Reviewee::Session(session.id.clone()))?;
        since.drift.filter(|_| since.is_about(&session.annotation))
    }
}

/// Finds the worktree that a session's working folder lies in.
#[derive(Default, PartialEq)]
pub(super) struct FolderIndex {
    roots: HashMap<PathKey, WorktreeId>,
    folders: Arc<HashMap<PathBuf, Folder>>,
}

impl FolderIndex {
    pub fn new(facts: &Facts) -> Self {
        let mut checkouts: Vec<_> = facts.checkouts().filter(|one| !one.missing).collect();
        // Where a stale entry and a readable worktree share a path, the readable one is inserted
        // last and wins.
        checkouts.sort_by_key(|checkout| checkout.is_readable());
        let roots = checkouts.into_iter().map(|one| (PathKey::of(&one.real_path), one.id.clone()));
        Self { roots: roots.collect(), folders: facts.folders.clone() }
    }

    /// The worktree that a working folder belongs to. None if the folder is gone or lies in another
    /// checkout, so that a deleted nested worktree's sessions do not move to its parent.
    pub fn worktree(&self, cwd: &Path) -> Option<&WorktreeId> {
        self.roots.get(self.folders.get(cwd)?.checkout.as_ref()?)
    }

    /// The worktrees, of any repository, whose removal would delete this folder.
    pub fn enclosing(&self, cwd: &Path) -> Vec<WorktreeId> {
        let real = self.folders.get(cwd).and_then(|folder| folder.real.clone());
        let real = real.unwrap_or_else(|| PathKey::of(cwd));
        real.ancestors().filter_map(|ancestor| self.roots.get(ancestor)).cloned().collect()
    }

    pub fn repository(&self, cwd: &Path) -> Option<&PathBuf> {
        self.folders.get(cwd)?.repository.as_ref()
    }
}

/// When each task was last marked as reviewed. Turns that finished before then need no attention.
#[derive(Default, PartialEq)]
pub(super) struct ReviewTimes {
    by_worktree: BTreeMap<WorktreeId, Timestamp>,
    /// When each task was last marked as reviewed, by branch name. This serves a session whose
    /// worktree has since switched to another branch.
    by_branch: BTreeMap<RepoId, BTreeMap<String, Timestamp>>,
}

impl ReviewTimes {
    pub fn new(facts: &Facts) -> Self {
        let mut review_times = Self::default();
        for (id, repo) in &facts.repositories {
            for checkout in repo.checkouts() {
                let notes = repo.notes_index.current.get(&TaskRef::of(checkout));
                if let Some(at) = notes.and_then(|notes| notes.annotation.settled_at) {
                    review_times.by_worktree.insert(checkout.id.clone(), at);
                }
            }
            for notes in &repo.task_notes {
                if let TaskRef::Branch(name) = &notes.identity.task_ref
                    && let Some(at) = notes.annotation.settled_at
                {
                    let branches = review_times.by_branch.entry(*id).or_default();
                    let latest = branches.entry(name.short().to_owned()).or_insert(at);
                    *latest = at.max(*latest);
                }
            }
        }
        review_times
    }

    pub fn of(&self, session: &Session) -> Option<Timestamp> {
        let worktree = session.worktree.as_ref()?;
        let logged = session.details.logged_branch.as_ref();
        let by_branch = logged.and_then(|name| self.by_branch.get(&worktree.repo)?.get(name));
        self.by_worktree.get(worktree).max(by_branch).copied()
    }
}
