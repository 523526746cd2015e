//! Claude Code: live files say what a process is doing, transcripts say the rest.

mod assemble;
mod live;
mod record;
mod transcript;

use std::path::{Path, PathBuf};

use jiff::Timestamp;

use super::Evidence;
use super::listing::{Listing, name_of};
use super::logs::Logs;
use super::reader::{Adapter, Reading};
use super::ways::Ways;
use live::LiveFiles;
pub(super) use transcript::Transcript;

pub(super) const WAYS: Ways = Ways {
    name: "Claude",
    product_name: "Claude Code",
    home_variable: "CLAUDE_CONFIG_DIR",
    home_folder_name: ".claude",
    sessions_folder_name: "projects",
    watched_folders: &["projects", "sessions"],
    resume_command: "claude --resume",
    logs_its_own_state: false,
    short_id: |id| &id[..id.len().min(8)],
};

pub(super) struct Claude {
    live: LiveFiles,
}

impl Claude {
    pub fn new() -> Self {
        Self { live: LiveFiles::new() }
    }
}

impl Adapter for Claude {
    type Log = Transcript;

    fn list(root: &Path, listing: &mut Listing) {
        for project in listing.add(&root.join("projects"), |_| false) {
            for session in listing.add(&project, |name| name.ends_with(".jsonl")) {
                listing.add(&session.join("subagents"), |name| {
                    name.starts_with("agent-") && name.ends_with(".jsonl")
                });
            }
        }
    }

    fn probe(&mut self, roots: &[PathBuf]) -> bool {
        self.live.refresh(roots)
    }

    fn is_live(&self, log: &Path) -> bool {
        self.live
            .files()
            .any(|file| Some(file.session.key()) == name_of(log).strip_suffix(".jsonl"))
    }

    fn assemble(
        &mut self,
        logs: &mut Logs<Transcript>,
        now: Timestamp,
    ) -> (Vec<Evidence>, Vec<PathBuf>) {
        assemble::sessions(logs, &self.live, now)
    }

    fn describe(&self, reading: &mut Reading) {
        self.live.describe(reading);
    }
}
