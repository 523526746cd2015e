//! The optional hook that Codex runs, which reports the requests for approval that Codex's log
//! cannot show.
//!
//! Each run of the hook appends one [`HookRecord`] to its thread's file in repobs's own folder, and
//! then writes the time to one more file, which is all that a reader has to poll.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{self, BufRead, ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use super::calls::kind_of;
use super::record::thread_id;
use crate::agents::HookSpec;
use crate::agents::source::files::{Listing, name_of, read_small};
use crate::agents::source::jsonl::{RecordHandler, Tail};
use crate::model::{SessionId, ToolKind};

pub(super) const SPEC: HookSpec = HookSpec {
    config_file: "hooks.json",
    events: &["UserPromptSubmit", "PreToolUse", "PermissionRequest", "PostToolUse", "Stop"],
    // The log also shows when a call ends.
    tool_call_events: &["PreToolUse", "PostToolUse"],
    purpose: "Codex's logs miss some approvals, and this optional hook reports them all.",
    record_event,
};

const LAST_REPORT: &str = "last-report";
const EXTENSION: &str = ".jsonl";

fn folder(data_dir: &Path) -> PathBuf {
    data_dir.join("codex-hook")
}

/// One hook event, as repobs stores it in the thread's file. No field can hold text, so no prompt
/// or command is ever stored.
#[derive(Serialize, Deserialize)]
struct HookRecord {
    event: HookEvent,
    /// A digest of the turn's id.
    turn: u64,
    /// A digest of the call's id, which a request for approval lacks.
    call: Option<u64>,
    tool: Option<ToolKind>,
    at: Timestamp,
}

/// The hook events that repobs uses, by Codex's names for them.
#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
enum HookEvent {
    UserPromptSubmit,
    PreToolUse,
    PermissionRequest,
    PostToolUse,
    Stop,
    SubagentStop,
    Interrupt,
    #[serde(other)]
    Other,
}

const KEPT_FOR: Duration = Duration::from_hours(7 * 24);

/// The fields that repobs reads from the JSON that Codex passes to the hook. The other fields of
/// that JSON hold prompts, commands and replies, and are skipped.
#[derive(Deserialize)]
struct HookInput {
    hook_event_name: HookEvent,
    session_id: String,
    /// The id of the subagent's thread, if the event comes from a subagent. `session_id` then names
    /// the top-level thread.
    agent_id: Option<String>,
    turn_id: Option<String>,
    tool_name: Option<String>,
    tool_use_id: Option<String>,
}

