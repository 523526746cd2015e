//! The session, task or repository whose notes an edit changes.

use std::sync::Arc;

use crate::model::{Baseline, CommitId, LastKnown, SessionId, TaskKey};

/// The owner of the notes that an edit changes, with its commit and changes as the user saw them. A
/// review covers exactly those.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Target {
    pub(crate) owner: TargetOwner,
    pub(crate) head: Option<CommitId>,
    pub(crate) changes: Option<Arc<Baseline>>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum TargetOwner {
    Session(SessionId, LastKnown),
    /// A task, a repository or a deleted task.
    Task(TaskKey),
}

impl Target {
    pub fn session(&self) -> Option<&SessionId> {
        match &self.owner {
            TargetOwner::Session(id, _) => Some(id),
            TargetOwner::Task(_) => None,
        }
    }

    pub(crate) fn has_same_owner(&self, other: &Self) -> bool {
        match (&self.owner, &other.owner) {
            (TargetOwner::Task(own), TargetOwner::Task(others)) => own.is_same_task(others),
            _ => self.session() == other.session(),
        }
    }
}
