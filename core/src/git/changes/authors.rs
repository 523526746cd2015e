//! Finds which turns of the agents' sessions wrote a task's changed lines, by matching the changed
//! files with the logged edits.

use std::collections::{BTreeMap, BTreeSet};
use std::hash::{Hash, Hasher};
use std::ops::Range;
use std::sync::Arc;

use gix::bstr::{BString, ByteSlice};
use jiff::Timestamp;

use super::comparison::FileComparison;
use super::content::Loader;
use super::pairs::{FilePair, TreeFiles};
use super::read_state::{DiffContext, Memo, key_of};
use super::{ChangeSource, optional_id};
use crate::error::JobResult;
use crate::git::display_path;
use crate::git::status::Side;
use crate::git::writes::last_written_ms;
use crate::model::{AuthorRun, FileAuthors, TaskTurn, TurnId};
use crate::review::authors::{LineEdit, LineHash, attribute};

/// The most files that are read although they are not in the task's change, because an agent edited
/// them. The most recently edited files are read first.
const MAX_UNCHANGED_FILES: usize = 200;

/// What the agents' logs say about one task.
#[derive(Default)]
pub(crate) struct TaskLog {
    /// The logged edits of each file, oldest first, by the file's path in the worktree. The former
    /// path in a [`LineEdit::MovedFrom`] is a key of this map too.
    pub edits: BTreeMap<String, Vec<LoggedEdit>>,
    pub turns: BTreeMap<TurnId, LoggedTurn>,
}

/// One change that an agent's log shows to a file, with the turn that made it and its time.
#[derive(Clone)]
pub(crate) struct LoggedEdit {
    pub turn: TurnId,
    pub at: Timestamp,
    pub lines: Arc<LineEdit>,
    pub is_inferred: bool,
}

/// Hashes only the edit's turn, time and `is_inferred`. These identify the edit, and cost less to
/// hash than all of its lines.
impl Hash for LoggedEdit {
    fn hash<H: Hasher>(&self, state: &mut H) {
        (&self.turn, self.at, self.is_inferred).hash(state);
    }
}

/// The times of one turn of an agent's session, which tell whether the turn could have written a
/// file.
pub(crate) struct LoggedTurn {
    pub started_at: Option<Timestamp>,
    /// The period during which the turn was running in this worktree, in Unix milliseconds. The
    /// range is empty if the turn's session ran elsewhere.
    pub open_ms: Range<i64>,
}

/// The authors of a task's files, and what each turn has contributed.
pub(super) struct TaskAuthors {
    /// The authors of each file, by path. A file that turned out to be unchanged has no entry.
    pub files: foldhash::HashMap<BString, Arc<FileAuthors>>,
    pub turns: Vec<TaskTurn>,
}

/// The authors that were found for one file, as they are cached between reads.
#[derive(Default)]
pub(super) struct FileResult {
    authors: Option<Arc<FileAuthors>>,
    /// The turns whose work on this file has mostly disappeared: more than half of the lines that
    /// such a turn added are gone, and no logged edit removed them.
    vanished: Vec<TurnId>,
    /// The paths that the file seems to have had before a rename that no log shows. The edits
    /// logged under these paths count as this file's.
    former_paths: Vec<String>,
}

pub(super) type AuthorsMemo = [Memo<Arc<FileResult>>; 2];

/// Everything that finding the authors of one file depends on. Its hash is the file's key in the
/// memo.
#[derive(Hash)]
struct FileInput<'a> {
    pair: &'a FilePair,
    edits: Vec<&'a LoggedEdit>,
    names: Vec<&'a str>,
    /// A hash of the logged edits of the files that agents edited and that no longer exist. It is
    /// set only for an added file, which may be such a file under a new name.
    missing: Option<u64>,
}

impl TaskLog {
    /// The edits of a file under all the names that it has had, oldest first, and those names.
    fn history<'a>(&'a self, first_names: &[&str]) -> (Vec<&'a LoggedEdit>, Vec<&'a str>) {
        let (mut edits, mut names) = (Vec::new(), Vec::new());
        let mut open: Vec<_> = first_names.iter().map(|name| (*name, Timestamp::MAX)).collect();
        while let Some((name, until)) = open.pop() {
            let Some((name, own)) =
                self.edits.get_key_value(name).filter(|_| !names.contains(&name))
            else {
                continue;
            };
            names.push(name.as_str());
            for edit in own.iter().filter(|edit| edit.at <= until) {
                match &*edit.lines {
                    LineEdit::MovedFrom(origin) => open.push((origin, edit.at)),
                    _ => edits.push(edit),
                }
            }
        }
        edits.sort_by_key(|edit| edit.at);
        (edits, names)
    }
}

