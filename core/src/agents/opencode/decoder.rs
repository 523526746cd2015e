//! Turns the messages of an OpenCode session into events.
//!
//! A reply's row is rewritten until the reply is complete. So the decoder goes on from the last
//! message that can no longer change, and remembers what it has already emitted of the next.

use serde::{Deserialize, Serialize};

use super::calls::Calls;
use super::rows::{Message, MessageKey, Page, SessionRow};
use crate::agents::events::{Event, Events, TurnEnd};
use crate::agents::source::json::{Text, Unparsed};
use crate::agents::{ApiError, Version};
use crate::model::Tokens;

/// How many messages are read ahead to learn whether an incomplete reply was abandoned. Only
/// prompts that the user has queued can stand in between.
pub(super) const LOOK_AHEAD: usize = 16;

/// The text that OpenCode puts in place of a prompt when the user runs a command with `!`.
const USER_COMMAND: &[u8] = b"The following tool was executed by the user";

/// Turns the messages of one OpenCode session into events, and remembers how far it has got.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct MessageDecoder {
    /// The last message that is fully decoded.
    pub settled: Option<MessageKey>,
    /// Whether a message after `settled` is still being written.
    pub has_unsettled: bool,
    /// Whether the next reply only records a command that the user ran with `!`, and so is no turn.
    is_user_command: bool,
    calls: Calls,
}

/// The fields of a message, in the same form whether it was read from OpenCode's older or newer
/// tables.
struct Fields<'a> {
    role: &'a [u8],
    data: Unparsed<'a>,
    time: Unparsed<'a>,
    parts: Vec<Unparsed<'a>>,
}

impl<'a> Fields<'a> {
    fn of(message: &'a Message) -> Self {
        let data = Unparsed::of(&message.data);
        let [role, time, content] = data.fields(["role", "time", "content"]);
        let parts = message.parts.iter().map(|part| Unparsed::of(part)).chain(content.items());
        let role =
            if message.kind.is_empty() { role.text().raw() } else { message.kind.as_bytes() };
        Self { role, data, time, parts: parts.collect() }
    }

    /// Returns what the user typed, which is absent if OpenCode itself wrote the message.
    fn prompt(&self) -> Text<'a> {
        let typed = self.parts.iter().find_map(|part| {
            let [kind, text, is_synthetic] = part.fields(["type", "text", "synthetic"]);
            (kind.text().raw() == b"text" && !is_synthetic.is_true()).then_some(text)
        });
        typed.unwrap_or_else(|| self.data.get("text")).text()
    }
}

/// Whether a title is the start of the first prompt. Returns none if there is no prompt yet.
pub(super) fn is_start_of_prompt(title: &str, first: &Page) -> Option<bool> {
    let letters = |text: &str| text.chars().filter(|c| c.is_alphanumeric()).collect::<String>();
    let prompts = first.messages.iter().map(Fields::of).filter(|it| it.role == b"user");
    let prompt = prompts.filter_map(|it| it.prompt().decode()).next()?;
    // A fork's title is its parent's with a number.
    let title = title.split(" (fork #").next().unwrap_or(title);
    Some(letters(&prompt).starts_with(&letters(title)))
}

impl MessageDecoder {
    /// Emits the events of a page of messages that have not been emitted yet. Returns whether the
    /// session has been read to its end.
    pub fn decode(&mut self, session: &SessionRow, page: &Page, events: &mut Events) -> bool {
        if !session.directory.is_empty() {
            events.emit(Event::Cwd(&session.directory));
        }
        if let Some(version) = Version::parse(&session.version) {
            events.emit(Event::Version(version));
        }
        let all: Vec<_> = page.messages.iter().map(Fields::of).collect();
        self.has_unsettled = false;
        for (index, (message, fields)) in page.messages.iter().zip(&all).enumerate() {
            let later = &all[index + 1..];
            let is_superseded = later.len() >= LOOK_AHEAD
                || later.iter().any(|it| matches!(it.role, b"assistant" | b"idle"));
            events.at = fields.time.get("created").json().time();
            // A fork starts with copies of its parent's messages.
            let is_copy = events.at.is_some() && events.at < session.created_at;
            if !is_copy && !self.decode_message(fields, is_superseded, events) {
                self.has_unsettled = true;
                break;
            }
            self.settled = Some(message.key.clone());
            self.calls = Calls::default();
        }
        page.is_last
    }

