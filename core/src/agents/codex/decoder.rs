//! Turns the records of a rollout, which is Codex's log of one thread, into events.

use std::collections::BTreeSet;

use jiff::SignedDuration;
use serde::{Deserialize, Serialize};

use super::calls::Calls;
use super::commands::is_shortened;
use super::forks::CopiedHistory;
use super::locks::LockHistory;
use super::record::{self, ChangedFile, Payload, Record, thread_id};
use super::threads::LAYOUT;
use super::titles::CheckedName;
use crate::agents::events::{
    CallStatus, Command, CommandEnd, CommandExit, Event, Events, FileChange, FileEdit, PrivateText,
    Rewind, TurnEnd,
};
use crate::agents::source::files::Layout;
use crate::agents::source::json::Text;
use crate::agents::source::log_files::Decoder;
use crate::agents::{ApiError, Turn, Version};
use crate::model::{SessionId, Tokens, ToolKind};

/// The first version of Codex in which a process holds a lock file for each thread that it has
/// loaded.
const FIRST_WITH_LOCKS: Version = Version(0, 147, 0);
/// The shortest delay before a tool runs that counts as a wait for the user. A shorter one is
/// Codex's own work.
const MIN_WAIT: SignedDuration = SignedDuration::from_secs(2);
/// The types of record that are known, and that say nothing about state, folder or tokens.
const IGNORED: &[&str] = &[
    "inter_agent_communication",
    "inter_agent_communication_metadata",
    "realtime_item",
    "retained_context",
    "security_risk_score",
    "world_state",
];

/// Whom a thread works for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(super) enum Role {
    /// The thread works for the user. Each such thread is a session.
    #[default]
    TopLevel,
    Subagent,
    /// The thread is Codex's automatic reviewer of requests for approval.
    Guardian,
}

/// Decodes one rollout, which is Codex's log of a thread, and keeps what only Codex records: the
/// thread's id, forks, lock and name.
#[derive(Debug, Default, PartialEq, Serialize, Deserialize)]
pub(in crate::agents) struct RolloutDecoder {
    pub(super) thread: Option<SessionId>,
    /// The thread that spawned this one as a subagent.
    pub(super) parent: Option<SessionId>,
    pub(super) forked_from: Option<SessionId>,
    pub(super) role: Role,
    /// The working folder that the log's header names, which turns copied from a parent cannot have
    /// changed.
    pub(super) first_cwd: Option<String>,
    pub(super) copied: CopiedHistory,
    /// Digests of the ids of all the log's turns, including those copied from a parent.
    pub(super) turns: BTreeSet<u64>,

    /// Whether the log was written by a version of Codex that holds a lock file for each loaded
    /// thread.
    pub(super) takes_locks: bool,
    pub(super) lock_history: LockHistory,
    /// Whether the thread was started in Codex's own terminal interface.
    pub(super) is_from_terminal: bool,
    pub(super) has_prompt: bool,
    pub(super) checked_name: Option<CheckedName>,

    pub(super) last_turn: LastTurn,
    pub(super) calls: Calls,
    /// Whether the log marks the starts and ends of turns, which old versions of Codex do not.
    has_turn_events: bool,
    /// Whether the log has `token_usage_record`s, which are then counted in place of its
    /// `token_count` events.
    has_usage_records: bool,
    /// The running total in the last `token_count`, by which a repeat of it is recognised.
    running_total: Option<(Tokens, u64)>,
}

/// What the decoder remembers about the log's last turn. It is reset when a new turn starts.
#[derive(Debug, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct LastTurn {
    /// A digest of the turn's id.
    pub fingerprint: u64,
    has_compacted: bool,
    /// Whether the turn holds a prompt or names what triggered it, which shows that it is more than
    /// a compaction of the context.
    has_cause: bool,
    /// Whether the turn proposed a plan for the user to accept.
    has_plan: bool,
}

impl Decoder for RolloutDecoder {
    type Record<'a> = Record<'a>;

    const LAYOUT: Layout = LAYOUT;

