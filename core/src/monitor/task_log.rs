//! Gathers from the agents' logs the edits and the turns of one task.

use std::cmp::Reverse;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use jiff::Timestamp;

use crate::agents::{EditReader, EditUndoer, Editor, Evidence, TurnEdit};
use crate::derive::PlacedWork;
use crate::git::TaskTimes;
use crate::git::changes::{LoggedEdit, LoggedEdits, LoggedTurn, TaskLog};
use crate::model::{Blob, SessionId, TurnId};
use crate::review::authors::LineEdit;

/// How many of the sessions that edited a task's files are read, the latest first.
const MAX_EDITORS: usize = 100;

/// A session that belongs to the worktree, and whose commands may have written its files.
#[derive(Clone)]
pub(super) struct LocalSession {
    pub evidence: Arc<Evidence>,
    pub is_at_work: bool,
}

/// Compares only the logs, the last end of a turn and whether the agent is at work, so that each
/// step within a turn does not count as a new input.
impl PartialEq for LocalSession {
    fn eq(&self, other: &Self) -> bool {
        let (own, others) = (&self.evidence, &other.evidence);
        (&own.logs, own.last_end_at, self.is_at_work)
            == (&others.logs, others.last_end_at, other.is_at_work)
    }
}

/// Returns what the logs say about the task, and a sentence for each log that cannot be read.
pub(super) fn read_task_log(
    work: &[Arc<PlacedWork>],
    local: &[LocalSession],
    times: &TaskTimes,
    reader: &mut EditReader,
    interrupt: &AtomicBool,
) -> (TaskLog, Vec<String>) {
    let last_edit_at =
        |placed: &PlacedWork| placed.files.values().filter_map(|file| file.edit.at).max();
    let mut editors: Vec<_> =
        work.iter().filter_map(|placed| Some((last_edit_at(placed)?, &**placed))).collect();
    editors.retain(|(at, _)| times.begins_by(*at));
    editors.sort_by_key(|(at, _)| Reverse(*at));
    editors.truncate(MAX_EDITORS);

    let local_one = |id: &SessionId| local.iter().find(|it| it.evidence.id == *id);
    let others = local.iter().filter(|it| {
        it.evidence.details.last_activity_at.is_some_and(|at| times.begins_by(at))
            && !editors.iter().any(|(_, placed)| placed.session == it.evidence.id)
    });
    let others = others.map(|it| (&it.evidence.id, &it.evidence.logs, None));
    let sessions = editors
        .iter()
        .map(|(_, placed)| (&placed.session, &placed.work.logs, Some(*placed)))
        .chain(others);

    let (mut log, mut errors) = (TaskLog::default(), Vec::new());
    for (id, logs, placed) in sessions {
        let is_at_work = local_one(id).is_some_and(|it| it.is_at_work);
        let (spans, edits, error) =
            reader.read(id.provider(), logs, is_at_work, &|| interrupt.load(Ordering::Relaxed));
        errors.extend(error.map(|cause| format!("Cannot read {cause}")));
        let (turn, is_local) = (
            |index: usize| TurnId { session: id.clone(), number: index + 1 },
            local_one(id).is_some(),
        );
        for (index, span) in spans.into_iter().enumerate() {
            let open_ms = if is_local { span.open_ms } else { 0..0 };
            log.turns.insert(turn(index), LoggedTurn { started_at: span.started_at, open_ms });
        }
        let path_of = |logged: &str| Some(placed?.files.get(logged)?.path.clone());
        for TurnEdit { turn: index, at, path, mut lines, is_inferred } in edits {
            let Some((path, at)) = path_of(&path).zip(at.filter(|at| times.contains(*at))) else {
                continue;
            };
            if let LineEdit::MovedFrom(origin) = &*lines {
                let Some(origin) = path_of(origin) else { continue };
                lines = Arc::new(LineEdit::MovedFrom(origin));
            }
            log.edits.entry(path).or_default().push(LoggedEdit {
                turn: turn(index),
                at,
                lines,
                is_inferred,
            });
        }
    }
    for edits in log.edits.values_mut() {
        edits.sort_by_key(|edit| edit.at);
    }
    (log, errors)
}

/// The logged edits in a task's worktree. The logs themselves are read only if an earlier version
/// of a file has to be rebuilt from them.
pub(super) struct TaskEdits<'a> {
    work: &'a [Arc<PlacedWork>],
    /// For each path in the worktree, when it was last edited.
    edited_at: OnceLock<foldhash::HashMap<&'a str, Option<Timestamp>>>,
    undoer: Mutex<&'a mut EditUndoer>,
    interrupt: &'a AtomicBool,
}

impl<'a> TaskEdits<'a> {
    pub fn new(
        work: &'a [Arc<PlacedWork>],
        undoer: &'a mut EditUndoer,
        interrupt: &'a AtomicBool,
    ) -> Self {
        Self { work, edited_at: OnceLock::new(), undoer: Mutex::new(undoer), interrupt }
    }
}

impl LoggedEdits for TaskEdits<'_> {
    fn last_edit_at(&self, path: &str) -> Option<Timestamp> {
        let all = self.edited_at.get_or_init(|| {
            let mut all = foldhash::HashMap::<_, Option<Timestamp>>::default();
            for file in self.work.iter().flat_map(|placed| placed.files.values()) {
                let latest = all.entry(&*file.path).or_default();
                *latest = file.edit.at.max(*latest);
            }
            all
        });
        *all.get(path)?
    }

    fn undo(&self, path: &str, present: &[u8], wanted: &Blob) -> Option<Vec<u8>> {
        self.last_edit_at(path)?;
        let editors = self.work.iter().filter_map(|placed| {
            let files = placed.files.iter().filter(|(_, file)| file.path == path);
            let edited_at = files.clone().map(|(_, file)| file.edit.at).max()?;
            let paths = files.map(|(logged, _)| &**logged).collect();
            Some((
                edited_at,
                Editor { provider: placed.session.provider(), logs: &placed.work.logs, paths },
            ))
        });
        let mut editors: Vec<_> = editors.collect();
        editors.sort_by_key(|(at, _)| Reverse(*at));
        let editors: Vec<_> = editors.into_iter().take(MAX_EDITORS).map(|(_, it)| it).collect();
        let mut undoer = self.undoer.lock().unwrap_or_else(PoisonError::into_inner);
        undoer.find(&editors, present, wanted, &|| self.interrupt.load(Ordering::Relaxed))
    }
}
