//! File events as hints. Working trees are never watched: only Git directories and agent folders.

#![expect(clippy::disallowed_types, reason = "notify belongs here")]

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use crossbeam_channel::{Receiver, RecvTimeoutError, Sender, unbounded};
use notify::{EventKindMask, RecommendedWatcher, RecursiveMode, Watcher as _};

use super::driver::Message;
use super::planner::Event;
use super::{post, spawn};
use crate::model::Watching;

/// How often folders that are absent, or were replaced, are tried again.
const RETRY: Duration = Duration::from_secs(2);
const AGENT_FOLDERS: [&str; 4] =
    ["projects", "sessions", "archived_sessions", "thread-writer-locks"];

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Watched {
    path: PathBuf,
    is_recursive: bool,
}

pub(super) fn git_folders(common_dir: &Path) -> Vec<Watched> {
    folders(common_dir, &["refs", "worktrees"])
}

pub(super) fn agent_folders(root: &Path) -> Vec<Watched> {
    folders(root, &AGENT_FOLDERS)
}

/// On Windows one watch covers a tree, and a nested one would block renames.
/// On Linux each folder costs a watch, so only those that matter get one.
fn folders(root: &Path, inner: &[&str]) -> Vec<Watched> {
    let inner = inner
        .iter()
        .filter(|_| !cfg!(windows))
        .map(|name| Watched { path: root.join(name), is_recursive: true });
    std::iter::once(Watched { path: root.to_owned(), is_recursive: cfg!(windows) })
        .chain(inner)
        .collect()
}

pub(super) fn matters_to_git(relative: &Path) -> bool {
    let is_storage = ["objects", "lfs", "logs"].iter().any(|folder| relative.starts_with(folder));
    !is_storage && relative.extension().is_none_or(|extension| extension != "lock")
}

pub(super) fn matters_to_agents(relative: &Path) -> bool {
    let is_root = relative.as_os_str().is_empty();
    is_root
        || AGENT_FOLDERS
            .iter()
            .chain(&["session_index.jsonl"])
            .any(|name| relative.starts_with(name))
}

/// Sets watches on a thread of its own, since one on a network drive can block.
pub(super) struct Watcher {
    messages: Sender<Message>,
    wanted: Option<(Vec<Watched>, Sender<Vec<Watched>>)>,
}

impl Watcher {
    pub fn new(messages: Sender<Message>) -> Self {
        Self { messages, wanted: None }
    }

    /// None releases every watch.
    pub fn follow(&mut self, wanted: Option<Vec<Watched>>) {
        if self.wanted.as_ref().map(|(known, _)| known) == wanted.as_ref() {
            return;
        }
        let running = self.wanted.take().map(|(_, orders)| orders);
        let Some(wanted) = wanted else { return };
        let orders = running.unwrap_or_else(|| {
            let ((orders, inbox), messages) = (unbounded(), self.messages.clone());
            let report = move |event| post(&messages, Message::Event(event));
            spawn("watcher", move || keep_watching(&inbox, report))
                .map_or_else(|error| log::warn!("{error}"), drop);
            orders
        });
        post(&orders, wanted.clone());
        self.wanted = Some((wanted, orders));
    }
}

fn keep_watching(orders: &Receiver<Vec<Watched>>, report: impl Fn(Event) + Clone + Send + 'static) {
    let (mut watcher, mut active, mut wanted) = (None, BTreeMap::new(), Vec::new());
    loop {
        match orders.recv_timeout(RETRY) {
            Ok(order) => wanted = order,
            Err(RecvTimeoutError::Timeout) => {}
            Err(RecvTimeoutError::Disconnected) => return report(Event::Watching(Watching::Off)),
        }
        let outcome = match &mut watcher {
            Some(watcher) => Ok(watcher),
            absent => start(report.clone()).map(|started| absent.insert(started)),
        };
        report(Event::Watching(
            match outcome.and_then(|watcher| adjust(watcher, &mut active, &wanted, &report)) {
                Ok(()) => Watching::On,
                Err(error) => Watching::Degraded(error.to_string()),
            },
        ));
    }
}

fn start(report: impl Fn(Event) + Send + 'static) -> notify::Result<RecommendedWatcher> {
    let handler = move |event: notify::Result<notify::Event>| match event {
        Ok(event) if !event.need_rescan() => {
            event.paths.into_iter().for_each(|path| report(Event::Touched(path)))
        }
        _ => report(Event::Overflow),
    };
    // Without access events, or our own reads would feed the watcher.
    let config =
        notify::Config::default().with_event_kinds(EventKindMask::CORE).with_follow_symlinks(false);
    RecommendedWatcher::new(handler, config)
}

/// A folder that was deleted and made again has lost its watch, which its creation time shows.
fn adjust(
    watcher: &mut RecommendedWatcher,
    active: &mut BTreeMap<Watched, Option<SystemTime>>,
    wanted: &[Watched],
    report: &impl Fn(Event),
) -> notify::Result<()> {
    let existing = wanted
        .iter()
        .filter_map(|folder| Some((folder, folder.path.metadata().ok()?.created().ok())));
    let existing: BTreeMap<_, _> = existing.collect();
    active.retain(|folder, created| {
        let is_current = existing.get(folder) == Some(&*created);
        if !is_current {
            drop(watcher.unwatch(&folder.path));
            report(Event::Touched(folder.path.clone()));
        }
        is_current
    });
    let mut outcome = Ok(());
    for (folder, created) in existing {
        if active.contains_key(folder) {
            continue;
        }
        let mode = if folder.is_recursive {
            RecursiveMode::Recursive
        } else {
            RecursiveMode::NonRecursive
        };
        match watcher.watch(&folder.path, mode) {
            Ok(()) => {
                active.insert(folder.clone(), created);
                // Whatever happened before the watch began was missed.
                report(Event::Touched(folder.path.clone()));
            }
            Err(error) => outcome = Err(error),
        }
    }
    outcome
}
