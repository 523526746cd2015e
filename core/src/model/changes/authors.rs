//! Which session and turn added or deleted each changed line.

use std::fmt::{self, Display};
use std::ops::Range;
use std::str::FromStr;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::Error;
use crate::model::{SessionId, WorktreeId};

/// One turn of one session, written `<session id>:<number>`.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct TurnId {
    pub session: SessionId,
    /// The turn's number, counted from 1 as in the session's story.
    pub number: usize,
}

impl Display for TurnId {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}:{}", self.session, self.number)
    }
}

impl FromStr for TurnId {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let parts = text.trim().rsplit_once(':');
        let turn = parts.and_then(|(session, number)| {
            let number = number.parse().ok().filter(|number| *number > 0)?;
            Some(Self { session: session.parse().ok()?, number })
        });
        turn.ok_or_else(|| {
            Error::Refused(format!("{text:?} is not a session's id, a colon and a turn from 1"))
        })
    }
}

/// Selects the lines that a diff shows by the turn or session that wrote them.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum AuthorFilter {
    /// The newest turn that wrote some of the changed lines, or during which a file changed without
    /// a logged edit.
    LastTurn,
    Turn(TurnId),
    Session(SessionId),
    /// The lines that no log explains.
    Unexplained,
}

/// The authors of one file's changed lines. A line that is in no run has none.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct FileAuthors {
    /// Runs of added lines, numbered as in the working file.
    pub added: Vec<AuthorRun>,
    /// Runs of deleted lines, numbered as in the file at the task's start.
    pub deleted: Vec<AuthorRun>,
    /// Whether some of the file's change has no known author.
    pub has_unexplained: bool,
}

/// Consecutive lines that one turn added or deleted.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct AuthorRun {
    /// The lines, counted from zero.
    pub lines: Range<u32>,
    pub turn: TurnId,
    /// Whether the log shows only that the lines changed while a shell command ran.
    pub is_inferred: bool,
}

impl FileAuthors {
    pub fn of_added(&self, line: u32) -> Option<&AuthorRun> {
        run_at(&self.added, line)
    }

    pub fn of_deleted(&self, line: u32) -> Option<&AuthorRun> {
        run_at(&self.deleted, line)
    }

    pub fn runs(&self) -> impl Iterator<Item = &AuthorRun> {
        self.added.iter().chain(&self.deleted)
    }

    /// Whether the changed lines have more than one author. Unexplained lines count as one author.
    pub fn are_mixed(&self) -> bool {
        let mut turns = self.runs().map(|run| &run.turn);
        turns.next().is_some_and(|first| self.has_unexplained || turns.any(|turn| turn != first))
    }
}

fn run_at(runs: &[AuthorRun], line: u32) -> Option<&AuthorRun> {
    runs.get(runs.partition_point(|run| run.lines.end <= line))
        .filter(|run| run.lines.contains(&line))
}

/// What one turn has contributed to a task's changes.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct TaskTurn {
    pub id: TurnId,
    pub started_at: Option<Timestamp>,
    /// The number of changed lines that the turn wrote. `files` is the number of files that hold
    /// those lines.
    pub lines: usize,
    pub files: usize,
    /// The files that have lines which no log explains, and that were last written during this
    /// turn.
    pub unexplained_files: Vec<String>,
    /// The files from which the turn's lines are gone, although no later logged edit removed them.
    pub vanished_files: Vec<String>,
}

impl TaskTurn {
    /// Whether a diff of this turn would show anything.
    pub fn has_changes(&self) -> bool {
        self.files > 0 || !self.unexplained_files.is_empty()
    }
}

/// A file that a session edited outside the worktree that it was working in.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct OutsideEdit {
    pub session: SessionId,
    /// The worktree that the session was working in, if that is an observed one.
    pub from: Option<WorktreeId>,
    /// The observed worktree that holds the file, if one does.
    pub into: Option<WorktreeId>,
    /// The file's path from the top of the worktree `into`, or its absolute path if no observed
    /// worktree holds it.
    pub path: String,
    pub at: Timestamp,
}
