//! The table of agents: all that the rest of repobs may know about each one.
//!
//! Settings, flags, help, watches, diagnostics and the window loop over [`Provider::VARIANTS`] and
//! read each [`AgentSpec`], so no code outside `agents` names an agent.
//!
//! [`Provider::VARIANTS`]: strum::VariantArray::VARIANTS

use std::io::{self, BufRead};
use std::path::Path;

use serde::{Deserialize, Serialize};
use strum::VariantArray;

use super::source::Replay;
use super::{LogId, Reader, claude, codex, copilot, gemini, opencode};
use crate::cache::CacheFile;
use crate::model::SessionId;

/// A coding agent whose sessions repobs can read.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    Serialize,
    Deserialize,
    strum::Display,
    strum::EnumString,
    strum::IntoStaticStr,
    strum::VariantArray,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Provider {
    Claude,
    Codex,
    Copilot,
    OpenCode,
    Gemini,
}

impl Provider {
    /// Returns the agent's row of the table.
    pub fn spec(self) -> &'static AgentSpec {
        match self {
            Self::Claude => &claude::SPEC,
            Self::Codex => &codex::SPEC,
            Self::Copilot => &copilot::SPEC,
            Self::OpenCode => &opencode::SPEC,
            Self::Gemini => &gemini::SPEC,
        }
    }

    /// Returns the variant's name in lower case, which names the agent in session ids, flags, JSON
    /// and stored settings. It must never change once it is released.
    pub fn id(self) -> &'static str {
        self.into()
    }

    /// Returns the short display name, such as `Claude`.
    pub fn name(self) -> &'static str {
        self.spec().name
    }

    /// Returns the full display name, such as `Claude Code`.
    pub fn product_name(self) -> &'static str {
        self.spec().product_name
    }

    /// Lists the agents that have an optional hook, each with its hook.
    pub fn with_hooks() -> impl Iterator<Item = (Self, &'static HookSpec)> {
        Self::VARIANTS.iter().filter_map(|&agent| Some((agent, agent.spec().hook.as_ref()?)))
    }

    /// Describes every agent and joins the descriptions as alternatives: `a, b or c`.
    pub fn any_of(describe: impl Fn(Self) -> String) -> String {
        let mut text = String::new();
        for (index, &agent) in Self::VARIANTS.iter().enumerate() {
            if index > 0 {
                text += if index + 1 == Self::VARIANTS.len() { " or " } else { ", " };
            }
            text += &describe(agent);
        }
        text
    }
}

/// One agent's row of the table. Each agent's module defines its own as `SPEC`.
pub struct AgentSpec {
    /// The short display name.
    pub name: &'static str,
    /// The full display name.
    pub product_name: &'static str,
    pub glyph: AgentGlyph,
    /// The environment variable that moves the agent's home folder.
    pub home_variable: &'static str,
    /// The subfolder that is the agent's home, if `home_variable` names the folder above the home.
    pub home_in_variable: Option<&'static str>,
    /// The agent's default home folder, relative to the user's.
    pub default_home: &'static str,
    /// The folder or file in the agent's home that holds its logs.
    pub sessions_folder: &'static str,
    /// The folders in the agent's home to watch recursively. Files in the home itself are polled.
    pub(crate) watched_folders: &'static [&'static str],
    /// The files in a repository that hold the agent's instructions or permissions, a change to
    /// which is flagged. A folder's name begins with a dot and ends in `/`.
    pub(crate) rule_paths: &'static [&'static str],
    /// The start of the command that reopens a session, to which the session's id is appended.
    pub(super) resume_command: &'static str,
    /// Picks the part of a session's id that best tells sessions apart.
    pub(super) short_id: fn(&str) -> &str,
    /// Whether the log marks the start and end of each turn, which makes it direct evidence of the
    /// session's state. Otherwise a state that is read from the log is only inferred.
    pub(crate) log_proves_state: bool,
    /// Whether a question or a request for approval reaches the log before the user answers it.
    pub logs_pending_requests: bool,
    /// Whether the logs say how much of the account's usage limits is spent.
    pub logs_usage_limits: bool,
    pub hook: Option<HookSpec>,
    /// Makes the agent's reader, given repobs's data folder and the agent's cache file.
    pub(super) open_reader: fn(&Path, CacheFile) -> Reader,
    /// Starts a replay of one of the agent's logs.
    pub(super) open_replay: fn(&LogId) -> Box<dyn Replay>,
}

/// The icon that stands for an agent in the window.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AgentGlyph {
    Asterisk,
    Terminal,
    Plane,
    Brackets,
    Sparkle,
}

/// An optional hook, through which an agent tells repobs what its logs leave out. The user pastes
/// an entry into the agent's configuration, and the agent then runs `repobs hook <agent id>`.
pub struct HookSpec {
    /// The file in the agent's home that the entry goes into.
    pub config_file: &'static str,
    /// The agent's names for the events on which it should run the hook.
    pub events: &'static [&'static str],
    /// Those of the `events` that come with every tool call. The Windows entry leaves them out,
    /// because each would make the call wait for PowerShell to start.
    pub tool_call_events: &'static [&'static str],
    /// A sentence for Settings that says what the hook adds to the agent's logs.
    pub purpose: &'static str,
    /// Reads one event from the hook's input and records it in the given data folder.
    pub record_event: fn(&Path, &mut dyn BufRead) -> io::Result<()>,
}

impl SessionId {
    /// Lists the forms that an id can take, for help and error messages.
    pub fn forms() -> String {
        Provider::any_of(|agent| format!("{agent}:<id>"))
    }

    /// Returns the command that reopens the session. An id is a plain word, so it needs no quoting.
    pub fn resume_command(&self) -> String {
        format!("{}{}", self.provider().spec().resume_command, self.key())
    }

    /// Returns the title for a session that has none that is safe to show.
    pub(crate) fn plain_title(&self) -> String {
        let spec = self.provider().spec();
        format!("{} session {}", spec.name, (spec.short_id)(self.key()))
    }
}
