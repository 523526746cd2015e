//! A cache of the commit subjects and changed paths that searches have read from Git. Each
//! keystroke starts a new search, so the cache is shared by all searches.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError};

use crate::git::Outline;
use crate::model::{CommitId, RefName, TaskId};

/// The task's tip and the bases for which its outline, meaning its commit subjects and changed
/// paths, was read.
pub(crate) type OutlineKey = (CommitId, Vec<(RefName, CommitId)>);

type ByTask = HashMap<TaskId, (OutlineKey, Arc<Outline>)>;

/// A cache of each task's outline, meaning its commit subjects and changed paths. Clones share one
/// cache, and compare equal whatever it holds.
#[derive(Clone, Debug, Default)]
pub(crate) struct Outlines(Arc<Mutex<ByTask>>);

impl PartialEq for Outlines {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

impl Outlines {
    /// The task's cached commit subjects and changed paths, and whether they were read for this key
    /// and so are current.
    pub fn get(&self, task: &TaskId, outline_key: &OutlineKey) -> Option<(Arc<Outline>, bool)> {
        self.with(|all| all.get(task).map(|(own, outline)| (outline.clone(), own == outline_key)))
    }

    pub fn put(&self, task: TaskId, outline_key: OutlineKey, outline: Outline) {
        self.with(|all| all.insert(task, (outline_key, Arc::new(outline))));
    }

    pub fn keep_only(&self, exists: impl Fn(&TaskId) -> bool) {
        self.with(|all| all.retain(|task, _| exists(task)));
    }

    fn with<T>(&self, work: impl FnOnce(&mut ByTask) -> T) -> T {
        work(&mut self.0.lock().unwrap_or_else(PoisonError::into_inner))
    }
}
