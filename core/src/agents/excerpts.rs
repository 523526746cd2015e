//! Reads short, masked pieces of a session's text when the window asks for them.
//!
//! This is the only way by which the text of prompts, replies or commands leaves `agents`.

use std::collections::BTreeMap;

use jiff::Timestamp;

use super::Evidence;
use super::events::{Event, EventSink, PrivateString, PrivateText, Rewind, TurnEnd};
use super::reducer::Summary;
use super::replay::ReplayCache;
use super::secrets::masked;
use super::turns::{Detail, TurnBuilder, Work, read_turns};
use crate::model::{Excerpt, Excerpts, one_line};

/// How much of each prompt, reply or request is kept. It is far more than is shown, so that a
/// secret which straddles the end of an excerpt is still recognised and masked.
const KEPT_BYTES: usize = 8 << 10;
const MAX_REQUESTS: usize = 64;

/// Reads short, masked pieces of sessions' prompts, replies and requests, and keeps its place in
/// the logs that it has read. Nothing is written to disk.
pub(crate) struct ExcerptReader {
    sessions: ReplayCache<ExcerptSink>,
    prompts: ReplayCache<TurnBuilder>,
}

impl Default for ExcerptReader {
    fn default() -> Self {
        Self {
            sessions: ReplayCache::default(),
            prompts: ReplayCache::new(|| TurnBuilder::new(Detail::Prompts)),
        }
    }
}

impl ExcerptReader {
    /// Returns the start of the prompt of one turn, counted from 1.
    pub fn prompt(
        &mut self,
        session: &Evidence,
        number: usize,
        is_cancelled: &dyn Fn() -> bool,
    ) -> Option<Excerpt> {
        let mut prompt = None;
        read_turns(
            &mut self.prompts,
            session.id.provider(),
            &session.logs,
            false,
            is_cancelled,
            |turn, _, work| {
                if let Work::Prompt(text) = work
                    && turn + 1 == number
                {
                    prompt.get_or_insert_with(|| excerpt(text));
                }
            },
        );
        prompt
    }

    /// Returns the session's excerpts. A request is shown as pending only if the agent
    /// `is_at_work`.
    pub fn read(
        &mut self,
        session: &Evidence,
        is_at_work: bool,
        is_cancelled: &dyn Fn() -> bool,
    ) -> std::io::Result<Excerpts> {
        let (mut excerpts, mut newest_request) = (Excerpts::default(), None);
        let has_subagents = !session.working_subagents.is_empty();
        for log in session.logs.iter().filter(|log| !log.is_subagent || has_subagents) {
            let (sink, outcome) =
                self.sessions.replay(session.id.provider(), &log.id, is_cancelled);
            if !log.is_subagent {
                outcome?;
                excerpts.first_prompt =
                    excerpts.first_prompt.or_else(|| sink.first_prompt.as_ref().map(excerpt));
                excerpts.last_reply = sink.last_reply.as_ref().map(excerpt).or(excerpts.last_reply);
            }
            newest_request = newest_request.max(sink.requests.values().max().cloned());
        }
        excerpts.pending = newest_request.filter(|_| is_at_work).map(|(_, text)| excerpt(&text));
        Ok(excerpts)
    }
}

/// The sink that keeps the start of each text that may be shown from one log.
#[derive(Default)]
struct ExcerptSink {
    first_prompt: Option<PrivateString>,
    last_reply: Option<PrivateString>,
    /// The time and input of each open call, by its id. A question that does not block has no id.
    requests: BTreeMap<Option<u64>, (Option<Timestamp>, PrivateString)>,
}

impl ExcerptSink {
    fn add_request(&mut self, call: Option<u64>, at: Option<Timestamp>, text: PrivateText) {
        if self.requests.len() < MAX_REQUESTS
            && let Some(text) = start_of(text)
        {
            self.requests.insert(call, (at, text));
        }
    }
}

impl EventSink for ExcerptSink {
    fn accept(&mut self, at: Option<Timestamp>, event: &Event, before: &Summary) {
        match event {
            Event::Prompt(text) => {
                self.requests.remove(&None);
                if self.first_prompt.is_none() {
                    self.first_prompt = start_of(*text);
                }
            }
            Event::Reply(text) => self.last_reply = start_of(*text).or(self.last_reply.take()),
            Event::QuestionAsked(text) => self.add_request(None, at, *text),
            Event::CallStarted(call) if !before.is_in_copy => {
                self.add_request(Some(call.id), at, call.input);
            }
            Event::CallEnded { id, .. } => _ = self.requests.remove(&Some(*id)),
            Event::CallsAbandoned => self.requests.retain(|call, _| call.is_none()),
            Event::TurnEnded(TurnEnd::Unmarked) => {}
            Event::TurnStarted
            | Event::TurnContinued
            | Event::TurnImplied
            | Event::TurnEnded(_)
            | Event::TurnEndConfirmed
            | Event::Copied
            | Event::Rewound(Rewind::Everything) => self.requests.clear(),
            // A new kind of text must stay out of excerpts until someone adds it here.
            _ => {}
        }
    }

    fn reset(&mut self) {
        *self = Self::default();
    }

    fn heap_bytes(&self) -> usize {
        let requests = self.requests.values().map(|(_, text)| text);
        let texts = requests.chain(&self.first_prompt).chain(&self.last_reply);
        texts.map(|text| text.expose().len()).sum()
    }
}

pub(super) fn start_of(text: PrivateText) -> Option<PrivateString> {
    text.read()?.start(KEPT_BYTES)
}

/// Masks likely secrets, drops blank lines, and cuts the text to the length of an excerpt.
fn excerpt(text: &PrivateString) -> Excerpt {
    let text = masked(text.expose());
    let lines: Vec<_> = text.lines().filter(|line| !line.trim().is_empty()).map(one_line).collect();
    let text = lines.join("\n");
    if text.chars().count() <= Excerpt::MAX_CHARS {
        return Excerpt(text);
    }
    Excerpt(text.chars().take(Excerpt::MAX_CHARS - 1).chain(['…']).collect())
}
