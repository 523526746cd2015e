//! The tool calls that have no result yet, and what they imply about the state of the turn.

use std::ops::Range;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::agents::Turn;
use crate::agents::events::{Call, CallResult, CallStatus, CallStep, WaitingFor};
use crate::model::{Doing, ToolKind};

/// The most calls that are tracked at once, so that a damaged log cannot grow the list for ever.
const MAX_OPEN: usize = 64;

/// The open calls of one log, oldest first.
#[derive(Debug, Default, PartialEq, Serialize, Deserialize)]
pub(in crate::agents) struct OpenCalls {
    open: Vec<OpenCall>,
    /// The calls that have begun to run. A start can be logged before its call, so these are kept
    /// apart from `open`.
    running: Vec<RunningCall>,
}

/// What is remembered of a [`Call`] until its result comes.
#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub(in crate::agents) struct OpenCall {
    id: u64,
    called_at: Option<Timestamp>,
    pub step: CallStep,
    /// When the call reached `step`.
    step_at: Option<Timestamp>,
    pub file: Option<String>,
    is_question: bool,
    pub ends_turn: bool,
}

/// A call that the log says has begun to run.
#[derive(Debug, PartialEq, Serialize, Deserialize)]
struct RunningCall {
    id: u64,
    tool: ToolKind,
    since: Timestamp,
}

impl OpenCalls {
    pub fn get(&self, id: u64) -> Option<&OpenCall> {
        self.open.iter().find(|call| call.id == id)
    }

    pub fn is_empty(&self) -> bool {
        self.open.is_empty()
    }

    /// Returns the tool that is at work. Calls run in order, so it is that of the oldest open call.
    pub fn doing(&self) -> Option<Doing> {
        let Some(call) = self.open.first() else {
            return self.running.first().map(|call| Doing { tool: call.tool, since: call.since });
        };
        Some(Doing { tool: call.step.tool, since: self.running_since(call.id).or(call.step_at)? })
    }

    /// Returns the time that an open call spent waiting for the user, given how and when it ended.
    pub fn wait(
        &self,
        id: u64,
        result: &CallResult,
        ended_at: Option<Timestamp>,
    ) -> Option<Range<Timestamp>> {
        let call = self.get(id)?;
        let until = if call.is_question || result.status == CallStatus::Declined {
            ended_at
        } else {
            self.running_since(id).filter(|_| result.was_approved)
        };
        Some(call.called_at?..until?)
    }

    /// Returns the state of a turn that is open and has these calls pending.
    pub(super) fn turn(&self, has_auto_approval: bool) -> Turn {
        match self.open.iter().map(|call| call.step.waiting_for).min() {
            None => Turn::Generating,
            Some(WaitingFor::Approval | WaitingFor::Edit) if has_auto_approval => Turn::Tool,
            Some(WaitingFor::Answer) => Turn::Question,
            Some(WaitingFor::LoggedApproval) => Turn::ApprovalOpen,
            Some(WaitingFor::Approval) => Turn::ApprovalRequested,
            Some(WaitingFor::Start) => Turn::CallNotBegun,
            Some(WaitingFor::Subagent) => Turn::Delegated,
            Some(WaitingFor::Tool) => Turn::Tool,
            Some(WaitingFor::Edit) => Turn::EditPending,
        }
    }

    pub(super) fn open(&mut self, call: &Call, at: Option<Timestamp>) {
        if self.open.len() < MAX_OPEN {
            self.open.push(OpenCall {
                id: call.id,
                called_at: at,
                step: call.step,
                step_at: at,
                file: call.file.map(str::to_owned),
                is_question: call.is_question,
                ends_turn: call.ends_turn,
            });
        }
    }

    pub(super) fn mark_running(&mut self, id: u64, tool: ToolKind, at: Option<Timestamp>) {
        if let Some(since) = at
            && self.running.len() < MAX_OPEN
        {
            self.running.push(RunningCall { id, tool, since });
        }
    }

    pub(super) fn progress(&mut self, id: u64, step: CallStep, at: Option<Timestamp>) {
        if let Some(call) = self.open.iter_mut().find(|call| call.id == id) {
            call.step = step;
            call.step_at = at;
        }
    }

    pub(super) fn close(&mut self, id: u64) {
        self.running.retain(|call| call.id != id);
        if let Some(index) = self.open.iter().position(|call| call.id == id) {
            self.open.remove(index);
        }
    }

    /// Drops every call, except those that began to run after `at` and were logged out of order.
    pub(super) fn abandon(&mut self, at: Option<Timestamp>) {
        // A new list frees the old one's memory, which matters with thousands of finished logs.
        self.open = Vec::new();
        self.running.retain(|call| at.is_some_and(|at| at < call.since));
    }

    fn running_since(&self, id: u64) -> Option<Timestamp> {
        self.running.iter().find(|call| call.id == id).map(|call| call.since)
    }
}
