//! Takes the diff's keys from the input, in the order in which they were pressed.

use eframe::egui::{Event, Key, Modifiers, Ui};

use crate::window::diff::action::ReviewAction;
use crate::window::diff::keys::{COMMAND_KEYS, MOVEMENT_KEYS};
use crate::window::shell::action::Action;
use crate::window::shell::keymap::chord;

fn action_of(event: &Event) -> Option<&'static ReviewAction> {
    let pressed = match event {
        Event::Key { key, pressed: true, modifiers, .. } => (*modifiers, *key),
        // The window turns this one into an event of its own.
        Event::Copy => (Modifiers::COMMAND, Key::C),
        _ => return None,
    };
    let is_it =
        |(modifiers, key): (Modifiers, Key)| key == pressed.1 && pressed.0.matches_exact(modifiers);
    let mut bindings = COMMAND_KEYS.iter().chain(&MOVEMENT_KEYS);
    bindings.find(|binding| chord(binding.keys).is_some_and(is_it)).map(|binding| &binding.action)
}

/// Away from a comment, Delete is left to dismiss the task.
pub fn take(ui: &Ui, is_on_comment: bool, actions: &mut Vec<Action>) {
    let mut events = ui.input_mut(|input| std::mem::take(&mut input.events)).into_iter();
    let (mut others, mut has_moved) = (Vec::new(), false);
    while let Some(event) = events.next() {
        let is_taken =
            |action: &&ReviewAction| is_on_comment || **action != ReviewAction::DeleteComment;
        let Some(action) = action_of(&event).filter(is_taken) else {
            others.push(event);
            continue;
        };
        // A held key, or one behind another in the same frame, would mark lines that nobody saw.
        let is_blind = has_moved || matches!(event, Event::Key { repeat: true, .. });
        if !(is_blind && *action == ReviewAction::ReadOn) {
            actions.push(action.clone().into());
        }
        has_moved = true;
        if matches!(action, ReviewAction::Comment | ReviewAction::CommentOnFile) {
            // What follows is the comment, but for the letter of the key itself.
            let text_of = |event| if let Event::Text(text) = event { Some(text) } else { None };
            let typed: String = events.by_ref().filter_map(text_of).skip(1).collect();
            actions.extend((!typed.is_empty()).then(|| ReviewAction::TypeAhead(typed).into()));
        }
    }
    ui.input_mut(|input| input.events = others);
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_binding_has_keys_of_its_own() {
        let bindings = COMMAND_KEYS.iter().chain(&MOVEMENT_KEYS);
        let chords: Vec<_> = bindings.map(|it| chord(it.keys).expect(it.keys)).collect();
        assert!(chords.iter().enumerate().all(|(index, chord)| !chords[..index].contains(chord)));
    }
}
