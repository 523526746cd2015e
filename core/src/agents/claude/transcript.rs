//! The running summary of one transcript: a session's, a subagent's or a workflow's journal.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use super::record::{self, Record};
use super::titles::is_branch_title;
use crate::agents::json::Text;
use crate::agents::tail::Fold;
use crate::agents::times::Times;
use crate::agents::{ApiError, Release, Turn, label};
use crate::model::Tokens;

/// Types that are known and tell nothing about state, place or tokens.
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
    "call-started",
    "content-replacement",
    "continued-in",
    "cost-state",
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
    "queue-operation",
    "speculation-accept",
    "summary",
    "tag",
    "task-summary",
    "tools-used",
    "worktree-state",
];
/// How user records begin that the terminal wrote and the model will not answer.
const LOCAL_TEXT: [&str; 4] =
    ["<command-name>", "<local-command-", "<bash-", "<user-memory-input>"];
const OPEN_CALLS: usize = 64;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
enum Call {
    Tool,
    Subagent,
    /// A subagent hands in its answer with this, and no reply follows.
    HandIn,
}

#[derive(Debug, Default, PartialEq, Serialize, Deserialize)]
pub(in crate::agents) struct Transcript {
    /// The `sessionId` of its messages, which for a subagent is the parent's.
    pub session: Option<String>,
    pub cwd: Option<String>,
    pub branch: Option<String>,
    pub model: Option<String>,
    pub release: Option<Release>,
    pub generated_title: Option<String>,
    pub custom_title: Option<String>,
    pub was_retitled: bool,
    /// The last custom title was prompt text, and has not been kept.
    pub had_prompt_as_title: bool,
    pub activity: Times,
    pub turn: Turn,
    pub turn_times: Times,
    pub has_messages: bool,
    pub has_background_agents: bool,
    /// Subagents that old releases wrote into their parent's file.
    pub inline_subagents: usize,
    pub is_warmup: bool,
    pub context_tokens: Option<u64>,
    /// By a digest of what names the reply: each block of a reply repeats the reply's usage.
    pub usage: BTreeMap<u64, Tokens>,
    /// Digests of the agents whose result a journal holds.
    pub returned_agents: BTreeSet<u64>,
    /// Digests of calls without a result.
    open_calls: Vec<(u64, Call)>,
    /// Its first message was a sidechain, so the file is a subagent's own.
    is_subagent: bool,
}

impl Fold for Transcript {
    type Record<'a> = Record<'a>;

    fn parse(bytes: &[u8]) -> Option<(Record<'_>, &[u8])> {
        record::parse(bytes)
    }

    fn add(&mut self, record: Record) -> bool {
        match record.kind.raw() {
            b"user" | b"assistant" => self.add_message(&record),
            b"system" if !record.is_sidechain => self.add_system(&record),
            b"system" => {}
            b"relocated" => record.cwd.update(&mut self.cwd, Some),
            b"ai-title" => record.title.update(&mut self.generated_title, |title| label(&title)),
            b"custom-title" => self.retitle(record.title),
            b"started" => _ = self.returned_agents.remove(&record.agent.digest()),
            b"result" | b"failed" => _ = self.returned_agents.insert(record.agent.digest()),
            other => return IGNORED.iter().any(|known| known.as_bytes() == other),
        }
        true
    }
}

impl Transcript {
    fn retitle(&mut self, title: Text) {
        let title = title.decode().unwrap_or_default();
        self.was_retitled = true;
        self.had_prompt_as_title = is_branch_title(&title);
        self.custom_title = if self.had_prompt_as_title { None } else { label(&title) };
    }

    fn add_message(&mut self, record: &Record) {
        if !self.has_messages {
            self.has_messages = true;
            self.is_subagent = record.is_sidechain;
            self.is_warmup = record.is_sidechain && record.message.first_text.raw() == b"Warmup";
        }
        let at = record.timestamp.time();
        self.activity.include(at);
        let is_reply = record.kind.raw() == b"assistant";
        if is_reply {
            self.count_usage(record);
        }
        if record.is_sidechain && !self.is_subagent {
            self.inline_subagents += usize::from(record.is_first_of_chain);
            return;
        }
        record.session.update(&mut self.session, |id| label(&id));
        self.note_place(record);
        if let Some(turn) =
            if is_reply { self.after_reply(record) } else { self.after_user(record) }
        {
            self.turn = turn;
            self.turn_times.include(at);
        }
    }

