//! Reads OpenCode's sessions, which are all in one live SQLite database. Older and newer releases
//! keep different tables there, called the first and the second generation. No row names a process,
//! so liveness is inferred from the processes that have the database open.
//!
//! Only the tables of sessions and messages are queried. Others hold access tokens.

mod calls;
mod decoder;
mod replay;
mod rows;
mod source;

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use jiff::Timestamp;

use super::liveness::locks::Locks;
use super::liveness::running::{AgentProcesses, RunningProcess};
use super::reader::Agent;
use super::reducer::activity_span;
use super::session_index::Assembled;
use super::source::LogPath;
use super::source::files::Listing;
use super::{
    AgentGlyph, AgentSpec, LogId, Process, Provider, Reader, Reading, SessionLog, Subagent, Turn,
    predates,
};
use crate::model::{Details, SessionId, Tokens, ToolKind};
use rows::Generation;
use source::{Databases, Log, Store};

pub(super) static SPEC: AgentSpec = AgentSpec {
    name: "OpenCode",
    product_name: "OpenCode",
    glyph: AgentGlyph::Brackets,
    home_variable: "XDG_DATA_HOME",
    home_in_variable: Some("opencode"),
    default_home: ".local/share/opencode",
    sessions_folder: "opencode.db",
    watched_folders: &[],
    rule_paths: &["opencode.json", "opencode.jsonc", ".opencode/"],
    resume_command: "opencode --session ",
    // An id starts with a time, so its end tells sessions apart best.
    short_id: |id| &id[id.len().saturating_sub(8)..],
    log_proves_state: false,
    logs_pending_requests: true,
    logs_usage_limits: false,
    hook: None,
    open_reader: |_, cache| Reader::of(OpenCode::new(), cache),
    open_replay: replay::RowReplay::open,
};

/// What is kept about OpenCode's processes from one scan to the next.
struct OpenCode {
    processes: AgentProcesses,
    /// The agent's home folder on this machine. Any other folder, which the user added, may be
    /// written by processes on another machine.
    home: Option<PathBuf>,
    /// The processes that have each database open, where the system can tell.
    holders: BTreeMap<LogPath, Vec<u32>>,
    /// The sessions that a process may have open, each with whether it has a call that has not
    /// begun to run.
    open: BTreeMap<String, bool>,
    /// The sessions in `open` for which a running process was found.
    alive: BTreeSet<String>,
    outdated: BTreeSet<String>,
}

impl OpenCode {
    fn new() -> Self {
        Self {
            processes: AgentProcesses::new(|process| process.name.contains("opencode")),
            home: None,
            holders: BTreeMap::new(),
            open: BTreeMap::new(),
            alive: BTreeSet::new(),
            outdated: BTreeSet::new(),
        }
    }

    /// Finds the processes that have each database open.
    fn find_holders(&mut self, databases: &Databases) {
        self.processes.list();
        let locks = Locks::read().ok();
        let holders = |path: &LogPath| Some((path.clone(), locks.as_ref()?.holders(path)?));
        self.holders = databases.paths().filter_map(holders).collect();
    }

    /// Infers whether a process has the session open. A process is assumed to have it open if it
    /// has the database open and started before the session was last written. With OpenCode's older
    /// tables, each terminal has its own process, which must also run in the session's folder.
    fn process(&self, store: &Store, log: &Log, written_at: Option<Timestamp>) -> Process {
        let Some(running) = self.processes.own() else { return Process::Unknown };
        let holders = self.holders.get(&store.path);
        let is_candidate = |it: &&RunningProcess| {
            Some(it.started_at) <= written_at && holders.is_none_or(|pids| pids.contains(&it.pid))
        };
        let candidates = || running.iter().filter(is_candidate);
        let is_own = |process: &RunningProcess, log: &Log| {
            log.row.generation == Generation::Second || process.is_in(log.row.directory.as_ref())
        };
        // A process with no session in its own folder may have resumed one from another.
        let is_unexplained = |process: &RunningProcess| {
            let is_later = |log: &Log| log.summary.activity.last() >= Some(process.started_at);
            !store.logs().any(|log| is_later(log) && is_own(process, log))
        };
        let is_local = self.home.as_ref().is_some_and(|home| store.path.starts_with(home));
        match candidates().filter(|it| is_own(it, log)).map(|it| it.started_at).min() {
            None if log.row.is_archived => Process::Archived,
            None if is_local && !candidates().any(is_unexplained) => Process::NotFound,
            None => Process::Unknown,
            since => Process::Alive { since },
        }
    }

