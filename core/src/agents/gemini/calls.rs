//! Decodes Gemini CLI's tool calls, with their commands and edits.

use std::collections::BTreeSet;

use memchr::memmem;
use serde::{Deserialize, Serialize};

use crate::agents::checks::Dialect;
use crate::agents::events::{
    Call, CallStatus, CommandEnd, CommandExit, Event, Events, FileChange, PrivateText, WaitingFor,
};
use crate::agents::source::json::{Text, Unparsed};
use crate::model::ToolKind;

/// The ids of the calls of one message that have ended. Gemini writes a message again with all its
/// calls, and these must not be emitted twice.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct Calls {
    message: u64,
    ended: BTreeSet<u64>,
}

impl Calls {
    /// Starts on the calls of `message`. The ended calls are forgotten, unless it is the same
    /// message written again.
    pub fn begin_message(&mut self, message: u64) {
        if self.message != message {
            *self = Self { message, ..Self::default() };
        }
    }

    /// Emits the events of a call that have not been emitted yet. Returns whether it is a
    /// successful `complete_task` call, with which a subagent ends its work.
    pub fn decode(&mut self, call: Unparsed, events: &mut Events) -> bool {
        let [id, name, status, timestamp, arguments, result, display] =
            call.fields(["id", "name", "status", "timestamp", "args", "result", "resultDisplay"]);
        let (id, name) = (id.text().digest(), name.text().raw());
        let status = match status.text().raw() {
            b"success" => Some(CallStatus::Succeeded),
            b"error" => Some(CallStatus::Failed),
            b"cancelled" => Some(CallStatus::Declined),
            _ => None,
        };
        let is_answer = name == b"complete_task" && status == Some(CallStatus::Succeeded);
        if self.ended.contains(&id) {
            return is_answer;
        }
        // Older releases write a call only when it ends, so its start has the time of its message.
        if events.summary().calls.get(id).is_none() {
            start(id, name, arguments, events);
        }
        events.at = events.at.max(timestamp.text().time());
        let Some(status) = status else { return false };
        self.ended.insert(id);

        let response = || {
            result
                .items()
                .first()
                .map(|it| it.get("functionResponse").get("response"))
                .unwrap_or_default()
        };
        let was_refused = status == CallStatus::Declined
            && memmem::find(response().get("error").text().raw(), b"User denied").is_some();
        let is_stopped = status == CallStatus::Declined && !was_refused;
        events.end_call(id, if is_stopped { CallStatus::Failed } else { status });
        match (name, status) {
            _ if was_refused => {
                events.emit(Event::CommandEnded { id, end: CommandEnd::Declined(None) })
            }
            (b"run_shell_command", _) => {
                let is_over =
                    status == CallStatus::Succeeded && !arguments.get("is_background").is_true();
                end_command(
                    id,
                    if is_over { response().get("output").text() } else { Text::default() },
                    events,
                );
            }
            (b"replace" | b"write_file", CallStatus::Succeeded) => {
                emit_edit(arguments, display, events)
            }
            (b"write_todos", CallStatus::Succeeded) => events.replace_plan(arguments.get("todos")),
            _ => {}
        }
        is_answer
    }
}

fn start(id: u64, name: &[u8], arguments: Unparsed, events: &mut Events) {
    let (tool, waiting_for) = match name {
        b"run_shell_command" => (ToolKind::Shell, WaitingFor::Tool),
        b"replace" | b"write_file" => (ToolKind::Edit, WaitingFor::Edit),
        b"read_file" | b"read_many_files" => (ToolKind::Read, WaitingFor::Tool),
        b"grep_search" | b"search_file_content" | b"glob" | b"list_directory" => {
            (ToolKind::Search, WaitingFor::Tool)
        }
        b"web_fetch" | b"google_web_search" => (ToolKind::Web, WaitingFor::Tool),
        b"invoke_agent" | b"generalist" => (ToolKind::Agent, WaitingFor::Subagent),
        b"ask_user" | b"exit_plan_mode" => (ToolKind::Other, WaitingFor::Answer),
        _ => (ToolKind::Other, WaitingFor::Tool),
    };
    let [command, folder, file, questions] =
        arguments.fields(["command", "dir_path", "file_path", "questions"]);
    let question = questions.items().first().map(|it| it.get("question")).unwrap_or_default();
    events.emit(Event::CallStarted(Call::of(
        id,
        &tool,
        waiting_for,
        command.or(file).or(question).text(),
    )));
    if tool == ToolKind::Shell {
        let is_unix = events.summary().cwd.as_ref().is_none_or(|cwd| cwd.starts_with('/'));
        let dialect = if is_unix { Dialect::Bash } else { Dialect::PowerShell };
        events.start_command(id, command.text(), dialect, folder.text());
    }
}

/// Emits the end of a command, given the text that the model was shown.
fn end_command(id: u64, shown: Text, events: &mut Events) {
    let output = || {
        let text = shown.decode()?;
        Some(
            text.trim_start_matches("<untrusted_context>\n")
                .trim_start_matches("Output: ")
                .to_owned(),
        )
    };
    let end = exit_code(shown.raw()).map_or(CommandEnd::Unknown, |code| {
        CommandEnd::Exited(CommandExit {
            code: Some(code),
            output: Some(PrivateText::cut_from([shown, Text::default()], &output)),
            has_gap: memmem::find(shown.raw(), b"Output too large").is_some(),
            ..CommandExit::default()
        })
    });
    events.emit(Event::CommandEnded { id, end });
}

/// Reads the exit code from the lines that Gemini appends to a command's output, which is still
/// JSON-escaped. A finished command has a `Process Group PGID` line, and has an `Exit Code` line
/// only if the code is not 0. Returns none if it did not finish or a signal stopped it.
fn exit_code(shown: &[u8]) -> Option<i32> {
    let end = memmem::rfind(shown, br"\nProcess Group PGID: ")?;
    let starts = memmem::rfind_iter(&shown[..end], br"\n");
    for note in starts.take(3).map(|start| &shown[start + 2..end]) {
        if let Some(code) = note.strip_prefix(b"Exit Code: ") {
            let digits = code.split(|byte| *byte == b'\\').next()?;
            return std::str::from_utf8(digits).ok()?.parse().ok();
        } else if note.starts_with(b"Signal: ") && !note.starts_with(b"Signal: (none)") {
            return None;
        }
    }
    Some(0)
}

fn emit_edit(arguments: Unparsed, display: Unparsed, events: &mut Events) {
    let [path, is_new, old, new] =
        display.fields(["filePath", "isNewFile", "originalContent", "newContent"]);
    let change = match (old.text(), new.text()) {
        (_, new) if !new.is_present() => FileChange::Unknown,
        (_, new) if is_new.is_true() => FileChange::Created(new.into()),
        (old, new) if old.is_present() => FileChange::Replaced { old: old.into(), new: new.into() },
        (_, new) => FileChange::Written(new.into()),
    };
    if let Some(path) =
        path.text().non_empty().or_else(|| arguments.get("file_path").text().non_empty())
    {
        events.edit_file(&path, change);
    }
}
