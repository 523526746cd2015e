//! Reads GitHub Copilot CLI's sessions. Each has a folder with one JSONL log, which marks turns and
//! approvals and holds its subagents' records too. Lock files beside it name the process.
//!
//! Its sign-in state, prompt history, checkpoints and file snapshots are never opened.

mod calls;
mod decoder;
mod liveness;
mod side_files;

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use jiff::Timestamp;

use super::liveness::locks::self_test;
use super::reader::Agent;
use super::session_index::Assembled;
use super::source::files::{Layout, Stamp, name_of};
use super::source::log_files::{Decoded, FileReplay, LogFiles};
use super::source::{LogPath, OtherChanges};
use super::{AgentGlyph, AgentSpec, LogId, Process, Provider, Reader, Reading, SessionLog, Turn};
use crate::model::{Details, Presence, SessionId};
use decoder::EventDecoder;
use liveness::{LockProbe, OpenTimes};

const SESSIONS: &str = "session-state";

pub(super) static SPEC: AgentSpec = AgentSpec {
    name: "Copilot",
    product_name: "Copilot CLI",
    glyph: AgentGlyph::Plane,
    home_variable: "COPILOT_HOME",
    home_in_variable: None,
    default_home: ".copilot",
    sessions_folder: SESSIONS,
    watched_folders: &[SESSIONS],
    rule_paths: &[".github/copilot-instructions.md", ".github/instructions/"],
    resume_command: "copilot --resume=",
    short_id: |id| &id[..id.len().min(8)],
    log_proves_state: true,
    logs_pending_requests: true,
    logs_usage_limits: false,
    hook: None,
    open_reader: |data_dir, cache| Reader::of(Copilot::new(data_dir), cache),
    open_replay: FileReplay::<EventDecoder>::open,
};

const LAYOUT: Layout = Layout {
    top_folders: &[SESSIONS],
    may_hold_logs: |names| match names {
        [SESSIONS] => true,
        [SESSIONS, session] => !session.starts_with('.'),
        _ => false,
    },
    is_log: |names| matches!(names, [SESSIONS, _, "events.jsonl"]),
};

type Logs = LogFiles<EventDecoder>;

/// What is kept about Copilot's files from one scan to the next, besides the logs.
struct Copilot {
    probe: LockProbe,
    openings: OpenTimes,
    /// Each session's logs. It has several only if it is found in several of the agent's folders.
    logs: BTreeMap<SessionId, BTreeSet<LogPath>>,
    /// The sessions that a process may have loaded, with what was last seen of them.
    loaded: BTreeMap<SessionId, Loaded>,
    outdated: BTreeSet<SessionId>,
}

/// What was last seen of a loaded session's process and small files, which can change while its log
/// does not.
struct Loaded {
    folder: PathBuf,
    process: Process,
    side_files: [Option<Stamp>; 2],
    has_known_cwd: bool,
}

/// The session that a file in a session's folder belongs to.
fn owner(file: &Path) -> Option<SessionId> {
    SessionId::new(Provider::Copilot, name_of(file.parent()?))
}

impl Copilot {
    fn new(data_dir: &Path) -> Self {
        Self {
            probe: LockProbe::new(self_test(data_dir).err()),
            openings: OpenTimes::default(),
            logs: BTreeMap::new(),
            loaded: BTreeMap::new(),
            outdated: BTreeSet::new(),
        }
    }

    fn session(&mut self, id: &SessionId, logs: &Logs, now: Timestamp) -> Option<Assembled> {
        self.loaded.remove(id);
        let files = self.logs.get(id)?.iter().filter_map(|path| Some((path, logs.get(path)?)));
        let (path, log) =
            files.max_by_key(|(_, log)| log.decoded().map(|it| it.summary.activity.last()))?;
        let empty = Decoded::default();
        let Decoded { summary, decoder } =
            log.decoded().or(log.is_unreadable().then_some(&empty))?;
        let folder = path.parent()?;

        let held = if decoder.has_exited { None } else { self.probe.process(folder) };
        if let Some(process) = held.filter(|process| process.presence() != Presence::Gone) {
            let (side_files, has_known_cwd) = (side_files::stamps(folder), summary.cwd.is_some());
            self.loaded.insert(
                id.clone(),
                Loaded { folder: folder.to_owned(), process, side_files, has_known_cwd },
            );
        }
        // Until its first prompt, a resumed session has neither a lock nor a new record.
        let may_be_resumed =
            self.openings.at(id) > decoder.last_at && !self.loaded.contains_key(id);
        let process = match held {
            _ if may_be_resumed => Process::Unknown,
            Some(process) => process,
            None if decoder.has_exited => Process::Exited,
            None => Process::NoLiveFile,
        };

        let logged = summary.details(id, now);
        let details = Details {
            title: side_files::given_name(folder).unwrap_or(logged.title),
            subagents: decoder.subagents,
            tokens: logged.tokens.filter(|_| decoder.usage.is_complete()),
            ..logged
        };
        let mut evidence = summary.evidence(id, details, process);
        if log.is_unreadable() {
            evidence.turn = Turn::Unrecognised;
        } else if may_be_resumed && summary.turn.is_open() {
            evidence.turn = Turn::Interrupted;
        }
        evidence.activity.plan = decoder.may_have_plan.then(|| side_files::plan(folder)).flatten();
        let own =
            SessionLog { id: LogId::of_file(path.clone()), is_subagent: false, copies: Vec::new() };
        Some(Assembled::new(evidence, summary, vec![(own, Some(summary))], vec![path.clone()]))
    }
}

impl Agent for Copilot {
    type Source = Logs;

    fn probe(&mut self, roots: &[PathBuf]) -> bool {
        self.probe.forget();
        self.outdated.extend(self.openings.refresh(roots));
        for (id, loaded) in &self.loaded {
            if self.probe.process(&loaded.folder) != Some(loaded.process)
                || side_files::stamps(&loaded.folder) != loaded.side_files
            {
                self.outdated.insert(id.clone());
            }
        }
        false
    }

    fn note_other_changes(&mut self, changes: &OtherChanges) {
        self.outdated.extend(changes.paths.iter().filter_map(|path| owner(path)));
    }

    fn is_live(&self, log: &Path) -> bool {
        owner(log).is_some_and(|id| self.loaded.contains_key(&id))
    }

    fn assemble(&mut self, logs: &mut Logs, now: Timestamp) -> Vec<(SessionId, Option<Assembled>)> {
        // A lock may have been taken, and a log written, since the probe.
        self.probe.forget();
        for path in logs.take_changed() {
            let Some(id) = owner(&path) else { continue };
            let own = self.logs.entry(id.clone()).or_default();
            if logs.get(&path).is_some() {
                own.insert(path);
            } else {
                own.remove(&path);
            }
            self.outdated.insert(id);
        }
        let outdated = std::mem::take(&mut self.outdated).into_iter();
        outdated.map(|id| (id.clone(), self.session(&id, logs, now))).collect()
    }

    fn describe(&self, _: &Logs, reading: &mut Reading) {
        reading.health.probe_error = self.probe.error();
        reading.is_incomplete |= self.loaded.values().any(|loaded| !loaded.has_known_cwd);
    }
}
