//! How much a task has changed, and whether its review still stands.

use std::sync::Arc;

use crate::model::{Baseline, ChangeTotals, Repository, Reviewee, SinceReview, TaskId, WorktreeId};

impl Repository {
    /// None until they have been read, and while the worktree cannot be.
    pub fn changes(&self, id: &WorktreeId) -> Option<ChangeTotals> {
        Some(self.worktree(id)?.changes.as_ref()?.totals)
    }

    /// The task is marked reviewed or complete, and its changes differ from those that were.
    pub fn changed_since_review(&self, task: &TaskId) -> bool {
        self.expired_review(task).is_some()
    }

    /// The task is marked reviewed or complete, and its changes are known to be those that were.
    pub fn review_stands(&self, task: &TaskId) -> bool {
        self.since_review(task).is_some_and(|since| !since.has_expired())
    }

    /// None until it is known. For a branch without a worktree, it is known only once reviewed.
    pub fn unseen_files(&self, task: &TaskId) -> Option<usize> {
        match task.worktree() {
            Some(id) => self.changes(id).map(|totals| totals.unseen_files),
            None => self.since_review(task)?.unseen_files,
        }
    }

    pub(crate) fn expired_review(&self, task: &TaskId) -> Option<&SinceReview> {
        self.since_review(task).filter(|since| since.has_expired())
    }

    fn since_review(&self, task: &TaskId) -> Option<&SinceReview> {
        let notes = self.notes_index.current.get(&self.task_ref(task)?)?;
        let since = self.reviews.get(&Reviewee::Task(notes.id))?;
        since.is_about(&notes.annotation).then_some(since)
    }

    /// None for a branch without a worktree, whose tip says it all, and until they are read.
    pub(crate) fn baseline(&self, task: &TaskId) -> Option<Arc<Baseline>> {
        let is_clean = self.task_worktree(task)?.counts().is_some_and(|counts| counts.is_clean());
        Some(Arc::new(Baseline::of(self.task_worktree(task)?.changes.as_ref()?, is_clean)))
    }
}
