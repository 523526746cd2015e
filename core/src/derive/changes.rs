//! What the readers of stacks and changes need from the facts.

use std::path::PathBuf;
use std::sync::Arc;

use super::{Facts, RepoFacts};
use crate::git::stacks::{StackRequest, WorktreeHead};
use crate::model::{Checkout, CommitId, RepoId, TaskRef};

impl Facts {
    pub fn stack_request(&self, id: RepoId) -> Option<StackRequest> {
        let repo = self.repositories.get(&id)?;
        let layout = repo.layout.ready()?;
        let heads = layout.checkouts.iter().map(|checkout| WorktreeHead {
            worktree: checkout.id.clone(),
            home: TaskRef::of(checkout),
            commit: checkout.head.clone(),
            merging: checkout.merging.clone(),
            verdict: repo.merge_of(checkout).cloned(),
        });
        Some(StackRequest {
            location: self.registration(id)?.location.clone(),
            refs: layout.refs.clone(),
            verdicts: repo.merges.clone(),
            heads: heads.collect(),
            landed_tips: self.landed_tips(id),
            chosen: (repo.notes_index.current.iter())
                .filter_map(|(home, notes)| Some((home.clone(), notes.compared_with.clone()?)))
                .collect(),
            objects: layout.objects,
        })
    }

    /// The tips that landed last. A deleted branch's tip still tells what landed with it.
    pub fn landed_tips(&self, id: RepoId) -> Arc<[CommitId]> {
        const NEWEST: usize = 200;
        let landings = self.user.landings.iter().rev().take(10 * NEWEST);
        landings.filter(|it| it.repo == id).take(NEWEST).map(|it| it.tip.clone()).collect()
    }
}

impl RepoFacts {
    /// The folders of the other worktrees inside this one.
    pub fn nested_in(&self, checkout: &Checkout) -> Vec<PathBuf> {
        let readable = self.checkouts().iter().filter(|other| other.is_readable());
        readable.filter(|other| other.lies_in(checkout)).map(|one| one.real_path.clone()).collect()
    }
}
