//! Turns the records of a Copilot log into events.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{LAYOUT, calls};
use crate::agents::events::{Call, CallStatus, Event, Events, TurnEnd, WaitingFor};
use crate::agents::source::files::Layout;
use crate::agents::source::json::{Json, Text, Unparsed};
use crate::agents::source::log_files::Decoder;
use crate::agents::{ApiError, Turn, Version};
use crate::model::{Tokens, ToolKind};

/// The prefixes of the record types that are known. Most records of these types are ignored.
const KNOWN_TYPE_PREFIXES: [&str; 11] = [
    "assistant.",
    "hook.",
    "human_response.",
    "model.",
    "permission.",
    "session.",
    "skill.",
    "subagent.",
    "system.",
    "tool.",
    "user.",
];
/// The id of a made-up call, which keeps a turn open while only its subagents are at work.
const SUBAGENTS_CALL: u64 = 0;
const MAX_SUBAGENTS: usize = 64;

/// One line of a Copilot log, with its `data` left unparsed until it is needed.
#[derive(Default)]
pub(super) struct Record<'a> {
    kind: Text<'a>,
    timestamp: Text<'a>,
    /// The subagent that the record is about, if it is not about the session's own agent.
    agent: Text<'a>,
    data: Unparsed<'a>,
}

/// Turns the records of one Copilot log into events, and keeps what only Copilot records, such as
/// whether its process exited.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct EventDecoder {
    /// The time of the last record.
    pub last_at: Option<Timestamp>,
    /// Whether the last process to write the log exited cleanly.
    pub has_exited: bool,
    pub subagents: usize,
    /// Whether the agent has used the database in which it keeps its to-do list.
    pub may_have_plan: bool,
    pub usage: RunUsage,
    /// When the session began. A fork's log starts with copies of older records.
    started_at: Option<Timestamp>,
    has_own_records: bool,
    /// Whether the model's last message called no tool, so that the turn is about to end.
    has_answered: bool,
    /// The subagents that have started and not completed, each as a digest of the id of the call
    /// that started it.
    working: Vec<u64>,
}

/// Tracks the tokens of a run, which lasts from a start or a resume to a shutdown.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct RunUsage {
    /// Whether the run logs the usage of each reply. Older releases log only a total at shutdown.
    is_itemised: bool,
    /// Whether the run has had a reply whose tokens have not been counted yet.
    is_pending: bool,
    /// Whether the tokens of some earlier run cannot be told.
    has_gap: bool,
    /// Whether the totals include those of the session that this one was forked from.
    includes_parent: bool,
    last_total: Tokens,
}

impl RunUsage {
    /// Whether the tokens of every reply have been counted, so that their sum may be shown.
    pub fn is_complete(&self) -> bool {
        !self.has_gap && !self.is_pending
    }

    fn begin_run(&mut self) {
        self.has_gap |= std::mem::take(&mut self.is_pending);
        self.is_itemised = false;
    }

    fn end_run(&mut self, shutdown: Unparsed, events: &mut Events) {
        let [models, file_size] = shutdown.fields(["modelMetrics", "eventsFileSizeBytes"]);
        let mut total = Tokens::default();
        models.json().entries(|json, _| total += tokens_of(json.unparsed().get("usage")));
        // In the releases that log the size of the file, the total covers all the runs so far.
        let earlier = if file_size.is_present() { self.last_total } else { Tokens::default() };
        if self.is_pending && !self.includes_parent {
            events.emit(Event::Usage {
                reply: None,
                tokens: total.combine(earlier, u64::saturating_sub),
            });
            self.is_pending = false;
        }
        (self.last_total, self.includes_parent) = (total, false);
    }
}

fn tokens_of(usage: Unparsed) -> Tokens {
    let names = ["inputTokens", "outputTokens", "cacheReadTokens", "cacheWriteTokens"];
    let [input, output, cache_read, cache_write] = usage.fields(names).map(Unparsed::count);
    let input = input.saturating_sub(cache_read).saturating_sub(cache_write);
    Tokens { input, output, cache_read, cache_write }
}

impl Decoder for EventDecoder {
    type Record<'a> = Record<'a>;

    const LAYOUT: Layout = LAYOUT;

    fn parse(bytes: &[u8]) -> Option<(Record<'_>, &[u8])> {
        let mut record = Record::default();
        let rest = Json::record(bytes, |json, key| match key {
            b"type" => record.kind = json.text(),
            b"timestamp" => record.timestamp = json.text(),
            b"agentId" => record.agent = json.text(),
            b"data" => record.data = json.unparsed(),
            _ => {}
        })?;
        Some((record, rest))
    }

    fn decode(&mut self, record: &Record, events: &mut Events) -> bool {
        let (kind, data) = (record.kind.raw(), record.data);
        events.at = record.timestamp.time();
        if kind == b"session.start" && self.started_at.is_none() {
            let [started_at, version] = data.fields(["startTime", "copilotVersion"]);
            self.started_at = started_at.text().time().or(events.at);
            if let Some(version) = version.text().plain().and_then(Version::parse) {
                events.emit(Event::Version(version));
            }
            emit_context(data, events);
        } else if !self.has_own_records && events.at.is_some() && events.at < self.started_at {
            self.usage.includes_parent = true;
        } else {
            self.has_own_records |= kind == b"user.message";
            self.decode_any(record, events);
            if !record.agent.is_present() {
                self.decode_own(kind, data, events);
            }
        }
        self.last_at = self.last_at.max(events.at);
        kind == b"abort"
            || KNOWN_TYPE_PREFIXES.iter().any(|family| kind.starts_with(family.as_bytes()))
    }
}

