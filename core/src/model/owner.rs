//! Whose notes are whose: of a session, a task, a repository, or a task that is gone.

use std::collections::BTreeMap;
use std::sync::Arc;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{
    Annotation, Baseline, Change, Checkout, Comment, CommitId, Edit, Home, Label, Lineage,
    Notebook, NotebookId, RepoId, Repository, SessionId, Snapshot, TaskId, TaskKey,
};

/// Anything that can have notes.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Owner {
    Session(SessionId),
    Task(TaskId),
    Repository(RepoId),
    Former(RepoId, FormerId),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[non_exhaustive]
pub struct FormerId(pub(crate) NotebookId);

impl std::fmt::Display for FormerId {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(f, "former:{}", self.0.0)
    }
}

/// What was written about a branch or detached worktree that has been deleted.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct FormerNotes {
    pub id: FormerId,
    pub name: String,
    pub annotation: Arc<Annotation>,
    pub comments: Arc<[Comment]>,
    /// When repobs first missed it.
    pub ended_at: Option<Timestamp>,
    pub(crate) label: Label,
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

/// A repository's notebooks, sorted by the tasks that it has now.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Shelf {
    pub current: BTreeMap<Home, Arc<Notebook>>,
    /// The latest first.
    pub former: Vec<FormerNotes>,
    pub lineages: Arc<BTreeMap<Home, Arc<Lineage>>>,
}

impl Shelf {
    /// `checkouts` gives a detached worktree its name.
    pub fn key<'a>(
        &self,
        repo: RepoId,
        home: Home,
        checkouts: impl IntoIterator<Item = &'a Checkout>,
    ) -> TaskKey {
        let name = match &home {
            Home::Repository => String::new(),
            Home::Branch(name) => name.short().to_owned(),
            Home::Detached(_) => {
                let own = checkouts.into_iter().find(|one| Home::detached(&one.id) == home);
                own.map(|checkout| checkout.name.clone()).unwrap_or_default()
            }
        };
        let lineage = self.lineages.get(&home).cloned().unwrap_or_default();
        TaskKey {
            repo,
            notebook: self.current.get(&home).map(|notebook| notebook.id),
            label: Arc::new(Label::of(home, name, &lineage)),
            lineage: Some(lineage),
        }
    }
}

impl Repository {
    /// The notes on the repository itself.
    pub fn annotation(&self) -> &Arc<Annotation> {
        self.annotation_at(&Home::Repository)
    }

    /// None if there is no such task.
    pub fn task_annotation(&self, task: &TaskId) -> Option<&Arc<Annotation>> {
        Some(self.annotation_at(&self.home(task)?))
    }

    /// The tasks that have notes, marks or comments.
    pub fn noted_tasks(&self) -> impl Iterator<Item = TaskId> {
        self.shelf.current.keys().filter_map(|home| self.task_at(home))
    }

    /// The latest first.
    pub fn former_notes(&self) -> &[FormerNotes] {
        &self.shelf.former
    }

    /// Oldest first.
    pub fn comments(&self, task: &TaskId) -> &[Comment] {
        let notebook = self.home(task).and_then(|home| self.shelf.current.get(&home));
        notebook.map_or(&[], |notebook| &notebook.comments)
    }

    /// Adds the comment, or rewords it. It also brings back one that was deleted.
    pub fn save_comment(&self, task: &TaskId, comment: &Comment) -> Option<Edit> {
        Some(Edit::SaveComment(self.task_key(task)?, comment.clone()))
    }

    pub(crate) fn task_key(&self, task: &TaskId) -> Option<TaskKey> {
        Some(self.key_at(self.home(task)?))
    }

    pub(crate) fn task_at(&self, home: &Home) -> Option<TaskId> {
        match home {
            Home::Repository => None,
            Home::Branch(name) => Some(self.task_of(name)),
            Home::Detached(_) => {
                let own = self.worktrees.iter().find(|one| Home::of(&one.checkout) == *home)?;
                Some(TaskId::Worktree(own.checkout.id.clone()))
            }
        }
    }

    pub(crate) fn home(&self, task: &TaskId) -> Option<Home> {
        match task {
            TaskId::Worktree(id) => Some(Home::of(&self.worktree(id)?.checkout)),
            TaskId::Branch(..) => Some(Home::Branch(self.task_branch(task)?.name.clone())),
        }
    }

    fn annotation_at(&self, home: &Home) -> &Arc<Annotation> {
        self.shelf.current.get(home).map_or(Annotation::blank(), |notebook| &notebook.annotation)
    }

    fn key_at(&self, home: Home) -> TaskKey {
        let mut key = self.shelf.key(self.id, home, self.worktrees.iter().map(|it| &it.checkout));
        if key.label.home == Home::Repository {
            Arc::make_mut(&mut key.label).name = self.registration.name();
        }
        key
    }

    fn former(&self, id: FormerId) -> Option<&FormerNotes> {
        self.shelf.former.iter().find(|former| former.id == id)
    }

    fn task_target(&self, task: &TaskId) -> Option<TaskTarget> {
        let head = match self.task_worktree(task) {
            Some(worktree) => worktree.checkout.head.clone(),
            None => self.task_branch(task).map(|branch| branch.tip.clone()),
        };
        let changes = self.baseline(task);
        Some(TaskTarget { key: self.task_key(task)?, head, changes })
    }
}

impl Snapshot {
    /// Blank where nothing is written, and none if there is no such owner.
    pub fn annotation(&self, owner: &Owner) -> Option<&Arc<Annotation>> {
        match owner {
            Owner::Session(id) => Some(&self.session(id)?.annotation),
            Owner::Task(task) => self.repository(task.repo())?.task_annotation(task),
            Owner::Repository(id) => Some(self.repository(*id)?.annotation()),
            Owner::Former(repo, id) => Some(&self.repository(*repo)?.former(*id)?.annotation),
        }
    }

    /// None if there is no such owner.
    pub fn annotate(&self, owner: &Owner, change: Change) -> Option<Edit> {
        let plain = |key| TaskTarget { key, head: None, changes: None };
        let target = match owner {
            Owner::Session(id) => {
                return Some(Edit::Annotate(self.target(self.session(id)?), change));
            }
            Owner::Task(task) => self.repository(task.repo())?.task_target(task)?,
            Owner::Repository(id) => plain(self.repository(*id)?.key_at(Home::Repository)),
            Owner::Former(repo, id) => {
                let label = self.repository(*repo)?.former(*id)?.label.clone().into();
                plain(TaskKey { repo: *repo, notebook: Some(id.0), label, lineage: None })
            }
        };
        Some(Edit::AnnotateTask(target, change))
    }
}
