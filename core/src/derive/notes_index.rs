//! Sorts a repository's notebooks by the tasks that it has now.

use std::cmp::Reverse;
use std::sync::Arc;

use jiff::Timestamp;

use super::{Facts, RepoFacts};
use crate::git::Layout;
use crate::model::{
    Comment, FormerId, FormerNotes, Home, Label, Lineage, Marks, NotesIndex, Rekey, TaskId,
    TaskKey, TaskNotes,
};

impl RepoFacts {
    /// Until Git has answered no task is known to be gone, unless the whole repository is.
    pub fn index_notes(&mut self) {
        let layout = self.layout.last_known();
        let lineages = layout.map(|layout| layout.lineages.clone()).unwrap_or_default();
        let mut notes_index = NotesIndex { lineages, ..NotesIndex::default() };
        for notes in &self.task_notes {
            match home_now(&notes.label, layout.map(Arc::as_ref)) {
                Some(home) => {
                    notes_index.current.entry(home).or_insert_with(|| notes.clone());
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

    pub(super) fn rekeys(&self) -> Vec<Rekey> {
        let Some(layout) = self.layout.ready() else { return Vec::new() };
        let rekey = |notes: &Arc<TaskNotes>| {
            let TaskNotes { id, repo, label, .. } = &**notes;
            // Another process may have labelled it from a newer state of Git than ours.
            let is_ours_newer = self.read_at > Some(notes.labelled_at);
            let Some(home) = home_now(label, Some(layout)) else {
                let is_sure = is_ours_newer && layout.refs.damaged.is_empty();
                return (is_sure && label.ended_at.is_none()).then_some(Rekey::End(*id));
            };
            let key = self.notes_index.key(*repo, home, &layout.checkouts);
            let mut present = Label::clone(&key.label);
            if let Some(into) = key.notes.filter(|kept| kept != id) {
                return Some(Rekey::Merge { from: *id, into });
            }
            // The log may only be unreadable for the moment.
            if present.landmark.is_none() {
                (present.birth, present.landmark) = (label.birth, label.landmark);
            }
            (is_ours_newer && present.home != Home::Repository && present != *label)
                .then_some(Rekey::Relabel(*id, present))
        };
        self.task_notes.iter().filter_map(rekey).collect()
    }

    pub fn home(&self, task: &TaskId) -> Option<Home> {
        match task {
            TaskId::Worktree(id) => self.checkouts().iter().find(|it| it.id == *id).map(Home::of),
            TaskId::Branch(_, name) => {
                self.layout.last_known()?.refs.branch(name).map(|_| Home::Branch(name.clone()))
            }
        }
    }
}

impl Facts {
    pub fn task_key(&self, task: &TaskId) -> Option<TaskKey> {
        let repo = self.repositories.get(&task.repo())?;
        Some(repo.notes_index.key(task.repo(), repo.home(task)?, repo.checkouts()))
    }

    pub fn marks(&self, task: &TaskId) -> Option<&Arc<Marks>> {
        Some(&self.notes(task)?.marks)
    }

    pub fn comments(&self, task: &TaskId) -> Option<&Arc<[Comment]>> {
        Some(&self.notes(task)?.comments)
    }

    pub fn notes(&self, task: &TaskId) -> Option<&Arc<TaskNotes>> {
        let repo = self.repositories.get(&task.repo())?;
        repo.notes_index.current.get(&repo.home(task)?)
    }
}

/// Marks alone are not worth showing.
fn former(notes: &TaskNotes) -> Option<FormerNotes> {
    let TaskNotes { id, label, annotation, comments, .. } = notes;
    (!annotation.is_blank() || !comments.is_empty()).then(|| FormerNotes {
        id: FormerId(*id),
        name: label.name.clone(),
        annotation: annotation.clone(),
        comments: comments.clone(),
        ended_at: label.ended_at,
        label: label.clone(),
    })
}

/// None once the task is gone.
fn home_now(label: &Label, layout: Option<&Layout>) -> Option<Home> {
    match &label.home {
        Home::Repository => Some(Home::Repository),
        Home::Branch(_) => branch_now(label, layout?),
        Home::Detached(_) => detached_now(label, layout?),
    }
}

fn branch_now(label: &Label, layout: &Layout) -> Option<Home> {
    let unlogged = Lineage::default();
    // A remote-tracking branch and one with no commit yet are known by their names alone.
    let is_named = matches!(&label.home, Home::Branch(name) if layout.refs.branch(name).is_some())
        || layout.checkouts.iter().any(|checkout| Home::of(checkout) == label.home);
    let own = layout.lineages.get(&label.home).map(Arc::as_ref).or(is_named.then_some(&unlogged));
    let renamed = layout.lineages.iter().filter(|(_, lineage)| !lineage.renames.is_empty());
    let candidates = (own.map(|own| (&label.home, own)).into_iter())
        .chain(renamed.map(|(home, lineage)| (home, &**lineage)));
    let alike = candidates.filter_map(|(home, it)| Some((label.likeness(home, it)?, home)));
    alike.min_by_key(|(likeness, _)| *likeness).map(|(_, home)| home.clone())
}

fn detached_now(label: &Label, layout: &Layout) -> Option<Home> {
    let head = layout.lineages.get(&label.home)?;
    label.likeness(&label.home, head)?;
    let heir = label.departures(head).find_map(|departure| {
        let mut branches = layout.lineages.iter();
        branches.find(|(home, lineage)| lineage.began_with(home, departure, head, label))
    });
    let own = || layout.checkouts.iter().map(Home::of).find(|home| *home == label.home);
    heir.map(|(home, _)| home.clone()).or_else(own)
}
