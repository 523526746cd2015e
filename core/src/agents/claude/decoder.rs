//! Turns the records of a Claude Code transcript into events.
//!
//! A transcript is the log of a session or of a subagent. A workflow's journal is read as one too.

use std::collections::BTreeSet;
use std::time::Duration;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use super::commands;
use super::files::LAYOUT;
use super::record::{self, INTERRUPTION, Record, ToolOutput, ToolResult, ToolUse, is_branch_title};
use crate::agents::checks::Dialect;
use crate::agents::events::{
    Call, CallResult, CallStatus, CallStep, Command, CommandEnd, Event, Events, FileChange,
    FileEdit, PlanChange, PrivateText, TurnEnd, WaitingFor,
};
use crate::agents::source::files::Layout;
use crate::agents::source::json::Text;
use crate::agents::source::log_files::Decoder;
use crate::agents::{ApiError, Continuation, Turn, Version, label};
use crate::model::{Provider, SessionId, Tokens, ToolKind};

/// The types of record that are known, and that say nothing about state, folder or tokens.
const IGNORED: &[&str] = &[
    "agent-color",
    "agent-name",
    "agent-setting",
    "api-request",
    "api-request-blob",
    "api-request-route",
    "api-request-shape",
    "atis-latch",
    "attachment",
    "attribution-snapshot",
    "bridge-session",
    "content-replacement",
    "declined-call",
    "file-history-delta",
    "file-history-snapshot",
    "fork-context-ref",
    "history-suppression",
    "isolation-latch",
    "last-prompt",
    "marble-origami-commit",
    "marble-origami-reset",
    "marble-origami-snapshot",
    "mode",
    "permission-mode",
    "pr-link",
    "progress",
    "speculation-accept",
    "summary",
    "tag",
    "task-summary",
    "tools-used",
    "worktree-state",
];
/// The first version of Claude Code in which the last reply of every turn has a stop reason.
const FIRST_TO_MARK_EVERY_END: Version = Version(2, 1, 100);
const MAX_PROCESSES: usize = 8;

/// Decodes one transcript, and keeps what only Claude Code records: titles, forks and subagents.
#[derive(Debug, Default, PartialEq, Serialize, Deserialize)]
pub(in crate::agents) struct TranscriptDecoder {
    /// The `sessionId` in the transcript's messages. For a subagent it is the id of the parent
    /// session.
    pub session: Option<String>,
    pub has_messages: bool,

    /// The title that the model wrote.
    pub generated_title: Option<String>,
    /// The last custom title, unless that was prompt text.
    pub custom_title: Option<String>,
    /// Whether the transcript has any `custom-title` record.
    pub was_retitled: bool,
    /// Whether the last custom title was prompt text, and was therefore not kept.
    pub had_prompt_as_title: bool,

    /// Whether the file is a subagent's own, which shows in its first message being a sidechain.
    is_subagent: bool,
    /// Whether this is a subagent that only warms the cache, and is not shown.
    pub is_warmup: bool,
    /// Whether subagents were still running in the background when the last turn ended.
    pub has_background_agents: bool,
    /// How many subagents an old version wrote into this file, in place of files of their own.
    pub inline_subagents: usize,
    /// For a workflow's journal file, digests of the ids of the subagents that finished or failed.
    pub returned_agents: BTreeSet<u64>,

    /// Whether the first reply shows signs of having been copied from another session.
    pub looks_forked: bool,
    /// The folder in which the next shell command starts, which is that of the last `user` record.
    /// The folder in a reply cannot serve, since it is the one in which the command ended.
    shell_folder: Option<String>,
    /// A digest of the last record's `cwd` field, so that the field is decoded only when it
    /// changes.
    last_cwd: u64,
    /// A digest of the last record's `version` field, so that the field is parsed only when it
    /// changes.
    last_version: u64,
    /// The id of the last reply, as `reply_id` gave it.
    last_reply: u64,
    /// The message id and input tokens of the last reply that had no request id.
    last_reply_shape: Option<[u64; 4]>,

    /// Digests of the processes that had the session open. This field and the next three become the
    /// session's [`Continuation`].
    processes: Vec<u64>,
    cleared_at: Option<Timestamp>,
    left_at: Option<Timestamp>,
    continued_in: Option<SessionId>,
}

