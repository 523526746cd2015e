//! Tells whether a branch or worktree is still the one that some notes were written about.
//!
//! Names get reused, so the reflog decides: it follows a branch through a rename and is deleted
//! with it. Reflogs also expire and can be turned off, so a missing entry proves nothing by itself.

use std::fmt::{self, Display};
use std::sync::Arc;

use jiff::Timestamp;

use crate::model::{Checkout, CommitId, RefName, WorktreeId};

/// The current name, within one repository, of something that can have notes: a branch, a detached
/// worktree or the repository itself.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum TaskRef {
    Repository,
    Branch(RefName),
    /// A worktree with a detached HEAD, by its folder name under `.git/worktrees`. The main
    /// worktree has none.
    Detached(Option<Arc<str>>),
}

impl TaskRef {
    pub fn of(checkout: &Checkout) -> Self {
        match checkout.home_branch() {
            Some(branch) => Self::Branch(branch.clone()),
            None => Self::detached(&checkout.id),
        }
    }

    pub fn detached(worktree: &WorktreeId) -> Self {
        Self::Detached(worktree.admin_name.clone())
    }

    pub fn branch(&self) -> Option<&RefName> {
        match self {
            Self::Branch(name) => Some(name),
            Self::Repository | Self::Detached(_) => None,
        }
    }

    pub fn parse(text: &str) -> Option<Self> {
        match text.strip_prefix("worktree:") {
            Some(name) => Some(Self::Detached((!name.is_empty()).then(|| name.into()))),
            None if text == "repository" => Some(Self::Repository),
            None => text.starts_with("refs/").then(|| Self::Branch(RefName::new(text))),
        }
    }
}

impl Display for TaskRef {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Repository => f.write_str("repository"),
            Self::Branch(name) => f.write_str(name.full()),
            Self::Detached(name) => write!(f, "worktree:{}", name.as_deref().unwrap_or_default()),
        }
    }
}

/// The hash and time of one reflog entry.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct ReflogFingerprint {
    pub hash: i64,
    pub at: Timestamp,
}

/// A task's reflog, reduced to what identifies the task. It is empty if there is no reflog.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct TaskReflog {
    /// Every entry, oldest first.
    pub entries: Vec<ReflogFingerprint>,
    /// How the branch or worktree was created, if the entry for that has not expired.
    pub creation: Option<Creation>,
    /// Whether no entry has expired. If so, a stored entry that this reflog lacks belonged to an
    /// earlier task of the same name.
    pub is_whole: bool,
    /// The index of each entry that renamed the branch, with the name that it had before.
    pub renames: Vec<(usize, RefName)>,
    pub branch_checkouts: Vec<BranchCheckout>,
}

/// The commit at which a branch or worktree was created, and what that was taken from.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Creation {
    pub commit: CommitId,
    pub source: CreatedFrom,
}

/// What a branch or worktree was created from, according to the first entry of its reflog.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum CreatedFrom {
    /// The first commit on an unborn branch, whose name was in use before that.
    Unborn,
    /// The branch that `git clone` checked out.
    Clone,
    Head,
    Other,
}

/// A reflog entry in which a worktree with a detached HEAD checked out a branch.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct BranchCheckout {
    pub entry: usize,
    pub branch: RefName,
    pub commit: CommitId,
}

/// What is stored with a task's notes in order to recognise the task later.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct TaskIdentity {
    pub task_ref: TaskRef,
    /// The name to show once the task is gone.
    pub name: String,
    /// The hash of the reflog entry that created the task.
    pub first_entry: Option<i64>,
    /// The newest reflog entry when the task was last seen.
    pub last_entry: Option<ReflogFingerprint>,
    /// When repobs first found that the task was gone.
    pub ended_at: Option<Timestamp>,
}

/// How a stored identity was matched with a task. The more certain way sorts first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum IdentityMatch {
    ByEntry,
    ByName,
}

impl TaskReflog {
    fn first_entry(&self) -> Option<ReflogFingerprint> {
        self.creation.as_ref().and(self.entries.first().copied())
    }

    /// The name that the task which is now at `task_ref` had just before the given entry.
    fn name_before(&self, entry: usize, task_ref: &TaskRef) -> TaskRef {
        let next = self.renames.iter().find(|(renamed, _)| *renamed >= entry);
        next.map_or_else(|| task_ref.clone(), |(_, name)| TaskRef::Branch(name.clone()))
    }

