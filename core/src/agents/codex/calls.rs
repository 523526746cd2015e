//! Decodes Codex's tool calls, and follows each open one through its steps.
//!
//! With the default models a call is a script that can run several tools. Each tool that it names
//! is a step, and a completed item shows that the script has moved past that step.

use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};

use super::commands;
use super::record::{CompletedItem, Payload};
use super::script::{Invocation, PatchAction, PatchedFile, Script, parse_patch};
use crate::agents::events::{
    Call, CallResult, CallStatus, CallStep, Event, Events, PlanChange, PrivateText, WaitingFor,
};
use crate::model::ToolKind;
use crate::review::authors::LineEdit;

/// The most calls, steps and completed items that are tracked at once.
const MAX_TRACKED: usize = 64;
/// The name of the only tool that Codex's default models have. Its input is a script that calls the
/// other tools.
const SCRIPT_TOOL: &str = "exec";
/// How long before the record of a call an item may have started, and still count as a step of that
/// call. The time of a record can differ a little from that of the item in it.
const SLACK: SignedDuration = SignedDuration::from_secs(1);

/// The tool calls in one Codex log that have no output yet.
#[derive(Debug, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Calls {
    open: Vec<SteppedCall>,
    /// When a call last got its output.
    answered_at: Option<Timestamp>,
    /// Digests of the ids of the items that were completed within the open calls.
    completed: Vec<u64>,
}

/// An open call, with the steps that it has yet to finish.
#[derive(Debug, PartialEq, Serialize, Deserialize)]
struct SteppedCall {
    id: u64,
    at: Option<Timestamp>,
    /// The tools that the call has yet to finish, in order. The list is never empty.
    steps: Vec<CallStep>,
    /// The edits that the call's patch asks for, if the call is not a script. Old versions of Codex
    /// write no completed item that lists them.
    files: Vec<PendingEdit>,
    /// The ids of the shell commands that the call runs or waits for.
    commands: Vec<u64>,
}

/// A change that a call's patch asks for. It holds hashes of the lines, since it may be cached.
#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct PendingEdit {
    pub path: String,
    pub moved_to: Option<String>,
    pub lines: LineEdit,
}

impl PendingEdit {
    fn of(file: &PatchedFile) -> Self {
        let lines = match file.action {
            PatchAction::Add => LineEdit::written(&file.text),
            PatchAction::Update => LineEdit::patched(&file.text),
            PatchAction::Delete => LineEdit::Deleted(None),
        };
        Self { path: file.path.clone(), moved_to: file.moved_to.clone(), lines }
    }
}

pub(super) fn kind_of(tool: &str) -> ToolKind {
    match tool {
        "exec_command" | "shell" | "shell_command" | "write_stdin" | "Bash" => ToolKind::Shell,
        "apply_patch" => ToolKind::Edit,
        "read_file" | "view_image" => ToolKind::Read,
        "grep_files" | "list_dir" => ToolKind::Search,
        "web_search" => ToolKind::Web,
        _ if tool.ends_with("_agent") => ToolKind::Agent,
        _ => ToolKind::Other,
    }
}

fn step_of(invocation: &Invocation) -> CallStep {
    let tool = kind_of(invocation.tool);
    let waiting_for = if invocation.tool == "request_user_input" {
        WaitingFor::Answer
    } else if tool == ToolKind::Edit {
        WaitingFor::Edit
    } else if invocation.escalates() {
        WaitingFor::Approval
    } else {
        WaitingFor::Tool
    };
    CallStep { tool, waiting_for }
}

impl SteppedCall {
    /// Returns the step that the call has reached.
    ///
    /// Only commands and edits report their end, and other tools return at once. A question or a
    /// request for approval counts wherever it is in the script. An edit counts only once it is
    /// reached, since one behind a running command is not being asked about yet.
    fn current_step(&self) -> CallStep {
        let reports_end = |step: &&CallStep| matches!(step.tool, ToolKind::Shell | ToolKind::Edit);
        let mut current =
            *self.steps.iter().find(reports_end).unwrap_or(&self.steps[self.steps.len() - 1]);
        for step in &self.steps {
            if matches!(step.waiting_for, WaitingFor::Answer | WaitingFor::Approval) {
                current.waiting_for = current.waiting_for.min(step.waiting_for);
            }
        }
        current
    }
}

