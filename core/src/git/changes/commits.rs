//! Lists the commits that a task has made since its start.

use std::sync::atomic::AtomicBool;

use super::optional_id;
use crate::error::JobResult;
use crate::git::history::{History, body, summary};
use crate::git::{object_ids, open};
use crate::model::{Changes, CommitId, Location, Start, TaskCommit};

/// Lists a task's commits, newest first. Commits that are reachable from `others` came in by a
/// merge, and are left out.
pub(crate) fn read_task_commits(
    location: &Location,
    start: &Start,
    others: &[CommitId],
    interrupt: &AtomicBool,
) -> JobResult<Vec<TaskCommit>> {
    let Some(head) = optional_id(&start.head)?.filter(|_| start.head != start.commit) else {
        return Ok(Vec::new());
    };
    let repo = open::open_registered(location)?;
    let mut history = History::new(&repo, interrupt);
    let mut own = match &start.commit {
        Some(commit) => history.sides(head, &object_ids(others.iter().chain([commit]))?)?.left,
        None => history.newest_first(head).take(Changes::LISTED_COMMITS).collect(),
    };
    own.truncate(Changes::LISTED_COMMITS);
    let with_body =
        |id| Ok(TaskCommit { commit: summary(&repo, id)?, body: body(&repo, id)?.into() });
    own.iter().map(|node| with_body(node.id)).collect()
}
