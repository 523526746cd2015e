//! The journal: a list of what happened, read from the agents' logs and Git's reflogs.

use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};

use super::{CommitId, RefName, RepoId, SessionId, TaskId};

/// The commits, landings, new worktrees and ended turns since a given time.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Journal {
    pub since: Timestamp,
    /// The events, oldest first.
    pub entries: Vec<JournalEntry>,
    /// A sentence for each repository or session whose events are missing, in whole or in part.
    pub gaps: Vec<String>,
}

/// One event in the journal, such as a commit or a finished turn.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct JournalEntry {
    /// When the event happened, and not when repobs read it.
    pub at: Timestamp,
    pub kind: JournalKind,
    /// The repository, or None for a session outside every registered one.
    pub repository: Option<RepoId>,
    /// The branch, which may have been deleted since.
    pub branch: Option<RefName>,
    /// The task, or None once its branch and worktree are gone.
    pub task: Option<TaskId>,
    pub session: Option<SessionId>,
    /// The commit that was made, or the one in which a branch landed.
    pub commit: Option<CommitId>,
    /// One line: a session's name, a commit's subject, or what became of a branch or a worktree.
    pub text: String,
    /// How long a turn took.
    pub took: Option<SignedDuration>,
    /// How many files a turn is known to have edited.
    pub edited_files: usize,
    /// The kind of error that ended a turn.
    pub failure: Option<&'static str>,
}

/// The kinds of event, in the order in which those of the same second are listed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, strum::Display)]
#[strum(serialize_all = "snake_case")]
pub enum JournalKind {
    WorktreeAdded,
    Commit,
    TurnFinished,
    SessionError,
    Landed,
}

impl JournalEntry {
    pub(crate) fn bare(at: Timestamp, kind: JournalKind, text: &str) -> Self {
        Self {
            at,
            kind,
            repository: None,
            branch: None,
            task: None,
            session: None,
            commit: None,
            text: super::one_line(text),
            took: None,
            edited_files: 0,
            failure: None,
        }
    }
}

/// The journal events of a branch that has landed. They are stored, because deleting the branch
/// deletes its reflog.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Landing {
    pub repo: RepoId,
    pub branch: RefName,
    pub tip: CommitId,
    pub events: LandingEvents,
}

/// The commits and landings of a [`Landing`]. It is stored as JSON in the user's database, so its
/// field names must not change.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct LandingEvents {
    pub commits: Vec<StoredEvent>,
    pub landings: Vec<StoredEvent>,
}

/// One commit or landing of a landed branch, in the form that is stored in the user's database.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct StoredEvent {
    pub at: Timestamp,
    pub commit: CommitId,
    pub text: String,
}

impl Landing {
    pub fn entries(&self) -> impl Iterator<Item = JournalEntry> {
        let commits = self.events.commits.iter().map(|event| (JournalKind::Commit, event));
        let landings = self.events.landings.iter().map(|event| (JournalKind::Landed, event));
        commits.chain(landings).map(|(kind, event)| JournalEntry {
            repository: Some(self.repo),
            branch: Some(self.branch.clone()),
            commit: Some(event.commit.clone()),
            ..JournalEntry::bare(event.at, kind, &event.text)
        })
    }
}
