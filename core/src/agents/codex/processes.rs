//! Tells from Codex's running processes two things that none of its files do: that an approved
//! command is running, and that the user has left a thread which the daemon still has loaded.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use jiff::Timestamp;

use crate::agents::liveness::running::{AgentProcesses, RunningProcess};
use crate::model::SessionId;

/// What is known of a thread whose lock is held.
#[derive(Clone, PartialEq, Eq)]
pub(super) struct LoadedThread {
    /// The thread's working folder, which is unknown until its first prompt.
    pub cwd: Option<PathBuf>,
    /// Whether the thread was started in a terminal, as opposed to an editor or a script.
    pub is_in_terminal: bool,
    /// When the thread was last loaded or written to.
    pub used_at: Option<Timestamp>,
    pub is_working: bool,
    /// When the thread asked for an approval that its files still show as pending.
    pub asked_at: Option<Timestamp>,
}

/// Infers from Codex's running processes which loaded threads the user has left, and which have had
/// a command approved.
pub(super) struct CodexProcesses {
    processes: AgentProcesses,
    /// The Codex processes that run its terminal interface, as opposed to the daemon and its
    /// helpers.
    terminals: Vec<RunningProcess>,
    /// The threads for which a Codex terminal was seen running in the thread's folder. The terminal
    /// of any other thread may be running in another folder.
    seen_with_terminal: BTreeSet<SessionId>,
    known: BTreeSet<SessionId>,
    /// The threads that were quit, or replaced with `/new`.
    pub left: BTreeSet<SessionId>,
    /// The threads whose request for approval was followed by a new process in their folder.
    pub approved: BTreeSet<SessionId>,
}

impl CodexProcesses {
    pub fn new() -> Self {
        Self {
            processes: AgentProcesses::new(|process| process.name == "codex"),
            terminals: Vec::new(),
            seen_with_terminal: BTreeSet::new(),
            known: BTreeSet::new(),
            left: BTreeSet::new(),
            approved: BTreeSet::new(),
        }
    }

    /// Works out which loaded threads the user has left, and which have had a command approved.
    /// Returns the threads for which either answer changed.
    pub fn refresh(&mut self, loaded: &BTreeMap<SessionId, LoadedThread>) -> Vec<SessionId> {
        self.seen_with_terminal.retain(|id| loaded.contains_key(id));
        let has_new_thread = loaded.keys().any(|id| !self.known.contains(id));
        self.known = loaded.keys().cloned().collect();
        let has_changed = if has_new_thread {
            self.processes.list()
        } else {
            let is_asking = loaded.values().any(|thread| thread.asked_at.is_some());
            is_asking && self.processes.poll()
                || !loaded.is_empty() && self.processes.notice_exits()
        };
        if has_changed {
            let all = self.processes.own().unwrap_or_default().iter();
            let is_helper =
                |argument: &str| argument == "app-server" || argument.starts_with("--codex-run-as");
            self.terminals = all.filter(|it| !it.has_argument(is_helper)).cloned().collect();
        }
        let (mut left, mut approved) = (BTreeSet::new(), BTreeSet::new());
        for (id, thread) in loaded {
            let others = || loaded.iter().filter(|(other, _)| *other != id).map(|(_, other)| other);
            left.extend(self.was_left(id, thread, others()).then(|| id.clone()));
            approved.extend(self.was_approved(thread, others()).then(|| id.clone()));
        }
        let changed = left
            .symmetric_difference(&self.left)
            .chain(approved.symmetric_difference(&self.approved));
        let changed = changed.cloned().collect();
        (self.left, self.approved) = (left, approved);
        changed
    }

    fn was_left<'a>(
        &mut self,
        id: &SessionId,
        thread: &LoadedThread,
        mut others: impl Iterator<Item = &'a LoadedThread>,
    ) -> bool {
        let Some(cwd) = thread.cwd.as_ref().filter(|_| thread.is_in_terminal) else { return false };
        let terminals = self.terminals.iter().filter(|it| it.is_in(cwd)).count();
        if terminals > 0 {
            self.seen_with_terminal.insert(id.clone());
        }
        let replaces = |other: &LoadedThread| {
            let is_here = match &other.cwd {
                Some(own) => own == cwd && other.is_in_terminal,
                None => self.terminals.len() == 1,
            };
            is_here && other.used_at > thread.used_at
        };
        // The daemon goes on with a turn when its terminal is gone.
        !thread.is_working
            && match terminals {
                0 => self.seen_with_terminal.contains(id) && self.processes.own().is_some(),
                1 => others.any(replaces),
                _ => false,
            }
    }

    fn was_approved<'a>(
        &self,
        thread: &LoadedThread,
        mut others: impl Iterator<Item = &'a LoadedThread>,
    ) -> bool {
        let Some((asked_at, cwd)) = thread.asked_at.zip(thread.cwd.as_ref()) else { return false };
        let is_command = |it: &RunningProcess| it.started_at > asked_at && it.is_under(cwd);
        // A command could be that of another thread which is at work in the same folder.
        let may_have_run = |other: &LoadedThread| {
            other.is_working
                && other
                    .cwd
                    .as_ref()
                    .is_some_and(|own| own.starts_with(cwd) || cwd.starts_with(own))
        };
        self.processes.started().iter().any(is_command) && !others.any(may_have_run)
    }
}