    fn parse(bytes: &[u8]) -> Option<(Record<'_>, &[u8])> {
        record::parse(bytes)
    }

    fn decode(&mut self, record: &Record, events: &mut Events) -> bool {
        let payload = &record.payload;
        events.at = record.timestamp.time();
        let is_bare_header = !record.kind.is_present() && payload.id.is_present();
        if record.kind.raw() == b"session_meta" || is_bare_header {
            self.decode_header(payload, events);
            return true;
        }
        self.has_prompt |= payload.is_prompt();
        if self.is_new_turn(record) && self.copied.begin_turn(payload) {
            self.discard_history(events);
        }
        if self.copied.covers(record) {
            if let Some(total) = payload.running_total {
                self.running_total = Some((total.tokens, total.total));
            }
            return true;
        }
        match record.kind.raw() {
            b"event_msg" => return self.decode_event(payload, events),
            b"turn_context" => emit_settings(payload, events),
            b"token_usage_record" => self.decode_usage_record(payload, events),
            b"compacted" => self.last_turn.has_compacted = true,
            b"response_item" => self.decode_response_item(payload, events),
            _ if !record.has_envelope => self.decode_response_item(payload, events),
            other => return IGNORED.iter().any(|known| known.as_bytes() == other),
        }
        true
    }

    /// Handles a line too long to parse. Only a tool's output is so long, so it ends the pending
    /// calls.
    fn decode_oversized(&mut self, events: &mut Events) {
        self.calls.clear();
        events.emit(Event::CallsAbandoned);
        if events.summary().turn.is_open() {
            events.emit(Event::Working);
        }
    }
}

impl RolloutDecoder {
    fn decode_header(&mut self, header: &Payload, events: &mut Events) {
        let id = |text: Text| thread_id(text.plain()?);
        if let Some(own) = &self.thread {
            if header.id.plain() != Some(own.key()) {
                self.copied.add_foreign_header(own.key());
                self.forked_from = self.forked_from.take().or(id(header.id));
            }
            return;
        }
        self.thread = id(header.id);
        self.parent = id(header.parent);
        self.forked_from = id(header.forked_from);
        self.role = if header.is_guardian {
            Role::Guardian
        } else if header.is_subagent {
            Role::Subagent
        } else {
            Role::TopLevel
        };
        self.copied = CopiedHistory::after_header(header);
        let version = header.version.plain().and_then(Version::parse);
        self.takes_locks = version >= Some(FIRST_WITH_LOCKS);
        if let Some(version) = version {
            events.emit(Event::Version(version));
        }
        events.emit_field(header.cwd, |cwd| Event::Cwd(cwd));
        self.first_cwd = events.summary().cwd.clone();
        self.is_from_terminal = header.originator.raw() == b"codex-tui";
        events.emit_field(header.branch, |name| Event::InitialBranch(name));
        // The earliest format writes local time as if it were UTC, so this may be hours off.
        events.emit(Event::Activity);
    }

    /// Whether the record is the first of a turn. Copied history can lack the turn events, and
    /// then only a new id in a `turn_context` tells one turn from the next.
    fn is_new_turn(&mut self, record: &Record) -> bool {
        let (turn, is_start) = (record.payload.turn, record.payload.kind.raw() == b"task_started");
        let may_begin = is_start || record.kind.raw() == b"turn_context";
        if may_begin && !turn.raw().is_empty() {
            self.turns.insert(turn.digest())
        } else {
            is_start
        }
    }

    /// Discards all the events so far, because they have proved to be a copy of the parent's
    /// history.
    fn discard_history(&mut self, events: &mut Events) {
        self.calls = Calls::default();
        events.emit(Event::Rewound(Rewind::Everything));
        if let Some(cwd) = &self.first_cwd {
            events.emit(Event::Cwd(cwd));
        }
    }

    /// Emits an event that sets the turn's state, and resets the lock history, since a new record
    /// shows that the process which holds the lock is working on this turn.
    fn emit_state(&mut self, event: Event, events: &mut Events) {
        self.lock_history = LockHistory::Unbroken;
        events.emit(event);
    }

