//! What the user wrote and marked about one task or repository, and how an edit finds it.

use std::collections::BTreeMap;
use std::sync::Arc;

use jiff::Timestamp;

use crate::model::{Annotation, Comment, RefName, RepoId, TaskIdentity, TaskNotesId, TaskReflog};

/// What has been seen of each file, in hashes.
pub(crate) type Marks = BTreeMap<String, Arc<[u8]>>;

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct TaskNotes {
    pub id: TaskNotesId,
    pub repo: RepoId,
    pub identity: TaskIdentity,
    pub identified_at: Timestamp,
    pub annotation: Arc<Annotation>,
    /// The branch that the user chose to compare the task with.
    pub compared_with: Option<RefName>,
    /// Oldest first.
    pub comments: Arc<[Comment]>,
    /// Not loaded once the task has ended.
    pub marks: Arc<Marks>,
}

/// A task or repository as the writer saw it. It stays good when that is renamed or deleted.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct TaskKey {
    pub(crate) repo: RepoId,
    /// None if nothing had been written yet.
    pub(crate) notes: Option<TaskNotesId>,
    pub(crate) identity: Arc<TaskIdentity>,
    /// None for former notes.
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

/// What the stored notebooks should learn from Git.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Rekey {
    SetIdentity(TaskNotesId, TaskIdentity),
    End(TaskNotesId),
    /// Two prove to be about one task, as after an import.
    Merge {
        from: TaskNotesId,
        into: TaskNotesId,
    },
}
