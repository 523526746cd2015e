//! The running summary of one transcript: a session's, a subagent's or a workflow's journal.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use super::calls::Calls;
use super::plan::Plan;
use super::record::{self, Record, is_branch_title};
use crate::agents::deed::{Deed, Listener, Narrator};
use crate::agents::edits::Edits;
use crate::agents::json::Text;
use crate::agents::tail::Fold;
use crate::agents::times::Times;
use crate::agents::{Lineage, Release, Turn, label};
use crate::model::{Provider, SessionId, Tokens};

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
    "queue-operation",
    "speculation-accept",
    "summary",
    "tag",
    "task-summary",
    "tools-used",
    "worktree-state",
];
const REMEMBERED_PROCESSES: usize = 8;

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
    pub last_end_at: Option<Timestamp>,
    pub edits: Edits,
    pub(super) calls: Calls,
    pub(super) plan: Plan,
    /// Its first message was a sidechain, so the file is a subagent's own.
    pub(super) is_subagent: bool,
    /// The last prompt or reply is marked as another session's.
    pub(super) is_in_copy: bool,
    /// Its first reply shows signs of having been copied from another session.
    pub(super) looks_forked: bool,
    /// As in `usage`.
    pub(super) last_reply: u64,
    /// Of the last reply without a request id: its message id and its input.
    last_reply_shape: Option<[u64; 4]>,
    processes: Vec<u64>,
    cleared_at: Option<Timestamp>,
    left_at: Option<Timestamp>,
    continued_in: Option<SessionId>,
}

impl Fold for Transcript {
    type Record<'a> = Record<'a>;

    fn parse(bytes: &[u8]) -> Option<(Record<'_>, &[u8])> {
        record::parse(bytes)
    }

    fn add(&mut self, record: Record) -> bool {
        self.narrate(record, &mut ())
    }
}

impl Narrator for Transcript {
    fn narrate(&mut self, record: Record, listener: &mut impl Listener) -> bool {
        match record.kind.raw() {
            b"user" | b"assistant" => self.add_message(&record, listener),
            b"system" if !record.is_sidechain => self.add_system(&record, listener),
            b"system" => {}
            b"call-started" => self.calls.start(&record.started, record.timestamp.time()),
            b"cost-state" => self.left_at = left_at(&record),
            b"continued-in" => {
                let key = record.continued_in.plain();
                self.continued_in = key.and_then(|key| SessionId::new(Provider::Claude, key));
            }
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

/// The totals that a process writes on leaving a session are all that times its leaving.
fn left_at(totals: &Record) -> Option<Timestamp> {
    totals.opened_at?.checked_add(Duration::from_millis(totals.open_for?)).ok()
}

impl Transcript {
    pub fn lineage(&self) -> Lineage {
        Lineage {
            processes: self.processes.clone(),
            cleared_at: self.cleared_at,
            left_at: self.left_at,
            continued_in: self.continued_in.clone(),
        }
    }

    pub fn knows_process(&self, process: u64) -> bool {
        self.processes.contains(&process)
    }

    pub fn add_process(&mut self, process: u64) {
        self.processes.insert(0, process);
        self.processes.truncate(REMEMBERED_PROCESSES);
    }

    fn retitle(&mut self, title: Text) {
        let title = title.decode().unwrap_or_default();
        self.was_retitled = true;
        self.had_prompt_as_title = is_branch_title(&title);
        self.custom_title = if self.had_prompt_as_title { None } else { label(&title) };
    }

    fn add_message(&mut self, record: &Record, listener: &mut impl Listener) {
        if !self.has_messages {
            self.has_messages = true;
            self.is_subagent = record.is_sidechain;
            self.is_warmup = record.is_sidechain && record.message.first_text.raw() == b"Warmup";
        }
        let at = record.timestamp.time();
        self.activity.include(at);
        listener.hear(Deed::At(at));
        self.edits.set_time(at);
        let is_reply = record.kind.raw() == b"assistant";
        if is_reply {
            self.count_usage(record);
        }
        if record.is_sidechain && !self.is_subagent {
            return self.add_inline(record, listener);
        }
        if self.turn == Turn::NotStarted && record.begins("<command-name>/clear<") {
            self.cleared_at = at;
        }
        record.session.update(&mut self.session, |id| label(&id));
        self.note_place(record);
        let turn = match is_reply {
            true => self.after_reply(record, at, listener),
            false => self.after_user(record, at, listener),
        };
        if let Some(turn) = turn {
            self.turn = turn;
            self.turn_times.include(at);
            if !record.is_command() {
                self.tell_turn(at, listener);
            }
        }
    }

    fn add_system(&mut self, record: &Record, listener: &mut impl Listener) {
        self.note_place(record);
        match record.subtype.raw() {
            b"turn_duration" => {
                self.has_background_agents = record.background_agents > 0;
                if !matches!(self.turn, Turn::Failed(_) | Turn::Interrupted) {
                    let at = record.timestamp.time();
                    self.turn = Turn::Finished;
                    self.calls.clear(at);
                    listener.hear(Deed::At(at));
                    self.tell_turn(at, listener);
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
        let own = record.message.usage.map(|usage| usage.own).unwrap_or_default();
        self.last_reply = self.reply_key(record, own);
        let Some(usage) = record.message.usage.filter(|_| !record.is_copy()) else { return };
        if self.usage.is_empty() {
            let is_other = |id: &[u8]| !id.is_empty() && id != record.session.raw();
            self.looks_forked = is_other(record.written_in.raw())
                || self.session.as_ref().is_some_and(|prompted| is_other(prompted.as_bytes()));
        }
        let mut spent = usage.own;
        spent += usage.others;
        let counted = self.usage.entry(self.last_reply).or_default();
        *counted = counted.combine(spent, u64::max);
    }

    /// A request id names a reply wherever it is copied to. Without one, the message id may be a
    /// gateway's constant, so a reply is a run of records with one id and one input, and is named
    /// by the first of them.
    fn reply_key(&mut self, record: &Record, usage: Tokens) -> u64 {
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
            [record.uuid.digest(), record.session.digest(), self.usage.len() as u64, 0, 0]
        };
        xxh3_64(parts.map(u64::to_le_bytes).as_flattened())
    }
}
