//! The configuration of a monitor or a scan, and how much a scan reads.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use strum::VariantArray;

use crate::model::{Provider, Settings};

/// The data folder and agents' folders that a monitor or a scan uses, and whether it may watch
/// files.
#[derive(Clone, Debug)]
pub struct Config {
    data_dir: PathBuf,
    homes: BTreeMap<Provider, PathBuf>,
    poll_only: bool,
    pub(super) has_no_polls: bool,
}

impl Config {
    /// Makes a configuration from repobs's data folder, and a function that gives each agent's home
    /// folder.
    pub fn new(data_dir: PathBuf, home_of: impl Fn(Provider) -> PathBuf) -> Self {
        Self {
            data_dir,
            homes: Provider::VARIANTS.iter().map(|&agent| (agent, home_of(agent))).collect(),
            poll_only: false,
            // Polling would hide a dead watcher from the tests, so a debug build can go without.
            has_no_polls: cfg!(debug_assertions)
                && std::env::var_os("REPOBS_DEBUG_NO_POLLS").is_some(),
        }
    }

    /// Uses no file watcher, whatever the settings say.
    pub fn polling_only(self) -> Self {
        Self { poll_only: true, ..self }
    }

    pub fn data_dir(&self) -> &Path {
        &self.data_dir
    }

    /// The folder in which the agent keeps its own files, such as `~/.claude`.
    pub fn agent_home(&self, provider: Provider) -> Option<&Path> {
        self.homes.get(&provider).map(PathBuf::as_path)
    }

    pub(super) fn watches(&self, settings: &Settings) -> bool {
        !self.poll_only && !settings.poll_only
    }

    /// The folders of each agent that is turned on, its home first.
    pub(super) fn roots(&self, settings: &Settings) -> BTreeMap<Provider, Vec<PathBuf>> {
        let mut roots = BTreeMap::new();
        for (&provider, home) in &self.homes {
            let agent = settings.agent(provider);
            if agent.enabled {
                let extra = agent.extra_roots.iter().filter(|root| *root != home);
                roots.insert(provider, std::iter::once(home).chain(extra).cloned().collect());
            }
        }
        roots
    }
}

/// How much a scan reads. Each depth includes those before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Depth {
    /// Reads branches, worktrees and sessions.
    Places,
    /// Also reads the status of each worktree.
    Statuses,
    /// Also works out verdicts, and fetches pull requests where the user turned them on.
    Everything,
}
