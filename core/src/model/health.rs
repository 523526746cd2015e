//! The health of the sources. The times of the last checks are kept out of the snapshot, where
//! every poll would be a change.

use std::collections::BTreeMap;
use std::path::PathBuf;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{Provider, RepoId};

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Health {
    pub checked_at: Option<Timestamp>,
    pub repositories: BTreeMap<RepoId, Timestamp>,
    pub agents: BTreeMap<Provider, AgentHealth>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct AgentHealth {
    pub checked_at: Option<Timestamp>,
    pub logs: usize,
    pub bytes: u64,
    pub skipped: Skipped,
    /// The number of live files with a status that this release does not know.
    pub unrecognised_states: usize,
    /// Why the liveness probe failed its test, if it did.
    pub probe_error: Option<String>,
}

/// The numbers of log lines that were passed over, by reason.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Skipped {
    pub damaged: usize,
    pub oversized: usize,
    pub unrecognised: usize,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct AgentSource {
    pub provider: Provider,
    /// The agent's folders. It is empty when the agent is turned off.
    pub roots: Vec<PathBuf>,
    /// Whether it has any session here. If not, it is probably not installed.
    pub is_used: bool,
    /// Folders and logs that could not be read.
    pub errors: Vec<String>,
    /// Bytes read and bytes found, during a long scan.
    pub progress: Option<(u64, u64)>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Watching {
    #[default]
    Off,
    On,
    /// Some watches failed, for this reason. Polling still finds every change.
    Degraded(String),
}
