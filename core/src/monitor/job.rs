//! Units of reading, as plain data.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::Arc;

use jiff::Timestamp;

use super::folders::FolderRequest;
use crate::agents::{Reading, ScanRequest};
use crate::derive::Folder;
use crate::git::{Layout, VerdictRequest};
use crate::model::*;

/// At most one job per key is in flight, so results cannot overtake each other.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) enum Key {
    Sessions(Provider),
    Folders,
    Refs(RepoId),
    Status(WorktreeId),
    Verdicts(RepoId),
    Pulls(RepoId),
}

impl Key {
    pub fn repo(&self) -> Option<RepoId> {
        match self {
            Self::Refs(id) | Self::Verdicts(id) | Self::Pulls(id) => Some(*id),
            Self::Status(id) => Some(id.repo),
            Self::Sessions(_) | Self::Folders => None,
        }
    }
}

/// One run of a key. The result of a run whose key was dropped meanwhile is discarded.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Run {
    pub key: Key,
    pub number: u64,
}

#[derive(Clone, Debug)]
pub(super) enum Job {
    Sessions(Provider, ScanRequest),
    Folders(FolderRequest),
    Refs(Arc<Registration>, Option<Arc<Refs>>),
    Status { path: PathBuf, others: Vec<PathBuf> },
    Verdicts(VerdictRequest),
    Pulls(RepoId, Arc<Refs>, Timestamp),
}

#[derive(Clone, Debug)]
pub(super) enum Found {
    Sessions(Reading),
    Folders(HashMap<PathBuf, Folder>),
    Refs(Layout),
    Status(Status),
    Verdicts(Verdicts),
    Pulls(Fact<Arc<Pulls>>),
    Missing(String),
    Failure(String),
}