impl Decoder for TranscriptDecoder {
    type Record<'a> = Record<'a>;

    const LAYOUT: Layout = LAYOUT;

    fn parse(bytes: &[u8]) -> Option<(Record<'_>, &[u8])> {
        record::parse(bytes)
    }

    fn decode(&mut self, record: &Record, events: &mut Events) -> bool {
        match record.kind.raw() {
            b"user" | b"assistant" => self.decode_message(record, events),
            b"system" if !record.is_sidechain => self.decode_system(record, events),
            b"system" => {}
            b"call-started" => {
                let call = &record.started;
                events.at = record.timestamp.time();
                events.emit(Event::CallRunning { id: call.id.digest(), tool: kind_of(call.tool) });
            }
            b"queue-operation" => commands::decode_notification(record, events),
            b"cost-state" => self.left_at = left_at(record),
            b"continued-in" => {
                let key = record.continued_in.plain();
                self.continued_in = key.and_then(|key| SessionId::new(Provider::Claude, key));
            }
            b"relocated" => self.emit_cwd(record, events),
            b"ai-title" => update_label(&mut self.generated_title, record.title),
            b"custom-title" => self.set_custom_title(record.title),
            b"started" => _ = self.returned_agents.remove(&record.agent.digest()),
            b"result" | b"failed" => _ = self.returned_agents.insert(record.agent.digest()),
            other => return IGNORED.iter().any(|known| known.as_bytes() == other),
        }
        true
    }
}

impl TranscriptDecoder {
    pub fn continuation(&self) -> Continuation {
        Continuation {
            processes: self.processes.clone(),
            cleared_at: self.cleared_at,
            left_at: self.left_at,
            continued_in: self.continued_in.clone(),
        }
    }

    pub fn knows_process(&self, process: u64) -> bool {
        self.processes.contains(&process)
    }

    /// Remembers that a process was seen to have this session open.
    pub fn add_process(&mut self, process: u64) {
        self.processes.insert(0, process);
        self.processes.truncate(MAX_PROCESSES);
    }

    fn set_custom_title(&mut self, title: Text) {
        let title = title.decode().unwrap_or_default();
        self.was_retitled = true;
        self.had_prompt_as_title = is_branch_title(&title);
        self.custom_title = if self.had_prompt_as_title { None } else { label(&title) };
    }

    /// Emits the folder, branch and version, which most records repeat.
    fn emit_context(&mut self, record: &Record, events: &mut Events) {
        self.emit_cwd(record, events);
        events.emit_field(record.branch, |name| Event::Branch(name));
        if has_changed(&mut self.last_version, record.version)
            && let Some(version) = record.version.plain().and_then(Version::parse)
        {
            events.emit(Event::Version(version));
        }
    }

    fn emit_cwd(&mut self, record: &Record, events: &mut Events) {
        if has_changed(&mut self.last_cwd, record.cwd) {
            events.emit_field(record.cwd, |cwd| Event::Cwd(cwd));
        }
    }

    fn decode_system(&mut self, record: &Record, events: &mut Events) {
        self.emit_context(record, events);
        match record.subtype.raw() {
            b"turn_duration" => {
                self.has_background_agents = record.background_agents > 0;
                if !matches!(events.summary().turn, Turn::Failed(_) | Turn::Interrupted) {
                    events.at = record.timestamp.time();
                    events.emit(Event::TurnEndConfirmed);
                }
            }
            b"compact_boundary" => events.emit(Event::ContextUsed(None)),
            _ => {}
        }
    }

    fn decode_message(&mut self, record: &Record, events: &mut Events) {
        if !self.has_messages {
            self.has_messages = true;
            self.is_subagent = record.is_sidechain;
            self.is_warmup = record.is_sidechain && record.message.first_text.raw() == b"Warmup";
        }
        events.at = record.timestamp.time();
        events.emit(Event::Activity);
        let is_reply = record.kind.raw() == b"assistant";
        if is_reply {
            self.decode_usage(record, events);
        }
        if record.is_sidechain && !self.is_subagent {
            return self.decode_inline_subagent(record, events);
        }
        if events.summary().turn == Turn::NotStarted && record.begins("<command-name>/clear<") {
            self.cleared_at = events.at;
        }
        update_label(&mut self.session, record.session);
        self.emit_context(record, events);
        if is_reply {
            self.decode_reply(record, events);
            return;
        }
        if self.shell_folder != events.summary().cwd {
            self.shell_folder.clone_from(&events.summary().cwd);
        }
        if !record.is_bookkeeping {
            self.decode_user_message(record, events);
        }
    }

