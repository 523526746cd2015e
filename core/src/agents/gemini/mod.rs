//! Reads Gemini CLI's sessions. Its logs mark neither the end of a turn nor an exit, and it takes
//! no lock, so every state is inferred from the last message and from its running processes.
//!
//! Its settings, sign-in state and history of prompts are never opened.

mod calls;
mod decoder;

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use jiff::Timestamp;

use super::liveness::running::{AgentProcesses, RunningProcess};
use super::reader::Agent;
use super::reducer::{Summary, activity_span};
use super::session_index::Assembled;
use super::source::LogPath;
use super::source::files::{Layout, name_of};
use super::source::log_files::{Decoded, FileReplay, LogFiles};
use super::{
    AgentGlyph, AgentSpec, LogId, Process, Provider, Reader, Reading, SessionLog, Subagent, Turn,
};
use crate::model::{Details, SessionId, Tokens, ToolKind};
use decoder::ChatDecoder;

const PROJECTS: &str = "tmp";
const CHATS: &str = "chats";
const SHELLS: [&str; 4] = ["bash", "cmd", "powershell", "pwsh"];

pub(super) static SPEC: AgentSpec = AgentSpec {
    name: "Gemini",
    product_name: "Gemini CLI",
    glyph: AgentGlyph::Sparkle,
    home_variable: "GEMINI_CLI_HOME",
    home_in_variable: Some(".gemini"),
    default_home: ".gemini",
    sessions_folder: PROJECTS,
    watched_folders: &[PROJECTS],
    rule_paths: &["GEMINI.md", ".gemini/"],
    resume_command: "gemini --resume ",
    short_id: |id| &id[..id.len().min(8)],
    log_proves_state: false,
    logs_pending_requests: true,
    logs_usage_limits: false,
    hook: None,
    open_reader: |_, cache| Reader::of(Gemini::new(), cache),
    open_replay: FileReplay::<ChatDecoder>::open,
};

const LAYOUT: Layout = Layout {
    top_folders: &[PROJECTS],
    may_hold_logs: |names| match names {
        [PROJECTS] | [PROJECTS, _] | [PROJECTS, _, CHATS] => true,
        [PROJECTS, _, CHATS, session] => !session.contains('.'),
        _ => false,
    },
    is_log: |names| {
        let is_chat = |name: &str| name.ends_with(".jsonl") || name.ends_with(".json");
        matches!(names, [PROJECTS, _, CHATS, name] | [PROJECTS, _, CHATS, _, name] if is_chat(name))
    },
};

type Chat = Decoded<ChatDecoder>;
type Chats = LogFiles<ChatDecoder>;

/// What is kept about Gemini's files and processes from one scan to the next, besides the logs.
struct Gemini {
    processes: AgentProcesses,
    /// The agent's home folder on this machine. Any other folder, which the user added, may be
    /// written by processes on another machine.
    home: Option<PathBuf>,
    owners: BTreeMap<LogPath, SessionId>,
    /// Each session's logs. A resume can leave it several, and each subagent has its own.
    logs: BTreeMap<SessionId, BTreeSet<LogPath>>,
    /// The sessions that a process has open, each with whether a command is pending in it.
    open: BTreeMap<SessionId, bool>,
    outdated: BTreeSet<SessionId>,
}

/// Whether a process is Gemini CLI, which is a script that Node.js runs.
fn is_gemini(process: &RunningProcess) -> bool {
    let is_script = |argument: &str| {
        argument.contains("gemini-cli")
            || matches!(argument.rsplit(['/', '\\']).next(), Some("gemini" | "gemini.js"))
    };
    // Node.js 24 calls its process `MainThread` on Linux.
    let is_runtime = ["node", "bun", "mainthread"].iter().any(|it| process.name.starts_with(it));
    process.name == "gemini" || is_runtime && process.has_argument(is_script)
}

