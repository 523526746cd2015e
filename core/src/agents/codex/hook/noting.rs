//! The hook's side: one event in, one note out.

use std::fs::{self, File};
use std::io::{self, BufRead, ErrorKind, Write};
use std::path::Path;
use std::time::Duration;

use jiff::Timestamp;
use serde::Deserialize;
use xxhash_rust::xxh3::xxh3_64;

use super::{EXTENSION, Event, LAST_REPORT, Note, folder};
use crate::agents::codex::calls::kind_of;
use crate::agents::codex::record::thread_id;
use crate::agents::listing::Listing;

const KEPT_FOR: Duration = Duration::from_hours(7 * 24);

/// The other fields hold prompts, commands and replies, and are passed over.
#[derive(Deserialize)]
struct Input {
    hook_event_name: Event,
    session_id: String,
    /// A subagent's own thread. Its `session_id` is its root's.
    agent_id: Option<String>,
    turn_id: Option<String>,
    tool_name: Option<String>,
    tool_use_id: Option<String>,
}

/// Notes the kind, thread, turn, tool kind and time of the Codex hook event that starts `input`.
pub fn record_event(data_dir: &Path, input: &mut dyn BufRead) -> io::Result<()> {
    // PowerShell can put a byte order mark before what it pipes.
    if input.fill_buf()?.starts_with(b"\xef\xbb\xbf") {
        input.consume(3);
    }
    let event = Input::deserialize(&mut serde_json::Deserializer::from_reader(input))?;
    let thread = thread_id(event.agent_id.as_ref().unwrap_or(&event.session_id));
    let (thread, folder) = (thread.ok_or(ErrorKind::InvalidInput)?, folder(data_dir));
    let now = Timestamp::now();
    crate::private::create_folder(&folder)?;
    if let Some(turn) = &event.turn_id {
        let note = Note {
            event: event.hook_event_name,
            turn: xxh3_64(turn.as_bytes()),
            call: event.tool_use_id.map(|id| xxh3_64(id.as_bytes())),
            tool: event.tool_name.as_deref().map(kind_of),
            // A rollout's times, which it is compared with, are cut to the millisecond.
            at: Timestamp::from_millisecond(now.as_millisecond()).unwrap_or(now),
        };
        let mut line = serde_json::to_vec(&note)?;
        line.push(b'\n');
        let path = folder.join(format!("{}{EXTENSION}", thread.key()));
        // One write to a file opened for appending, so that hooks that run at once do not mix.
        File::options().create(true).append(true).open(path)?.write_all(&line)?;
    }
    fs::write(folder.join(LAST_REPORT), now.to_string())?;
    if event.hook_event_name == Event::UserPromptSubmit {
        forget_old_threads(&folder);
    }
    Ok(())
}

fn forget_old_threads(folder: &Path) {
    for (path, stamp) in Listing::of_folder(folder, |name| name.ends_with(EXTENSION)).files {
        if stamp.modified.and_then(|at| at.elapsed().ok()) > Some(KEPT_FOR) {
            // Another run may have been quicker, and the next one will try again.
            _ = fs::remove_file(path);
        }
    }
}
