//! The evidence on a task: the links at the top of its page, and its Evidence tab.

use repobs_core::*;

use super::tables;
use super::task_facts::TaskFacts;
use crate::window::diff::action::{DiffAction, DiffScope};
use crate::window::shell::action::{Action, Command, Shortcut, Tab};
use crate::window::shell::data::ViewData;
use crate::window::shell::node::Node;
use crate::window::shell::view_state::TableId;
use crate::window::widgets::content::{Block, Cell, Column, Mark, Table, TableRow, Tone};
use crate::words::{self, evidence};

/// The most files that the Evidence tab names as changed since a check was run.
const FILES_NAMED: usize = 3;

/// The links at the top of a task's page, each with its action: the state of the tests, the unseen
/// flags, and the edits that its agents made outside the worktree.
pub fn links(task: TaskFacts, data: &ViewData) -> Vec<(Cell, Action)> {
    let Some(worktree) = task.worktree.filter(|own| !own.checkout.missing) else {
        return Vec::new();
    };
    let tests = task.tests().map_or(Cell::muted("Tests: reading"), |tests| {
        let run = worktree.tests.as_ref().and_then(|tests| tests.run.as_ref());
        let runner = run.map(|run| evidence::runner(&run.check, &run.subfolder));
        let age = run.map(|run| words::ago(run.check.started_at, data.now));
        Cell { text: words::joined([Some(tests.text), runner, age], ", "), ..tests }
    });
    let mut links = vec![(tests, Action::SetTab(Tab::Evidence))];
    for (kind, words) in evidence::flag_counts(task.repo.unseen_flags(task.id)) {
        let cell = Cell::text(words).tone(Tone::Warning);
        let cell = if links.len() == 1 { cell.mark(Mark::Flag) } else { cell };
        links.push((cell, Action::RevealDiff(task.id.clone(), DiffAction::GoToFlag(kind))));
    }
    links.extend(edits_outside(task, data).map(|cell| (cell, Action::SetTab(Tab::Evidence))));
    links
}

/// The most serious warning about a task, for a row that has room for only one: a test failure, or
/// else its unseen flags, or else its edits outside the worktree.
pub fn worst(task: TaskFacts, data: &ViewData) -> Option<Cell> {
    let failure = task.tests().filter(|tests| tests.tone == Tone::Error);
    failure.or_else(|| task.flags()).or_else(|| edits_outside(task, data))
}

fn edits_outside(task: TaskFacts, data: &ViewData) -> Option<Cell> {
    let words = evidence::edits_outside(&data.snapshot, task.id.worktree()?)?;
    Some(
        Cell::text(words).tone(Tone::Warning).mark(Mark::Attention(AttentionKind::EditedElsewhere)),
    )
}

/// The command that copies a message about the task's failed tests, if they failed.
pub fn copy_failure(repo: &Repository, task: &TaskId) -> Option<Command> {
    let message = evidence::failure_message(repo.tests(task)?.failure()?);
    Some(Command::new("Copy the test failure", Action::Copy(message)).key(Shortcut::TestFailure))
}

/// Describes how a check ended, in the colour of its outcome.
pub fn outcome(check: &Check) -> Cell {
    let tone = match check.outcome {
        CheckOutcome::Failed => Tone::Error,
        CheckOutcome::Unknown => Tone::Muted,
        CheckOutcome::Passed | CheckOutcome::Running => Tone::Text,
    };
    Cell::text(evidence::outcome(check)).tone(tone).mark(Mark::Check(check.outcome))
}

/// The Evidence tab's tables of checks and of edits outside the worktree. `checks` is none while
/// the checks are being read.
pub fn blocks(
    task: TaskFacts,
    checks: Option<Result<&TaskChecks, &str>>,
    data: &ViewData,
) -> Vec<Block> {
    let runs = match checks {
        None => Table::new(TableId::Checks, "Checks", &[], std::iter::empty()).or_say("Reading"),
        Some(Err(error)) => {
            let text = one_line(&format!("The checks cannot be read: {error}"));
            Block::Alert(Tone::Error, text, Some(Command::new("Retry", Action::Rescan)))
        }
        Some(Ok(checks)) => runs(task, checks, data).or_say(
            "No log shows a test, lint or build run here. You or your CI may still have run them.",
        ),
    };
    let copy = copy_failure(task.repo, task.id).map(|command| Block::Buttons(vec![command]));
    let outside = task.id.worktree().and_then(|id| outside(id, data).unless_empty());
    [outside, Some(runs), copy].into_iter().flatten().collect()
}

fn runs(task: TaskFacts, checks: &TaskChecks, data: &ViewData) -> Table {
    const COLUMNS: &[Column] = &[
        Column::wide("Outcome", 170.0),
        Column::wide("Runner", 110.0),
        Column::wide("Changed since", 170.0).optional(),
        Column::number("Age", 48.0),
    ];
    let rows = checks.runs.iter().rev().map(|run| {
        let named: Vec<_> = checks.changed_since(run).take(FILES_NAMED).collect();
        let changed = match run.changed_files {
            0 => evidence::changed_since(run).unwrap_or("Nothing".into()),
            files if files > FILES_NAMED => {
                format!("{}: {}, …", counted(files, "file"), named.join(", "))
            }
            _ => named.join(", "),
        };
        let cells = [
            outcome(&run.check),
            Cell::code(evidence::runner(&run.check, &run.subfolder)),
            Cell::muted(changed).rank(run.changed_files as i64),
            tables::age(Some(run.check.started_at), data.now),
        ];
        let command = run.turn.map(|number| {
            let turn = AuthorFilter::Turn(TurnId { session: run.session.clone(), number });
            let narrow = DiffAction::SetScope(DiffScope::Authored(turn));
            Command::new("Its turn", Action::RevealDiff(task.id.clone(), narrow))
        });
        TableRow { command, ..TableRow::new(None, cells) }
    });
    let remark = "What the agents' logs show, newest first".into();
    Table { remark, ..Table::new(TableId::Checks, "Checks", COLUMNS, rows) }
}

fn outside(id: &WorktreeId, data: &ViewData) -> Table {
    const COLUMNS: &[Column] = &[
        Column::wide("Path", 200.0),
        Column::wide("In", 110.0),
        Column::wide("Session", 140.0).optional(),
        Column::number("Age", 48.0),
    ];
    let rows = data.snapshot.edits_outside(id).map(|edit| {
        let place = evidence::edited_worktree(&data.snapshot, edit);
        let cells = [
            Cell::code(words::short_path(edit.path.as_ref())),
            place.map_or(Cell::muted("No observed worktree"), |it| {
                Cell::text(it).tone(Tone::Warning)
            }),
            Cell::muted(data.name_of(&Node::Session(edit.session.clone()))),
            tables::age(Some(edit.at), data.now),
        ];
        let command = edit.into.clone().map(|into| {
            let file = DiffAction::GoToFile(edit.path.clone());
            Command::new("Show", Action::RevealDiff(TaskId::Worktree(into), file))
        });
        TableRow { command, ..TableRow::new(None, cells) }
    });
    Table::new(TableId::OutsideEdits, "Edits outside this worktree", COLUMNS, rows)
}
