//! Where rollouts lie, and which thread each belongs to.

use std::collections::BTreeSet;
use std::path::Path;

use foldhash::HashMap;

use super::Rollout;
use super::record::thread_id;
use crate::agents::listing::{Layout, name_of};
use crate::agents::logs::{Log, LogPath, Logs};
use crate::agents::packed::is_packed;
use crate::model::SessionId;

const ARCHIVE: &str = "archived_sessions";

pub(super) const LAYOUT: Layout = Layout {
    top_folders: &["sessions", ARCHIVE],
    may_hold_logs,
    is_log: |place| {
        place.split_last().is_some_and(|(name, folder)| {
            may_hold_logs(folder)
                && name.starts_with("rollout-")
                && (name.ends_with(".jsonl") || name.ends_with(".jsonl.zst"))
        })
    },
};

fn may_hold_logs(place: &[&str]) -> bool {
    match place {
        ["sessions", year_month_day @ ..] => year_month_day.len() <= 3,
        _ => place == [ARCHIVE],
    }
}

/// A rewind continues a thread in a further file.
pub(super) struct Thread<'a> {
    pub id: &'a SessionId,
    /// Oldest first, and never empty.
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

    pub fn is_put_away(&self) -> bool {
        let path = self.current().0;
        is_packed(path) || path.parent().is_some_and(|folder| name_of(folder) == ARCHIVE)
    }
}

#[derive(Default)]
pub(super) struct Threads {
    owners: HashMap<LogPath, SessionId>,
    files: HashMap<SessionId, BTreeSet<LogPath>>,
}

impl Threads {
    pub fn ids(&self) -> impl Iterator<Item = &SessionId> {
        self.files.keys()
    }

    /// Those that could not be read too.
    pub fn files(&self, id: &SessionId) -> impl Iterator<Item = &LogPath> {
        self.files.get(id).into_iter().flatten()
    }

    /// Files a log that was found, read or lost. Returns the threads that had it and have it.
    pub fn refile(&mut self, path: &LogPath, log: Option<&Log<Rollout>>) -> Vec<SessionId> {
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

    /// None until one of its files has told something.
    pub fn get<'a>(&'a self, id: &SessionId, logs: &'a Logs<Rollout>) -> Option<Thread<'a>> {
        let (id, paths) = self.files.get_key_value(id)?;
        let mut thread = Thread { id, files: Vec::new(), is_unreadable: false };
        for path in paths {
            // While a log is being packed or unpacked, both forms exist.
            if is_packed(path) && paths.contains(path.with_extension("").as_path()) {
                continue;
            }
            let Some(log) = logs.get(path) else { continue };
            thread.is_unreadable |= log.is_unreadable();
            let Some(rollout) = log.summary() else { continue };
            if rollout.thread.is_none() && rollout.activity.last().is_none() {
                continue;
            }
            // The same file can be seen twice: in two roots, or while it is being archived.
            let stem = |path| name_of(path).trim_end_matches(".zst");
            match thread.files.iter_mut().find(|(known, _)| stem(known) == stem(path)) {
                Some(known) if known.1.activity.last() < rollout.activity.last() => {
                    *known = (path, rollout)
                }
                Some(_) => {}
                None => thread.files.push((path, rollout)),
            }
        }
        thread.files.sort_by_key(|(path, rollout)| (rollout.activity.first(), name_of(path).len()));
        (!thread.files.is_empty()).then_some(thread)
    }
}

/// The file's name stands in for a header that is damaged or unread.
fn owner(path: &Path, log: &Log<Rollout>) -> Option<SessionId> {
    const TIME: &str = "rollout-2026-01-02T03-04-05-";
    let in_header = log.summary().and_then(|rollout| rollout.thread.clone());
    in_header.or_else(|| thread_id(name_of(path).get(TIME.len()..)?.split(['_', '.']).next()?))
}