    /// Whether the branch with this reflog was created by a detached worktree's `checkout` of it,
    /// as with `git switch -c`, and did not already exist. If so, the branch continues that
    /// worktree's task. `head` is the worktree's reflog, and `since` is its stored identity.
    pub fn began_with(
        &self,
        task_ref: &TaskRef,
        checkout: &BranchCheckout,
        head: &Self,
        since: &TaskIdentity,
    ) -> bool {
        const SAME_COMMAND_SECONDS: i64 = 2;
        let (Some(creation), Some(first_entry)) = (&self.creation, self.first_entry()) else {
            return false;
        };
        let since = since.last_entry.map_or(Timestamp::MIN, |last_entry| last_entry.at);
        let wait = head.entries[checkout.entry].at.as_second() - first_entry.at.as_second();
        let is_new = match creation.source {
            CreatedFrom::Unborn | CreatedFrom::Clone => false,
            CreatedFrom::Head => first_entry.at >= since,
            CreatedFrom::Other => first_entry.at > since && wait <= SAME_COMMAND_SECONDS,
        };
        is_new
            && creation.commit == checkout.commit
            && self.name_before(0, task_ref) == TaskRef::Branch(checkout.branch.clone())
    }
}

impl TaskIdentity {
    pub fn of(task_ref: TaskRef, name: String, reflog: &TaskReflog) -> Self {
        let (first_entry, last_entry) =
            (reflog.first_entry().map(|it| it.hash), reflog.entries.last().copied());
        Self { task_ref, name, first_entry, last_entry, ended_at: None }
    }

    /// Tells whether this stored identity belongs to the task that is now named `task_ref`, and if
    /// so, whether it matched by a reflog entry or only by name.
    pub fn match_with(&self, task_ref: &TaskRef, reflog: &TaskReflog) -> Option<IdentityMatch> {
        if *task_ref != self.task_ref && reflog.renames.is_empty() {
            return None;
        }
        if let Some(entry) = self.entry_in(reflog) {
            let is_named = reflog.name_before(entry + 1, task_ref) == self.task_ref;
            return (is_named && self.may_be_back(entry, reflog)).then_some(IdentityMatch::ByEntry);
        }
        let seen_at = self.last_entry.map_or(Timestamp::MIN, |last_entry| last_entry.at);
        let later = reflog.entries.iter().take_while(|entry| entry.at < seen_at).count();
        let is_named = reflog.name_before(later, task_ref) == self.task_ref;
        (is_named && self.ended_at.is_none() && !self.is_older_than(reflog))
            .then_some(IdentityMatch::ByName)
    }

    /// The checkouts of a branch that a detached worktree has made since this identity was stored.
    pub fn branch_checkouts<'a>(
        &self,
        head: &'a TaskReflog,
    ) -> impl Iterator<Item = &'a BranchCheckout> {
        let (entry, last_entry) = (self.entry_in(head), self.last_entry);
        head.branch_checkouts.iter().filter(move |checkout| match entry {
            Some(entry) => checkout.entry > entry,
            None => last_entry.is_none_or(|seen| head.entries[checkout.entry].at > seen.at),
        })
    }

    fn entry_in(&self, reflog: &TaskReflog) -> Option<usize> {
        reflog.entries.iter().rposition(|entry| Some(*entry) == self.last_entry)
    }

    /// Whether a match at the reflog index `entry` is enough to recognise the task. A script can
    /// write identical entries twice within a second, so a task that was found to be gone must
    /// match more than the entry that created it.
    fn may_be_back(&self, entry: usize, reflog: &TaskReflog) -> bool {
        self.ended_at.is_none()
            || match self.task_ref {
                TaskRef::Detached(_) => self.branch_checkouts(reflog).next().is_some(),
                _ => entry > 0 || reflog.creation.is_none() || !reflog.renames.is_empty(),
            }
    }

    /// Whether the task's reflog was started after this identity was stored, and so belongs to a
    /// new task. It tells that case from a reflog that lost the stored entry because it expired.
    fn is_older_than(&self, reflog: &TaskReflog) -> bool {
        let (Some(creation), Some(first_entry)) = (&reflog.creation, reflog.first_entry()) else {
            return reflog.is_whole && self.last_entry.is_some();
        };
        match self.last_entry {
            Some(last_entry) => {
                self.first_entry != Some(first_entry.hash) || first_entry.at >= last_entry.at
            }
            None => creation.source != CreatedFrom::Unborn,
        }
    }
}
