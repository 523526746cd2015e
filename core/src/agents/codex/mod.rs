//! Codex: turn events in rollouts, and a writer lock for each loaded thread.
//! Its SQLite files and `history.jsonl` are never opened.

mod assemble;
mod calls;
mod copied;
mod events;
mod families;
mod hook;
mod limits;
mod locks;
mod record;
mod remembered;
mod rollout;
mod script;
mod threads;
mod titles;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use jiff::Timestamp;

use super::Reading;
use super::adapter::{Adapter, Probed};
use super::listing::{Layout, name_of};
use super::logs::Logs;
use super::roster::Assembled;
use super::table::{AgentGlyph, AgentSpec};
use crate::model::SessionId;
use families::Families;
use hook::Reports;
use limits::Limits;
use locks::WriterLocks;
use threads::Threads;
use titles::Titles;

pub(super) use rollout::Rollout;

pub(super) static SPEC: AgentSpec = AgentSpec {
    name: "Codex",
    product_name: "Codex",
    glyph: AgentGlyph::Terminal,
    home_variable: "CODEX_HOME",
    default_home: ".codex",
    sessions_folder: "sessions",
    watched_folders: &["sessions", "archived_sessions", "thread-writer-locks"],
    resume_command: "codex resume",
    log_proves_state: true,
    logs_pending_requests: true,
    logs_usage_limits: true,
    hook: Some(hook::SPEC),
    // An id starts with a time.
    short_id: |id| &id[id.len().saturating_sub(8)..],
};

pub(super) struct Codex {
    locks: WriterLocks,
    titles: Titles,
    threads: Threads,
    families: Families,
    reports: Reports,
    limits: Limits,
    /// Threads whose files, lock, name or reports changed.
    outdated: BTreeSet<SessionId>,
}

impl Codex {
    pub fn new(data_dir: &Path) -> Self {
        Self {
            locks: WriterLocks::new(data_dir),
            titles: Titles::default(),
            threads: Threads::default(),
            families: Families::default(),
            reports: Reports::new(data_dir),
            limits: Limits::default(),
            outdated: BTreeSet::new(),
        }
    }
}

impl Adapter for Codex {
    type Log = Rollout;

    const LAYOUT: Layout = threads::LAYOUT;

    fn probe(&mut self, roots: &[PathBuf]) -> Probed {
        let (locks, names) = (self.locks.refresh(roots), self.titles.refresh(roots));
        let expects_new_log =
            locks.sessions.iter().any(|id| self.threads.files(id).next().is_none());
        for changes in [locks, names] {
            self.outdated.extend(changes.sessions);
            if changes.touches_everything {
                self.outdated.extend(self.threads.ids().cloned());
            }
        }
        self.outdated.extend(self.reports.refresh());
        Probed { expects_new_log }
    }

    fn is_live(&self, log: &Path) -> bool {
        self.locks.maybe_held().any(|thread| name_of(log).contains(thread.key()))
    }

    fn assemble(
        &mut self,
        logs: &mut Logs<Rollout>,
        now: Timestamp,
    ) -> Vec<(SessionId, Option<Assembled>)> {
        for path in logs.take_changed() {
            self.outdated.extend(self.threads.refile(&path, logs.get(&path)));
            if let Some(rollout) = logs.get(&path).and_then(|log| log.summary()) {
                self.limits.include(&rollout.limits, now);
            }
        }
        for id in &self.outdated {
            self.families.link(id, self.threads.get(id, logs).as_ref());
        }
        // A thread's family, copied turns and inherited name all depend on its ancestors.
        let outdated = self.families.with_descendants(std::mem::take(&mut self.outdated));
        let mut heads = BTreeSet::new();
        for id in &outdated {
            self.titles.vet(id, &self.threads, logs);
            self.locks.remember(id, &self.threads, logs, now);
            heads.extend(self.families.regroup(id, &self.threads, logs, &self.locks));
        }
        heads.into_iter().map(|id| (id.clone(), self.session(&id, logs, now))).collect()
    }

    fn describe(&self, logs: &Logs<Rollout>, reading: &mut Reading) {
        self.locks.describe(reading);
        reading.limits = self.limits.sorted();
        // To the minute, or every report would be news to the window.
        reading.hook_reported_at = self
            .reports
            .reported_at
            .and_then(|at| Timestamp::from_second(at.as_second() / 60 * 60).ok());
        let hides_its_folder = |id| {
            let mut files = self.threads.files(id).filter_map(|path| logs.get(path));
            let current = self.threads.get(id, logs).map(|thread| thread.current().1);
            current.is_none_or(|rollout| rollout.cwd.is_none())
                && files.any(|log| log.stamp.length > 0)
        };
        reading.is_incomplete |= self.locks.maybe_held().any(hides_its_folder);
    }
}
