//! The reducer, which folds any agent's events into a small summary of one log.
//!
//! The summary holds the state of the last turn, the open calls, the tokens spent, the files
//! edited and the checks run. It is cached on disk, so it holds no private text. The list of all
//! turns would make it large, so `story` builds that on demand from the same events.

mod calls;
mod commands;
mod edits;
mod plan;
mod times;
mod usage;

use std::path::PathBuf;
use std::sync::Arc;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::events::{Event, Rewind};
use super::{Continuation, Evidence, Process, Turn, Version, label};
use crate::model::{ContextUse, Details, SessionActivity, SessionId};
use calls::OpenCalls;
use edits::Edits;
use plan::Plan;

pub(super) use commands::{CheckLog, Commands};
pub(crate) use edits::{EditedFile, EditedFiles};
pub(crate) use times::is_future;
pub(super) use times::{Times, activity_span};
pub(super) use usage::{LimitReading, Limits, Usage};

/// What is known from one log's events so far.
#[derive(Debug, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Summary {
    pub cwd: Option<String>,
    pub branch: Option<String>,
    pub model: Option<String>,
    pub version: Option<Version>,

    /// The state of the last turn.
    pub turn: Turn,
    /// The times of the records that set `turn`.
    pub turn_times: Times,
    /// The times of all the records that count as activity.
    pub activity: Times,
    /// The latest time at which a turn ended.
    pub last_end_at: Option<Timestamp>,
    /// When the last turn asked a question that does not block it, if that is still unanswered.
    pub asked_at: Option<Timestamp>,
    /// Whether requests for approval are settled without the user.
    pub has_auto_approval: bool,
    /// Whether the current events were copied from another session.
    pub is_in_copy: bool,
    pub calls: OpenCalls,
    pub plan: Plan,
    pub edits: Edits,
    pub commands: Commands,

    pub usage: Usage,
    pub context_used: Option<u64>,
    pub context_window: Option<u64>,
    pub limits: Limits,
}

impl Summary {
    /// Updates the summary with one event that happened at `at`.
    pub fn apply(&mut self, at: Option<Timestamp>, event: &Event) {
        match *event {
            Event::TurnStarted => {
                self.is_in_copy = false;
                self.commands.forget_stash();
                self.begin_work(at);
            }
            Event::TurnContinued => self.begin_work(at),
            Event::Working => self.set_turn(self.calls.turn(self.has_auto_approval), at),
            Event::MaybeWorking => self.set_turn(Turn::Unmarked, at),
            Event::TurnEnded(end) => {
                self.set_turn(end.into(), at);
                self.end_turn(at);
            }
            Event::TurnEndConfirmed => {
                self.turn = Turn::Finished;
                self.end_turn(at);
            }
            Event::OutsideTurn(turn) => {
                self.set_turn(turn, at);
                if !turn.is_open() {
                    self.end_turn(at);
                }
            }
            Event::Activity => self.activity.include(at),

            Event::TurnImplied | Event::Fingerprint(_) => self.is_in_copy = false,
            Event::Copied => self.is_in_copy = true,
            Event::Rewound(Rewind::Everything) => self.forget_turns(),

            Event::CallStarted(ref call) => self.calls.open(call, at),
            Event::CallRunning { id, tool } => self.calls.mark_running(id, tool, at),
            Event::CallProgressed { id, step } => self.calls.progress(id, step, at),
            Event::CallEnded { id, .. } => self.calls.close(id),
            Event::CallsAbandoned => self.abandon_calls(at),
            Event::FileEdited(_) if self.is_in_copy => {}
            Event::FileEdited(ref edit) => self.edits.add(edit, self.cwd.as_deref(), at),

            Event::QuestionAsked(_) => self.asked_at = at,
            Event::AutoApproval(is_on) => self.has_auto_approval = is_on,
            Event::Prompt(_) => {
                self.asked_at = None;
                self.plan.note_prompt();
            }
            Event::Plan(change) => self.plan.apply(change),

            Event::Usage { reply, tokens } => self.usage.add(reply, tokens),
            Event::ContextUsed(tokens) => self.context_used = tokens,
            Event::ContextWindow(tokens) => self.context_window = Some(tokens),
            Event::Limit(ref reading) => self.limits.add(reading.clone()),

            Event::Cwd(cwd) => {
                if self.cwd.as_deref() != Some(cwd) {
                    self.cwd = Some(cwd.to_owned());
                }
            }
            Event::Branch(name) | Event::InitialBranch(name) => set_label(&mut self.branch, name),
            Event::Model(name) => set_label(&mut self.model, name),
            Event::Version(version) => self.version = Some(version),

            Event::CommandStarted { .. }
            | Event::CommandContinues { .. }
            | Event::CommandEnded { .. } => {}
            // Only sinks have a use for these.
            Event::MaybePrompt
            | Event::Rewound(Rewind::LastTurn)
            | Event::ToolUsed(_)
            | Event::ToolRan(_)
            | Event::Waited(_)
            | Event::Reply(_) => {}
        }
    }

