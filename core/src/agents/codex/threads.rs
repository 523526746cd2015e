//! Says where Codex keeps its logs, which it calls rollouts, and groups them into threads and the
//! threads into sessions.

use std::collections::BTreeSet;
use std::path::Path;

use foldhash::HashMap;

use super::decoder::Role;
use super::locks::WriterLocks;
use super::record::thread_id;
use super::{Rollout, RolloutDecoder, Rollouts};
use crate::agents::Process;
use crate::agents::source::LogPath;
use crate::agents::source::files::{Layout, name_of};
use crate::agents::source::jsonl::is_compressed;
use crate::agents::source::log_files::LogFile;
use crate::model::SessionId;

const ARCHIVE: &str = "archived_sessions";

pub(super) const LAYOUT: Layout = Layout {
    top_folders: &["sessions", ARCHIVE],
    may_hold_logs,
    is_log: |names| {
        names.split_last().is_some_and(|(name, folder)| {
            may_hold_logs(folder)
                && name.starts_with("rollout-")
                && (name.ends_with(".jsonl") || name.ends_with(".jsonl.zst"))
        })
    },
};

fn may_hold_logs(names: &[&str]) -> bool {
    match names {
        ["sessions", year_month_day @ ..] => year_month_day.len() <= 3,
        _ => names == [ARCHIVE],
    }
}

/// One Codex thread with its rollouts. It can have several, because a rewind continues the thread
/// in a new file.
pub(super) struct Thread<'a> {
    pub id: &'a SessionId,
    /// The thread's files, oldest first, and never empty.
    files: Vec<(&'a LogPath, &'a Rollout)>,
    pub is_unreadable: bool,
}

impl<'a> Thread<'a> {
    pub fn rollouts(&self) -> impl DoubleEndedIterator<Item = &'a Rollout> {
        self.files.iter().map(|(_, rollout)| *rollout)
    }

    pub fn files(&self) -> impl Iterator<Item = (&'a LogPath, &'a Rollout)> {
        self.files.iter().copied()
    }

    pub fn oldest(&self) -> (&'a LogPath, &'a Rollout) {
        self.files[0]
    }

    pub fn current(&self) -> (&'a LogPath, &'a Rollout) {
        self.files[self.files.len() - 1]
    }

    pub fn is_archived(&self) -> bool {
        let path = self.current().0;
        is_compressed(path) || path.parent().is_some_and(|folder| name_of(folder) == ARCHIVE)
    }
}

/// An index of which log files belong to which Codex thread.
#[derive(Default)]
pub(super) struct Threads {
    owners: HashMap<LogPath, SessionId>,
    files: HashMap<SessionId, BTreeSet<LogPath>>,
}

impl Threads {
    pub fn ids(&self) -> impl Iterator<Item = &SessionId> {
        self.files.keys()
    }

    /// The paths of a thread's files, including any that could not be read.
    pub fn files(&self, id: &SessionId) -> impl Iterator<Item = &LogPath> {
        self.files.get(id).into_iter().flatten()
    }

    /// Updates which thread a log belongs to, after the log was found, read or deleted. Returns the
    /// thread that it belonged to before and the one that it belongs to now.
    pub fn assign(
        &mut self,
        path: &LogPath,
        log: Option<&LogFile<RolloutDecoder>>,
    ) -> Vec<SessionId> {
        let mut touched = Vec::new();
        if let Some(id) = self.owners.remove(path) {
            let files = self.files.entry(id.clone()).or_default();
            files.remove(path);
            if files.is_empty() {
                self.files.remove(&id);
            }
            touched.push(id);
        }
        if let Some(id) = log.and_then(|log| owner(path, log)) {
            self.files.entry(id.clone()).or_default().insert(path.clone());
            self.owners.insert(path.clone(), id.clone());
            touched.push(id);
        }
        touched
    }

    /// Finds a thread. Returns none until one of its files has had a readable record.
    pub fn get<'a>(&'a self, id: &SessionId, logs: &'a Rollouts) -> Option<Thread<'a>> {
        let (id, paths) = self.files.get_key_value(id)?;
        let mut thread = Thread { id, files: Vec::new(), is_unreadable: false };
        for path in paths {
            // While a log is being packed or unpacked, both forms exist.
            if is_compressed(path) && paths.contains(path.with_extension("").as_path()) {
                continue;
            }
            let Some(log) = logs.get(path) else { continue };
            thread.is_unreadable |= log.is_unreadable();
            let Some(rollout) = log.decoded() else { continue };
            if rollout.decoder.thread.is_none() && rollout.summary.activity.last().is_none() {
                continue;
            }
            // The same file can be seen twice: in two roots, or while it is being archived.
            let stem = |path| name_of(path).trim_end_matches(".zst");
            match thread.files.iter_mut().find(|(known, _)| stem(known) == stem(path)) {
                Some(known)
                    if known.1.summary.activity.last() < rollout.summary.activity.last() =>
                {
                    *known = (path, rollout)
                }
                Some(_) => {}
                None => thread.files.push((path, rollout)),
            }
        }
        thread
            .files
            .sort_by_key(|(path, rollout)| (rollout.summary.activity.first(), name_of(path).len()));
        (!thread.files.is_empty()).then_some(thread)
    }
}