    /// Decodes a subagent's message that an old version wrote into its parent's transcript. Its
    /// tools and edits count as work, but do not change the state of the turn.
    fn decode_inline_subagent(&mut self, record: &Record, events: &mut Events) {
        self.inline_subagents += usize::from(record.is_first_of_chain);
        for call in &record.message.calls {
            events.emit(Event::ToolUsed(kind_of(call.tool)));
        }
        if !record.message.has_failed_call {
            self.emit_edit(record, None, events);
        }
    }

    fn decode_reply(&self, record: &Record, events: &mut Events) {
        let message = &record.message;
        if record.is_api_error {
            let error = match record.error.raw() {
                b"rate_limit" | b"billing_error" => ApiError::Limit,
                b"authentication_failed" => ApiError::Authentication,
                _ => ApiError::Other,
            };
            return events.emit(Event::TurnEnded(TurnEnd::Failed(error)));
        }
        if message.model.raw() == b"<synthetic>" {
            return;
        }
        events.emit(if record.is_copy() {
            Event::Copied
        } else {
            Event::Fingerprint(self.last_reply)
        });
        events.emit(Event::Reply(message.first_text.into()));
        events.emit_field(message.model, |name| Event::Model(name));
        if let Some(usage) = message.usage {
            let context = usage.last_own_iteration.unwrap_or(usage.own);
            events.emit(Event::ContextUsed(Some(context.total())));
        }
        for call in &message.calls {
            self.emit_call(call, record.cwd, events);
        }
        let summary = events.summary();
        let event = match message.stop_reason.raw() {
            b"end_turn" | b"stop_sequence" | b"refusal" if message.calls.is_empty() => {
                Event::TurnEnded(TurnEnd::Finished)
            }
            b"" if summary.calls.is_empty() => {
                if summary.version >= Some(FIRST_TO_MARK_EVERY_END) {
                    Event::MaybeWorking
                } else {
                    Event::TurnEnded(TurnEnd::Unmarked)
                }
            }
            _ => Event::Working,
        };
        events.emit(event);
    }

    /// Emits a call, unless an earlier block of the same reply already has.
    fn emit_call(&self, call: &ToolUse, cwd: Text, events: &mut Events) {
        let (id, tool) = (call.id.digest(), kind_of(call.tool));
        if events.summary().calls.get(id).is_some() {
            return;
        }
        // Only the live file can tell whether the user is being asked, so the log never says so.
        let waiting_for =
            if tool == ToolKind::Agent { WaitingFor::Subagent } else { WaitingFor::Tool };
        let file = if tool == ToolKind::Edit { call.file.non_empty() } else { None };
        events.emit(Event::CallStarted(Call {
            id,
            tools: &[tool],
            step: CallStep { tool, waiting_for },
            input: call.request().into(),
            file: file.as_deref(),
            is_question: matches!(call.tool.raw(), b"AskUserQuestion" | b"ExitPlanMode"),
            // A subagent hands in its answer with one of these, and no reply follows.
            ends_turn: self.is_subagent
                && matches!(call.tool.raw(), b"StructuredOutput" | b"SubagentHandback"),
        }));
        let dialect = match call.tool.raw() {
            b"Bash" => Dialect::Bash,
            b"PowerShell" => Dialect::PowerShell,
            _ => return,
        };
        let folder = self.shell_folder.as_deref().or(cwd.plain());
        let command =
            Command { text: call.request().into(), dialect, folder, fingerprint: self.last_reply };
        events.emit(Event::CommandStarted { id, command });
    }

