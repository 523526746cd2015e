//! Whose notes are whose: of a session, a task, a repository, or a task that is gone.

use std::collections::BTreeMap;
use std::sync::Arc;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::model::{
    Annotation, Checkout, Comment, FormerId, Home, Label, Lineage, RepoId, SessionId, TaskId,
    TaskKey, TaskNotes,
};

/// Anything that can have notes.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Owner {
    Session(SessionId),
    Task(TaskId),
    Repository(RepoId),
    Former(RepoId, FormerId),
}

/// What was written about a branch or detached worktree that has been deleted.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FormerNotes {
    pub id: FormerId,
    pub name: String,
    pub annotation: Arc<Annotation>,
    pub comments: Arc<[Comment]>,
    /// When repobs first missed it.
    pub ended_at: Option<Timestamp>,
    pub(crate) label: Label,
}

/// A repository's notebooks, sorted by the tasks that it has now.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct NotesIndex {
    pub current: BTreeMap<Home, Arc<TaskNotes>>,
    /// The latest first.
    pub former: Vec<FormerNotes>,
    pub lineages: Arc<BTreeMap<Home, Arc<Lineage>>>,
}

impl NotesIndex {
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
            notes: self.current.get(&home).map(|notes| notes.id),
            label: Arc::new(Label::of(home, name, &lineage)),
            lineage: Some(lineage),
        }
    }
}
