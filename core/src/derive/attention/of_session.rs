//! What one session needs from the user.

use jiff::{SignedDuration, Timestamp};

use super::of_notes::marked;
use super::{Cause, Item};
use crate::agents::{Evidence, Report, Turn};
use crate::derive::classify::Classified;
use crate::model::{AttentionKind, Presence, Session, StateKind, Subject};

/// How long a turn that was cut off needs attention.
pub(super) const CUT_OFF_LIFETIME: SignedDuration = SignedDuration::from_hours(24);

/// `on_disk` ends with the believable time of its last turn. The review of its task has settled
/// the turns up to `settled_at`.
pub(in crate::derive) fn of_session(
    session: &Session,
    on_disk: Option<(&Evidence, &Classified, Option<Timestamp>)>,
    registered_at: Option<Timestamp>,
    settled_at: Option<Timestamp>,
    now: Timestamp,
) -> Vec<Item> {
    let annotation = &session.annotation;
    let item = |kind, reason: &str, at| {
        Item::new(kind, Subject::Session(session.id.clone()), reason, Cause::Moment(at)).at(at)
    };
    let mut items = Vec::new();
    if let Some((evidence, classified, turn_at)) = on_disk {
        let is_alive = session.presence == Presence::Alive;
        // A wait that was only inferred lapses as a state, but stays here while its process lives.
        let state = classified.lapsed.filter(|_| is_alive).unwrap_or(session.state);
        // History from before the repository was registered would flood a first run.
        let is_news = is_alive || (registered_at.is_some() && turn_at > registered_at);
        let is_settled = settled_at.is_some() && turn_at <= settled_at && !state.kind.is_running();
        let is_unseen = is_news
            && !is_settled
            && turn_at > annotation.review_set_at
            && !state.kind.is_running();
        let is_cut_off = session.presence == Presence::Gone
            && evidence.turn.is_open()
            && turn_at.is_some_and(|at| now.duration_since(at) < CUT_OFF_LIFETIME);
        let is_blocking = !matches!(evidence.report, Some((Report::Dialog, _)));
        let wait = |kind| Item { is_blocking, ..item(kind, state.reason, state.observed_at) };
        let of_turn = |kind, reason: &str| item(kind, reason, evidence.turn_at).at(turn_at);
        if state.kind == StateKind::WaitingApproval {
            items.push(wait(AttentionKind::WaitingApproval));
        } else if state.kind == StateKind::WaitingUser {
            items.push(wait(AttentionKind::WaitingUser));
        } else if state.kind.is_running() && evidence.asked_at.is_some() {
            let reason = "Asked a question, and works on meanwhile";
            items.push(item(AttentionKind::WaitingUser, reason, evidence.asked_at));
        } else if is_cut_off && !is_settled && turn_at > annotation.review_set_at {
            items.push(of_turn(AttentionKind::CutOff, "Stopped in the middle of a turn"));
        } else if is_unseen && let Turn::Failed(error) = evidence.turn {
            items.push(of_turn(AttentionKind::SessionError, error.words()));
        } else if is_unseen && matches!(evidence.turn, Turn::Finished | Turn::PlanOffered) {
            items.push(of_turn(AttentionKind::TurnFinished, "Finished a turn"));
        }
        if session.changed_since_review && !is_settled {
            let moved = session.drift.map_or("Active again since your review".into(), |drift| {
                format!("Active again: {}", drift.words())
            });
            items.push(of_turn(AttentionKind::ChangedSinceReview, &moved));
        }
    }
    items.extend(
        marked(annotation).map(|(kind, reason)| item(kind, reason, annotation.review_set_at)),
    );
    items
}
