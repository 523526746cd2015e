//! What happened, as the agents' logs and Git's reflogs tell it.

use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};

use super::{CommitId, RefName, RepoId, SessionId, TaskId};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Journal {
    pub since: Timestamp,
    /// Oldest first.
    pub entries: Vec<JournalEntry>,
    /// A sentence for each repository or session whose events are missing, in whole or in part.
    pub gaps: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct JournalEntry {
    /// When it happened, not when it was read.
    pub at: Timestamp,
    pub kind: JournalKind,
    /// None for a session outside every registered repository.
    pub repository: Option<RepoId>,
    /// It may have been deleted since.
    pub branch: Option<RefName>,
    /// None once the branch and the worktree are gone.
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

/// In the order in which events of the same second are listed.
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

/// A landed branch's part of the journal, which is stored because its reflog goes with it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Landing {
    pub repo: RepoId,
    pub branch: RefName,
    pub tip: CommitId,
    pub events: LandingEvents,
}

/// Stored as JSON in the user's database, so its fields keep their names.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct LandingEvents {
    pub commits: Vec<StoredEvent>,
    pub landings: Vec<StoredEvent>,
}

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
