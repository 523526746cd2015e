//! A task: a branch, its worktree and the sessions there.

use serde::{Deserialize, Serialize};

use super::{Branch, RefName, RepoId, Repository, Worktree, WorktreeId};

/// Names a task as it is now. Nothing stored hangs on it, since Git reuses both kinds of name.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[non_exhaustive]
pub enum TaskId {
    Worktree(WorktreeId),
    /// A branch that no worktree has checked out.
    Branch(RepoId, RefName),
}

impl TaskId {
    pub fn repo(&self) -> RepoId {
        match self {
            Self::Worktree(id) => id.repo,
            Self::Branch(repo, _) => *repo,
        }
    }

    pub fn worktree(&self) -> Option<&WorktreeId> {
        match self {
            Self::Worktree(id) => Some(id),
            Self::Branch(..) => None,
        }
    }
}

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
