//! Tells, without a merge, which two changes cannot possibly collide.

use std::collections::HashSet;

use gix::bstr::{BString, ByteSlice};

use crate::git::patch::Patch;

/// The paths that a branch's change affects. Two changes whose paths do not meet cannot conflict,
/// so they need no trial merge.
#[derive(Default)]
pub(super) struct Reach {
    /// Changed files, and folders that may have been moved.
    claimed: HashSet<BString>,
    /// Changed files, and folders that a file is added to.
    used: HashSet<BString>,
}

impl Reach {
    pub fn add(&mut self, patch: Patch) {
        for change in patch.0 {
            let mut folders = change.path.rfind_iter("/").map(|end| change.path[..end].into());
            if change.after.is_none() {
                self.claimed.extend(folders.next());
            } else if change.before.is_none() {
                self.used.extend(folders);
            }
            self.claimed.insert(change.path.clone());
            self.used.insert(change.path);
        }
    }

    pub fn meets(&self, other: &Self) -> bool {
        !self.claimed.is_disjoint(&other.used) || !other.claimed.is_disjoint(&self.used)
    }
}
