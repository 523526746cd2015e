//! A registered repository with everything known about it, and the lookups that the window and the
//! subcommands make for a task.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::path::PathBuf;
use std::sync::Arc;

use jiff::Timestamp;

use crate::model::{
    Annotation, BaseHistory, Baseline, Branch, Change, ChangeSummary, ChangeTotals, Checkout,
    Comment, ConflictSide, Counts, Edit, Fact, Flag, FormerId, FormerNotes, LastKnown, Location,
    Merge, MergeState, MutedFlags, NotesIndex, OutsideEdit, Overlap, Owner, Parent, Plan,
    PullRequest, Pulls, RefName, Refs, Removal, RemovalVerdict, RepoId, Restack, Reviewee, Session,
    SinceReview, Snapshot, Stacks, Status, StepOutcome, Target, TargetOwner, TaskId, TaskKey,
    TaskRef, Tests, TrialOutcome, WorktreeId,
};
use crate::paths::PathKey;

/// A repository that the user has added, with their choices for it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Registration {
    pub id: RepoId,
    pub location: Location,
    pub chosen_base: Option<RefName>,
    pub pull_requests: bool,
    pub muted_flags: MutedFlags,
    pub branch_aliases: BTreeMap<RefName, String>,
    pub(crate) registered_at: Timestamp,
    /// The paths that the repository had before it was moved.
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

/// A repository that the user has added, with everything that one snapshot knows about it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Repository {
    pub id: RepoId,
    /// The name of the repository's folder. The parent folder is added if another repository has
    /// the same name.
    pub name: String,
    pub registration: Arc<Registration>,
    /// Whether the repository's Git directory is no longer where it was registered.
    pub missing: bool,
    pub refs: Fact<Arc<Refs>>,
    /// The errors from reading the repository, other than those in `refs` and `pulls`, as a
    /// sentence or two each.
    pub errors: Vec<String>,
    /// The main worktree, then the others by path.
    pub worktrees: Vec<Worktree>,
    pub overlaps: Arc<Vec<Overlap>>,
    /// The repository's open pull requests, or None unless the user turned them on.
    pub pulls: Option<Fact<Arc<Pulls>>>,
    pub(crate) merges: Arc<BTreeMap<RefName, Arc<Merge>>>,

    pub(crate) trials: Arc<BTreeMap<[WorktreeId; 2], TrialOutcome>>,
    /// The present and former paths of the repository's linked worktrees.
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

    /// The merge verdict of a branch. None for a remote-tracking branch, without a base, and until
    /// a first verdict has come. While a new one is worked out, this returns the previous verdict,
    /// for which [`Merge::is_refreshing`] is true.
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

/// One worktree in a snapshot, with its status, changes, tests and removal verdict.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Worktree {
    pub checkout: Checkout,
    pub status: Fact<Arc<Status>>,
    /// The verdict on whether the worktree can be removed. None while the verdict is pending.
    pub removal: Option<Removal>,
    /// The summary of the worktree's changes. None while it is pending, or if the changes cannot be
    /// read.
    pub(crate) changes: Option<ChangeSummary>,
    /// The overall result of the tests that agents ran in the worktree. None while it is pending or
    /// cannot be read.
    pub tests: Option<Arc<Tests>>,
    /// Whether a failure of the worktree's tests is disregarded, because the user dismissed it, or
    /// because the run is stale and began before the repository was added.
    pub(crate) has_dismissed_failure: bool,
    /// The edits that this worktree's sessions made outside every observed worktree, and the edits
    /// that sessions from elsewhere made here and that are still among its changes.
    pub(crate) outside_edits: Arc<[OutsideEdit]>,
    /// The merge verdict on the worktree's `HEAD`, if the worktree has no branch.
    pub(crate) detached_merge: Option<Arc<Merge>>,
    /// The errors from reading the worktree, other than that of its status, as a sentence or two
    /// each.
    pub errors: Vec<String>,
}

