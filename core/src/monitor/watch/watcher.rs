//! Holds the system's watches, and renews those that stopped working.

#![expect(clippy::disallowed_types, reason = "notify belongs here")]

use std::collections::{HashMap, HashSet};
use std::path::PathBuf;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::SystemTime;

use notify::{ErrorKind, EventKindMask, RecommendedWatcher, RecursiveMode, Watcher as _};

use super::routes::{Routes, watch_id};
use super::source::Watch;
use super::{ChangeSet, Source, Target, WatchEvent};
use crate::paths::Style;

/// The most watches that repobs takes. The system's limit is shared with the user's editor.
const MAX_WATCHES: usize = 50_000;

/// The file watcher, which keeps the operating system's watches in line with the folders to be
/// watched.
pub(in crate::monitor) struct Watcher {
    system: RecommendedWatcher,
    shared: Arc<Mutex<Shared>>,
    /// The creation time of the top folder of each watched source. A folder that was deleted and
    /// created again needs a new watch.
    created_at: HashMap<PathBuf, Option<SystemTime>>,
    limit: usize,
}

/// The state that the watcher shares with the callback that receives file events.
#[derive(Default)]
struct Shared {
    routes: Arc<Routes>,
    error: Option<String>,
}

/// The result of updating the watches: which have just started, what is not watched, and why.
#[derive(Debug, Default)]
pub(in crate::monitor) struct Coverage {
    /// The targets whose watches have just started, so that earlier changes were missed.
    pub begun: Vec<Target>,
    pub unwatched: Vec<Target>,
    pub error: Option<String>,
}

impl Watcher {
    pub fn start(watch_events: Arc<ChangeSet>) -> notify::Result<Self> {
        let shared = Arc::<Mutex<Shared>>::default();
        let for_handler = shared.clone();
        let handler = move |event: notify::Result<notify::Event>| {
            let mut shared = for_handler.lock().unwrap_or_else(PoisonError::into_inner);
            match event {
                Ok(event) if event.need_rescan() => {
                    for lost in shared.routes.after_overflow(event.user_data()) {
                        watch_events.mark(lost);
                    }
                }
                Ok(event) => {
                    for path in &event.paths {
                        for touch in shared.routes.watch_events(path, event.kind, Style::NATIVE) {
                            watch_events.mark(touch);
                        }
                    }
                }
                Err(error) => {
                    shared.error = Some(describe(&error));
                    watch_events.mark(WatchEvent::Everything);
                }
            }
        };
        // Access events are left out, or repobs's own reads would trigger more reads.
        let config = notify::Config::default()
            .with_event_kinds(EventKindMask::CORE)
            .with_follow_symlinks(false);
        let system = RecommendedWatcher::new(handler, config)?;
        Ok(Self { system, shared, created_at: HashMap::new(), limit: MAX_WATCHES })
    }

    /// Sets the watches for `sources`. If the limit is reached, earlier sources have priority.
    pub fn follow(&mut self, sources: &[Source]) -> notify::Result<Coverage> {
        let (before, error) = {
            let mut shared = self.shared.lock().unwrap_or_else(PoisonError::into_inner);
            (
                std::mem::replace(&mut shared.routes, Arc::new(Routes::new(sources))),
                shared.error.take(),
            )
        };
        let mut coverage = Coverage { error, ..Coverage::default() };
        let wanted = self.within_limit(sources, &mut coverage);
        let mut active = self.release_all_but(&wanted)?;
        let (mut begun, mut is_exhausted) = (HashSet::new(), false);
        for (source, watches) in &wanted {
            let mut is_covered = true;
            for Watch { path, is_recursive } in watches {
                if active.contains(path) {
                    continue;
                }
                if is_exhausted {
                    is_covered = false;
                    break;
                }
                let mode = if *is_recursive {
                    RecursiveMode::Recursive
                } else {
                    RecursiveMode::NonRecursive
                };
                let mut config = notify::WatchPathConfig::new(mode);
                // Only on Windows does each watch have a buffer of its own to overflow.
                if cfg!(windows) {
                    config = config.with_user_data(watch_id(path));
                }
                match self.system.watch_with(path, config) {
                    Ok(()) => {
                        active.insert(path.clone());
                        begun.insert(path);
                    }
                    // It is tried again, as an agent's folder may be made later.
                    Err(_) if !path.exists() => {}
                    Err(error) => {
                        is_exhausted = matches!(error.kind, ErrorKind::MaxFilesWatch);
                        coverage.error = Some(describe(&error));
                        is_covered = false;
                    }
                }
            }
            if !is_covered {
                coverage.unwatched.push(source.target.clone());
            }
            let has_begun = watches.iter().any(|watch| begun.contains(&watch.path));
            if has_begun || source.reaches_beyond(before.source(&source.root)) {
                coverage.begun.push(source.target.clone());
            }
        }
        Ok(coverage)
    }

