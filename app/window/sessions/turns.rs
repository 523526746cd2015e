//! Builds the rows for the turns of one lane of the timeline, newest first, each turn with its
//! edited files.

use std::collections::{BTreeSet, HashMap};
use std::path::{Component, Path};
use std::sync::Arc;

use jiff::{SignedDuration, Timestamp};
use repobs_core::{
    AttentionKind, AuthorFilter, Changes, Checkout, Confidence, Review, Session, SessionId,
    StateKind, Story, StoryTurn, TaskId, TurnId, TurnOutcome, counted, one_line,
};

use super::state::SessionsAction;
use crate::window::diff::action::{DiffAction, DiffScope};
use crate::window::pages::evidence;
use crate::window::shell::action::{Action, Command, Shortcut};
use crate::window::shell::node::Node;
use crate::window::widgets::content::{Cell, Mark, Tone};
use crate::words;
use crate::words::activity;

const FILES_AT_FIRST: usize = 4;
/// The most checks that are listed under a turn, which are its last ones. The Evidence tab has them
/// all.
const CHECKS_LISTED: usize = 3;

/// Identifies a turn by its session and its index in that session.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct TurnKey {
    pub session: SessionId,
    /// The turn's index in its session, where 0 is the oldest.
    pub number: usize,
}

/// Identifies a row in the list of turns, so that the cursor stays on it when the list is rebuilt.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum RowKey {
    /// The heading above one session's turns, in a lane that has several sessions.
    Session(SessionId),
    Turn(TurnKey),
    /// A file that a turn edited, by its index, or the row at that index which counts the remaining
    /// files.
    File(TurnKey, usize),
    /// One of the rows about a turn's changes and checks, by its index among those rows.
    Fact(TurnKey, usize),
}

pub type Stories = HashMap<SessionId, Arc<Story>>;

impl RowKey {
    pub fn turn(&self) -> Option<&TurnKey> {
        match self {
            Self::Session(_) => None,
            Self::Turn(turn) | Self::File(turn, _) | Self::Fact(turn, _) => Some(turn),
        }
    }
}

/// One row in the list of turns: a session's heading, a turn, or one of a turn's files or facts.
#[derive(Clone, Debug, PartialEq)]
pub struct TurnRow {
    pub key: RowKey,
    pub time: String,
    pub label: Cell,
    pub detail: String,
    pub length: String,
    /// The row's commands. Enter runs the first, unless that command has a shortcut of its own.
    pub commands: Vec<Command>,
}

impl TurnRow {
    fn new(key: RowKey, label: Cell, commands: Vec<Command>) -> Self {
        let [time, detail, length] = Default::default();
        Self { key, time, label, detail, length, commands }
    }

    pub fn accessible_name(&self) -> String {
        let parts = [&self.time, &self.label.text, &self.detail, &self.length];
        words::joined(parts.map(|part| Some(part.clone())), ", ")
    }
}

/// The list of turns that the Sessions tab shows for the selected lane, with its cursor.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Turns {
    pub rows: Vec<TurnRow>,
    pub cursor: Option<usize>,
    pub remark: String,
    pub when_empty: &'static str,
    pub failure: Option<String>,
}

/// The inputs from which the list of turns is built.
pub struct Listing<'a> {
    /// The sessions of one lane of the timeline, newest first.
    pub thread: &'a [Arc<Session>],
    pub stories: &'a Stories,
    pub unfolded: &'a BTreeSet<TurnKey>,
    pub checkout: Option<&'a Checkout>,
    /// The worktree's changes with their authors, once those have been read.
    pub changes: Option<&'a Changes>,
    pub now: Timestamp,
}

