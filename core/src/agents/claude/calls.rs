//! The tool calls of a transcript that have no result yet.

use std::ops::Range;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::record::{Call, Record};
use crate::agents::Turn;
use crate::agents::json::Text;
use crate::model::{Doing, ToolKind};

const MAX_OPEN: usize = 64;

#[derive(Debug, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Calls {
    open: Vec<Open>,
    /// Calls that began to run. This can be logged before the call itself, and before its prompt.
    started: Vec<(u64, ToolKind, Timestamp)>,
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
struct Open {
    id: u64,
    kind: ToolKind,
    role: Role,
    at: Option<Timestamp>,
    /// What an edit tool was told to change.
    file: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
enum Role {
    Tool,
    /// It lasts until the user answers.
    Question,
    /// A subagent hands in its answer with this, and no reply follows.
    HandIn,
}

/// A call that got its result.
pub(super) struct Closed {
    pub kind: ToolKind,
    pub is_hand_in: bool,
    pub file: Option<String>,
    pub wait: Option<Range<Timestamp>>,
}

pub(super) fn kind_of(tool: Text) -> ToolKind {
    match tool.raw() {
        b"Bash" | b"PowerShell" | b"BashOutput" | b"KillShell" => ToolKind::Shell,
        b"Edit" | b"MultiEdit" | b"Write" | b"NotebookEdit" => ToolKind::Edit,
        b"Read" | b"NotebookRead" => ToolKind::Read,
        b"Grep" | b"Glob" | b"LS" => ToolKind::Search,
        b"WebFetch" | b"WebSearch" => ToolKind::Web,
        b"Agent" | b"Task" => ToolKind::Agent,
        _ => ToolKind::Other,
    }
}

impl Calls {
    /// Returns whether the call is new.
    pub fn open(&mut self, call: &Call, at: Option<Timestamp>, is_subagent: bool) -> bool {
        let (id, kind) = (call.id.digest(), kind_of(call.tool));
        if self.open.iter().any(|open| open.id == id) {
            return false;
        }
        let role = match call.tool.raw() {
            b"AskUserQuestion" | b"ExitPlanMode" => Role::Question,
            b"StructuredOutput" | b"SubagentHandback" if is_subagent => Role::HandIn,
            _ => Role::Tool,
        };
        if self.open.len() < MAX_OPEN {
            let file = if kind == ToolKind::Edit { call.file.decode() } else { None };
            self.open.push(Open { id, kind, role, at, file });
        }
        true
    }

    pub fn start(&mut self, call: &Call, at: Option<Timestamp>) {
        if let Some(at) = at.filter(|_| self.started.len() < MAX_OPEN) {
            self.started.push((call.id.digest(), kind_of(call.tool), at));
        }
    }

    pub fn close(&mut self, id: u64, result: &Record, at: Option<Timestamp>) -> Option<Closed> {
        let started_at = self.started_at(id);
        self.started.retain(|(started, ..)| *started != id);
        let call = self.open.remove(self.open.iter().position(|open| open.id == id)?);
        let waited_until = if call.role == Role::Question || result.was_declined {
            at
        } else {
            started_at.filter(|_| result.was_approved)
        };
        Some(Closed {
            kind: call.kind,
            is_hand_in: call.role == Role::HandIn,
            file: call.file,
            wait: call.at.zip(waited_until).map(|(from, to)| from..to),
        })
    }

    /// A turn began or ended at this time.
    pub fn clear(&mut self, at: Option<Timestamp>) {
        self.open.clear();
        self.started.retain(|(.., started)| at.is_some_and(|at| at < *started));
    }

    pub fn is_empty(&self) -> bool {
        self.open.is_empty()
    }

    pub fn turn(&self) -> Turn {
        if self.open.iter().any(|call| call.kind == ToolKind::Agent) {
            Turn::Delegated
        } else if self.open.is_empty() {
            Turn::Generating
        } else {
            Turn::Tool
        }
    }

    /// Calls run in order, so the first without a result is the one at work.
    pub fn doing(&self) -> Option<Doing> {
        let Some(call) = self.open.first() else {
            return self.started.first().map(|&(_, tool, since)| Doing { tool, since });
        };
        Some(Doing { tool: call.kind, since: self.started_at(call.id).or(call.at)? })
    }

    fn started_at(&self, id: u64) -> Option<Timestamp> {
        self.started.iter().find(|(started, ..)| *started == id).map(|(.., at)| *at)
    }
}
