//! The reader's side: what the hook has said of each thread's latest turn.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use jiff::Timestamp;

use super::{EXTENSION, Event, LAST_REPORT, Note, folder};
use crate::agents::codex::record::thread_id;
use crate::agents::listing::{Listing, name_of, read_small};
use crate::agents::tail::{Fold, Stamp, Tail};
use crate::model::{SessionId, ToolKind};

const MAX_CALLS: usize = 64;

pub(in crate::agents) struct Request {
    pub at: Timestamp,
    pub tool: Option<ToolKind>,
    /// A digest of the id of the call that it is taken to be about.
    pub call: Option<u64>,
}

#[derive(Default)]
struct Reported {
    turn: Option<u64>,
    /// Calls that have begun, and have neither asked nor ended.
    calls: Vec<(Option<u64>, Option<ToolKind>)>,
    requests: Vec<Request>,
}

impl Fold for Reported {
    type Record<'a> = Note;

    fn parse(bytes: &[u8]) -> Option<(Note, &[u8])> {
        let mut notes = serde_json::Deserializer::from_slice(bytes).into_iter();
        let note = notes.next()?.ok()?;
        Some((note, &bytes[notes.byte_offset()..]))
    }

    fn add(&mut self, Note { event, turn, call, tool, at }: Note) -> bool {
        if self.turn != Some(turn) {
            // A command that was left running can end in a later turn.
            if event == Event::PostToolUse && self.turn.is_some() {
                return true;
            }
            *self = Self { turn: Some(turn), ..Self::default() };
        }
        match event {
            Event::PreToolUse => {
                self.calls.drain(..self.calls.len().saturating_sub(MAX_CALLS));
                self.calls.push((call, tool));
            }
            Event::PermissionRequest => {
                let asking = self.calls.iter().rposition(|(_, own)| *own == tool);
                let call = asking.and_then(|place| self.calls.remove(place).0);
                self.requests.drain(..self.requests.len().saturating_sub(MAX_CALLS));
                self.requests.push(Request { at, tool, call });
            }
            Event::PostToolUse => {
                self.calls.retain(|(own, _)| *own != call);
                self.requests.retain(|request| match request.call {
                    Some(_) => request.call != call,
                    None => request.tool != tool,
                });
            }
            Event::Stop | Event::SubagentStop | Event::Interrupt => self.requests.clear(),
            Event::UserPromptSubmit | Event::Other => {}
        }
        true
    }
}

pub(in crate::agents) struct Reports {
    folder: PathBuf,
    last_report: Option<Vec<u8>>,
    threads: BTreeMap<SessionId, (Stamp, Tail<Reported>)>,
    pub reported_at: Option<Timestamp>,
}

impl Reports {
    pub fn new(data_dir: &Path) -> Self {
        let (folder, threads) = (folder(data_dir), BTreeMap::new());
        Self { folder, last_report: None, threads, reported_at: None }
    }

    /// Returns the threads whose reports changed.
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
            let (mut read_as, mut tail) = before.remove(&id).unwrap_or_default();
            if read_as != stamp && tail.advance(&path, &mut Vec::new(), &|| false).is_ok() {
                read_as = stamp;
                changed.push(id.clone());
            }
            self.threads.insert(id, (read_as, tail));
        }
        changed.extend(before.into_keys());
        changed
    }

    /// The requests for approval that the hook has seen no end of. None if it has not reported
    /// this turn.
    pub fn requests(&self, thread: &SessionId, turn: u64) -> Option<&[Request]> {
        let reported = &self.threads.get(thread)?.1.state;
        (reported.turn == Some(turn)).then_some(&reported.requests)
    }
}
