//! Turns the records of a Gemini CLI log into events.
//!
//! A message is written again, whole, each time one of its calls changes. The records that edit
//! what the model remembers are not applied, since they remove turns whose tokens and edits were
//! real.

use memchr::memmem;
use serde::{Deserialize, Serialize};

use super::calls::Calls;
use super::{CHATS, LAYOUT};
use crate::agents::events::{Event, Events, TurnEnd};
use crate::agents::source::files::{Layout, name_of, read_small};
use crate::agents::source::json::{Json, Text, Unparsed};
use crate::agents::source::log_files::Decoder;
use crate::agents::{ApiError, Turn, label};
use crate::model::Tokens;

/// One record of a log: a message, the header, or a change to earlier records. A log in the old
/// format is a single header that holds all the messages.
#[derive(Default)]
pub(super) struct Record<'a> {
    id: Text<'a>,
    timestamp: Text<'a>,
    kind: Text<'a>,
    content: Unparsed<'a>,
    model: Text<'a>,
    tokens: Unparsed<'a>,
    calls: Unparsed<'a>,

    session: Text<'a>,
    is_subagent: bool,
    summary: Text<'a>,
    messages: Unparsed<'a>,
    set: Unparsed<'a>,
    /// Whether this is a `$patch` or `$rewindTo` record, which edits the history that the model
    /// sees.
    is_patch: bool,
}

impl<'a> Record<'a> {
    fn read(&mut self, json: &mut Json<'a>, key: &[u8]) {
        match key {
            b"id" => self.id = json.text(),
            b"timestamp" | b"startTime" => self.timestamp = json.text(),
            b"type" => self.kind = json.text(),
            b"content" => self.content = json.unparsed(),
            b"model" => self.model = json.text(),
            b"tokens" if !json.is_null() => self.tokens = json.unparsed(),
            b"toolCalls" => self.calls = json.unparsed(),
            b"sessionId" => self.session = json.text(),
            b"kind" => self.is_subagent = json.text().raw() == b"subagent",
            b"summary" => self.summary = json.text(),
            b"messages" => self.messages = json.unparsed(),
            b"$set" => self.set = json.unparsed(),
            b"$patch" | b"$rewindTo" => self.is_patch = true,
            _ => {}
        }
    }

    fn of(value: Unparsed<'a>) -> Self {
        let mut record = Self::default();
        value.json().object(|json, key| record.read(json, key));
        record
    }

    /// Returns the message's text, which is absent if it begins with the result of a call.
    fn text(&self) -> Text<'a> {
        let mut first = None;
        self.content.json().array(|json| {
            if first.is_none() {
                let mut text = Text::default();
                json.field(b"text", |json| text = json.text());
                first = Some(text);
            }
        });
        first.unwrap_or(self.content.text())
    }
}

/// Decodes the log of a session or of a subagent.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct ChatDecoder {
    pub session: Option<String>,
    /// The title that the model wrote. A subagent's log has its answer in the same field, so no
    /// title is kept for a subagent.
    pub title: Option<String>,
    /// Whether a process resumed the session, and has had no prompt since.
    pub is_resumed: bool,
    is_subagent: bool,
    /// Whether the messages now being read are copies of earlier ones, which Gemini writes when it
    /// compacts the context.
    is_in_copies: bool,
    calls: Calls,
}

impl Decoder for ChatDecoder {
    type Record<'a> = Record<'a>;

    const LAYOUT: Layout = LAYOUT;

    fn parse(bytes: &[u8]) -> Option<(Record<'_>, &[u8])> {
        let mut record = Record::default();
        let rest = Json::record(bytes, |json, key| record.read(json, key))?;
        Some((record, rest))
    }

    fn decode(&mut self, record: &Record, events: &mut Events) -> bool {
        if record.session.is_present() {
            self.decode_header(record, events);
        } else if record.set.is_present() {
            let change = Record::of(record.set);
            self.set_title(change.summary);
            self.is_resumed |= change.session.is_present();
            self.is_in_copies &= !change.messages.is_present();
        } else if record.is_patch {
            self.is_in_copies = false;
        } else {
            return self.decode_message(record, events);
        }
        true
    }
}

