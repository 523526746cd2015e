//! Everything that the user can ask for. Menus, buttons, keys and the palette all produce these.

use std::path::PathBuf;

use repobs_core::{Edit, RefName, RepoId, SessionId, TaskId, WorktreeId};

use super::effect::Place;
use super::navigation::Way;
use super::node::Node;
use super::pane_actions::{
    InboxAction, JournalAction, LandingAction, NoteAction, PaletteAction, SessionsAction, Tab,
    Triage,
};
use super::shortcut::Shortcut;
use super::sorting::{Sort, TableId};
use super::view_state::{Filter, Measures, Preference};
use crate::window::dialogs::state::{PathForm, Purpose, Topic};
use crate::window::diff::action::ReviewAction;

#[derive(Clone, Debug, PartialEq)]
pub enum Action {
    Select(Node),
    /// Selects the next row of the tree, which Back passes over.
    Step(Node),
    /// Selects a node, dropping a filter that hides it.
    Reveal(Node),
    /// Reveals a node on one of its tabs, and puts the keys there.
    RevealTab(Node, Tab),
    RevealInbox,
    Travel(Way),
    SetOpen(Node, bool),
    SetTab(Tab),
    StepTab(isize),
    SelectCard(Node),
    NextAttention,
    PreviousAttention,
    SetFilter(Filter),
    ToggleAttention,
    Sort(TableId, Option<Sort>),
    /// The list that the pointer or focus is in keeps its order.
    Hold(Option<TableId>),

    Inbox(InboxAction),
    Landing(LandingAction),
    Journal(JournalAction),
    Palette(PaletteAction),
    Sessions(SessionsAction),
    Note(NoteAction),
    Review(ReviewAction),
    /// Opens a task's changes, and does that there.
    RevealDiff(TaskId, ReviewAction),
    /// Goes to a field of the node's notes.
    EditNotes(Node, Place),
    Triage(Vec<Node>, Triage),
    Undo,
    Edit(Edit),
    RetrySaves,
    DiscardUnsaved,

    Open(Dialog),
    /// A menu for which the pointer is of no help, in the middle of the window.
    OpenChoices(Vec<Command>),
    Browse,
    Submit,
    CloseDialog,
    AddRepositories(Vec<PathBuf>),
    Copy(String),
    /// Reads the worktree again, and copies its remove command if it can still go.
    CopyRemoval(WorktreeId),
    /// The same for several tasks and their branches, as one script.
    CopyCleanUp(Vec<TaskId>),
    /// Opens the clean-up of all repositories, with this task ticked.
    CleanUp(TaskId),
    GoToAgent(SessionId),
    OpenFolder(PathBuf),
    /// A worktree, or a file in it at a line.
    OpenInEditor(PathBuf, Option<(PathBuf, u32)>),
    TestAlert,
    Rescan,
    Say(&'static str),

    Prefer(Preference),
    Measure(Measures),
    ToggleTree,
    ToggleInspector,
    ToggleStrip,
    Focus(Place),
    Escape,
    /// Ends repobs even if it has a tray icon.
    Quit,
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

/// The one dialog or menu that can be open.
#[derive(Clone, Debug, PartialEq)]
pub enum Dialog {
    Path(PathForm),
    Confirm {
        title: String,
        text: String,
        button: &'static str,
        edit: Box<Edit>,
    },
    BranchAlias {
        repo: RepoId,
        branch: RefName,
        text: String,
    },
    Branch {
        wanted: BranchFor,
        query: String,
    },
    Menu {
        commands: Vec<Command>,
        /// None for the middle of the window.
        at: Option<[f32; 2]>,
    },
    Palette,
    Settings(Topic),
    Diagnostics,
    Keys,
    /// The window was asked to close with text that could not be saved.
    Unsaved,
}

impl Dialog {
    pub fn path(purpose: Purpose) -> Self {
        Self::Path(PathForm {
            purpose,
            text: String::new(),
            error: None,
            is_working: false,
            is_picking: false,
        })
    }
}

/// What a branch is being chosen as.
#[derive(Clone, Debug, PartialEq)]
pub enum BranchFor {
    Base(RepoId),
    Comparing(TaskId),
}
