//! Tells which of Copilot's sessions a process has loaded.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use jiff::Timestamp;

use crate::agents::liveness::locks::Locks;
use crate::agents::liveness::processes::{Identity, ProcessProbe};
use crate::agents::reader::differing;
use crate::agents::source::files::{Listing, Stamp, name_of, read_small, stamp};
use crate::agents::source::json::Unparsed;
use crate::agents::{Process, Provider};
use crate::model::{Presence, SessionId, Source};

/// Tells whether a process has a session loaded, from the session's files `inuse.<pid>.lock` and
/// `inuse.<pid>.hold`. A killed process leaves both behind, so their presence is not enough.
pub(super) struct LockProbe {
    lock_error: Option<String>,
    processes: ProcessProbe,
    /// The system's table of file locks, which is read when a scan first needs it.
    table: Option<Locks>,
}

impl LockProbe {
    pub fn new(lock_error: Option<String>) -> Self {
        Self { lock_error, processes: ProcessProbe::tested(), table: None }
    }

    pub fn error(&self) -> Option<String> {
        self.lock_error.clone().or_else(|| self.processes.error.clone())
    }

    pub fn forget(&mut self) {
        self.table = None;
    }

    /// Returns what became of the process that loaded a session, or none if it has no lock file.
    pub fn process(&mut self, folder: &Path) -> Option<Process> {
        let Listing { files, unreadable } =
            Listing::of_folder(folder, |name| name.starts_with("inuse."));
        if !unreadable.is_empty() {
            return Some(Process::Unknown);
        }
        let has_hold =
            |lock: &Path| files.iter().any(|(path, _)| *path == lock.with_extension("hold"));
        let judged = files.iter().filter_map(|(path, stamp)| {
            let since = stamp.modified.and_then(|at| Timestamp::try_from(at).ok());
            let (is_alive, source) = match name_of(path).split('.').collect::<Vec<_>>()[..] {
                [_, _, "hold"] => (self.is_held(path), Source::WriterLock),
                // An older release takes no lock, so its pid must have started before it wrote the
                // file.
                [_, pid, "lock"] if !has_hold(path) => {
                    let process = Identity {
                        pid: pid.parse().ok()?,
                        started_at: since,
                        ..Identity::default()
                    };
                    (self.processes.look_at(&[process.pid]).is_alive(&process), Source::Process)
                }
                _ => return None,
            };
            Some(match is_alive {
                Some(true) => Process::Alive { since },
                Some(false) => Process::Killed(source),
                None => Process::Unknown,
            })
        });
        judged.max_by_key(|process| {
            (process.presence() == Presence::Alive, *process == Process::Unknown)
        })
    }

    fn is_held(&mut self, path: &Path) -> Option<bool> {
        if self.table.is_none() && self.lock_error.is_none() {
            self.table = Locks::read().ok();
        }
        self.table.as_ref()?.is_held(path).ok()
    }
}

/// When each session was last opened in a terminal, as read from `open-sessions-state.json`.
#[derive(Default)]
pub(super) struct OpenTimes {
    read_as: Vec<(PathBuf, Stamp)>,
    opened_at: BTreeMap<SessionId, Timestamp>,
}

impl OpenTimes {
    pub fn at(&self, session: &SessionId) -> Option<Timestamp> {
        self.opened_at.get(session).copied()
    }

    /// Reads `open-sessions-state.json` in each root again if any of them changed, and returns the
    /// sessions whose entries changed.
    pub fn refresh(&mut self, roots: &[PathBuf]) -> Vec<SessionId> {
        let files = roots.iter().map(|root| root.join("open-sessions-state.json"));
        let files: Vec<_> =
            files.filter_map(|path| stamp(&path).ok().map(|it| (path, it))).collect();
        if files == self.read_as {
            return Vec::new();
        }
        let before = std::mem::take(&mut self.opened_at);
        for bytes in files.iter().filter_map(|(path, _)| read_small(path).ok()) {
            Unparsed::of(&bytes).json().entries(|json, key| {
                let id = key.plain().and_then(|key| SessionId::new(Provider::Copilot, key));
                self.opened_at.extend(id.zip(json.unparsed().get("openedAt").text().time()));
            });
        }
        self.read_as = files;
        differing(&before, &self.opened_at).map(|(id, _)| id.clone()).collect()
    }
}