    /// Updates the log's checks with one event. It must be called before [`Self::apply`] is given
    /// the same event.
    pub fn track_checks(&mut self, at: Option<Timestamp>, event: &Event) {
        match *event {
            _ if self.is_in_copy => {}
            Event::FileEdited(ref edit) if !edit.is_inferred => self.commands.postpone(at),
            Event::CommandStarted { id, command } => self.commands.start(id, command, at),
            Event::CommandContinues { id, alias } => {
                self.commands.continue_in_background(id, alias)
            }
            Event::CommandEnded { id, end } => self.commands.end(id, end, at),
            _ => {}
        }
    }

    /// Returns the details of a session that has only this log. An agent overrides the fields
    /// about which it knows more, such as the title and the tokens.
    pub fn details(&self, id: &SessionId, now: Timestamp) -> Details {
        let (first_activity_at, last_activity_at) = activity_span(&[self.activity], now);
        Details {
            title: id.plain_title(),
            cwd: self.cwd.as_ref().map(PathBuf::from),
            logged_branch: self.branch.clone(),
            model: self.model.clone(),
            agent_version: self.version.map(Version::text),
            first_activity_at,
            last_activity_at,
            subagents: 0,
            tokens: self.usage.unnamed,
            context: self.context_used.map(|used| ContextUse { used, window: self.context_window }),
            has_log: true,
        }
    }

    /// Returns the evidence for a session whose main log this is. An agent overrides the fields
    /// that come from its other files.
    pub fn evidence(&self, id: &SessionId, details: Details, process: Process) -> Evidence {
        Evidence {
            id: id.clone(),
            details: Arc::new(details),
            process,
            report: None,
            turn: self.turn,
            turn_at: self.turn_times.last(),
            working_subagents: Vec::new(),
            process_folders: Vec::new(),
            edited_folders: Vec::new(),
            has_withdrawn_title: false,
            activity: SessionActivity {
                doing: self.calls.doing(),
                plan: self.plan.progress(),
                process: None,
            },
            asked_at: self.asked_at,
            last_end_at: self.last_end_at,
            logs: Vec::new(),
            continuation: Continuation::default(),
        }
    }

    fn abandon_calls(&mut self, at: Option<Timestamp>) {
        self.calls.abandon(at);
        self.commands.abandon_calls(at);
    }

    fn begin_work(&mut self, at: Option<Timestamp>) {
        self.abandon_calls(at);
        self.asked_at = None;
        self.set_turn(Turn::Generating, at);
    }

    fn set_turn(&mut self, turn: Turn, at: Option<Timestamp>) {
        self.turn = turn;
        self.turn_times.include(at);
        self.activity.include(at);
    }

    /// Closes the turn, whose final state has just been set.
    fn end_turn(&mut self, at: Option<Timestamp>) {
        self.last_end_at = self.last_end_at.max(at);
        self.edits.end_turn();
        if matches!(self.turn, Turn::Failed(_)) {
            self.calls = OpenCalls::default();
        }
        if !matches!(self.turn, Turn::Unmarked | Turn::Unrecognised) {
            self.abandon_calls(at);
        }
    }

    fn forget_turns(&mut self) {
        self.turn = Turn::NotStarted;
        self.turn_times = Times::default();
        self.calls = OpenCalls::default();
        self.plan = Plan::default();
        self.edits = Edits::default();
        self.commands = Commands::default();
        self.usage = Usage::default();
        self.context_used = None;
        self.limits = Limits::default();
    }
}

/// Stores a name as one short line. Most records repeat the last name, which costs no allocation.
fn set_label(stored: &mut Option<String>, name: &str) {
    if stored.as_deref() != Some(name)
        && let Some(name) = label(name)
    {
        *stored = Some(name);
    }
}
