//! Builds the attention queue: one sorted list of everything that needs the user.

mod evidence;
mod items;
mod tests_and_edits;

use jiff::Timestamp;

use super::FirstSeen;
use crate::model::{Attention, AttentionKind, RefName, Subject, TaskNotesId};
use crate::store::UserData;
use evidence::ItemEvidence;
pub(super) use items::{of_notes, of_repository, of_session};
pub(super) use tests_and_edits::{is_failure_excused, of_tests_and_edits};

/// An attention item as a rule raises it, before its age is known and dismissals are applied.
#[derive(Clone, Debug)]
pub(super) struct RawItem {
    kind: AttentionKind,
    subject: Subject,
    reason: String,
    /// When the item's cause happened, if that is known.
    at: Option<Timestamp>,
    is_blocking: bool,
    cause: ItemEvidence,
    branch: Option<RefName>,
    notes: Option<TaskNotesId>,
}

impl RawItem {
    fn new(
        kind: AttentionKind,
        subject: Subject,
        reason: impl Into<String>,
        cause: ItemEvidence,
    ) -> Self {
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

    /// The time at which the item expires, for the kinds that do.
    pub fn ends_at(&self) -> Option<Timestamp> {
        let at = self.at.filter(|_| self.kind == AttentionKind::CutOff)?;
        at.checked_add(items::CUT_OFF_LIFETIME).ok()
    }

    pub fn of_agent(source: &crate::model::AgentSource) -> Option<Self> {
        let (subject, cause) =
            (Subject::Agent(source.provider), ItemEvidence::Errors(source.errors.clone()));
        let reason = format!("Cannot read {}", source.errors.first()?);
        Some(Self::new(AttentionKind::SourceError, subject, reason, cause))
    }
}

/// The attention items of one snapshot, split into the open and the dismissed ones.
#[derive(Default)]
pub(super) struct AttentionQueue {
    /// The items that are not dismissed: the most urgent first, and the oldest first within a kind.
    pub open: Vec<Attention>,
    pub dismissed: Vec<Attention>,
    /// The time at which the first snooze ends.
    pub wakes_at: Option<Timestamp>,
}

/// Gives each item its age, sorts them, and sets aside those that the user dismissed.
pub(super) fn queue<'a>(
    items: impl Iterator<Item = &'a RawItem>,
    user: &UserData,
    first_seen: &mut FirstSeen,
    now: Timestamp,
) -> AttentionQueue {
    let mut queue = AttentionQueue::default();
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
        if is_dismissed { &mut queue.dismissed } else { &mut queue.open }.push(attention);
    }
    queue.open.sort_by(|a, b| (a.kind, a.since, &a.subject).cmp(&(b.kind, b.since, &b.subject)));
    queue
}
