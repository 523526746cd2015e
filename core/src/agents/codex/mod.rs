//! Reads Codex's sessions. Codex calls a conversation a thread, and its JSONL log a rollout. The
//! rollout marks each turn, and a lock file shows whether a process has the thread loaded.
//!
//! Codex's SQLite files and `history.jsonl` are never opened.

mod calls;
mod commands;
mod decoder;
mod forks;
mod hook;
mod locks;
mod processes;
mod record;
mod script;
mod session;
mod threads;
mod titles;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use jiff::Timestamp;

use super::reader::Agent;
use super::reducer::Limits;
use super::session_index::Assembled;
use super::source::files::name_of;
use super::source::log_files::{Decoded, FileReplay, LogFiles};
use super::{AgentGlyph, AgentSpec, Provider, Reader, Reading};
use crate::model::SessionId;
use hook::HookReports;
use locks::WriterLocks;
use processes::CodexProcesses;
use threads::{ThreadGroups, Threads};
use titles::Titles;

pub(super) use decoder::RolloutDecoder;

pub(super) static SPEC: AgentSpec = AgentSpec {
    name: "Codex",
    product_name: "Codex",
    glyph: AgentGlyph::Terminal,
    home_variable: "CODEX_HOME",
    home_in_variable: None,
    default_home: ".codex",
    sessions_folder: "sessions",
    watched_folders: &["sessions", "archived_sessions", "thread-writer-locks"],
    rule_paths: &["AGENTS.override.md", ".codex/"],
    resume_command: "codex resume ",
    // An id starts with a time, so its end tells sessions apart best.
    short_id: |id| &id[id.len().saturating_sub(8)..],
    log_proves_state: true,
    logs_pending_requests: true,
    logs_usage_limits: true,
    hook: Some(hook::SPEC),
    open_reader: |data_dir, cache| Reader::of(Codex::new(data_dir), cache),
    open_replay: FileReplay::<RolloutDecoder>::open,
};

/// What has been read from one rollout, which is Codex's log of a thread.
type Rollout = Decoded<RolloutDecoder>;
type Rollouts = LogFiles<RolloutDecoder>;

/// What is kept about Codex's files from one scan to the next, besides the rollouts.
struct Codex {
    locks: WriterLocks,
    processes: CodexProcesses,
    titles: Titles,
    threads: Threads,
    groups: ThreadGroups,
    reports: HookReports,
    /// The newest reading of each usage limit in any rollout.
    limits: Limits,
    /// The threads whose files, lock, name or hook reports changed since their sessions were last
    /// built.
    outdated: BTreeSet<SessionId>,
}

impl Codex {
    fn new(data_dir: &Path) -> Self {
        Self {
            locks: WriterLocks::new(data_dir),
            processes: CodexProcesses::new(),
            titles: Titles::default(),
            threads: Threads::default(),
            groups: ThreadGroups::default(),
            reports: HookReports::new(data_dir),
            limits: Limits::default(),
            outdated: BTreeSet::new(),
        }
    }
}

impl Agent for Codex {
    type Source = Rollouts;

    fn probe(&mut self, roots: &[PathBuf]) -> bool {
        let (locks, names) = (self.locks.refresh(roots), self.titles.refresh(roots));
        let expects_new_log =
            locks.sessions.iter().any(|id| self.threads.files(id).next().is_none());
        for outdated in [locks, names] {
            self.outdated.extend(outdated.sessions);
            if outdated.is_everything {
                self.outdated.extend(self.threads.ids().cloned());
            }
        }
        self.outdated.extend(self.reports.refresh());
        expects_new_log
    }

    fn is_live(&self, log: &Path) -> bool {
        self.locks.maybe_held().any(|thread| name_of(log).contains(thread.key()))
    }

    fn assemble(
        &mut self,
        logs: &mut Rollouts,
        now: Timestamp,
    ) -> Vec<(SessionId, Option<Assembled>)> {
        for path in logs.take_changed() {
            let log = logs.get(&path);
            self.outdated.extend(self.threads.assign(&path, log));
            if let Some(rollout) = log.and_then(|log| log.decoded()) {
                self.limits.merge(&rollout.summary.limits, now);
            }
        }
        let loaded =
            self.locks.held().map(|(id, since)| (id.clone(), self.loaded_thread(id, since, logs)));
        self.outdated.extend(self.processes.refresh(&loaded.collect()));
        for id in &self.outdated {
            self.groups.link(id, self.threads.get(id, logs).as_ref());
        }
        // A thread's family, its copied turns and its inherited name all depend on its ancestors.
        let outdated = self.groups.with_descendants(std::mem::take(&mut self.outdated));
        let mut heads = BTreeSet::new();
        for id in &outdated {
            self.titles.check_name(id, &self.threads, logs);
            self.locks.update_history(id, &self.threads, logs, now);
            heads.extend(self.groups.regroup(id, &self.threads, logs, &self.locks));
        }
        heads.into_iter().map(|id| (id.clone(), self.session(&id, logs, now))).collect()
    }

    fn describe(&self, logs: &Rollouts, reading: &mut Reading) {
        self.locks.describe(reading);
        reading.limits = self.limits.sorted(Provider::Codex);
        // The time is rounded to the minute, or else every report would make the window redraw.
        reading.hook_reported_at = self
            .reports
            .reported_at
            .and_then(|at| Timestamp::from_second(at.as_second() / 60 * 60).ok());
        let has_unknown_folder = |id| {
            let mut files = self.threads.files(id).filter_map(|path| logs.get(path));
            let current = self.threads.get(id, logs).map(|thread| thread.current().1);
            current.is_none_or(|rollout| rollout.summary.cwd.is_none())
                && files.any(|log| log.stamp.length > 0)
        };
        reading.is_incomplete |= self.locks.maybe_held().any(has_unknown_folder);
    }
}
