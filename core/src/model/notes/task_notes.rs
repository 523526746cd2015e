//! Everything that is stored about one task or repository, and the key by which an edit finds it.

use std::collections::BTreeMap;
use std::sync::Arc;

use jiff::Timestamp;

use crate::model::{Annotation, Comment, RefName, RepoId, TaskIdentity, TaskNotesId, TaskReflog};

/// A task's encoded seen marks, by path.
pub(crate) type Marks = BTreeMap<String, Arc<[u8]>>;

/// The annotation, comments and seen marks of one task or repository.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct TaskNotes {
    pub id: TaskNotesId,
    pub repo: RepoId,
    pub identity: TaskIdentity,
    pub identified_at: Timestamp,
    pub annotation: Arc<Annotation>,
    /// The branch that the user chose to compare the task with.
    pub compared_with: Option<RefName>,
    /// The comments, oldest first.
    pub comments: Arc<[Comment]>,
    /// The seen marks. They are not loaded for a task that is gone.
    pub marks: Arc<Marks>,
}

/// Identifies a task or repository for an edit, as it was when the user saw it. The key still finds
/// the right notes after a rename or deletion.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct TaskKey {
    pub(crate) repo: RepoId,
    /// The id of the task's notes, or None if it had no notes when the key was made.
    pub(crate) notes: Option<TaskNotesId>,
    pub(crate) identity: Arc<TaskIdentity>,
    /// The task's reflog when the key was made, or None for a deleted task.
    pub(crate) reflog: Option<Arc<TaskReflog>>,
}

impl TaskKey {
    pub fn name(&self) -> &str {
        &self.identity.name
    }

    pub(crate) fn is_same_task(&self, other: &Self) -> bool {
        match (self.notes, other.notes) {
            (Some(own), Some(others)) => own == others,
            _ => {
                self.repo == other.repo
                    && (self.has_identity(&other.identity) || other.has_identity(&self.identity))
            }
        }
    }

    pub(crate) fn has_identity(&self, identity: &TaskIdentity) -> bool {
        self.reflog
            .as_ref()
            .is_some_and(|own| identity.match_with(&self.identity.task_ref, own).is_some())
    }
}

/// An update that keeps stored notes attached to their task after a change in Git.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Rekey {
    SetIdentity(TaskNotesId, TaskIdentity),
    End(TaskNotesId),
    /// Two sets of notes have proved to be about one task, as after an import.
    Merge {
        from: TaskNotesId,
        into: TaskNotesId,
    },
}