    /// Emits the events of one message, and returns whether the message is final, so that it need
    /// not be read again.
    fn decode_message(
        &mut self,
        message: &Fields,
        is_superseded: bool,
        events: &mut Events,
    ) -> bool {
        match message.role {
            b"user" => {
                let prompt = message.prompt();
                self.is_user_command = !prompt.is_present()
                    && message
                        .parts
                        .iter()
                        .any(|part| part.get("text").text().raw() == USER_COMMAND);
                // In the first generation, the parts of a message are written after it.
                if !prompt.is_present() && message.parts.is_empty() && !is_superseded {
                    return false;
                } else if prompt.is_present() {
                    events.emit(Event::TurnStarted);
                    events.emit(Event::Prompt(prompt.into()));
                }
            }
            b"assistant" => return self.decode_reply(message, is_superseded, events),
            b"idle" if events.summary().turn.is_open() => {
                let [outcome, error] = message.data.fields(["outcome", "error"]);
                events.emit(Event::TurnEnded(match outcome.text().raw() {
                    b"succeeded" => TurnEnd::Finished,
                    b"interrupted" => TurnEnd::Interrupted,
                    b"failed" => turn_end_of_error(error),
                    _ => TurnEnd::Unrecognised,
                }));
            }
            b"synthetic" => super::calls::end_background_command(message.data, events),
            _ => {}
        }
        true
    }

    fn decode_reply(&mut self, message: &Fields, is_superseded: bool, events: &mut Events) -> bool {
        let [model_id, model, tokens, finish, error, is_summary] =
            message.data.fields(["modelID", "model", "tokens", "finish", "error", "summary"]);
        let completed_at = message.time.get("completed").json().time();
        let is_settled = completed_at.is_some() || is_superseded;
        let tokens = Some(tokens_of(tokens)).filter(|tokens| is_settled && tokens.total() > 0);
        if let Some(tokens) = tokens {
            events.emit(Event::Usage { reply: None, tokens });
            events.emit(Event::ContextUsed((!is_summary.is_true()).then_some(tokens.total())));
        }
        // The summary that a compaction writes is no step of a turn.
        if is_summary.is_true() {
            events.emit(Event::Activity);
            return is_settled;
        }
        events.emit_field(model_id.or(model.get("id")).text(), |name| Event::Model(name));
        let (mut has_call, mut was_refused, mut reached) = (false, false, events.at);
        for part in &message.parts {
            let [kind, text] = part.fields(["type", "text"]);
            match kind.text().raw() {
                b"text" => events.emit(Event::Reply(text.text().into())),
                b"tool" => {
                    has_call |= !part.get("metadata").get("providerExecuted").is_true();
                    was_refused |= self.calls.decode(*part, events);
                }
                _ => {}
            }
            reached = reached.max(events.at);
        }
        events.at = reached.max(completed_at);
        events.emit(match finish.text().raw() {
            b"" if self.is_user_command => Event::Activity,
            _ if completed_at.is_none() => Event::Working,
            _ if error.is_present() => Event::TurnEnded(turn_end_of_error(error)),
            _ if was_refused => Event::TurnEnded(TurnEnd::Interrupted),
            b"" | b"tool-calls" | b"unknown" => Event::Working,
            // Some providers say `stop` after a tool call too, and OpenCode then goes on.
            b"stop" if has_call => Event::Working,
            _ => Event::TurnEnded(TurnEnd::Finished),
        });
        self.is_user_command &= !is_settled;
        is_settled
    }
}

fn tokens_of(tokens: Unparsed) -> Tokens {
    let [input, output, reasoning, cache] =
        tokens.fields(["input", "output", "reasoning", "cache"]);
    let [cache_read, cache_write] = cache.fields(["read", "write"]).map(Unparsed::count);
    Tokens {
        input: input.count(),
        output: output.count().saturating_add(reasoning.count()),
        cache_read,
        cache_write,
    }
}

/// Tells from the error that OpenCode logged whether the turn was interrupted or failed, and why it
/// failed.
fn turn_end_of_error(error: Unparsed) -> TurnEnd {
    let [name, kind, status, data] = error.fields(["name", "type", "status", "data"]);
    match name.or(kind).text().raw() {
        b"MessageAbortedError" | b"aborted" => TurnEnd::Interrupted,
        b"ProviderAuthError" => TurnEnd::Failed(ApiError::Authentication),
        b"ContextOverflowError" => TurnEnd::Failed(ApiError::ContextWindow),
        _ => TurnEnd::Failed(ApiError::of_status(status.or(data.get("statusCode")).count())),
    }
}