impl Listing<'_> {
    pub fn turns(&self, cursor: Option<&RowKey>) -> Turns {
        let mut turns = Turns { when_empty: "Reading", ..Turns::default() };
        let (mut count, mut files) = (0, BTreeSet::new());
        for (place, session) in self.thread.iter().enumerate() {
            let Some(story) = self.stories.get(&session.id) else { continue };
            turns.when_empty =
                if session.details.has_log { "No turn yet" } else { "It has no log" };
            if let Some(error) = &story.error {
                turns.failure =
                    Some(one_line(&format!("Some turns may be missing. Cannot read {error}")));
            }
            if self.thread.len() > 1 {
                turns.rows.push(heading(session, place + 1 < self.thread.len()));
            }
            for (number, turn) in story.turns.iter().enumerate().rev() {
                self.add_turn(
                    TurnKey { session: session.id.clone(), number },
                    turn,
                    &story.outside,
                    &mut turns.rows,
                );
            }
            count += story.turns.len();
            files.extend(&story.files);
        }
        if count > 0 {
            let files =
                (!files.is_empty()).then(|| format!("{} edited", counted(files.len(), "file")));
            turns.remark = words::joined([Some(counted(count, "turn")), files], " · ");
        }
        turns.cursor = turns.rows.iter().position(|row| Some(&row.key) == cursor);
        turns
    }

    fn add_turn(
        &self,
        key: TurnKey,
        turn: &StoryTurn,
        outside: &[String],
        rows: &mut Vec<TurnRow>,
    ) {
        let state = self.thread.iter().find(|it| it.id == key.session).map(|session| session.state);
        let label = match state.filter(|state| is_waiting(turn, state.kind)) {
            Some(state) => Cell::text(words::state(state.kind)).mark(Mark::of(state)),
            None => outcome(turn),
        };
        rows.push(TurnRow {
            time: turn.started_at.map(|at| activity::moment(at, self.now)).unwrap_or_default(),
            detail: words::joined([Some(activity::tools(turn)), waited(turn)], " · "),
            length: length(turn, self.now).unwrap_or_default(),
            ..TurnRow::new(RowKey::Turn(key.clone()), label, Vec::new())
        });
        self.add_facts(&key, turn, outside, rows);
        // A "Show more" row for a single file would save nothing, so that file is listed.
        let is_whole = turn.files.len() <= FILES_AT_FIRST + 1 || self.unfolded.contains(&key);
        let listed = if is_whole { turn.files.len() } else { FILES_AT_FIRST };
        for (place, file) in turn.files[..listed].iter().enumerate() {
            rows.push(TurnRow::new(
                RowKey::File(key.clone(), place),
                Cell::code(words::short_path(Path::new(file))).tone(Tone::Muted),
                self.commands(file),
            ));
        }
        if !is_whole {
            let label = format!("Show {} more files", turn.files.len() - listed);
            let show = Command::new(&label, SessionsAction::ShowAllFiles(key.clone()).into());
            rows.push(TurnRow::new(
                RowKey::File(key, listed),
                Cell::text(label).tone(Tone::Accent),
                vec![show],
            ));
        }
    }

    /// Adds the rows that say what is left of a turn's edits, and how its checks ended.
    fn add_facts(
        &self,
        key: &TurnKey,
        turn: &StoryTurn,
        outside: &[String],
        rows: &mut Vec<TurnRow>,
    ) {
        let first = rows.len();
        let mut add = |label: Cell, detail: String, commands: Vec<Command>| {
            let key = RowKey::Fact(key.clone(), rows.len() - first);
            rows.push(TurnRow { detail, ..TurnRow::new(key, label, commands) });
        };
        let warning = |text: String| {
            Cell::text(text)
                .tone(Tone::Warning)
                .mark(Mark::Attention(AttentionKind::EditedElsewhere))
        };
        let id = TurnId { session: key.session.clone(), number: key.number + 1 };
        if let Some((left, checkout)) = self.changes.and_then(|it| it.turn(&id)).zip(self.checkout)
        {
            if left.has_changes() {
                let narrow = DiffAction::SetScope(DiffScope::Authored(AuthorFilter::Turn(id)));
                let action = Action::RevealDiff(TaskId::Worktree(checkout.id.clone()), narrow);
                let show = Command::new("Show this turn's changes", action);
                let size =
                    format!("{} in {}", counted(left.lines, "line"), counted(left.files, "file"));
                let label = Cell::text(&show.label).tone(Tone::Accent).mark(Mark::Changes);
                add(label, if left.files > 0 { size } else { String::new() }, vec![show]);
            }
            if let Some(vanished) = words::evidence::vanished(left) {
                add(warning(vanished), String::new(), Vec::new());
            }
        }
        let elsewhere = turn.files.iter().filter(|file| outside.contains(file)).count();
        if elsewhere > 0 {
            let text = format!("Edited {} outside the worktree", counted(elsewhere, "file"));
            add(warning(text), String::new(), Vec::new());
        }
        let earlier = turn.checks.len().saturating_sub(CHECKS_LISTED);
        if earlier > 0 {
            add(Cell::muted(counted(earlier, "earlier check")), String::new(), Vec::new());
        }
        for check in &turn.checks[earlier..] {
            add(evidence::outcome(check), words::evidence::runner(check, ""), Vec::new());
        }
    }

    /// The commands for a file that a turn edited. A log can name any path, so opening is offered
    /// only for a path inside the worktree.
    fn commands(&self, file: &str) -> Vec<Command> {
        let is_inside =
            Path::new(file).components().all(|part| matches!(part, Component::Normal(_)));
        let copy = Command::new("Copy path", Action::Copy(one_line(file))).key(Shortcut::Copy);
        let Some(checkout) = self.checkout.filter(|_| is_inside) else { return vec![copy] };
        let task = TaskId::Worktree(checkout.id.clone());
        vec![
            Command::new(
                "Show its changes",
                Action::RevealDiff(task, DiffAction::GoToFile(file.into())),
            ),
            Command::new(
                "Open in the editor",
                Action::OpenInEditor(checkout.path.clone(), Some((file.into(), 1))),
            ),
            copy,
        ]
    }
}

