//! The owners of notes: a session, a task, a repository, or a task that has been deleted.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::model::{
    Annotation, Baseline, Checkout, Comment, CommitId, FormerId, RepoId, SessionId, TaskId,
    TaskIdentity, TaskKey, TaskNotes, TaskRef, TaskReflog,
};

/// Anything that can have notes.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Owner {
    Session(SessionId),
    Task(TaskId),
    Repository(RepoId),
    Former(RepoId, FormerId),
}

/// The notes of a branch or detached worktree that has been deleted.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FormerNotes {
    pub id: FormerId,
    pub name: String,
    pub annotation: Arc<Annotation>,
    pub comments: Arc<[Comment]>,
    /// When repobs first found that the branch or worktree was gone.
    pub ended_at: Option<Timestamp>,
    pub(crate) identity: TaskIdentity,
}

/// A repository's stored notes, matched with the tasks that it has now.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct NotesIndex {
    pub current: BTreeMap<TaskRef, Arc<TaskNotes>>,
    /// The notes of deleted tasks, the latest first.
    pub former: Vec<FormerNotes>,
    pub task_reflogs: Arc<BTreeMap<TaskRef, Arc<TaskReflog>>>,
}

impl NotesIndex {
    /// The key with which an edit finds a task's notes. `checkouts` supplies the name of a detached
    /// worktree.
    pub fn key<'a>(
        &self,
        repo: RepoId,
        task_ref: TaskRef,
        checkouts: impl IntoIterator<Item = &'a Checkout>,
    ) -> TaskKey {
        let name = match &task_ref {
            TaskRef::Repository => String::new(),
            TaskRef::Branch(name) => name.short().to_owned(),
            TaskRef::Detached(_) => {
                let own = checkouts.into_iter().find(|one| TaskRef::detached(&one.id) == task_ref);
                own.map(|checkout| checkout.name.clone()).unwrap_or_default()
            }
        };
        let reflog = self.task_reflogs.get(&task_ref).cloned().unwrap_or_default();
        TaskKey {
            repo,
            notes: self.current.get(&task_ref).map(|notes| notes.id),
            identity: Arc::new(TaskIdentity::of(task_ref, name, &reflog)),
            reflog: Some(reflog),
        }
    }
}

/// The owner of the notes that an edit changes, with its commit and changes as the user saw them. A
/// review covers exactly those.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Target {
    pub(crate) owner: TargetOwner,
    pub(crate) head: Option<CommitId>,
    pub(crate) changes: Option<Arc<Baseline>>,
}

/// The session, task or repository whose notes an edit changes, in the form by which the store
/// finds those notes.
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

/// A session's title, folder and last activity, stored with its notes so that they stay
/// recognisable after its log is deleted.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct LastKnown {
    pub title: String,
    pub cwd: Option<PathBuf>,
    pub activity_at: Option<Timestamp>,
}

impl LastKnown {
    /// Fills in from `earlier` whatever is no longer known. The generic title of an untitled
    /// session counts as unknown.
    pub fn or(self, earlier: Self, id: &SessionId) -> Self {
        let has_title = !self.title.is_empty() && self.title != id.plain_title();
        Self {
            title: if has_title || earlier.title.is_empty() { self.title } else { earlier.title },
            cwd: self.cwd.or(earlier.cwd),
            activity_at: self.activity_at.or(earlier.activity_at),
        }
    }
}
