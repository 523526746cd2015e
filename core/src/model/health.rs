//! Diagnostics about the reading of repositories and agents' logs. The times of the last reads are
//! kept out of the snapshot, because every poll would otherwise change the snapshot.

use std::collections::BTreeMap;
use std::path::PathBuf;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{Provider, RepoId};

/// When each repository and agent was last read, with diagnostics about each agent's logs.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Health {
    pub checked_at: Option<Timestamp>,
    pub repositories: BTreeMap<RepoId, Timestamp>,
    pub agents: BTreeMap<Provider, AgentHealth>,
}

/// Diagnostics from the last scan of one agent's logs, such as their size and the lines that were
/// skipped.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct AgentHealth {
    pub checked_at: Option<Timestamp>,
    pub logs: usize,
    pub bytes: u64,
    pub skipped: Skipped,
    /// The number of live files, in which a running agent reports its status, whose status this
    /// release does not know.
    pub unrecognised_states: usize,
    /// Why repobs cannot check which of the agent's sessions have a running process, if it cannot.
    pub probe_error: Option<String>,
}

/// The numbers of log lines that were passed over, by reason.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Skipped {
    pub damaged: usize,
    pub oversized: usize,
    pub unrecognised: usize,
}

/// The folders in which one agent's logs are looked for, and the progress and errors of reading
/// them.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct AgentSource {
    pub provider: Provider,
    /// The agent's folders. It is empty when the agent is turned off.
    pub roots: Vec<PathBuf>,
    /// Whether any session of the agent was found. If not, the agent is probably not installed.
    pub is_used: bool,
    /// Folders and logs that could not be read.
    pub errors: Vec<String>,
    /// Bytes read and bytes found, during a long scan.
    pub progress: Option<(u64, u64)>,
}

/// Whether file watching is off, working, or working only in part.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Watching {
    #[default]
    Off,
    On,
    /// Some watches failed, for this reason. Polling still finds every change.
    Degraded(String),
}
