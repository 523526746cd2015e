//! One queue for everything that needs the user.

mod cause;
mod of_git;
mod of_notes;
mod of_session;

use jiff::Timestamp;

use super::FirstSeen;
use crate::model::{Attention, AttentionKind, RefName, Subject, TaskNotesId};
use crate::store::UserData;
use cause::Cause;
pub(super) use of_git::of_repository;
pub(super) use of_notes::of_notes;
pub(super) use of_session::of_session;

/// Something that needs attention, before its age and any dismissal are known.
#[derive(Clone, Debug)]
pub(super) struct Item {
    kind: AttentionKind,
    subject: Subject,
    reason: String,
    /// The time of its evidence, where that has one.
    at: Option<Timestamp>,
    is_blocking: bool,
    cause: Cause,
    branch: Option<RefName>,
    notes: Option<TaskNotesId>,
}

impl Item {
    fn new(kind: AttentionKind, subject: Subject, reason: impl Into<String>, cause: Cause) -> Self {
        Self {
            kind,
            subject,
            reason: reason.into(),
            at: None,
            is_blocking: false,
            cause,
            branch: None,
            notes: None,
        }
    }

    fn at(self, at: Option<Timestamp>) -> Self {
        Self { at, ..self }
    }

    /// When it goes away through time alone.
    pub fn ends_at(&self) -> Option<Timestamp> {
        let at = self.at.filter(|_| self.kind == AttentionKind::CutOff)?;
        at.checked_add(of_session::CUT_OFF_LIFETIME).ok()
    }

    pub fn of_agent(source: &crate::model::AgentSource) -> Option<Self> {
        let (subject, cause) =
            (Subject::Agent(source.provider), Cause::Errors(source.errors.clone()));
        let reason = format!("Cannot read {}", source.errors.first()?);
        Some(Self::new(AttentionKind::SourceError, subject, reason, cause))
    }
}

#[derive(Default)]
pub(super) struct Queue {
    /// Most urgent first, and oldest first within a kind.
    pub standing: Vec<Attention>,
    pub dismissed: Vec<Attention>,
    /// When the first snooze ends.
    pub wakes_at: Option<Timestamp>,
}

pub(super) fn queue<'a>(
    items: impl Iterator<Item = &'a Item>,
    user: &UserData,
    first_seen: &mut FirstSeen,
    now: Timestamp,
) -> Queue {
    let mut queue = Queue::default();
    for item in items {
        let mut attention = Attention {
            kind: item.kind,
            subject: item.subject.clone(),
            reason: item.reason.clone(),
            since: now,
            is_blocking: item.is_blocking,
            evidence: item.cause.digest(),
            branch: item.branch.clone(),
            notes: item.notes,
        };
        let key = attention.dismissal_key();
        let dismissal = user.dismissals.get(&key).filter(|stored| {
            stored.until.is_none_or(|until| now < until)
                && (stored.evidence == attention.evidence
                    || stored.evidence == item.cause.format_1_digest())
        });
        let (is_dismissed, until) = (dismissal.is_some(), dismissal.and_then(|it| it.until));
        queue.wakes_at = queue.wakes_at.into_iter().chain(until).min();
        attention.since =
            item.at.filter(|at| *at <= now).unwrap_or_else(|| first_seen.item(key, now));
        if is_dismissed { &mut queue.dismissed } else { &mut queue.standing }.push(attention);
    }
    queue
        .standing
        .sort_by(|a, b| (a.kind, a.since, &a.subject).cmp(&(b.kind, b.since, &b.subject)));
    queue
}
