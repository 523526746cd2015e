//! What has been read of one repository and its worktrees.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::path::PathBuf;
use std::sync::Arc;

use jiff::Timestamp;

use crate::git::status::Uncommitted;
use crate::git::{Layout, MergeSide, SharedPlanMemo};
use crate::model::{
    BaseHistory, ChangeSummary, Checkout, CommitId, Fact, Landing, Merge, MergeState, Merges,
    NotesIndex, OutsideEdit, Overlap, OwnWork, Plan, Pulls, RefName, Reviewee, SinceReview, Stacks,
    Status, TaskNotes, Tests, TrialOutcome, WorktreeId,
};

/// The cause of each failed job, keyed by the sentence that says what could not be read.
pub(crate) type JobErrors = BTreeMap<&'static str, String>;

pub(super) fn sentences(errors: &JobErrors) -> Vec<String> {
    errors.iter().map(|(what, cause)| format!("{what} {cause}")).collect()
}

/// The latest results of the jobs about one repository and its worktrees.
#[derive(Debug, Default)]
pub(crate) struct RepoFacts {
    pub errors: JobErrors,
    /// Landings that were read for the journal, and that the store may not hold yet.
    pub landings: Vec<Landing>,
    /// The branch and tip of each landing that the store holds.
    pub stored_landings: HashSet<(RefName, CommitId)>,
    /// The tips of the latest stored landings. A deleted branch's tip still tells which other
    /// branches landed with it.
    pub landed_tips: Arc<[CommitId]>,
    pub layout: Fact<Arc<Layout>>,
    pub remote_tips: Arc<Vec<CommitId>>,
    pub is_missing: bool,
    pub read_at: Option<Timestamp>,
    /// What has been read of each worktree in the layout.
    pub worktrees: BTreeMap<WorktreeId, WorktreeFacts>,
    pub judged: Option<Merges>,
    /// The merge verdict to show for each local branch. The previous verdict is kept until a new
    /// one arrives.
    pub merges: Arc<BTreeMap<RefName, Arc<Merge>>>,
    pub stacks: Option<Arc<Stacks>>,
    pub overlaps: Arc<Vec<Overlap>>,
    /// The result of the latest trial merge for each pair of overlapping worktrees.
    pub trials: Arc<BTreeMap<[WorktreeId; 2], TrialOutcome>>,
    /// The latest merge order with no branch left out.
    pub plan: Option<Arc<Plan>>,
    pub plan_memo: SharedPlanMemo,
    pub reviews: Arc<BTreeMap<Reviewee, SinceReview>>,
    pub base_history: Option<Arc<BaseHistory>>,
    pub pulls: Fact<Arc<Pulls>>,
    pub pull_failures: u32,
    /// The stored notes of the repository and its tasks, oldest first.
    pub task_notes: Vec<Arc<TaskNotes>>,
    pub notes_index: Arc<NotesIndex>,
}

impl RepoFacts {
    pub fn checkouts(&self) -> &[Checkout] {
        self.layout.last_known().map_or(&[], |layout| &layout.checkouts)
    }

    /// The folders of the other worktrees that lie inside the folder of `checkout`.
    pub fn nested_in(&self, checkout: &Checkout) -> Vec<PathBuf> {
        let readable = self.checkouts().iter().filter(|other| other.is_readable());
        readable.filter(|other| other.lies_in(checkout)).map(|one| one.real_path.clone()).collect()
    }

    /// Updates the facts that depend on the repository's branches and worktrees, after a new
    /// `layout` was stored.
    pub fn apply_layout(&mut self) {
        let Some(layout) = self.layout.ready() else { return };
        let mut before = std::mem::take(&mut self.worktrees);
        for checkout in &layout.checkouts {
            self.worktrees
                .insert(checkout.id.clone(), before.remove(&checkout.id).unwrap_or_default());
        }
        let remote = layout.refs.branches.iter().filter(|branch| !branch.name.is_local());
        let remote_tips: Vec<_> = remote.map(|branch| branch.tip.clone()).collect();
        if *self.remote_tips != remote_tips {
            self.remote_tips = Arc::new(remote_tips);
        }
        self.align_merges();
        self.index_notes();
    }

    /// Rebuilds `merges`, the merge verdict to show for each local branch. A branch without a
    /// current verdict keeps its earlier one, marked as refreshing, unless that would call a new
    /// commit merged.
    pub fn align_merges(&mut self) {
        let Some(refs) = self.layout.last_known().map(|layout| &layout.refs) else { return };
        let mut merges = BTreeMap::new();
        for branch in refs.branches.iter().filter(|branch| branch.name.is_local()) {
            let earlier = || {
                let earlier = self.merges.get(&branch.name).filter(|_| refs.base().is_some())?;
                let still_serves = earlier.tip == branch.tip
                    || earlier.state.may_hold_own_work()
                    || earlier.state == MergeState::Base;
                still_serves.then(|| {
                    if earlier.is_refreshing() {
                        earlier.clone()
                    } else {
                        Arc::new(earlier.refreshing())
                    }
                })
            };
            if let Some(merge) =
                self.verdict(Some(&branch.name), &branch.tip).cloned().or_else(earlier)
            {
                merges.insert(branch.name.clone(), merge);
            }
        }
        if *self.merges != merges {
            self.merges = Arc::new(merges);
        }
    }

