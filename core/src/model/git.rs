//! What Git itself would say about a repository.

use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use jiff::Timestamp;
use serde::Serialize;

use super::{CommitId, HostedRepo, RefName, WorktreeId};
use crate::paths::PathKey;

/// Where a clone is, whichever of its folders led there.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Location {
    /// The main worktree, or the Git directory when there is none.
    pub path: PathBuf,
    pub(crate) common_dir: PathBuf,
}

impl Location {
    pub fn is_same_clone(&self, other: &Self) -> bool {
        PathKey::of(&self.common_dir) == PathKey::of(&other.common_dir)
    }

    /// By spelling alone, so it also answers for a repository that is gone.
    pub fn is_at(&self, path: &Path) -> bool {
        [&self.path, &self.common_dir].into_iter().any(|own| PathKey::of(own) == PathKey::of(path))
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Refs {
    /// Sorted by name.
    pub branches: Vec<Branch>,
    pub damaged: Vec<DamagedRef>,
    /// The branch that others are judged against, then its local or upstream twin.
    pub bases: Vec<(RefName, CommitId)>,
    /// The primary remote first.
    pub remotes: Vec<Remote>,
    pub fetched_at: Option<Timestamp>,
    pub is_bare: bool,
}

impl Refs {
    pub fn branch(&self, name: &RefName) -> Option<&Branch> {
        let found = self.branches.binary_search_by(|branch| branch.name.cmp(name));
        found.ok().map(|index| &self.branches[index])
    }

    pub fn base(&self) -> Option<&RefName> {
        self.bases.first().map(|(name, _)| name)
    }

    /// Remote-tracking branches that no local branch tracks or is named after.
    pub fn remote_only(&self) -> impl Iterator<Item = &Branch> {
        let tracked: HashSet<_> = self
            .branches
            .iter()
            .filter_map(|branch| Some(&branch.upstream.as_ref()?.name))
            .collect();
        self.branches.iter().filter(move |branch| {
            let is_own_copy =
                || self.local_twin(&branch.name).is_some_and(|local| local.tip == branch.tip);
            !branch.name.is_local() && !tracked.contains(&branch.name) && !is_own_copy()
        })
    }

    /// A remote-tracking branch's remote, and its name there.
    pub(crate) fn on_remote<'a>(&self, name: &'a RefName) -> Option<(&Remote, &'a str)> {
        let remotes = self.remotes.iter().filter(|_| !name.is_local());
        let matches = remotes.filter_map(|remote| {
            Some((remote, name.short().strip_prefix(&remote.name)?.strip_prefix('/')?))
        });
        matches.max_by_key(|(remote, _)| remote.name.len())
    }

    pub(crate) fn local_twin(&self, remote_tracking: &RefName) -> Option<&Branch> {
        self.branch(&RefName::new(format!("refs/heads/{}", self.on_remote(remote_tracking)?.1)))
    }

    pub(crate) fn is_base(&self, name: &RefName) -> bool {
        self.bases.iter().any(|(base, _)| base == name)
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Branch {
    pub name: RefName,
    pub tip: CommitId,
    pub upstream: Option<Upstream>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Upstream {
    pub name: RefName,
    /// None when the upstream is gone.
    pub(crate) tip: Option<CommitId>,
    /// None when the upstream is gone or the history cannot be read.
    pub distance: Option<Distance>,
}

impl Upstream {
    pub fn is_gone(&self) -> bool {
        self.tip.is_none()
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Distance {
    pub ahead: usize,
    pub behind: usize,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct DamagedRef {
    pub name: RefName,
    pub error: String,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Remote {
    pub name: String,
    pub hosted: Option<HostedRepo>,
}

/// One entry of `git worktree list`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Checkout {
    pub id: WorktreeId,
    /// Its folder, with the one above where another worktree has the same name.
    pub name: String,
    pub path: PathBuf,
    pub branch: Option<RefName>,
    pub head: Option<CommitId>,
    pub detached: bool,
    /// The reason given for the lock, which may be empty.
    pub lock: Option<String>,
    pub missing: bool,
    pub operation: Option<Operation>,
    /// The branch that a rebase or bisection will return to.
    pub returns_to: Option<RefName>,
    pub(crate) operation_started_at: Option<Timestamp>,
    pub(crate) real_path: PathBuf,
    pub(crate) damage: Option<String>,
}

impl Checkout {
    /// The branch that the worktree belongs to, also while a rebase has detached it.
    pub fn home_branch(&self) -> Option<&RefName> {
        self.branch.as_ref().or(self.returns_to.as_ref())
    }

    /// Whether it is another worktree inside that one's folder.
    pub(crate) fn lies_in(&self, outer: &Self) -> bool {
        let [own, outers] = [self, outer].map(|one| one.real_path.as_os_str().as_encoded_bytes());
        // Comparing by components is slow, and every pair of worktrees is asked.
        self.id != outer.id
            && own.starts_with(outers)
            && self.real_path.starts_with(&outer.real_path)
    }

    pub(crate) fn is_readable(&self) -> bool {
        !self.missing && self.damage.is_none()
    }
}

/// Tells that a file was rewritten. It is never evidence of activity.
pub(crate) type FileStamp = Option<(u64, SystemTime)>;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Operation {
    Merge,
    Rebase,
    Am,
    CherryPick,
    Revert,
    Bisect,
}

impl Operation {
    pub fn words(self) -> &'static str {
        match self {
            Self::Merge => "merging",
            Self::Rebase => "rebasing",
            Self::Am => "applying patches",
            Self::CherryPick => "cherry-picking",
            Self::Revert => "reverting",
            Self::Bisect => "bisecting",
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Status {
    pub counts: Counts,
    /// Sorted by kind and path, with at most [`Self::LISTED`] of a kind.
    pub changes: Vec<PathChange>,
    pub(crate) ignored: Vec<String>,
    /// Uncommitted files that lie in no untracked folder.
    pub(crate) touched: Vec<String>,
    /// The files of each outermost untracked folder, whose name ends in `/`.
    pub(crate) untracked_folders: BTreeMap<String, Vec<String>>,
    pub(crate) overlooked: Option<Overlooked>,
    pub(crate) head: Option<CommitId>,
}

impl Status {
    pub const LISTED: usize = 10_000;
}

/// Something that a removal would take although a clean status does not show it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Overlooked {
    /// By `assume-unchanged` or `skip-worktree`.
    HiddenFiles,
    /// Status shows neither a submodule's ignored files nor its unpushed branches.
    Submodule,
    InnerRepository,
    UnreadableFolder,
}

impl Overlooked {
    pub fn words(self) -> &'static str {
        match self {
            Self::HiddenFiles => "Git was told to overlook some of its files",
            Self::Submodule => "a submodule in it may hold work of its own",
            Self::InnerRepository => "another repository lies inside it",
            Self::UnreadableFolder => "a folder in it cannot be read",
        }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize)]
pub struct Counts {
    pub staged: usize,
    pub unstaged: usize,
    pub untracked: usize,
    pub conflicted: usize,
    pub unverified: usize,
}

impl Counts {
    pub fn of(self, kind: ChangeKind) -> usize {
        match kind {
            ChangeKind::Conflicted => self.conflicted,
            ChangeKind::Staged => self.staged,
            ChangeKind::Unstaged => self.unstaged,
            ChangeKind::Untracked => self.untracked,
            ChangeKind::Unverified => self.unverified,
        }
    }

    pub fn is_clean(self) -> bool {
        self == Self::default()
    }
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct PathChange {
    pub kind: ChangeKind,
    pub path: String,
    pub effect: Effect,
}

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, strum::Display, strum::VariantArray,
)]
pub enum ChangeKind {
    Conflicted,
    Staged,
    Unstaged,
    Untracked,
    /// Touched behind a filter program, which alone could tell whether it changed.
    Unverified,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, strum::Display)]
#[strum(serialize_all = "snake_case")]
pub enum Effect {
    Added,
    Modified,
    Deleted,
    Renamed,
    Touched,
}