    /// Decodes a `user` record, which can be a prompt, a command, a notification or tool results.
    fn decode_user_message(&self, record: &Record, events: &mut Events) {
        let is_local = record.is_local_text();
        if record.is_prompt() {
            events.emit(if record.is_forked_copy {
                Event::Copied
            } else if is_local {
                Event::TurnImplied
            } else {
                Event::TurnStarted
            });
            events.emit(Event::Prompt(record.message.first_text.into()));
        } else if record.is_command() {
            events.emit(Event::MaybePrompt);
        }
        if is_local {
            return;
        }
        let mut ends_turn = record.ends_turn;
        for output in &record.message.outputs {
            ends_turn |= self.decode_output(output, record, events);
        }
        if record.begins(INTERRUPTION) {
            events.emit(Event::TurnEnded(TurnEnd::Interrupted));
        } else if ends_turn {
            events.emit(Event::TurnEnded(TurnEnd::Finished));
        } else if !record.message.outputs.is_empty() {
            events.emit(Event::Working);
        } else if record.is_command() {
            events.emit(Event::CallsAbandoned);
            events.emit(Event::OutsideTurn(Turn::Generating));
        } else {
            events.emit(Event::TurnContinued);
        }
    }

    /// Decodes the result of one call, and returns whether that result ends the turn.
    fn decode_output(&self, output: &ToolOutput, record: &Record, events: &mut Events) -> bool {
        let (id, has_failed) = (output.id.digest(), record.message.has_failed_call);
        let call = events.summary().calls.get(id);
        let ends_turn = call.is_some_and(|call| call.ends_turn);
        // The results of other tools name files too. If the call's line was lost, the result decides.
        let may_be_edit = call.is_none_or(|call| call.step.tool == ToolKind::Edit);
        let is_command = call.is_some_and(|call| call.step.tool == ToolKind::Shell);
        let called_file = call.and_then(|call| call.file.clone());

        let status = if record.was_declined {
            CallStatus::Declined
        } else if has_failed {
            CallStatus::Failed
        } else {
            CallStatus::Succeeded
        };
        events.emit(Event::CallEnded {
            id,
            result: CallResult { status, was_approved: record.was_approved },
        });
        for edit in &record.result.shell_edits {
            self.emit_change(record, edit, None, true, events);
        }
        if is_command {
            commands::decode_result(output, record, events);
        }
        if record.result.stopped_task.is_present() && !has_failed {
            let id = record.result.stopped_task.digest();
            events.emit(Event::CommandEnded { id, end: CommandEnd::Unknown });
        }
        if has_failed {
            return false;
        }
        if may_be_edit {
            self.emit_edit(record, called_file, events);
        }
        emit_plan_change(&record.result, events);
        ends_turn
    }

    /// Emits the edit of the file that the result names, or else of the one that the call named.
    fn emit_edit(&self, record: &Record, called_file: Option<String>, events: &mut Events) {
        self.emit_change(record, &record.result, called_file, false, events);
    }

    fn emit_change(
        &self,
        record: &Record,
        result: &ToolResult,
        called_file: Option<String>,
        is_inferred: bool,
        events: &mut Events,
    ) {
        let Some(file) = result.file.decode().or(called_file) else { return };
        let diff = || result.unified_diff();
        let deleted = || {
            let diff = result.unified_diff()?;
            Some(diff.split_inclusive('\n').filter_map(|line| line.strip_prefix('-')).collect())
        };
        let change = if result.is_creation {
            FileChange::Created(result.content.into())
        } else if result.is_deletion {
            FileChange::Deleted(PrivateText::computed(&deleted))
        } else if result.notebook[1].is_present() {
            FileChange::Replaced { old: result.notebook[0].into(), new: result.notebook[1].into() }
        } else if result.patch.is_some() {
            FileChange::Patched(PrivateText::computed(&diff))
        } else {
            FileChange::Unknown
        };
        let cwd = record.cwd.decode();
        if !record.is_forked_copy
            && let Some(edit) = FileEdit::new(&file, cwd.as_deref(), self.last_reply, change)
        {
            events.emit(Event::FileEdited(FileEdit { is_inferred, ..edit }));
        }
    }

