//! Everything that the user can ask for. Menus, buttons and keys all produce these.

use std::path::PathBuf;

use repobs_core::{Change, Edit, Review, SessionId};

use super::{Dialog, Filter, Measures, Node, Shortcut, Slot, Sort, TableId, Theme};
use crate::platform::shell::Shell;

#[derive(Clone, Debug, PartialEq)]
pub enum Action {
    Select(Node),
    /// Selects a node, opening its ancestors and dropping a filter that hides it.
    Reveal(Node),
    SetOpen(Node, bool),
    SelectCard(SessionId),
    NextAttention,
    PreviousAttention,
    SetFilter(Filter),
    /// Goes from the search field to the first row that matches.
    FirstMatch,
    ToggleAttention,
    Sort(TableId, Option<Sort>),
    /// The table that the pointer or focus is in keeps its order.
    HoldTable(Option<TableId>),

    Edit(Edit),
    Annotate(SessionId, Change),
    /// For whichever session is inspected.
    SetReview(Review),
    Type(Slot, String),
    TypeNew(Addition, String),
    /// Adds what stands in the field.
    Add(Addition),
    ShowCompleted(bool),
    RetrySaves,
    DiscardUnsaved,

    Open(Dialog),
    Browse,
    Submit,
    CloseDialog,
    AddRepositories(Vec<PathBuf>),
    Copy(String),
    Rescan,

    SetTheme(Theme),
    SetShell(Shell),
    Measure(Measures),
    ToggleTree,
    ToggleInspector,
    Focus(Place),
    Escape,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Addition {
    Tag,
    Item,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Place {
    Search,
    Tree,
    Centre,
    Inspector,
    Alias,
    NewItem,
    Note,
}

/// What the model needs from the window around it.
#[derive(Clone, Debug, PartialEq)]
pub enum Effect {
    Copy(String),
    Focus(Place),
    ScrollToSelection,
    /// Opens the picker, which needs the window as its owner.
    Browse,
    FlashTaskbar,
    /// Brings the window to the front.
    Raise,
    Close,
}

/// An action as a button or menu item.
#[derive(Clone, Debug, PartialEq)]
pub struct Command {
    pub label: String,
    pub action: Action,
    pub key: Option<Shortcut>,
    pub is_checked: Option<bool>,
    /// In a menu, a rule goes above it.
    pub starts_group: bool,
}

impl Command {
    pub fn new(label: impl Into<String>, action: Action) -> Self {
        Self { label: label.into(), action, key: None, is_checked: None, starts_group: false }
    }

    pub fn key(self, key: Shortcut) -> Self {
        Self { key: Some(key), ..self }
    }

    pub fn checked(self, is_checked: bool) -> Self {
        Self { is_checked: Some(is_checked), ..self }
    }
}
