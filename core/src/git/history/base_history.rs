//! Reads the base branch's latest commits, and the times of its commits in the last twelve weeks.

use std::sync::atomic::{AtomicBool, Ordering};

use jiff::{SignedDuration, Timestamp};

use super::{History, summary};
use crate::error::{JobError, JobResult};
use crate::git::{object_id, object_ids, open};
use crate::model::{BaseHistory, CommitId, Location, RefName};

const SPAN: SignedDuration = SignedDuration::from_hours(24 * 85);
const COUNTED_COMMITS: usize = 50_000;
const LATEST_COMMITS: usize = 8;

/// Reads the history of the base. `bases` are its local and remote branches, and the one with the
/// newest tip is read, or the first of those if several are equally new.
pub(crate) fn read_base_history(
    location: &Location,
    bases: &[(RefName, CommitId)],
    now: Timestamp,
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
    let since = now.as_second() - SPAN.as_secs();
    let mut history = History::new(&repo, interrupt);
    let mut base_history = BaseHistory::default();
    for (index, commit) in
        history.newest_first(object_id(&newest.id)?).take(COUNTED_COMMITS).enumerate()
    {
        if interrupt.load(Ordering::Relaxed) {
            return Err(JobError::new("Reading the history took too long"));
        }
        if index < LATEST_COMMITS {
            base_history.latest.extend(summary(&repo, commit.id).ok());
        } else if commit.time < since {
            break;
        }
        if commit.time >= since {
            base_history.commit_times.extend(Timestamp::from_second(commit.time).ok());
        }
    }
    Ok(base_history)
}
