//! The part of a report that shows the user's own review states, tags, checklists and notes.

use repobs_core::{Annotation, Comment, Repository, Review, Snapshot};

use super::{Block, Section};
use crate::words;

/// An annotation's review state and tags on one line, such as `Needs review · auth, billing`.
pub(super) fn marks(annotation: &Annotation) -> String {
    let tags = words::joined(annotation.tags.iter().cloned().map(Some), ", ");
    words::joined([Some(words::review(annotation.review).into()), Some(tags)], " · ")
}

pub(super) fn section(snapshot: &Snapshot, with_notes: bool) -> Option<Section> {
    let mut blocks = Vec::new();
    for repo in &snapshot.repositories {
        for (name, annotation, comments) in owners(repo) {
            let is_marked = annotation.review != Review::Unreviewed || !annotation.tags.is_empty();
            let mut own = Vec::from_iter(is_marked.then(|| Block::Sentence(marks(annotation))));
            own.extend(written(annotation, with_notes));
            let open = comments.iter().filter(|comment| with_notes && !comment.is_resolved());
            own.extend(open.map(|it| Block::Note(format!("{}: {}", it.path, it.text))));
            blocks.extend(under(name, own));
        }
    }
    for session in &snapshot.sessions {
        blocks.extend(under(session.name().to_owned(), written(&session.annotation, with_notes)));
    }
    let title = if with_notes { "Checklists and notes" } else { "Checklists" };
    (!blocks.is_empty()).then(|| Section { title: title.into(), notices: Vec::new(), blocks })
}

fn owners(repo: &Repository) -> Vec<(String, &Annotation, &[Comment])> {
    let mut owners = vec![(repo.name.clone(), &**repo.annotation(), &[][..])];
    for task in repo.noted_tasks() {
        if let Some(annotation) = repo.task_annotation(&task) {
            let name = format!("{} · {}", repo.name, repo.task_name(&task));
            owners.push((name, annotation, repo.comments(&task)));
        }
    }
    for former in repo.former_notes() {
        let name = format!("{} · {} (gone)", repo.name, former.name);
        owners.push((name, &former.annotation, &former.comments));
    }
    owners
}

fn written(annotation: &Annotation, with_notes: bool) -> Vec<Block> {
    let notes = std::iter::once(&annotation.note).chain(&annotation.kept_notes);
    let notes = notes.filter(|note| with_notes && !note.is_empty()).cloned().map(Block::Note);
    let items: Vec<_> =
        annotation.checklist.iter().map(|item| (item.is_done(), item.text.clone())).collect();
    notes.chain((!items.is_empty()).then_some(Block::Checklist(items))).collect()
}

fn under(heading: String, mut blocks: Vec<Block>) -> Vec<Block> {
    if !blocks.is_empty() {
        blocks.insert(0, Block::Heading(heading));
    }
    blocks
}