/// Returns the id of the thread that a rollout belongs to. It comes from the header, or from the
/// file's name if the header is damaged or not read yet.
fn owner(path: &Path, log: &LogFile<RolloutDecoder>) -> Option<SessionId> {
    const TIME: &str = "rollout-2026-01-02T03-04-05-";
    let in_header = log.decoded().and_then(|rollout| rollout.decoder.thread.clone());
    in_header.or_else(|| thread_id(name_of(path).get(TIME.len()..)?.split(['_', '.']).next()?))
}

/// The most ancestors of a thread that are followed. Damaged headers could make a thread its own
/// ancestor.
pub(super) const MAX_GENERATIONS: usize = 32;

/// Groups Codex threads into sessions, each a top-level thread with its subagents, and tracks which
/// thread was spawned or forked from which.
#[derive(Default)]
pub(super) struct ThreadGroups {
    /// For each thread, the threads that it was spawned or forked from.
    sources: HashMap<SessionId, Vec<SessionId>>,
    children: HashMap<SessionId, BTreeSet<SessionId>>,
    heads: HashMap<SessionId, SessionId>,
    members: HashMap<SessionId, BTreeSet<SessionId>>,
}

impl ThreadGroups {
    /// The threads of a session, including the top-level one.
    pub fn members(&self, head: &SessionId) -> impl Iterator<Item = &SessionId> {
        self.members.get(head).into_iter().flatten()
    }

    pub fn link(&mut self, id: &SessionId, thread: Option<&Thread>) {
        for source in self.sources.remove(id).unwrap_or_default() {
            leave(&mut self.children, &source, id);
        }
        for Rollout { decoder, .. } in thread.iter().flat_map(|thread| thread.rollouts()) {
            for source in decoder.parent.iter().chain(&decoder.forked_from) {
                self.children.entry(source.clone()).or_default().insert(id.clone());
                self.sources.entry(id.clone()).or_default().push(source.clone());
            }
        }
    }

    pub fn with_descendants(&self, mut threads: BTreeSet<SessionId>) -> BTreeSet<SessionId> {
        let mut unvisited: Vec<_> = threads.iter().cloned().collect();
        while let Some(id) = unvisited.pop() {
            for child in self.children.get(&id).into_iter().flatten() {
                if threads.insert(child.clone()) {
                    unvisited.push(child.clone());
                }
            }
        }
        threads
    }

    /// Assigns a thread to the session that it belongs to. Returns the top-level threads of the
    /// session that it was in before and of the one that it is in now.
    pub fn regroup(
        &mut self,
        id: &SessionId,
        threads: &Threads,
        logs: &Rollouts,
        locks: &WriterLocks,
    ) -> Vec<SessionId> {
        let mut touched = Vec::new();
        if let Some(head) = self.heads.remove(id) {
            leave(&mut self.members, &head, id);
            touched.push(head);
        }
        if let Some(head) = head_of(id, threads, logs, locks) {
            self.members.entry(head.clone()).or_default().insert(id.clone());
            self.heads.insert(id.clone(), head.clone());
            touched.push(head);
        }
        touched
    }
}

fn leave(groups: &mut HashMap<SessionId, BTreeSet<SessionId>>, group: &SessionId, id: &SessionId) {
    let Some(members) = groups.get_mut(group) else { return };
    members.remove(id);
    if members.is_empty() {
        groups.remove(group);
    }
}

fn head_of(
    id: &SessionId,
    threads: &Threads,
    logs: &Rollouts,
    locks: &WriterLocks,
) -> Option<SessionId> {
    let mut thread = threads.get(id, logs)?;
    for _ in 0..MAX_GENERATIONS {
        let decoder = &thread.current().1.decoder;
        if decoder.role == Role::TopLevel {
            return Some(thread.id.clone());
        }
        let parent = decoder.parent.as_ref().or(decoder.forked_from.as_ref());
        let Some(parent) = parent.and_then(|id| threads.get(id, logs)) else { break };
        thread = parent;
    }
    // A subagent whose parent's log is gone stands in for it while it is loaded.
    let is_loaded = matches!(locks.process(&thread), Process::Alive { .. });
    (is_loaded && thread.current().1.decoder.role == Role::Subagent).then(|| thread.id.clone())
}
