//! Claude Code: live files say what a process is doing, transcripts say the rest.

mod assemble;
mod calls;
mod files;
mod ledger;
mod live;
mod messages;
mod plan;
mod record;
mod side_files;
mod titles;
mod transcript;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use jiff::Timestamp;

use super::Reading;
use super::adapter::{Adapter, Probed};
use super::listing::Layout;
use super::logs::{Logs, Unsaved};
use super::roster::Assembled;
use super::table::{AgentGlyph, AgentSpec};
use crate::model::SessionId;
use assemble::Parts;
use files::{Files, Role};
use ledger::Ledger;
use live::LiveFiles;
use side_files::SideFiles;
use titles::Titles;

pub(super) use transcript::Transcript;

pub(super) static SPEC: AgentSpec = AgentSpec {
    name: "Claude",
    product_name: "Claude Code",
    glyph: AgentGlyph::Asterisk,
    home_variable: "CLAUDE_CONFIG_DIR",
    default_home: ".claude",
    sessions_folder: "projects",
    watched_folders: &["projects", "sessions"],
    resume_command: "claude --resume",
    log_proves_state: false,
    logs_pending_requests: false,
    logs_usage_limits: false,
    hook: None,
    short_id: |id| &id[..id.len().min(8)],
};

pub(super) struct Claude {
    live: LiveFiles,
    files: Files,
    ledger: Ledger,
    titles: Titles,
    side_files: SideFiles,
    outdated: BTreeSet<SessionId>,
}

impl Claude {
    pub fn new() -> Self {
        Self {
            live: LiveFiles::new(),
            files: Files::default(),
            ledger: Ledger::default(),
            titles: Titles::default(),
            side_files: SideFiles::default(),
            outdated: BTreeSet::new(),
        }
    }

    fn file_changed_logs(&mut self, logs: &mut Logs<Transcript>) {
        for path in logs.take_changed() {
            let log = logs.get(&path);
            self.outdated.extend(self.files.refile(&path, log));
            let counted = log.filter(|_| self.files.owner(&path).is_some());
            for other in self.ledger.update(&path, counted) {
                self.outdated.extend(self.files.owner(&other).cloned());
            }
        }
    }

    /// After a `/clear` the live file names only the new session, so the old one must remember.
    fn remember_processes(&self, id: &SessionId, logs: &mut Logs<Transcript>) {
        for process in self.live.processes_of(id) {
            for path in self.files.of(id, Role::Own) {
                let transcript = logs.get(path).and_then(|log| log.summary());
                if transcript.is_some_and(|transcript| !transcript.knows_process(process)) {
                    logs.amend(path, Unsaved::Progress, |own| own.add_process(process));
                }
            }
        }
    }

    fn session(
        &mut self,
        id: &SessionId,
        logs: &mut Logs<Transcript>,
        now: Timestamp,
    ) -> Option<Assembled> {
        self.remember_processes(id, logs);
        let mut side_files = self.side_files.begin(id);
        let own = self.files.of(id, Role::Own);
        let title = self.titles.settle(id, own, logs, &mut side_files, now);
        let parts = Parts::gather(id, &self.files, logs, &self.live);
        parts.assemble(title, &self.ledger, &mut side_files, now)
    }
}

impl Adapter for Claude {
    type Log = Transcript;

    const LAYOUT: Layout = files::LAYOUT;

    fn probe(&mut self, roots: &[PathBuf]) -> Probed {
        let changes = self.live.refresh(roots);
        let lacks_log = |id| self.files.of(id, Role::Own).next().is_none();
        let expects_new_log = changes.sessions.iter().any(lacks_log);
        self.outdated.extend(changes.sessions);
        if changes.touches_everything {
            self.outdated.extend(self.files.sessions().cloned());
        }
        let open = self.live.open_sessions();
        self.outdated.extend(open.filter(|id| self.side_files.has_changed(id)).cloned());
        self.outdated.extend(self.titles.waiting().cloned());
        Probed { expects_new_log }
    }

    fn notice(&mut self, path: &Path) {
        self.outdated.extend(files::owner_of_side_file(path));
    }

    fn poll_everything(&mut self) {
        self.outdated.extend(self.side_files.changed().cloned());
    }

    fn is_live(&self, log: &Path) -> bool {
        let owner = files::named_owner(log);
        self.live.open_sessions().any(|id| Some(id.key()) == owner)
    }

    fn assemble(
        &mut self,
        logs: &mut Logs<Transcript>,
        now: Timestamp,
    ) -> Vec<(SessionId, Option<Assembled>)> {
        self.file_changed_logs(logs);
        let mut sessions = Vec::new();
        for id in std::mem::take(&mut self.outdated) {
            let session = self.session(&id, logs, now);
            sessions.push((id, session));
        }
        self.titles.has_read_history |= logs.progress().is_none();
        sessions
    }

    fn describe(&self, logs: &Logs<Transcript>, reading: &mut Reading) {
        self.live.describe(reading);
        let logs_its_folder = |id| {
            let mut own = self.files.of(id, Role::Own).filter_map(|path| logs.get(path)?.summary());
            own.any(|transcript| transcript.cwd.is_some())
        };
        reading.is_incomplete |= (self.live.files())
            .any(|file| file.is_open() && file.cwd.is_none() && !logs_its_folder(&file.session));
    }
}
