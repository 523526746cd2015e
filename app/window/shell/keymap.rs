//! The key presses behind each shortcut, and how lists take their keys.

use eframe::egui::{Context, Event, Key, KeyboardShortcut, Modifiers, PointerButton};

use super::action::{Action, Command, Shortcut};
use super::navigation::Direction;

const NONE: Modifiers = Modifiers::NONE;
const CTRL: Modifiers = Modifiers::COMMAND;
const SHIFT: Modifiers = Modifiers::SHIFT;

/// The help text for keys that belong to no command. The help for the other keys is generated from
/// the commands.
pub const LOCAL_HELP: [(&str, &[(&str, &str)]); 8] = [
    (
        "Between panes",
        &[
            ("Tab, F6", "Next control, next pane; Shift reverses"),
            ("Esc", "Close a dialog, else clear the search, else go to the tree"),
            ("Ctrl+Plus, Minus, 0", "Zoom in, out, back"),
        ],
    ),
    (
        "In the inbox",
        &[
            ("Up, Down", "Preview a row; with Shift, select several"),
            ("Ctrl+A, Ctrl+Space", "Select all; select or deselect this row"),
            ("Enter, Space", "Open the task; press the row's button"),
        ],
    ),
    (
        "In Activity",
        &[
            ("Enter", "Go to the event's session, task or commit"),
            ("Ctrl+C", "Copy its day as a stand-up summary"),
        ],
    ),
    (
        "In the tree",
        &[
            ("Arrows", "Move, open and close; also Home, End, Page Up and Page Down"),
            ("Letters, *", "Jump to a name; open all siblings"),
            ("Enter", "Go to a task's diff, or else to the inspector"),
            ("Shift+F10, Menu", "The row's menu, as in every list"),
            ("Ctrl+C, F2", "Copy the path, ref or id; edit the alias"),
            ("Alt+Up, Alt+Down", "Reorder repositories; in a checklist, its items"),
            ("Delete", "On a repository, stop observing it"),
        ],
    ),
    (
        "In a merge order or a clean-up",
        &[("Space", "Tick or untick the task"), ("Enter", "Press the row's button")],
    ),
    (
        "On the Comments tab",
        &[
            ("J, K; R", "Next, previous comment; resolve it and go on"),
            ("Enter", "Show it in the diff"),
        ],
    ),
    (
        "On the Sessions tab",
        &[
            ("Up, Down", "Select a session's lane; after Tab, a turn or a file"),
            ("Enter, Ctrl+C", "Show the file's changes; copy its path"),
        ],
    ),
    (
        "In a table or on the board",
        &[
            ("Enter", "Go to the row, or to the card's notes"),
            ("Left, Right, Space", "Choose the sort column; reverse it"),
            ("Alt+Left, Alt+Right", "Move a card to another review state"),
        ],
    ),
];

/// Parses a shortcut's name, such as `J`, `Shift+J` or `Ctrl+F`, into its modifiers and key.
pub fn chord(name: &str) -> Option<(Modifiers, Key)> {
    let (modifiers, key) = match name.split_once('+') {
        Some(("Shift", key)) => (SHIFT, key),
        Some(("Ctrl", key)) => (CTRL, key),
        _ => (NONE, name),
    };
    Some((modifiers, Key::from_name(key)?))
}

fn keys_of(shortcut: Shortcut) -> Option<(Modifiers, Key)> {
    Some(match shortcut {
        Shortcut::InDiff(name) => return chord(name),
        Shortcut::Add => (CTRL, Key::O),
        Shortcut::Search => (CTRL, Key::F),
        Shortcut::Attention => (CTRL | SHIFT, Key::A),
        Shortcut::NextAttention => (NONE, Key::F8),
        Shortcut::PreviousAttention => (SHIFT, Key::F8),
        Shortcut::Review(review) => {
            (CTRL, [Key::Num1, Key::Num2, Key::Num3, Key::Num4, Key::Num5][review as usize])
        }
        Shortcut::Note => (CTRL, Key::N),
        Shortcut::Tree => (CTRL, Key::B),
        Shortcut::Inspector => (CTRL, Key::I),
        Shortcut::Settings => (CTRL, Key::Comma),
        Shortcut::Rescan => (NONE, Key::F5),
        Shortcut::Keys => (NONE, Key::F1),
        Shortcut::Palette => (CTRL, Key::K),
        Shortcut::OpenFile => (CTRL, Key::P),
        Shortcut::Inbox => (CTRL | SHIFT, Key::I),
        Shortcut::Back => (Modifiers::ALT, Key::ArrowLeft),
        Shortcut::Forward => (Modifiers::ALT, Key::ArrowRight),
        Shortcut::Undo => (CTRL, Key::Z),
        Shortcut::GoToAgent => (CTRL, Key::G),
        Shortcut::Snooze => (CTRL, Key::S),
        Shortcut::TestFailure => (CTRL, Key::T),
        Shortcut::NextTab => (CTRL, Key::PageDown),
        Shortcut::PreviousTab => (CTRL, Key::PageUp),
        Shortcut::Compact => (CTRL | SHIFT, Key::M),
        Shortcut::Copy => (CTRL, Key::C),
        Shortcut::Alias => (NONE, Key::F2),
        Shortcut::Remove => (NONE, Key::Delete),
        Shortcut::MoveUp => (Modifiers::ALT, Key::ArrowUp),
        Shortcut::MoveDown => (Modifiers::ALT, Key::ArrowDown),
    })
}

