//! Reads how one commit relates to other refs: whether it has been pushed, and what it holds beyond
//! the base.

use std::sync::atomic::AtomicBool;

use super::History;
use crate::error::JobResult;
use crate::git::{object_id, object_ids, open};
use crate::model::{CommitId, Location};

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