    /// The verdict on a worktree's HEAD against the base as it is now.
    pub fn merge_of(&self, checkout: &Checkout) -> Option<&Arc<Merge>> {
        self.verdict(checkout.branch.as_ref(), checkout.head.as_ref()?)
    }

    /// Returns the worktree as one side of a trial merge. None if its status is pending or failed.
    pub fn merge_side(&self, checkout: &Checkout) -> Option<MergeSide> {
        let known = self.worktrees.get(&checkout.id).filter(|_| checkout.is_readable())?;
        let files = known.uncommitted.as_ref().filter(|_| known.status.ready().is_some())?;
        let uncommitted = (!files.is_empty()).then(|| (checkout.clone(), files.clone()));
        Some(MergeSide { head: files.head.clone(), uncommitted })
    }

    /// The commits of a worktree that the base lacks, and the paths that they change. While a new
    /// merge verdict is awaited, this returns the previous result.
    pub fn own_work(&self, checkout: &Checkout) -> Option<&Arc<OwnWork>> {
        let has_none = checkout.head.is_none()
            || self.layout.last_known()?.refs.base().is_none()
            || self.merge_of(checkout).is_some_and(|merge| !merge.tip_state.may_hold_own_work());
        self.worktrees.get(&checkout.id)?.work.as_ref().filter(|_| !has_none)
    }

    /// The status of a worktree. It is a failure if the worktree or the repository cannot be read,
    /// and pending if it was read for another `HEAD`.
    pub fn status(&self, checkout: &Checkout) -> Fact<Arc<Status>> {
        let Some(known) = self.worktrees.get(&checkout.id) else { return Fact::Pending };
        let mut status = known.status.clone();
        let missing = checkout.missing.then_some("The worktree's folder is missing.");
        if let Some(error) = self.layout.error().or(checkout.damage.as_deref()).or(missing) {
            status.fail(error.to_owned(), known.read_at);
        }
        match status.ready() {
            Some(ready) if ready.head != checkout.head => Fact::Pending,
            _ => status,
        }
    }

    fn verdict(&self, branch: Option<&RefName>, tip: &CommitId) -> Option<&Arc<Merge>> {
        let bases = &self.layout.last_known()?.refs.bases;
        let merges = self.judged.as_ref().filter(|judged| judged.bases == *bases)?;
        merges.judged.get(&(branch.cloned(), tip.clone()))
    }
}

/// The latest results of the jobs about one worktree.
#[derive(Debug, Default)]
pub(crate) struct WorktreeFacts {
    pub errors: JobErrors,
    pub status: Fact<Arc<Status>>,
    /// When the worktree's status was last read successfully.
    pub read_at: Timestamp,
    /// Whether a file may have changed since the last read of the status began, so that the status
    /// may be out of date.
    pub is_dirty: bool,
    pub watched_folders: Option<Arc<WatchedFolders>>,
    /// The uncommitted files that the last successful read of the status found.
    pub uncommitted: Option<Arc<Uncommitted>>,
    /// The latest summary of the worktree's changes, which is kept while a newer one is read.
    pub changes: Fact<ChangeSummary>,
    pub work: Option<Arc<OwnWork>>,
    /// The overall result of the worktree's test runs, if a log shows a check in the worktree.
    pub tests: Option<Arc<Tests>>,
    pub outside_edits: Arc<[OutsideEdit]>,
    /// Whether the worktree's unmerged commits have been pushed to a remote. None until that is
    /// known, and while it cannot be read.
    pub is_pushed: Option<bool>,
    /// The result of the search for work that only this worktree holds. None until the search has
    /// run on its present state.
    pub removal_check: Option<RemovalCheck>,
    /// Whether the last `removal_check` depended on where the other branches point.
    pub check_depends_on_branches: bool,
}

/// The folders of a worktree in which a file event can change its status.
#[derive(Debug, Default, PartialEq, Eq)]
pub(crate) struct WatchedFolders {
    pub folders: BTreeSet<PathBuf>,
    /// The ignored files and folders, relative to the worktree.
    pub ignored: BTreeSet<PathBuf>,
}

/// The result of looking for a reason to keep a worktree other than its files and its `HEAD`, such
/// as a process that is working in it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum RemovalCheck {
    Nothing,
    Doubt(String),
}

impl RemovalCheck {
    pub fn doubt(&self) -> Option<&str> {
        match self {
            Self::Nothing => None,
            Self::Doubt(doubt) => Some(doubt),
        }
    }
}
