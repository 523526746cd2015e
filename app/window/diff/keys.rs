//! The diff's keys, for the pane, its menus, the palette and the help.

use super::action::ReviewAction::*;
use super::action::{ReviewAction, Step as By, Switch};
use super::rows::Side;

pub struct Binding {
    /// As it is shown, such as `Shift+J`.
    pub keys: &'static str,
    pub label: &'static str,
    pub action: ReviewAction,
}

const fn bind(keys: &'static str, label: &'static str, action: ReviewAction) -> Binding {
    Binding { keys, label, action }
}

pub static COMMAND_KEYS: [Binding; 28] = [
    bind("Space", "Mark seen and go on", ReadOn),
    bind("N", "Next unseen hunk", NextUnseen),
    bind("J", "Next hunk", NextHunk),
    bind("K", "Previous hunk", PreviousHunk),
    bind("Shift+J", "Next file", NextFile),
    bind("Shift+K", "Previous file", PreviousFile),
    bind("V", "Mark or unmark the hunk", ToggleHunkSeen),
    bind("Shift+V", "Mark or unmark the file", ToggleFileSeen),
    bind("Enter", "Fold, unfold or edit", Open),
    bind("X", "More context", MoreContext),
    bind("Shift+X", "Show the whole file", WholeFile),
    bind("C", "Comment on the lines", Comment),
    bind("Shift+C", "Comment on the file", CommentOnFile),
    bind("M", "Next open comment", NextComment),
    bind("R", "Resolve or reopen the comment", ToggleResolved),
    bind("Delete", "Delete the comment", DeleteComment),
    bind("Y", "Copy feedback", CopyFeedback),
    bind("Ctrl+F", "Find in the changes", Find),
    bind("F3", "Next match", NextMatch),
    bind("Shift+F3", "Previous match", PreviousMatch),
    bind("Ctrl+C", "Copy the lines", Copy),
    bind("Ctrl+A", "Select the file's lines", SelectFile),
    bind("P", "Copy the path and line", CopyPath),
    bind("E", "Open the line in the editor", OpenInEditor),
    bind("S", "Side by side", Toggle(Switch::Split)),
    bind("W", "Wrap long lines", Toggle(Switch::Wrap)),
    bind("I", "Ignore whitespace", Toggle(Switch::Whitespace)),
    bind("F", "List the files", Toggle(Switch::FileList)),
];

pub static MOVEMENT_KEYS: [Binding; 14] = [
    bind("Down", "Next line", Step(By::Down)),
    bind("Up", "Previous line", Step(By::Up)),
    bind("PageDown", "Next screen", Step(By::PageDown)),
    bind("PageUp", "Previous screen", Step(By::PageUp)),
    bind("Home", "First file", Step(By::Start)),
    bind("End", "Last line", Step(By::End)),
    bind("Shift+Down", "Select down", ExtendBy(By::Down)),
    bind("Shift+Up", "Select up", ExtendBy(By::Up)),
    bind("Shift+PageDown", "Select a screen down", ExtendBy(By::PageDown)),
    bind("Shift+PageUp", "Select a screen up", ExtendBy(By::PageUp)),
    bind("Right", "Scroll right", Pan(8.0)),
    bind("Left", "Scroll left", Pan(-8.0)),
    bind("Shift+Left", "Go to the old side", ChooseSide(Side::Old)),
    bind("Shift+Right", "Go to the new side", ChooseSide(Side::New)),
];

pub fn binding_of(action: &ReviewAction) -> Option<&'static Binding> {
    COMMAND_KEYS.iter().find(|binding| binding.action == *action)
}
