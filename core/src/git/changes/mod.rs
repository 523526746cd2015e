//! A task's files against its start: which differ, in which lines, and what was seen of them.
//!
//! Paths are listed from trees and the worktree's status, renames are joined, and then only the
//! files that are not remembered are read. Their text stays in memory.

mod carried;
mod comments;
mod commits;
mod comparison;
mod content;
mod files;
mod lines;
mod memo;
mod pairs;
mod renames;
mod seen;
mod summary;
#[cfg(test)]
mod tests;
mod view;
mod working_file;
mod workshop;

use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use gix::ObjectId;
use gix::bstr::{BStr, ByteSlice};

pub(crate) use commits::read_task_commits;
pub(super) use content::Loader;
pub(crate) use files::{FilesMemo, ReadFiles, Showing, read_changed_files};
pub(crate) use summary::{SummaryMemo, read_summary, summarize_commit, summarize_from};
pub(crate) use view::diff_texts;
pub(crate) use working_file::read_working_file;

use super::status::Uncommitted;
use super::{ObjectsStamp, display_path, object_id, open};
use crate::error::Outcome;
use crate::model::{Checkout, CommitId, Location, Marks, Start};
use pairs::Pair;
use view::StoredMarks;
use workshop::Workshop;

/// All that a task's changes depend on.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct ChangeSource {
    pub location: Location,
    /// None for a branch without a worktree. What is uncommitted was read at the start's `head`.
    pub worktree: Option<(Checkout, Arc<Uncommitted>)>,
    pub start: Start,
    pub marks: Option<Arc<Marks>>,
    pub rules_stamp: u64,
    /// A fetch may bring what could not be read.
    pub objects: ObjectsStamp,
}

impl ChangeSource {
    fn workshop<'a>(&'a self, threads: usize, interrupt: &'a AtomicBool) -> Outcome<Workshop<'a>> {
        let checkout = self.worktree.as_ref().map(|(checkout, _)| checkout);
        let opened = match checkout {
            Some(checkout) => open::open_checkout(&self.location, checkout)?,
            None => open::open_main(&self.location)?,
        };
        let root = checkout.map(|checkout| checkout.real_path.as_path());
        Ok(Workshop::new(opened, root, optional_id(&self.start.head)?, threads, interrupt))
    }

    /// From a commit to the working files, or to the branch's tip.
    fn pairs_since(&self, from: &Option<CommitId>, workshop: &Workshop) -> Outcome<Vec<Pair>> {
        let uncommitted = self.worktree.as_ref().map(|(_, uncommitted)| &**uncommitted);
        let (from, head) = (optional_id(from)?, optional_id(&self.start.head)?);
        pairs::list(&workshop.opened.repo, from, head, uncommitted)
    }

    /// Changes with whatever could make an untouched file read differently.
    fn rules(&self, whole: &[Pair]) -> u64 {
        let attributes = whole.iter().filter(|pair| pair.path.ends_with(b".gitattributes"));
        memo::key_of(&(self.rules_stamp, attributes.collect::<Vec<_>>()))
    }

    fn marks_of(&self, pair: &Pair) -> StoredMarks<'_> {
        let under = |path: &BStr| self.marks.as_ref()?.get(&display_path(path));
        StoredMarks {
            own: under(pair.path.as_bstr()),
            former: pair.old_path.as_ref().and_then(|path| under(path.as_bstr())),
        }
    }
}

fn optional_id(commit: &Option<CommitId>) -> Outcome<Option<ObjectId>> {
    commit.as_ref().map(object_id).transpose()
}
