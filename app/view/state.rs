//! The choices that the window remembers between runs.

use std::collections::{BTreeMap, BTreeSet};

use repobs_core::{Provider, Review, one_line};
use serde::{Deserialize, Serialize};

use super::{Action, Command, Node, Sort, TableId};
use crate::platform::shell::Shell;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct ViewState {
    pub theme: Theme,
    pub measures: Measures,
    pub shows_tree: bool,
    pub shows_inspector: bool,
    /// Nodes that are not open or closed as they start.
    pub toggled: BTreeSet<Node>,
    pub selection: Node,
    pub filter: Filter,
    pub sorts: BTreeMap<TableId, Sort>,
    pub shell: Shell,
}

impl Default for ViewState {
    fn default() -> Self {
        Self {
            theme: Theme::System,
            measures: Measures {
                zoom: 1.0,
                window: [1280.0, 800.0],
                is_maximized: false,
                tree: 300.0,
                inspector: 320.0,
            },
            shows_tree: true,
            shows_inspector: true,
            toggled: BTreeSet::new(),
            selection: Node::Overview,
            filter: Filter::default(),
            sorts: BTreeMap::new(),
            shell: Shell::default(),
        }
    }
}

impl ViewState {
    pub fn restore(saved: Option<&str>) -> Self {
        saved.and_then(|json| serde_json::from_str(json).ok()).unwrap_or_default()
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Measures {
    pub zoom: f32,
    pub window: [f32; 2],
    pub is_maximized: bool,
    pub tree: f32,
    pub inspector: f32,
}

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, strum::Display, strum::VariantArray,
)]
pub enum Theme {
    System,
    Light,
    Dark,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Filter {
    #[serde(skip)]
    pub query: String,
    pub scope: Scope,
    pub provider: Option<Provider>,
    pub review: Option<Review>,
}

impl Filter {
    pub fn is_active(&self) -> bool {
        self.scope != Scope::All || !self.query.trim().is_empty() || self.narrows_sessions()
    }

    /// What to say when it leaves nothing, and the way out.
    pub fn no_match(&self) -> (String, Command) {
        match self.query.trim() {
            "" => (
                "Nothing matches the filter".into(),
                Command::new("Clear filter", Action::SetFilter(Self::default())),
            ),
            query => {
                let cleared = Action::SetFilter(Self { query: String::new(), ..self.clone() });
                (
                    format!("Nothing matches “{}”", one_line(query)),
                    Command::new("Clear search", cleared),
                )
            }
        }
    }

    pub fn narrows_sessions(&self) -> bool {
        self.provider.is_some() || self.review.is_some()
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Scope {
    #[default]
    All,
    Attention,
    /// Worktrees that can be removed.
    CleanUp,
}
