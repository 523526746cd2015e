//! Whether worktrees can be removed now, judged from reads that began after the asking.

use std::sync::Arc;

use strum::VariantArray;

use crate::Error;
use crate::model::{Provider, Repository, TaskId};
use crate::monitor::Question;
use crate::monitor::job::{Job, Key, Known, Tools};
use crate::monitor::jobs::{Files, Folders, Holdings, Refs, Sessions};
use crate::monitor::question::Ask;

impl Question<Vec<Arc<Repository>>> {
    /// The repositories of these tasks, once their worktrees, branches and agents have been read again.
    pub fn removals_of(tasks: Vec<TaskId>) -> Self {
        Self::new(Removals(tasks))
    }
}

struct Removals(Vec<TaskId>);

impl Ask for Removals {
    type Input = Vec<Arc<Repository>>;
    type Memory = ();
    type Answer = Vec<Arc<Repository>>;

    fn rereads(&self) -> Vec<Key> {
        let refs = self.0.iter().map(|task| Refs(task.repo()).key());
        let worktrees = self.0.iter().filter_map(TaskId::worktree);
        let own = worktrees.flat_map(|id| [Files(id.clone()).key(), Holdings(id.clone()).key()]);
        let agents = Provider::VARIANTS.iter().map(|provider| Sessions(*provider).key());
        refs.chain(own).chain(agents).chain([Folders.key()]).collect()
    }

    fn input(&self, Known { snapshot, .. }: &Known) -> Option<Self::Input> {
        let is_ready = self
            .0
            .iter()
            .all(|task| snapshot.repository(task.repo()).is_none_or(|repo| is_judged(repo, task)));
        let repositories = snapshot.repositories.iter();
        let asked = repositories.filter(|repo| self.0.iter().any(|task| task.repo() == repo.id));
        is_ready.then(|| asked.cloned().collect())
    }

    fn answer(&self, input: &Self::Input, (): &mut (), _: &Tools) -> Result<Self::Answer, Error> {
        Ok(input.clone())
    }
}

/// What is gone, or has no base to be judged against, has no verdict to wait for.
fn is_judged(repo: &Repository, task: &TaskId) -> bool {
    let has_base = repo.refs.ready().is_some_and(|refs| refs.base().is_some());
    let branch = repo.task_branch(task).filter(|branch| has_base && branch.name.is_local());
    repo.task_worktree(task).is_none_or(|worktree| worktree.removal.is_some())
        && branch.is_none_or(|branch| repo.merge(branch).is_some_and(|one| !one.is_refreshing()))
}
