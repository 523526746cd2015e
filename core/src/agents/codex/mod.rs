//! Codex: turn events in rollouts, and a writer lock for each loaded thread.
//! Its SQLite files and `history.jsonl` are never opened.

mod assemble;
mod locks;
mod record;
mod rollout;
mod titles;

use std::path::{Path, PathBuf};

use jiff::Timestamp;

use super::Evidence;
use super::listing::{Listing, name_of};
use super::logs::Logs;
use super::reader::{Adapter, Reading};
use super::ways::Ways;
use locks::WriterLocks;
pub(super) use rollout::Rollout;
use titles::Titles;

pub(super) const WAYS: Ways = Ways {
    name: "Codex",
    product_name: "Codex",
    home_variable: "CODEX_HOME",
    home_folder_name: ".codex",
    sessions_folder_name: "sessions",
    watched_folders: &["sessions", "archived_sessions", "thread-writer-locks"],
    resume_command: "codex resume",
    logs_its_own_state: true,
    // An id starts with a time.
    short_id: |id| &id[id.len().saturating_sub(8)..],
};

pub(super) struct Codex {
    locks: WriterLocks,
    titles: Titles,
}

impl Codex {
    pub fn new(data_dir: &Path) -> Self {
        Self { locks: WriterLocks::new(data_dir), titles: Titles::default() }
    }
}

impl Adapter for Codex {
    type Log = Rollout;

    fn list(root: &Path, listing: &mut Listing) {
        let is_rollout = |name: &str| {
            name.starts_with("rollout-")
                && (name.ends_with(".jsonl") || name.ends_with(".jsonl.zst"))
        };
        listing.add(&root.join("archived_sessions"), is_rollout);
        let mut folders = vec![root.join("sessions")];
        for _level in ["sessions", "year", "month", "day"] {
            folders = folders.iter().flat_map(|folder| listing.add(folder, is_rollout)).collect();
        }
    }

    fn probe(&mut self, roots: &[PathBuf]) -> bool {
        self.locks.refresh(roots) | self.titles.refresh(roots)
    }

    fn is_live(&self, log: &Path) -> bool {
        self.locks.held().any(|thread| name_of(log).contains(thread))
    }

    fn assemble(
        &mut self,
        logs: &mut Logs<Rollout>,
        now: Timestamp,
    ) -> (Vec<Evidence>, Vec<PathBuf>) {
        self.titles.vet(logs);
        assemble::sessions(logs, &self.locks, &self.titles, now)
    }

    fn describe(&self, reading: &mut Reading) {
        self.locks.describe(reading);
    }
}
