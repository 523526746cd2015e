//! Compares a task's files with its start: which files differ, in which lines, and which of those
//! the user has seen.
//!
//! The paths come from the commits' trees and the worktree's status. Renames are then detected, and
//! only files that changed since the last call are read. Their text is never written to disk.

mod arrangement;
mod authors;
mod comments;
mod commits;
mod committed;
mod comparison;
mod content;
mod files;
mod findings;
mod pairs;
mod read_state;
mod renames;
mod summary;
mod task_files;
#[cfg(test)]
mod tests;
mod uses;
mod versions;
mod view;
mod withdrawn;
mod working_file;

use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use gix::ObjectId;
use gix::bstr::{BStr, ByteSlice};

pub(crate) use authors::{LoggedEdit, LoggedTurn, TaskLog};
pub(crate) use comments::read_commented_file;
pub(crate) use commits::read_task_commits;
pub(super) use content::Loader;
pub(crate) use files::{FilesMemo, FilesRequest, Notes, ReadFiles, read_changed_files};
pub(crate) use summary::{SummaryMemo, read_summary, summarize_commit, summarize_from};
pub(crate) use task_files::{compare_tasks, read_file_list, read_whole_file};
pub(crate) use uses::find_uses;
pub(crate) use versions::LoggedEdits;
pub(crate) use view::diff_texts;
pub(crate) use working_file::WorkingFileError;

use super::status::Uncommitted;
use super::{ObjectsStamp, display_path, object_id, open};
use crate::error::JobResult;
use crate::model::{Checkout, CommitId, Location, Marks, Start};
use pairs::FilePair;
use read_state::DiffContext;
use renames::RenameMemo;
use view::{MovedMarks, StoredMarks};

/// Every input that a task's changes depend on. While it stays equal, the changes need not be read
/// again.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct ChangeSource {
    pub location: Location,
    /// The worktree and its uncommitted files, which were read at `start.head`. It is None for a
    /// branch without a worktree.
    pub worktree: Option<(Checkout, Arc<Uncommitted>)>,
    pub start: Start,
    pub marks: Option<Arc<Marks>>,
    pub rules_stamp: u64,
    /// A stamp of the object database. It is an input because a fetch may bring objects that were
    /// missing.
    pub objects: ObjectsStamp,
}

impl ChangeSource {
    /// A source for the changes between the two commits of `start`, with no worktree and no marks.
    fn of_commits(location: &Location, start: Start) -> Self {
        let (location, objects) = (location.clone(), ObjectsStamp::default());
        Self { location, worktree: None, start, marks: None, rules_stamp: 0, objects }
    }

    fn context<'a>(
        &'a self,
        threads: usize,
        interrupt: &'a AtomicBool,
    ) -> JobResult<DiffContext<'a>> {
        let checkout = self.worktree.as_ref().map(|(checkout, _)| checkout);
        let opened = match checkout {
            Some(checkout) => open::open_checkout(&self.location, checkout)?,
            None => open::open_main(&self.location)?,
        };
        let root = checkout.map(|checkout| checkout.real_path.as_path());
        Ok(DiffContext::new(opened, root, optional_id(&self.start.head)?, threads, interrupt))
    }

    /// The files that may differ between a commit and the working files, or the branch's tip if
    /// there is no worktree.
    fn pairs_since(
        &self,
        from: &Option<CommitId>,
        context: &DiffContext,
    ) -> JobResult<Vec<FilePair>> {
        let uncommitted = self.worktree.as_ref().map(|(_, uncommitted)| &**uncommitted);
        let (from, head) = (optional_id(from)?, optional_id(&self.start.head)?);
        pairs::list(&context.opened.repo, from, head, uncommitted)
    }

    /// Detects renames in the task's whole change, and attaches the committed change to each file
    /// that also has uncommitted edits.
    fn complete(
        &self,
        whole: Vec<FilePair>,
        [working, committed]: &mut [RenameMemo; 2],
        context: &DiffContext,
    ) -> JobResult<Vec<FilePair>> {
        let mut whole = renames::join(whole, working, context)?;
        // During a merge, it is the working files that will be committed, so `HEAD` does not
        // matter.
        if let Some((_, uncommitted)) =
            self.worktree.as_ref().filter(|(_, it)| !it.is_empty() && !self.start.is_merging)
        {
            let (start, head) = (optional_id(&self.start.commit)?, optional_id(&self.start.head)?);
            let pairs = pairs::list(&context.opened.repo, start, head, None)?;
            pairs::add_committed(
                &mut whole,
                renames::join(pairs, committed, context)?,
                uncommitted,
            );
        }
        Ok(whole)
    }

    /// The stored marks whose paths are no longer part of the task's change. They are kept at hand
    /// because the marked files may have moved to other paths.
    fn moved_marks(&self, whole: &[FilePair]) -> MovedMarks {
        let Some(marks) = &self.marks else { return MovedMarks::default() };
        let present = whole.iter().filter(|pair| pair.old != pair.new);
        let paths = present.flat_map(|pair| pair.old_path.iter().chain([&pair.path]));
        let paths: foldhash::HashSet<_> = paths.map(|path| display_path(path.as_bstr())).collect();
        let left =
            marks.iter().filter(|(path, _)| !path.starts_with('/') && !paths.contains(*path));
        MovedMarks::new(left)
    }

    /// A hash of Git's configuration and of the changed `.gitattributes` files. When the hash
    /// changes, even an untouched file may be read differently.
    fn rules(&self, whole: &[FilePair]) -> u64 {
        let attributes = whole.iter().filter(|pair| pair.path.ends_with(b".gitattributes"));
        read_state::key_of(&(self.rules_stamp, attributes.collect::<Vec<_>>()))
    }

    fn marks_of<'a>(&'a self, pair: &FilePair, moved: &'a MovedMarks) -> StoredMarks<'a> {
        let under = |path: &BStr| self.marks.as_ref()?.get(&display_path(path));
        StoredMarks {
            own: under(pair.path.as_bstr()),
            former: pair.old_path.as_ref().and_then(|path| under(path.as_bstr())),
            committed: pair.committed.as_ref().and_then(|_| {
                self.marks.as_ref()?.get(&committed::mark_path(&display_path(pair.path.as_bstr())))
            }),
            moved: Some(moved).filter(|_| under(pair.path.as_bstr()).is_none()),
        }
    }
}

fn optional_id(commit: &Option<CommitId>) -> JobResult<Option<ObjectId>> {
    commit.as_ref().map(object_id).transpose()
}
