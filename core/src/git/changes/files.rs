//! Reads a task's changed files with their lines, for the diff viewer and the subcommands.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};

use gix::bstr::ByteSlice;

use super::committed::CommittedOnly;
use super::comparison::FileComparison;
use super::context::{DiffContext, Memo};
use super::pairs::{self, FilePair};
use super::renames::{self, RenameMemo};
use super::view::{FileView, StoredMarks, committed_file};
use super::{ChangeSource, comments};
use crate::error::JobResult;
use crate::git::history::History;
use crate::git::{commit_id, display_path, object_id};
use crate::model::{
    ChangedFile, Comment, CommitId, DiffLine, NotShown, PlacedComment, Scope, Seen,
};

const MAX_THREADS: usize = 8;

/// Which of a task's changes to read. A [`FilesMemo`] must always be used with the same request.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct FilesRequest {
    pub scope: Scope,
    pub ignores_whitespace: bool,
    /// If set, only the file at this path is read.
    pub only: Option<String>,
    /// The memory budget for lines. Once it is used up, further files are listed without their
    /// lines.
    pub max_diff_bytes: usize,
}

/// The results of the last [`read_changed_files`], so that the next call rereads only the files
/// that changed.
#[derive(Default)]
pub(crate) struct FilesMemo {
    rules: u64,
    whole_renames: [RenameMemo; 2],
    shown_renames: RenameMemo,
    files: Memo<Option<Arc<ChangedFile>>>,
}

/// Everything that the result for one file depends on. Its hash is the file's key in the memo.
#[derive(Hash)]
struct FileInput<'a> {
    shown: &'a FilePair,
    /// The file's change since the task's start, if the scope shows something narrower.
    whole: Option<&'a FilePair>,
    marks: StoredMarks<'a>,
}

/// A task's changed files in one scope, and its comments.
pub(crate) struct ReadFiles {
    /// The commit that the files were compared with. None is the empty tree.
    pub start: Option<CommitId>,
    pub files: Vec<Arc<ChangedFile>>,
    pub comments: Vec<PlacedComment>,
}

pub(crate) fn read_changed_files(
    source: &ChangeSource,
    request: &FilesRequest,
    comments: &[Comment],
    memo: &mut FilesMemo,
    interrupt: &AtomicBool,
) -> JobResult<ReadFiles> {
    let cores = std::thread::available_parallelism().map_or(1, usize::from);
    let context = source.context(cores.min(MAX_THREADS), interrupt)?;
    let whole = source.pairs_since(&source.start.commit, &context)?;
    let rules = source.rules(&whole);
    if memo.rules != rules {
        *memo = FilesMemo { rules, ..Default::default() };
    }
    let whole = source.complete(whole, &mut memo.whole_renames, &context)?;
    let moved = source.moved_marks(&whole);
    let (start, narrower) = scope_pairs(source, &request.scope, &context, interrupt)?;
    let narrower = narrower
        .map(|pairs| renames::join(pairs, &mut memo.shown_renames, &context))
        .transpose()?;

    // An earlier commit may have the file under the name that it had at the task's start.
    let renamed: foldhash::HashMap<_, _> =
        whole.iter().filter_map(|pair| Some((pair.old_path.as_ref()?, pair))).collect();
    let is_asked_for = |pair: &&FilePair| {
        request.only.as_ref().is_none_or(|only| *only == display_path(pair.path.as_bstr()))
    };
    let items = narrower.as_ref().unwrap_or(&whole).iter().filter(is_asked_for).map(|shown| {
        let found = whole.binary_search_by(|pair| pair.path.cmp(&shown.path));
        let whole = found.ok().map(|at| &whole[at]).or_else(|| renamed.get(&shown.path).copied());
        let whole = whole.filter(|whole| *whole != shown);
        FileInput { shown, whole, marks: source.marks_of(whole.unwrap_or(shown), &moved) }
    });
    let items: Vec<_> = items.collect();

    let remembered = items.iter().filter_map(|item| memo.files.get(item)?.as_deref());
    let taken = AtomicUsize::new(remembered.map(bytes_of_lines).sum());
    let files = memo.files.results(&context, &items, |loader, item| {
        let shown = FileComparison::load(loader, item.shown);
        let whole = item.whole.and_then(|pair| FileComparison::load(loader, pair));
        let (pair, working) = match item.whole {
            Some(pair) => (pair, whole.as_ref()),
            None => (item.shown, shown.as_ref()),
        };
        let committed = CommittedOnly::find(loader, pair, working, item.marks)
            .map(|committed| Arc::new(committed_file(pair.path.as_bstr(), committed, item.marks)));
        let shows_committed = request.scope == Scope::All;
        let Some(shown) = shown else {
            return committed.filter(|file| shows_committed && file.seen != Seen::Seen);
        };
        let view = FileView {
            path: item.shown.path.as_bstr(),
            mark_path: item.whole.unwrap_or(item.shown).path.as_bstr(),
            shown: &shown,
            whole: whole.as_ref(),
            marks: item.marks,
            is_conflicted: item.shown.new.is_conflicted(),
            ignores_whitespace: request.ignores_whitespace,
            has_lines: taken.load(Ordering::Relaxed) < request.max_diff_bytes,
        };
        let mut file = view.file();
        file.markable.committed = committed.as_ref().map(|it| Box::new(it.markable.clone()));
        file.committed_only = committed.filter(|_| shows_committed);
        taken.fetch_add(bytes_of_lines(&file), Ordering::Relaxed);
        Some(Arc::new(file))
    })?;
    memo.files.retain(|file| {
        !file.as_ref().is_some_and(|file| matches!(file.not_shown, Some(NotShown::Unreadable(_))))
    });
    let mut files: Vec<_> = files.into_iter().flatten().collect();
    // Escaped names sort differently from their bytes.
    files.sort_by(|a, b| a.path.cmp(&b.path));
    Ok(ReadFiles { start, files, comments: comments::place(comments, source, &whole, &context)? })
}

/// The commit that a scope is compared with, and the scope's files. The files are None if the scope
/// is the task's whole change.
fn scope_pairs(
    source: &ChangeSource,
    scope: &Scope,
    context: &DiffContext,
    interrupt: &AtomicBool,
) -> JobResult<(Option<CommitId>, Option<Vec<FilePair>>)> {
    Ok(match scope {
        Scope::All => (source.start.commit.clone(), None),
        Scope::Uncommitted => {
            (source.start.head.clone(), Some(source.pairs_since(&source.start.head, context)?))
        }
        Scope::Commit(commit) => {
            let (repo, commit) = (&context.opened.repo, object_id(commit)?);
            let node = History::new(repo, interrupt).newest_first(commit).next();
            let parent = node.and_then(|node| node.parents?.first().copied());
            (parent.map(commit_id), Some(pairs::list(repo, parent, Some(commit), None)?))
        }
    })
}

fn bytes_of_lines(file: &ChangedFile) -> usize {
    let Some(diff) = &file.diff else { return 0 };
    let lines: usize = diff.hunks.iter().map(|hunk| hunk.lines.len()).sum();
    diff.old.bytes().len() + diff.new.bytes().len() + lines * size_of::<DiffLine>()
}
