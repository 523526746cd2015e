//! Reads the status of one worktree's files.

use std::path::PathBuf;
use std::sync::Arc;

use super::Refs;
use crate::derive::WatchedFolders;
use crate::error::{JobError, JobResult};
use crate::git::status::WorkingTree;
use crate::git::{LfsMemo, read_status};
use crate::model::{Checkout, Fact, FileStamp, Location, WorktreeId};
use crate::monitor::job::{
    About, ApplyContext, Budget, Job, JobClass, JobFacts, OnError, Poll, RunContext, Urgency,
    set_if_changed,
};

/// The job that reads one worktree's status.
pub(in crate::monitor) struct Files(pub WorktreeId);

/// The inputs of a worktree's status, other than its working files.
#[derive(Clone, PartialEq)]
pub(in crate::monitor) struct Input {
    location: Location,
    checkout: Checkout,
    nested: Vec<PathBuf>,
    index: FileStamp,
    rules: u64,
}

impl Job for Files {
    type Input = Input;
    type Memory = LfsMemo;
    type Output = WorkingTree;

    const CLASS: JobClass = JobClass::Git;
    const ON_ERROR: OnError = OnError::InResult;
    const HOLDS_SNAPSHOT: bool = true;

    fn about(&self) -> About {
        About::Worktree(self.0.clone())
    }

    fn input(&self, known: &JobFacts) -> Option<Input> {
        let repo = known.facts.repositories.get(&self.0.repo)?;
        let layout = repo.layout.ready()?;
        let checkout = known.facts.checkout(&self.0).filter(|one| one.is_readable())?.clone();
        Some(Input {
            location: known.facts.registration(self.0.repo)?.location.clone(),
            nested: repo.nested_in(&checkout),
            index: layout.index_stamps.get(&self.0).copied().flatten(),
            rules: layout.rules_stamp,
            checkout,
        })
    }

    fn poll(&self, JobFacts { facts, .. }: &JobFacts) -> Poll {
        Poll::Within(if facts.is_watched(&self.0) {
            Budget::Watched
        } else if facts.busy.contains(&self.0) {
            Budget::Busy
        } else {
            Budget::Unwatched
        })
    }

    fn read(&self, input: &Input, lfs: &mut LfsMemo, run: &RunContext) -> JobResult<WorkingTree> {
        read_status(&input.location, &input.checkout, &input.nested, lfs, &run.interrupt)
    }

    fn apply(&self, outcome: JobResult<WorkingTree>, context: &mut ApplyContext) {
        let listed_head = context.facts.checkout(&self.0).map(|checkout| checkout.head.clone());
        let Some(worktree) = context.facts.worktree_mut(&self.0) else { return };
        context.has_changed = set_if_changed(&mut worktree.is_dirty, context.is_superseded);
        // An error, or another `HEAD` than the listed one, can mean that the list of worktrees is
        // out of date.
        let is_list_unreliable = match outcome {
            Ok(WorkingTree { status, uncommitted, folders }) => {
                let is_elsewhere = listed_head.is_some_and(|head| head != status.head);
                let watched_folders = WatchedFolders {
                    folders,
                    ignored: status.ignored.iter().map(PathBuf::from).collect(),
                };
                worktree.read_at = context.now;
                let has_new_status =
                    set_if_changed(&mut worktree.status, Fact::Ready(Arc::new(status)));
                context.has_changed |=
                    set_if_changed(&mut worktree.watched_folders, Some(Arc::new(watched_folders)))
                        || has_new_status;
                context.has_changed |=
                    set_if_changed(&mut worktree.uncommitted, Some(Arc::new(uncommitted)));
                has_new_status && is_elsewhere
            }
            Err(JobError(cause)) if worktree.status.error() == Some(&cause) => false,
            Err(JobError(cause)) => {
                log::warn!("{:?}: {cause}", self.key());
                worktree.status.fail(cause, worktree.read_at);
                context.has_changed = true;
                true
            }
        };
        if is_list_unreliable {
            context.want(&Refs(self.0.repo), Urgency::Needed);
        }
    }
}
