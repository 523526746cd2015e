//! What the readers of stacks and changes need from the facts.

use std::collections::BTreeMap;
use std::path::PathBuf;

use super::{Facts, RepoFacts};
use crate::git::stacks::{StackRequest, WorktreeHead};
use crate::model::{ChangeSummary, Checkout, RepoId, WorktreeId};

impl Facts {
    pub fn stack_request(&self, id: RepoId) -> Option<StackRequest> {
        let repo = self.repositories.get(&id)?;
        let layout = repo.layout.ready()?;
        let heads = layout.checkouts.iter().map(|checkout| WorktreeHead {
            worktree: checkout.id.clone(),
            branch: checkout.home_branch().cloned(),
            commit: checkout.head.clone(),
            state: repo.merge_of(checkout).map(|merge| merge.tip_state),
        });
        Some(StackRequest {
            location: self.registration(id)?.location.clone(),
            refs: layout.refs.clone(),
            verdicts: repo.merges.clone(),
            heads: heads.collect(),
            objects: layout.objects,
        })
    }
}

impl RepoFacts {
    /// The folders of the other worktrees inside this one.
    pub fn nested_in(&self, checkout: &Checkout) -> Vec<PathBuf> {
        let readable = self.checkouts().iter().filter(|other| other.is_readable());
        readable.filter(|other| other.lies_in(checkout)).map(|one| one.real_path.clone()).collect()
    }

    pub(super) fn change_summaries(&self) -> BTreeMap<WorktreeId, ChangeSummary> {
        let readable = self.checkouts().iter().filter(|one| self.status(one).error().is_none());
        let summaries = readable.filter_map(|checkout| {
            let summary = self.worktrees.get(&checkout.id)?.changes.ready()?;
            Some((checkout.id.clone(), summary.clone()))
        });
        summaries.collect()
    }
}
