//! What the events and items of a rollout do to its turn.

use jiff::{SignedDuration, Timestamp};

use super::Rollout;
use super::record::Payload;
use super::remembered::LastTurn;
use crate::agents::deed::{Deed, Listener};
use crate::agents::{ApiError, Turn};
use crate::model::ToolKind;

/// A shorter gap between a tool's start and its running is Codex's own work.
const MIN_WAIT: SignedDuration = SignedDuration::from_secs(2);
/// Stands for the call of a question that does not block, since that call is over at once.
const OPEN_QUESTION: u64 = 0;

impl Rollout {
    pub(super) fn add_event(
        &mut self,
        event: &Payload,
        at: Option<Timestamp>,
        listener: &mut impl Listener,
    ) -> Option<Turn> {
        self.context_window = event.context_window.or(self.context_window);
        match event.kind.raw() {
            b"task_started" => {
                self.has_turn_events = true;
                self.begin(event, listener);
                Some(Turn::Generating)
            }
            b"task_complete" => Some(self.complete(event, listener)),
            b"turn_aborted" => Some(Turn::Interrupted),
            b"thread_settings_applied" => self.add_settings(event),
            b"token_count" => {
                self.limits.add(&event.limits, at);
                self.add_token_count(event)
            }
            b"user_message" => self.add_prompt(event, listener),
            b"agent_message" => {
                listener.hear(Deed::Reply(event.text));
                None
            }
            b"item_completed" | b"patch_apply_end" => self.add_completed(event, at, listener),
            b"turn_diff" => None,
            other => {
                let may_end_turn = other.starts_with(b"task_") || other.starts_with(b"turn_");
                (may_end_turn && self.turn.is_open()).then_some(Turn::Unrecognised)
            }
        }
    }

    pub(super) fn add_item(
        &mut self,
        item: &Payload,
        at: Option<Timestamp>,
        listener: &mut impl Listener,
    ) -> Option<Turn> {
        let is_reply = item.kind.raw() == b"message" && item.role.raw() == b"assistant";
        match item.kind.raw() {
            b"function_call" | b"custom_tool_call" => self.calls.open(item, at, listener),
            b"function_call_output" | b"custom_tool_call_output" => {
                for file in self.calls.close(item, at, listener) {
                    self.edits.add(&file, self.cwd.as_deref(), self.last_turn.mark, listener);
                }
            }
            b"local_shell_call" => listener.hear(Deed::Called(ToolKind::Shell)),
            b"web_search_call" => listener.hear(Deed::Called(ToolKind::Web)),
            b"message" if item.text.raw().starts_with(b"<environment_context>") => {
                self.cwd = self.cwd.take().or_else(|| cwd_in(&item.text.decode()?));
                return None;
            }
            b"message" if is_reply => listener.hear(Deed::Reply(item.text)),
            // The earliest format has neither times nor events.
            b"message" if at.is_none() && !item.text.raw().starts_with(b"<") => {
                self.add_prompt(item, listener);
            }
            b"message" | b"reasoning" => {}
            _ => return None,
        }
        // Without turn events, a failed turn looks like one in progress.
        if !self.has_turn_events {
            if is_reply {
                listener.hear(Deed::Stands(Turn::Unmarked));
            } else if item.kind.raw() != b"message" {
                listener.hear(Deed::Stands(Turn::Generating));
            }
            return Some(Turn::Unmarked);
        }
        self.open_turn()
    }

    fn open_turn(&self) -> Option<Turn> {
        self.turn.is_open().then(|| self.calls.turn(self.approves_itself))
    }

    /// A turn that the agent began by itself goes on with the user's last one.
    fn begin(&mut self, start: &Payload, listener: &mut impl Listener) {
        let (mark, has_cause) = (start.turn.digest(), start.trigger.is_present());
        self.last_turn = LastTurn { mark, has_cause, ..LastTurn::default() };
        self.calls.clear();
        if matches!(start.trigger.raw(), b"" | b"user" | b"exec") {
            listener.hear(Deed::Begins);
            listener.hear(Deed::Marked(mark));
        }
    }

