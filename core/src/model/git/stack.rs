//! Which branch was cut from which, and where each task's own work starts.

use std::collections::BTreeMap;
use std::sync::Arc;

use crate::model::{ChangeSize, CommitId, Merge, RefName, WorktreeId};

/// The unmerged local branch that another was cut from.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Parent {
    pub branch: RefName,
    /// It has commits that the child lacks.
    pub(crate) has_moved_on: bool,
}

/// Why a stacked branch needs a rebase.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Restack {
    ParentMovedOn,
    /// By a squash or a rebase, so the branch still holds the parent's old commits.
    ParentLanded,
}

impl Restack {
    pub fn words(self) -> &'static str {
        match self {
            Self::ParentMovedOn => "its parent has moved on",
            Self::ParentLanded => "work below it has landed",
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Stacks {
    pub parents: BTreeMap<RefName, Parent>,
    /// The unmerged branches that still hold commits that were squashed or rebased in.
    pub landed: BTreeMap<RefName, AboveLanded>,
    /// For each worktree, or why its history cannot be read.
    pub starts: BTreeMap<WorktreeId, Result<Start, String>>,
}

/// What a branch holds beyond its commits that have landed.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct AboveLanded {
    pub tip: CommitId,
    /// The last of those.
    pub cut: CommitId,
    pub size: ChangeSize,
    pub commits: Vec<CommitId>,
}

/// What a task's files are compared with.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Start {
    /// The `HEAD` that it was found for.
    pub head: Option<CommitId>,
    /// None is the empty tree.
    pub commit: Option<CommitId>,
    pub with: Option<RefName>,
    /// A merge is stopped, so `commit` need not be an ancestor of `head`.
    pub is_merging: bool,
}

impl Stacks {
    pub fn parent(&self, branch: &RefName) -> Option<&Parent> {
        self.parents.get(branch)
    }

    /// The verdicts, with no branch's size or commits counting a parent that has landed.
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
