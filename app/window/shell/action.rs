//! Everything that the user can ask for. Menus, buttons, keys and the palette all produce these.

use std::path::PathBuf;

use repobs_core::{Edit, Review, SessionId, TaskId, WorktreeId};

use super::navigation::Direction;
use super::node::Node;
use super::view_state::{Dimensions, Filter, Preference, Sort, TableId, WindowGeometry};
use crate::window::comments::state::CommentsAction;
use crate::window::dialogs::state::Dialog;
use crate::window::diff::action::DiffAction;
use crate::window::inbox::state::InboxAction;
use crate::window::inbox::triage::Triage;
use crate::window::journal::state::JournalAction;
use crate::window::notes::state::NoteAction;
use crate::window::palette::state::PaletteAction;
use crate::window::sessions::state::SessionsAction;
use crate::window::task_list::state::TaskListAction;

/// Something that the user asks of the window. Drawing emits actions, and the model applies them
/// after the frame.
#[derive(Clone, Debug, PartialEq)]
pub enum Action {
    Select(Node),
    /// Selects a row of the tree by keyboard. Consecutive steps make one entry in the Back history.
    Step(Node),
    /// Selects a node and moves the keyboard focus to it, first clearing the filter if that hides
    /// it.
    Reveal(Node),
    /// Selects a node as `Reveal` does, opens the given tab of its page, and moves the keyboard
    /// focus there.
    RevealTab(Node, Tab),
    /// Moves the keyboard focus to the selection's page. For a task, it also hides the side panes
    /// if the page needs their space.
    EnterPage,
    RevealInbox,
    Travel(Direction),
    SetOpen(Node, bool),
    SetTab(Tab),
    StepTab(isize),
    SelectCard(Node),
    NextAttention,
    PreviousAttention,
    SetFilter(Filter),
    ToggleAttention,
    Sort(TableId, Option<Sort>),
    /// Names the list that the pointer or the focus is in, whose rows must keep their order
    /// meanwhile.
    Hold(Option<TableId>),

    Inbox(InboxAction),
    TaskList(TaskListAction),
    Journal(JournalAction),
    Palette(PaletteAction),
    Sessions(SessionsAction),
    Comments(CommentsAction),
    Note(NoteAction),
    Diff(DiffAction),
    /// Opens a task's Changes tab, and applies the diff action there.
    RevealDiff(TaskId, DiffAction),
    /// Shows the node's notes in the inspector, and moves the keyboard focus to the given field.
    EditNotes(Node, FocusTarget),
    Triage(Vec<Node>, Triage),
    Undo,
    Edit(Edit),
    RetrySaves,
    DiscardUnsaved,

    Open(Dialog),
    /// Opens a menu of these commands in the middle of the window, instead of at the pointer.
    OpenChoices(Vec<Command>),
    Browse,
    Submit,
    CloseDialog,
    AddRepositories(Vec<PathBuf>),
    Copy(String),
    /// Reads the worktree again, and copies the command that removes it if it is still removable.
    CopyRemoval(WorktreeId),
    /// Checks several tasks again, and copies one script that removes them and their branches.
    CopyCleanUp(Vec<TaskId>),
    /// Opens the Clean up page for all repositories, with this task ticked.
    CleanUp(TaskId),
    GoToAgent(SessionId),
    OpenFolder(PathBuf),
    /// Opens a worktree in the editor, or one of its files at a line.
    OpenInEditor(PathBuf, Option<(PathBuf, u32)>),
    TestAlert,
    /// Copies a stand-up summary of the activity since the start of the last working day.
    CopyStandUp,
    Rescan,
    Say(&'static str),

    Prefer(Preference),
    Measure(Dimensions),
    ToggleTree,
    ToggleInspector,
    ToggleCompact,
    Focus(FocusTarget),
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
    /// Whether a menu draws a dividing line above this command.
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

/// Something that the model asks the native window or egui to do, because it cannot do so itself.
#[derive(Clone, Debug, PartialEq)]
pub enum Effect {
    Copy(String),
    Focus(FocusTarget),
    ScrollToSelection,
    /// Opens the system's file picker, which needs the native window as its parent.
    Browse,
    FlashTaskbar,
    /// Brings the window to the front.
    Raise,
    Minimise,
    /// Hides the window, leaving only the tray icon.
    Hide,
    Reshape(WindowGeometry),
    Close,
}

/// A pane or a text field that can be given the keyboard focus.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum FocusTarget {
    Search,
    Tree,
    Centre,
    Inspector,
    Alias,
    NewItem,
    NewTag,
    Note,
    /// The diff's field for finding text. The variants after this one are the diff's other fields.
    Find,
    Comment,
    Uses,
    FileFilter,
}

/// A keyboard shortcut, named by its purpose. `keymap` says which keys it has.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(test, derive(strum::EnumIter))]
pub enum Shortcut {
    Palette,
    OpenFile,
    Search,
    Add,
    Inbox,
    Attention,
    NextAttention,
    PreviousAttention,
    Back,
    Forward,
    Undo,
    Review(Review),
    Note,
    GoToAgent,
    TestFailure,
    Snooze,
    NextTab,
    PreviousTab,
    Tree,
    Inspector,
    Compact,
    Settings,
    Rescan,
    Keys,
    Copy,
    Alias,
    Remove,
    MoveUp,
    MoveDown,
    /// A shortcut that the diff handles itself, given by the name of its keys.
    InDiff(&'static str),
}

impl Shortcut {
    /// Whether the shortcut is ignored while the user types. A text field has its own use for these
    /// keys, and people press Ctrl+S there from habit.
    pub fn yields_to_typing(self) -> bool {
        matches!(
            self,
            Self::Back | Self::Forward | Self::Undo | Self::Remove | Self::Copy | Self::Snooze
        )
    }
}

/// A tab of a task's page or of a repository's page.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, strum::Display)]
pub enum Tab {
    Changes,
    Comments,
    Commits,
    Evidence,
    Sessions,
    #[strum(to_string = "Merge order")]
    Plan,
    #[strum(to_string = "Clean up")]
    CleanUp,
    Branches,
    History,
}