impl Worktree {
    pub fn counts(&self) -> Option<Counts> {
        self.status.ready().map(|status| status.counts)
    }
}

impl Repository {
    /// The task of a branch: its first worktree, or else the branch alone.
    pub fn task_of(&self, branch: &RefName) -> TaskId {
        let mut checkouts = self.worktrees.iter().map(|worktree| &worktree.checkout);
        match checkouts.find(|checkout| checkout.home_branch() == Some(branch)) {
            Some(checkout) => TaskId::Worktree(checkout.id.clone()),
            None => TaskId::Branch(self.id, branch.clone()),
        }
    }

    pub fn task_worktree(&self, task: &TaskId) -> Option<&Worktree> {
        self.worktree(task.worktree()?)
    }

    /// The branch of a task. None for a detached worktree, and for a branch with no commit yet.
    pub fn task_branch(&self, task: &TaskId) -> Option<&Branch> {
        match task {
            TaskId::Worktree(id) => self.branch_of(self.worktree(id)?),
            TaskId::Branch(_, name) => self.refs.last_known()?.branch(name),
        }
    }

    /// The name to show for a task: its alias, or else its branch's short name or the folder of a
    /// detached worktree.
    pub fn task_name<'a>(&'a self, task: &'a TaskId) -> &'a str {
        let checkout = self.task_worktree(task).map(|worktree| &worktree.checkout);
        let branch = match task {
            TaskId::Worktree(_) => checkout.and_then(|checkout| checkout.home_branch()),
            TaskId::Branch(_, name) => Some(name),
        };
        let alias = branch.and_then(|name| self.registration.branch_aliases.get(name));
        let alias = alias.or_else(|| self.task_annotation(task)?.alias.as_ref());
        match (alias, branch) {
            (Some(alias), _) => alias,
            (None, Some(name)) => name.short(),
            (None, None) => checkout.map_or("", |checkout| &checkout.name),
        }
    }
}

impl Repository {
    /// The merge verdict of a task, which may be a detached worktree.
    pub fn task_merge(&self, task: &TaskId) -> Option<&Merge> {
        match self.task_branch(task) {
            Some(branch) => self.merge(branch),
            None => self.task_worktree(task)?.detached_merge.as_deref(),
        }
    }

    /// How many commits the task is behind the base. Of the base's local and remote copies, the one
    /// that is furthest ahead counts.
    pub fn behind(&self, task: &TaskId) -> Option<usize> {
        self.task_merge(task)?.behind
    }

    /// Whether the task merges without conflict at its place in the merge order. None until a
    /// running monitor has worked that out, and if the task is not in the order or its outcome is
    /// unknown.
    pub fn lands_cleanly(&self, task: &TaskId) -> Option<bool> {
        let branch = self.task_branch(task)?;
        let step = self.plan.as_ref()?.step(&branch.name).filter(|step| step.tip == branch.tip)?;
        self.merge(branch).filter(|merge| merge.tip_state.may_hold_own_work())?;
        match step.outcome {
            StepOutcome::Clean => Some(true),
            StepOutcome::Conflicts => Some(false),
            StepOutcome::Unknown => None,
        }
    }

    /// Whether the task's review is current, it is wholly seen and committed, it has no open
    /// comment or failed tests, and it is clean in the merge order. A stacked task also needs its
    /// parent to be ready.
    pub fn is_ready_to_merge(&self, task: &TaskId) -> bool {
        let worktree = self.task_worktree(task);
        self.is_review_current(task)
            && self.unseen_files(task) == Some(0)
            && self.open_comments(task) == 0
            && worktree.is_none_or(|own| own.counts().is_some_and(Counts::is_clean))
            && worktree.is_none_or(|own| own.tests.is_some())
            && !self.is_held_by_tests(task)
            && self.errors.is_empty()
            && self.lands_cleanly(task) == Some(true)
            && self.unready_parent(task).is_none()
    }