pub(super) fn read_authors(
    source: &ChangeSource,
    whole: &[FilePair],
    log: &TaskLog,
    [changed_memo, unchanged_memo]: &mut AuthorsMemo,
    context: &DiffContext,
) -> JobResult<TaskAuthors> {
    let Some((checkout, _)) = &source.worktree else {
        return Ok(TaskAuthors { files: Default::default(), turns: Vec::new() });
    };
    let root = &checkout.real_path;
    let input = |pair| {
        let paths: Vec<_> = FilePair::names(pair).map(display_path).collect();
        let (edits, names) = log.history(&paths.iter().map(String::as_str).collect::<Vec<_>>());
        FileInput { pair, edits, names, missing: None }
    };
    let mut inputs: Vec<_> = whole.iter().map(input).collect();

    // The other edited files are as in `HEAD`, or missing, or else ignored by Git.
    let in_change: BTreeSet<_> =
        inputs.iter().flat_map(|input| input.names.iter().copied()).collect();
    let mut others: Vec<_> =
        log.edits.iter().filter(|(path, _)| !in_change.contains(path.as_str())).collect();
    others.sort_by_key(|(_, edits)| std::cmp::Reverse(edits.last().map(|edit| edit.at)));
    let mut head = TreeFiles::of(&context.opened.repo, optional_id(&source.start.head)?)?;
    let (mut unchanged, mut missing) = (Vec::new(), Vec::new());
    for (path, _) in others.into_iter().take(MAX_UNCHANGED_FILES) {
        let side = head.find(path.as_bytes().as_bstr())?;
        if side == Side::Absent {
            if root.join(path).symlink_metadata().is_ok() {
                continue;
            }
            missing.push(path.as_str());
        }
        let path = path.as_str().into();
        unchanged.push(FilePair {
            path,
            old_path: None,
            old: side,
            new: side,
            is_working: false,
            committed: None,
        });
    }
    let digest = (!missing.is_empty())
        .then(|| key_of(&missing.iter().map(|path| &log.edits[*path]).collect::<Vec<_>>()));
    for input in inputs.iter_mut().filter(|input| input.pair.old == Side::Absent) {
        input.missing = digest;
    }

    let results = changed_memo.results(context, &inputs, |loader, input| {
        Arc::new(read_changed(loader, input, log, &missing))
    })?;
    let unchanged: Vec<_> = unchanged.iter().map(input).collect();
    let moved: BTreeSet<_> =
        (results.iter().flat_map(|result| result.former_paths.iter().map(String::as_str)))
            .chain(unchanged.iter().flat_map(|input| input.names.iter().skip(1).copied()))
            .collect();
    let unchanged: Vec<_> =
        unchanged.iter().filter(|input| !moved.contains(input.names[0])).collect();
    let losses = unchanged_memo
        .results(context, &unchanged, |loader, input| Arc::new(read_unchanged(loader, input)))?;

    let (mut files, mut turns) =
        (foldhash::HashMap::default(), Turns { log, all: BTreeMap::new() });
    let is_anyone_here = log.turns.values().any(|turn| !turn.open_ms.is_empty());
    let all = inputs.iter().zip(results).chain(unchanged.iter().copied().zip(losses));
    for (FileInput { pair, .. }, result) in all {
        let path = || display_path(pair.path.as_bstr());
        for turn in &result.vanished {
            turns.get(turn).vanished_files.push(path());
        }
        let Some(authors) = &result.authors else { continue };
        for run in authors.runs() {
            turns.get(&run.turn).lines += run.lines.len();
        }
        for turn in authors.runs().map(|run| &run.turn).collect::<BTreeSet<_>>() {
            turns.get(turn).files += 1;
        }
        if authors.has_unexplained
            && is_anyone_here
            && let Some(written) = last_written_ms(root, pair.path.as_bstr())
        {
            for (id, _) in log.turns.iter().filter(|(_, turn)| turn.open_ms.contains(&written)) {
                turns.get(id).unexplained_files.push(path());
            }
        }
        files.insert(pair.path.clone(), authors.clone());
    }
    let mut turns: Vec<_> = turns.all.into_values().collect();
    turns.sort_by_key(|turn| turn.started_at);
    Ok(TaskAuthors { files, turns })
}

/// Collects what each turn contributed to the task's files, with an entry only for the turns that
/// contributed something.
struct Turns<'a> {
    log: &'a TaskLog,
    all: BTreeMap<TurnId, TaskTurn>,
}

impl Turns<'_> {
    fn get(&mut self, id: &TurnId) -> &mut TaskTurn {
        self.all.entry(id.clone()).or_insert_with(|| TaskTurn {
            id: id.clone(),
            started_at: self.log.turns.get(id).and_then(|turn| turn.started_at),
            lines: 0,
            files: 0,
            unexplained_files: Vec::new(),
            vanished_files: Vec::new(),
        })
    }
}