impl Calls {
    /// Emits the start of a tool call, with any shell commands and plan in it, and tracks the call
    /// until its output comes.
    pub fn open(&mut self, call: &Payload, fingerprint: u64, events: &mut Events) {
        let (id, tool) = (call.call.digest(), call.tool.plain().unwrap_or_default());
        let text = call.arguments.decode().unwrap_or_default();
        let is_bare_patch = tool == "apply_patch" && !text.starts_with('{');
        let script = Script::new(if is_bare_patch { "" } else { &text });
        let whole = [script.as_arguments_of(tool)];
        let inner = if tool == SCRIPT_TOOL { script.invocations() } else { Vec::new() };
        let invocations = if inner.is_empty() { &whole[..] } else { &inner };

        let mut steps: Vec<_> = invocations.iter().map(step_of).collect();
        // A script can put the request for permission in a variable before it calls anything.
        if !steps.iter().any(|step| step.waiting_for == WaitingFor::Approval)
            && whole[0].escalates()
            && let Some(step) = steps.iter_mut().find(|step| step.tool == ToolKind::Shell)
        {
            step.waiting_for = WaitingFor::Approval;
        }
        let tools: Vec<_> = steps.iter().map(|step| step.tool).collect();
        steps.truncate(MAX_TRACKED);
        let files = match tool {
            _ if is_bare_patch => parse_patch(&text),
            "apply_patch" | "shell" => whole[0].patched_files(),
            _ => Vec::new(),
        };
        let pending = files.iter().map(PendingEdit::of).collect();
        let mut open =
            SteppedCall { id, at: events.at, steps, files: pending, commands: Vec::new() };
        let names = |files: &[PatchedFile]| {
            let paths =
                files.iter().flat_map(|file| std::iter::once(&file.path).chain(&file.moved_to));
            paths.map(String::as_str).collect::<Vec<_>>().join("\n")
        };

        let input = || {
            let requests = invocations.iter().filter_map(|call| match kind_of(call.tool) {
                ToolKind::Edit if is_bare_patch => Some(names(&files)),
                ToolKind::Edit => Some(names(&call.patched_files())),
                _ => call.request(),
            });
            Some(requests.collect::<Vec<_>>().join("\n"))
        };
        let step = open.current_step();
        events.emit(Event::CallStarted(Call {
            id,
            tools: &tools,
            step,
            input: PrivateText::computed(&input),
            file: None,
            is_question: step.waiting_for == WaitingFor::Answer,
            ends_turn: false,
        }));
        open.commands = commands::decode_call(
            id,
            &invocations[..invocations.len().min(MAX_TRACKED)],
            fingerprint,
            events,
        );
        if let Some(call) = invocations.iter().rfind(|call| call.tool == "update_plan") {
            events.emit(Event::Plan(PlanChange::Replaced(&call.plan().unwrap_or_default())));
        }
        if self.open.len() < MAX_TRACKED {
            self.open.push(open);
        }
    }

    /// Decodes a call's output. Returns the files that its patch changed, if no item listed them.
    pub fn close(&mut self, output: &Payload, events: &mut Events) -> Vec<PendingEdit> {
        const APPLIED: &[u8] = b"Success. Updated the following files";
        let id = output.call.digest();
        let result = CallResult { status: CallStatus::Unknown, was_approved: false };
        events.emit(Event::CallEnded { id, result });
        self.answered_at = events.at;
        let Some(index) = self.open.iter().position(|call| call.id == id) else {
            return Vec::new();
        };
        let SteppedCall { files, commands, .. } = self.open.remove(index);
        if !commands.is_empty() {
            let parts =
                if output.text.is_present() { &[output.text][..] } else { &output.output_parts };
            commands::decode_output(id, &commands, parts, events);
        }
        if self.open.is_empty() {
            self.completed.clear();
        }
        if files.is_empty() || memchr::memmem::find(output.text.raw(), APPLIED).is_none() {
            return Vec::new();
        }
        files
    }

    /// Advances the call that ran a completed item to its next step. A command that was left
    /// running reports its end late, so it never counts as a step of a call made after it began.
    pub fn complete_step(&mut self, tool: ToolKind, item: &CompletedItem, events: &mut Events) {
        for call in &mut self.open {
            let times = call.at.zip(item.started_at);
            if times.is_some_and(|(called, began)| called.duration_since(began) > SLACK) {
                continue;
            }
            let Some(index) = call.steps.iter().position(|step| step.tool == tool) else {
                continue;
            };
            // The last step is kept, since a loop may be running it again.
            match &mut call.steps[..] {
                [only] => only.waiting_for = WaitingFor::Tool,
                _ => _ = call.steps.remove(index),
            }
            call.files.clear();
            if self.completed.len() < MAX_TRACKED {
                self.completed.push(item.id.digest());
            }
            return events.emit(Event::CallProgressed { id: call.id, step: call.current_step() });
        }
    }

    pub fn clear(&mut self) {
        self.open.clear();
        self.completed.clear();
    }

    /// Whether the log shows the result of a tool that asked for approval at `asked_at`.
    /// `item` is a digest of the tool's id, if the hook reported one.
    pub fn has_result(&self, asked_at: Timestamp, item: Option<u64>) -> bool {
        let is_from_before = |call: &SteppedCall| call.at.is_some_and(|at| at <= asked_at);
        item.is_some_and(|item| self.completed.contains(&item))
            || (self.answered_at >= Some(asked_at) && !self.open.iter().any(is_from_before))
    }
}