    /// Whether failed tests keep the task from being ready to merge. A failure that the user
    /// dismissed does not, nor does a stale one from before the repository was added.
    pub fn is_held_by_tests(&self, task: &TaskId) -> bool {
        self.tests(task).is_some_and(|tests| tests.failure().is_some())
            && self.task_worktree(task).is_some_and(|own| !own.has_dismissed_failure)
    }

    /// What the agents' test runs say about a task. None for a branch without a worktree.
    pub fn tests(&self, task: &TaskId) -> Option<&Tests> {
        self.task_worktree(task)?.tests.as_deref()
    }

    /// The flags on a worktree's changes, sorted by path and line.
    pub fn flags(&self, task: &TaskId) -> impl Iterator<Item = &Flag> {
        let changes = self.task_worktree(task).and_then(|worktree| worktree.changes.as_ref());
        let flags = changes.into_iter().flat_map(|changes| changes.flags.iter());
        flags.filter(|flag| !self.registration.muted_flags.contains(&flag.kind))
    }

    pub fn unseen_flags(&self, task: &TaskId) -> impl Iterator<Item = &Flag> {
        self.flags(task).filter(|flag| !flag.is_seen)
    }

    /// The task's parent, if that is a task which is not ready to merge.
    pub fn unready_parent(&self, task: &TaskId) -> Option<&RefName> {
        let parent = &self.parent(&self.task_branch(task)?.name)?.branch;
        let task = self.task_of(parent);
        let is_shared = self.task_branch(&task).is_some_and(|branch| branch.is_long_lived);
        (!is_shared && !self.is_ready_to_merge(&task)).then_some(parent)
    }

    /// Whether a worktree of the branch holds work that a merge would leave behind, or cannot be
    /// read to tell.
    pub fn has_uncommitted_work(&self, branch: &RefName) -> bool {
        self.worktrees.iter().any(|worktree| {
            worktree.checkout.home_branch() == Some(branch)
                && !worktree.checkout.missing
                && worktree.counts().map_or(worktree.status.error().is_some(), |c| !c.is_clean())
        })
    }

    /// The parent of a branch. Following parents never leads in a circle.
    pub fn parent(&self, branch: &RefName) -> Option<&Parent> {
        self.stacks.as_ref()?.parent(branch)
    }

    pub fn restack(&self, branch: &RefName) -> Option<Restack> {
        if self.parent(branch).is_some_and(|parent| parent.has_moved_on) {
            return Some(Restack::ParentMovedOn);
        }
        self.stacks.as_ref()?.landed.contains_key(branch).then_some(Restack::ParentLanded)
    }

    /// The paths of an overlap that conflict. None if the trial merge has not run yet, or failed.
    pub fn conflicts(&self, overlap: &Overlap) -> Option<&[String]> {
        match self.trials.get(&overlap.worktrees)? {
            TrialOutcome::Conflicts(paths) => Some(paths),
            TrialOutcome::Unknown(_) => None,
        }
    }

    /// The worktrees that conflict with the worktree `id`, or may. Those whose trial merge has not
    /// run yet are left out.
    pub fn conflicts_of<'a>(
        &'a self,
        id: &'a WorktreeId,
    ) -> impl Iterator<Item = ConflictSide<'a>> {
        self.overlaps.iter().filter_map(move |overlap| {
            let worktree = overlap.other(id)?;
            match self.trials.get(&overlap.worktrees)? {
                TrialOutcome::Conflicts(paths) if paths.is_empty() => None,
                TrialOutcome::Conflicts(paths) => {
                    Some(ConflictSide { worktree, paths, doubt: None })
                }
                TrialOutcome::Unknown(why) => {
                    Some(ConflictSide { worktree, paths: &overlap.paths, doubt: Some(why) })
                }
            }
        })
    }
}

