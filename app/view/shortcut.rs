//! Keys that stand for a command. The window maps each to its key presses.

use repobs_core::Review;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shortcut {
    Add,
    Search,
    Attention,
    NextAttention,
    PreviousAttention,
    Review(Review),
    Note,
    Tree,
    Inspector,
    Settings,
    Rescan,
    Keys,
    Escape,
    Copy,
    Alias,
    Remove,
    MoveUp,
    MoveDown,
}
