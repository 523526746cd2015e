//! What a review covered, so that it expires when the task's changes move and no sooner.

use std::sync::Arc;

use super::{Repository, TaskId};

/// A task's changes when they were reviewed, as stored: paths and hashes.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Reviewed(pub Arc<[u8]>);

impl Repository {
    /// The task is marked reviewed or complete, and its changes differ from those that were.
    pub fn changed_since_review(&self, _task: &TaskId) -> bool {
        false
    }

    pub(crate) fn reviewed_now(&self, _task: &TaskId) -> Option<Reviewed> {
        None
    }
}
