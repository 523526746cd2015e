//! Reads Claude Code's sessions. A small live file for each process says what that process is
//! doing now, and the JSONL transcripts say everything else.

mod commands;
mod decoder;
mod files;
mod live;
mod record;
mod session;
mod titles;
mod usage_dedup;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use jiff::Timestamp;

use super::reader::Agent;
use super::session_index::Assembled;
use super::source::OtherChanges;
use super::source::log_files::{Decoded, FileReplay, LogFiles, Unsaved};
use super::{AgentGlyph, AgentSpec, Reader, Reading};
use crate::model::SessionId;
use files::{Role, SessionFiles, SideFiles};
use live::LiveFiles;
use session::SessionParts;
use titles::Titles;
use usage_dedup::UsageDedup;

pub(super) use decoder::TranscriptDecoder;

pub(super) static SPEC: AgentSpec = AgentSpec {
    name: "Claude",
    product_name: "Claude Code",
    glyph: AgentGlyph::Asterisk,
    home_variable: "CLAUDE_CONFIG_DIR",
    home_in_variable: None,
    default_home: ".claude",
    sessions_folder: "projects",
    watched_folders: &["projects", "sessions"],
    rule_paths: &["CLAUDE.md", "CLAUDE.local.md", ".claude/"],
    resume_command: "claude --resume ",
    short_id: |id| &id[..id.len().min(8)],
    log_proves_state: false,
    logs_pending_requests: false,
    logs_usage_limits: false,
    hook: None,
    open_reader: |_, cache| Reader::of(Claude::new(), cache),
    open_replay: FileReplay::<TranscriptDecoder>::open,
};

/// What has been read from one transcript.
type Transcript = Decoded<TranscriptDecoder>;
type Transcripts = LogFiles<TranscriptDecoder>;

/// What is kept about Claude Code's files from one scan to the next, besides the transcripts.
struct Claude {
    live: LiveFiles,
    files: SessionFiles,
    dedup: UsageDedup,
    titles: Titles,
    side_files: SideFiles,
    /// The sessions that must be assembled again.
    outdated: BTreeSet<SessionId>,
}

impl Claude {
    fn new() -> Self {
        Self {
            live: LiveFiles::new(),
            files: SessionFiles::default(),
            dedup: UsageDedup::default(),
            titles: Titles::default(),
            side_files: SideFiles::default(),
            outdated: BTreeSet::new(),
        }
    }

    /// Assigns each changed log to its session, and marks the sessions that this outdates.
    fn note_changed_logs(&mut self, logs: &mut Transcripts) {
        let changed = logs.take_changed();
        let mut counted = Vec::new();
        for path in &changed {
            let log = logs.get(path);
            self.outdated.extend(self.files.assign(path, log));
            counted.push((path, log.filter(|_| self.files.owner(path).is_some())));
        }
        for other in self.dedup.update(counted.into_iter()) {
            self.outdated.extend(self.files.owner(&other).cloned());
        }
    }

    /// Records in a session's cached transcript which processes have had the session open. After a
    /// `/clear` the live file names only the new session, so this record is what links the two.
    fn remember_processes(&self, id: &SessionId, logs: &mut Transcripts) {
        for process in self.live.processes_of(id) {
            for path in self.files.of(id, Role::Own) {
                if logs.decoded(path).is_some_and(|own| !own.decoder.knows_process(process)) {
                    logs.amend(path, Unsaved::Progress, |decoder| decoder.add_process(process));
                }
            }
        }
    }

    fn session(
        &mut self,
        id: &SessionId,
        logs: &mut Transcripts,
        now: Timestamp,
    ) -> Option<Assembled> {
        self.remember_processes(id, logs);
        let mut side_files = self.side_files.begin(id);
        let own = self.files.of(id, Role::Own);
        let title = self.titles.choose(id, own, logs, &mut side_files, now);
        let parts = SessionParts::gather(id, &self.files, logs, &self.live);
        parts.assemble(title, &self.dedup, &mut side_files, now)
    }
}

impl Agent for Claude {
    type Source = Transcripts;

    fn probe(&mut self, roots: &[PathBuf]) -> bool {
        let outdated = self.live.refresh(roots);
        let lacks_log = |id| self.files.of(id, Role::Own).next().is_none();
        let expects_new_log = outdated.sessions.iter().any(lacks_log);
        self.outdated.extend(outdated.sessions);
        if outdated.is_everything {
            self.outdated.extend(self.files.sessions().cloned());
        }
        let open = self.live.open_sessions();
        self.outdated.extend(open.filter(|id| self.side_files.has_changed(id)).cloned());
        self.outdated.extend(self.titles.waiting().cloned());
        expects_new_log
    }

    fn note_other_changes(&mut self, changes: &OtherChanges) {
        self.outdated
            .extend(changes.paths.iter().filter_map(|path| files::owner_of_side_file(path)));
        if changes.was_thorough {
            self.outdated.extend(self.side_files.changed().cloned());
        }
    }

    fn is_live(&self, log: &Path) -> bool {
        let owner = files::named_owner(log);
        self.live.open_sessions().any(|id| Some(id.key()) == owner)
    }

    fn assemble(
        &mut self,
        logs: &mut Transcripts,
        now: Timestamp,
    ) -> Vec<(SessionId, Option<Assembled>)> {
        self.note_changed_logs(logs);
        let mut sessions = Vec::with_capacity(self.outdated.len());
        for id in std::mem::take(&mut self.outdated) {
            let session = self.session(&id, logs, now);
            sessions.push((id, session));
        }
        self.titles.has_read_history |= logs.is_up_to_date();
        sessions
    }

    fn describe(&self, logs: &Transcripts, reading: &mut Reading) {
        self.live.describe(reading);
        let logs_its_folder = |id| {
            let mut own = self.files.of(id, Role::Own).filter_map(|path| logs.decoded(path));
            own.any(|transcript| transcript.summary.cwd.is_some())
        };
        reading.is_incomplete |= (self.live.files())
            .any(|file| file.is_open() && file.cwd.is_none() && !logs_its_folder(&file.session));
    }
}
