//! What `changes --json` prints.

use repobs_core::{self as model, CommitId, RefName};
use serde::Serialize;

use super::values;

/// A task's changed files, with their comments, flags and turns, as `changes --json` prints them.
#[derive(Serialize)]
pub struct Changes<'a> {
    start: Option<&'a str>,
    start_ref: Option<&'a str>,
    lines_to_read: usize,
    files: Vec<File<'a>>,
    comments: Vec<Comment<'a>>,
    flags: Vec<Flag<'a>>,
    turns: Vec<Turn<'a>>,
}

/// A warning about a changed file or line, such as a possible secret. Lines count from 1.
#[derive(Serialize)]
struct Flag<'a> {
    kind: &'static str,
    path: &'a str,
    line: Option<u32>,
    deleted_line: Option<u32>,
    reason: &'static str,
    seen: bool,
}

impl<'a> Flag<'a> {
    fn of(flag: &'a model::Flag) -> Self {
        let line = |side| flag.line.filter(|(own, _)| *own == side).map(|(_, line)| line + 1);
        Self {
            kind: values::flag_kind(flag.kind),
            path: &flag.path,
            line: line(model::LineKind::Added),
            deleted_line: line(model::LineKind::Deleted),
            reason: flag.reason,
            seen: flag.is_seen,
        }
    }
}

/// What one turn of a session has contributed to a task's changes.
#[derive(Serialize)]
struct Turn<'a> {
    session_id: String,
    turn: usize,
    lines: usize,
    unexplained_files: &'a [String],
    vanished_files: &'a [String],
}

impl<'a> Turn<'a> {
    fn of(turn: &'a model::TaskTurn) -> Self {
        Self {
            session_id: turn.id.session.to_string(),
            turn: turn.id.number,
            lines: turn.lines,
            unexplained_files: &turn.unexplained_files,
            vanished_files: &turn.vanished_files,
        }
    }
}

/// Consecutive lines that one turn added or deleted. `first` and `last` count from 1, and both are
/// included.
#[derive(Serialize)]
struct AuthorRun {
    first: u32,
    last: u32,
    session_id: String,
    turn: usize,
    inferred: bool,
}

impl AuthorRun {
    fn of(run: &model::AuthorRun) -> Self {
        Self {
            first: run.lines.start + 1,
            last: run.lines.end,
            session_id: run.turn.session.to_string(),
            turn: run.turn.number,
            inferred: run.is_inferred,
        }
    }
}

/// A review comment, with the place that it now has in its file.
#[derive(Serialize)]
struct Comment<'a> {
    id: String,
    path: &'a str,
    line: Option<usize>,
    last_line: Option<usize>,
    text: &'a str,
    resolved: bool,
    side: &'static str,
    near_line: Option<usize>,
    since: Option<&'static str>,
}

/// One changed file, with its line counts, its authors and how much of it the user has seen.
#[derive(Serialize)]
struct File<'a> {
    path: &'a str,
    old_path: Option<&'a str>,
    change: String,
    old_mode: Option<String>,
    new_mode: Option<String>,
    binary: bool,
    generated: bool,
    not_shown: Option<String>,
    insertions: usize,
    deletions: usize,
    moved_lines: usize,
    reformatted_lines: usize,
    fingerprint: String,
    seen: String,
    unseen_lines: usize,
    withdrawn_lines: usize,
    seen_version: Option<&'static str>,
    unseen_committed_lines: Option<usize>,
    sessions: Vec<String>,
    authors: Vec<AuthorRun>,
    deleted_by: Vec<AuthorRun>,
}

impl<'a> Changes<'a> {
    pub fn of(changes: &'a model::Changes) -> Self {
        Self {
            start: changes.start.as_ref().map(CommitId::full),
            start_ref: changes.start_ref.as_ref().map(RefName::full),
            lines_to_read: changes.lines_to_read(),
            files: changes.files.iter().map(|file| File::of(file)).collect(),
            comments: changes.comments.iter().map(Comment::of).collect(),
            flags: changes.flags.iter().map(Flag::of).collect(),
            turns: changes.turns.iter().flatten().map(Turn::of).collect(),
        }
    }
}

impl<'a> Comment<'a> {
    fn of(placed: &'a model::PlacedComment) -> Self {
        Self {
            id: placed.comment.id.to_string(),
            path: &placed.path,
            line: placed.lines.as_ref().map(|lines| *lines.start()),
            last_line: placed.lines.as_ref().map(|lines| *lines.end()),
            text: &placed.comment.text,
            resolved: placed.comment.is_resolved(),
            side: if placed.is_on_deleted { "old" } else { "new" },
            near_line: placed.near_line,
            since: placed.since.map(values::comment_since),
        }
    }
}

impl<'a> File<'a> {
    fn of(file: &'a model::ChangedFile) -> Self {
        let (insertions, deletions) = file.working_size();
        Self {
            path: &file.path,
            old_path: file.old_path.as_deref(),
            change: file.change.to_string(),
            old_mode: file.old_mode.map(|mode| mode.to_string()),
            new_mode: file.new_mode.map(|mode| mode.to_string()),
            binary: file.is_binary(),
            generated: file.starts_folded,
            not_shown: file.not_shown.as_ref().map(ToString::to_string),
            insertions,
            deletions,
            moved_lines: file.foldable.as_ref().map_or(0, |it| it.moved_lines),
            reformatted_lines: file.foldable.as_ref().map_or(0, |it| it.reformatted_lines),
            fingerprint: file.fingerprint_with_commits().to_string(),
            seen: file.seen_with_commits().to_string(),
            unseen_lines: if file.is_committed_only { 0 } else { file.unseen_lines },
            withdrawn_lines: file.withdrawn_lines().count(),
            seen_version: file.seen_version.map(values::seen_version),
            unseen_committed_lines: file.unseen_commits().map(|part| part.unseen_lines),
            sessions: file.sessions.iter().map(ToString::to_string).collect(),
            authors: file.authors.iter().flat_map(|all| &all.added).map(AuthorRun::of).collect(),
            deleted_by: file
                .authors
                .iter()
                .flat_map(|all| &all.deleted)
                .map(AuthorRun::of)
                .collect(),
        }
    }
}

/// The totals of a task's changes, which `status --json` prints for each worktree.
#[derive(Serialize)]
pub(super) struct Totals {
    files: usize,
    insertions: usize,
    deletions: usize,
    unseen_files: usize,
    open_comments: usize,
    flags: usize,
}

impl Totals {
    pub fn of(totals: model::ChangeTotals, repo: &model::Repository, task: &model::TaskId) -> Self {
        let (open_comments, flags) = (repo.open_comments(task), repo.unseen_flags(task).count());
        let model::ChangeTotals { files, insertions, deletions, unseen_files, .. } = totals;
        Self { files, insertions, deletions, unseen_files, open_comments, flags }
    }
}
