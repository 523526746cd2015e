//! The calls of a rollout that have no output yet, and what each may be waiting for.

use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};

use super::record::Payload;
use super::script::{Invocation, Source, files_in_patch};
use crate::agents::Turn;
use crate::agents::deed::{Deed, Listener};
use crate::model::{Doing, ToolKind};

const MAX_OPEN: usize = 64;
/// The one tool of the default models. Its input is a program that calls the others.
const SCRIPT: &str = "exec";
/// A record and the item in it are timed separately.
const SLACK: SignedDuration = SignedDuration::from_secs(1);

#[derive(Debug, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Calls {
    open: Vec<Open>,
    answered_at: Option<Timestamp>,
    /// Digests of the items that were completed within the open calls.
    completed: Vec<u64>,
    /// Whether each step of the newest plan is done.
    pub plan: Vec<bool>,
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
struct Open {
    id: u64,
    at: Option<Timestamp>,
    /// The tools that it has yet to finish, and when it reached the first of them.
    steps: Vec<Step>,
    step_at: Option<Timestamp>,
    /// What a plain patch names. Old releases write no item that says so.
    files: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
struct Step {
    kind: ToolKind,
    /// Where a turn stands while the step is pending, if the user is the one to approve.
    meaning: Turn,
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

impl Step {
    fn of(call: &Invocation) -> Self {
        let kind = kind_of(call.tool);
        let meaning = match kind {
            _ if call.tool == "request_user_input" => Turn::Question,
            ToolKind::Edit => Turn::EditPending,
            _ if call.escalates() => Turn::ApprovalRequested,
            _ => Turn::Tool,
        };
        Self { kind, meaning }
    }
}

impl Open {
    /// Only commands and edits report their end. The rest are over at once.
    fn present_step(&self) -> Option<&Step> {
        let reports = |step: &&Step| matches!(step.kind, ToolKind::Shell | ToolKind::Edit);
        self.steps.iter().find(reports).or(self.steps.last())
    }

    /// An edit behind a command that still runs is not yet being asked about.
    fn means(&self, meaning: Turn) -> bool {
        match meaning {
            Turn::Question | Turn::ApprovalRequested => {
                self.steps.iter().any(|step| step.meaning == meaning)
            }
            _ => self.present_step().map_or(Turn::Tool, |step| step.meaning) == meaning,
        }
    }
}

impl Calls {
    pub fn open(&mut self, call: &Payload, at: Option<Timestamp>, listener: &mut impl Listener) {
        let (id, tool) = (call.call.digest(), call.tool.plain().unwrap_or_default());
        let text = call.arguments.decode().unwrap_or_default();
        let is_bare_patch = tool == "apply_patch" && !text.starts_with('{');
        let source = Source::new(if is_bare_patch { "" } else { &text });
        let whole = [source.given_to(tool)];
        let inner = if tool == SCRIPT { source.invocations() } else { Vec::new() };
        let invocations = if inner.is_empty() { &whole[..] } else { &inner };

        let mut steps: Vec<_> = invocations.iter().map(Step::of).collect();
        // A program can set the permission up before it calls anything.
        if !steps.iter().any(|step| step.meaning == Turn::ApprovalRequested)
            && whole[0].escalates()
            && let Some(step) = steps.iter_mut().find(|step| step.kind == ToolKind::Shell)
        {
            step.meaning = Turn::ApprovalRequested;
        }
        for step in &steps {
            listener.hear(Deed::Called(step.kind));
        }
        if let Some(call) = invocations.iter().rfind(|call| call.tool == "update_plan") {
            self.plan = call.plan().unwrap_or_default();
        }
        let files = match tool {
            _ if is_bare_patch => files_in_patch(&text),
            "apply_patch" | "shell" => whole[0].patched_files(),
            _ => Vec::new(),
        };
        listener.hear(Deed::Requests(id, &|| {
            let requests = invocations.iter().filter_map(|call| match kind_of(call.tool) {
                ToolKind::Edit if is_bare_patch => Some(files.join("\n")),
                ToolKind::Edit => Some(call.patched_files().join("\n")),
                _ => call.request(),
            });
            Some(requests.collect::<Vec<_>>().join("\n"))
        }));
        if self.open.len() < MAX_OPEN {
            steps.truncate(MAX_OPEN);
            self.open.push(Open { id, at, steps, step_at: at, files });
        }
    }

    /// Returns the files that the call's patch changed, if no item has told of them.
    pub fn close(
        &mut self,
        output: &Payload,
        at: Option<Timestamp>,
        listener: &mut impl Listener,
    ) -> Vec<String> {
        const APPLIED: &[u8] = b"Success. Updated the following files";
        let id = output.call.digest();
        listener.hear(Deed::Answered(id));
        self.answered_at = at;
        let Some(place) = self.open.iter().position(|call| call.id == id) else {
            return Vec::new();
        };
        let mut call = self.open.remove(place);
        if self.open.is_empty() {
            self.completed.clear();
        }
        if let Some((from, to)) = call.at.zip(at).filter(|_| call.means(Turn::Question)) {
            listener.hear(Deed::Waited(from..to));
        }
        call.files.retain(|_| memchr::memmem::find(output.text.raw(), APPLIED).is_some());
        call.files
    }

    /// A command that was left running reports late, and is no step of a call made since.
    pub fn complete(&mut self, kind: ToolKind, item: &Payload, at: Option<Timestamp>) {
        let began_at = item.item.started_at;
        let could_be_its = |call: &&mut Open| {
            call.at
                .zip(began_at)
                .is_none_or(|(called, began)| called.duration_since(began) <= SLACK)
        };
        for call in self.open.iter_mut().filter(could_be_its) {
            let Some(place) = call.steps.iter().position(|step| step.kind == kind) else {
                continue;
            };
            // With no step left, a loop may be running the same one again.
            match &mut call.steps[..] {
                [only] => only.meaning = Turn::Tool,
                _ => _ = call.steps.remove(place),
            }
            call.step_at = at;
            call.files.clear();
            if self.completed.len() < MAX_OPEN {
                self.completed.push(item.item.id.digest());
            }
            return;
        }
    }

    pub fn clear(&mut self) {
        self.open.clear();
        self.completed.clear();
    }

    pub fn turn(&self, approves_itself: bool) -> Turn {
        let by_urgency = [Turn::Question, Turn::ApprovalRequested, Turn::Tool, Turn::EditPending];
        match by_urgency.into_iter().find(|it| self.open.iter().any(|call| call.means(*it))) {
            Some(Turn::ApprovalRequested | Turn::EditPending) if approves_itself => Turn::Tool,
            meaning => meaning.unwrap_or(Turn::Generating),
        }
    }

    pub fn doing(&self) -> Option<Doing> {
        let call = self.open.first()?;
        Some(Doing { tool: call.present_step()?.kind, since: call.step_at? })
    }

    /// Whether the log shows the result of a tool that asked for approval at this time.
    pub fn has_result(&self, asked_at: Timestamp, item: Option<u64>) -> bool {
        let is_from_before = |call: &Open| call.at.is_some_and(|at| at <= asked_at);
        item.is_some_and(|item| self.completed.contains(&item))
            || (self.answered_at >= Some(asked_at) && !self.open.iter().any(is_from_before))
    }
}
