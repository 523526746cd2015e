//! Maps a file event to the facts that it may have changed.

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use notify::EventKind;
use notify::event::ModifyKind;

use super::source::GIT_FOLDERS;
use super::{Source, Target};
use crate::derive::WatchedFolders;
use crate::model::{Provider, RepoId, WorktreeId};
use crate::paths::Style;

/// The most events that may wait for the planner. Further ones are recorded as a single
/// `WatchEvent::Everything`.
const MAX_PENDING_EVENTS: usize = 10_000;

/// What a file event may have changed, and so what should be read again.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(in crate::monitor) enum WatchEvent {
    Refs(RepoId),
    /// A linked worktree's own refs or submodule repositories changed.
    AtRisk(WorktreeId),
    Files(WorktreeId),
    /// Files were deleted in a worktree. Used only on Windows, where reading it now would block
    /// further deletions.
    Removals(WorktreeId),
    Log(Provider, PathBuf),
    /// A watched folder was created or deleted, so the watches need renewing.
    Watches,
    /// The watcher lost events.
    Everything,
}

/// The set of watch events that the planner has not yet taken.
pub(in crate::monitor) struct ChangeSet {
    marked: Mutex<BTreeSet<WatchEvent>>,
    wake: Box<dyn Fn() + Send + Sync>,
}

impl ChangeSet {
    /// Creates an empty set. `wake` is called for the first change after each take.
    pub fn new(wake: impl Fn() + Send + Sync + 'static) -> Self {
        Self { marked: Mutex::default(), wake: Box::new(wake) }
    }

    pub fn take(&self) -> BTreeSet<WatchEvent> {
        std::mem::take(&mut self.marked.lock().unwrap_or_else(PoisonError::into_inner))
    }

    pub(super) fn mark(&self, touch: WatchEvent) {
        let mut marked = self.marked.lock().unwrap_or_else(PoisonError::into_inner);
        if marked.is_empty() {
            (self.wake)();
        }
        let is_full = marked.len() >= MAX_PENDING_EVENTS;
        marked.insert(if is_full { WatchEvent::Everything } else { touch });
    }
}

/// The watched folders by path, for finding which agent, repository or worktree a file event
/// concerns. Where one folder lies inside another, the inner one gets the event.
#[derive(Default)]
pub(super) struct Routes(HashMap<PathBuf, Source>);

impl Routes {
    pub fn new(sources: &[Source]) -> Self {
        Self(sources.iter().map(|source| (source.root.clone(), source.clone())).collect())
    }

    pub fn source(&self, root: &Path) -> Option<&Source> {
        self.0.get(root)
    }

    /// Lists what may have changed when one watch lost events. `watch` is its [`watch_id`], or None
    /// if the system does not say which watch it was.
    pub fn after_overflow(&self, watch: Option<u64>) -> Vec<WatchEvent> {
        let Some(top) = self.0.keys().find(|root| Some(watch_id(root)) == watch) else {
            return vec![WatchEvent::Everything];
        };
        let mut events = vec![WatchEvent::Watches];
        for source in self.0.values().filter(|source| source.root.starts_with(top)) {
            match &source.target {
                Target::Agent(_) => return vec![WatchEvent::Everything],
                // The lost events may have been deletions, which a read at once would block.
                Target::Files(id, _) => {
                    events.extend([WatchEvent::Removals(id.clone()), WatchEvent::Refs(id.repo)]);
                }
                Target::Git(repo) => {
                    events.push(WatchEvent::Refs(*repo));
                    events.extend(self.0.values().filter_map(|other| match &other.target {
                        Target::Files(id, _) if id.repo == *repo && !id.is_main() => {
                            Some(WatchEvent::AtRisk(id.clone()))
                        }
                        _ => None,
                    }));
                }
            }
        }
        events
    }

    pub fn watch_events(&self, path: &Path, kind: EventKind, style: Style) -> Vec<WatchEvent> {
        let Some(source) = path.ancestors().find_map(|folder| self.0.get(folder)) else {
            return Vec::new();
        };
        let relative = path.strip_prefix(&source.root).unwrap_or(path);
        let is_root = relative.as_os_str().is_empty();
        let comes_or_goes = matches!(
            kind,
            EventKind::Create(_) | EventKind::Remove(_) | EventKind::Modify(ModifyKind::Name(_))
        );
        let (mut watch_events, may_be_watched) = match &source.target {
            Target::Agent(provider) => (vec![WatchEvent::Log(*provider, path.to_owned())], is_root),
            Target::Git(repo) => {
                let has_watch = GIT_FOLDERS.iter().any(|name| relative == Path::new(name));
                (in_git_folder(*repo, relative), is_root || has_watch)
            }
            Target::Files(id, watched_folders) => {
                if !is_root && !matters(watched_folders, path, relative, comes_or_goes) {
                    return Vec::new();
                }
                let is_removal = style == Style::Windows && matches!(kind, EventKind::Remove(_));
                let touch = if is_removal { WatchEvent::Removals } else { WatchEvent::Files };
                let mut watch_events = vec![touch(id.clone())];
                // Only the list of worktrees can tell what became of the folder or its link.
                if comes_or_goes && (is_root || relative == Path::new(".git")) {
                    watch_events.push(WatchEvent::Refs(id.repo));
                }
                (watch_events, watched_folders.folders.contains(path))
            }
        };
        if comes_or_goes && may_be_watched {
            watch_events.push(WatchEvent::Watches);
        }
        watch_events
    }
}

/// The number by which notify's events name the watch on `path`.
pub(super) fn watch_id(path: &Path) -> u64 {
    xxhash_rust::xxh3::xxh3_64(path.as_os_str().as_encoded_bytes())
}