fn heading(session: &Session, follows_another: bool) -> TurnRow {
    let select =
        Command::new("Select this session", Action::Select(Node::Session(session.id.clone())));
    TurnRow {
        detail: if follows_another {
            "continued in the same process".into()
        } else {
            String::new()
        },
        ..TurnRow::new(
            RowKey::Session(session.id.clone()),
            Cell::text(session.name()),
            vec![select],
        )
    }
}

/// Whether a turn waits for the user, given the present state of its session.
fn is_waiting(turn: &StoryTurn, state: StateKind) -> bool {
    state.is_waiting() && turn.outcome == TurnOutcome::Open
}

fn outcome(turn: &StoryTurn) -> Cell {
    let state = |kind| Mark::State(kind, Confidence::Direct);
    let cell = Cell::text(activity::outcome(turn));
    match turn.outcome {
        TurnOutcome::Open => cell.mark(state(StateKind::Running)),
        TurnOutcome::Finished => cell.mark(Mark::Review(Review::Reviewed)),
        TurnOutcome::Interrupted => cell.mark(state(StateKind::IdleOrTurnFinished)),
        TurnOutcome::Error => cell.mark(state(StateKind::Error)).tone(Tone::Error),
        TurnOutcome::CutOff => cell.mark(state(StateKind::Ended)),
    }
}

/// A turn's duration as text. A running turn is given in whole minutes, because the window is not
/// redrawn every second.
fn length(turn: &StoryTurn, now: Timestamp) -> Option<String> {
    let length = turn.length(now)?;
    Some(match length.as_mins() {
        _ if turn.outcome != TurnOutcome::Open => activity::length(length),
        0 => "<1m".into(),
        minutes => activity::length(SignedDuration::from_mins(minutes)),
    })
}

fn waited(turn: &StoryTurn) -> Option<String> {
    let total: SignedDuration =
        turn.waits.iter().map(|wait| wait.end.duration_since(wait.start)).sum();
    (total.as_secs() > 0).then(|| format!("waited {} for you", activity::length(total)))
}

/// Describes a turn in one line, for a tooltip. `state` is the present state of its session.
pub fn summary(turn: &StoryTurn, state: StateKind, now: Timestamp) -> String {
    let label = if is_waiting(turn, state) { words::state(state) } else { activity::outcome(turn) };
    let parts = [
        turn.started_at.map(|at| activity::moment(at, now)),
        Some(label.to_owned()),
        length(turn, now),
        Some(activity::tools(turn)),
        waited(turn),
    ];
    words::joined(parts, " · ")
}
