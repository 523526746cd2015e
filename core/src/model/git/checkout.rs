//! A worktree and the status of its files, as Git reports them.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::SystemTime;

use jiff::Timestamp;
use serde::Serialize;

use crate::model::{CommitId, RefName, WorktreeId};

/// One entry of `git worktree list`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Checkout {
    pub id: WorktreeId,
    /// The name of the worktree's folder. If another worktree's folder has the same name, the
    /// parent folder's name is put before it.
    pub name: String,
    pub path: PathBuf,
    pub branch: Option<RefName>,
    pub head: Option<CommitId>,
    pub detached: bool,
    /// The reason given to `git worktree lock`, which may be empty. None if the worktree is not
    /// locked.
    pub lock: Option<String>,
    pub missing: bool,
    pub operation: Option<Operation>,
    /// The branch that a rebase or bisection will return to.
    pub returns_to: Option<RefName>,
    pub(crate) operation_started_at: Option<Timestamp>,
    /// The commit that a stopped merge brings in.
    pub(crate) merging: Option<CommitId>,
    pub(crate) real_path: PathBuf,
    pub(crate) damage: Option<String>,
}

impl Checkout {
    /// The branch that the worktree belongs to, also while a rebase has detached it.
    pub fn home_branch(&self) -> Option<&RefName> {
        self.branch.as_ref().or(self.returns_to.as_ref())
    }

    /// Whether this is a different worktree that lies inside the folder of `outer`.
    pub(crate) fn lies_in(&self, outer: &Self) -> bool {
        let [own, outers] = [self, outer].map(|one| one.real_path.as_os_str().as_encoded_bytes());
        // Comparing by components is slow and every pair of worktrees is tested, so compare the
        // bytes first.
        self.id != outer.id
            && own.starts_with(outers)
            && self.real_path.starts_with(&outer.real_path)
    }

    pub(crate) fn is_readable(&self) -> bool {
        !self.missing && self.damage.is_none()
    }
}

/// A file's size and modification time, which tell that it was rewritten. It is never used as
/// evidence of activity.
pub(crate) type FileStamp = Option<(u64, SystemTime)>;

/// A Git command that has stopped part-way in a worktree.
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

/// What `git status` reports for a worktree.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Status {
    pub counts: Counts,
    /// The changed paths, sorted by kind and path, with at most [`Self::LISTED`] of each kind.
    pub changes: Vec<PathChange>,
    pub(crate) ignored: Vec<String>,
    /// Uncommitted files that lie in no untracked folder.
    pub(crate) touched: Vec<String>,
    /// The files of each outermost untracked folder, whose name ends in `/`.
    pub(crate) untracked_folders: BTreeMap<String, PathList>,
    pub(crate) unlisted_risk: Option<UnlistedRisk>,
    pub(crate) head: Option<CommitId>,
}

impl Status {
    pub const LISTED: usize = 10_000;
}

/// A sorted list of paths. They are held in one string, each followed by a NUL, because a folder
/// that should be ignored can hold very many, and separate strings take over twice the memory.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct PathList(Box<str>);

impl PathList {
    pub fn new(mut paths: Vec<String>) -> Self {
        paths.sort_unstable();
        Self(paths.iter().flat_map(|path| [path, "\0"]).collect())
    }

    pub fn iter(&self) -> impl Iterator<Item = &str> {
        self.0.split_terminator('\0')
    }
}

/// Something in a worktree that removing it could lose, although its status is clean.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum UnlistedRisk {
    /// Some files are marked `assume-unchanged` or `skip-worktree`.
    HiddenFiles,
    /// A submodule is checked out. The status shows neither its ignored files nor its unpushed
    /// branches.
    Submodule,
    InnerRepository,
    UnreadableFolder,
}

impl UnlistedRisk {
    pub fn words(self) -> &'static str {
        match self {
            Self::HiddenFiles => "Git was told to overlook some of its files",
            Self::Submodule => "a submodule in it may hold work of its own",
            Self::InnerRepository => "another repository lies inside it",
            Self::UnreadableFolder => "a folder in it cannot be read",
        }
    }
}

/// The number of paths of each kind in a worktree's status.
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

/// One path in a worktree's status, with how it changed.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct PathChange {
    pub kind: ChangeKind,
    pub path: String,
    pub effect: PathEffect,
}

/// The section of a worktree's status that a path is listed in, such as staged or untracked.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, strum::Display, strum::VariantArray,
)]
pub enum ChangeKind {
    Conflicted,
    Staged,
    Unstaged,
    Untracked,
    /// It is unknown whether the file changed. It has a new timestamp, but comparing it would mean
    /// running its filter program.
    Unverified,
}

/// What happened to a path that the status lists.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, strum::Display)]
#[strum(serialize_all = "snake_case")]
pub enum PathEffect {
    Added,
    Modified,
    Deleted,
    Renamed,
    Touched,
}
