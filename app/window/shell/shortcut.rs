//! Keys that stand for a command. The window maps each to its key presses.

use repobs_core::Review;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(test, derive(strum::EnumIter))]
pub enum Shortcut {
    Palette,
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
    Snooze,
    NextTab,
    PreviousTab,
    Tree,
    Inspector,
    Strip,
    Settings,
    Rescan,
    Keys,
    Copy,
    Alias,
    Remove,
    MoveUp,
    MoveDown,
    /// One that the diff takes itself, by its name.
    InDiff(&'static str),
}

impl Shortcut {
    /// A text field has its own use for these keys, and Ctrl+S is pressed there from habit.
    pub fn yields_to_typing(self) -> bool {
        matches!(
            self,
            Self::Back | Self::Forward | Self::Undo | Self::Remove | Self::Copy | Self::Snooze
        )
    }
}
