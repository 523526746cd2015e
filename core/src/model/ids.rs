//! The id types of repositories, worktrees, sessions, refs and commits.

use std::fmt::{self, Display};
use std::str::FromStr;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::Provider;
use crate::Error;

/// Identifies a repository that the user has added. Each clone has its own id, and ids are never
/// reused.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct RepoId(pub(crate) i64);

impl Display for RepoId {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "repo:{}", self.0)
    }
}

/// Identifies a worktree. It survives `git worktree move`, but Git reuses the names, so no notes
/// are stored under it.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct WorktreeId {
    pub repo: RepoId,
    /// The folder under `.git/worktrees`; none for the main worktree.
    pub(crate) admin_name: Option<Arc<str>>,
}

impl WorktreeId {
    pub fn is_main(&self) -> bool {
        self.admin_name.is_none()
    }
}

impl Display for WorktreeId {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "worktree:{}", self.repo.0)?;
        self.admin_name.iter().try_for_each(|name| write!(f, ":{name}"))
    }
}

/// An agent and its own id for a session, written `<agent id>:<session id>`.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct SessionId {
    provider: Provider,
    key: Arc<str>,
}

impl SessionId {
    /// Makes an id, or returns None if the key is not a plain word. The key is restricted because
    /// it ends up in a shell command that the user pastes.
    pub(crate) fn new(provider: Provider, key: &str) -> Option<Self> {
        let plain = key.len() <= 128
            && key.starts_with(|c: char| c.is_ascii_alphanumeric())
            && key.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_.".contains(&byte));
        plain.then(|| Self { provider, key: key.into() })
    }

    pub fn provider(&self) -> Provider {
        self.provider
    }

    pub fn key(&self) -> &str {
        &self.key
    }
}

impl Display for SessionId {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}:{}", self.provider, self.key)
    }
}

impl FromStr for SessionId {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let parts = text.trim().split_once(':');
        parts.and_then(|(provider, key)| Self::new(provider.parse().ok()?, key)).ok_or_else(|| {
            Error::Refused(format!("{text:?} is not a session id such as {}", Self::forms()))
        })
    }
}

impl TryFrom<String> for SessionId {
    type Error = Error;

    fn try_from(text: String) -> Result<Self, Error> {
        text.parse()
    }
}

impl From<SessionId> for String {
    fn from(id: SessionId) -> Self {
        id.to_string()
    }
}

/// A full ref name such as `refs/heads/main`.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct RefName(Arc<str>);

impl RefName {
    pub(crate) fn new(full: impl AsRef<str>) -> Self {
        Self(full.as_ref().into())
    }

    /// The local branch with this short name.
    pub(crate) fn local(short: &str) -> Self {
        Self::new(format!("refs/heads/{short}"))
    }

    pub fn full(&self) -> &str {
        &self.0
    }

    pub fn short(&self) -> &str {
        let prefixes = ["refs/heads/", "refs/remotes/"];
        prefixes.iter().find_map(|prefix| self.0.strip_prefix(prefix)).unwrap_or(&self.0)
    }

    pub(crate) fn eq_ignoring_case(&self, other: &Self) -> bool {
        let [own, others] = [self, other].map(|name| name.0.chars().flat_map(char::to_lowercase));
        own.eq(others)
    }

    pub fn is_local(&self) -> bool {
        self.0.starts_with("refs/heads/")
    }
}

/// A commit's full id, in hexadecimal.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct CommitId(pub(crate) Arc<str>);

impl CommitId {
    pub fn full(&self) -> &str {
        &self.0
    }

    pub fn short(&self) -> &str {
        self.0.get(..7).unwrap_or(&self.0)
    }
}

/// Identifies a checklist item within its notes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ItemId(pub(crate) i64);
