//! The ref that `branch.<name>.remote` and `.merge` lead to.

use std::collections::HashMap;

use gix::bstr::{BString, ByteSlice};
use gix::remote::Direction;

use super::ref_name;
use crate::model::RefName;

pub(super) struct Upstreams<'repo> {
    repo: &'repo gix::Repository,
    /// By remote and merge ref, since gix parses the remote anew for each question.
    known: HashMap<(BString, BString), Option<RefName>>,
}

impl<'repo> Upstreams<'repo> {
    pub fn new(repo: &'repo gix::Repository) -> Self {
        Self { repo, known: HashMap::new() }
    }

    pub fn of(&mut self, branch: &RefName) -> Option<RefName> {
        let name = <&gix::refs::FullNameRef>::try_from(branch.full())
            .ok()
            .filter(|_| branch.is_local())?;
        let remote = self.repo.branch_remote_name(branch.short(), Direction::Fetch)?;
        let merge = self.repo.branch_remote_ref_name(name, Direction::Fetch)?.ok()?;
        if remote.as_bstr() == b".".as_bstr() {
            return Some(ref_name(merge.as_bstr()));
        }
        let tracking = || {
            let found = self.repo.branch_remote_tracking_ref_name(name, Direction::Fetch)?;
            Some(ref_name(found.ok()?.as_bstr()))
        };
        let key = (remote.as_bstr().to_owned(), merge.as_bstr().to_owned());
        self.known.entry(key).or_insert_with(tracking).clone()
    }
}
