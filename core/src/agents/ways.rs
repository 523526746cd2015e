//! What the rest of repobs may know about an agent. Each adapter states its own.

use super::{claude, codex};
use crate::model::{Provider, SessionId};

pub(super) struct Ways {
    pub name: &'static str,
    pub product_name: &'static str,
    pub home_variable: &'static str,
    pub home_folder_name: &'static str,
    pub sessions_folder_name: &'static str,
    pub watched_folders: &'static [&'static str],
    /// A session's id follows it.
    pub resume_command: &'static str,
    pub logs_its_own_state: bool,
    /// The part of an id that tells sessions apart.
    pub short_id: fn(&str) -> &str,
}

impl Provider {
    fn ways(self) -> &'static Ways {
        match self {
            Self::Claude => &claude::WAYS,
            Self::Codex => &codex::WAYS,
        }
    }

    /// The short name, such as `Claude`.
    pub fn name(self) -> &'static str {
        self.ways().name
    }

    /// The full name, such as `Claude Code`.
    pub fn product_name(self) -> &'static str {
        self.ways().product_name
    }

    /// The environment variable that moves the agent's home.
    pub fn home_variable(self) -> &'static str {
        self.ways().home_variable
    }

    /// The agent's usual home, inside the user's.
    pub fn home_folder_name(self) -> &'static str {
        self.ways().home_folder_name
    }

    /// The folder in the agent's home that holds its logs.
    pub fn sessions_folder_name(self) -> &'static str {
        self.ways().sessions_folder_name
    }

    /// Subfolders of a root, each to be watched recursively. Files in the root itself are polled.
    pub(crate) fn watched_folders(self) -> &'static [&'static str] {
        self.ways().watched_folders
    }

    /// Whether the turn events in a log are the agent's own word on its state.
    pub(crate) fn logs_its_own_state(self) -> bool {
        self.ways().logs_its_own_state
    }
}

impl SessionId {
    /// Opens the session again. An id is a plain word, so no shell needs it quoted.
    pub fn resume_command(&self) -> String {
        format!("{} {}", self.provider().ways().resume_command, self.key())
    }

    /// The title of a session that has no safe one.
    pub(crate) fn plain_title(&self) -> String {
        let ways = self.provider().ways();
        format!("{} session {}", ways.name, (ways.short_id)(self.key()))
    }
}
