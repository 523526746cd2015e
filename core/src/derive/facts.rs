//! Everything that has been read. Each kind of job writes its own slot.

use std::collections::{BTreeMap, HashMap};
use std::path::PathBuf;
use std::sync::Arc;

use jiff::Timestamp;

use super::Folder;
use crate::agents::Reading;
use crate::git::Layout;
use crate::model::*;
use crate::store::UserData;

#[derive(Clone, Debug, Default)]
pub(crate) struct Facts {
    pub user: Arc<UserData>,
    pub store_error: Option<String>,
    pub repositories: BTreeMap<RepoId, RepoFacts>,
    /// The roots of each provider that is turned on.
    pub roots: BTreeMap<Provider, Vec<PathBuf>>,
    pub readings: BTreeMap<Provider, Reading>,
    /// By the folder as a log spells it.
    pub folders: HashMap<PathBuf, Folder>,
    pub watching: Watching,
    pub is_settled: bool,
}

impl Facts {
    pub(super) fn agent_sources(&self) -> Vec<AgentSource> {
        let source = |&provider| {
            let reading = self.readings.get(&provider);
            AgentSource {
                provider,
                roots: self.roots.get(&provider).cloned().unwrap_or_default(),
                errors: reading.map(|reading| reading.errors.clone()).unwrap_or_default(),
                progress: reading.and_then(|reading| reading.progress),
            }
        };
        <Provider as strum::VariantArray>::VARIANTS.iter().map(source).collect()
    }

    /// Whether any open session would be known. None while logs are still being read.
    pub(super) fn knows_every_session(&self) -> Option<bool> {
        self.roots.keys().try_fold(true, |so_far, provider| {
            let reading =
                self.readings.get(provider).filter(|reading| reading.progress.is_none())?;
            Some(so_far && !reading.is_incomplete)
        })
    }
}

#[derive(Clone, Debug, Default)]
pub(crate) struct RepoFacts {
    pub layout: Fact<Arc<Layout>>,
    pub is_missing: bool,
    pub read_at: Option<Timestamp>,
    /// Each with the time of its last good read.
    pub statuses: BTreeMap<WorktreeId, (Fact<Arc<Status>>, Timestamp)>,
    pub verdicts: Option<Arc<Verdicts>>,
    pub pulls: Fact<Arc<Pulls>>,
}

impl RepoFacts {
    /// A status is only as good as the worktree and repository that it belongs to.
    pub(super) fn status(&self, checkout: &Checkout) -> Fact<Arc<Status>> {
        let (mut status, read_at) = self.statuses.get(&checkout.id).cloned().unwrap_or_default();
        let missing = checkout.missing.then_some("The worktree's folder is missing.");
        if let Some(error) = self.layout.error().or(checkout.damage.as_deref()).or(missing) {
            status.fail(error.to_owned(), read_at);
        }
        match status.ready() {
            Some(ready) if ready.head != checkout.head => Fact::Pending,
            _ => status,
        }
    }
}
