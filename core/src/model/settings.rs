//! Choices that the window and the subcommands share.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::Provider;

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Settings {
    claude: AgentSettings,
    codex: AgentSettings,
    /// Holds no file watch, which on Windows lets the folders above a repository be renamed.
    pub poll_only: bool,
    pub pace: Pace,
    pub notifications: bool,
}

impl Settings {
    pub fn agent(&self, provider: Provider) -> &AgentSettings {
        match provider {
            Provider::Claude => &self.claude,
            Provider::Codex => &self.codex,
        }
    }

    pub fn agent_mut(&mut self, provider: Provider) -> &mut AgentSettings {
        match provider {
            Provider::Claude => &mut self.claude,
            Provider::Codex => &mut self.codex,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct AgentSettings {
    pub enabled: bool,
    pub extra_roots: Vec<PathBuf>,
}

impl Default for AgentSettings {
    fn default() -> Self {
        Self { enabled: true, extra_roots: Vec::new() }
    }
}

/// How much processor time polling may take.
#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    Serialize,
    Deserialize,
    strum::Display,
    strum::EnumString,
    strum::VariantArray,
)]
#[serde(rename_all = "snake_case")]
#[strum(ascii_case_insensitive)]
pub enum Pace {
    Relaxed,
    #[default]
    Normal,
    Eager,
}
