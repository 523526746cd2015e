//! Matches the stored notes of a repository to the branches and worktrees that it has now.

use std::cmp::Reverse;
use std::sync::Arc;

use jiff::Timestamp;

use super::{Facts, RepoFacts};
use crate::git::Layout;
use crate::model::{
    Comment, FormerId, FormerNotes, Marks, NotesIndex, Rekey, TaskId, TaskIdentity, TaskKey,
    TaskNotes, TaskRef, TaskReflog,
};

impl RepoFacts {
    /// Sorts the repository's notes into current and former ones. No notes count as former until
    /// Git has been read, unless the whole repository is missing.
    pub fn index_notes(&mut self) {
        let layout = self.layout.last_known();
        let task_reflogs = layout.map(|layout| layout.task_reflogs.clone()).unwrap_or_default();
        let mut notes_index = NotesIndex { task_reflogs, ..NotesIndex::default() };
        for notes in &self.task_notes {
            match current_task_ref(&notes.identity, layout.map(Arc::as_ref)) {
                Some(task_ref) => {
                    notes_index.current.entry(task_ref).or_insert_with(|| notes.clone());
                }
                None if layout.is_some() || self.is_missing => {
                    notes_index.former.extend(former(notes));
                }
                None => {}
            }
        }
        notes_index.former.sort_by_key(|former| Reverse(former.ended_at.unwrap_or(Timestamp::MAX)));
        if *self.notes_index != notes_index {
            self.notes_index = Arc::new(notes_index);
        }
    }

    /// The changes that bring the stored identities in line with renamed and deleted tasks.
    pub(super) fn rekeys(&self) -> Vec<Rekey> {
        let Some(layout) = self.layout.ready() else { return Vec::new() };
        let rekey = |notes: &Arc<TaskNotes>| {
            let TaskNotes { id, repo, identity, .. } = &**notes;
            // Another process may have stored the identity from a newer state of Git than we have
            // read.
            let is_ours_newer = self.read_at > Some(notes.identified_at);
            let Some(task_ref) = current_task_ref(identity, Some(layout)) else {
                let is_sure = is_ours_newer && layout.refs.damaged.is_empty();
                return (is_sure && identity.ended_at.is_none()).then_some(Rekey::End(*id));
            };
            let key = self.notes_index.key(*repo, task_ref, &layout.checkouts);
            let mut present = TaskIdentity::clone(&key.identity);
            if let Some(into) = key.notes.filter(|kept| kept != id) {
                return Some(Rekey::Merge { from: *id, into });
            }
            // The reflog may be unreadable only for the moment, so the stored entries are kept.
            if present.last_entry.is_none() {
                present.first_entry = identity.first_entry;
                present.last_entry = identity.last_entry;
            }
            (is_ours_newer && present.task_ref != TaskRef::Repository && present != *identity)
                .then_some(Rekey::SetIdentity(*id, present))
        };
        self.task_notes.iter().filter_map(rekey).collect()
    }

    pub fn task_ref(&self, task: &TaskId) -> Option<TaskRef> {
        match task {
            TaskId::Worktree(id) => {
                self.checkouts().iter().find(|it| it.id == *id).map(TaskRef::of)
            }
            TaskId::Branch(_, name) => {
                self.layout.last_known()?.refs.branch(name).map(|_| TaskRef::Branch(name.clone()))
            }
        }
    }
}

impl Facts {
    pub fn task_key(&self, task: &TaskId) -> Option<TaskKey> {
        let repo = self.repositories.get(&task.repo())?;
        Some(repo.notes_index.key(task.repo(), repo.task_ref(task)?, repo.checkouts()))
    }

    pub fn marks(&self, task: &TaskId) -> Option<&Arc<Marks>> {
        Some(&self.notes(task)?.marks)
    }

    pub fn comments(&self, task: &TaskId) -> Option<&Arc<[Comment]>> {
        Some(&self.notes(task)?.comments)
    }

    pub fn notes(&self, task: &TaskId) -> Option<&Arc<TaskNotes>> {
        let repo = self.repositories.get(&task.repo())?;
        repo.notes_index.current.get(&repo.task_ref(task)?)
    }
}

/// Converts stored notes to those of a deleted task. None if they have no annotation or comment.
fn former(notes: &TaskNotes) -> Option<FormerNotes> {
    let TaskNotes { id, identity, annotation, comments, .. } = notes;
    (!annotation.is_blank() || !comments.is_empty()).then(|| FormerNotes {
        id: FormerId(*id),
        name: identity.name.clone(),
        annotation: annotation.clone(),
        comments: comments.clone(),
        ended_at: identity.ended_at,
        identity: identity.clone(),
    })
}

/// The present name of the task with this identity, or None if it is gone.
fn current_task_ref(identity: &TaskIdentity, layout: Option<&Layout>) -> Option<TaskRef> {
    match &identity.task_ref {
        TaskRef::Repository => Some(TaskRef::Repository),
        TaskRef::Branch(_) => branch_now(identity, layout?),
        TaskRef::Detached(_) => detached_now(identity, layout?),
    }
}

fn branch_now(identity: &TaskIdentity, layout: &Layout) -> Option<TaskRef> {
    let unlogged = TaskReflog::default();
    // A remote-tracking branch and one with no commit yet are known by their names alone.
    let is_named = matches!(&identity.task_ref, TaskRef::Branch(name) if layout.refs.branch(name).is_some())
        || layout.checkouts.iter().any(|checkout| TaskRef::of(checkout) == identity.task_ref);
    let own = layout
        .task_reflogs
        .get(&identity.task_ref)
        .map(Arc::as_ref)
        .or(is_named.then_some(&unlogged));
    let renamed = layout.task_reflogs.iter().filter(|(_, reflog)| !reflog.renames.is_empty());
    let candidates = (own.map(|own| (&identity.task_ref, own)).into_iter())
        .chain(renamed.map(|(task_ref, reflog)| (task_ref, &**reflog)));
    let alike = candidates
        .filter_map(|(task_ref, it)| Some((identity.match_with(task_ref, it)?, task_ref)));
    alike.min_by_key(|(match_with, _)| *match_with).map(|(_, task_ref)| task_ref.clone())
}

fn detached_now(identity: &TaskIdentity, layout: &Layout) -> Option<TaskRef> {
    let head = layout.task_reflogs.get(&identity.task_ref)?;
    identity.match_with(&identity.task_ref, head)?;
    let successor = identity.branch_checkouts(head).find_map(|checkout| {
        let mut branches = layout.task_reflogs.iter();
        branches.find(|(task_ref, reflog)| reflog.began_with(task_ref, checkout, head, identity))
    });
    let own =
        || layout.checkouts.iter().map(TaskRef::of).find(|task_ref| *task_ref == identity.task_ref);
    successor.map(|(task_ref, _)| task_ref.clone()).or_else(own)
}
