//! A task's files against its start: which differ, in which lines, and what was seen of them.
//!
//! Paths are listed from trees and the worktree's status, renames are joined, and then only the
//! files that are not remembered are read. Their text stays in memory.

mod carried;
mod comments;
mod commits;
mod committed;
mod comparison;
mod content;
mod context;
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

use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use gix::ObjectId;
use gix::bstr::{BStr, ByteSlice};

pub(crate) use comments::read_commented_file;
pub(crate) use commits::read_task_commits;
pub(super) use content::Loader;
pub(crate) use files::{FilesMemo, FilesRequest, ReadFiles, read_changed_files};
pub(crate) use summary::{SummaryMemo, read_summary, summarize_commit, summarize_from};
pub(crate) use view::diff_texts;
pub(crate) use working_file::WorkingFileError;

use super::status::Uncommitted;
use super::{ObjectsStamp, display_path, object_id, open};
use crate::error::JobResult;
use crate::model::{Checkout, CommitId, Location, Mark, Marks, Start};
use context::DiffContext;
use pairs::Pair;
use renames::RenameMemo;
use view::{MovedMarks, StoredMarks};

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
    /// Between the two commits of `start`, with no marks.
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

    /// From a commit to the working files, or to the branch's tip.
    fn pairs_since(&self, from: &Option<CommitId>, context: &DiffContext) -> JobResult<Vec<Pair>> {
        let uncommitted = self.worktree.as_ref().map(|(_, uncommitted)| &**uncommitted);
        let (from, head) = (optional_id(from)?, optional_id(&self.start.head)?);
        pairs::list(&context.opened.repo, from, head, uncommitted)
    }

    /// Joins the renames of the whole change, and adds what is committed behind uncommitted changes.
    fn complete(
        &self,
        whole: Vec<Pair>,
        [working, committed]: &mut [RenameMemo; 2],
        context: &DiffContext,
    ) -> JobResult<Vec<Pair>> {
        let mut whole = renames::join(whole, working, context)?;
        // In mid-merge, what will be committed is the working files and not `HEAD`.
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

    /// The marks of files that are no longer part of the change under that name.
    fn moved_marks(&self, whole: &[Pair]) -> MovedMarks {
        let Some(marks) = &self.marks else { return MovedMarks::default() };
        let present = whole.iter().filter(|pair| pair.old != pair.new);
        let paths = present.flat_map(|pair| pair.old_path.iter().chain([&pair.path]));
        let paths: foldhash::HashSet<_> = paths.map(|path| display_path(path.as_bstr())).collect();
        let left =
            marks.iter().filter(|(path, _)| !path.starts_with('/') && !paths.contains(*path));
        MovedMarks::new(left.filter_map(|(_, bytes)| Mark::from_bytes(bytes)))
    }

    /// Changes with whatever could make an untouched file read differently.
    fn rules(&self, whole: &[Pair]) -> u64 {
        let attributes = whole.iter().filter(|pair| pair.path.ends_with(b".gitattributes"));
        memo::key_of(&(self.rules_stamp, attributes.collect::<Vec<_>>()))
    }

    fn marks_of<'a>(&'a self, pair: &Pair, moved: &'a MovedMarks) -> StoredMarks<'a> {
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