impl Repository {
    /// The totals of a worktree's changes. None until they have been read, and while the worktree
    /// is unreadable.
    pub fn changes(&self, id: &WorktreeId) -> Option<ChangeTotals> {
        Some(self.worktree(id)?.changes.as_ref()?.totals)
    }

    /// Whether the task is marked reviewed or complete, and its changes have differed since.
    pub fn changed_since_review(&self, task: &TaskId) -> bool {
        self.expired_review(task).is_some()
    }

    /// Whether the task is marked reviewed or complete, and its changes are known to be the same
    /// since.
    pub fn is_review_current(&self, task: &TaskId) -> bool {
        self.since_review(task).is_some_and(|since| !since.has_expired())
    }

    /// The number of the task's files that are not seen, if it is known. For a branch without a
    /// worktree, it is known only once the branch is reviewed.
    pub fn unseen_files(&self, task: &TaskId) -> Option<usize> {
        match task.worktree() {
            Some(id) => self.changes(id).map(|totals| totals.unseen_files),
            None => self.since_review(task)?.unseen_files,
        }
    }

    pub(crate) fn expired_review(&self, task: &TaskId) -> Option<&SinceReview> {
        self.since_review(task).filter(|since| since.has_expired())
    }

    fn since_review(&self, task: &TaskId) -> Option<&SinceReview> {
        let notes = self.notes_index.current.get(&self.task_ref(task)?)?;
        let since = self.reviews.get(&Reviewee::Task(notes.id))?;
        since.is_about(&notes.annotation).then_some(since)
    }

    /// The digests of a worktree's present changes, which a review stores. None until they are
    /// read, and for a branch without a worktree, whose tip is enough.
    pub(crate) fn baseline(&self, task: &TaskId) -> Option<Arc<Baseline>> {
        let is_clean = self.task_worktree(task)?.counts().is_some_and(|counts| counts.is_clean());
        Some(Arc::new(Baseline::of(self.task_worktree(task)?.changes.as_ref()?, is_clean)))
    }
}

impl Repository {
    /// The notes on the repository itself.
    pub fn annotation(&self) -> &Arc<Annotation> {
        self.annotation_at(&TaskRef::Repository)
    }

    /// The notes on a task, or None if there is no such task.
    pub fn task_annotation(&self, task: &TaskId) -> Option<&Arc<Annotation>> {
        Some(self.annotation_at(&self.task_ref(task)?))
    }

    /// The tasks that have notes, marks or comments.
    pub fn noted_tasks(&self) -> impl Iterator<Item = TaskId> {
        self.notes_index.current.keys().filter_map(|task_ref| self.task_at(task_ref))
    }

    /// The notes of tasks that are gone, the latest first.
    pub fn former_notes(&self) -> &[FormerNotes] {
        &self.notes_index.former
    }

    /// The comments on a task, oldest first.
    pub fn comments(&self, task: &TaskId) -> &[Comment] {
        let notes =
            self.task_ref(task).and_then(|task_ref| self.notes_index.current.get(&task_ref));
        notes.map_or(&[], |notes| &notes.comments)
    }

    pub fn open_comments(&self, task: &TaskId) -> usize {
        self.comments(task).iter().filter(|comment| !comment.is_resolved()).count()
    }

    /// The branch that the user chose to compare the task with. It may be gone.
    pub fn compared_with(&self, task: &TaskId) -> Option<&RefName> {
        self.notes_index.current.get(&self.task_ref(task)?)?.compared_with.as_ref()
    }

    /// The edit that sets what a task is compared with, or without a branch returns to the
    /// automatic choice. None for the task's own branch, which would hide all its commits.
    pub fn compare_with(&self, task: &TaskId, branch: Option<&RefName>) -> Option<Edit> {
        let is_own = branch.is_some() && self.task_ref(task)?.branch() == branch;
        (!is_own).then_some(Edit::CompareWith(self.task_key(task)?, branch.cloned()))
    }

