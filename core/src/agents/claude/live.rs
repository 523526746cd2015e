//! Reads Claude Code's live files, `sessions/<pid>.json`. Each running process keeps one that says
//! what it is doing, and a killed process leaves its file behind.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use jiff::Timestamp;
use xxhash_rust::xxh3::xxh3_64;

use crate::agents::liveness::processes::{Identity, ProcessProbe};
use crate::agents::reader::{Outdated, differing};
use crate::agents::source::files::{Listing, name_of, read_small};
use crate::agents::source::json::{Json, Text};
use crate::agents::{Reading, Report, Version, label};
use crate::model::{Provider, SessionId};

/// The first version whose live file tells a question from a request for permission. Some earlier
/// releases call both a permission prompt.
const DISTINCT_QUESTIONS: Version = Version(2, 1, 220);

/// The content of one live file, in which a Claude Code process says what it is doing.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct LiveFile {
    pub session: SessionId,
    pub cwd: Option<String>,
    pub version: Option<Version>,
    pub report: Option<Report>,
    pub reported_at: Option<Timestamp>,
    pub process: Identity,
    pub tmux: Option<String>,
    /// Whether the process that wrote the file is running, or none if that cannot be checked.
    pub is_alive: Option<bool>,
}

impl LiveFile {
    /// Whether the process that wrote the file is running, or may be because it cannot be checked.
    pub fn is_open(&self) -> bool {
        self.is_alive != Some(false)
    }
}

/// The live files that one scan found.
#[derive(Default)]
struct Listed {
    files: BTreeMap<PathBuf, LiveFile>,
    /// The agent's folders in which every live file was understood. Only there does the lack of a
    /// live file show that a session is closed.
    complete_roots: BTreeSet<PathBuf>,
    has_unread_file: bool,
    errors: Vec<String>,
}

/// The live files of all Claude Code processes, as the last scan found them.
pub(super) struct LiveFiles {
    listed: Listed,
    probe: ProcessProbe,
}

impl LiveFiles {
    pub fn new() -> Self {
        Self { listed: Listed::default(), probe: ProcessProbe::tested() }
    }

    pub fn files(&self) -> impl Iterator<Item = &LiveFile> {
        self.listed.files.values()
    }

    pub fn open_sessions(&self) -> impl Iterator<Item = &SessionId> {
        self.files().filter(|file| file.is_open()).map(|file| &file.session)
    }

    /// Lists a digest of each process whose live file names the session. A process keeps the same
    /// file for its whole life, so the digest is made from the name of the file and the start time.
    pub fn processes_of<'a>(&'a self, id: &'a SessionId) -> impl Iterator<Item = u64> {
        let files = self.listed.files.iter().filter(move |(_, file)| file.session == *id);
        files.filter_map(|(path, file)| {
            let started_at = file.process.started_at?.as_millisecond();
            Some(xxh3_64(format!("{} {started_at}", name_of(path)).as_bytes()))
        })
    }

    /// Whether the log lies in a folder whose live files were all read.
    pub fn covers(&self, log: &Path) -> bool {
        self.listed.complete_roots.iter().any(|root| log.starts_with(root))
    }

    pub fn refresh(&mut self, roots: &[PathBuf]) -> Outdated {
        let mut listed = Listed::default();
        // Each file that could not be read, with its root.
        let mut unread = Vec::new();
        for root in roots {
            let folder = root.join("sessions");
            let listing = Listing::of_folder(&folder, |name| pid_in(name).is_some());
            if listing.unreadable.is_empty() && folder.is_dir() {
                listed.complete_roots.insert(root.clone());
            }
            listed.errors.extend(listing.errors());
            for (path, _) in listing.files {
                match self.read(&path) {
                    Some(file) => _ = listed.files.insert(path, file),
                    None => unread.push((pid_in(name_of(&path)).unwrap_or_default(), path, root)),
                }
            }
        }

        let pids = listed.files.values().map(|file| file.process.pid);
        let pids: Vec<_> = pids.chain(unread.iter().map(|(pid, ..)| *pid)).collect();
        let processes = self.probe.look_at(&pids);
        for file in listed.files.values_mut() {
            file.is_alive = processes.is_alive(&file.process);
        }
        for (pid, path, root) in unread {
            let has_ended =
                processes.is_alive(&Identity { pid, ..Default::default() }) == Some(false);
            if path.exists() && !has_ended {
                listed.has_unread_file = true;
                listed.complete_roots.remove(root);
            }
        }
        let before = std::mem::replace(&mut self.listed, listed);
        let files = differing(&before.files, &self.listed.files);
        Outdated {
            sessions: files.map(|(_, file)| file.session.clone()).collect(),
            is_everything: before.complete_roots != self.listed.complete_roots,
        }
    }

    pub fn describe(&self, reading: &mut Reading) {
        reading.errors.extend(self.listed.errors.iter().cloned());
        reading.is_incomplete |= self.listed.has_unread_file || !self.listed.errors.is_empty();
        reading.health.probe_error = self.probe.error.clone();
        reading.health.unrecognised_states =
            self.files().filter(|file| file.report == Some(Report::Unrecognised)).count();
    }

    /// Reads one live file. Claude Code rewrites the file in place, so a read can find it empty,
    /// and the value from the last scan is then returned.
    fn read(&self, path: &Path) -> Option<LiveFile> {
        let attempt = || parse(&read_small(path).ok()?, pid_in(name_of(path))?);
        attempt()
            .or_else(|| self.listed.files.get(path).filter(|_| path.exists()).cloned())
            .or_else(attempt)
    }
}

