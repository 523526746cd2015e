//! The things that can be watched, and the watches that each needs on each system.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::derive::WatchedFolders;
use crate::model::{Provider, RepoId, WorktreeId};
use crate::paths::Style;

/// The folders in a Git directory that have watches of their own on Linux.
pub(super) const GIT_FOLDERS: [&str; 4] = ["refs", "reftable", "worktrees", "info"];

/// A folder to watch, and the agent, repository or worktree that it belongs to.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(in crate::monitor) struct Source {
    pub root: PathBuf,
    pub target: Target,
}

/// What a watched folder holds: an agent's files, a repository's Git directory, or a worktree's
/// files.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(in crate::monitor) enum Target {
    Agent(Provider),
    Git(RepoId),
    Files(WorktreeId, Arc<WatchedFolders>),
}

/// One watch to request from the operating system.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Watch {
    pub path: PathBuf,
    pub is_recursive: bool,
}

impl Source {
    /// Lists the watches that this source needs.
    ///
    /// On Linux each folder costs a watch, so only those that matter get one. On Windows one watch
    /// covers a tree, and a watch nested in another would stop the folders between them from being
    /// renamed.
    pub(super) fn watches(&self, all: &[Self], style: Style) -> Vec<Watch> {
        let watch = |path: &Path, is_recursive| Watch { path: path.to_owned(), is_recursive };
        match (style, &self.target) {
            (Style::Windows, _) => {
                let above =
                    all.iter().map(|other| &other.root).filter(|root| self.root.starts_with(root));
                above.min().map(|outermost| watch(outermost, true)).into_iter().collect()
            }
            (Style::Unix, Target::Agent(_)) => vec![watch(&self.root, true)],
            (Style::Unix, Target::Git(_)) => {
                let inner = GIT_FOLDERS.map(|name| watch(&self.root.join(name), true));
                std::iter::once(watch(&self.root, false)).chain(inner).collect()
            }
            (Style::Unix, Target::Files(_, watched_folders)) => {
                watched_folders.folders.iter().map(|folder| watch(folder, false)).collect()
            }
        }
    }

    /// Tells whether this source covers a folder that `before` did not, where a change may have
    /// been missed.
    pub(super) fn reaches_beyond(&self, before: Option<&Self>) -> bool {
        match (&self.target, before.map(|before| &before.target)) {
            (Target::Files(_, now), Some(Target::Files(_, before))) => {
                !Arc::ptr_eq(now, before) && !now.folders.is_subset(&before.folders)
            }
            (target, before) => before != Some(target),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn on_windows_no_watch_lies_inside_another() {
        let files = |name: &str| {
            let id = WorktreeId { repo: RepoId(1), admin_name: Some(name.into()) };
            Target::Files(id, Arc::default())
        };
        let sources = [
            ("/code/shop/.git", Target::Git(RepoId(1))),
            ("/code/shop", files("main")),
            ("/code/shop/.claude/worktrees/a", files("a")),
            ("/code/shop-b", files("b")),
            ("/home/.codex/sessions", Target::Agent(Provider::Codex)),
        ]
        .map(|(root, target)| Source { root: root.into(), target });
        let mut watches: Vec<_> =
            sources.iter().flat_map(|source| source.watches(&sources, Style::Windows)).collect();
        watches.dedup();
        let right = ["/code/shop", "/code/shop-b", "/home/.codex/sessions"];
        assert_eq!(watches, right.map(|path| Watch { path: path.into(), is_recursive: true }));
    }
}
