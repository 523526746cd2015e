//! What one scan of an agent's folders found.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::Arc;

use jiff::Timestamp;

use super::Evidence;
use super::roster::Edited;
use crate::model::{AgentHealth, UsageLimit};

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Reading {
    /// Sorted by id. What has not changed keeps its `Arc`, the list included.
    pub sessions: Arc<Vec<Arc<Evidence>>>,
    /// Every folder that the sessions name. It keeps its `Arc` until one is added.
    pub folders: Arc<BTreeSet<PathBuf>>,
    /// It keeps its `Arc` until a session edits a file.
    pub edited: Arc<Edited>,
    pub limits: Vec<UsageLimit>,
    pub hook_reported_at: Option<Timestamp>,
    pub errors: Vec<String>,
    /// Something could not be read, so an open session or its folder may be missing.
    pub is_incomplete: bool,
    pub progress: Option<(u64, u64)>,
    pub health: AgentHealth,
}
