//! The input that all queries about a task's files share.
//!
//! It uses the worktree's status and start if the monitor has them. Otherwise the query reads them
//! itself, so that a subcommand need not wait for the other worktrees.

use std::path::PathBuf;
use std::sync::Arc;

use crate::Error;
use crate::error::JobResult;
use crate::git::changes::ChangeSource;
use crate::git::stacks::{StackMemo, StackRequest, read_start};
use crate::git::status::Uncommitted;
use crate::git::{LfsMemo, read_status};
use crate::model::{Checkout, CommitId, Fact, Marks, Start, TaskId, TaskRef};
use crate::monitor::job::{JobFacts, RunContext};

/// Where a task's files are, as far as the monitor knows.
#[derive(Clone, PartialEq)]
pub(in crate::monitor) struct TaskSource {
    pub stacks: StackRequest,
    task_ref: TaskRef,
    end: End,
    start: Option<Start>,
    marks: Option<Arc<Marks>>,
    rules_stamp: u64,
}

/// The new side of a task's changes, which its start is compared with: a tip or a worktree.
#[derive(Clone, PartialEq)]
enum End {
    Tip(CommitId),
    Worktree(Checkout, Arc<Uncommitted>),
    /// A worktree whose status is not known yet, with the folders of the worktrees inside it.
    UnreadWorktree(Checkout, Vec<PathBuf>),
}

impl TaskSource {
    /// Finds where a task's files are. Returns none until the repository has been read, and an
    /// error if the task is gone or unreadable.
    pub fn of(task: &TaskId, JobFacts { facts, .. }: &JobFacts) -> Option<Result<Self, Error>> {
        let refusal = |cause: &str| Some(Err(Error::Refused(cause.to_owned())));
        let Some(repo) = facts.repositories.get(&task.repo()) else {
            return refusal("The repository is no longer observed.");
        };
        let layout = match &repo.layout {
            Fact::Pending => return None,
            Fact::Failed { error, .. } => return refusal(error),
            Fact::Ready(layout) => layout,
        };
        let end = match task {
            TaskId::Branch(_, name) => match layout.refs.branch(name) {
                Some(branch) => End::Tip(branch.tip.clone()),
                None => return refusal("The branch is gone."),
            },
            TaskId::Worktree(id) => {
                let Some(checkout) = facts.checkout(id) else {
                    return refusal("The worktree is gone.");
                };
                if let Some(error) = repo.status(checkout).error() {
                    return refusal(error);
                }
                match facts.worktree(id).and_then(|known| known.uncommitted.clone()) {
                    Some(uncommitted) => End::Worktree(checkout.clone(), uncommitted),
                    None => End::UnreadWorktree(checkout.clone(), repo.nested_in(checkout)),
                }
            }
        };
        let start = || repo.stacks.as_ref()?.starts.get(task.worktree()?)?.clone().ok();
        Some(Ok(Self {
            stacks: facts.stack_request(task.repo())?,
            task_ref: repo.task_ref(task)?,
            end,
            start: start(),
            marks: facts.marks(task).cloned(),
            rules_stamp: layout.rules_stamp ^ facts.rescans,
        }))
    }

    /// Returns the source from which the task's changes are read. The worktree's status and the
    /// task's start are read here if the monitor does not have them yet.
    pub fn read(&self, memo: &mut StackMemo, run: &RunContext) -> JobResult<ChangeSource> {
        let (location, interrupt) = (&self.stacks.location, &run.interrupt);
        let (head, worktree) = match self.end.clone() {
            End::Tip(tip) => (Some(tip), None),
            End::Worktree(checkout, files) => (files.head.clone(), Some((checkout, files))),
            End::UnreadWorktree(checkout, nested) => {
                let read =
                    read_status(location, &checkout, &nested, &LfsMemo::default(), interrupt)?;
                (read.status.head, Some((checkout, Arc::new(read.uncommitted))))
            }
        };
        let merging = worktree.as_ref().and_then(|(checkout, _)| checkout.merging.as_ref());
        let is_current =
            |start: &Start| start.head == head && start.is_merging == merging.is_some();
        let start = match self.start.clone().filter(is_current) {
            Some(start) => start,
            None => {
                read_start(&self.stacks, &self.task_ref, head.as_ref(), merging, memo, interrupt)?
            }
        };
        Ok(ChangeSource {
            location: location.clone(),
            worktree,
            start,
            marks: self.marks.clone(),
            rules_stamp: self.rules_stamp,
            objects: self.stacks.objects,
        })
    }

    /// The tips of the copies of the base, whose commits do not count as the task's. The list is
    /// empty if the task is the base itself, because its unpushed commits are then its work.
    pub fn other_bases(&self) -> Vec<CommitId> {
        let refs = &self.stacks.refs;
        let is_base = self.task_ref.branch().is_some_and(|branch| refs.is_base(branch));
        refs.bases.iter().filter(|_| !is_base).map(|(_, tip)| tip.clone()).collect()
    }
}
