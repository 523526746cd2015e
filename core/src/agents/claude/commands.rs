//! Decodes how Claude Code's shell commands ended.

use std::path::{Path, PathBuf};

use memchr::memmem;
use xxhash_rust::xxh3::xxh3_64;

use super::record::{Record, ToolOutput};
use crate::agents::events::{CommandEnd, CommandExit, Event, Events, PrivateText};
use crate::agents::source::files::name_of;

/// How many characters from the start of a command's output Claude Code keeps.
const KEPT_CHARS: usize = 30_000;
/// How many characters Claude Code keeps for a command that failed, by also cutting out the middle.
const KEPT_CHARS_OF_FAILURE: usize = 10_000;

/// Emits how a shell command ended, or that it continues in the background, from its call's result.
pub(super) fn decode_result(output: &ToolOutput, record: &Record, events: &mut Events) {
    let (id, result) = (output.id.digest(), &record.result);
    if result.background_task.is_present() {
        return events
            .emit(Event::CommandContinues { id, alias: Some(result.background_task.digest()) });
    }
    let has_streams = result.streams[0].is_present();
    let text = || {
        if !has_streams {
            let text = output.text().decode()?;
            let first_line =
                text.split_inclusive('\n').next().filter(|it| it.starts_with("Exit code "));
            return Some(text[first_line.map_or(0, str::len)..].to_owned());
        }
        let mut streams =
            result.streams.map(|stream| stream.decode().unwrap_or_default()).join("\n");
        streams.truncate(
            memmem::find(streams.as_bytes(), b"\nShell cwd was reset to ").unwrap_or(streams.len()),
        );
        Some(streams)
    };
    let saved = result.saved_output.non_empty().and_then(|path| saved_output(events.log, &path));
    let sources = if has_streams { result.streams } else { [output.text(), Default::default()] };
    let exit = CommandExit {
        output: Some(PrivateText::cut_from(sources, &text)),
        ..CommandExit::default()
    };
    let end = if record.was_stopped || result.was_interrupted {
        CommandEnd::Unknown
    } else if !record.message.has_failed_call {
        let length = if has_streams { result.streams[0] } else { output.text() }.raw().len();
        CommandEnd::Exited(CommandExit {
            code: Some(i32::from(result.has_excused_status)),
            lacks_end: result.saved_output.is_present() || length >= KEPT_CHARS,
            saved_output: saved.as_deref(),
            ..exit
        })
    } else if let Some(code) = output.exit_code() {
        let cut = truncated_chars(output.text().raw());
        let lacks_end = cut.is_some_and(|cut| cut + KEPT_CHARS_OF_FAILURE >= KEPT_CHARS);
        CommandEnd::Exited(CommandExit {
            code: Some(code),
            lacks_end,
            has_gap: cut.is_some(),
            ..exit
        })
    } else if record.was_denied || record.was_declined || is_refusal(output.text().raw()) {
        CommandEnd::Declined(None)
    } else {
        CommandEnd::Unknown
    };
    events.emit(Event::CommandEnded { id, end });
}

/// Emits the end of a background command, if the queued message announces one.
pub(super) fn decode_notification(record: &Record, events: &mut Events) {
    let text = record.queued.raw();
    let tag = |name: &str| {
        let rest = &text[memmem::find(text, format!("<{name}>").as_bytes())? + name.len() + 2..];
        Some(&rest[..memmem::find(rest, format!("</{name}>").as_bytes())?])
    };
    if record.operation.raw() != b"enqueue" || !text.starts_with(b"<task-notification>") {
        return;
    }
    let (Some(id), Some(status)) = (tag("tool-use-id").or_else(|| tag("task-id")), tag("status"))
    else {
        return;
    };
    // The summary quotes the command's description, and so only its end can be trusted.
    let code = tag("summary").and_then(|summary| {
        let (before, number) =
            std::str::from_utf8(summary).ok()?.trim_end_matches(')').rsplit_once(' ')?;
        number.parse().ok().filter(|_| before.ends_with("exit code"))
    });
    let code = code.filter(|_| matches!(status, b"completed" | b"failed"));
    events.at = record.timestamp.time();
    let end = CommandEnd::Exited(CommandExit { code, ..CommandExit::default() });
    events.emit(Event::CommandEnded { id: xxh3_64(id), end });
}

/// Finds a saved output in the session's own `tool-results` folder. Only the file's name is taken
/// from the log, so that a log cannot have another file read.
fn saved_output(log: &Path, named: &str) -> Option<PathBuf> {
    let name = named
        .rsplit(['/', '\\'])
        .next()
        .filter(|name| name.ends_with(".txt") && !name.contains(':'))?;
    let subagents = log.ancestors().take(7).find(|folder| name_of(folder) == "subagents");
    let session =
        subagents.and_then(Path::parent).map_or_else(|| log.with_extension(""), Path::to_owned);
    Some(session.join("tool-results").join(name))
}

/// Reads the number in `... [9604 characters truncated] ...`.
fn truncated_chars(text: &[u8]) -> Option<usize> {
    let before = &text[..memmem::find(text, b" characters truncated] ...")?];
    std::str::from_utf8(before.rsplit(|byte| *byte == b'[').next()?).ok()?.parse().ok()
}

/// Whether an error says that the call never ran. Old versions mark this in no other way.
fn is_refusal(text: &[u8]) -> bool {
    ["The user doesn't want", "Permission ", "<tool_use_error>", "PreToolUse"]
        .iter()
        .any(|start| text.starts_with(start.as_bytes()))
}
