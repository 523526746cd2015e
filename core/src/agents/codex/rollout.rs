//! The running summary of one rollout file.

use serde::{Deserialize, Serialize};

use super::record::{self, Payload, Record};
use crate::agents::tail::Fold;
use crate::agents::{ApiError, Release, Span, Turn, label};
use crate::model::Tokens;

const FIRST_WITH_LOCKS: Release = Release(0, 147, 0);
const IGNORED: [&str; 3] = ["compacted", "world_state", "inter_agent_communication_metadata"];
const OPEN_CALLS: usize = 64;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(super) enum Role {
    #[default]
    TopLevel,
    Subagent,
    /// Codex's own reviewer of approvals.
    Guardian,
}

/// A subagent or an old fork starts with a copy of its parent's history.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
enum Copied {
    #[default]
    Nothing,
    BeforeOrdinal(u64),
    UntilOwnTurn,
}

#[derive(Debug, Default, PartialEq, Serialize, Deserialize)]
pub(in crate::agents) struct Rollout {
    pub(super) thread: Option<String>,
    pub(super) parent: Option<String>,
    pub(super) forked_from: Option<String>,
    pub(super) role: Role,
    pub(super) release: Option<Release>,
    pub(super) takes_locks: bool,
    pub(super) cwd: Option<String>,
    pub(super) branch: Option<String>,
    pub(super) model: Option<String>,
    pub(super) activity: Span,
    pub(super) turn: Turn,
    pub(super) turn_times: Span,
    pub(super) tokens: Option<Tokens>,
    pub(super) context_tokens: Option<u64>,
    pub(super) context_window: Option<u64>,
    /// A digest of the thread's name, and whether that name is free of prompt text.
    pub(super) vetted_name: Option<(u64, bool)>,
    copied: Copied,
    has_turn_events: bool,
    has_usage_records: bool,
    running_total: Option<(Tokens, u64)>,
    approves_itself: bool,
    has_plan: bool,
    /// Digests of calls without an output, and what each one means.
    open_calls: Vec<(u64, Turn)>,
}

impl Fold for Rollout {
    type Record<'a> = Record<'a>;

    fn parse(bytes: &[u8]) -> Option<(Record<'_>, &[u8])> {
        record::parse(bytes)
    }

    fn add(&mut self, record: Record) -> bool {
        let payload = &record.payload;
        let is_bare_header = !record.kind.is_present() && payload.id.is_present();
        if record.kind.raw() == b"session_meta" || is_bare_header {
            self.add_header(&record);
            return true;
        }
        if self.is_copied(&record) {
            self.running_total = payload
                .running_total
                .map(|usage| (usage.tokens, usage.total))
                .or(self.running_total);
            return true;
        }
        let turn = match record.kind.raw() {
            b"event_msg" => self.add_event(payload),
            b"turn_context" => self.add_settings(payload),
            b"token_usage_record" => self.add_usage(payload),
            kind if kind == b"response_item" || !record.has_envelope => self.add_item(payload),
            other => return IGNORED.iter().any(|known| known.as_bytes() == other),
        };
        if let Some(turn) = turn {
            let at = record.timestamp.time();
            self.turn = turn;
            self.turn_times.include(at);
            self.activity.include(at);
        }
        turn != Some(Turn::Unrecognised)
    }

    /// So long a line is a tool's output, which answers whatever was pending.
    fn add_oversized(&mut self) {
        self.open_calls.clear();
        if self.turn.is_open() {
            self.turn = Turn::Generating;
        }
    }
}

impl Rollout {
    fn add_header(&mut self, record: &Record) {
        let header = &record.payload;
        if self.thread.is_some() {
            if self.copied == Copied::Nothing && header.id.plain() != self.thread.as_deref() {
                self.copied = Copied::UntilOwnTurn;
            }
            return;
        }
        let id = |text: crate::agents::json::Text| label(text.plain()?);
        (self.thread, self.parent, self.forked_from) =
            (id(header.id), id(header.parent), id(header.forked_from));
        self.role = match (header.is_guardian, header.is_subagent) {
            (true, _) => Role::Guardian,
            (_, true) => Role::Subagent,
            _ => Role::TopLevel,
        };
        self.release = header.version.plain().and_then(Release::parse);
        self.takes_locks = self.release >= Some(FIRST_WITH_LOCKS);
        self.copied = header.own_history_from.map_or(Copied::Nothing, Copied::BeforeOrdinal);
        header.cwd.update(&mut self.cwd, Some);
        header.branch.update(&mut self.branch, |branch| label(&branch));
        // The earliest format marks local time as UTC, so its only time may be hours off.
        self.activity.include(record.timestamp.time());
    }

