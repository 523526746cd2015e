//! The running summary of one rollout file.

use std::collections::BTreeSet;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::calls::Calls;
use super::copied::Copied;
use super::limits::Limits;
use super::record::{self, Payload, Record, thread_id};
use super::remembered::{Hold, LastTurn, VettedName};
use crate::agents::deed::{Deed, Listener, Narrator};
use crate::agents::edits::Edits;
use crate::agents::json::Text;
use crate::agents::tail::Fold;
use crate::agents::times::Times;
use crate::agents::{Release, Turn, label};
use crate::model::{SessionId, Tokens};

const FIRST_WITH_LOCKS: Release = Release(0, 147, 0);
/// Types that are known and tell nothing about state, place or tokens.
const IGNORED: &[&str] = &[
    "inter_agent_communication",
    "inter_agent_communication_metadata",
    "realtime_item",
    "retained_context",
    "security_risk_score",
    "world_state",
];

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(super) enum Role {
    #[default]
    TopLevel,
    Subagent,
    /// Codex's own reviewer of approvals.
    Guardian,
}

#[derive(Debug, Default, PartialEq, Serialize, Deserialize)]
pub(in crate::agents) struct Rollout {
    pub(super) thread: Option<SessionId>,
    pub(super) parent: Option<SessionId>,
    pub(super) forked_from: Option<SessionId>,
    pub(super) role: Role,
    pub(super) release: Option<Release>,
    pub(super) takes_locks: bool,
    pub(super) cwd: Option<String>,
    /// The header's, which no copied turn has replaced.
    pub(super) first_cwd: Option<String>,
    pub(super) branch: Option<String>,
    pub(super) model: Option<String>,
    pub(super) activity: Times,
    pub(super) turn: Turn,
    pub(super) turn_times: Times,
    pub(super) hold: Hold,
    /// Without those that `copied` holds in doubt.
    pub(super) tokens: Option<Tokens>,
    pub(super) context_tokens: Option<u64>,
    pub(super) context_window: Option<u64>,
    pub(super) vetted_name: Option<VettedName>,
    pub(super) has_prompt: bool,
    pub(super) copied: Copied,
    /// Digests of the ids of its turns, copied ones too.
    pub(super) turns: BTreeSet<u64>,
    pub(super) last_turn: LastTurn,
    pub(super) last_end_at: Option<Timestamp>,
    pub(super) calls: Calls,
    pub(super) edits: Edits,
    pub(super) limits: Limits,
    pub(super) approves_itself: bool,
    pub(super) has_turn_events: bool,
    has_usage_records: bool,
    running_total: Option<(Tokens, u64)>,
}

impl Fold for Rollout {
    type Record<'a> = Record<'a>;

    fn parse(bytes: &[u8]) -> Option<(Record<'_>, &[u8])> {
        record::parse(bytes)
    }

    fn add(&mut self, record: Record) -> bool {
        self.narrate(record, &mut ())
    }

    /// So long a line is a tool's output, which answers whatever was pending.
    fn add_oversized(&mut self) {
        self.calls.clear();
        if self.turn.is_open() {
            self.turn = Turn::Generating;
        }
    }
}

