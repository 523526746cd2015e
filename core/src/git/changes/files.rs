//! Reads a task's changed files with their lines, for the diff viewer and the subcommands.

use std::cell::LazyCell;
use std::collections::BTreeSet;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};

use gix::bstr::ByteSlice;
use jiff::Timestamp;

use super::arrangement::arrange;
use super::authors::{AuthorsMemo, TaskAuthors, TaskLog, read_authors};
use super::committed::CommittedOnly;
use super::comparison::FileComparison;
use super::content::Loader;
use super::findings::{self, Findings};
use super::pairs::{self, FilePair};
use super::read_state::{DiffContext, Memo, threads};
use super::renames::{self, RenameMemo};
use super::versions::{self, LoggedEdits, VersionFinder};
use super::view::{FileView, StoredMarks, committed_file};
use super::withdrawn::{self, Listed};
use super::{ChangeSource, comments};
use crate::error::JobResult;
use crate::git::history::History;
use crate::git::status::Side;
use crate::git::{commit_id, display_path, object_id};
use crate::model::{
    AuthorFilter, ChangedFile, Comment, CommitId, DiffLine, FileAuthors, Flag, MutedFlags,
    NotShown, OrderedFile, PlacedComment, Scope, Seen, SeenVersion, SessionId, TaskTurn, TurnId,
};
use crate::review::flags::flags;
use crate::review::folding::HashedChange;
use crate::review::narrowing::Narrowed;
use crate::review::{hunks, seen};

/// Which of a task's changes to read. A [`FilesMemo`] must always be used with the same request.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct FilesRequest {
    pub scope: Scope,
    pub ignores_whitespace: bool,
    /// If set, only the files at these paths are read.
    pub only: Option<BTreeSet<String>>,
    /// The most bytes of memory that the files' lines may take. Once that much is used, further
    /// files are listed without their lines.
    pub max_diff_bytes: usize,
    /// Whether to build previews for the files whose lines are loaded. Images get previews only if
    /// `only` is set.
    pub wants_previews: bool,
}

/// The results of the last [`read_changed_files`], so that the next call rereads only the files
/// that changed.
#[derive(Default)]
pub(crate) struct FilesMemo {
    rules: u64,
    whole_renames: [RenameMemo; 2],
    shown_renames: RenameMemo,
    authors: AuthorsMemo,
    files: Memo<ReadFile>,
    withdrawn: Memo<Option<Arc<ChangedFile>>>,
}

/// The result of reading one file, with the data from which the flags and folds of the whole change
/// are later computed.
#[derive(Clone)]
struct ReadFile {
    /// The file to show, or None if the scope has nothing to show of this file.
    file: Option<Arc<ChangedFile>>,
    findings: Findings,
    hashed: Option<Arc<HashedChange>>,
}

/// Everything that the result for one file depends on. Its hash is the file's key in the memo.
#[derive(Hash)]
struct FileInput<'a> {
    shown: &'a FilePair,
    /// The file's change since the task's start, if the scope shows something narrower.
    whole: Option<&'a FilePair>,
    marks: StoredMarks<'a>,
    /// Which lines to show, if the scope picks them by their authors.
    selection: Option<Selection<'a>>,
    /// The time of the file's last logged edit. It is set only for [`Scope::SinceSeen`], which may
    /// undo logged edits to rebuild the version that the user saw.
    edited_at: Option<Timestamp>,
}

/// Picks some of a file's changed lines by their authors.
#[derive(Hash)]
struct Selection<'a> {
    authors: &'a FileAuthors,
    session: Option<&'a SessionId>,
    /// The number of the turn whose lines are picked, or None to pick those of all the session's
    /// turns.
    turn: Option<usize>,
    takes_unexplained: bool,
}