/// Reads one Codex hook event from `input`, and stores its kind, turn, call, tool kind and time in
/// its thread's file.
fn record_event(data_dir: &Path, input: &mut dyn BufRead) -> io::Result<()> {
    // PowerShell can put a byte order mark before what it pipes.
    if input.fill_buf()?.starts_with(b"\xef\xbb\xbf") {
        input.consume(3);
    }
    let event = HookInput::deserialize(&mut serde_json::Deserializer::from_reader(input))?;
    let thread = thread_id(event.agent_id.as_ref().unwrap_or(&event.session_id));
    let (thread, folder) = (thread.ok_or(ErrorKind::InvalidInput)?, folder(data_dir));
    let now = Timestamp::now();
    crate::private::create_folder(&folder)?;
    if let Some(turn) = &event.turn_id {
        let record = HookRecord {
            event: event.hook_event_name,
            turn: xxh3_64(turn.as_bytes()),
            call: event.tool_use_id.map(|id| xxh3_64(id.as_bytes())),
            tool: event.tool_name.as_deref().map(kind_of),
            // A rollout's times, which it is compared with, are cut to the millisecond.
            at: Timestamp::from_millisecond(now.as_millisecond()).unwrap_or(now),
        };
        let mut line = serde_json::to_vec(&record)?;
        line.push(b'\n');
        let path = folder.join(format!("{}{EXTENSION}", thread.key()));
        // One write to a file opened for appending, so that hooks that run at once do not mix.
        File::options().create(true).append(true).open(path)?.write_all(&line)?;
    }
    fs::write(folder.join(LAST_REPORT), now.to_string())?;
    if event.hook_event_name == HookEvent::UserPromptSubmit {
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

const MAX_CALLS: usize = 64;

/// A request for the user's approval, as the hook reported it.
pub(in crate::agents) struct ApprovalRequest {
    pub at: Timestamp,
    pub tool: Option<ToolKind>,
    /// A digest of the id of the call that the request is assumed to be about.
    pub call: Option<u64>,
}

/// The open calls and requests for approval in one thread's latest turn, according to the hook's
/// records.
#[derive(Default)]
struct TurnReports {
    turn: Option<u64>,
    /// The calls that have begun, and have neither asked for approval nor ended.
    calls: Vec<(Option<u64>, Option<ToolKind>)>,
    requests: Vec<ApprovalRequest>,
}

impl RecordHandler for TurnReports {
    type Record<'a> = HookRecord;

    fn parse(bytes: &[u8]) -> Option<(HookRecord, &[u8])> {
        let mut records = serde_json::Deserializer::from_slice(bytes).into_iter();
        let record = records.next()?.ok()?;
        Some((record, &bytes[records.byte_offset()..]))
    }

    fn add(&mut self, &HookRecord { event, turn, call, tool, at }: &HookRecord) -> bool {
        if self.turn != Some(turn) {
            // A command that was left running can end in a later turn.
            if event == HookEvent::PostToolUse && self.turn.is_some() {
                return true;
            }
            *self = Self { turn: Some(turn), ..Self::default() };
        }
        match event {
            HookEvent::PreToolUse => {
                self.calls.drain(..self.calls.len().saturating_sub(MAX_CALLS));
                self.calls.push((call, tool));
            }
            HookEvent::PermissionRequest => {
                let asking = self.calls.iter().rposition(|(_, own)| *own == tool);
                let call = asking.and_then(|index| self.calls.remove(index).0);
                self.requests.drain(..self.requests.len().saturating_sub(MAX_CALLS));
                self.requests.push(ApprovalRequest { at, tool, call });
            }
            HookEvent::PostToolUse => {
                self.calls.retain(|(own, _)| *own != call);
                self.requests.retain(|request| match request.call {
                    Some(_) => request.call != call,
                    None => request.tool != tool,
                });
            }
            HookEvent::Stop | HookEvent::SubagentStop | HookEvent::Interrupt => {
                self.requests.clear()
            }
            HookEvent::UserPromptSubmit | HookEvent::Other => {}
        }
        true
    }

    fn reset(&mut self) {
        *self = Self::default();
    }
}

/// Reads the files that the hook writes, and keeps what they say about each thread.
pub(in crate::agents) struct HookReports {
    folder: PathBuf,
    last_report: Option<Vec<u8>>,
    threads: BTreeMap<SessionId, Tail<TurnReports>>,
    pub reported_at: Option<Timestamp>,
}

impl HookReports {
    pub fn new(data_dir: &Path) -> Self {
        let (folder, threads) = (folder(data_dir), BTreeMap::new());
        Self { folder, last_report: None, threads, reported_at: None }
    }

    /// Reads the hook's new records, and returns the threads whose reports changed.
    pub fn refresh(&mut self) -> Vec<SessionId> {
        let last_report = read_small(&self.folder.join(LAST_REPORT)).ok();
        if last_report == self.last_report {
            return Vec::new();
        }
        // The file is empty for a moment while it is written.
        let at = last_report.as_ref().map(|bytes| String::from_utf8_lossy(bytes).parse());
        self.reported_at = at.and_then(|at| at.ok().or(self.reported_at));
        self.last_report = last_report;

        let (mut before, mut changed) = (std::mem::take(&mut self.threads), Vec::new());
        for (path, stamp) in
            Listing::of_folder(&self.folder, |name| name.ends_with(EXTENSION)).files
        {
            let Some(id) = thread_id(name_of(&path).trim_end_matches(EXTENSION)) else { continue };
            let mut tail = before.remove(&id).unwrap_or_default();
            if tail.refresh(&path, stamp) {
                changed.push(id.clone());
            }
            self.threads.insert(id, tail);
        }
        changed.extend(before.into_keys());
        changed
    }

    /// Returns the turn's requests for approval that are still open according to the hook. Returns
    /// none if the hook's latest reports are not about this turn.
    pub fn requests(&self, thread: &SessionId, turn: u64) -> Option<&[ApprovalRequest]> {
        let reported = &self.threads.get(thread)?.handler;
        (reported.turn == Some(turn)).then_some(&reported.requests)
    }
}