    fn complete(&mut self, end: &Payload, listener: &mut impl Listener) -> Turn {
        if self.is_housekeeping() {
            listener.hear(Deed::Retracted);
        }
        match end.error.map(|code| code.raw()) {
            Some(b"usage_limit_exceeded") => Turn::Failed(ApiError::Limit),
            Some(b"context_window_exceeded") => Turn::Failed(ApiError::ContextWindow),
            Some(b"unauthorized") => Turn::Failed(ApiError::Authentication),
            Some(_) => Turn::Failed(ApiError::Other),
            None if self.last_turn.has_plan => Turn::PlanOffered,
            None => Turn::Finished,
        }
    }

    pub(super) fn is_housekeeping(&self) -> bool {
        self.turn.is_open() && self.last_turn.has_compacted && !self.last_turn.has_cause
    }

    /// Within a turn, it steers the agent or answers its question. Outside one, the start was
    /// lost or the release logs none.
    fn add_prompt(&mut self, prompt: &Payload, listener: &mut impl Listener) -> Option<Turn> {
        let is_same_turn = prompt.turn.is_present() && prompt.turn.digest() == self.last_turn.mark;
        if !self.turn.is_open() && !is_same_turn {
            self.begin(prompt, listener);
        }
        (self.last_turn.has_cause, self.last_turn.asked_at) = (true, None);
        listener.hear(Deed::Answered(OPEN_QUESTION));
        listener.hear(Deed::Prompt(prompt.text));
        None
    }

    fn add_completed(
        &mut self,
        event: &Payload,
        at: Option<Timestamp>,
        listener: &mut impl Listener,
    ) -> Option<Turn> {
        let item = &event.item;
        match item.kind.raw() {
            b"UserMessage" => _ = self.add_prompt(event, listener),
            b"AgentMessage" if item.has_questions => {
                self.last_turn.asked_at = at;
                listener.hear(Deed::Requests(OPEN_QUESTION, &|| event.text.decode()));
            }
            b"AgentMessage" => listener.hear(Deed::Reply(event.text)),
            b"Plan" => self.last_turn.has_plan = true,
            b"CommandExecution" => self.add_tool_end(ToolKind::Shell, event, at, listener),
            b"FileChange" => self.add_tool_end(ToolKind::Edit, event, at, listener),
            b"" if !item.files.is_empty() => self.add_tool_end(ToolKind::Edit, event, at, listener),
            _ => {}
        }
        self.open_turn()
    }

    fn add_tool_end(
        &mut self,
        kind: ToolKind,
        event: &Payload,
        at: Option<Timestamp>,
        listener: &mut impl Listener,
    ) {
        let item = &event.item;
        for file in item.files.iter().filter(|_| item.has_succeeded).filter_map(|it| it.decode()) {
            self.edits.add(&file, self.cwd.as_deref(), self.last_turn.mark, listener);
        }
        // A command that was left running reports under its own turn, during a later one.
        if event.turn.is_present() && event.turn.digest() != self.last_turn.mark {
            return;
        }
        self.calls.complete(kind, event, at);
        listener.hear(Deed::Completed(kind));
        let ran_for = item.ran_for.or((kind == ToolKind::Edit).then_some(SignedDuration::ZERO));
        let ran_from =
            item.completed_at.zip(ran_for).and_then(|(end, it)| end.checked_sub(it).ok());
        if let Some((from, to)) = item.started_at.zip(ran_from)
            && to.duration_since(from) >= MIN_WAIT
            && !self.approves_itself
        {
            listener.hear(Deed::Waited(from..to));
        }
    }
}

/// The earliest format names its folder only inside a message.
fn cwd_in(environment: &str) -> Option<String> {
    Some(environment.split_once("<cwd>")?.1.split_once("</cwd>")?.0.to_owned())
}