fn read_changed(
    loader: &mut Loader,
    input: &FileInput,
    log: &TaskLog,
    missing: &[&str],
) -> FileResult {
    let Some(file) = FileComparison::load(loader, input.pair) else {
        return read_unchanged(loader, input);
    };
    let (mut edits, mut former_paths) = (input.edits.clone(), Vec::new());
    let was_created =
        edits.iter().any(|edit| matches!(*edit.lines, LineEdit::Created(_) | LineEdit::Written(_)));
    if input.missing.is_some()
        && !was_created
        && let Some(origin) = renamed_from(&file, log, missing)
    {
        let (earlier, names) = log.history(&[origin]);
        edits.splice(..0, earlier);
        former_paths.extend(names.into_iter().map(str::to_owned));
    }
    let mut authors = FileAuthors { has_unexplained: true, ..FileAuthors::default() };
    let mut vanished = Vec::new();
    if !edits.is_empty() && file.not_shown.is_none() {
        let lines: Vec<_> = edits.iter().map(|edit| &*edit.lines).collect();
        let found = attribute(&file.old, &file.new, &file.runs, &lines);
        authors.added = runs_of(&found.added, &edits);
        authors.deleted = runs_of(&found.deleted, &edits);
        let changed: usize = file.runs.iter().map(|run| run.before.len() + run.after.len()).sum();
        authors.has_unexplained =
            changed == 0 || authors.runs().map(|run| run.lines.len()).sum::<usize>() < changed;
        vanished = vanished_turns(&found.losses, &edits);
    }
    FileResult { authors: Some(Arc::new(authors)), vanished, former_paths }
}

/// Finds the turns whose lines are gone from a file that the task has not changed.
fn read_unchanged(loader: &mut Loader, input: &FileInput) -> FileResult {
    let path = input.pair.path.as_bstr();
    let attributes = loader.attributes(path);
    let content =
        (!input.edits.is_empty()).then(|| loader.load(path, input.pair.old, &attributes)).flatten();
    if content.as_ref().is_some_and(|content| content.not_shown.is_some()) {
        return FileResult::default();
    }
    let text = content.map(|content| content.text).unwrap_or_default();
    let lines: Vec<_> = input.edits.iter().map(|edit| &*edit.lines).collect();
    let losses = attribute(&text, &text, &[], &lines).losses;
    FileResult { vanished: vanished_turns(&losses, &input.edits), ..FileResult::default() }
}

/// Finds the path in `missing` that this added file was renamed from. Exactly one of the paths must
/// have logged edits that added more than half of the file's lines, not counting very short ones.
/// Git itself sees no rename, since the task's start has neither file.
fn renamed_from<'a>(file: &FileComparison, log: &TaskLog, missing: &[&'a str]) -> Option<&'a str> {
    let lines: Vec<_> =
        LineHash::of_lines(&file.new).into_iter().filter(|line| line.is_distinctive()).collect();
    let mut alike = missing.iter().filter(|path| {
        let edits = &log.edits[**path];
        let was_deleted =
            edits.last().is_some_and(|edit| matches!(*edit.lines, LineEdit::Deleted(_)));
        let added: foldhash::HashSet<_> =
            edits.iter().flat_map(|edit| edit.lines.added()).collect();
        !was_deleted && 2 * lines.iter().filter(|line| added.contains(line)).count() > lines.len()
    });
    alike.next().filter(|_| alike.next().is_none()).copied()
}

fn runs_of(authors: &[Option<u32>], edits: &[&LoggedEdit]) -> Vec<AuthorRun> {
    let mut runs = Vec::<AuthorRun>::new();
    for (line, author) in (0..).zip(authors) {
        let Some(LoggedEdit { turn, is_inferred, .. }) = author.map(|edit| edits[edit as usize])
        else {
            continue;
        };
        match runs.last_mut() {
            Some(run)
                if run.lines.end == line
                    && (&run.turn, &run.is_inferred) == (turn, is_inferred) =>
            {
                run.lines.end += 1
            }
            _ => runs.push(AuthorRun {
                lines: line..line + 1,
                turn: turn.clone(),
                is_inferred: *is_inferred,
            }),
        }
    }
    runs
}

fn vanished_turns(losses: &[(usize, usize)], edits: &[&LoggedEdit]) -> Vec<TurnId> {
    let mut by_turn = BTreeMap::<_, (usize, usize)>::new();
    for (edit, (added, lost)) in edits.iter().zip(losses) {
        let totals = by_turn.entry(&edit.turn).or_default();
        totals.0 += added;
        totals.1 += lost;
    }
    let vanished = by_turn.into_iter().filter(|(_, (added, lost))| 2 * lost > *added);
    vanished.map(|(turn, _)| turn.clone()).collect()
}