    /// Reports work on the turn, unless the turn is over and the record is merely late.
    fn emit_working(&mut self, events: &mut Events) {
        if events.summary().turn.is_open() {
            self.emit_state(Event::Working, events);
        }
    }

    /// Decodes an `event_msg`. Returns false for an unknown one that may have ended the turn.
    fn decode_event(&mut self, event: &Payload, events: &mut Events) -> bool {
        if let Some(tokens) = event.context_window {
            events.emit(Event::ContextWindow(tokens));
        }
        match event.kind.raw() {
            b"task_started" => {
                self.has_turn_events = true;
                if self.begin_turn(event) {
                    self.emit_state(Event::TurnStarted, events);
                    events.emit(Event::Fingerprint(self.last_turn.fingerprint));
                } else {
                    self.emit_state(Event::TurnContinued, events);
                }
            }
            b"task_complete" => self.decode_turn_end(event, events),
            b"turn_aborted" => self.emit_state(Event::TurnEnded(TurnEnd::Interrupted), events),
            b"thread_settings_applied" => emit_settings(event, events),
            b"token_count" => self.decode_token_count(event, events),
            b"user_message" => self.decode_prompt(event, events),
            b"agent_message" => events.emit(Event::Reply(event.text.into())),
            b"item_completed" | b"patch_apply_end" => self.decode_completed_item(event, events),
            b"exec_command_end" => self.decode_command_end(event.call.digest(), event, events),
            b"turn_diff" => {}
            other => {
                let may_end_turn = other.starts_with(b"task_") || other.starts_with(b"turn_");
                if may_end_turn && events.summary().turn.is_open() {
                    self.emit_state(Event::TurnEnded(TurnEnd::Unrecognised), events);
                    return false;
                }
            }
        }
        true
    }

    /// Forgets the last turn. Returns whether the user began the new one, and not the agent itself.
    fn begin_turn(&mut self, start: &Payload) -> bool {
        self.last_turn = LastTurn {
            fingerprint: start.turn.digest(),
            has_cause: start.trigger.is_present(),
            ..LastTurn::default()
        };
        self.calls.clear();
        matches!(start.trigger.raw(), b"" | b"user" | b"exec")
    }

    fn decode_turn_end(&mut self, event: &Payload, events: &mut Events) {
        let end = match event.error.map(|code| code.raw()) {
            Some(b"usage_limit_exceeded") => TurnEnd::Failed(ApiError::Limit),
            Some(b"context_window_exceeded") => TurnEnd::Failed(ApiError::ContextWindow),
            Some(b"unauthorized") => TurnEnd::Failed(ApiError::Authentication),
            Some(_) => TurnEnd::Failed(ApiError::Other),
            None if self.last_turn.has_plan => TurnEnd::PlanOffered,
            None => TurnEnd::Finished,
        };
        // Codex logs a compaction as a turn, but it is not one of the user's turns.
        let was_compaction = self.last_turn.has_compacted && !self.last_turn.has_cause;
        if was_compaction && events.summary().turn.is_open() {
            events.emit(Event::Rewound(Rewind::LastTurn));
            self.emit_state(Event::OutsideTurn(end.into()), events);
        } else {
            self.emit_state(Event::TurnEnded(end), events);
        }
    }

    /// Decodes a prompt. Inside a turn, a prompt steers the agent or answers its question. Outside
    /// a turn it starts one, because the turn's start record was lost or this version logs none.
    fn decode_prompt(&mut self, prompt: &Payload, events: &mut Events) {
        let is_same_turn =
            prompt.turn.is_present() && prompt.turn.digest() == self.last_turn.fingerprint;
        if !events.summary().turn.is_open() && !is_same_turn {
            events.emit(Event::CallsAbandoned);
            if self.begin_turn(prompt) {
                events.emit(Event::TurnImplied);
                events.emit(Event::Fingerprint(self.last_turn.fingerprint));
            }
        }
        self.last_turn.has_cause = true;
        events.emit(Event::Prompt(prompt.text.into()));
    }

