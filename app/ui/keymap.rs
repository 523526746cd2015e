//! Keys that work anywhere, and the list that F1 shows.

use eframe::egui::{Context, Event, Key, KeyboardShortcut, Modifiers};
use repobs_core::Review;

use crate::view::{Action, Command, Dialog, Place, Purpose, Shortcut};

const NONE: Modifiers = Modifiers::NONE;
const CTRL: Modifiers = Modifiers::COMMAND;
const SHIFT: Modifiers = Modifiers::SHIFT;

pub const HELP: [(&str, &[(&str, &str)]); 3] = [
    (
        "Anywhere",
        &[
            ("Ctrl+O", "Add a repository"),
            ("Ctrl+F", "Search"),
            ("Ctrl+Shift+A", "Show only what needs attention"),
            ("F8, Shift+F8", "Next or previous attention item"),
            ("Ctrl+1 to Ctrl+5", "Set the review state"),
            ("Ctrl+N", "Go to the note"),
            ("Tab, F6", "Next control, next pane; Shift reverses"),
            ("Esc", "Close a dialog, else clear the search, else go to the tree"),
            ("Ctrl+B, Ctrl+I", "Show or hide the tree, the inspector"),
            ("Ctrl+Plus, Minus, 0", "Zoom in, out, back"),
            ("Ctrl+Comma", "Settings"),
            ("F5", "Read everything again"),
            ("F1", "This list"),
        ],
    ),
    (
        "In the tree",
        &[
            ("Arrows", "Move, open and close; also Home, End, Page Up and Page Down"),
            ("Letters, *", "Jump to a name; open all siblings"),
            ("Enter", "Go to the inspector"),
            ("Shift+F10, Menu", "The row's menu"),
            ("Ctrl+C, F2", "Copy the path, ref or id; edit the alias"),
            ("Alt+Up, Alt+Down", "Reorder repositories; in a checklist, its items"),
            ("Delete", "Stop observing a repository"),
        ],
    ),
    (
        "In a table or on the board",
        &[
            ("Enter", "Go to the row, or to the card's notes"),
            ("Delete", "Dismiss an attention item"),
            ("Left, Right, Space", "Choose the sort column; reverse it"),
            ("Alt+Left, Alt+Right", "Move a card to another review state"),
        ],
    ),
];

fn keys_of(shortcut: Shortcut) -> (Modifiers, Key) {
    match shortcut {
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
        Shortcut::Escape => (NONE, Key::Escape),
        Shortcut::Copy => (CTRL, Key::C),
        Shortcut::Alias => (NONE, Key::F2),
        Shortcut::Remove => (NONE, Key::Delete),
        Shortcut::MoveUp => (Modifiers::ALT, Key::ArrowUp),
        Shortcut::MoveDown => (Modifiers::ALT, Key::ArrowDown),
    }
}

pub fn label(context: &Context, shortcut: Option<Shortcut>) -> String {
    let keys = shortcut.map(keys_of).map(|(modifiers, key)| KeyboardShortcut::new(modifiers, key));
    keys.map(|keys| context.format_shortcut(&keys)).unwrap_or_default()
}

fn global_shortcuts() -> Vec<(Shortcut, Action)> {
    let mut shortcuts = vec![
        (Shortcut::Add, Action::Open(Dialog::path(Purpose::Add))),
        (Shortcut::Search, Action::Focus(Place::Search)),
        (Shortcut::Attention, Action::ToggleAttention),
        (Shortcut::NextAttention, Action::NextAttention),
        (Shortcut::PreviousAttention, Action::PreviousAttention),
        (Shortcut::Note, Action::Focus(Place::Note)),
        (Shortcut::Tree, Action::ToggleTree),
        (Shortcut::Inspector, Action::ToggleInspector),
        (Shortcut::Settings, Action::Open(Dialog::Settings)),
        (Shortcut::Rescan, Action::Rescan),
        (Shortcut::Keys, Action::Open(Dialog::Keys)),
        (Shortcut::Escape, Action::Escape),
    ];
    let reviews = <Review as strum::VariantArray>::VARIANTS.iter();
    shortcuts.extend(reviews.map(|review| (Shortcut::Review(*review), Action::SetReview(*review))));
    shortcuts
}

pub fn take_global(context: &Context) -> impl Iterator<Item = Action> {
    global_shortcuts()
        .into_iter()
        .filter(|(shortcut, _)| take_shortcut(context, *shortcut))
        .map(|(_, action)| action)
}

/// The action of the first command whose key was pressed. `commands` is built only after a key press.
pub fn take_command(context: &Context, commands: impl FnOnce() -> Vec<Command>) -> Option<Action> {
    let is_press = |event: &Event| matches!(event, Event::Key { pressed: true, .. } | Event::Copy);
    let commands = context.input(|input| input.events.iter().any(is_press)).then(commands)?;
    let is_pressed =
        |command: &Command| command.key.is_some_and(|shortcut| take_shortcut(context, shortcut));
    commands.into_iter().find(is_pressed).map(|command| command.action)
}

fn take_shortcut(context: &Context, shortcut: Shortcut) -> bool {
    let (modifiers, key) = keys_of(shortcut);
    match shortcut {
        // The window turns this one into an event of its own.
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

/// Where the cursor of a list goes for the movement keys pressed, if any were.
pub fn take_movement(
    context: &Context,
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
        while take_plain(context, key) {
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
    #[test]
    fn no_two_shortcuts_share_their_keys() {
        let keys: Vec<_> = super::global_shortcuts()
            .into_iter()
            .map(|(shortcut, _)| super::keys_of(shortcut))
            .collect();
        assert!(keys.iter().enumerate().all(|(index, key)| !keys[..index].contains(key)));
    }
}
