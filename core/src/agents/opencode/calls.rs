//! Decodes OpenCode's tool calls, with their commands and edits.

use serde::{Deserialize, Serialize};

use crate::agents::checks::Dialect;
use crate::agents::events::{
    Call, CallStatus, CallStep, CommandEnd, CommandExit, Event, Events, FileChange, WaitingFor,
};
use crate::agents::patches::{hunks_of, lines_with};
use crate::agents::source::json::Unparsed;
use crate::model::ToolKind;

/// The ids of the calls of the present message that have ended. A message is read again until it is
/// complete, and these must not be emitted twice.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct Calls {
    ended: Vec<u64>,
}

impl Calls {
    /// Emits the events of a call that have not been emitted yet. Returns whether the user refused
    /// the call, which ends the turn.
    pub fn decode(&mut self, part: Unparsed, events: &mut Events) -> bool {
        let [call_id, id, tool, name, state, time] =
            part.fields(["callID", "id", "tool", "name", "state", "time"]);
        let [status, input, metadata, error, state_time, output, content] =
            state.fields(["status", "input", "metadata", "error", "time", "output", "content"]);
        let [start, ran, created, end, completed] =
            state_time.or(time).fields(["start", "ran", "created", "end", "completed"]);
        let (id, name) = (call_id.or(id).text().digest(), tool.or(name).text().raw());
        let cause = error.get("message").or(error).text().raw();
        let was_refused = ["The user rejected", "The user dismissed", "The user declined"]
            .iter()
            .any(|start| cause.starts_with(start.as_bytes()));
        let status = match status.text().raw() {
            b"running" => None,
            b"completed" => Some(CallStatus::Succeeded),
            b"error" if was_refused => Some(CallStatus::Declined),
            b"error" => Some(CallStatus::Failed),
            // The model is still writing its input.
            _ => return false,
        };
        let ended_at = end.or(completed).json().time();
        events.at = start.or(ran).or(created).json().time().or(events.at);
        if self.ended.contains(&id) {
            events.at = ended_at.or(events.at);
            return was_refused;
        }
        // The first generation gives a call metadata once it has begun. The second leaves it empty.
        let mut has_begun = false;
        metadata.json().object(|_, _| has_begun = true);
        let step = step_of(name, has_begun);
        match events.summary().calls.get(id).map(|open| open.step) {
            None => start_call(id, step, input, events),
            Some(known) if known != step => events.emit(Event::CallProgressed { id, step }),
            Some(_) => {}
        }
        let Some(status) = status else { return false };
        events.at = ended_at.or(events.at);
        self.ended.push(id);
        events.end_call(id, status);
        match (step.tool, status) {
            (ToolKind::Shell, CallStatus::Succeeded) => {
                let first = content.items().first().map(|it| it.get("text")).unwrap_or_default();
                end_command(id, metadata, output.or(first), events);
            }
            (ToolKind::Shell, _) => {
                let never_ran =
                    was_refused || error.get("type").text().raw() == b"permission.rejected";
                let end = if never_ran { CommandEnd::Declined(None) } else { CommandEnd::Unknown };
                events.emit(Event::CommandEnded { id, end });
            }
            (ToolKind::Edit, CallStatus::Succeeded) => emit_edits(input, metadata, events),
            (_, CallStatus::Succeeded) if name == b"todowrite" => {
                events.replace_plan(input.get("todos"))
            }
            _ => {}
        }
        was_refused
    }
}

fn step_of(name: &[u8], has_begun: bool) -> CallStep {
    let may_be_asking = if has_begun { WaitingFor::Tool } else { WaitingFor::Start };
    let (tool, waiting_for) = match name {
        b"bash" | b"shell" => (ToolKind::Shell, may_be_asking),
        b"edit" | b"multiedit" | b"write" | b"patch" | b"apply_patch" => {
            (ToolKind::Edit, may_be_asking)
        }
        b"read" => (ToolKind::Read, may_be_asking),
        b"grep" | b"glob" | b"list" => (ToolKind::Search, WaitingFor::Tool),
        b"webfetch" | b"websearch" => (ToolKind::Web, WaitingFor::Tool),
        b"task" | b"subagent" => (ToolKind::Agent, WaitingFor::Subagent),
        b"question" => (ToolKind::Other, WaitingFor::Answer),
        _ => (ToolKind::Other, WaitingFor::Tool),
    };
    CallStep { tool, waiting_for }
}

