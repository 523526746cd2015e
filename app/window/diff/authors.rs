//! Says who wrote the lines of the diff, and offers the views of one turn or session.

use repobs_core::{AuthorFilter, AuthorRun, FileAuthors, Scope, TaskTurn, TurnId, counted};

use super::action::DiffScope;
use super::rows::{Line, Side};
use super::section::FileSection;
use super::state::DiffPane;
use crate::window::shell::data::ViewData;
use crate::window::shell::node::Node;
use crate::words::{self, evidence};

/// The most turns that the scope menu lists. Older turns are reached from the Sessions tab.
const TURNS_IN_MENU: usize = 8;

/// The author of a changed line.
#[derive(Clone, Copy)]
pub enum Author<'a> {
    Turn(&'a AuthorRun),
    Unexplained,
}

impl Author<'_> {
    pub fn words(self, data: &ViewData) -> String {
        let Self::Turn(run) = self else { return evidence::UNEXPLAINED.into() };
        let doubt =
            if run.is_inferred { " (inferred: it changed while a command ran)" } else { "" };
        format!("{}{doubt}", turn_name(&run.turn, data))
    }
}

/// Names a turn, as in `Turn 3 of “Fix the cart”`.
pub fn turn_name(id: &TurnId, data: &ViewData) -> String {
    format!("Turn {} of “{}”", id.number, data.name_of(&Node::Session(id.session.clone())))
}

impl FileSection {
    pub fn authors(&self) -> Option<&FileAuthors> {
        self.file.as_ref()?.authors.as_deref()
    }
}

impl DiffPane {
    /// The author of a line, or none if it is unchanged or the logs have not been read yet.
    pub fn author<'a>(&self, section: &'a FileSection, line: Line) -> Option<Author<'a>> {
        let authors = line.run.and(section.authors())?;
        let run = match line.side {
            Side::New => authors.of_added(line.index),
            // Deleted lines are numbered as at the task's start, which only the whole change shows.
            Side::Old if self.changes.answer()?.scope == Scope::All => {
                authors.of_deleted(line.index)
            }
            Side::Old => return None,
        };
        Some(run.map_or(Author::Unexplained, Author::Turn))
    }

    /// The index of a turn among the turns that changed the task, oldest first.
    pub fn turn_index(&self, id: &TurnId) -> usize {
        self.turns().position(|turn| turn.id == *id).unwrap_or_default()
    }

    fn turns(&self) -> impl DoubleEndedIterator<Item = &TaskTurn> {
        self.changes.answer().into_iter().flat_map(|changes| changes.turns.iter().flatten())
    }

    /// The turn that the diff is narrowed to, once it has been read.
    pub fn shown_turn(&self) -> Option<&TaskTurn> {
        self.changes
            .answer()
            .filter(|_| !self.is_reading() && !self.is_between_tasks())?
            .shown_turn()
    }

    /// The labelled scopes that narrow the diff by author: one for each of the newest turns that
    /// still has lines in the change, one for each recent session, and one for the lines that no
    /// log explains.
    pub(super) fn author_scopes(&self, data: &ViewData) -> Vec<(String, DiffScope)> {
        let turns = || self.turns().rev().filter(|turn| turn.has_changes());
        let plain = |filter| {
            let scope = DiffScope::Authored(filter);
            (scope.label(data), scope)
        };
        let mut scopes = Vec::new();
        for turn in turns().take(TURNS_IN_MENU) {
            let (name, scope) = plain(AuthorFilter::Turn(turn.id.clone()));
            let age = turn.started_at.map(|at| words::ago(at, data.now));
            scopes.push((words::joined([Some(name), age], " · "), scope));
        }
        let mut sessions = Vec::new();
        for session in turns().map(|turn| &turn.id.session) {
            if !sessions.contains(&session) && sessions.len() < TURNS_IN_MENU {
                sessions.push(session);
            }
        }
        scopes.extend(sessions.into_iter().map(|id| plain(AuthorFilter::Session(id.clone()))));
        scopes.extend(self.task.worktree().map(|_| plain(AuthorFilter::Unexplained)));
        scopes
    }

    /// Sentences about what the view of a turn leaves out or adds, and about unreadable logs.
    pub fn author_remarks(&self) -> Vec<String> {
        let turn = self.shown_turn();
        let unexplained =
            turn.map(|turn| &turn.unexplained_files).filter(|files| !files.is_empty());
        let unexplained = unexplained.map(|files| {
            let count = counted(files.len(), "file");
            format!(
                "Written during this turn, with lines that no log explains: {count} ({})",
                words::some_of(files, 3)
            )
        });
        let errors = self
            .changes
            .answer()
            .into_iter()
            .flat_map(|changes| changes.log_errors.first().cloned());
        turn.and_then(evidence::vanished).into_iter().chain(unexplained).chain(errors).collect()
    }
}
