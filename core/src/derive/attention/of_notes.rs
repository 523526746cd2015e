//! What the user's own review states ask of them, on tasks and repositories.

use super::{Cause, Item};
use crate::model::{Annotation, AttentionKind, Drift, Repository, Review, Subject, TaskId};

const UNCOMPARED: &str = "Its changes cannot be compared with those you reviewed";

pub(in crate::derive) fn of_notes(repo: &Repository) -> Vec<Item> {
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
            (Some((kind, reason)), _) => Item::new(kind, subject, reason, Cause::Moment(at)).at(at),
            (None, Some(since)) => {
                let reason = since.drift.map_or(UNCOMPARED.into(), Drift::words);
                let cause = Cause::SinceReview { at, digest: since.digest };
                Item::new(AttentionKind::ChangedSinceReview, subject, reason, cause)
            }
            (None, None) => continue,
        };
        items.push(Item { branch, notes: Some(notes.id), ..item });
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
