//! Finds each branch's parent and each task's start. When the evidence is unclear, a branch gets no
//! parent and a task gets the earlier start, so that its diff shows too much rather than too
//! little.

mod finder;
mod origin;
mod parents;
mod shared;
mod start;

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

pub(crate) use finder::StackMemo;

use super::ObjectsStamp;
use super::trial::open_for_merging;
use crate::error::{JobError, JobResult};
use crate::model::{
    CommitId, Location, Merge, MergeState, RefName, Refs, Stacks, Start, TaskRef, WorktreeId,
};
use finder::StackFinder;

/// The input for finding parents and starts. The verdicts only save work: a missing one is worked
/// out when it is needed.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct StackRequest {
    pub location: Location,
    pub refs: Arc<Refs>,
    pub verdicts: Arc<BTreeMap<RefName, Arc<Merge>>>,
    pub heads: Vec<WorktreeHead>,
    pub landed_tips: Arc<[CommitId]>,
    /// The branch that the user chose to compare a task with.
    pub chosen: BTreeMap<TaskRef, RefName>,
    pub objects: ObjectsStamp,
}

/// The state of one worktree's HEAD, from which the start of its task is found.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct WorktreeHead {
    pub worktree: WorktreeId,
    pub task_ref: TaskRef,
    pub commit: Option<CommitId>,
    pub merging: Option<CommitId>,
    pub verdict: Option<Arc<Merge>>,
}

/// Finds the start of every worktree, and the parent of every branch that has a verdict.
pub(crate) fn read_stacks(
    request: &StackRequest,
    memo: &mut StackMemo,
    interrupt: &AtomicBool,
) -> JobResult<Stacks> {
    let repo = open_for_merging(&request.location)?.repo;
    let mut finder = StackFinder::new(&repo, request, memo, interrupt)?;
    let mut stacks = Stacks::default();
    for (name, merge) in request.verdicts.iter() {
        let Some(branch) = request.refs.branch(name) else { continue };
        if !merge.tip_state.may_hold_own_work() {
            continue;
        }
        let found = finder
            .parent(name, &branch.tip)
            .and_then(|parent| Ok((parent, finder.above_landed(branch)?)));
        let (parent, above) = match found {
            // Its verdict already says why its history cannot be read.
            Err(_) if merge.tip_state == MergeState::Unknown => continue,
            found => found?,
        };
        stacks.parents.extend(parent.map(|parent| (name.clone(), parent)));
        stacks.landed.extend(above.map(|above| (name.clone(), above)));
    }
    for head in &request.heads {
        let start = finder.start(&head.task_ref, head.commit.as_ref(), head.merging.as_ref());
        stacks.starts.insert(head.worktree.clone(), start.map_err(|JobError(cause)| cause));
    }
    Ok(stacks)
}

pub(crate) fn read_start(
    request: &StackRequest,
    task_ref: &TaskRef,
    head: Option<&CommitId>,
    merging: Option<&CommitId>,
    memo: &mut StackMemo,
    interrupt: &AtomicBool,
) -> JobResult<Start> {
    let repo = open_for_merging(&request.location)?.repo;
    StackFinder::new(&repo, request, memo, interrupt)?.start(task_ref, head, merging)
}
