//! What `changes --json` prints.

use repobs_core::{self as model, CommitId, RefName};
use serde::Serialize;

#[derive(Serialize)]
pub struct Changes<'a> {
    start: Option<&'a str>,
    start_ref: Option<&'a str>,
    files: Vec<File<'a>>,
    comments: Vec<Comment<'a>>,
}

#[derive(Serialize)]
struct Comment<'a> {
    id: String,
    path: &'a str,
    line: Option<usize>,
    last_line: Option<usize>,
    text: &'a str,
    resolved: bool,
}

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
    fingerprint: String,
    seen: String,
    unseen_lines: usize,
    unseen_committed_lines: Option<usize>,
    sessions: Vec<String>,
}

impl<'a> Changes<'a> {
    pub fn of(changes: &'a model::Changes) -> Self {
        Self {
            start: changes.start.as_ref().map(CommitId::full),
            start_ref: changes.start_ref.as_ref().map(RefName::full),
            files: changes.files.iter().map(|file| File::of(file)).collect(),
            comments: changes.comments.iter().map(Comment::of).collect(),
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
            fingerprint: file.fingerprint_with_commits().to_string(),
            seen: file.seen_with_commits().to_string(),
            unseen_lines: if file.is_committed_only { 0 } else { file.unseen_lines },
            unseen_committed_lines: file.unseen_commits().map(|part| part.unseen_lines),
            sessions: file.sessions.iter().map(ToString::to_string).collect(),
        }
    }
}

#[derive(Serialize)]
pub(super) struct Totals {
    files: usize,
    insertions: usize,
    deletions: usize,
    unseen_files: usize,
    open_comments: usize,
}

impl Totals {
    pub fn of(totals: model::ChangeTotals, open_comments: usize) -> Self {
        let model::ChangeTotals { files, insertions, deletions, unseen_files, .. } = totals;
        Self { files, insertions, deletions, unseen_files, open_comments }
    }
}