    /// The edit that adds the comment or rewords it. It also brings back one that was deleted.
    pub fn save_comment(&self, task: &TaskId, comment: &Comment) -> Option<Edit> {
        Some(Edit::SaveComment(self.task_key(task)?, comment.clone()))
    }

    pub(crate) fn task_key(&self, task: &TaskId) -> Option<TaskKey> {
        Some(self.key_at(self.task_ref(task)?))
    }

    pub(crate) fn task_at(&self, task_ref: &TaskRef) -> Option<TaskId> {
        match task_ref {
            TaskRef::Repository => None,
            TaskRef::Branch(name) => Some(self.task_of(name)),
            TaskRef::Detached(_) => {
                let own =
                    self.worktrees.iter().find(|one| TaskRef::of(&one.checkout) == *task_ref)?;
                Some(TaskId::Worktree(own.checkout.id.clone()))
            }
        }
    }

    pub(crate) fn task_ref(&self, task: &TaskId) -> Option<TaskRef> {
        match task {
            TaskId::Worktree(id) => Some(TaskRef::of(&self.worktree(id)?.checkout)),
            TaskId::Branch(..) => Some(TaskRef::Branch(self.task_branch(task)?.name.clone())),
        }
    }

    fn annotation_at(&self, task_ref: &TaskRef) -> &Arc<Annotation> {
        self.notes_index
            .current
            .get(task_ref)
            .map_or(Annotation::blank(), |notes| &notes.annotation)
    }

    fn key_at(&self, task_ref: TaskRef) -> TaskKey {
        let mut key =
            self.notes_index.key(self.id, task_ref, self.worktrees.iter().map(|it| &it.checkout));
        if key.identity.task_ref == TaskRef::Repository {
            Arc::make_mut(&mut key.identity).name = self.registration.name();
        }
        key
    }

    fn former(&self, id: FormerId) -> Option<&FormerNotes> {
        self.notes_index.former.iter().find(|former| former.id == id)
    }

    fn task_target(&self, task: &TaskId) -> Option<Target> {
        let head = match self.task_worktree(task) {
            Some(worktree) => worktree.checkout.head.clone(),
            None => self.task_branch(task).map(|branch| branch.tip.clone()),
        };
        let changes = self.baseline(task);
        Some(Target { owner: TargetOwner::Task(self.task_key(task)?), head, changes })
    }
}

impl Snapshot {
    /// Lists the edits that this worktree's sessions made to files outside it. An edit in another
    /// observed worktree is listed only while that worktree's changes still contain it.
    pub fn edits_outside<'a>(
        &'a self,
        id: &'a WorktreeId,
    ) -> impl Iterator<Item = &'a OutsideEdit> {
        let worktrees = self.repositories.iter().flat_map(|repo| &repo.worktrees);
        let edits = worktrees.flat_map(|worktree| worktree.outside_edits.iter());
        edits.filter(move |edit| edit.from.as_ref() == Some(id))
    }

    /// The notes of an owner. They are blank if nothing is written, and None if there is no such
    /// owner.
    pub fn annotation(&self, owner: &Owner) -> Option<&Arc<Annotation>> {
        match owner {
            Owner::Session(id) => Some(&self.session(id)?.annotation),
            Owner::Task(task) => self.repository(task.repo())?.task_annotation(task),
            Owner::Repository(id) => Some(self.repository(*id)?.annotation()),
            Owner::Former(repo, id) => Some(&self.repository(*repo)?.former(*id)?.annotation),
        }
    }

    /// The edit that makes this change to an owner's notes, or None if there is no such owner.
    pub fn annotate(&self, owner: &Owner, change: Change) -> Option<Edit> {
        let plain = |key| Target { owner: TargetOwner::Task(key), head: None, changes: None };
        let target = match owner {
            Owner::Session(id) => self.target(self.session(id)?),
            Owner::Task(task) => self.repository(task.repo())?.task_target(task)?,
            Owner::Repository(id) => plain(self.repository(*id)?.key_at(TaskRef::Repository)),
            Owner::Former(repo, id) => {
                let identity = self.repository(*repo)?.former(*id)?.identity.clone().into();
                plain(TaskKey { repo: *repo, notes: Some(id.0), identity, reflog: None })
            }
        };
        Some(Edit::Annotate(target, change))
    }

    fn target(&self, session: &Session) -> Target {
        let worktree = session.worktree.as_ref().and_then(|id| self.worktree(id));
        let head = worktree.and_then(|(_, worktree)| worktree.checkout.head.clone());
        let changes = worktree.and_then(|(repo, worktree)| {
            repo.baseline(&TaskId::Worktree(worktree.checkout.id.clone()))
        });
        Target {
            owner: TargetOwner::Session(session.id.clone(), LastKnown::of(session)),
            head,
            changes,
        }
    }
}

