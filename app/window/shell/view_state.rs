//! The choices that the window remembers between runs.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::time::{Duration, Instant};

use repobs_core::{Edit, Monitor, Provider, RefName, RepoId, Review};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::node::Node;
use crate::platform::first_window::FirstWindow;
use crate::platform::shell::Shell;
use crate::window::diff::action::DiffPreferences;

const DELAY: Duration = Duration::from_secs(1);

/// The user's choices that only the window uses, which are saved as JSON between runs.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct ViewState {
    pub theme: Theme,
    pub measures: Dimensions,
    pub shows_tree: bool,
    pub shows_inspector: bool,
    /// Whether the user chose to show the tree during a review. If they have not chosen, it is
    /// hidden when the code needs the room.
    pub shows_tree_in_review: Option<bool>,
    pub shows_inspector_in_review: Option<bool>,
    /// The nodes that the user has expanded or collapsed, contrary to their default.
    pub toggled: BTreeSet<Node>,
    pub selection: Node,
    pub filter: Filter,
    pub sorts: BTreeMap<TableId, Sort>,
    pub shell: Shell,
    /// Whether a branch and its only worktree get a row each, instead of sharing one.
    pub unfolds_tasks: bool,
    pub alerts_on_finish: bool,
    #[serde(rename = "keeps_strip_on_top")]
    pub keeps_compact_on_top: bool,
    pub hidden_suggestions: BTreeSet<PathBuf>,
    pub open_sections: BTreeSet<String>,
    pub left_out_of_plans: BTreeSet<(RepoId, RefName)>,
    pub review: DiffPreferences,
    /// The time of the newest event that the user has seen in Activity.
    pub journal_seen_until: Option<jiff::Timestamp>,
}

/// A change to one of the window's own settings.
#[derive(Clone, Debug, PartialEq)]
pub enum Preference {
    Theme(Theme),
    Shell(Shell),
    UnfoldTasks(bool),
    AlertOnFinish(bool),
    KeepCompactOnTop(bool),
    HideSuggestions(Vec<PathBuf>),
    /// Sets the branches that a repository's merge order leaves out.
    LeaveOut(RepoId, BTreeSet<RefName>),
    /// Opens or closes the inspector's section with this title.
    OpenSection(&'static str, bool),
    Diff(DiffPreferences),
}

impl Default for ViewState {
    fn default() -> Self {
        Self {
            theme: Theme::System,
            measures: Dimensions::default(),
            shows_tree: true,
            shows_inspector: true,
            shows_tree_in_review: None,
            shows_inspector_in_review: None,
            toggled: BTreeSet::new(),
            selection: Node::Inbox,
            filter: Filter::default(),
            sorts: BTreeMap::new(),
            shell: Shell::default(),
            unfolds_tasks: false,
            alerts_on_finish: false,
            keeps_compact_on_top: false,
            hidden_suggestions: BTreeSet::new(),
            open_sections: BTreeSet::new(),
            left_out_of_plans: BTreeSet::new(),
            review: DiffPreferences::default(),
            journal_seen_until: None,
        }
    }
}

impl ViewState {
    /// Reads the saved state from JSON. A field that this release cannot parse gets its default,
    /// and the other fields are kept.
    pub fn restore(saved: Option<&str>) -> Self {
        let saved: Map<_, _> =
            saved.and_then(|json| serde_json::from_str(json).ok()).unwrap_or_default();
        let is_understood = |field: &(String, Value)| {
            Self::deserialize(Value::Object(Map::from_iter([field.clone()]))).is_ok()
        };
        let understood = saved.into_iter().filter(is_understood).collect();
        Self::deserialize(Value::Object(understood)).unwrap_or_default()
    }

    pub fn prefer(&mut self, preference: Preference) {
        match preference {
            Preference::Theme(theme) => self.theme = theme,
            Preference::Diff(preferences) => self.review = preferences,
            Preference::Shell(shell) => self.shell = shell,
            Preference::UnfoldTasks(is_on) => self.unfolds_tasks = is_on,
            Preference::AlertOnFinish(is_on) => self.alerts_on_finish = is_on,
            Preference::KeepCompactOnTop(is_on) => self.keeps_compact_on_top = is_on,
            Preference::HideSuggestions(paths) => self.hidden_suggestions.extend(paths),
            Preference::LeaveOut(id, branches) => {
                self.left_out_of_plans.retain(|(repo, _)| *repo != id);
                self.left_out_of_plans.extend(branches.into_iter().map(|branch| (id, branch)));
            }
            Preference::OpenSection(title, true) => _ = self.open_sections.insert(title.into()),
            Preference::OpenSection(title, false) => _ = self.open_sections.remove(title),
        }
    }
}

/// The window's zoom, size and position, and the widths of its side panes.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Dimensions {
    pub zoom: f32,
    pub window: [f32; 2],
    /// The window's position, in physical pixels, since monitors differ in scale.
    pub position: Option<[i32; 2]>,
    pub is_maximized: bool,
    /// The full window's geometry when the user last switched to compact mode.
    pub full: WindowGeometry,
    /// The compact window's geometry when the user last left compact mode.
    #[serde(rename = "strip")]
    pub compact: WindowGeometry,
    /// The width that the user gave the tree. It is none while the tree grows with the window.
    #[serde(rename = "chosen_tree")]
    pub tree: Option<f32>,
    pub inspector: f32,
}