    /// Decodes an item of the conversation as the model sees it: a message, a call or an output.
    fn decode_response_item(&mut self, item: &Payload, events: &mut Events) {
        let is_message = item.kind.raw() == b"message";
        let is_reply = is_message && item.role.raw() == b"assistant";
        match item.kind.raw() {
            b"function_call" | b"custom_tool_call" => {
                self.calls.open(item, self.last_turn.fingerprint, events)
            }
            b"function_call_output" | b"custom_tool_call_output" => {
                for file in self.calls.close(item, events) {
                    self.emit_edit(&file.path, FileChange::Hashed(&file.lines), events);
                    if let Some(moved_to) = &file.moved_to {
                        self.emit_edit(
                            moved_to,
                            FileChange::MovedFrom(file.path.as_str().into()),
                            events,
                        );
                    }
                }
            }
            b"local_shell_call" => events.emit(Event::ToolUsed(ToolKind::Shell)),
            b"web_search_call" => events.emit(Event::ToolUsed(ToolKind::Web)),
            b"message" if item.text.raw().starts_with(b"<environment_context>") => {
                if events.summary().cwd.is_none()
                    && let Some(text) = item.text.decode()
                    && let Some(cwd) = cwd_in(&text)
                {
                    events.emit(Event::Cwd(cwd));
                }
                return;
            }
            b"message" if is_reply => events.emit(Event::Reply(item.text.into())),
            // The earliest format has neither times nor events, so this is all that shows a prompt.
            b"message" if events.at.is_none() && !item.text.raw().starts_with(b"<") => {
                self.decode_prompt(item, events);
            }
            b"message" | b"reasoning" => {}
            _ => return,
        }
        if self.has_turn_events {
            return self.emit_working(events);
        }
        // Without turn events any item may be the last, since a failed turn leaves no trace.
        if is_reply {
            self.emit_state(Event::TurnEnded(TurnEnd::Unmarked), events);
        } else {
            self.emit_state(Event::OutsideTurn(Turn::Unmarked), events);
            if !is_message {
                events.emit(Event::MaybeWorking);
            }
        }
    }

    /// Decodes an event that reports a finished message, command or patch.
    fn decode_completed_item(&mut self, event: &Payload, events: &mut Events) {
        let item = &event.item;
        match item.kind.raw() {
            b"UserMessage" => self.decode_prompt(event, events),
            b"AgentMessage" if item.has_questions => {
                events.emit(Event::QuestionAsked(event.text.into()));
            }
            b"AgentMessage" => events.emit(Event::Reply(event.text.into())),
            b"Plan" => self.last_turn.has_plan = true,
            b"CommandExecution" => {
                self.decode_command_end(item.id.digest(), event, events);
                self.decode_tool_run(ToolKind::Shell, event, events);
            }
            b"FileChange" => self.decode_tool_run(ToolKind::Edit, event, events),
            b"" if !item.files.is_empty() => self.decode_tool_run(ToolKind::Edit, event, events),
            _ => {}
        }
        self.emit_working(events);
    }

    /// Emits the end of a shell command, from a record that also repeats the command's text. A
    /// command that the user typed is ignored.
    fn decode_command_end(&self, id: u64, event: &Payload, events: &mut Events) {
        let item = &event.item;
        if item.is_users {
            return;
        }
        let (text, folder) = (|| item.command_line(), item.folder().or_else(|| event.cwd.decode()));
        let command = Some(Command {
            text: PrivateText::computed(&text),
            dialect: item.dialect(),
            folder: folder.as_deref(),
            fingerprint: self.last_turn.fingerprint,
        });
        let end = if item.status == CallStatus::Declined {
            CommandEnd::Declined(command)
        } else {
            CommandEnd::Exited(CommandExit {
                code: item.exit_code,
                output: Some(item.output.into()),
                has_gap: is_shortened(item.output),
                command,
                started_at: item.started_at,
                ..CommandExit::default()
            })
        };
        events.emit(Event::CommandEnded { id, end });
    }

