//! Whom a change is for, as the writer saw them.

use std::sync::Arc;

use crate::model::{Baseline, CommitId, LastKnown, SessionId, TaskKey};

/// The session that a change is for, as the writer saw it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Target {
    pub id: SessionId,
    pub(crate) last_known: LastKnown,
    pub(crate) head: Option<CommitId>,
    pub(crate) changes: Option<Arc<Baseline>>,
}

/// The task or repository that a change is for, as the writer saw it.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct TaskTarget {
    pub(crate) key: TaskKey,
    pub(crate) head: Option<CommitId>,
    pub(crate) changes: Option<Arc<Baseline>>,
}

impl TaskTarget {
    pub fn name(&self) -> &str {
        self.key.name()
    }
}
