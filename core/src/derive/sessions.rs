//! Builds one session's row from its evidence, its place and the user's notes.

use std::path::PathBuf;
use std::sync::Arc;

use jiff::{SignedDuration, Timestamp};

use super::associate::Places;
use super::attention::{self, Item};
use super::classify::classify;
use super::settled::Settled;
use super::{Facts, FirstSeen, shared};
use crate::agents::Evidence;
use crate::model::{
    Annotation, Confidence, Details, Drift, LastKnown, Presence, Reviewee, Session,
    SessionActivity, SessionId, Source, State, StateKind, WorktreeId, one_line,
};

/// How long after its last record a session whose process cannot be checked may still be open.
const POSSIBLY_OPEN: SignedDuration = SignedDuration::from_hours(24);

/// A session with what the verdicts and the attention queue need to know besides.
pub(super) struct Observed {
    pub session: Arc<Session>,
    pub evidence: Option<Arc<Evidence>>,

    pub items: Vec<Item>,
    /// Worktrees that it or one of its subagents may be using.
    pub occupies: Vec<WorktreeId>,
    /// Worktrees in which its open turn has edited a file.
    pub edits: Vec<WorktreeId>,
    pub expires_at: Option<Timestamp>,
    /// It is over, needs nothing, and stays so until its evidence, place or notes change.
    pub is_quiet: bool,
}

impl Observed {
    pub fn stems_from(&self, evidence: &Arc<Evidence>) -> bool {
        self.evidence.as_ref().is_some_and(|own| Arc::ptr_eq(own, evidence))
    }

    pub fn has_annotation(&self, annotation: Option<&Arc<Annotation>>) -> bool {
        let own = &self.session.annotation;
        annotation.map_or_else(|| **own == Annotation::default(), |annotation| own == annotation)
    }

    /// What moved since a review depends on Git as well, so such a row is never taken as it was.
    pub fn holds_at(&self, now: Timestamp) -> bool {
        self.expires_at.is_none_or(|at| now < at) && !self.session.changed_since_review
    }
}

pub(super) struct Observer<'a> {
    pub facts: &'a Facts,
    pub places: &'a Places,
    pub settled: &'a Settled,
    pub first_seen: &'a mut FirstSeen,
    pub now: Timestamp,
}

impl Observer<'_> {
    pub fn on_disk(&mut self, evidence: &Arc<Evidence>, before: Option<&Arc<Session>>) -> Observed {
        let (id, presence) = (&evidence.id, evidence.process.presence());
        let classified = classify(evidence, self.now);
        let mut session = self.session(id, evidence.details.clone(), classified.state, presence);
        let subagents_at =
            evidence.working_subagents.iter().filter_map(|subagent| subagent.turn_at).max();
        let [turn_at, subagents_at] =
            self.first_seen.believable(id, [evidence.turn_at, subagents_at], self.now);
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
            self.settled.of(&session),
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
        let is_working = may_be_open && (session.is_at_work() || classified.lapsed.is_some());
        let edited = evidence.edited_folders.iter().filter(|_| is_working);
        let items_end = items.iter().filter_map(Item::ends_at);
        let expires_at = classified.expires_at.into_iter().chain(closed_by).chain(items_end).min();
        let doing = evidence.activity.doing.filter(|_| session.is_at_work());
        session.activity = SessionActivity { doing, ..evidence.activity.clone() };
        Observed {
            is_quiet: !may_be_open && items.is_empty() && expires_at.is_none(),
            occupies: in_use.flat_map(|cwd| self.places.enclosing(cwd)).collect(),
            edits: edited.flat_map(|folder| self.places.enclosing(folder)).collect(),
            session: shared(session, before),
            evidence: Some(evidence.clone()),
            items,
            expires_at,
        }
    }

    pub fn remembered(
        &self,
        id: &SessionId,
        annotation: &Annotation,
        before: Option<&Arc<Session>>,
    ) -> Observed {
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
        Observed {
            items: attention::of_session(&session, None, None, None, self.now),
            session: shared(session, before),
            evidence: None,
            occupies: Vec::new(),
            edits: Vec::new(),
            expires_at: None,
            is_quiet: false,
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