    fn decode_tool_run(&mut self, tool: ToolKind, event: &Payload, events: &mut Events) {
        let item = &event.item;
        if item.has_succeeded() {
            for file in &item.files {
                self.emit_file_change(file, events);
            }
        }
        // A command that was left running reports during a later turn, with its own turn's id.
        let is_from_earlier_turn =
            event.turn.is_present() && event.turn.digest() != self.last_turn.fingerprint;
        if is_from_earlier_turn {
            return;
        }
        events.emit(Event::ToolRan(tool));
        self.calls.complete_step(tool, item, events);

        // An item starts before any approval, so whatever time it did not run for was a wait.
        let ran_for = item.ran_for.or((tool == ToolKind::Edit).then_some(SignedDuration::ZERO));
        let ran_from =
            item.completed_at.zip(ran_for).and_then(|(end, length)| end.checked_sub(length).ok());
        if let Some((from, to)) = item.started_at.zip(ran_from)
            && to.duration_since(from) >= MIN_WAIT
            && !events.summary().has_auto_approval
        {
            events.emit(Event::Waited(from..to));
        }
    }

    /// Emits the change to one file. A move is an edit of the old path, and then of the new one.
    fn emit_file_change(&self, file: &ChangedFile, events: &mut Events) {
        let change = match file.kind.raw() {
            b"add" => FileChange::Written(file.content.into()),
            b"delete" => FileChange::Deleted(file.content.into()),
            b"update" => FileChange::Patched(file.diff.into()),
            _ => FileChange::Unknown,
        };
        if let Some(path) = file.path.non_empty() {
            self.emit_edit(&path, change, events);
        }
        if let Some(path) = file.moved_to.non_empty() {
            self.emit_edit(&path, FileChange::MovedFrom(file.path.into()), events);
        }
    }

    fn emit_edit(&self, path: &str, change: FileChange, events: &mut Events) {
        let cwd = events.summary().cwd.as_deref();
        if let Some(edit) = FileEdit::new(path, cwd, self.last_turn.fingerprint, change) {
            events.emit(Event::FileEdited(edit));
        }
    }

    fn decode_usage_record(&mut self, record: &Payload, events: &mut Events) {
        self.has_usage_records = true;
        // Whichever version started the file, only one that takes locks writes this record.
        self.takes_locks = true;
        let is_own =
            self.thread.as_ref().is_none_or(|own| record.thread.plain() == Some(own.key()));
        if is_own && let Some(usage) = record.usage {
            events.emit(Event::Usage { reply: None, tokens: usage.tokens });
            events.emit(Event::ContextUsed(Some(usage.total)));
        }
    }

    /// Decodes a `token_count` event into usage limits, tokens spent and context size. Its running
    /// total includes the tokens of a fork's parent, so that total is used only to recognise a
    /// repeated event.
    fn decode_token_count(&mut self, event: &Payload, events: &mut Events) {
        if let Some(at) = events.at {
            for reading in event.limits.readings(at) {
                events.emit(Event::Limit(reading));
            }
        }
        let Some((last, total)) = event.usage.zip(event.running_total) else { return };
        let total = Some((total.tokens, total.total));
        let is_new = std::mem::replace(&mut self.running_total, total) != total;
        if is_new && !self.has_usage_records {
            match self.copied.unconfirmed_tokens() {
                Some(tokens) => *tokens.get_or_insert_default() += last.tokens,
                None => events.emit(Event::Usage { reply: None, tokens: last.tokens }),
            }
        }
        events.emit(Event::ContextUsed(Some(last.total)));
    }
}

fn emit_settings(settings: &Payload, events: &mut Events) {
    events.emit_field(settings.cwd, |cwd| Event::Cwd(cwd));
    events.emit_field(settings.model, |name| Event::Model(name));
    events.emit(Event::AutoApproval(
        settings.reviewer.raw() == b"auto_review" || settings.approval_policy.raw() == b"never",
    ));
}

/// Finds the working folder in an `<environment_context>` message. The earliest log format records
/// the folder nowhere else.
fn cwd_in(environment: &str) -> Option<&str> {
    Some(environment.split_once("<cwd>")?.1.split_once("</cwd>")?.0)
}