/// A size and position of the window, to return to when compact mode is switched on or off.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct WindowGeometry {
    pub size: [f32; 2],
    pub position: Option<[i32; 2]>,
    #[serde(default)]
    pub is_maximized: bool,
}

impl Default for Dimensions {
    fn default() -> Self {
        Self {
            zoom: 1.0,
            window: [1280.0, 800.0],
            position: None,
            is_maximized: false,
            full: WindowGeometry { size: [1280.0, 800.0], position: None, is_maximized: false },
            compact: WindowGeometry { size: [340.0, 480.0], position: None, is_maximized: false },
            tree: None,
            inspector: 320.0,
        }
    }
}

/// The colour theme that the user has chosen.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, strum::Display, strum::VariantArray,
)]
pub enum Theme {
    System,
    Light,
    Dark,
}

impl Theme {
    /// The themes to choose from. Linux has no `System`, because the windowing library cannot
    /// detect the system's theme there.
    pub const OFFERED: &[Self] = if cfg!(target_os = "linux") {
        &[Self::Light, Self::Dark]
    } else {
        &[Self::System, Self::Light, Self::Dark]
    };

    /// This theme if the platform offers it, and otherwise the dark theme.
    pub fn as_offered(self) -> Self {
        if Self::OFFERED.contains(&self) { self } else { Self::Dark }
    }
}

/// The conditions that narrow down what the tree, the inbox and the board list.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Filter {
    #[serde(skip)]
    pub query: String,
    pub scope: FilterScope,
    pub provider: Option<Provider>,
    pub review: Option<Review>,
}

impl Filter {
    pub fn is_active(&self) -> bool {
        self.scope != FilterScope::All || !self.query.trim().is_empty() || self.narrows_sessions()
    }

    pub fn narrows_sessions(&self) -> bool {
        self.provider.is_some() || self.review.is_some()
    }
}

/// Whether the filter keeps everything, only what needs attention, or only what can be removed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum FilterScope {
    #[default]
    All,
    Attention,
    /// Worktrees that can be removed.
    CleanUp,
}

impl FilterScope {
    pub fn words(self) -> &'static str {
        match self {
            Self::All => "Everything",
            Self::Attention => "Needs attention",
            Self::CleanUp => "Can be removed",
        }
    }
}

/// Identifies a table or the inbox, in order to remember its sort or to hold its rows in order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum TableId {
    Inbox,
    Sessions,
    Worktrees,
    Branches,
    Commits,
    Changes,
    Ignored,
    Overlaps,
    FormerNotes,
    Comments,
    Checks,
    OutsideEdits,
}

/// The column and the direction by which the user has sorted a table.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Sort {
    pub column: usize,
    pub is_descending: bool,
}

/// Saves the view state to the store shortly after it changes.
pub struct ViewStateSaver {
    /// The claim to be the first window open on this data folder. A later window has none, and
    /// neither saves its layout nor raises alerts.
    first_window: Option<FirstWindow>,
    saved: ViewState,
    pub due: Option<Instant>,
}

impl ViewStateSaver {
    pub fn new(first_window: Option<FirstWindow>, saved: ViewState) -> Self {
        Self { first_window, saved, due: None }
    }

    pub fn is_first_window(&self) -> bool {
        self.first_window.is_some()
    }

    pub fn note_change(&mut self, now: Instant) {
        self.due.get_or_insert(now + DELAY);
    }

    pub fn save(&mut self, state: &ViewState, monitor: &mut Monitor) {
        self.due = None;
        if self.is_first_window()
            && *state != self.saved
            && let Ok(json) = serde_json::to_string(state)
        {
            self.saved = state.clone();
            monitor.edit(Edit::SaveView(json));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_first_releases_choices_are_restored_past_one_that_is_gone() {
        let state = ViewState::restore(Some(
            r#"{"theme":"Dark","selection":"Overview","toggled":[{"Group":{"Earlier":{}}}],
                "measures":{"zoom":1.5,"window":[900,700],"is_maximized":false,"tree":300,"inspector":340}}"#,
        ));
        assert_eq!((state.theme, state.measures.window), (Theme::Dark, [900.0, 700.0]));
    }
}