impl<'a> Selection<'a> {
    /// Builds the selection that `filter` makes in one file. Returns None if it picks nothing
    /// there.
    fn new(filter: &'a AuthorFilter, pair: &FilePair, all: &'a TaskAuthors) -> Option<Self> {
        let last = || all.turns.iter().rfind(|turn| turn.has_changes()).map(|turn| &turn.id);
        let (session, turn) = match filter {
            AuthorFilter::LastTurn => last().map(|id| (Some(&id.session), Some(id.number)))?,
            AuthorFilter::Turn(id) => (Some(&id.session), Some(id.number)),
            AuthorFilter::Session(id) => (Some(id), None),
            AuthorFilter::Unexplained => (None, None),
        };
        let mut selection =
            Self { authors: all.files.get(&pair.path)?, session, turn, takes_unexplained: false };
        let mut turns = all.turns.iter().filter(|turn| selection.takes(&turn.id));
        selection.takes_unexplained = selection.authors.has_unexplained && {
            let path = display_path(pair.path.as_bstr());
            session.is_none() || turns.any(|turn| turn.unexplained_files.contains(&path))
        };
        let has_lines = selection.authors.runs().any(|run| selection.takes(&run.turn));
        (has_lines || selection.takes_unexplained).then_some(selection)
    }

    fn takes(&self, turn: &TurnId) -> bool {
        self.session == Some(&turn.session) && self.turn.is_none_or(|number| number == turn.number)
    }

    fn takes_line(&self, line: &DiffLine) -> bool {
        let author = match line.new {
            Some(added) => self.authors.of_added(added),
            None => line.old.and_then(|deleted| self.authors.of_deleted(deleted)),
        };
        author.map_or(self.takes_unexplained, |author| self.takes(&author.turn))
    }
}

/// A task's changed files in one scope, and its comments.
pub(crate) struct ReadFiles {
    /// The commit that the files were compared with. None is the empty tree.
    pub start: Option<CommitId>,
    pub files: Vec<Arc<ChangedFile>>,
    pub order: Vec<OrderedFile>,
    pub flags: Vec<Flag>,
    /// What each turn of the agents' sessions added to the change, or None if no log was given.
    pub turns: Option<Vec<TaskTurn>>,
    pub comments: Vec<PlacedComment>,
}

/// The user's comments and muted flags, which are applied to a task's files as they are read.
#[derive(Clone, Copy)]
pub(crate) struct Notes<'a> {
    pub comments: &'a [Comment],
    pub muted_flags: &'a MutedFlags,
}

