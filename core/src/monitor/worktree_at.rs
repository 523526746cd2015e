//! Finds the worktree that a folder on the command line means.

use std::path::Path;

use super::Survey;
use crate::Error;
use crate::git::checkout_holding;
use crate::model::Checkout;
use crate::paths::PathKey;

impl Survey {
    /// The innermost one. A submodule or another repository inside it is not part of it.
    pub fn worktree_at(&self, path: &Path) -> Result<&Checkout, Error> {
        let real = dunce::canonicalize(path)
            .map_err(|error| Error::Refused(format!("{}: {error}", path.display())))?;
        let key = PathKey::of(&real);
        let least_depth = checkout_holding(&real).map_or(0, |top| PathKey::of(&top).depth());
        let worktrees = self.snapshot().repositories.iter().flat_map(|repo| &repo.worktrees);
        let holders = worktrees
            .map(|worktree| (PathKey::of(&worktree.checkout.real_path), &worktree.checkout))
            .filter(|(top, _)| top.contains(&key) && top.depth() >= least_depth);
        holders.max_by_key(|(top, _)| top.depth()).map(|(_, checkout)| checkout).ok_or_else(|| {
            Error::Refused(format!("{} is not in an observed worktree", path.display()))
        })
    }
}
