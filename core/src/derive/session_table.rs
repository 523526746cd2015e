//! Keeps each session's row from one snapshot to the next, so that history costs a pointer apiece.

use std::sync::Arc;

use jiff::Timestamp;

use super::associate::Places;
use super::sessions::{Observed, Observer};
use super::settled::Settled;
use super::worktree_sessions::SessionCounts;
use super::{Facts, FirstSeen};
use crate::model::{Session, SessionId};
use crate::store::UserData;

#[derive(Default)]
pub(super) struct SessionTable {
    /// Sessions with a log or a live file, sorted by id.
    on_disk: Vec<Observed>,
    /// Annotated sessions with neither.
    remembered: Vec<Observed>,
    /// Of the quiet rows, which seldom change.
    history: SessionCounts,

    places: Places,
    settled: Settled,
    user: Arc<UserData>,
}

impl SessionTable {
    pub fn update(&mut self, facts: &Facts, first_seen: &mut FirstSeen, now: Timestamp) {
        let (places, settled) = (Places::new(facts), Settled::new(facts));
        let has_moved = places != self.places
            || settled != self.settled
            || facts.user.repositories != self.user.repositories;
        let has_edits = !Arc::ptr_eq(&facts.user, &self.user);
        (self.places, self.settled, self.user) = (places, settled, facts.user.clone());
        let mut observer =
            Observer { facts, places: &self.places, settled: &self.settled, first_seen, now };

        let mut rows = Vec::with_capacity(self.on_disk.len() + 1);
        let mut before = std::mem::take(&mut self.on_disk).into_iter().peekable();
        let mut is_history_changed = false;
        for evidence in facts.readings.values().flat_map(|reading| reading.sessions.iter()) {
            let mut old = before.next_if(|old| old.stems_from(evidence));
            while old.is_none()
                && let Some(next) = before.next_if(|next| next.session.id <= evidence.id)
            {
                is_history_changed |= next.is_quiet;
                old = Some(next).filter(|next| next.session.id == evidence.id);
            }
            let is_current = |old: &mut Observed| {
                old.stems_from(evidence)
                    && !has_moved
                    && (!has_edits || old.has_annotation(facts.user.annotations.get(&evidence.id)))
                    && (old.is_quiet || old.holds_at(now))
            };
            rows.push(old.take_if(is_current).unwrap_or_else(|| {
                let new = observer.on_disk(evidence, old.as_ref().map(|old| &old.session));
                is_history_changed |= new.is_quiet || old.is_some_and(|old| old.is_quiet);
                new
            }));
        }
        self.on_disk = rows;
        if is_history_changed || before.next().is_some() {
            self.history = SessionCounts::default();
            for row in self.on_disk.iter().filter(|row| row.is_quiet) {
                self.history.count(row);
            }
        }

        let before = std::mem::take(&mut self.remembered);
        for (id, annotation) in &facts.user.annotations {
            if find(&self.on_disk, id).is_none() {
                let old = find(&before, id).map(|old| &old.session);
                self.remembered.push(observer.remembered(id, annotation, old));
            }
        }
    }

    pub fn get(&self, id: &SessionId) -> Option<&Observed> {
        find(&self.on_disk, id).or_else(|| find(&self.remembered, id))
    }

    /// Every row that may be open, may need attention or may change with time.
    pub fn lively(&self) -> Vec<&Observed> {
        self.on_disk.iter().filter(|row| !row.is_quiet).chain(&self.remembered).collect()
    }

    pub fn counts(&self, lively: &[&Observed]) -> SessionCounts {
        let mut counts = self.history.clone();
        for row in lively {
            counts.count(row);
        }
        counts
    }

    /// Sorted by id.
    pub fn sessions(&self) -> Vec<Arc<Session>> {
        let mut sessions = Vec::with_capacity(self.on_disk.len() + self.remembered.len());
        let mut rest = &self.on_disk[..];
        for Observed { session, .. } in &self.remembered {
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

fn find<'a>(rows: &'a [Observed], id: &SessionId) -> Option<&'a Observed> {
    rows.binary_search_by(|row| row.session.id.cmp(id)).ok().map(|index| &rows[index])
}