    fn is_copied(&mut self, record: &Record) -> bool {
        match self.copied {
            Copied::Nothing => false,
            Copied::BeforeOrdinal(first) => record.ordinal.is_some_and(|ordinal| ordinal < first),
            Copied::UntilOwnTurn => {
                // Both ids are UUIDv7, so their text sorts by time.
                let payload = &record.payload;
                let is_own = payload.kind.raw() == b"task_started"
                    && payload.turn.plain() > self.thread.as_deref();
                if is_own {
                    self.copied = Copied::Nothing;
                }
                !is_own
            }
        }
    }

    fn add_settings(&mut self, settings: &Payload) -> Option<Turn> {
        settings.cwd.update(&mut self.cwd, Some);
        settings.model.update(&mut self.model, |model| label(&model));
        self.approves_itself =
            settings.reviewer.raw() == b"auto_review" || settings.approval_policy.raw() == b"never";
        None
    }

    fn add_usage(&mut self, record: &Payload) -> Option<Turn> {
        // Whichever release started the file, one that takes locks wrote this.
        (self.has_usage_records, self.takes_locks) = (true, true);
        let usage = record.usage.filter(|_| {
            self.thread.as_deref().is_none_or(|own| record.thread.plain() == Some(own))
        })?;
        *self.tokens.get_or_insert_default() += usage.tokens;
        self.context_tokens = Some(usage.total);
        None
    }

    fn add_event(&mut self, event: &Payload) -> Option<Turn> {
        self.context_window = event.context_window.or(self.context_window);
        match event.kind.raw() {
            b"task_started" => {
                (self.has_turn_events, self.has_plan) = (true, false);
                self.open_calls.clear();
                Some(Turn::Generating)
            }
            b"task_complete" => Some(match event.error.map(|code| code.raw()) {
                Some(b"usage_limit_exceeded") => Turn::Failed(ApiError::Limit),
                Some(b"context_window_exceeded") => Turn::Failed(ApiError::ContextWindow),
                Some(b"unauthorized") => Turn::Failed(ApiError::Authentication),
                Some(_) => Turn::Failed(ApiError::Other),
                None if self.has_plan => Turn::PlanOffered,
                None => Turn::Finished,
            }),
            b"turn_aborted" => Some(Turn::Interrupted),
            b"thread_settings_applied" => self.add_settings(event),
            b"token_count" => self.add_token_count(event),
            b"item_completed" => {
                self.has_plan |= event.item_kind.raw() == b"Plan";
                self.turn.is_open().then_some(self.turn)
            }
            b"turn_diff" => None,
            other => {
                let may_end_turn = other.starts_with(b"task_") || other.starts_with(b"turn_");
                (may_end_turn && self.turn.is_open()).then_some(Turn::Unrecognised)
            }
        }
    }

    /// The running total only tells a new count from a repeat: it includes a fork's parent.
    fn add_token_count(&mut self, event: &Payload) -> Option<Turn> {
        let (last, total) = event.usage.zip(event.running_total)?;
        let total = Some((total.tokens, total.total));
        if std::mem::replace(&mut self.running_total, total) != total && !self.has_usage_records {
            *self.tokens.get_or_insert_default() += last.tokens;
        }
        self.context_tokens = Some(last.total);
        None
    }

    fn add_item(&mut self, item: &Payload) -> Option<Turn> {
        match item.kind.raw() {
            b"function_call" | b"custom_tool_call" if self.open_calls.len() < OPEN_CALLS => {
                self.open_calls.push((item.call.digest(), self.meaning_of_call(item)));
            }
            b"function_call_output" | b"custom_tool_call_output" => {
                self.open_calls.retain(|(call, _)| *call != item.call.digest());
            }
            b"message" if item.text.raw().starts_with(b"<environment_context>") => {
                self.cwd = self.cwd.take().or_else(|| cwd_in(&item.text.decode()?));
                return None;
            }
            b"message" | b"reasoning" => {}
            _ => return None,
        }
        // Without turn events, a failed turn looks like one in progress.
        if !self.has_turn_events {
            return Some(Turn::Unmarked);
        }
        let is_open = |meaning: &Turn| self.open_calls.iter().any(|(_, open)| open == meaning);
        let by_urgency = [Turn::Question, Turn::ApprovalRequested, Turn::Tool, Turn::EditPending];
        self.turn
            .is_open()
            .then(|| by_urgency.into_iter().find(is_open).unwrap_or(Turn::Generating))
    }

    fn meaning_of_call(&self, call: &Payload) -> Turn {
        match call.tool.raw() {
            b"request_user_input" => Turn::Question,
            _ if self.approves_itself => Turn::Tool,
            b"apply_patch" => Turn::EditPending,
            _ if memchr::memmem::find(call.arguments.raw(), b"require_escalated").is_some() => {
                Turn::ApprovalRequested
            }
            _ => Turn::Tool,
        }
    }
}

/// The earliest format names its folder only inside a message.
fn cwd_in(environment: &str) -> Option<String> {
    Some(environment.split_once("<cwd>")?.1.split_once("</cwd>")?.0.to_owned())
}
