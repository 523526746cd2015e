//! Choices that the window and the subcommands share.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use strum::VariantArray;

use super::Provider;

/// The user's settings, as the store last read them.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Settings {
    agents: EveryAgent,
    /// Whether to poll without watching files. On Windows, a watch would stop the folders above a
    /// repository from being renamed.
    pub poll_only: bool,
    pub pace: Pace,
    pub notifications: bool,
    pub(crate) editor: String,
    pub(crate) tray_icon: bool,
    pub(crate) start_at_sign_in: bool,
    /// Whether the window may show short pieces of what was said in a session.
    pub excerpts: bool,
}

impl Settings {
    pub fn agent(&self, provider: Provider) -> &AgentSettings {
        &self.agents.0[&provider]
    }

    pub fn agent_mut(&mut self, provider: Provider) -> &mut AgentSettings {
        self.agents.0.entry(provider).or_default()
    }

    /// The program that opens files, as the user typed it, with any arguments. Empty for none.
    pub fn editor(&self) -> &str {
        &self.editor
    }

    pub fn has_tray_icon(&self) -> bool {
        self.tray_icon
    }

    pub fn starts_at_sign_in(&self) -> bool {
        self.start_at_sign_in
    }

    /// The changes that turn `before` into these settings.
    pub fn changes_from(&self, before: &Self) -> Vec<Setting> {
        let mut changes = Vec::new();
        if self.poll_only != before.poll_only {
            changes.push(Setting::PollOnly(self.poll_only));
        }
        if self.pace != before.pace {
            changes.push(Setting::Pace(self.pace));
        }
        if self.notifications != before.notifications {
            changes.push(Setting::Notifications(self.notifications));
        }
        if self.editor != before.editor {
            changes.push(Setting::Editor(self.editor.clone()));
        }
        if self.tray_icon != before.tray_icon {
            changes.push(Setting::TrayIcon(self.tray_icon));
        }
        if self.start_at_sign_in != before.start_at_sign_in {
            changes.push(Setting::StartAtSignIn(self.start_at_sign_in));
        }
        if self.excerpts != before.excerpts {
            changes.push(Setting::Excerpts(self.excerpts));
        }
        for &provider in Provider::VARIANTS {
            let (new, old) = (self.agent(provider), before.agent(provider));
            if new.enabled != old.enabled {
                changes.push(Setting::Agent(provider, new.enabled));
            }
            if new.extra_roots != old.extra_roots {
                let gone = old.extra_roots.iter().filter(|root| !new.extra_roots.contains(root));
                changes.extend(gone.map(|root| Setting::RemoveRoot(provider, root.clone())));
                let in_order = new.extra_roots.iter().cloned();
                changes.extend(in_order.map(|root| Setting::AddRoot(provider, root)));
            }
        }
        changes
    }
}

/// A change to one of the [`Settings`] that leaves the others alone.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Setting {
    PollOnly(bool),
    Pace(Pace),
    Notifications(bool),
    Excerpts(bool),
    Agent(Provider, bool),
    /// Adds a folder in which an agent's logs are looked for. If the folder is listed already, it
    /// moves to the end.
    AddRoot(Provider, PathBuf),
    RemoveRoot(Provider, PathBuf),
    Editor(String),
    TrayIcon(bool),
    StartAtSignIn(bool),
}

impl Setting {
    pub(crate) fn concerns_same(&self, other: &Self) -> bool {
        match self {
            Self::PollOnly(_) => matches!(other, Self::PollOnly(_)),
            Self::Pace(_) => matches!(other, Self::Pace(_)),
            Self::Notifications(_) => matches!(other, Self::Notifications(_)),
            Self::Editor(_) => matches!(other, Self::Editor(_)),
            Self::TrayIcon(_) => matches!(other, Self::TrayIcon(_)),
            Self::StartAtSignIn(_) => matches!(other, Self::StartAtSignIn(_)),
            Self::Excerpts(_) => matches!(other, Self::Excerpts(_)),
            Self::Agent(provider, _) => matches!(other, Self::Agent(same, _) if same == provider),
            Self::AddRoot(provider, root) | Self::RemoveRoot(provider, root) => matches!(
                other,
                Self::AddRoot(agent, folder) | Self::RemoveRoot(agent, folder)
                    if (agent, folder) == (provider, root)
            ),
        }
    }
}

/// The settings of each agent. It always has an entry for every one.
#[derive(Clone, Debug, PartialEq, Eq)]
struct EveryAgent(BTreeMap<Provider, AgentSettings>);

impl Default for EveryAgent {
    fn default() -> Self {
        Self(Provider::VARIANTS.iter().map(|&agent| (agent, AgentSettings::default())).collect())
    }
}

/// Whether an agent's sessions are read, and from which folders besides its home.
#[derive(Clone, Debug, PartialEq, Eq)]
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
