//! Reads the base branch's latest commits.

use std::sync::atomic::AtomicBool;

use super::{History, summary};
use crate::error::{JobError, JobResult};
use crate::git::{object_id, object_ids, open};
use crate::model::{BaseHistory, CommitId, Location, RefName};

const LATEST_COMMITS: usize = 20;

/// Reads the history of the base. `bases` are its local and remote branches, and the one with the
/// newest tip is read, or the first of those if several are equally new.
pub(crate) fn read_base_history(
    location: &Location,
    bases: &[(RefName, CommitId)],
    interrupt: &AtomicBool,
) -> JobResult<BaseHistory> {
    if bases.is_empty() {
        return Ok(BaseHistory::default());
    }
    let repo = open::open_registered(location)?;
    let tips = object_ids(bases.iter().map(|(_, tip)| tip))?;
    let readable = tips.into_iter().rev().filter_map(|tip| summary(&repo, tip).ok());
    let Some(newest) = readable.max_by_key(|commit| commit.at) else {
        return Err(JobError::new("There is no base that can be read."));
    };
    let mut history = History::new(&repo, interrupt);
    let latest = history.newest_first(object_id(&newest.id)?).take(LATEST_COMMITS);
    Ok(BaseHistory { latest: latest.filter_map(|commit| summary(&repo, commit.id).ok()).collect() })
}
