//! What the user's own review states ask of them, on tasks and repositories.

use super::{Cause, Item};
use crate::model::{Annotation, AttentionKind, Home, Repository, Review, Subject, TaskId};

pub(in crate::derive) fn of_notes(repo: &Repository) -> Vec<Item> {
    let mut items = Vec::new();
    for (home, notebook) in &repo.shelf.current {
        let annotation = &notebook.annotation;
        let Some((kind, reason)) = marked(annotation) else { continue };
        let (subject, branch) = match (repo.task_at(home), home) {
            (Some(TaskId::Worktree(id)), _) => (Subject::Worktree(id), None),
            (_, Home::Branch(name)) => (Subject::Repository(repo.id), Some(name.clone())),
            _ => (Subject::Repository(repo.id), None),
        };
        let at = annotation.review_set_at;
        let item = Item::new(kind, subject, reason, Cause::Moment(at)).at(at);
        items.push(Item { branch, notebook: Some(notebook.id), ..item });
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
