//! Reads how one commit relates to other refs: whether it has been pushed, and what it holds beyond
//! the base.

use std::sync::atomic::AtomicBool;

use super::History;
use crate::error::JobResult;
use crate::git::patch::Patch;
use crate::git::{commit_id, display_path, object_id, object_ids, open};
use crate::model::{CommitId, Location, Merge, OwnWork, RefName};

/// Whether any remote-tracking branch contains `head`, as of the last fetch or push.
pub(crate) fn read_pushed(
    location: &Location,
    head: &CommitId,
    remote_tips: &[CommitId],
    interrupt: &AtomicBool,
) -> JobResult<bool> {
    if remote_tips.is_empty() {
        return Ok(false);
    }
    if remote_tips.contains(head) {
        return Ok(true);
    }
    let repo = open::open_registered(location)?;
    History::new(&repo, interrupt).is_within(object_id(head)?, &object_ids(remote_tips)?)
}

/// The most commits that a branch can have for [`read_work`] to record which commit changed which
/// path. In a longer branch the changed paths are listed without their commits, and all count as
/// the branch's own.
const ATTRIBUTED_COMMITS: usize = 500;

/// The commits and paths that a tip holds beyond the base. The result is empty if the tip is merged
/// or shares no history with the base.
pub(crate) fn read_work(
    location: &Location,
    merge: &Merge,
    bases: &[(RefName, CommitId)],
    interrupt: &AtomicBool,
) -> JobResult<OwnWork> {
    let mut work = OwnWork::default();
    let Some(fork_point) =
        merge.fork_point.as_ref().filter(|_| merge.tip_state.may_hold_own_work())
    else {
        return Ok(work);
    };
    let repo = open::open_registered(location)?;
    let tip = object_id(&merge.tip)?;
    let bases = object_ids(bases.iter().map(|(_, tip)| tip))?;
    let own = History::new(&repo, interrupt).sides(tip, &bases)?.left;
    work.commits = own.iter().map(|commit| commit_id(commit.id)).collect();

    let whole = Patch::between(&repo, Some(object_id(fork_point)?), tip)?;
    for change in &whole.0 {
        work.paths.insert(display_path(change.path.as_ref()), Vec::new());
    }
    if own.len() > ATTRIBUTED_COMMITS {
        return Ok(work);
    }
    for commit in own.iter().filter(|commit| !commit.is_merge()) {
        let id = commit_id(commit.id);
        for change in Patch::of(&repo, commit)?.0 {
            if let Some(commits) = work.paths.get_mut(&display_path(change.path.as_ref())) {
                commits.push(id.clone());
            }
        }
    }
    Ok(work)
}
