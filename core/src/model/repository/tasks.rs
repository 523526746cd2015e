//! Finds a task's branch, worktree and name.

use crate::model::{Branch, RefName, Repository, TaskId, Worktree};

impl Repository {
    /// The branch's first worktree, or else the branch alone.
    pub fn task_of(&self, branch: &RefName) -> TaskId {
        let mut checkouts = self.worktrees.iter().map(|worktree| &worktree.checkout);
        match checkouts.find(|checkout| checkout.home_branch() == Some(branch)) {
            Some(checkout) => TaskId::Worktree(checkout.id.clone()),
            None => TaskId::Branch(self.id, branch.clone()),
        }
    }

    pub fn task_worktree(&self, task: &TaskId) -> Option<&Worktree> {
        self.worktree(task.worktree()?)
    }

    /// None for a detached worktree, and for a branch with no commit yet.
    pub fn task_branch(&self, task: &TaskId) -> Option<&Branch> {
        match task {
            TaskId::Worktree(id) => self.branch_of(self.worktree(id)?),
            TaskId::Branch(_, name) => self.refs.last_known()?.branch(name),
        }
    }

    /// Its alias, or else its branch's short name or the folder of a detached worktree.
    pub fn task_name<'a>(&'a self, task: &'a TaskId) -> &'a str {
        let checkout = self.task_worktree(task).map(|worktree| &worktree.checkout);
        let branch = match task {
            TaskId::Worktree(_) => checkout.and_then(|checkout| checkout.home_branch()),
            TaskId::Branch(_, name) => Some(name),
        };
        let alias = branch.and_then(|name| self.registration.branch_aliases.get(name));
        let alias = alias.or_else(|| self.task_annotation(task)?.alias.as_ref());
        match (alias, branch) {
            (Some(alias), _) => alias,
            (None, Some(name)) => name.short(),
            (None, None) => checkout.map_or("", |checkout| &checkout.name),
        }
    }
}
