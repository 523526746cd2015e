//! A registered repository with everything known about it.
//!
//! What is asked of it lives in the files beside this one, so that the types it holds need not
//! know it.

mod clean_up;
mod former_home;
mod landing;
mod notes;
mod reviews;
mod tasks;

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::path::PathBuf;
use std::sync::Arc;

use jiff::Timestamp;

use crate::model::{
    BaseHistory, Branch, ChangeSummary, Checkout, Counts, Fact, Location, Merge, NotesIndex,
    Overlap, Plan, PullRequest, Pulls, RefName, Refs, Removal, RepoId, Reviewee, SinceReview,
    Stacks, Status, TaskRef, TrialOutcome, WorktreeId,
};
use crate::paths::PathKey;

/// What the user chose for a repository.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Registration {
    pub id: RepoId,
    pub location: Location,
    pub chosen_base: Option<RefName>,
    pub pull_requests: bool,
    pub branch_aliases: BTreeMap<RefName, String>,
    pub(crate) registered_at: Timestamp,
    /// Where it was before it was located again.
    pub(crate) former_paths: Vec<PathBuf>,
    /// The worktrees that got notes while they were detached.
    pub(crate) noted_worktrees: BTreeSet<TaskRef>,
}

impl Registration {
    pub fn name(&self) -> String {
        let mut names = self.location.path.iter().rev().map(|name| name.to_string_lossy());
        let name = names.find(|name| !matches!(&**name, ".bare" | ".git")).unwrap_or_default();
        name.strip_suffix(".git").unwrap_or(&name).to_owned()
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Repository {
    pub id: RepoId,
    /// Its folder, with the one above where another repository has the same name.
    pub name: String,
    pub registration: Arc<Registration>,
    /// Its Git directory is no longer where it was registered.
    pub missing: bool,
    pub refs: Fact<Arc<Refs>>,
    /// What else could not be worked out about it, a sentence or two for each.
    pub errors: Vec<String>,
    /// The main worktree, then the others by path.
    pub worktrees: Vec<Worktree>,
    pub overlaps: Arc<Vec<Overlap>>,
    /// None unless the user turned pull requests on.
    pub pulls: Option<Fact<Arc<Pulls>>>,
    pub(crate) merges: Arc<BTreeMap<RefName, Arc<Merge>>>,

    pub(crate) trials: Arc<BTreeMap<[WorktreeId; 2], TrialOutcome>>,
    /// Where its linked worktrees are or have been.
    pub(crate) worktree_paths: Arc<HashSet<PathKey>>,
    pub(crate) plan: Option<Arc<Plan>>,
    pub(crate) base_history: Option<Arc<BaseHistory>>,
    pub(crate) stacks: Option<Arc<Stacks>>,

    pub(crate) reviews: Arc<BTreeMap<Reviewee, SinceReview>>,
    pub(crate) notes_index: Arc<NotesIndex>,
}

impl Repository {
    /// The branch that a worktree is on, or will return to.
    pub fn branch_of(&self, worktree: &Worktree) -> Option<&Branch> {
        self.refs.last_known()?.branch(worktree.checkout.home_branch()?)
    }

    pub fn branches(&self) -> &[Branch] {
        self.refs.last_known().map_or(&[], |refs| &refs.branches)
    }

    pub fn worktree(&self, id: &WorktreeId) -> Option<&Worktree> {
        self.worktrees.iter().find(|worktree| worktree.checkout.id == *id)
    }

    /// None for a remote-tracking branch, without a base, and until a first verdict has come.
    /// While a new one is worked out, the one before stands and [`Merge::is_refreshing`].
    pub fn merge(&self, branch: &Branch) -> Option<&Merge> {
        self.refs.ready()?;
        self.merges.get(&branch.name).map(Arc::as_ref)
    }

    pub fn base_history(&self) -> Option<&BaseHistory> {
        self.base_history.as_deref()
    }

    pub fn pull_request(&self, branch: &Branch) -> Option<&PullRequest> {
        self.pulls.as_ref()?.last_known()?.of(branch, self.refs.last_known()?)
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Worktree {
    pub checkout: Checkout,
    pub status: Fact<Arc<Status>>,
    /// None while pending.
    pub removal: Option<Removal>,
    /// None while pending, and if it cannot be read.
    pub(crate) changes: Option<ChangeSummary>,
    /// The verdict on its `HEAD`, if it has no branch.
    pub(crate) detached_merge: Option<Arc<Merge>>,
    /// What could not be worked out about it besides its status, a sentence or two for each.
    pub errors: Vec<String>,
}

impl Worktree {
    pub fn counts(&self) -> Option<Counts> {
        self.status.ready().map(|status| status.counts)
    }
}