/// Reads a task's changed files in one scope. If a `log` is given, the authors of their lines are
/// found too.
pub(crate) fn read_changed_files(
    source: &ChangeSource,
    request: &FilesRequest,
    Notes { comments, muted_flags }: Notes,
    log: Option<&TaskLog>,
    edits: &dyn LoggedEdits,
    memo: &mut FilesMemo,
    interrupt: &AtomicBool,
) -> JobResult<ReadFiles> {
    let context = source.context(threads(), interrupt)?;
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
        request.only.as_ref().is_none_or(|only| only.contains(&display_path(pair.path.as_bstr())))
    };
    let authors = log
        .map(|log| read_authors(source, &whole, log, &mut memo.authors, &context))
        .transpose()?;
    let edited_at = |pair: &FilePair| {
        (request.scope == Scope::SinceSeen)
            .then(|| edits.last_edit_at(&display_path(pair.path.as_bstr())))?
    };
    let items =
        narrower.as_ref().unwrap_or(&whole).iter().filter(is_asked_for).filter_map(|shown| {
            let selection = match &request.scope {
                Scope::Authored(filter) => Some(Selection::new(filter, shown, authors.as_ref()?)?),
                Scope::All | Scope::SinceSeen | Scope::Uncommitted | Scope::Commit(_) => None,
            };
            let found = whole.binary_search_by(|pair| pair.path.cmp(&shown.path));
            let whole =
                found.ok().map(|at| &whole[at]).or_else(|| renamed.get(&shown.path).copied());
            let whole = whole.filter(|whole| *whole != shown);
            let marks = source.marks_of(whole.unwrap_or(shown), &moved);
            Some(FileInput { shown, whole, marks, selection, edited_at: edited_at(shown) })
        });
    let items: Vec<_> = items.collect();

    let remembered = items.iter().filter_map(|item| memo.files.get(item)?.file.as_deref());
    let taken = AtomicUsize::new(remembered.map(bytes_of_lines).sum());
    let results = memo.files.results(&context, &items, |loader, item| {
        let has_lines = taken.load(Ordering::Relaxed) < request.max_diff_bytes;
        let read = read_file(loader, item, request, edits, has_lines);
        taken.fetch_add(read.file.as_deref().map_or(0, bytes_of_lines), Ordering::Relaxed);
        read
    })?;
    memo.files.retain(|ReadFile { file, .. }| {
        !file.as_ref().is_some_and(|file| matches!(file.not_shown, Some(NotShown::Unreadable(_))))
    });

    let (mut files, mut flagged, mut listed) = (Vec::new(), Vec::new(), Listed::default());
    let shown_authors = authors.as_ref().filter(|_| !matches!(request.scope, Scope::Commit(_)));
    for (item, ReadFile { file, findings: found, hashed }) in items.iter().zip(results) {
        let Some(mut file) = file else { continue };
        if let Some(own) = shown_authors.and_then(|all| all.files.get(&item.shown.path)) {
            Arc::make_mut(&mut file).authors = Some(own.clone());
        }
        flagged.extend(found.map(|found| (file.path.clone(), found)));
        if source.marks.is_some() {
            listed.paths.extend(item.shown.names().map(display_path));
            listed.fingerprints.insert(file.markable.whole.fingerprint);
        }
        files.push((file, hashed));
    }
    if request.scope.is_whole() && request.only.is_none() {
        let unlisted = withdrawn::candidates(source, &listed, &context)?;
        let items: Vec<_> = unlisted
            .iter()
            .map(|(pair, marks)| FileInput {
                shown: pair,
                whole: None,
                marks: *marks,
                selection: None,
                edited_at: edited_at(pair),
            })
            .collect();
        let found = memo.withdrawn.results(&context, &items, |loader, item| {
            let whole = withdrawn::load(loader, item.shown, item.marks, &source.start)?;
            let (seen_version, since) = since_seen(loader, item, &whole, request, edits);
            let shown = since.as_ref().unwrap_or(&whole);
            let view = FileView {
                seen_version,
                ..item.view(shown, since.as_ref().map(|_| &whole), request)
            };
            Some(Arc::new(view.file()))
        })?;
        files.extend(found.into_iter().flatten().map(|file| (file, None)));
    }
    // Escaped names sort differently from their bytes.
    files.sort_by(|(a, _), (b, _)| a.path.cmp(&b.path));
    let (mut files, hashed): (Vec<_>, Vec<_>) = files.into_iter().unzip();
    let mut flags = flags(flagged.iter().map(|(path, found)| (&**path, &**found)));
    flags.retain(|flag| !muted_flags.contains(&flag.kind));
    let order = arrange(&mut files, &hashed, &flags, &request.scope);
    Ok(ReadFiles {
        start,
        files,
        order,
        flags,
        comments: comments::place(comments, source, &whole, edits, &context)?,
        turns: authors.map(|authors| authors.turns),
    })
}

impl<'a> FileInput<'a> {
    /// Builds the default view of this file, which has its lines loaded and leaves none of the
    /// changed lines of `shown` out.
    fn view(
        &self,
        shown: &'a FileComparison,
        whole: Option<&'a FileComparison>,
        request: &FilesRequest,
    ) -> FileView<'a> {
        FileView {
            path: self.shown.path.as_bstr(),
            mark_path: self.whole.unwrap_or(self.shown).path.as_bstr(),
            shown,
            whole,
            narrowed: None,
            seen_version: None,
            marks: self.marks,
            is_conflicted: self.shown.new.is_conflicted(),
            ignores_whitespace: request.ignores_whitespace,
            has_lines: true,
        }
    }
}