    fn add_system(&mut self, record: &Record) {
        self.note_place(record);
        match record.subtype.raw() {
            b"turn_duration" => {
                self.has_background_agents = record.background_agents > 0;
                if !matches!(self.turn, Turn::Failed(_) | Turn::Interrupted) {
                    self.turn = Turn::Finished;
                }
            }
            b"compact_boundary" => self.context_tokens = None,
            _ => {}
        }
    }

    fn note_place(&mut self, record: &Record) {
        record.cwd.update(&mut self.cwd, Some);
        record.branch.update(&mut self.branch, |branch| label(&branch));
        self.release = record.version.plain().and_then(Release::parse).or(self.release);
    }

    fn count_usage(&mut self, record: &Record) {
        let is_from_elsewhere =
            record.requested_in.is_present() && record.requested_in.raw() != record.session.raw();
        let Some(usage) =
            record.message.usage.filter(|_| !is_from_elsewhere && !record.is_forked_copy)
        else {
            return;
        };
        let mut spent = usage.own;
        spent += usage.others;
        let counted = self.usage.entry(self.reply_key(record, usage.own)).or_default();
        *counted = counted.combine(spent, u64::max);
    }

    /// A request id names a reply wherever it is copied to. Without one, the message id may be a
    /// gateway's constant, so the session and the input must agree as well.
    fn reply_key(&self, record: &Record, usage: Tokens) -> u64 {
        let (id, request) = (record.message.id, record.request);
        let parts = if !request.raw().is_empty() {
            [id.digest(), request.digest(), 0, 0, 0]
        } else if !id.raw().is_empty() {
            [id.digest(), record.session.digest(), usage.input, usage.cache_read, usage.cache_write]
        } else {
            [record.uuid.digest(), record.session.digest(), self.usage.len() as u64, 0, 0]
        };
        xxh3_64(parts.map(u64::to_le_bytes).as_flattened())
    }

    fn after_reply(&mut self, record: &Record) -> Option<Turn> {
        let message = &record.message;
        if record.is_api_error {
            return Some(Turn::Failed(match record.error.raw() {
                b"rate_limit" | b"billing_error" => ApiError::Limit,
                b"authentication_failed" => ApiError::Authentication,
                _ => ApiError::Other,
            }));
        }
        if message.model.raw() == b"<synthetic>" {
            return None;
        }
        message.model.update(&mut self.model, |model| label(&model));
        if let Some(usage) = message.usage {
            self.context_tokens = Some(usage.last_own_iteration.unwrap_or(usage.own).total());
        }
        for (id, tool) in
            message.calls.iter().take(OPEN_CALLS.saturating_sub(self.open_calls.len()))
        {
            let call = match tool.raw() {
                b"Agent" | b"Task" => Call::Subagent,
                b"StructuredOutput" | b"SubagentHandback" if self.is_subagent => Call::HandIn,
                _ => Call::Tool,
            };
            self.open_calls.push((id.digest(), call));
        }
        Some(match message.stop_reason.raw() {
            b"end_turn" | b"stop_sequence" | b"refusal" if message.calls.is_empty() => {
                self.open_calls.clear();
                Turn::Finished
            }
            b"" if self.open_calls.is_empty() => Turn::Unmarked,
            _ => self.open_turn(),
        })
    }

    fn after_user(&mut self, record: &Record) -> Option<Turn> {
        let message = &record.message;
        let begins = |text: &str| message.first_text.raw().starts_with(text.as_bytes());
        if record.is_bookkeeping || LOCAL_TEXT.into_iter().any(begins) {
            return None;
        }
        let is_answered = |id| message.answered_calls.iter().any(|call| call.digest() == id);
        let has_handed_in = !message.has_failed_call
            && self.open_calls.iter().any(|(id, call)| *call == Call::HandIn && is_answered(*id));
        let turn = if begins("[Request interrupted by user") {
            Turn::Interrupted
        } else if record.ends_turn || has_handed_in {
            Turn::Finished
        } else if message.answered_calls.is_empty() {
            Turn::Generating
        } else {
            self.open_calls.retain(|(id, _)| !is_answered(*id));
            return Some(self.open_turn());
        };
        self.open_calls.clear();
        Some(turn)
    }

    fn open_turn(&self) -> Turn {
        if self.open_calls.iter().any(|(_, call)| *call == Call::Subagent) {
            Turn::Delegated
        } else if self.open_calls.is_empty() {
            Turn::Generating
        } else {
            Turn::Tool
        }
    }
}