impl EventDecoder {
    /// Decodes the records that count alike for the session's own agent and for a subagent.
    fn decode_any(&mut self, Record { kind, agent, data, .. }: &Record, events: &mut Events) {
        match kind.raw() {
            b"tool.execution_start" => {
                self.may_have_plan |= calls::start(*data, *agent, events) == b"sql"
            }
            b"tool.execution_complete" => calls::complete(*data, *agent, events),
            b"permission.requested" => calls::request_approval(*data, events),
            b"permission.completed" => calls::answer_approval(*data, *agent, events),
            b"subagent.started" => {
                self.subagents += 1;
                if self.working.len() < MAX_SUBAGENTS {
                    self.working.push(data.get("toolCallId").text().digest());
                }
            }
            b"subagent.completed" | b"subagent.failed" => {
                let call = data.get("toolCallId").text().digest();
                self.working.retain(|working| *working != call);
                if self.working.is_empty() && events.summary().calls.get(SUBAGENTS_CALL).is_some() {
                    events.emit(Event::TurnEnded(TurnEnd::Finished));
                }
            }
            b"session.usage_record" => {
                let usage = data.get("usage");
                let tokens = tokens_of(usage);
                (self.usage.is_itemised, self.usage.is_pending) = (true, false);
                events.emit(Event::Usage { reply: None, tokens });
                if !agent.is_present() {
                    events.emit(Event::ContextUsed(Some(
                        tokens.total().saturating_sub(tokens.output),
                    )));
                    if let window @ 1.. = usage.get("maxPromptTokens").count() {
                        events.emit(Event::ContextWindow(window));
                    }
                }
                return;
            }
            _ => return,
        }
        // The user's own shell commands complete outside any turn.
        if events.summary().turn.is_open() {
            events.emit(Event::Working);
        }
    }

    fn decode_own(&mut self, kind: &[u8], data: Unparsed, events: &mut Events) {
        match kind {
            b"user.message" => {
                let [content, delivery] = data.fields(["content", "delivery"]);
                if delivery.text().raw() != b"steering" || !events.summary().turn.is_open() {
                    events.emit(Event::TurnStarted);
                    events.emit(Event::Prompt(content.text().into()));
                }
                (self.has_answered, self.has_exited) = (false, false);
            }
            b"assistant.turn_start" => {
                self.has_answered = false;
                events.end_call(SUBAGENTS_CALL, CallStatus::Succeeded);
                events.emit(Event::Working);
            }
            b"assistant.message" => {
                let [content, model, requests] = data.fields(["content", "model", "toolRequests"]);
                self.has_answered = requests.items().is_empty();
                self.usage.is_pending = !self.usage.is_itemised;
                events.emit_field(model.text(), |name| Event::Model(name));
                events.emit(Event::Reply(content.text().into()));
                events.emit(Event::Working);
            }
            b"assistant.turn_end" if !self.has_answered => {}
            b"assistant.turn_end" if self.working.is_empty() => {
                events.emit(Event::TurnEnded(TurnEnd::Finished))
            }
            b"assistant.turn_end" => {
                let call = Call::of(
                    SUBAGENTS_CALL,
                    &ToolKind::Agent,
                    WaitingFor::Subagent,
                    Text::default(),
                );
                events.emit(Event::CallStarted(Call { tools: &[], ..call }));
                events.emit(Event::Working);
            }
            b"abort" => self.end_early(TurnEnd::Interrupted, events),
            b"session.error" => {
                let error = match data.get("errorType").text().raw() {
                    b"authentication" | b"authorization" => ApiError::Authentication,
                    b"rate_limit" | b"quota" => ApiError::Limit,
                    b"context_limit" => ApiError::ContextWindow,
                    _ => ApiError::Other,
                };
                self.end_early(TurnEnd::Failed(error), events);
            }
            b"session.resume" => {
                self.has_exited = false;
                self.working.clear();
                self.usage.begin_run();
                if events.summary().turn.is_open() {
                    events.emit(Event::OutsideTurn(Turn::Interrupted));
                }
                emit_context(data, events);
            }
            b"session.shutdown" => {
                self.has_exited = true;
                self.usage.end_run(data, events);
            }
            b"session.context_changed" => emit_folder(data, events),
            b"session.model_change" => {
                events.emit_field(data.get("newModel").text(), |name| Event::Model(name))
            }
            b"session.compaction_complete" => events.emit(Event::ContextUsed(None)),
            _ => {}
        }
    }

    fn end_early(&mut self, end: TurnEnd, events: &mut Events) {
        self.has_answered = false;
        self.working.clear();
        events.emit(Event::TurnEnded(end));
    }
}

/// Emits the folder, branch and model that a `session.start` or `session.resume` record names.
fn emit_context(data: Unparsed, events: &mut Events) {
    let [context, model] = data.fields(["context", "selectedModel"]);
    emit_folder(context, events);
    events.emit_field(model.text(), |name| Event::Model(name));
    events.emit(Event::Activity);
}

fn emit_folder(context: Unparsed, events: &mut Events) {
    let [cwd, branch] = context.fields(["cwd", "branch"]);
    events.emit_field(cwd.text(), |cwd| Event::Cwd(cwd));
    events.emit_field(branch.text(), |name| Event::Branch(name));
}
