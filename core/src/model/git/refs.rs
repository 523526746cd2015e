//! Where a repository is, and its branches and remotes.

use std::collections::HashSet;
use std::fmt::{self, Display};
use std::path::{Path, PathBuf};

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::model::{CommitId, RefName};
use crate::paths::PathKey;

/// Where a repository is on disk. It is the same whichever of its folders or worktrees it was found
/// from.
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

    /// Whether `path` is the repository's folder or Git directory. Only the text is compared, so
    /// this works for a repository that is gone.
    pub fn is_at(&self, path: &Path) -> bool {
        [&self.path, &self.common_dir].into_iter().any(|own| PathKey::of(own) == PathKey::of(path))
    }
}

/// A repository's branches and remotes, and which branch is its base.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Refs {
    /// The local and remote-tracking branches, sorted by name.
    pub branches: Vec<Branch>,
    pub damaged: Vec<DamagedRef>,
    /// The base branch, which others are compared with, followed by its other local and remote
    /// copies.
    pub bases: Vec<(RefName, CommitId)>,
    /// The remotes, with the primary one first.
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
                || self.local_branch_for(&branch.name).is_some_and(|local| local.tip == branch.tip);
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

    pub(crate) fn local_branch_for(&self, remote_tracking: &RefName) -> Option<&Branch> {
        self.branch(&RefName::local(self.on_remote(remote_tracking)?.1))
    }

    /// The branch that Git would take a typed name to mean, such as `main` or `origin/main`.
    pub(crate) fn named(&self, typed: &[u8]) -> Option<&Branch> {
        let typed = std::str::from_utf8(typed).ok()?;
        let prefixes = ["", "refs/", "refs/heads/", "refs/remotes/"];
        prefixes.iter().find_map(|prefix| self.branch(&RefName::new(format!("{prefix}{typed}"))))
    }

    /// A branch's name without that of its remote.
    pub(crate) fn plain_name<'a>(&self, name: &'a RefName) -> &'a str {
        self.on_remote(name).map_or(name.short(), |(_, plain)| plain)
    }

    /// Whether the two names are the same branch, locally or on any remote.
    pub(crate) fn is_copy_of(&self, one: &RefName, other: &RefName) -> bool {
        self.plain_name(one) == self.plain_name(other)
    }

    pub(crate) fn is_base(&self, name: &RefName) -> bool {
        self.bases.iter().any(|(base, _)| base == name)
    }
}

/// A local or remote-tracking branch, with its tip and its upstream.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Branch {
    pub name: RefName,
    pub tip: CommitId,
    pub upstream: Option<Upstream>,
    /// The remote that Git's `pushRemote` or `remote.pushDefault` setting names for this branch.
    pub(crate) push_remote: Option<String>,
    /// Whether the branch outlives the tasks that are merged into it, as `develop` or a release
    /// branch does.
    pub is_long_lived: bool,
}

/// The branch that a local branch tracks, and how far apart the two are.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Upstream {
    pub name: RefName,
    /// The upstream's commit, or None if it has been deleted.
    pub(crate) tip: Option<CommitId>,
    /// How far the branch is ahead and behind. None if the upstream is gone or the history cannot
    /// be read.
    pub distance: Option<Distance>,
}

impl Upstream {
    pub fn is_gone(&self) -> bool {
        self.tip.is_none()
    }
}

/// How many commits a branch is ahead of another branch, and how many behind.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Distance {
    pub ahead: usize,
    pub behind: usize,
}

/// A ref that could not be read, with the reason.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct DamagedRef {
    pub name: RefName,
    pub error: String,
}

/// A Git remote, with the hosted repository that its URL names, if it names one.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Remote {
    pub name: String,
    pub hosted: Option<HostedRepo>,
}

/// A repository on a Git host, in lower case because GitHub ignores case.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct HostedRepo {
    pub(crate) host: String,
    pub(crate) owner: String,
    pub(crate) name: String,
}

impl HostedRepo {
    /// Makes the name of a hosted repository. Returns None unless all three parts are plain words,
    /// since they come from a repository's configuration and become an argument to `gh`.
    pub(crate) fn new(host: &str, owner: &str, name: &str) -> Option<Self> {
        let plain = |word: &str| {
            let allowed = |byte: u8| byte.is_ascii_alphanumeric() || b"-_.".contains(&byte);
            (!word.is_empty() && word.bytes().all(allowed)).then(|| word.to_ascii_lowercase())
        };
        let host = plain(host).filter(|host| !host.starts_with('-'))?;
        Some(Self { host, owner: plain(owner)?, name: plain(name)? })
    }
}

impl Display for HostedRepo {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}/{}/{}", self.host, self.owner, self.name)
    }
}