    fn decode_usage(&mut self, record: &Record, events: &mut Events) {
        let earlier_replies = events.summary().usage.reply_count();
        let own = record.message.usage.map(|usage| usage.own).unwrap_or_default();
        self.last_reply = self.reply_id(record, own, earlier_replies);
        let Some(usage) = record.message.usage.filter(|_| !record.is_copy()) else { return };
        if earlier_replies == 0 {
            let is_other = |id: &[u8]| !id.is_empty() && id != record.session.raw();
            self.looks_forked = is_other(record.written_in.raw())
                || self.session.as_ref().is_some_and(|prompted| is_other(prompted.as_bytes()));
        }
        let mut tokens = usage.own;
        tokens += usage.others;
        events.emit(Event::Usage { reply: Some(self.last_reply), tokens });
    }

    /// Returns an id for the reply that is the same in every block and every copy of it.
    ///
    /// The request id serves if there is one. Without it, the message id may be a constant that a
    /// gateway gives to every reply. A reply is then a run of records with the same message id and
    /// input tokens, and is named after the first record of the run.
    fn reply_id(&mut self, record: &Record, usage: Tokens, earlier_replies: u64) -> u64 {
        let (id, request) = (record.message.id, record.request);
        let parts = if !request.raw().is_empty() {
            [id.digest(), request.digest(), 0, 0, 0]
        } else if !id.raw().is_empty() {
            let shape = [id.digest(), usage.input, usage.cache_read, usage.cache_write];
            if self.last_reply_shape.replace(shape) == Some(shape) {
                return self.last_reply;
            }
            let first = if record.uuid.is_present() { record.uuid } else { record.session };
            [shape[0], first.digest(), shape[1], shape[2], shape[3]]
        } else {
            [record.uuid.digest(), record.session.digest(), earlier_replies, 0, 0]
        };
        xxh3_64(parts.map(u64::to_le_bytes).as_flattened())
    }
}

/// Whether a field differs from the last one, whose digest is `last`. It stores the new digest.
fn has_changed(last: &mut u64, field: Text) -> bool {
    let digest = field.digest();
    std::mem::replace(last, digest) != digest
}

/// Emits the change that the result of a to-do tool reports, if it is such a result.
fn emit_plan_change(result: &ToolResult, events: &mut Events) {
    if let Some(statuses) = &result.todos {
        let kept = statuses.iter().filter(|status| status.raw() != b"deleted");
        let steps: Vec<_> = kept.map(|status| status.raw() == b"completed").collect();
        events.emit(Event::Plan(PlanChange::Replaced(&steps)));
    } else if result.created_task.is_present() {
        events.emit(Event::Plan(PlanChange::StepAdded(result.created_task.digest())));
    } else if result.updated_task.is_present() && !result.has_failed {
        let id = result.updated_task.digest();
        events.emit(Event::Plan(match result.new_status.raw() {
            b"" => PlanChange::StepEdited,
            b"deleted" => PlanChange::StepRemoved(id),
            status => PlanChange::StepUpdated { id, is_done: status == b"completed" },
        }));
    }
}

fn kind_of(tool: Text) -> ToolKind {
    match tool.raw() {
        b"Bash" | b"PowerShell" | b"BashOutput" | b"KillShell" => ToolKind::Shell,
        b"Edit" | b"MultiEdit" | b"Write" | b"NotebookEdit" => ToolKind::Edit,
        b"Read" | b"NotebookRead" => ToolKind::Read,
        b"Grep" | b"Glob" | b"LS" => ToolKind::Search,
        b"WebFetch" | b"WebSearch" => ToolKind::Web,
        b"Agent" | b"Task" => ToolKind::Agent,
        _ => ToolKind::Other,
    }
}

/// Stores a field as one short line, unless it is blank. An unchanged one costs no allocation.
fn update_label(stored: &mut Option<String>, field: Text) {
    if stored.as_deref().map(str::as_bytes) != Some(field.raw())
        && let Some(text) = field.decode().as_deref().and_then(label)
    {
        *stored = Some(text);
    }
}

/// Works out when a process left the session. The totals that it writes on leaving have no
/// timestamp, but they say when the session was opened and for how long.
fn left_at(totals: &Record) -> Option<Timestamp> {
    totals.opened_at?.checked_add(Duration::from_millis(totals.open_for?)).ok()
}
