//! The running summary of one transcript, a session's or a subagent's.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::record::{self, Record};
use crate::agents::json::Text;
use crate::agents::tail::Fold;
use crate::agents::{ApiError, Release, Span, Turn, label};
use crate::model::Tokens;

/// Types that are known and tell nothing about state, place or tokens.
const IGNORED: [&str; 21] = [
    "agent-name",
    "api-request",
    "api-request-blob",
    "api-request-route",
    "api-request-shape",
    "atis-latch",
    "attachment",
    "call-started",
    "continued-in",
    "cost-state",
    "declined-call",
    "file-history-delta",
    "file-history-snapshot",
    "last-prompt",
    "mode",
    "permission-mode",
    "progress",
    "queue-operation",
    "summary",
    "tools-used",
    "worktree-state",
];
/// How user records begin that the terminal wrote and the model will not answer.
const LOCAL_TEXT: [&str; 4] =
    ["<command-name>", "<local-command-", "<bash-", "<user-memory-input>"];
const OPEN_CALLS: usize = 64;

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
    pub activity: Span,
    pub turn: Turn,
    pub turn_times: Span,
    pub has_messages: bool,
    pub has_background_agents: bool,
    /// Subagents that old releases wrote into their parent's file.
    pub inline_subagents: usize,
    pub is_warmup: bool,
    pub context_tokens: Option<u64>,
    /// By a digest of the message id: each block of a reply repeats the reply's usage.
    pub usage: BTreeMap<u64, Tokens>,
    /// Digests of calls without a result, and whether each started a subagent.
    open_calls: Vec<(u64, bool)>,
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
            other => return IGNORED.iter().any(|known| known.as_bytes() == other),
        }
        true
    }
}

impl Transcript {
    pub(super) fn retitle(&mut self, title: Text) {
        let title = title.decode().filter(|title| !is_branch_title(title));
        (self.custom_title, self.was_retitled) = (title.and_then(|title| label(&title)), true);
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
        let id = if record.message.id.is_present() {
            record.message.id.digest()
        } else {
            self.usage.len() as u64
        };
        let counted = self.usage.entry(id).or_default();
        *counted = counted.combine(usage, u64::max);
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
        self.context_tokens = message.usage.map(Tokens::total).or(self.context_tokens);
        for (id, tool) in
            message.calls.iter().take(OPEN_CALLS.saturating_sub(self.open_calls.len()))
        {
            self.open_calls.push((id.digest(), matches!(tool.raw(), b"Agent" | b"Task")));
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
        let is_interruption = begins("[Request interrupted by user");
        let is_prompt = message.answered_calls.is_empty();
        self.open_calls.retain(|(id, _)| {
            !is_prompt
                && !is_interruption
                && message.answered_calls.iter().all(|answered| answered.digest() != *id)
        });
        Some(if is_interruption { Turn::Interrupted } else { self.open_turn() })
    }

    fn open_turn(&self) -> Turn {
        match self.open_calls.iter().map(|(_, is_subagent)| is_subagent).max() {
            Some(true) => Turn::Delegated,
            Some(false) => Turn::Tool,
            None => Turn::Generating,
        }
    }
}

/// `/branch` names the new session after the prompt, followed by `(Branch)` or `(Branch 2)`.
fn is_branch_title(title: &str) -> bool {
    let unnumbered =
        title.trim_end().trim_end_matches(|c: char| c == ')' || c == ' ' || c.is_ascii_digit());
    unnumbered.ends_with("(Branch")
}