impl Narrator for Rollout {
    fn narrate(&mut self, record: Record, listener: &mut impl Listener) -> bool {
        let payload = &record.payload;
        let is_bare_header = !record.kind.is_present() && payload.id.is_present();
        if record.kind.raw() == b"session_meta" || is_bare_header {
            self.add_header(&record);
            return true;
        }
        self.has_prompt |= payload.is_prompt();
        if self.begins_turn(&record) && self.copied.begin_turn(payload) {
            self.disown_history();
            listener.hear(Deed::Copied);
        }
        if self.copied.covers(&record) {
            self.running_total = payload
                .running_total
                .map(|usage| (usage.tokens, usage.total))
                .or(self.running_total);
            return true;
        }
        let at = record.timestamp.time();
        listener.hear(Deed::At(at));
        self.edits.set_time(at);
        let turn = match record.kind.raw() {
            b"event_msg" => self.add_event(payload, at, listener),
            b"turn_context" => self.add_settings(payload),
            b"token_usage_record" => self.add_usage(payload),
            b"compacted" => {
                self.last_turn.has_compacted = true;
                None
            }
            kind if kind == b"response_item" || !record.has_envelope => {
                self.add_item(payload, at, listener)
            }
            other => return IGNORED.iter().any(|known| known.as_bytes() == other),
        };
        if let Some(turn) = turn {
            let was_retracted = payload.kind.raw() == b"task_complete" && self.is_housekeeping();
            if turn != Turn::Unmarked && !was_retracted {
                listener.hear(Deed::Stands(turn));
            }
            if !turn.is_open() {
                self.last_end_at = self.last_end_at.max(at);
                self.edits.end_turn();
            }
            self.turn = turn;
            self.hold = Hold::Unbroken;
            self.turn_times.include(at);
            self.activity.include(at);
        }
        turn != Some(Turn::Unrecognised)
    }
}

impl Rollout {
    fn add_header(&mut self, record: &Record) {
        let header = &record.payload;
        let id = |text: Text| thread_id(text.plain()?);
        if let Some(own) = &self.thread {
            if header.id.plain() != Some(own.key()) {
                self.copied.add_foreign_header(own.key());
                self.forked_from = self.forked_from.take().or(id(header.id));
            }
            return;
        }
        (self.thread, self.parent, self.forked_from) =
            (id(header.id), id(header.parent), id(header.forked_from));
        self.role = match (header.is_guardian, header.is_subagent) {
            (true, _) => Role::Guardian,
            (_, true) => Role::Subagent,
            _ => Role::TopLevel,
        };
        self.release = header.version.plain().and_then(Release::parse);
        self.takes_locks = self.release >= Some(FIRST_WITH_LOCKS);
        self.copied = Copied::after_header(header);
        header.cwd.update(&mut self.cwd, Some);
        self.first_cwd = self.cwd.clone();
        header.branch.update(&mut self.branch, |branch| label(&branch));
        // The earliest format marks local time as UTC, so its only time may be hours off.
        self.activity.include(record.timestamp.time());
    }

    /// A copy can lack the turn events, and then only a new id in the settings tells turns apart.
    fn begins_turn(&mut self, record: &Record) -> bool {
        let (turn, is_start) = (record.payload.turn, record.payload.kind.raw() == b"task_started");
        let may_begin = is_start || record.kind.raw() == b"turn_context";
        if may_begin && !turn.raw().is_empty() {
            self.turns.insert(turn.digest())
        } else {
            is_start
        }
    }

    /// Everything so far has proved to be the parent's.
    fn disown_history(&mut self) {
        self.turn = Turn::NotStarted;
        self.turn_times = Times::default();
        (self.tokens, self.context_tokens) = (None, None);
        self.cwd = self.first_cwd.clone().or(self.cwd.take());
        (self.calls, self.edits, self.limits) = Default::default();
    }

    pub(super) fn add_settings(&mut self, settings: &Payload) -> Option<Turn> {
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
            self.thread.as_ref().is_none_or(|own| record.thread.plain() == Some(own.key()))
        })?;
        *self.tokens.get_or_insert_default() += usage.tokens;
        self.context_tokens = Some(usage.total);
        None
    }

    /// The running total only tells a new count from a repeat: it includes a fork's parent.
    pub(super) fn add_token_count(&mut self, event: &Payload) -> Option<Turn> {
        let (last, total) = event.usage.zip(event.running_total)?;
        let total = Some((total.tokens, total.total));
        if std::mem::replace(&mut self.running_total, total) != total && !self.has_usage_records {
            let tokens = self.copied.tokens_in_doubt().unwrap_or(&mut self.tokens);
            *tokens.get_or_insert_default() += last.tokens;
        }
        self.context_tokens = Some(last.total);
        None
    }
}
