//! What each pane can be asked to do. The diff's actions are with the diff.

use jiff::civil::Date;
use repobs_core::{Change, Review, SessionId, TaskId};

use super::node::Node;
use crate::window::notes::drafts::Slot;

#[derive(Clone, Debug, PartialEq)]
pub enum InboxAction {
    /// Selects this row alone.
    MoveTo(Node),
    /// Selects from where the selection began to this row.
    ExtendTo(Node),
    Toggle(Node),
    SelectAll,
}

#[derive(Clone, Debug, PartialEq)]
pub enum PaletteAction {
    Open(Emphasis),
    Type(String),
    MoveTo(usize),
    /// Takes the choice that the cursor is on once what is typed has been listed.
    Choose,
}

/// What comes first in the list.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Emphasis {
    #[default]
    Commands,
    Search,
}

#[derive(Clone, Debug, PartialEq)]
pub enum NoteAction {
    Change(Change),
    Type(Slot, String),
    TypeNew(Addition, String),
    /// Adds what stands in the field.
    Add(Addition),
    ShowCompleted(bool),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Addition {
    Tag,
    Item,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Triage {
    Dismiss,
    Snooze(Snooze),
    Mark(Review),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display, strum::VariantArray)]
pub enum Snooze {
    #[strum(to_string = "for 15 minutes")]
    Briefly,
    #[strum(to_string = "for an hour")]
    Hour,
    #[strum(to_string = "for 4 hours")]
    HalfDay,
    #[strum(to_string = "until tomorrow morning")]
    Tomorrow,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, strum::Display)]
pub enum Tab {
    Changes,
    Commits,
    Sessions,
    Status,
    Plan,
    #[strum(to_string = "Clean up")]
    CleanUp,
    Branches,
    History,
}

#[derive(Clone, Debug, PartialEq)]
pub enum JournalAction {
    MoveTo(usize),
    ShowEarlier,
    Retry,
    CopyDay(Date),
}

#[derive(Clone, Debug, PartialEq)]
pub enum LandingAction {
    MoveTo(TaskId),
    Toggle(TaskId),
    Tick(TaskId),
    TickSafe,
    UntickAll,
    ShowSizes,
}

#[derive(Clone, Debug, PartialEq)]
pub enum SessionsAction {
    ShowEarlier,
    MoveTo(RowKey),
    /// Selects the turn's session, and goes to the turn in the list.
    RevealTurn(TurnKey),
    ShowAllFiles(TurnKey),
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct TurnKey {
    pub session: SessionId,
    /// From 0, the oldest.
    pub number: usize,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum RowKey {
    /// Heads the turns of one of a thread's several sessions.
    Session(SessionId),
    Turn(TurnKey),
    /// A turn's file by its place, or the row that stands there for the rest.
    File(TurnKey, usize),
}
