//! Which of a repository's worktrees and branches can be deleted.

use crate::model::{Branch, MergeState, RemovalVerdict, Repository, TaskId, Worktree};

impl Repository {
    /// Worktrees first. One that is being judged again stays, so that its row does not blink.
    pub fn removable_tasks(&self) -> Vec<TaskId> {
        let is_spent =
            |task: &TaskId| self.task_merge(task).is_some_and(|it| it.state.is_removable());
        let mut tasks = Vec::new();
        for Worktree { checkout, removal, .. } in &self.worktrees {
            let task = TaskId::Worktree(checkout.id.clone());
            match removal {
                Some(removal) if removal.verdict != RemovalVerdict::Keep => tasks.push(task),
                None if !checkout.id.is_main() && is_spent(&task) => tasks.push(task),
                Some(_) | None => {}
            }
        }
        let spent = self.branches().iter().filter(|branch| {
            self.merge(branch).is_some_and(|merge| merge.state.is_removable())
                && self.checkout_of(branch).is_none()
        });
        tasks.extend(spent.map(|branch| TaskId::Branch(self.id, branch.name.clone())));
        tasks
    }

    /// Whether repobs may choose the task for removal by itself: it has landed, and its branch
    /// is not one that a team keeps.
    pub fn is_finished(&self, task: &TaskId) -> bool {
        self.task_merge(task).is_some_and(|merge| merge.state == MergeState::Merged)
            && !self.task_branch(task).is_some_and(|branch| branch.is_long_lived)
    }

    /// A worktree that has the branch checked out, in any letter case. Git itself compares exactly,
    /// even where both spellings are one file.
    pub(crate) fn checkout_of(&self, branch: &Branch) -> Option<&Worktree> {
        self.worktrees.iter().find(|worktree| {
            worktree.checkout.home_branch().is_some_and(|own| own.eq_ignoring_case(&branch.name))
        })
    }
}