fn in_git_folder(repo: RepoId, relative: &Path) -> Vec<WatchEvent> {
    let parts: Vec<_> = relative.iter().map(|part| part.to_str().unwrap_or_default()).collect();
    let linked = |name: &str| WorktreeId { repo, admin_name: Some(name.into()) };
    match parts[..] {
        [.., name] if name.ends_with(".lock") => Vec::new(),
        ["objects" | "lfs" | "logs", ..] => Vec::new(),
        // Git is still writing this table.
        ["reftable", name] | ["worktrees", _, "reftable", name] if name.contains(".temp") => {
            Vec::new()
        }
        ["worktrees", name, "refs" | "reftable" | "modules", ..] => {
            vec![WatchEvent::Refs(repo), WatchEvent::AtRisk(linked(name))]
        }
        _ => vec![WatchEvent::Refs(repo)],
    }
}

/// Tells whether an event can change the status. Events in an ignored folder cannot, nor can a
/// write to a file known to be ignored.
fn matters(
    watched_folders: &WatchedFolders,
    path: &Path,
    relative: &Path,
    comes_or_goes: bool,
) -> bool {
    if !path.parent().is_some_and(|folder| watched_folders.folders.contains(folder)) {
        return false;
    }
    comes_or_goes
        || path.ends_with(".gitignore")
        || !relative.ancestors().any(|entry| watched_folders.ignored.contains(entry))
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use notify::event::{CreateKind, DataChange, RemoveKind};

    use super::*;

    #[test]
    fn an_overflow_reaches_only_what_its_watch_covers() {
        let repo = RepoId(1);
        let linked = WorktreeId { repo, admin_name: Some("a".into()) };
        let sources = [
            ("/r/.git", Target::Git(repo)),
            ("/a", Target::Files(linked.clone(), Arc::default())),
            ("/other/.git", Target::Git(RepoId(2))),
            ("/sessions", Target::Agent(Provider::Codex)),
        ];
        let routes =
            Routes::new(&sources.map(|(root, target)| Source { root: root.into(), target }));
        let after = |root: &str| routes.after_overflow(Some(watch_id(Path::new(root))));
        let (watches, refs) = (WatchEvent::Watches, WatchEvent::Refs(repo));
        assert_eq!(
            after("/a"),
            [watches.clone(), WatchEvent::Removals(linked.clone()), refs.clone()]
        );
        assert_eq!(after("/r/.git"), [watches, refs, WatchEvent::AtRisk(linked)]);
        assert_eq!(after("/sessions"), [WatchEvent::Everything]);
        assert_eq!(routes.after_overflow(None), [WatchEvent::Everything]);
    }

    #[test]
    fn an_event_reaches_what_it_may_have_changed_and_nothing_else() {
        let repo = RepoId(1);
        let main = WorktreeId { repo, admin_name: None };
        let nested = WorktreeId { repo, admin_name: Some("a".into()) };
        let watched_folders = |folders: &[&str], ignored: &[&str]| {
            let paths = |names: &[&str]| names.iter().map(PathBuf::from).collect();
            Arc::new(WatchedFolders { folders: paths(folders), ignored: paths(ignored) })
        };
        let sources = [
            ("/r/.git", Target::Git(repo)),
            (
                "/r",
                Target::Files(
                    main.clone(),
                    watched_folders(&["/r", "/r/src"], &["dist/", "app.log"]),
                ),
            ),
            ("/r/dist/a", Target::Files(nested.clone(), watched_folders(&["/r/dist/a"], &[]))),
        ];
        let routes =
            Routes::new(&sources.map(|(root, target)| Source { root: root.into(), target }));
        let write = EventKind::Modify(ModifyKind::Data(DataChange::Any));
        let (create, remove) =
            (EventKind::Create(CreateKind::Any), EventKind::Remove(RemoveKind::Any));
        let files = WatchEvent::Files(main.clone());
        let cases = [
            ("/r/src/a.rs", write, vec![files.clone()]),
            ("/r/src/.env", create, vec![files.clone()]),
            ("/r/src", remove, vec![WatchEvent::Removals(main), WatchEvent::Watches]),
            ("/r/dist/deep/out.js", create, vec![]),
            ("/r/dist", write, vec![]),
            ("/r/app.log", write, vec![]),
            ("/r/app.log", create, vec![files]),
            ("/r/dist/a/x", write, vec![WatchEvent::Files(nested.clone())]),
            ("/r/.git/objects/ab/cd", create, vec![]),
            ("/r/.git/index.lock", create, vec![]),
            ("/r/.git/refs/heads/x", create, vec![WatchEvent::Refs(repo)]),
            ("/r/.git/reftable", create, vec![WatchEvent::Refs(repo), WatchEvent::Watches]),
            ("/r/.git/reftable/tables.list", create, vec![WatchEvent::Refs(repo)]),
            ("/r/.git/reftable/0x01-0x01-5f.temp.Ab3", write, vec![]),
            (
                "/r/.git/worktrees/a/reftable/tables.list",
                create,
                vec![WatchEvent::Refs(repo), WatchEvent::AtRisk(nested.clone())],
            ),
            (
                "/r/.git/worktrees/a/refs/x",
                create,
                vec![WatchEvent::Refs(repo), WatchEvent::AtRisk(nested)],
            ),
            ("/elsewhere", write, vec![]),
        ];
        for (path, kind, right) in cases {
            assert_eq!(routes.watch_events(Path::new(path), kind, Style::Windows), right, "{path}");
        }
    }
}
