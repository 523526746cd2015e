//! The rules that raise attention items for a session, a repository, a worktree or a review state.

use std::ops::Range;

use jiff::{SignedDuration, Timestamp};

use super::{ItemEvidence, RawItem};
use crate::agents::{Evidence, Report, Turn};
use crate::derive::RepoFacts;
use crate::derive::classify::Classified;
use crate::derive::worktree_sessions::{SessionCounts, WorktreeSessions};
use crate::model::{
    Annotation, AttentionKind, ChangeKind, ConflictSide, Drift, Presence, Repository, Review,
    Session, StateKind, Subject, TaskId, Worktree, counted,
};

/// How long a turn that was cut off, meaning that its process ended in the middle of it, keeps its
/// attention item.
pub(super) const CUT_OFF_LIFETIME: SignedDuration = SignedDuration::from_hours(24);

/// The attention items of one session.
///
/// `on_disk` is its evidence, its state and the time of its last turn, if it has a log. Turns up to
/// `settled_at` were covered by a review of its task and raise nothing.
pub(in crate::derive) fn of_session(
    session: &Session,
    on_disk: Option<(&Evidence, &Classified, Option<Timestamp>)>,
    registered_at: Option<Timestamp>,
    settled_at: Option<Timestamp>,
    now: Timestamp,
) -> Vec<RawItem> {
    let annotation = &session.annotation;
    let item = |kind, reason: &str, at| {
        RawItem::new(kind, Subject::Session(session.id.clone()), reason, ItemEvidence::Moment(at))
            .at(at)
    };
    let mut items = Vec::new();
    if let Some((evidence, classified, turn_at)) = on_disk {
        let is_alive = session.presence == Presence::Alive;
        // An inferred wait expires as a state, but it keeps needing attention while the process
        // lives.
        let state = classified.expired_state.filter(|_| is_alive).unwrap_or(session.state);
        // Turns from before the repository was added would fill the inbox on a first run.
        let is_open_or_recent = is_alive || (registered_at.is_some() && turn_at > registered_at);
        let is_settled = settled_at.is_some() && turn_at <= settled_at && !state.kind.is_running();
        let is_unseen = is_open_or_recent
            && !is_settled
            && turn_at > annotation.review_set_at
            && !state.kind.is_running();
        let is_cut_off = session.presence == Presence::Gone
            && evidence.turn.is_open()
            && turn_at.is_some_and(|at| now.duration_since(at) < CUT_OFF_LIFETIME);
        let is_blocking = !matches!(evidence.report, Some((Report::Dialog, _)));
        let wait = |kind| RawItem { is_blocking, ..item(kind, state.reason, state.observed_at) };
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
            items.push(of_turn(AttentionKind::TurnFinished, "Finished"));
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

const STRANDED_AFTER: SignedDuration = SignedDuration::from_hours(24);
/// How long changes that no session explains must be left untouched before they raise an item.
const QUIET_FOR: SignedDuration = SignedDuration::from_mins(2);
/// How long changes that no session explains count as recent enough to raise an attention item.
const RECENT_FOR: SignedDuration = SignedDuration::from_hours(24);
/// Changes made up to this long after a session's last activity are attributed to that session, for
/// example when the user commits the session's work.
const EXPLAINS_CHANGES_FOR: SignedDuration = SignedDuration::from_hours(1);

/// The attention items of a repository and its worktrees, and the time at which one will come or go
/// if nothing changes.
pub(in crate::derive) fn of_repository(
    repo: &Repository,
    known: &RepoFacts,
    counts: &SessionCounts,
    now: Timestamp,
) -> (Vec<RawItem>, Option<Timestamp>) {
    let (mut items, mut changes_at) = (Vec::from_iter(unreadable(repo)), None);
    for worktree in repo.worktrees.iter().filter(|_| repo.refs.ready().is_some()) {
        let worktree_sessions = counts.of(&worktree.checkout.id);
        items.extend(git_state(worktree));
        items.extend(shared_worktree(worktree, worktree_sessions));
        items.extend(overlap(repo, worktree, worktree_sessions));
        let timed = [
            stranded(worktree, known, worktree_sessions),
            unseen_work(repo, worktree, worktree_sessions),
        ];
        for (span, item) in timed.into_iter().flatten() {
            items.extend(span.contains(&now).then_some(item));
            let next =
                [span.start, span.end].into_iter().find(|at| now < *at && *at < Timestamp::MAX);
            changes_at = changes_at.into_iter().chain(next).min();
        }
    }
    (items, changes_at)
}

fn about(worktree: &Worktree, kind: AttentionKind, reason: String, cause: ItemEvidence) -> RawItem {
    RawItem::new(kind, Subject::Worktree(worktree.checkout.id.clone()), reason, cause)
}

fn unreadable(repo: &Repository) -> Option<RawItem> {
    let damage = repo.refs.ready().and_then(|refs| refs.damaged.first());
    let damage = damage
        .map(|damaged| format!("Branch {} is damaged. {}", damaged.name.short(), damaged.error));
    let reason =
        repo.refs.error().map(str::to_owned).or(damage).or_else(|| repo.errors.first().cloned())?;
    Some(RawItem::new(
        AttentionKind::SourceError,
        Subject::Repository(repo.id),
        &reason,
        ItemEvidence::Error(reason.clone()),
    ))
}

fn git_state(worktree: &Worktree) -> Vec<RawItem> {
    let Worktree { checkout, status, .. } = worktree;
    let (started_at, mut items) = (checkout.operation_started_at, Vec::new());
    if let Some(status) = status.ready().filter(|status| status.counts.conflicted > 0) {
        let conflicted =
            status.changes.iter().filter(|change| change.kind == ChangeKind::Conflicted);
        let paths = conflicted.map(|change| change.path.clone()).collect();
        let cause = ItemEvidence::Conflicts { head: checkout.head.clone(), started_at, paths };
        let reason = format!("Conflicts in {}", counted(status.counts.conflicted, "file"));
        items.push(about(worktree, AttentionKind::Conflicts, reason, cause).at(started_at));
    }
    if let Some(operation) = checkout.operation {
        let cause = ItemEvidence::Operation { operation, started_at, head: checkout.head.clone() };
        let reason = format!("In the middle of {}", operation.words());
        items.push(about(worktree, AttentionKind::Operation, reason, cause).at(started_at));
    }
    // A deleted worktree that Git still lists is routine, and is shown in the tree.
    let error = status.error().or(worktree.errors.first().map(String::as_str));
    if let Some(error) = error.filter(|_| !checkout.missing) {
        items.push(about(
            worktree,
            AttentionKind::SourceError,
            error.into(),
            ItemEvidence::Error(error.into()),
        ));
    }
    items
}

fn shared_worktree(
    worktree: &Worktree,
    WorktreeSessions { working, .. }: &WorktreeSessions,
) -> Option<RawItem> {
    (working.len() > 1).then(|| {
        let reason = format!("{} agents are working here at once", working.len());
        about(
            worktree,
            AttentionKind::SharedWorktree,
            reason,
            ItemEvidence::SharedWorktree(working.clone()),
        )
    })
}

fn overlap(
    repo: &Repository,
    worktree: &Worktree,
    worktree_sessions: &WorktreeSessions,
) -> Option<RawItem> {
    if !worktree_sessions.has_live_session {
        return None;
    }
    let id = &worktree.checkout.id;
    let conflicting: Vec<_> = repo.conflicts_of(id).collect();
    let is_certain = conflicting.iter().all(|side| side.doubt.is_none());
    let verb = if is_certain { "Conflicts" } else { "May conflict" };
    let reason = match conflicting[..] {
        [] => return None,
        [ConflictSide { worktree, paths, .. }] => {
            let other = &repo.worktree(worktree)?.checkout.name;
            match paths {
                [path] => format!("{verb} with {other} in {path}"),
                _ => format!("{verb} with {other} in {}", counted(paths.len(), "file")),
            }
        }
        _ => format!("{verb} with {} other worktrees", conflicting.len()),
    };
    let conflicting =
        conflicting.iter().map(|side| (side.worktree.clone(), side.paths.to_vec())).collect();
    let cause =
        ItemEvidence::Overlaps { conflicting, of: id.clone(), among: repo.overlaps.clone() };
    Some(about(worktree, AttentionKind::Overlap, reason, cause))
}

/// The attention item for unseen changes that no session's log explains, and the period in which it
/// applies. This brings work to the inbox even from agents whose logs are not read. The item does
/// not say that an agent is active, because file times cannot prove that.
fn unseen_work(
    repo: &Repository,
    worktree: &Worktree,
    sessions: &WorktreeSessions,
) -> Option<(Range<Timestamp>, RawItem)> {
    let task = TaskId::Worktree(worktree.checkout.id.clone());
    let changes = worktree.changes.as_ref().filter(|it| it.totals.unseen_files > 0)?;
    let at = changes.changed_at?;
    let has_session = !sessions.working.is_empty()
        || sessions.is_edited_from_elsewhere
        || !worktree.outside_edits.is_empty()
        || sessions
            .last_active
            .is_some_and(|active| at.duration_since(active) < EXPLAINS_CHANGES_FOR);
    // A review state has its own items, for when it is set and for when the work changes after it.
    let is_judged = repo.task_annotation(&task).is_some_and(|it| it.review != Review::Unreviewed);
    let has_landed = repo.is_finished(&task) && worktree.counts().is_some_and(|it| it.is_clean());
    if has_session || is_judged || has_landed {
        return None;
    }
    let reason = "Changed, with no session in any log".to_owned();
    let item = about(worktree, AttentionKind::UnseenWork, reason, ItemEvidence::Moment(Some(at)));
    Some((at.checked_add(QUIET_FOR).ok()?..at.checked_add(RECENT_FOR).ok()?, item.at(Some(at))))
}

/// The item for work that was left behind in a worktree, and the time during which it applies.
fn stranded(
    worktree: &Worktree,
    known: &RepoFacts,
    worktree_sessions: &WorktreeSessions,
) -> Option<(Range<Timestamp>, RawItem)> {
    let checkout = &worktree.checkout;
    if checkout.id.is_main() || worktree_sessions.has_live_session || worktree.removal.is_none() {
        return None;
    }
    let (last_active, counts) =
        (worktree_sessions.last_active?, worktree.counts().unwrap_or_default());
    let has_own_commits = known.own_work(checkout).is_some_and(|work| !work.commits.is_empty())
        && known.worktrees.get(&checkout.id)?.is_pushed == Some(false);
    let left = match (counts.is_clean(), has_own_commits) {
        (true, false) => return None,
        (true, true) => "Unpushed commits",
        (false, false) => "Uncommitted changes",
        (false, true) => "Uncommitted changes and unpushed commits",
    };
    let cause = ItemEvidence::Stranded { head: checkout.head.clone(), counts, last_active };
    let item = about(worktree, AttentionKind::Stranded, format!("{left} left behind"), cause);
    Some((
        last_active.checked_add(STRANDED_AFTER).ok()?..Timestamp::MAX,
        item.at(Some(last_active)),
    ))
}

const UNCOMPARED: &str = "Its changes cannot be compared with those you reviewed";

/// The attention items that the user's own review states raise on a repository and its tasks.
pub(in crate::derive) fn of_notes(repo: &Repository) -> Vec<RawItem> {
    let mut items = Vec::new();
    for (task_ref, notes) in &repo.notes_index.current {
        let annotation = &notes.annotation;
        let task = repo.task_at(task_ref);
        let (subject, branch) = match &task {
            Some(TaskId::Worktree(id)) => (Subject::Worktree(id.clone()), None),
            _ => (Subject::Repository(repo.id), task_ref.branch().cloned()),
        };
        let at = annotation.review_set_at;
        let item = match (marked(annotation), task.and_then(|task| repo.expired_review(&task))) {
            (Some((kind, reason)), _) => {
                RawItem::new(kind, subject, reason, ItemEvidence::Moment(at)).at(at)
            }
            (None, Some(since)) => {
                let reason = since.drift.map_or(UNCOMPARED.into(), Drift::words);
                let cause = ItemEvidence::SinceReview { at, digest: since.digest };
                RawItem::new(AttentionKind::ChangedSinceReview, subject, reason, cause)
            }
            (None, None) => continue,
        };
        items.push(RawItem { branch, notes: Some(notes.id), ..item });
    }
    items
}

pub(super) fn marked(annotation: &Annotation) -> Option<(AttentionKind, &'static str)> {
    match annotation.review {
        Review::Flagged => Some((AttentionKind::Flagged, "You flagged it")),
        Review::NeedsReview => Some((AttentionKind::NeedsReview, "You marked it for review")),
        Review::Unreviewed | Review::Reviewed | Review::Complete => None,
    }
}
