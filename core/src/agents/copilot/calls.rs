//! Decodes Copilot's tool calls, with their approvals, commands and edits.

use crate::agents::checks::Dialect;
use crate::agents::events::{
    Call, CallStatus, CommandEnd, CommandExit, Event, Events, FileChange, WaitingFor,
};
use crate::agents::patches::{FilePatch, files_of, lines_with};
use crate::agents::source::json::{Text, Unparsed};
use crate::model::ToolKind;

/// Makes the id of a call from Copilot's id for it and the id of the agent that made it. Both are
/// needed because a subagent's calls can have the same ids as its parent's.
fn call_id(call: Unparsed, agent: Text) -> u64 {
    call.text().digest() ^ agent.digest().rotate_left(1)
}

/// Emits the start of a call, and returns the name of its tool.
pub(super) fn start<'a>(data: Unparsed<'a>, agent: Text, events: &mut Events) -> &'a [u8] {
    let [call, name, arguments] = data.fields(["toolCallId", "toolName", "arguments"]);
    let [command, path, message, question, summary] =
        arguments.fields(["command", "path", "message", "question", "summary"]);
    let (id, name) = (call_id(call, agent), name.text().raw());
    let (tool, waiting_for) = match name {
        b"bash" | b"powershell" => (ToolKind::Shell, WaitingFor::Tool),
        b"edit" | b"create" | b"apply_patch" => (ToolKind::Edit, WaitingFor::Tool),
        b"view" => (ToolKind::Read, WaitingFor::Tool),
        b"grep" | b"rg" | b"glob" => (ToolKind::Search, WaitingFor::Tool),
        b"web_fetch" | b"web_search" => (ToolKind::Web, WaitingFor::Tool),
        b"task" => (ToolKind::Agent, WaitingFor::Subagent),
        b"ask_user" | b"exit_plan_mode" => (ToolKind::Other, WaitingFor::Answer),
        _ => (ToolKind::Other, WaitingFor::Tool),
    };
    let input = command.or(path).or(message).or(question).or(summary).text();
    let file = path.text().non_empty().filter(|_| tool == ToolKind::Edit);
    events.emit(Event::CallStarted(Call {
        file: file.as_deref(),
        ..Call::of(id, &tool, waiting_for, input)
    }));
    if tool == ToolKind::Shell {
        let dialect = if name == b"bash" { Dialect::Bash } else { Dialect::PowerShell };
        events.start_command(id, command.text(), dialect, Text::default());
    }
    name
}

/// Emits a request for approval as a call of its own, since it can come before the call that it
/// is about.
pub(super) fn request_approval(data: Unparsed, events: &mut Events) {
    let [id, request] = data.fields(["requestId", "permissionRequest"]);
    let [kind, command, file, path, url] =
        request.fields(["kind", "fullCommandText", "fileName", "path", "url"]);
    let tool = match kind.text().raw() {
        b"shell" => ToolKind::Shell,
        b"write" => ToolKind::Edit,
        b"read" => ToolKind::Read,
        b"url" => ToolKind::Web,
        _ => ToolKind::Other,
    };
    let input = command.or(file).or(path).or(url).text();
    let call = Call::of(id.text().digest(), &tool, WaitingFor::LoggedApproval, input);
    events.emit(Event::CallStarted(Call { tools: &[], ..call }));
}

pub(super) fn answer_approval(data: Unparsed, agent: Text, events: &mut Events) {
    let [request, call, result] = data.fields(["requestId", "toolCallId", "result"]);
    let id = call_id(call, agent);
    if result.get("kind").text().raw().starts_with(b"approved") {
        events.end_call(request.text().digest(), CallStatus::Succeeded);
        if let Some(tool) = events.summary().calls.get(id).map(|call| call.step.tool) {
            events.emit(Event::CallRunning { id, tool });
        }
    } else {
        events.end_call(request.text().digest(), CallStatus::Declined);
        events.emit(Event::CommandEnded { id, end: CommandEnd::Declined(None) });
    }
}

pub(super) fn complete(data: Unparsed, agent: Text, events: &mut Events) {
    let [call, success, result, shell, edits] =
        data.fields(["toolCallId", "success", "result", "shellExecution", "fileEdits"]);
    let (id, has_succeeded) = (call_id(call, agent), success.is_true());
    let open = events.summary().calls.get(id);
    let (tool, file) = (open.map(|call| call.step.tool), open.and_then(|call| call.file.clone()));
    events.end_call(id, if has_succeeded { CallStatus::Succeeded } else { CallStatus::Failed });
    if tool == Some(ToolKind::Shell) || events.summary().commands.is_open(id) {
        let output = result.get("content").text();
        // A command that went to the background has no code, and no later record ends it.
        let code = shell.get("exitCode").json().integer().or_else(|| code_in(output.raw()));
        let exit = CommandExit { code, output: Some(output.into()), ..CommandExit::default() };
        let lacks_end = output.raw().starts_with(b"Output too large");
        let end = code
            .map_or(CommandEnd::Unknown, |_| CommandEnd::Exited(CommandExit { lacks_end, ..exit }));
        events.emit(Event::CommandEnded { id, end });
    }
    if has_succeeded && (tool == Some(ToolKind::Edit) || edits.is_present()) {
        let diff = result.get("detailedContent").text().decode().unwrap_or_default();
        let named = edits.items().into_iter().filter_map(|edit| edit.get("path").text().decode());
        emit_edits(named.chain(file).collect(), &diff, events);
    }
}

/// Reads the exit code from an output that ends in a note such as
/// `<shellId: 0 completed with exit code 1>`, which is how older releases log it.
fn code_in(output: &[u8]) -> Option<i32> {
    let note = output.rsplit(|byte| *byte == b'<').next()?.strip_suffix(b">")?;
    std::str::from_utf8(note).ok()?.rsplit_once("with exit code ")?.1.parse().ok()
}

/// Emits an edit for each file in a diff, and for each `named` path that the diff lacks. The diff's
/// paths have no leading slash, so the full paths are looked up in `named`.
fn emit_edits(mut named: Vec<String>, diff: &str, events: &mut Events) {
    named.dedup();
    let bare = |path: &str| path.trim_start_matches('/').replace('\\', "/");
    let mut take = |path: &str| match named.iter().position(|it| bare(it) == bare(path)) {
        Some(index) => named.swap_remove(index),
        None if crate::paths::is_absolute_anywhere(path) => path.to_owned(),
        None => format!("/{path}"),
    };
    for FilePatch { old, new, hunks } in files_of(diff) {
        // Copilot's diff shows the end of a file as one more line, which is empty.
        let hunks = hunks.trim_end_matches('\n');
        let hunks = hunks.strip_suffix("\n ").unwrap_or(hunks).to_owned() + "\n";
        match (old, new) {
            (None, None) => {}
            (None, Some(new)) => events.edit_file(
                &take(new),
                FileChange::Created(lines_with('+', &hunks).as_str().into()),
            ),
            (Some(old), None) => events.edit_file(
                &take(old),
                FileChange::Deleted(lines_with('-', &hunks).as_str().into()),
            ),
            (Some(old), Some(new)) => {
                let path = take(old);
                events.edit_file(&path, FileChange::Patched(hunks.as_str().into()));
                if old != new {
                    events.edit_file(&take(new), FileChange::MovedFrom(path.as_str().into()));
                }
            }
        }
    }
    named.iter().for_each(|path| events.edit_file(path, FileChange::Unknown));
}