/// The process id in a file's name. Only `<digits>.json` has one, so key files are never opened.
fn pid_in(name: &str) -> Option<u32> {
    name.strip_suffix(".json")?.parse().ok()
}

fn parse(bytes: &[u8], pid: u32) -> Option<LiveFile> {
    let [mut session, mut cwd, mut version_text, mut status, mut waiting_for, mut tmux] =
        [Text::default(); 6];
    let (mut status_at, mut updated_at) = (None, None);
    let mut process = Identity { pid, ..Default::default() };
    Json::record(bytes, |json, key| match key {
        b"sessionId" => session = json.text(),
        b"cwd" => cwd = json.text(),
        b"version" => version_text = json.text(),
        b"status" => status = json.text(),
        b"waitingFor" => waiting_for = json.text(),
        b"statusUpdatedAt" => status_at = json.time(),
        b"updatedAt" => updated_at = json.time(),
        b"pid" => process.pid = json.number().and_then(|own| own.try_into().ok()).unwrap_or(pid),
        b"startedAt" => process.started_at = json.time(),
        b"tmux" => tmux = json.text(),
        b"procStart" => process.start_mark = json.text().decode(),
        b"pidDomain" => process.domain = json.text().decode(),
        _ => {}
    })?;
    let version = version_text.plain().and_then(Version::parse);
    Some(LiveFile {
        session: SessionId::new(Provider::Claude, session.plain()?)?,
        cwd: cwd.decode().filter(|cwd| !cwd.is_empty()),
        version,
        report: status.is_present().then(|| report(status.raw(), waiting_for.raw(), version)),
        reported_at: status_at.or(updated_at).or(process.started_at),
        process,
        tmux: tmux.decode().as_deref().and_then(label),
        is_alive: None,
    })
}

fn report(status: &[u8], waiting_for: &[u8], version: Option<Version>) -> Report {
    match (status, waiting_for) {
        (b"busy", _) => Report::Busy,
        (b"idle", _) => Report::Idle,
        (b"shell", _) => Report::Shell,
        (b"waiting", b"permission prompt")
            if version.is_some_and(|own| own < DISTINCT_QUESTIONS) =>
        {
            Report::ApprovalOrQuestion
        }
        (b"waiting", b"input needed" | b"approve AskUserQuestion") => Report::Question,
        (b"waiting", b"dialog open") => Report::Dialog,
        (b"waiting", what) if what == b"permission prompt" || what.starts_with(b"approve ") => {
            Report::Approval
        }
        (b"waiting", _) => Report::OtherWait,
        _ => Report::Unrecognised,
    }
}
