//! Builds each session's row from its evidence, its place and the user's notes.

use std::cmp::Reverse;
use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::Arc;

use jiff::Timestamp;

use super::associate::Places;
use super::classify::classify;
use super::{Facts, shared};
use crate::agents::{Evidence, Report, Turn};
use crate::model::*;

/// A session with what the verdicts and the attention queue need to know besides.
pub(super) struct Observed {
    pub session: Arc<Session>,
    pub turn: Turn,
    pub turn_at: Option<Timestamp>,
    /// A live file names it, whether or not its process can be checked.
    pub has_live_file: bool,
    pub is_in_dialog: bool,
    pub lapsed: Option<State>,
    pub expires_at: Option<Timestamp>,
    /// Worktrees that it or one of its subagents may be using.
    pub occupies: Vec<WorktreeId>,
}

/// Sorted by id.
pub(super) fn observe(facts: &Facts, previous: &Snapshot, now: Timestamp) -> Vec<Observed> {
    let context =
        Context { facts, places: Places::new(facts), previous, unannotated: Arc::default() };
    let evidence = facts.readings.values().flat_map(|reading| reading.sessions.iter());
    let mut observed: Vec<_> = evidence.map(|evidence| context.on_disk(evidence, now)).collect();
    observed.sort_by(|a, b| a.session.id.cmp(&b.session.id));

    let is_on_disk =
        |id: &SessionId| observed.binary_search_by(|known| known.session.id.cmp(id)).is_ok();
    let orphans = facts.user.annotations.iter().filter(|(id, _)| !is_on_disk(id));
    let orphans: Vec<_> =
        orphans.map(|(id, annotation)| context.notes_only(id, annotation)).collect();
    observed.extend(orphans);
    observed.sort_by(|a, b| a.session.id.cmp(&b.session.id));
    observed
}

struct Context<'a> {
    facts: &'a Facts,
    places: Places<'a>,
    previous: &'a Snapshot,
    unannotated: Arc<Annotation>,
}

impl Context<'_> {
    fn on_disk(&self, evidence: &Evidence, now: Timestamp) -> Observed {
        let classified = classify(evidence, now);
        let presence = evidence.process.presence();
        let mut session =
            self.session(&evidence.id, evidence.details.clone(), classified.state, presence);
        let annotation = &session.annotation;
        let worked_at = evidence
            .helpers
            .iter()
            .map(|helper| helper.turn_at)
            .fold(evidence.turn_at, Option::max);
        session.changed_since_review =
            matches!(annotation.review, Review::Reviewed | Review::Complete)
                && worked_at > annotation.review_set_at;
        session.drift = self.drift(&session);

        let in_use = evidence
            .folders()
            .filter(|_| presence != Presence::Gone)
            .filter_map(|cwd| self.places.enclosing(cwd));
        Observed {
            session: shared(session, self.previous.session(&evidence.id)),
            turn: evidence.turn,
            turn_at: evidence.turn_at,
            has_live_file: !evidence.process_folders.is_empty(),
            is_in_dialog: matches!(evidence.report, Some((Report::Dialog, _))),
            lapsed: classified.lapsed,
            expires_at: classified.expires_at,
            occupies: in_use.cloned().collect(),
        }
    }

    fn notes_only(&self, id: &SessionId, annotation: &Annotation) -> Observed {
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
        let observed_at = activity_at.or(annotation.updated_at);
        let state = State {
            kind: StateKind::Unknown,
            confidence: Confidence::Unknown,
            source: Source::Notes,
            observed_at,
            reason,
        };
        let session = self.session(id, Arc::new(details), state, Presence::Unknown);
        Observed {
            session: shared(session, self.previous.session(id)),
            turn: Turn::NotStarted,
            turn_at: None,
            has_live_file: false,
            is_in_dialog: false,
            lapsed: None,
            expires_at: None,
            occupies: Vec::new(),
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
            worktree,
            annotation: self.facts.user.annotations.get(id).unwrap_or(&self.unannotated).clone(),
            changed_since_review: false,
            drift: None,
        }
    }

    fn drift(&self, session: &Session) -> Option<Drift> {
        let worktree = session.worktree.as_ref().filter(|_| session.changed_since_review)?;
        let repo = self.facts.repositories.get(&worktree.repo)?;
        let checkout =
            repo.layout.ready()?.checkouts.iter().find(|checkout| checkout.id == *worktree)?;
        let heads = (session.annotation.review_head.clone()?, checkout.head.clone()?);
        repo.verdicts.as_ref()?.drifts.get(&heads).copied()
    }
}

pub(super) fn suggestions(observed: &[Observed]) -> Vec<(PathBuf, usize)> {
    let mut found = HashMap::<&PathBuf, (Option<Timestamp>, usize)>::new();
    for Observed { session, .. } in observed {
        if let Some(path) = &session.unregistered_repository {
            let (latest, count) = found.entry(path).or_default();
            (*latest, *count) = (session.details.last_activity_at.max(*latest), *count + 1);
        }
    }
    let mut found: Vec<_> = found.into_iter().collect();
    found.sort_by_key(|(path, (latest, _))| (Reverse(*latest), *path));
    found.into_iter().map(|(path, (_, count))| (path.clone(), count)).collect()
}