    fn within_limit<'a>(
        &self,
        sources: &'a [Source],
        coverage: &mut Coverage,
    ) -> Vec<(&'a Source, Vec<Watch>)> {
        let (mut wanted, mut room) = (Vec::new(), self.limit);
        for source in sources {
            let watches = source.watches(sources, Style::NATIVE);
            if let Some(left) = room.checked_sub(watches.len()) {
                room = left;
                wanted.push((source, watches));
            } else {
                coverage.unwatched.push(source.target.clone());
                coverage.error = Some(format!("There are over {} folders to watch", self.limit));
            }
        }
        wanted
    }

    /// Removes the watches that are not wanted, and returns those that remain. It asks notify for
    /// the list, as notify drops a watch after an error.
    fn release_all_but(
        &mut self,
        wanted: &[(&Source, Vec<Watch>)],
    ) -> notify::Result<HashSet<PathBuf>> {
        let (mut kept, mut created_at) = (HashSet::new(), HashMap::new());
        for (source, watches) in wanted {
            let birth = source.root.metadata().and_then(|folder| folder.created()).ok();
            if self.created_at.get(&source.root).is_none_or(|known| *known == birth) {
                kept.extend(watches.iter().map(|watch| &watch.path));
            }
            created_at.insert(source.root.clone(), birth);
        }
        self.created_at = created_at;
        let mut active = HashSet::new();
        for watched in self.system.watched_paths()? {
            if kept.contains(&watched.path) {
                active.insert(watched.path);
            } else {
                // This fails only for a watch that the system has just removed.
                _ = self.system.unwatch(&watched.path);
            }
        }
        Ok(active)
    }
}

fn describe(error: &notify::Error) -> String {
    match error.kind {
        ErrorKind::MaxFilesWatch => {
            "The system's limit on watches (fs.inotify.max_user_watches) was reached".into()
        }
        _ => format!("A watch failed: {error}"),
    }
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;
    use crate::derive::WatchedFolders;
    use crate::model::{RepoId, WorktreeId};

    fn worktree(folder: &std::path::Path, name: &str) -> (Source, WatchEvent) {
        let id = WorktreeId { repo: RepoId(1), admin_name: Some(name.into()) };
        let root = folder.join(name);
        std::fs::create_dir(&root).unwrap();
        let watched_folders =
            WatchedFolders { folders: [root.clone()].into(), ..WatchedFolders::default() };
        (
            Source { root, target: Target::Files(id.clone(), Arc::new(watched_folders)) },
            WatchEvent::Files(id),
        )
    }

    #[test]
    fn what_is_past_the_limit_is_named_and_a_dead_watch_is_renewed() {
        let folder = tempfile::tempdir().unwrap();
        let [(first, touch), (second, _)] = ["a", "b"].map(|name| worktree(folder.path(), name));
        let (wake, woken) = crossbeam_channel::unbounded();
        let watch_events = Arc::new(ChangeSet::new(move || _ = wake.send(())));
        let mut watcher = Watcher { limit: 1, ..Watcher::start(watch_events.clone()).unwrap() };
        let sources = [first.clone(), second.clone()];

        let coverage = watcher.follow(&sources).unwrap();
        assert_eq!(coverage.unwatched, [second.target]);
        assert_eq!(coverage.error.unwrap(), "There are over 1 folders to watch");
        assert_eq!(watcher.follow(&sources).unwrap().begun, []);

        watcher.system.unwatch(&first.root).unwrap();
        assert_eq!(watcher.follow(&sources).unwrap().begun, [first.target]);
        std::fs::write(first.root.join("new"), "").unwrap();
        woken.recv_timeout(Duration::from_secs(60)).unwrap();
        assert!(watch_events.take().contains(&touch));
    }
}
