//! What searches have read from Git. Each keystroke asks anew, so it is kept between them.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError};

use crate::git::Outline;
use crate::model::{CommitId, RefName, TaskId};

/// A task's tip, and the bases that it was measured from.
pub(crate) type Extent = (CommitId, Vec<(RefName, CommitId)>);

type ByTask = HashMap<TaskId, (Extent, Arc<Outline>)>;

/// Its clones share their content, and are equal whatever that is.
#[derive(Clone, Debug, Default)]
pub(crate) struct Outlines(Arc<Mutex<ByTask>>);

impl PartialEq for Outlines {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

impl Outlines {
    /// The last one read, and whether it is still for this extent.
    pub fn get(&self, task: &TaskId, extent: &Extent) -> Option<(Arc<Outline>, bool)> {
        self.with(|all| all.get(task).map(|(own, outline)| (outline.clone(), own == extent)))
    }

    pub fn put(&self, task: TaskId, extent: Extent, outline: Outline) {
        self.with(|all| all.insert(task, (extent, Arc::new(outline))));
    }

    pub fn keep_only(&self, exists: impl Fn(&TaskId) -> bool) {
        self.with(|all| all.retain(|task, _| exists(task)));
    }

    fn with<T>(&self, work: impl FnOnce(&mut ByTask) -> T) -> T {
        work(&mut self.0.lock().unwrap_or_else(PoisonError::into_inner))
    }
}