    fn session(
        &mut self,
        id: &SessionId,
        databases: &Databases,
        now: Timestamp,
    ) -> Option<Assembled> {
        self.open.remove(id.key());
        self.alive.remove(id.key());
        let (store, main) = databases.find(id.key()).filter(|(_, log)| log.row.parent.is_none())?;
        let family = store.family(main);
        let activity: Vec<_> = family.iter().map(|log| log.summary.activity).collect();
        let (first_activity_at, last_activity_at) = activity_span(&activity, now);
        let process = self.process(store, main, last_activity_at.max(main.row.created_at));
        let mut tokens = None::<Tokens>;
        for spent in family.iter().filter_map(|log| log.summary.usage.unnamed) {
            *tokens.get_or_insert_default() += spent;
        }
        let logged = main.summary.details(id, now);
        let details = Details {
            title: main.title.clone().unwrap_or(logged.title),
            first_activity_at,
            last_activity_at,
            subagents: family.len() - 1,
            tokens,
            ..logged
        };
        let mut evidence = main.summary.evidence(id, details, process);
        evidence.has_withdrawn_title = main.has_prompt_as_title;
        if let Process::Alive { .. } | Process::Unknown = process {
            let since = if let Process::Alive { since } = process { since } else { None };
            self.alive.extend(since.map(|_| id.key().to_owned()));
            let is_working = |log: &&&Log| {
                log.summary.turn.is_open() && !predates(log.summary.turn_times.last(), since)
            };
            let subagent = |log: &&Log| Subagent {
                turn: turn_of(log, store),
                turn_at: log.summary.turn_times.last(),
                cwd: log.summary.cwd.as_ref().map(PathBuf::from),
            };
            evidence.turn = turn_of(main, store);
            evidence.working_subagents =
                family[1..].iter().filter(is_working).map(subagent).collect();
            let mut turns =
                evidence.working_subagents.iter().map(|it| it.turn).chain([evidence.turn]);
            self.open.insert(id.key().to_owned(), turns.any(|turn| turn == Turn::CallNotBegun));
        }
        if store.is_unreadable() {
            evidence.turn = Turn::Unrecognised;
        }
        let logs = family.iter().map(|log| {
            let id = LogId { path: store.path.clone(), key: Some(log.row.id.as_str().into()) };
            let is_subagent = log.row.parent.is_some();
            (SessionLog { id, is_subagent, copies: Vec::new() }, Some(&log.summary))
        });
        Some(Assembled::new(evidence, &main.summary, logs.collect(), Vec::new()))
    }
}

/// Returns the state of a session's turn. OpenCode's newer tables do not record that a command has
/// begun, so that is inferred from a new output file in OpenCode's `shell` folder.
fn turn_of(log: &Log, store: &Store) -> Turn {
    let command = log.summary.calls.doing().filter(|it| it.tool == ToolKind::Shell);
    let has_begun = |since: Timestamp| {
        let folder = store.path.with_file_name("shell").join(&log.row.project);
        let outputs = Listing::of_folder(&folder, |name| name.ends_with(".out")).files;
        // An earlier command in the background goes on writing to its file.
        let made_at =
            outputs.iter().filter_map(|(_, it)| it.created.into_iter().chain(it.modified).min());
        // File times come from a clock that can be a few milliseconds behind.
        made_at
            .filter_map(|at| Timestamp::try_from(at).ok())
            .any(|at| since.duration_since(at).as_millis() <= 20)
    };
    let is_undecided =
        log.summary.turn == Turn::CallNotBegun && log.row.generation == Generation::Second;
    if is_undecided && command.is_some_and(|it| has_begun(it.since)) {
        Turn::Tool
    } else {
        log.summary.turn
    }
}

impl Agent for OpenCode {
    type Source = Databases;

    fn probe(&mut self, roots: &[PathBuf]) -> bool {
        self.home = roots.first().cloned();
        let has_changed = self.processes.notice_exits();
        self.alive.retain(|_| !has_changed);
        let affected = self.open.iter().filter(|(_, is_pending)| has_changed || **is_pending);
        self.outdated.extend(affected.map(|(key, _)| key.clone()));
        false
    }

    fn is_live(&self, _: &Path) -> bool {
        !self.open.is_empty()
    }

    fn assemble(
        &mut self,
        databases: &mut Databases,
        now: Timestamp,
    ) -> Vec<(SessionId, Option<Assembled>)> {
        let changed = databases.take_changed();
        // A process that opens a session always writes to it, and may be new.
        if changed.iter().any(|key| !self.alive.contains(key)) {
            self.find_holders(databases);
            self.outdated.extend(self.open.keys().cloned());
        }
        self.outdated.extend(changed);
        let outdated = std::mem::take(&mut self.outdated).into_iter();
        let ids = outdated.filter_map(|key| SessionId::new(Provider::OpenCode, &key));
        ids.map(|id| (id.clone(), self.session(&id, databases, now))).collect()
    }

    fn describe(&self, _: &Databases, reading: &mut Reading) {
        if !reading.sessions.is_empty() && self.processes.own().is_none() {
            reading.health.probe_error = Some("The running processes could not be listed".into());
        }
    }
}
