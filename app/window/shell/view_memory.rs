//! Saves the window's choices a moment after they change.

use std::time::{Duration, Instant};

use repobs_core::{Edit, Monitor};

use super::view_state::ViewState;
use crate::platform::first_window::FirstWindow;

const DELAY: Duration = Duration::from_secs(1);

pub struct ViewMemory {
    /// A second window neither saves its layout nor raises alerts.
    first_window: Option<FirstWindow>,
    saved: ViewState,
    pub due: Option<Instant>,
}

impl ViewMemory {
    pub fn new(first_window: Option<FirstWindow>, saved: ViewState) -> Self {
        Self { first_window, saved, due: None }
    }

    pub fn is_first_window(&self) -> bool {
        self.first_window.is_some()
    }

    pub fn note_change(&mut self, now: Instant) {
        self.due.get_or_insert(now + DELAY);
    }

    pub fn save(&mut self, state: &ViewState, monitor: &mut Monitor) {
        self.due = None;
        if self.is_first_window()
            && *state != self.saved
            && let Ok(json) = serde_json::to_string(state)
        {
            self.saved = state.clone();
            monitor.edit(Edit::SaveView(json));
        }
    }
}