impl ChatDecoder {
    fn decode_header(&mut self, header: &Record, events: &mut Events) {
        self.session = header.session.plain().and_then(label);
        self.is_subagent = header.is_subagent || super::is_subagent(events.log);
        self.set_title(header.summary);
        // The log does not name its working folder. A file beside the `chats` folder does.
        let chats = events.log.ancestors().find(|folder| name_of(folder) == CHATS);
        if let Some(Ok(cwd)) = chats.map(|chats| read_small(&chats.with_file_name(".project_root")))
        {
            events.emit(Event::Cwd(&String::from_utf8_lossy(&cwd)));
        }
        for message in header.messages.items() {
            self.decode_message(&Record::of(message), events);
        }
    }

    fn set_title(&mut self, summary: Text) {
        if summary.is_present() && !self.is_subagent {
            self.title = summary.decode().as_deref().and_then(label);
        }
    }

    fn decode_message(&mut self, message: &Record, events: &mut Events) -> bool {
        events.at = message.timestamp.time();
        let text = message.text();
        let begins = |start: &str| text.raw().starts_with(start.as_bytes());
        // Copies have no tokens, so a real reply also shows that they are over.
        self.is_in_copies &= !message.tokens.is_present();
        match message.kind.raw() {
            b"user" if begins("<state_snapshot>") => {
                (self.is_in_copies, self.is_resumed) = (true, false);
                events.emit(Event::ContextUsed(None));
            }
            b"user" | b"gemini" if self.is_in_copies => {}
            b"user"
                if !text.is_present()
                    || begins("<session_context>")
                    || begins("<hook_context>") => {}
            b"user" => {
                self.is_resumed = false;
                events.emit(Event::TurnStarted);
                events.emit(Event::Prompt(text.into()));
            }
            b"gemini" => self.decode_reply(message, text, events),
            b"info" if begins("Request cancelled") => {
                events.emit(Event::TurnEnded(TurnEnd::Interrupted))
            }
            b"error" if begins("[API Error") => {
                events.emit(Event::TurnEnded(TurnEnd::Failed(error_in(text))))
            }
            b"info" | b"error" | b"warning" => {}
            _ => return false,
        }
        true
    }

    fn decode_reply(&mut self, message: &Record, text: Text, events: &mut Events) {
        if message.tokens.is_present() {
            let names = ["input", "cached", "tool", "output", "thoughts"];
            let [input, cached, tool, output, thoughts] =
                message.tokens.fields(names).map(Unparsed::count);
            let tokens = Tokens {
                input: input.saturating_sub(cached).saturating_add(tool),
                output: output.saturating_add(thoughts),
                cache_read: cached,
                cache_write: 0,
            };
            events.emit(Event::Usage { reply: Some(message.id.digest()), tokens });
            events.emit(Event::ContextUsed(Some(tokens.total())));
            events.emit_field(message.model, |name| Event::Model(name));
        } else if !message.content.text().is_present() {
            // Gemini CLI itself wrote this reply, and not the model, as it does to complete a
            // history.
            return;
        }
        events.emit(Event::Reply(text.into()));
        let calls = message.calls.items();
        let mut is_last = calls.is_empty() && !text.raw().is_empty();
        for call in calls {
            self.calls.begin_message(message.id.digest());
            is_last |= self.calls.decode(call, events);
        }
        // The calls that an interruption cancelled are written after it.
        if events.summary().turn != Turn::Interrupted {
            events.emit(if is_last { Event::TurnEnded(TurnEnd::Finished) } else { Event::Working });
        }
    }
}

fn error_in(text: Text) -> ApiError {
    let mentions = |words: &[&str]| {
        words.iter().any(|word| memmem::find(text.raw(), word.as_bytes()).is_some())
    };
    if mentions(&["RESOURCE_EXHAUSTED", "quota"]) {
        ApiError::Limit
    } else if mentions(&["UNAUTHENTICATED", "PERMISSION_DENIED", "API_KEY_INVALID"]) {
        ApiError::Authentication
    } else {
        ApiError::Other
    }
}
