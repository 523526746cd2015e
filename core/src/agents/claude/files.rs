//! Where transcripts lie, and which session each belongs to: by id, never by project folder.

use std::collections::BTreeSet;
use std::io;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use foldhash::HashMap;

use super::{Transcript, TranscriptDecoder};
use crate::agents::source::LogPath;
use crate::agents::source::files::{Layout, Stamp, name_of, read_small, stamp};
use crate::agents::source::log_files::LogFile;
use crate::model::{Provider, SessionId};

/// How many folders deep in `subagents` a log can lie. A workflow's agents lie two deep.
const MAX_NESTING: usize = 4;
const JOURNAL: &str = "journal.jsonl";

pub(super) const LAYOUT: Layout = Layout {
    top_folders: &["projects"],
    may_hold_logs: |names| match names {
        ["projects"] | ["projects", _] | ["projects", _, _] => true,
        ["projects", _, _, "subagents", nested @ ..] => {
            nested.len() <= MAX_NESTING
                && !nested.last().is_some_and(|name| name.ends_with(".json"))
        }
        _ => false,
    },
    is_log: |names| match names {
        ["projects", _, name] => name.ends_with(".jsonl"),
        ["projects", _, _, "subagents", nested @ .., name] => {
            nested.len() <= MAX_NESTING && (*name == JOURNAL || subagent_id_in(name).is_some())
        }
        _ => false,
    },
};

/// What a log is to the session that it belongs to.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Role {
    Own,
    Subagent,
    /// A workflow's list of the agents that it started and heard back from.
    Journal,
}

/// An index of which logs belong to which session, in both directions.
#[derive(Default)]
pub(super) struct SessionFiles {
    owners: HashMap<LogPath, (SessionId, Role)>,
    by_session: HashMap<SessionId, BTreeSet<(Role, LogPath)>>,
}

impl SessionFiles {
    pub fn sessions(&self) -> impl Iterator<Item = &SessionId> {
        self.by_session.keys()
    }

    pub fn of(&self, id: &SessionId, role: Role) -> impl Iterator<Item = &LogPath> {
        let files = self.by_session.get(id).into_iter().flatten();
        files.filter(move |(own, _)| *own == role).map(|(_, path)| path)
    }

    pub fn owner(&self, path: &Path) -> Option<&SessionId> {
        self.owners.get(path).map(|(id, _)| id)
    }

    /// Updates which session a log belongs to, after the log was found, read or deleted. Returns
    /// the session that it belonged to before and the one that it belongs to now.
    pub fn assign(
        &mut self,
        path: &LogPath,
        log: Option<&LogFile<TranscriptDecoder>>,
    ) -> Vec<SessionId> {
        let mut touched = Vec::new();
        if let Some((id, role)) = self.owners.remove(path) {
            let files = self.by_session.entry(id.clone()).or_default();
            files.remove(&(role, path.clone()));
            if files.is_empty() {
                self.by_session.remove(&id);
            }
            touched.push(id);
        }
        if let Some((id, role)) = log.and_then(|log| owner(path, log.decoded())) {
            self.by_session.entry(id.clone()).or_default().insert((role, path.clone()));
            self.owners.insert(path.clone(), (id.clone(), role));
            touched.push(id);
        }
        touched
    }
}

/// Returns the subagent's id in a file name of the form `agent-<id>.jsonl`.
pub(super) fn subagent_id_in(name: &str) -> Option<&str> {
    name.strip_prefix("agent-")?.strip_suffix(".jsonl")
}

/// Returns the session id in a log's path. There is none for a subagent's log from an old release,
/// which names its session only inside the file.
pub(super) fn named_owner(path: &Path) -> Option<&str> {
    match role(path) {
        Role::Own => name_of(path).strip_suffix(".jsonl"),
        Role::Subagent | Role::Journal => session_above(path),
    }
}

pub(super) fn owner_of_side_file(path: &Path) -> Option<SessionId> {
    let key = match name_of(path) {
        super::titles::TITLE_FILE => name_of(path.parent()?),
        name if name.ends_with(".meta.json") => session_above(path)?,
        _ => return None,
    };
    SessionId::new(Provider::Claude, key)
}

fn role(path: &Path) -> Role {
    match name_of(path) {
        JOURNAL => Role::Journal,
        name if subagent_id_in(name).is_some() => Role::Subagent,
        _ => Role::Own,
    }
}

fn session_above(path: &Path) -> Option<&str> {
    let folders = path.ancestors().skip(1).take(MAX_NESTING + 1);
    let mut in_projects = folders.take_while(|folder| name_of(folder) != "projects");
    Some(name_of(in_projects.find(|folder| name_of(folder) == "subagents")?.parent()?))
}

fn owner(path: &Path, transcript: Option<&Transcript>) -> Option<(SessionId, Role)> {
    let role = role(path);
    if role == Role::Subagent && transcript.is_some_and(|transcript| transcript.decoder.is_warmup) {
        return None;
    }
    let key = named_owner(path).or_else(|| transcript?.decoder.session.as_deref())?;
    Some((SessionId::new(Provider::Claude, key)?, role))
}

/// The small files beside the transcripts that each session was last assembled from, each with the
/// stamp that it had then.
#[derive(Default)]
pub(super) struct SideFiles(HashMap<SessionId, Vec<(PathBuf, Option<Stamp>)>>);

/// Reads the small files beside a session's transcripts while that session is assembled.
pub(super) struct SideFileReader<'a> {
    files: &'a mut SideFiles,
    session: &'a SessionId,
}

impl SideFiles {
    pub fn begin<'a>(&'a mut self, session: &'a SessionId) -> SideFileReader<'a> {
        self.0.remove(session);
        SideFileReader { files: self, session }
    }

    pub fn has_changed(&self, session: &SessionId) -> bool {
        self.0.get(session).into_iter().flatten().any(|(path, seen)| stamp(path).ok() != *seen)
    }

    pub fn changed(&self) -> impl Iterator<Item = &SessionId> {
        self.0.keys().filter(|session| self.has_changed(session))
    }
}

impl SideFileReader<'_> {
    /// Returns the content of a file, and when the file was last written.
    pub fn read(&mut self, path: PathBuf) -> io::Result<(Vec<u8>, Option<SystemTime>)> {
        let seen = stamp(&path).ok();
        let bytes = read_small(&path);
        self.files.0.entry(self.session.clone()).or_default().push((path, seen));
        Ok((bytes?, seen.and_then(|stamp| stamp.modified)))
    }
}
