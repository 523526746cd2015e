//! What the messages of a transcript do to its turn.

use jiff::Timestamp;

use super::Transcript;
use super::calls::kind_of;
use super::record::Record;
use crate::agents::deed::{Deed, Listener};
use crate::agents::{ApiError, Release, Turn, label};
use crate::model::ToolKind;

/// How user records begin that the terminal wrote and the model will not answer.
const LOCAL_TEXT: [&str; 4] =
    ["<command-name>", "<local-command-", "<bash-", "<user-memory-input>"];
const INTERRUPTION: &str = "[Request interrupted by user";
const FIRST_TO_MARK_EVERY_END: Release = Release(2, 1, 100);

impl Transcript {
    pub(super) fn after_reply(
        &mut self,
        record: &Record,
        at: Option<Timestamp>,
        listener: &mut impl Listener,
    ) -> Option<Turn> {
        let message = &record.message;
        if record.is_api_error {
            self.calls.clear(None);
            return Some(Turn::Failed(match record.error.raw() {
                b"rate_limit" | b"billing_error" => ApiError::Limit,
                b"authentication_failed" => ApiError::Authentication,
                _ => ApiError::Other,
            }));
        }
        if message.model.raw() == b"<synthetic>" {
            return None;
        }
        self.is_in_copy = record.is_copy();
        listener.hear(if self.is_in_copy { Deed::Copied } else { Deed::Marked(self.last_reply) });
        listener.hear(Deed::Reply(message.first_text));
        message.model.update(&mut self.model, |model| label(&model));
        if let Some(usage) = message.usage {
            self.context_tokens = Some(usage.last_own_iteration.unwrap_or(usage.own).total());
        }
        for call in &message.calls {
            if self.calls.open(call, at, self.is_subagent) && !self.is_in_copy {
                listener.hear(Deed::Called(kind_of(call.tool)));
                listener.hear(Deed::Requests(call.id.digest(), &|| call.request().decode()));
            }
        }
        Some(match message.stop_reason.raw() {
            b"end_turn" | b"stop_sequence" | b"refusal" if message.calls.is_empty() => {
                self.calls.clear(at);
                Turn::Finished
            }
            b"" if self.calls.is_empty() => Turn::Unmarked,
            _ => self.calls.turn(),
        })
    }

    pub(super) fn after_user(
        &mut self,
        record: &Record,
        at: Option<Timestamp>,
        listener: &mut impl Listener,
    ) -> Option<Turn> {
        if record.is_bookkeeping {
            return None;
        }
        if record.is_prompt() {
            self.plan.add_prompt();
            self.is_in_copy = record.is_forked_copy;
            listener.hear(if self.is_in_copy { Deed::Copied } else { Deed::Begins });
            listener.hear(Deed::Prompt(record.message.first_text));
        } else if record.is_command() {
            listener.hear(Deed::MayBegin);
        }
        if LOCAL_TEXT.into_iter().any(|text| record.begins(text)) {
            return None;
        }
        let has_handed_in = self.add_results(record, at, listener);
        let turn = if record.begins(INTERRUPTION) {
            Turn::Interrupted
        } else if record.ends_turn || has_handed_in {
            Turn::Finished
        } else if record.message.answered_calls.is_empty() {
            Turn::Generating
        } else {
            return Some(self.calls.turn());
        };
        self.calls.clear(at);
        Some(turn)
    }

    /// Old releases write a subagent's messages among its parent's. They are work, but no turn.
    pub(super) fn add_inline(&mut self, record: &Record, listener: &mut impl Listener) {
        self.inline_subagents += usize::from(record.is_first_of_chain);
        for call in record.message.calls.iter().filter(|_| !self.is_in_copy) {
            listener.hear(Deed::Called(kind_of(call.tool)));
        }
        if !record.message.has_failed_call {
            self.add_edit(record.result.file.decode(), record, listener);
        }
    }

    pub(super) fn tell_turn(&mut self, at: Option<Timestamp>, listener: &mut impl Listener) {
        let marks_ends = self.release >= Some(FIRST_TO_MARK_EVERY_END);
        let turn =
            if self.turn == Turn::Unmarked && marks_ends { Turn::Generating } else { self.turn };
        listener.hear(Deed::Stands(turn));
        if !turn.is_open() {
            self.last_end_at = self.last_end_at.max(at);
            self.edits.end_turn();
            if let Some(branch) = &self.branch {
                listener.hear(Deed::OnBranch(branch));
            }
        }
    }

    /// Returns whether a subagent's answer was accepted.
    fn add_results(
        &mut self,
        record: &Record,
        at: Option<Timestamp>,
        listener: &mut impl Listener,
    ) -> bool {
        let (mut has_handed_in, has_failed) = (false, record.message.has_failed_call);
        for id in record.message.answered_calls.iter().map(|id| id.digest()) {
            listener.hear(Deed::Answered(id));
            let call = self.calls.close(id, record, at);
            if let Some(wait) = call.as_ref().and_then(|call| call.wait.clone())
                && !self.is_in_copy
            {
                listener.hear(Deed::Waited(wait));
            }
            if has_failed {
                continue;
            }
            has_handed_in |= call.as_ref().is_some_and(|call| call.is_hand_in);
            // Other tools' results name a file too. With the call's line lost, the result decides.
            if call.as_ref().is_none_or(|call| call.kind == ToolKind::Edit) {
                let file = record.result.file.decode().or(call.and_then(|call| call.file));
                self.add_edit(file, record, listener);
            }
            self.plan.add(&record.result);
        }
        has_handed_in
    }

    fn add_edit(&mut self, file: Option<String>, record: &Record, listener: &mut impl Listener) {
        if let Some(file) = file.filter(|_| !self.is_in_copy && !record.is_forked_copy) {
            self.edits.add(&file, record.cwd.decode().as_deref(), self.last_reply, listener);
        }
    }
}

impl Record<'_> {
    pub(super) fn begins(&self, text: &str) -> bool {
        self.message.first_text.raw().starts_with(text.as_bytes())
    }

    /// A slash or shell command that does not say whether the model is asked about it.
    pub(super) fn is_command(&self) -> bool {
        !self.is_prompt() && (self.begins("<command-") || self.begins("<bash-input>"))
    }

    fn is_prompt(&self) -> bool {
        if self.kind.raw() != b"user" || !self.message.answered_calls.is_empty() {
            return false;
        }
        let origin = if self.turn_origin.is_present() { self.turn_origin } else { self.origin };
        if origin.is_present() {
            return matches!(origin.raw(), b"human" | b"sdk") && !self.begins(INTERRUPTION);
        }
        let others = ["<command-", "<task-notification>", INTERRUPTION];
        !LOCAL_TEXT.into_iter().chain(others).any(|text| self.begins(text))
    }
}
