//! Finds the worktree that a session's folder lies in.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use super::Facts;
use crate::model::WorktreeId;
use crate::paths::PathKey;

/// What the disk says about a folder that a log names.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Folder {
    /// With links and short names resolved. None when the folder is gone or was not looked at.
    pub real: Option<PathKey>,
    /// The nearest folder at or above it that has a `.git`.
    pub checkout: Option<PathKey>,
    pub repository: Option<PathBuf>,
}

pub(super) struct Places<'a> {
    roots: HashMap<PathKey, &'a WorktreeId>,
    folders: &'a HashMap<PathBuf, Folder>,
}

impl<'a> Places<'a> {
    pub fn new(facts: &'a Facts) -> Self {
        let layouts = facts.repositories.values().filter_map(|repo| repo.layout.last_known());
        let mut checkouts: Vec<_> =
            layouts.flat_map(|layout| &layout.checkouts).filter(|one| !one.missing).collect();
        // Where a stale entry and a sound worktree share a path, the later insertion wins.
        checkouts.sort_by_key(|checkout| checkout.is_readable());
        let roots =
            checkouts.into_iter().map(|checkout| (PathKey::of(&checkout.real_path), &checkout.id));
        Self { roots: roots.collect(), folders: &facts.folders }
    }

    /// None for a folder that is gone or inside another checkout: a deleted nested worktree's
    /// sessions would otherwise land on its parent.
    pub fn worktree(&self, cwd: &Path) -> Option<&'a WorktreeId> {
        self.roots.get(self.folders.get(cwd)?.checkout.as_ref()?).copied()
    }

    /// The worktree whose removal would pull the folder away, submodules and all.
    pub fn enclosing(&self, cwd: &Path) -> Option<&'a WorktreeId> {
        let spelled = || PathKey::of(cwd);
        let real =
            self.folders.get(cwd).and_then(|folder| folder.real.clone()).unwrap_or_else(spelled);
        real.ancestors().find_map(|ancestor| self.roots.get(ancestor).copied())
    }

    pub fn repository(&self, cwd: &Path) -> Option<&'a PathBuf> {
        self.folders.get(cwd)?.repository.as_ref()
    }
}
