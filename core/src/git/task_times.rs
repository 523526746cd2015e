//! Finds from the reflogs when a worktree was being used for its present task.

use std::ops::Range;

use jiff::{SignedDuration, Timestamp};

use super::ref_store::RefStore;
use super::reflog::{Action, BranchLogs};
use super::{branch_name, commit_id, open, ref_name};
use crate::error::JobResult;
use crate::model::{Checkout, CommitId, Location, Refs};

/// How long before a checkout an edit still counts for the new branch, since uncommitted edits are
/// carried over.
const CARRIED_OVER: SignedDuration = SignedDuration::from_hours(24);

/// The periods of time in which work in a worktree belonged to its present task.
pub(crate) struct TaskTimes {
    periods: Vec<Range<Timestamp>>,
    /// When the commit that is now the task's start was made, if it was made on this task. Edits
    /// from before that time have landed.
    landed_at: Option<Timestamp>,
    /// The time of the main worktree's first reflog entry. It is set only if the task has been
    /// checked out there ever since, and edits from before that time then count as the task's too.
    first_at: Option<Timestamp>,
}

impl TaskTimes {
    pub fn contains(&self, at: Timestamp) -> bool {
        self.first_at.is_some_and(|first| at < first)
            || self.periods.iter().any(|period| period.contains(&at))
    }

    /// Whether the task had begun by this time.
    pub fn begins_by(&self, at: Timestamp) -> bool {
        self.first_at.is_some() || self.periods.iter().any(|period| period.start <= at)
    }

    /// Whether an edit at this time belonged to the task, and was made after its last work landed.
    pub fn contains_unlanded(&self, at: Timestamp) -> bool {
        self.landed_at <= Some(at) && self.periods.iter().any(|period| period.contains(&at))
    }
}

pub(crate) fn read_task_times(
    location: &Location,
    checkout: &Checkout,
    refs: &Refs,
    start: Option<&CommitId>,
) -> JobResult<TaskTimes> {
    let repo = open::open_checkout(location, checkout)?.repo;
    let store = RefStore::of(&repo);
    let head_log = store.head_log(repo.git_dir())?;
    let own_log = match checkout.home_branch() {
        Some(branch) => BranchLogs::new(&store, refs).of_task(branch)?,
        None => head_log.clone(),
    };
    let former_names: Vec<_> = (own_log.iter())
        .filter_map(|entry| match entry.action() {
            Action::Rename(name) => Some(ref_name(name)),
            _ => None,
        })
        .collect();
    let is_own = |name: &[u8]| {
        let name = branch_name(name);
        checkout.home_branch() == Some(&name) || former_names.contains(&name)
    };
    let born_at = own_log.first().filter(|_| !refs.is_bare).map(|first| first.at);
    // If the task's start is one of its own commits, the edits made before that commit have landed.
    let landed = (own_log.iter())
        .chain(head_log.iter().filter(|entry| Some(entry.at) <= born_at))
        .find(|entry| entry.makes_commit() && Some(&commit_id(entry.new)) == start);

    // Go from the newest entry back, because a checkout entry reliably names only the branch that
    // it left.
    let (mut times, mut end) = (Vec::new(), Some(Timestamp::MAX));
    let mut began_detached = false;
    for (index, entry) in head_log.iter().enumerate().rev() {
        let Action::Checkout { from, .. } = entry.action() else { continue };
        // A rebase with nothing to do stays in the task, and so does putting a branch on work that
        // began on a detached HEAD.
        if entry.old == entry.new && (from.is_empty() || entry.leaves_detached_head()) {
            began_detached |= !from.is_empty();
            continue;
        }
        began_detached = false;
        let earliest = entry.at.checked_sub(CARRIED_OVER).unwrap_or(entry.at);
        let begin = head_log[..index].last().map_or(earliest, |before| before.at.max(earliest));
        times.extend(end.map(|end| begin..end));
        let is_older = born_at.is_some_and(|born_at| entry.at <= born_at);
        end = (is_own(from) && !is_older).then_some(entry.at);
    }
    let created_at = head_log.first().filter(|first| first.old.is_null()).map(|first| first.at);
    let begin = born_at.filter(|_| !began_detached).max(created_at);
    times.extend(end.map(|end| begin.unwrap_or(Timestamp::MIN)..end));
    let is_first = checkout.id.is_main() && end.is_some() && born_at <= created_at;
    Ok(TaskTimes {
        periods: times,
        landed_at: landed.map(|entry| entry.at),
        first_at: begin.filter(|_| is_first),
    })
}
