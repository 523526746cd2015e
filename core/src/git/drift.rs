//! What moved between HEAD at a review and HEAD now.

use std::sync::atomic::AtomicBool;

use super::history::History;
use super::patch::Patch;
use super::{object_id, open};
use crate::error::Outcome;
use crate::model::{CommitId, Drift, Location};

pub(crate) fn read_drift(
    location: &Location,
    reviewed: &CommitId,
    head: &CommitId,
    interrupt: &AtomicBool,
) -> Outcome<Drift> {
    let repo = open::open_registered(location)?;
    let (reviewed, head) = (object_id(reviewed)?, object_id(head)?);
    Ok(Drift {
        commits: History::new(&repo, interrupt).sides(head, &[reviewed])?.left.len(),
        files: Patch::between(&repo, Some(reviewed), head)?.0.len(),
    })
}
