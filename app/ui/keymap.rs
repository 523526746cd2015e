//! Keys that work anywhere, and the list that F1 shows.

use eframe::egui::{Context, Event, Key, Modifiers};
use repobs_core::Review;

use crate::view::{Action, Dialog, Place, Purpose};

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

fn shortcuts() -> Vec<(Modifiers, Key, Action)> {
    let reviews = [Key::Num1, Key::Num2, Key::Num3, Key::Num4, Key::Num5]
        .into_iter()
        .zip(<Review as strum::VariantArray>::VARIANTS);
    let mut shortcuts = vec![
        (CTRL, Key::O, Action::Open(Dialog::path(Purpose::Add))),
        (CTRL, Key::F, Action::Focus(Place::Search)),
        (CTRL | SHIFT, Key::A, Action::ToggleAttention),
        (NONE, Key::F8, Action::NextAttention),
        (SHIFT, Key::F8, Action::PreviousAttention),
        (CTRL, Key::N, Action::Focus(Place::Note)),
        (CTRL, Key::B, Action::ToggleTree),
        (CTRL, Key::I, Action::ToggleInspector),
        (CTRL, Key::Comma, Action::Open(Dialog::Settings)),
        (NONE, Key::F5, Action::Rescan),
        (NONE, Key::F1, Action::Open(Dialog::Keys)),
        (NONE, Key::Escape, Action::Escape),
    ];
    shortcuts.extend(reviews.map(|(key, review)| (CTRL, key, Action::SetReview(*review))));
    shortcuts
}

pub fn pressed_shortcuts(context: &Context) -> impl Iterator<Item = Action> {
    shortcuts()
        .into_iter()
        .filter(|(modifiers, key, _)| take(context, *modifiers, *key))
        .map(|(_, _, action)| action)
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
        let keys: Vec<_> =
            super::shortcuts().into_iter().map(|(modifiers, key, _)| (modifiers, key)).collect();
        assert!(keys.iter().enumerate().all(|(index, key)| !keys[..index].contains(key)));
    }
}
