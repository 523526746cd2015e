//! Lists the subjects of a task's commits and the paths that they change, for searching. No file
//! content is read.

use std::sync::atomic::AtomicBool;

use super::changes::read_task_commits;
use super::patch::Patch;
use super::stacks::{StackMemo, StackRequest, read_start};
use super::{display_path, object_id, open};
use crate::error::JobResult;
use crate::model::{CommitId, TaskRef};

/// The searchable text of a task's commits.
#[derive(Debug, Default)]
pub(crate) struct Outline {
    pub subjects: Vec<String>,
    pub paths: Vec<String>,
}

pub(crate) fn read_outline(
    request: &StackRequest,
    task_ref: &TaskRef,
    tip: &CommitId,
    memo: &mut StackMemo,
    interrupt: &AtomicBool,
) -> JobResult<Outline> {
    let start = read_start(request, task_ref, Some(tip), None, memo, interrupt)?;
    if start.commit == start.head {
        return Ok(Outline::default());
    }
    let is_base = task_ref.branch().is_some_and(|branch| request.refs.is_base(branch));
    let bases = request.refs.bases.iter().filter(|_| !is_base);
    let bases: Vec<_> = bases.map(|(_, tip)| tip.clone()).collect();
    let commits = read_task_commits(&request.location, &start, &bases, interrupt)?;
    let (repo, from) = (open::open_registered(&request.location)?, start.commit.as_ref());
    let patch = Patch::between(&repo, from.map(object_id).transpose()?, object_id(tip)?)?;
    Ok(Outline {
        subjects: commits.into_iter().map(|listed| listed.commit.subject).collect(),
        paths: patch.0.iter().map(|change| display_path(change.path.as_ref())).collect(),
    })
}
