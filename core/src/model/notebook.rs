//! What the user wrote and marked about one task or repository, and how an edit finds it.

use std::collections::BTreeMap;
use std::fmt::{self, Display};
use std::hash::{BuildHasher, RandomState};
use std::sync::Arc;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{Annotation, Comment, Edit, Label, Lineage, MarkChange, RepoId};

/// What has been seen of each file, in hashes.
pub(crate) type Marks = BTreeMap<String, Arc<[u8]>>;

/// Drawn at random, so that it means the same in an export and on another machine.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub(crate) struct RandomId(pub i64);

impl RandomId {
    const DIGITS: usize = 12;

    pub fn new() -> Self {
        Self::from_hash(RandomState::new().hash_one(()))
    }

    /// Another id, which is the same whenever `text` is.
    pub fn derived(self, text: &str) -> Self {
        Self::from_hash(xxhash_rust::xxh3::xxh3_64_with_seed(
            text.as_bytes(),
            self.0.cast_unsigned(),
        ))
    }

    fn from_hash(hash: u64) -> Self {
        Self((hash >> (64 - 4 * Self::DIGITS)).cast_signed())
    }

    pub fn parse(text: &str) -> Option<Self> {
        let is_hex = text.len() == Self::DIGITS && text.bytes().all(|c| c.is_ascii_hexdigit());
        i64::from_str_radix(text, 16).ok().filter(|_| is_hex).map(Self)
    }
}

impl Display for RandomId {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{:01$x}", self.0, Self::DIGITS)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub(crate) struct NotebookId(pub RandomId);

impl Display for NotebookId {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "notebook:{}", self.0)
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Notebook {
    pub id: NotebookId,
    pub repo: RepoId,
    pub label: Label,
    pub labelled_at: Timestamp,
    pub annotation: Arc<Annotation>,
    /// Oldest first.
    pub comments: Arc<[Comment]>,
    /// Not loaded once the task has ended.
    pub marks: Arc<Marks>,
}

/// A task or repository as the writer saw it. It stays good when that is renamed or deleted.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct TaskKey {
    pub(crate) repo: RepoId,
    /// None if nothing had been written yet.
    pub(crate) notebook: Option<NotebookId>,
    pub(crate) label: Arc<Label>,
    /// None for former notes.
    pub(crate) lineage: Option<Arc<Lineage>>,
}

impl TaskKey {
    pub fn name(&self) -> &str {
        &self.label.name
    }

    pub(crate) fn is_same_task(&self, other: &Self) -> bool {
        match (self.notebook, other.notebook) {
            (Some(own), Some(others)) => own == others,
            _ => self.repo == other.repo && (self.bears(&other.label) || other.bears(&self.label)),
        }
    }

    pub(crate) fn bears(&self, label: &Label) -> bool {
        self.lineage.as_ref().is_some_and(|own| label.likeness(&self.label.home, own).is_some())
    }

    pub(crate) fn mark(self, changes: Vec<MarkChange>) -> Edit {
        Edit::Mark(self, changes)
    }
}
