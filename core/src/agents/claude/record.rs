//! The fields of a transcript line that matter, borrowed from the line.

use crate::agents::json::{Json, Text};
use crate::model::Tokens;

#[derive(Default)]
pub(in crate::agents) struct Record<'a> {
    pub kind: Text<'a>,
    pub subtype: Text<'a>,
    pub timestamp: Text<'a>,
    pub cwd: Text<'a>,
    pub branch: Text<'a>,
    pub version: Text<'a>,
    pub session: Text<'a>,
    pub uuid: Text<'a>,
    pub request: Text<'a>,
    pub agent: Text<'a>,
    pub requested_in: Text<'a>,
    pub title: Text<'a>,
    pub error: Text<'a>,
    pub is_forked_copy: bool,
    pub is_sidechain: bool,
    pub is_first_of_chain: bool,
    /// Written by Claude Code itself, with no reply to come.
    pub is_bookkeeping: bool,
    pub is_api_error: bool,
    /// A tool's result that no reply follows.
    pub ends_turn: bool,
    pub background_agents: u64,
    pub message: Message<'a>,
}

#[derive(Default)]
pub(in crate::agents) struct Message<'a> {
    pub id: Text<'a>,
    pub model: Text<'a>,
    pub stop_reason: Text<'a>,
    pub usage: Option<Usage>,
    pub first_text: Text<'a>,
    /// Each call's id and tool.
    pub calls: Vec<(Text<'a>, Text<'a>)>,
    pub answered_calls: Vec<Text<'a>>,
    pub has_failed_call: bool,
}

#[derive(Clone, Copy, Default)]
pub(in crate::agents) struct Usage {
    /// What the session's own model spent, over all the iterations of one reply.
    pub own: Tokens,
    /// What an advisor, or any other kind of iteration, spent besides.
    pub others: Tokens,
    pub last_own_iteration: Option<Tokens>,
}

pub(super) fn parse(bytes: &[u8]) -> Option<(Record<'_>, &[u8])> {
    let mut record = Record::default();
    let rest = Json::record(bytes, |json, key| match key {
        b"type" => record.kind = json.text(),
        b"subtype" => record.subtype = json.text(),
        b"timestamp" => record.timestamp = json.text(),
        b"cwd" | b"relocatedCwd" => record.cwd = json.text(),
        b"gitBranch" => record.branch = json.text(),
        b"version" => record.version = json.text(),
        b"sessionId" => record.session = json.text(),
        b"uuid" => record.uuid = json.text(),
        b"requestId" => record.request = json.text(),
        b"agentId" => record.agent = json.text(),
        b"toolEndsTurn" => record.ends_turn = json.is_true(),
        b"requestSessionId" => record.requested_in = json.text(),
        b"aiTitle" | b"customTitle" => record.title = json.text(),
        b"error" => record.error = json.text(),
        b"forkedFrom" => record.is_forked_copy = !json.is_null(),
        b"isSidechain" => record.is_sidechain = json.is_true(),
        b"parentUuid" => record.is_first_of_chain = json.is_null(),
        b"isMeta" | b"isCompactSummary" => record.is_bookkeeping |= json.is_true(),
        b"isApiErrorMessage" => record.is_api_error = json.is_true(),
        b"pendingBackgroundAgentCount" => record.background_agents = json.number().unwrap_or(0),
        b"message" => record.message.read(json),
        _ => {}
    })?;
    Some((record, rest))
}

impl<'a> Message<'a> {
    fn read(&mut self, json: &mut Json<'a>) {
        json.object(|json, key| match key {
            b"id" => self.id = json.text(),
            b"model" => self.model = json.text(),
            b"stop_reason" => self.stop_reason = json.text(),
            b"usage" => self.usage = usage(json),
            b"content" if !json.array(|json| self.read_block(json)) => {
                self.first_text = json.text()
            }
            _ => {}
        });
    }

    fn read_block(&mut self, json: &mut Json<'a>) {
        let [mut kind, mut id, mut name, mut text] = [Text::default(); 4];
        json.object(|json, key| match key {
            b"type" => kind = json.text(),
            b"id" | b"tool_use_id" => id = json.text(),
            b"name" => name = json.text(),
            b"text" => text = json.text(),
            b"is_error" => self.has_failed_call |= json.is_true(),
            _ => {}
        });
        match kind.raw() {
            b"tool_use" => self.calls.push((id, name)),
            b"tool_result" => self.answered_calls.push(id),
            b"text" if !self.first_text.is_present() => self.first_text = text,
            _ => {}
        }
    }
}

fn usage(json: &mut Json) -> Option<Usage> {
    let mut usage = Usage::default();
    let is_object = json.object(|json, key| match key {
        b"iterations" => _ = json.array(|json| read_iteration(json, &mut usage)),
        _ => read_count(json, key, &mut usage.own),
    });
    is_object.then_some(usage)
}

fn read_iteration(json: &mut Json, usage: &mut Usage) {
    let (mut kind, mut tokens) = (Text::default(), Tokens::default());
    json.object(|json, key| match key {
        b"type" => kind = json.text(),
        _ => read_count(json, key, &mut tokens),
    });
    match kind.raw() {
        b"message" => usage.last_own_iteration = Some(tokens),
        b"" => {}
        _ => usage.others += tokens,
    }
}

fn read_count(json: &mut Json, key: &[u8], tokens: &mut Tokens) {
    let field = match key {
        b"input_tokens" => &mut tokens.input,
        b"output_tokens" => &mut tokens.output,
        b"cache_read_input_tokens" => &mut tokens.cache_read,
        b"cache_creation_input_tokens" => &mut tokens.cache_write,
        _ => return,
    };
    *field = json.number().unwrap_or(0);
}
