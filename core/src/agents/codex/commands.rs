//! Decodes the start and the end of Codex's shell commands from its calls and their outputs.
//!
//! Current versions also report each end as an item, which the decoder reads. Older ones have only
//! the output of the call, or of the later `write_stdin` call that waited for the command.

use memchr::memmem;
use xxhash_rust::xxh3::xxh3_64;

use super::script::Invocation;
use crate::agents::checks::Dialect;
use crate::agents::events::{Command, CommandEnd, CommandExit, Event, Events, PrivateText};
use crate::agents::source::json::Text;
use crate::paths::join_logged;

/// How much of an output is searched for the lines that Codex puts before it.
const HEADER_BYTES: usize = 16 << 10;

/// Emits the start of each shell command that a call runs. Returns the ids of the commands that the
/// call's output will report on, including any running one that it polls.
pub(super) fn decode_call(
    call: u64,
    invocations: &[Invocation],
    fingerprint: u64,
    events: &mut Events,
) -> Vec<u64> {
    let mut ids = Vec::new();
    for (id, invocation) in (0..).map(|index| call.wrapping_add(index)).zip(invocations) {
        let text = match invocation.tool {
            "exec_command" => invocation.string("cmd"),
            "shell_command" => invocation.string("command"),
            "shell" => invocation.request().map(|words| words.replacen("bash -lc ", "", 1)),
            "write_stdin" => {
                ids.extend(invocation.process().map(|process| xxh3_64(process.as_bytes())));
                None
            }
            _ => None,
        };
        let Some(text) = text else { continue };
        let cwd = events.summary().cwd.as_deref();
        let folder = join_logged(cwd, &invocation.string("workdir").unwrap_or_default());
        let is_windows = cwd.is_some_and(|cwd| !cwd.starts_with('/'));
        let dialect = if is_windows { Dialect::PowerShell } else { Dialect::Bash };
        let command =
            Command { text: text.as_str().into(), dialect, folder: folder.as_deref(), fingerprint };
        events.emit(Event::CommandStarted { id, command });
        ids.push(id);
    }
    ids
}

/// Emits what a call's output says about the commands in `ids`. `parts` is the output's text, of
/// which a script can have several.
pub(super) fn decode_output(call: u64, ids: &[u64], parts: &[Text], events: &mut Events) {
    let first = parts.first().copied().unwrap_or_default();
    let start = &first.raw()[..first.raw().len().min(HEADER_BYTES)];
    let header = memmem::find(start, b"\\nOutput:\\n").map_or(&[][..], |end| &start[..end]);
    let number_after = |words: &str| {
        let rest = &header[memmem::rfind(header, words.as_bytes())? + words.len()..];
        std::str::from_utf8(rest.split(|byte| *byte == b'\\').next()?).ok()
    };
    let code = number_after("Process exited with code ").or_else(|| number_after("Exit code: "));
    let process = number_after("Process running with session ID ")
        .or_else(|| parts.iter().find_map(|it| process_in(*it)));
    let output = || Some(first.decode()?.split_once("\nOutput:\n")?.1.to_owned());

    for &id in ids {
        let end = if let Some(code) = code {
            CommandEnd::Exited(CommandExit {
                code: code.parse().ok(),
                output: Some(PrivateText::cut_from([first, Text::default()], &output)),
                // The output of a `write_stdin` call has only what was printed since the call
                // before.
                has_gap: id != call
                    || memmem::find(header, b"Total output lines").is_some()
                    // Only a check's output is worth searching.
                    || events.summary().commands.is_open(id) && is_shortened(first),
                ..CommandExit::default()
            })
        } else if process.is_some() || start.starts_with(b"Script running") {
            let alias = process.filter(|_| ids.len() == 1).map(|it| xxh3_64(it.as_bytes()));
            events.emit(Event::CommandContinues { id, alias });
            continue;
        } else if start.starts_with(b"exec_command failed")
            || start.starts_with(b"exec command rejected")
        {
            CommandEnd::Declined(None)
        } else {
            CommandEnd::Unknown
        };
        events.emit(Event::CommandEnded { id, end });
    }
}

/// Whether Codex has cut the middle out of an output.
pub(super) fn is_shortened(output: Text) -> bool {
    const KEPT_BYTES: usize = 60 << 10;
    output.raw().len() >= KEPT_BYTES || memmem::find(output.raw(), b" truncated").is_some()
}

/// Finds the id of a command that is still running, in the result that a script printed.
fn process_in(part: Text<'_>) -> Option<&str> {
    const KEY: &[u8] = b"\\\"session_id\\\":";
    let start = &part.raw()[..part.raw().len().min(200)];
    let rest = &start[memmem::find(start, KEY)? + KEY.len()..];
    let digits = rest.split(|byte| !byte.is_ascii_digit()).next()?;
    std::str::from_utf8(digits).ok().filter(|digits| !digits.is_empty())
}