pub fn label(context: &Context, shortcut: Option<Shortcut>) -> String {
    let keys =
        shortcut.and_then(keys_of).map(|(modifiers, key)| KeyboardShortcut::new(modifiers, key));
    keys.map(|keys| context.format_shortcut(&keys)).unwrap_or_default()
}

/// Consumes the shortcuts that work anywhere in the window, and returns their actions and those of
/// the mouse's Back and Forward buttons.
pub fn take_global(context: &Context, commands: impl FnOnce() -> Vec<Command>) -> Vec<Action> {
    let is_typing = context.text_edit_focused();
    let is_free =
        |command: &Command| !(is_typing && command.key.is_some_and(Shortcut::yields_to_typing));
    let mut actions =
        Vec::from_iter(take_command(context, || commands().into_iter().filter(is_free).collect()));
    actions.extend(take_plain(context, Key::Escape).then_some(Action::Escape));
    for (button, direction) in
        [(PointerButton::Extra1, Direction::Back), (PointerButton::Extra2, Direction::Forward)]
    {
        let is_pressed = context.input(|input| input.pointer.button_pressed(button));
        actions.extend(is_pressed.then_some(Action::Travel(direction)));
    }
    actions
}

/// The action of the first command whose key was pressed. `commands` is built only after a key
/// press.
pub fn take_command(context: &Context, commands: impl FnOnce() -> Vec<Command>) -> Option<Action> {
    let is_press = |event: &Event| matches!(event, Event::Key { pressed: true, .. } | Event::Copy);
    let commands = context.input(|input| input.events.iter().any(is_press)).then(commands)?;
    let is_pressed =
        |command: &Command| command.key.is_some_and(|shortcut| take_shortcut(context, shortcut));
    commands.into_iter().find(is_pressed).map(|command| command.action)
}

fn take_shortcut(context: &Context, shortcut: Shortcut) -> bool {
    let Some((modifiers, key)) = keys_of(shortcut) else { return false };
    match shortcut {
        // egui reports Ctrl+C as a copy event, and not as a key press.
        Shortcut::Copy => context.input(|input| input.events.contains(&Event::Copy)),
        _ => take(context, modifiers, key),
    }
}

/// Consumes a key press with exactly these modifiers; egui's own matching ignores Shift and Alt.
pub fn take(context: &Context, wanted: Modifiers, wanted_key: Key) -> bool {
    context.input_mut(|input| {
        let is_it = |event: &Event| matches!(event, Event::Key { key, pressed: true, modifiers, .. } if *key == wanted_key && modifiers.matches_exact(wanted));
        input.events.iter().position(is_it).map(|found| input.events.remove(found)).is_some()
    })
}

pub fn take_plain(context: &Context, key: Key) -> bool {
    take(context, NONE, key)
}

pub fn take_menu_key(context: &Context) -> bool {
    take(context, SHIFT, Key::F10) || take(context, NONE, Key::Menu)
}

/// Consumes the arrow, page, Home and End keys, and returns the row that they move a list's cursor
/// to, if any was pressed.
pub fn take_movement(
    context: &Context,
    from: Option<usize>,
    rows: usize,
    page: usize,
) -> Option<usize> {
    take_movement_with(context, NONE, from, rows, page)
}

pub fn take_movement_with(
    context: &Context,
    modifiers: Modifiers,
    from: Option<usize>,
    rows: usize,
    page: usize,
) -> Option<usize> {
    let (last, page) = (rows.checked_sub(1)?, page.max(1).cast_signed());
    let steps = [
        (Key::ArrowDown, 1),
        (Key::ArrowUp, -1),
        (Key::PageDown, page),
        (Key::PageUp, -page),
        (Key::End, isize::MAX),
        (Key::Home, -isize::MAX),
    ];
    let mut moved = None;
    for (key, step) in steps {
        while take(context, modifiers, key) {
            let start = if key == Key::End { last } else { 0 };
            moved = Some(
                moved
                    .or(from)
                    .map_or(start, |row: usize| row.saturating_add_signed(step).min(last)),
            );
        }
    }
    moved
}

#[cfg(test)]
mod tests {
    use strum::{IntoEnumIterator, VariantArray};

    use crate::window::shell::action::Shortcut;

    #[test]
    fn no_two_shortcuts_share_their_keys() {
        let reviews = repobs_core::Review::VARIANTS.iter().copied().map(Shortcut::Review);
        let plain = Shortcut::iter().filter(|shortcut| !matches!(shortcut, Shortcut::Review(_)));
        let keys: Vec<_> = plain.chain(reviews).map(super::keys_of).collect();
        assert!(keys.iter().enumerate().all(|(index, key)| !keys[..index].contains(key)));
    }
}