impl Repository {
    /// Lists the tasks that can be deleted, worktrees first. A merged worktree whose removal
    /// verdict is being refreshed stays in the list, so that its row does not flicker.
    pub fn removable_tasks(&self) -> Vec<TaskId> {
        let is_removable =
            |task: &TaskId| self.task_merge(task).is_some_and(|it| it.state.is_removable());
        let mut tasks = Vec::new();
        for Worktree { checkout, removal, .. } in &self.worktrees {
            let task = TaskId::Worktree(checkout.id.clone());
            match removal {
                Some(removal) if removal.verdict != RemovalVerdict::Keep => tasks.push(task),
                None if !checkout.id.is_main() && is_removable(&task) => tasks.push(task),
                Some(_) | None => {}
            }
        }
        let spent = self.branches().iter().filter(|branch| {
            self.merge(branch).is_some_and(|merge| merge.state.is_removable())
                && self.checkout_of(branch).is_none()
        });
        tasks.extend(spent.map(|branch| TaskId::Branch(self.id, branch.name.clone())));
        tasks
    }

    /// Whether the task is finished, so that repobs may preselect it for removal: it has landed,
    /// and its branch is not a long-lived one such as `develop`.
    pub fn is_finished(&self, task: &TaskId) -> bool {
        self.task_merge(task).is_some_and(|merge| merge.state == MergeState::Merged)
            && !self.task_branch(task).is_some_and(|branch| branch.is_long_lived)
    }

    /// Finds a worktree that has the branch checked out, ignoring letter case. Git compares names
    /// exactly, even on a file system where both spellings are the same ref file.
    pub(crate) fn checkout_of(&self, branch: &Branch) -> Option<&Worktree> {
        self.worktrees.iter().find(|worktree| {
            worktree.checkout.home_branch().is_some_and(|own| own.eq_ignoring_case(&branch.name))
        })
    }
}

impl Snapshot {
    /// The repository that a session without a worktree once worked in. That is known for a folder
    /// inside the repository, and for any worktree that repobs has seen.
    pub fn former_repository(&self, session: &Session) -> Option<&Repository> {
        if session.worktree.is_some() || session.unregistered_repository.is_some() {
            return None;
        }
        let folder = PathKey::of(session.details.cwd.as_deref()?);
        let depth_in = |repo: &Repository| {
            let main = PathKey::of(&repo.registration.location.path);
            let former = folder.ancestors().find(|above| repo.worktree_paths.contains(*above));
            let own = main.ancestors().next().filter(|_| main.contains(&folder));
            former.into_iter().chain(own).map(str::len).max()
        };
        let homes = self.repositories.iter().filter_map(|repo| Some((depth_in(repo)?, &**repo)));
        homes.max_by_key(|(depth, _)| *depth).map(|(_, repo)| repo)
    }
}

impl Repository {
    /// Whether both repositories have the same path and the same past and present worktree paths,
    /// which is all that [`Snapshot::former_repository`] looks at.
    pub fn has_same_folders(&self, other: &Self) -> bool {
        self.registration.location.path == other.registration.location.path
            && self.worktree_paths == other.worktree_paths
    }
}