fn start_call(id: u64, step: CallStep, input: Unparsed, events: &mut Events) {
    let [command, folder, file, path, questions] =
        input.fields(["command", "workdir", "filePath", "path", "questions"]);
    let question = questions.items().first().map(|it| it.get("question")).unwrap_or_default();
    let asked = command.or(file).or(path).or(question).text();
    events.emit(Event::CallStarted(Call::of(id, &step.tool, step.waiting_for, asked)));
    if step.tool == ToolKind::Shell {
        events.start_command(id, command.text(), Dialect::Bash, folder.text());
    }
}

fn end_command(id: u64, metadata: Unparsed, output: Unparsed, events: &mut Events) {
    let [code, status, shell, is_cut] = metadata.fields(["exit", "status", "shellID", "truncated"]);
    if status.text().raw() == b"running" {
        return events.emit(Event::CommandContinues { id, alias: Some(shell.text().digest()) });
    }
    // Of a long output, the end is kept.
    let (output, has_gap) = (Some(output.text().into()), is_cut.is_true());
    let exit =
        CommandExit { code: code.json().integer(), output, has_gap, ..CommandExit::default() };
    let end = exit.code.map_or(CommandEnd::Unknown, |_| CommandEnd::Exited(exit));
    events.emit(Event::CommandEnded { id, end });
}

/// Emits the end of a background command, if a message that OpenCode itself wrote announces one.
pub(super) fn end_background_command(message: Unparsed, events: &mut Events) {
    let [shell, code] = message.get("metadata").fields(["shellID", "exit"]);
    if shell.is_present() {
        let exit = CommandExit { code: code.json().integer(), ..CommandExit::default() };
        events
            .emit(Event::CommandEnded { id: shell.text().digest(), end: CommandEnd::Exited(exit) });
    }
}

fn emit_edits(input: Unparsed, metadata: Unparsed, events: &mut Events) {
    let [file_path, path, content, script] =
        input.fields(["filePath", "path", "content", "patchText"]);
    let [files, one_file, existed] = metadata.fields(["files", "filediff", "exists"]);
    let called = file_path.or(path).text().non_empty();
    let files = if one_file.is_present() { vec![one_file] } else { files.items() };
    if let Some(path) = called.as_ref().filter(|_| files.is_empty()) {
        let change = match content.text() {
            text if !text.is_present() => FileChange::Unknown,
            text if existed.is_present() && !existed.is_true() => FileChange::Created(text.into()),
            text => FileChange::Written(text.into()),
        };
        events.edit_file(path, change);
    }
    let script = script.text().decode().unwrap_or_default();
    for file in files {
        let [file_path, name, kind, status, target, patch, diff] =
            file.fields(["filePath", "file", "type", "status", "movePath", "patch", "diff"]);
        let Some(path) = called.clone().or_else(|| file_path.or(name).text().non_empty()) else {
            continue;
        };
        let patch = patch.or(diff).text().decode().unwrap_or_default();
        let (hunks, target) = (hunks_of(&patch), target.text().non_empty());
        let (old, new) = match &target {
            Some(target) => (&*path, &**target),
            None => (moved_from(&script, &path).unwrap_or(&path), &*path),
        };
        match kind.or(status).text().raw() {
            b"add" | b"added" if old == new => {
                events.edit_file(new, FileChange::Created(lines_with('+', hunks).as_str().into()))
            }
            b"delete" | b"deleted" => {
                events.edit_file(old, FileChange::Deleted(lines_with('-', hunks).as_str().into()))
            }
            _ => events.edit_file(old, FileChange::Patched(hunks.into())),
        }
        if old != new {
            events.edit_file(new, FileChange::MovedFrom(old.into()));
        }
    }
}

/// Finds the old path of a file in the text of the patch that moved it.
fn moved_from<'a>(script: &'a str, path: &str) -> Option<&'a str> {
    let is_move = |line: &str| {
        line.strip_prefix("*** Move to: ")
            .is_some_and(|target| std::path::Path::new(target).ends_with(path))
    };
    let (before, _) = script.lines().zip(script.lines().skip(1)).find(|(_, next)| is_move(next))?;
    before.strip_prefix("*** Update File: ")
}
