//! Stacked branches: which branch was created from which, and where each task's own work starts.

use std::collections::BTreeMap;
use std::sync::Arc;

use crate::model::{ChangeSize, CommitId, Merge, RefName, WorktreeId};

/// The unmerged local branch that another branch was created from.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Parent {
    pub branch: RefName,
    /// Whether the parent has commits that the child lacks.
    pub(crate) has_moved_on: bool,
}

/// Why a stacked branch needs a rebase.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Restack {
    ParentMovedOn,
    /// The parent was squashed or rebased into the base, so the branch still holds its old commits.
    ParentLanded,
}

impl Restack {
    pub fn words(self) -> &'static str {
        match self {
            Self::ParentMovedOn => "Parent changed: needs rebase",
            Self::ParentLanded => "Parent merged: needs rebase",
        }
    }
}

/// The parents of a repository's stacked branches, and the start of each worktree's task.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Stacks {
    pub parents: BTreeMap<RefName, Parent>,
    /// The unmerged branches that still hold commits that were squashed or rebased in.
    pub landed: BTreeMap<RefName, AboveLanded>,
    /// The start of each worktree's task, or why its history cannot be read.
    pub starts: BTreeMap<WorktreeId, Result<Start, String>>,
}

/// The work that a branch holds on top of its commits that have already landed.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct AboveLanded {
    pub tip: CommitId,
    /// The newest of the branch's commits that have landed. The branch's own work begins after it.
    pub cut: CommitId,
    pub size: ChangeSize,
    pub commits: Vec<CommitId>,
}

/// The commit that a task's files are compared with, which is where its own work begins.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Start {
    /// The task's `HEAD` when this start was found.
    pub head: Option<CommitId>,
    /// The start itself. None is the empty tree.
    pub commit: Option<CommitId>,
    pub with: Option<RefName>,
    /// Whether a merge is under way, in which case `commit` need not be an ancestor of `head`.
    pub is_merging: bool,
}

impl Stacks {
    pub fn parent(&self, branch: &RefName) -> Option<&Parent> {
        self.parents.get(branch)
    }

    /// Adjusts merge verdicts so that no branch's size or commits include those of a parent that
    /// has landed.
    pub fn without_landed_work(
        &self,
        merges: &Arc<BTreeMap<RefName, Arc<Merge>>>,
    ) -> Arc<BTreeMap<RefName, Arc<Merge>>> {
        let mut merges = merges.clone();
        for (branch, above) in &self.landed {
            let Some(merge) = merges.get(branch).filter(|merge| merge.tip == above.tip) else {
                continue;
            };
            let mut merge = Merge::clone(merge);
            merge.size = Some(above.size);
            merge.commits.retain(|commit| above.commits.contains(&commit.id));
            Arc::make_mut(&mut merges).insert(branch.clone(), Arc::new(merge));
        }
        merges
    }
}
