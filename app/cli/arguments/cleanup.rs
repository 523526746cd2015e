//! The flags of `can-remove`, which a clean-up script passes.

use std::path::PathBuf;

use clap::Args;
use repobs_core::{LossDigest, Provider};

use super::paths::path;

#[derive(Args)]
pub struct CanRemove {
    /// The worktree's folder, or with --branch any folder of the repository
    #[arg(value_parser = path())]
    pub path: PathBuf,
    /// Judge this branch in place of a worktree
    #[arg(long, value_name = "NAME", allow_hyphen_values = true)]
    pub branch: Option<String>,
    /// Fail unless it is still at this commit
    #[arg(long, value_name = "COMMIT")]
    pub at: Option<String>,
    /// Accept the loss of its ignored files, if they are still as this digest describes them
    #[arg(long, value_name = "DIGEST")]
    pub accept: Option<LossDigest>,
    /// Use this data folder, and no folder that a variable names
    #[arg(long, value_name = "PATH", value_parser = path())]
    pub data_dir: Option<PathBuf>,
    /// With --data-dir: an agent's folder, if it is not in the usual place
    #[arg(long, value_name = "AGENT=PATH", value_parser = agent_dir, requires = "data_dir")]
    pub agent_dir: Vec<(Provider, PathBuf)>,
}

fn agent_dir(text: &str) -> Result<(Provider, PathBuf), &'static str> {
    let parts = text.split_once('=');
    let parsed =
        parts.and_then(|(agent, folder)| Some((agent.parse().ok()?, PathBuf::from(folder))));
    parsed
        .filter(|(_, folder)| folder.is_absolute())
        .ok_or("give an agent's name, `=` and a full path")
}
