//! One event of `log --json`.

use jiff::Timestamp;
use repobs_core::{self as model, CommitId, RefName, TaskId};
use serde::Serialize;

/// One event that `log --json` prints, such as a commit or a finished turn.
#[derive(Serialize)]
pub struct JournalEntry<'a> {
    at: Timestamp,
    kind: String,
    subject: String,
    repository_id: Option<String>,
    branch: Option<&'a str>,
    text: &'a str,
    commit: Option<&'a str>,
}

impl<'a> JournalEntry<'a> {
    pub fn of(entry: &'a model::JournalEntry) -> Self {
        let branch = entry.branch.as_ref().map(RefName::full);
        let subject = match (&entry.session, entry.task.as_ref().and_then(TaskId::worktree)) {
            (Some(session), _) => session.to_string(),
            (None, Some(worktree)) => worktree.to_string(),
            (None, None) => branch.unwrap_or_default().to_owned(),
        };
        Self {
            at: entry.at,
            kind: entry.kind.to_string(),
            subject,
            repository_id: entry.repository.map(|id| id.to_string()),
            branch,
            text: &entry.text,
            commit: entry.commit.as_ref().map(CommitId::full),
        }
    }
}
