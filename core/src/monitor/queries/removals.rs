//! The query for whether tasks can be deleted now. It is answered only from reads that began after
//! it was asked.

use std::sync::Arc;

use strum::VariantArray;

use super::ignored::IgnoredIn;
use crate::error::JobError;
use crate::model::{Provider, Removable, RemovalVerdict, Repository, TaskId, Unremovable};
use crate::monitor::Query;
use crate::monitor::job::{Job, JobFacts, Key, RunContext};
use crate::monitor::jobs::{AtRisk, Files, Folders, Merges, Processes, Refs, Sessions};
use crate::monitor::query::QuerySpec;
use crate::{Error, ignored};

impl Query<Vec<Result<Removable, Unremovable>>> {
    /// Asks whether each task can be deleted, and answers in the same order. A [`TaskId::Branch`]
    /// means the branch alone, which cannot be deleted while it is checked out.
    pub fn removals_of(tasks: Vec<TaskId>) -> Self {
        Self::new(Removals(tasks))
    }
}

/// The query for whether each of some tasks can be deleted now.
struct Removals(Vec<TaskId>);

impl QuerySpec for Removals {
    /// For each task, its repository and its ignored entries.
    type Input = Vec<(Option<Arc<Repository>>, Option<IgnoredIn>)>;
    type Memory = ();
    type Answer = Vec<Result<Removable, Unremovable>>;

    fn rereads(&self) -> Vec<Key> {
        let repos =
            self.0.iter().flat_map(|task| [Refs(task.repo()).key(), Merges(task.repo()).key()]);
        let worktrees = self.0.iter().filter_map(TaskId::worktree);
        let own = worktrees.flat_map(|id| [Files(id.clone()).key(), AtRisk(id.clone()).key()]);
        let agents = Provider::VARIANTS.iter().map(|provider| Sessions(*provider).key());
        repos.chain(own).chain(agents).chain([Folders.key(), Processes.key()]).collect()
    }

    fn input(&self, known: &JobFacts) -> Option<Self::Input> {
        let of_task = |task: &TaskId| {
            let repo = known.snapshot.repositories.iter().find(|repo| repo.id == task.repo());
            let ignored = task.worktree().and_then(|id| known.ignored_in(id));
            repo.is_none_or(|repo| is_judged(repo, task)).then(|| (repo.cloned(), ignored))
        };
        self.0.iter().map(of_task).collect()
    }

    fn answer(
        &self,
        input: &Self::Input,
        (): &mut (),
        run: &RunContext,
    ) -> Result<Self::Answer, Error> {
        let answers = self.0.iter().zip(input).map(|(task, (repo, ignored))| {
            let mut removable = judge(repo.as_ref().ok_or(Unremovable::Gone)?, task)?;
            if let Some(ignored) = ignored {
                let lost = ignored.entries().into_iter().filter(|entry| !entry.is_rebuildable);
                removable.losses = lost.map(|entry| entry.path).collect();
                if !removable.losses.is_empty() {
                    let digest = ignored::digest(&ignored.root, &removable.losses, &run.interrupt);
                    removable.loss_digest =
                        Some(digest.map_err(|JobError(cause)| Unremovable::Unknown(cause))?);
                }
            }
            Ok(removable)
        });
        Ok(answers.collect())
    }
}

/// Whether the task's verdicts are ready. A task that is gone, or has no base, has none to wait
/// for.
fn is_judged(repo: &Repository, task: &TaskId) -> bool {
    let Some(refs) = repo.refs.ready() else { return repo.refs.error().is_some() };
    let branch = repo.task_branch(task).filter(|it| refs.base().is_some() && it.name.is_local());
    repo.task_worktree(task).is_none_or(|worktree| worktree.removal.is_some())
        && branch.is_none_or(|branch| repo.merge(branch).is_some_and(|one| !one.is_refreshing()))
}

/// Decides whether a task can be deleted, leaving its ignored files to the caller.
fn judge(repo: &Repository, task: &TaskId) -> Result<Removable, Unremovable> {
    if let Some(cause) = repo.refs.error() {
        return Err(Unremovable::Unknown(cause.to_owned()));
    }
    let branch = repo.task_branch(task);
    let mut removable = Removable {
        repository: repo.registration.location.path.clone(),
        worktree: None,
        branch: branch.map(|branch| branch.name.clone()),
        commit: branch.map(|branch| branch.tip.clone()),
        losses: Vec::new(),
        loss_digest: None,
    };
    if task.worktree().is_some() {
        let worktree = repo.task_worktree(task).ok_or(Unremovable::Gone)?;
        let removal = worktree.removal.as_ref().ok_or(Unremovable::Gone)?;
        if removal.verdict == RemovalVerdict::Keep {
            return Err(Unremovable::Worktree(removal.clone()));
        }
        removable.worktree = Some(worktree.checkout.path.clone());
        removable.commit.clone_from(&worktree.checkout.head);
        return Ok(removable);
    }
    let branch = branch.ok_or(Unremovable::Gone)?;
    if let Some(worktree) = repo.checkout_of(branch) {
        return Err(Unremovable::CheckedOut(worktree.checkout.path.clone()));
    }
    match repo.merge(branch) {
        Some(merge) if merge.state.is_removable() => Ok(removable),
        Some(merge) => Err(Unremovable::Unmerged(merge.reason.clone())),
        None => Err(Unremovable::Unknown("It has no base to be judged against.".into())),
    }
}
