//! Takes the diff's keys from the input, in the order in which they were pressed.

use eframe::egui::{Event, Key, Modifiers, Ui};

use crate::ui::keymap::chord;
use crate::view::Action;
use crate::view::review::{COMMAND_KEYS, MOVEMENT_KEYS, ReviewAction};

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

pub fn take(ui: &Ui, actions: &mut Vec<Action>) {
    let mut has_moved = false;
    let mut take = |event: &Event| {
        let Some(action) = action_of(event) else { return false };
        // A held key, or one behind another in the same frame, would mark lines that nobody saw.
        let is_blind = has_moved || matches!(event, Event::Key { repeat: true, .. });
        if !(is_blind && *action == ReviewAction::ReadOn) {
            actions.push(action.clone().into());
        }
        has_moved = true;
        true
    };
    ui.input_mut(|input| input.events.retain(|event| !take(event)));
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