/// Whether a log is a subagent's. Such a log lies in a subfolder of `chats` that is named after its
/// session.
fn is_subagent(log: &Path) -> bool {
    log.parent().is_some_and(|folder| name_of(folder) != CHATS)
}

impl Gemini {
    fn new() -> Self {
        Self {
            processes: AgentProcesses::new(is_gemini),
            home: None,
            owners: BTreeMap::new(),
            logs: BTreeMap::new(),
            open: BTreeMap::new(),
            outdated: BTreeSet::new(),
        }
    }

    /// Records which session a changed log belongs to, and marks its old and new session as
    /// outdated.
    fn assign(&mut self, path: LogPath, chats: &Chats) {
        if let Some(id) = self.owners.remove(&path) {
            self.logs.entry(id.clone()).or_default().remove(&path);
            self.outdated.insert(id);
        }
        let Some(chat) = chats.decoded(&path) else { return };
        let key = if is_subagent(&path) {
            path.parent().map(name_of)
        } else {
            chat.decoder.session.as_deref()
        };
        if let Some(id) = key.and_then(|key| SessionId::new(Provider::Gemini, key)) {
            self.logs.entry(id.clone()).or_default().insert(path.clone());
            self.owners.insert(path, id.clone());
            self.outdated.insert(id);
        }
    }

    /// Infers whether a process has the session open. A Gemini process is assumed to have it open
    /// if it runs in the session's folder and started before the log was last written.
    fn process(&self, path: &Path, Chat { summary, decoder }: &Chat, chats: &Chats) -> Process {
        let (Some(running), Some(cwd)) = (self.processes.own(), summary.cwd.as_deref()) else {
            return Process::Unknown;
        };
        // The record of a resume has no time of its own.
        let resumed_at =
            chats.get(path).filter(|_| decoder.is_resumed).and_then(|log| log.stamp.modified);
        let written_at = summary.activity.last().max(resumed_at.and_then(|at| at.try_into().ok()));
        let earlier = || running.iter().filter(|it| Some(it.started_at) <= written_at);
        let is_local = self.home.as_ref().is_some_and(|home| path.starts_with(home));
        match earlier().filter(|it| it.is_in(cwd.as_ref())).map(|it| it.started_at).min() {
            None if is_local && !earlier().any(RunningProcess::has_hidden_folder) => {
                Process::NotFound
            }
            None => Process::Unknown,
            since => Process::Alive { since },
        }
    }

    /// Returns the state of a log's turn. The log looks the same whether a command is running or
    /// awaiting approval, so the command counts as not begun if Gemini has no shell in its folder.
    fn turn(&self, summary: &Summary, process: Process) -> Turn {
        let is_running = || {
            let mut shells =
                self.processes.started().iter().filter(|it| SHELLS.contains(&&*it.name));
            shells.any(|shell| summary.cwd.as_ref().is_none_or(|cwd| shell.is_under(cwd.as_ref())))
        };
        let is_waiting =
            has_command(summary) && matches!(process, Process::Alive { .. }) && !is_running();
        if is_waiting { Turn::CallNotBegun } else { summary.turn }
    }

