//! Finds the worktree that a session's folder lies in.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::{Facts, Folder};
use crate::model::WorktreeId;
use crate::paths::PathKey;

#[derive(Default, PartialEq)]
pub(super) struct Places {
    roots: HashMap<PathKey, WorktreeId>,
    folders: Arc<HashMap<PathBuf, Folder>>,
}

impl Places {
    pub fn new(facts: &Facts) -> Self {
        let mut checkouts: Vec<_> = facts.checkouts().filter(|one| !one.missing).collect();
        // Where a stale entry and a sound worktree share a path, the later insertion wins.
        checkouts.sort_by_key(|checkout| checkout.is_readable());
        let roots = checkouts.into_iter().map(|one| (PathKey::of(&one.real_path), one.id.clone()));
        Self { roots: roots.collect(), folders: facts.folders.clone() }
    }

    /// None for a folder that is gone or inside another checkout: a deleted nested worktree's
    /// sessions would otherwise land on its parent.
    pub fn worktree(&self, cwd: &Path) -> Option<&WorktreeId> {
        self.roots.get(self.folders.get(cwd)?.checkout.as_ref()?)
    }

    /// Every worktree whose removal would pull the folder away, whichever repository it is in.
    pub fn enclosing(&self, cwd: &Path) -> Vec<WorktreeId> {
        let real = self.folders.get(cwd).and_then(|folder| folder.real.clone());
        let real = real.unwrap_or_else(|| PathKey::of(cwd));
        real.ancestors().filter_map(|ancestor| self.roots.get(ancestor)).cloned().collect()
    }

    pub fn repository(&self, cwd: &Path) -> Option<&PathBuf> {
        self.folders.get(cwd)?.repository.as_ref()
    }
}