/// For [`Scope::SinceSeen`], compares a file with the version in which the user last saw all of its
/// change. Returns whether that version was found, and the comparison if there is one to show. For
/// any other scope, both are None.
fn since_seen(
    loader: &Loader,
    item: &FileInput,
    whole: &FileComparison,
    request: &FilesRequest,
    edits: &dyn LoggedEdits,
) -> (Option<SeenVersion>, Option<FileComparison>) {
    if request.scope != Scope::SinceSeen {
        return (None, None);
    }
    let Some(stored) = item.marks.read(whole) else { return (Some(SeenVersion::None), None) };
    let (mark, seen) = seen::carry_over(whole.delta(), Some(&stored));
    if seen == Seen::Seen {
        return (Some(SeenVersion::Found), None);
    }
    let path = display_path(item.shown.path.as_bstr());
    let finder = VersionFinder { loader, edits, path: &path, present: whole.new.bytes() };
    let (version, shown) = finder.since_seen(whole, &mark);
    (Some(version), shown)
}

fn read_file(
    loader: &mut Loader,
    item: &FileInput,
    request: &FilesRequest,
    edits: &dyn LoggedEdits,
    has_lines: bool,
) -> ReadFile {
    let mut shown = FileComparison::load(loader, item.shown);
    let mut whole = item.whole.and_then(|pair| FileComparison::load(loader, pair));
    let (pair, working) = match item.whole {
        Some(pair) => (pair, whole.as_ref()),
        None => (item.shown, shown.as_ref()),
    };
    let (path, shows_committed) = (pair.path.as_bstr(), request.scope.is_whole());
    let committed = CommittedOnly::find(loader, pair, working, item.marks);
    let mut found = committed
        .as_ref()
        .filter(|_| shows_committed)
        .map(|it| findings::of_committed(path, it))
        .unwrap_or_default();
    let committed =
        committed.map(|committed| Arc::new(committed_file(path, committed, item.marks)));

    let narrowed = item.selection.as_ref().zip(shown.as_ref()).and_then(|(selection, all)| {
        let leaves_some_out =
            all.runs.iter().flat_map(hunks::changed_lines).any(|it| !selection.takes_line(&it));
        leaves_some_out.then(|| Narrowed::new(all.delta(), |_, line| selection.takes_line(line)))
    });
    if let Some(narrowed) = &narrowed {
        whole = shown;
        shown = whole.as_ref().map(|whole| whole.narrowed_to(narrowed));
    }
    let Some(mut shown) = shown else {
        let file = committed.filter(|file| shows_committed && file.seen != Seen::Seen);
        return ReadFile { file, findings: findings::shared(found), hashed: None };
    };
    let (seen_version, since) = since_seen(loader, item, &shown, request, edits);
    if let Some(since) = since {
        whole = Some(std::mem::replace(&mut shown, since));
    }
    let view = item.view(&shown, whole.as_ref(), request);
    let view = FileView { narrowed: narrowed.as_ref(), seen_version, has_lines, ..view };
    let runs = view.runs();
    let mut file = view.file_with(&runs);
    if request.wants_previews && has_lines {
        file.preview = shown.preview(&file.path, request.only.is_some());
    }
    let hashed =
        (!file.starts_folded).then(|| HashedChange::of(&file.path, &shown.old, &shown.new, &runs));
    let marked = whole.as_ref().unwrap_or(&shown).delta();
    if let Some(id) = marked.ids[1].filter(|_| file.markable.whole.is_wholly_seen())
        && matches!(pair.new, Side::OnDisk { .. })
        && whole.as_ref().unwrap_or(&shown).not_shown.is_none()
    {
        versions::remember(id, &whole.as_ref().unwrap_or(&shown).new);
    }
    file.markable.committed = committed.as_ref().map(|it| Box::new(it.markable.clone()));
    file.committed_only = committed.filter(|_| shows_committed);
    let (places, is_seen) = (LazyCell::new(|| view.line_map()), file.seen == Seen::Seen);
    found.extend(findings::of_file(view.path, &shown, |line| {
        findings::is_seen_in(&file.markable.whole, &places, line, is_seen)
    }));
    ReadFile {
        file: Some(Arc::new(file)),
        findings: findings::shared(found),
        hashed: hashed.map(Arc::new),
    }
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
        Scope::All | Scope::SinceSeen | Scope::Authored(_) => (source.start.commit.clone(), None),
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
