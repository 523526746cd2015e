//! Whether closing the window ends repobs or leaves it running in the tray.

use crate::window::shell::effect::Effect;
use crate::window::shell::services::Link;

#[derive(Default)]
pub struct Tray {
    /// The icon is really there, so a hidden window can be reached.
    pub is_shown: bool,
    /// repobs was started in the background, and waits to learn whether it has an icon.
    pub hides_when_shown: bool,
    is_quitting: bool,
}

impl Tray {
    pub fn start_in_background(&mut self, link: &mut Link) {
        self.hides_when_shown = true;
        link.effects.push(Effect::Minimise);
    }

    pub fn set_shown(&mut self, is_shown: bool, link: &mut Link) {
        self.is_shown = is_shown;
        if std::mem::take(&mut self.hides_when_shown) && is_shown {
            link.effects.push(Effect::Hide);
        }
    }

    /// For a window that is free to close. Returns whether it was hidden instead.
    pub fn takes_window(&self, link: &mut Link) -> bool {
        let keeps_running = self.is_shown && !self.is_quitting;
        if keeps_running {
            link.effects.push(Effect::Hide);
        }
        keeps_running
    }

    pub fn quit(&mut self, link: &mut Link) {
        self.is_quitting = true;
        link.effects.push(Effect::Close);
    }
}
