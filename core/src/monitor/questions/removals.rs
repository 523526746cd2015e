//! Whether worktrees can be removed now, judged from reads that began after the asking.

use std::sync::Arc;

use strum::VariantArray;

use crate::Error;
use crate::model::{Provider, Repository, WorktreeId};
use crate::monitor::Question;
use crate::monitor::job::{Job, Key, Known, Tools};
use crate::monitor::jobs::{Files, Folders, Holdings, Refs, Sessions};
use crate::monitor::question::Ask;

impl Question<Vec<Arc<Repository>>> {
    /// The repositories of these worktrees, once the worktrees and their agents have been read again.
    pub fn removals(worktrees: Vec<WorktreeId>) -> Self {
        Self::new(Removals(worktrees))
    }
}

struct Removals(Vec<WorktreeId>);

impl Ask for Removals {
    type Input = Vec<Arc<Repository>>;
    type Memory = ();
    type Answer = Vec<Arc<Repository>>;

    fn rereads(&self) -> Vec<Key> {
        let own = self.0.iter().flat_map(|id| {
            [Refs(id.repo).key(), Files(id.clone()).key(), Holdings(id.clone()).key()]
        });
        let agents = Provider::VARIANTS.iter().map(|provider| Sessions(*provider).key());
        own.chain(agents).chain([Folders.key()]).collect()
    }

    fn input(&self, Known { snapshot, .. }: &Known) -> Option<Self::Input> {
        let mut listed = self.0.iter().filter_map(|id| snapshot.worktree(id));
        let is_judged = listed.all(|(_, worktree)| worktree.removal.is_some());
        let repositories = snapshot.repositories.iter();
        let asked = repositories.filter(|repo| self.0.iter().any(|id| id.repo == repo.id));
        is_judged.then(|| asked.cloned().collect())
    }

    fn answer(&self, input: &Self::Input, (): &mut (), _: &Tools) -> Result<Self::Answer, Error> {
        Ok(input.clone())
    }
}