    fn session(&mut self, id: &SessionId, chats: &Chats, now: Timestamp) -> Option<Assembled> {
        self.open.remove(id);
        let all = self.logs.get(id)?.iter().filter_map(|path| Some((path, chats.decoded(path)?)));
        let (subagents, own): (Vec<_>, Vec<_>) = all.partition(|(path, _)| is_subagent(path));
        // A resume copies a log of the old format whole, or leaves a second log that stays empty.
        let prompted = own.iter().filter(|(_, chat)| chat.summary.turn != Turn::NotStarted);
        let &(path, main) =
            prompted.max_by_key(|(path, chat)| (chat.summary.activity.last(), *path))?;
        let process = self.process(path, main, chats);
        let family: Vec<_> = [(path, main)].into_iter().chain(subagents).collect();
        let summaries = || family.iter().map(|(_, chat)| &chat.summary);

        let mut tokens = None::<Tokens>;
        for (_, spent) in summaries().flat_map(|summary| summary.usage.replies()) {
            *tokens.get_or_insert_default() += spent;
        }
        let activity: Vec<_> = summaries().map(|summary| summary.activity).collect();
        let (first_activity_at, last_activity_at) = activity_span(&activity, now);
        let title = family[..1].iter().chain(&own).find_map(|(_, chat)| chat.decoder.title.clone());
        let logged = main.summary.details(id, now);
        let details = Details {
            title: title.unwrap_or(logged.title),
            first_activity_at,
            last_activity_at,
            subagents: family.len() - 1,
            tokens,
            ..logged
        };
        let mut evidence = main.summary.evidence(id, details, process);
        evidence.turn = self.turn(&main.summary, process);
        if chats.get(path).is_some_and(|log| log.is_unreadable()) {
            evidence.turn = Turn::Unrecognised;
        }
        let is_working = |own: &&Summary| {
            let is_of_this_turn = own.turn_times.last() > main.summary.last_end_at;
            main.summary.turn.is_open() && own.turn.is_open() && is_of_this_turn
        };
        let working = || summaries().skip(1).filter(is_working);
        let subagent = |own: &Summary| Subagent {
            turn: self.turn(own, process),
            turn_at: own.turn_times.last(),
            cwd: None,
        };
        evidence.working_subagents = working().map(subagent).collect();
        if matches!(process, Process::Alive { .. }) {
            self.open.insert(id.clone(), working().chain([&main.summary]).any(has_command));
        }
        let growing =
            family.iter().filter(|(own, chat)| *own == path || chat.summary.turn.is_open());
        let growing = growing.map(|(path, _)| LogPath::clone(path)).collect();
        let logs = family.iter().map(|&(path, chat)| {
            let (id, is_subagent) = (LogId::of_file(path.clone()), is_subagent(path));
            (SessionLog { id, is_subagent, copies: Vec::new() }, Some(&chat.summary))
        });
        Some(Assembled::new(evidence, &main.summary, logs.collect(), growing))
    }
}

/// Whether the log's oldest open call is a shell command, which may be running or awaiting
/// approval.
fn has_command(summary: &Summary) -> bool {
    summary.turn == Turn::Tool && summary.calls.doing().is_some_and(|it| it.tool == ToolKind::Shell)
}

impl Agent for Gemini {
    type Source = Chats;

    fn probe(&mut self, roots: &[PathBuf]) -> bool {
        self.home = roots.first().cloned();
        let has_command = self.open.values().any(|has_command| *has_command);
        let has_changed = has_command && self.processes.poll() || self.processes.notice_exits();
        let affected = self.open.iter().filter(|(_, has_command)| has_changed || **has_command);
        self.outdated.extend(affected.map(|(id, _)| id.clone()));
        false
    }

    fn is_live(&self, log: &Path) -> bool {
        self.owners.get(log).is_some_and(|id| self.open.contains_key(id))
    }

    fn assemble(
        &mut self,
        chats: &mut Chats,
        now: Timestamp,
    ) -> Vec<(SessionId, Option<Assembled>)> {
        chats.take_changed().into_iter().for_each(|path| self.assign(path, chats));
        // A process that opens a session always writes to its log.
        if self.outdated.iter().any(|id| !self.open.contains_key(id)) && self.processes.list() {
            self.outdated.extend(self.open.keys().cloned());
        }
        let outdated = std::mem::take(&mut self.outdated).into_iter();
        outdated.map(|id| (id.clone(), self.session(&id, chats, now))).collect()
    }

    fn describe(&self, _: &Chats, reading: &mut Reading) {
        if !self.logs.is_empty() && self.processes.own().is_none() {
            reading.health.probe_error = Some("The running processes could not be listed".into());
        }
    }
}
