//! Lists a session's edits with the turns that made them, for finding the authors of lines.
//!
//! The text of an edit is reduced to hashes of its lines as it is read.

use std::ops::Range;
use std::sync::Arc;

use jiff::Timestamp;

use super::SessionLog;
use super::events::{FileChange, FileEdit, PrivateText};
use super::replay::ReplayCache;
use super::turns::{Detail, TurnBuilder, Work, read_turns};
use crate::model::{Provider, TurnOutcome};
use crate::review::authors::LineEdit;

/// One change to one file, in one turn.
#[derive(Clone)]
pub(crate) struct TurnEdit {
    /// The index of the turn in the session's story.
    pub turn: usize,
    pub at: Option<Timestamp>,
    /// The path as the log spells it.
    pub path: Arc<str>,
    pub lines: Arc<LineEdit>,
    pub is_inferred: bool,
}

/// The time during which a turn was open, in milliseconds since 1970, and the time at which it
/// began.
#[derive(Clone)]
pub(crate) struct TurnSpan {
    pub started_at: Option<Timestamp>,
    pub open_ms: Range<i64>,
}

/// Reads the logged edits of sessions, and keeps its place in the logs that it has read.
pub(crate) struct EditReader(ReplayCache<TurnBuilder>);

impl Default for EditReader {
    fn default() -> Self {
        Self(ReplayCache::new(|| TurnBuilder::new(Detail::Lines)))
    }
}

impl EditReader {
    /// Returns the session's turns, its edits in the order of each log, and why a log could not be
    /// read to its end. The last turn has no end while the agent `is_at_work`.
    pub fn read(
        &mut self,
        provider: Provider,
        logs: &[SessionLog],
        is_at_work: bool,
        is_cancelled: &dyn Fn() -> bool,
    ) -> (Vec<TurnSpan>, Vec<TurnEdit>, Option<String>) {
        let mut edits = Vec::new();
        let (turns, error) =
            read_turns(&mut self.0, provider, logs, is_at_work, is_cancelled, |turn, at, work| {
                if let Work::Edit { path, lines: Some(lines), is_inferred } = work {
                    edits.push(TurnEdit {
                        turn,
                        at,
                        path: path.clone(),
                        lines: lines.clone(),
                        is_inferred: *is_inferred,
                    });
                }
            });
        let spans = turns.iter().map(|turn| {
            let start = turn.started_at.map_or(i64::MAX, Timestamp::as_millisecond);
            let end = turn.last_at.map_or(start, |at| at.as_millisecond() + 1);
            let end = if turn.outcome == TurnOutcome::Open { i64::MAX } else { end };
            TurnSpan { started_at: turn.started_at, open_ms: start..end }
        });
        (spans.collect(), edits, error)
    }
}

/// Reduces an edit to hashes of its lines. Returns none if the log does not give them.
pub(super) fn hash_lines(edit: &FileEdit, cwd: Option<&str>) -> Option<LineEdit> {
    let with = |text: PrivateText, hash: fn(&str) -> LineEdit| Some(hash(text.read()?.expose()));
    match edit.change {
        FileChange::Unknown => None,
        FileChange::Patched(diff) => with(diff, LineEdit::patched),
        FileChange::Created(content) => with(content, LineEdit::created),
        FileChange::Written(content) => with(content, LineEdit::written),
        FileChange::Replaced { old, new } => {
            Some(LineEdit::replaced(old.read()?.expose(), new.read()?.expose()))
        }
        FileChange::Deleted(content) => {
            with(content, LineEdit::deleted).or(Some(LineEdit::Deleted(None)))
        }
        FileChange::Hashed(lines) => Some(lines.clone()),
        FileChange::MovedFrom(path) => {
            let path = path.read()?;
            let from = FileEdit::new(path.expose(), cwd, 0, FileChange::Unknown)?;
            Some(LineEdit::MovedFrom(from.path.into_owned()))
        }
    }
}
