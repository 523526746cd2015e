//! What a pane uses to send queries and edits to the monitor, and messages to the user.

use std::time::{Duration, Instant};

use repobs_core::{Edit, Monitor, Ticket, one_line};

use super::action::{Action, Command, Effect, Shortcut};
use super::repaint::Wake;
use crate::window::notes::drafts::Drafts;

const MESSAGE_TIME: Duration = Duration::from_secs(8);
const UNDO_DEPTH: usize = 100;

/// What a pane uses to send out queries, edits, further actions and messages for the user.
pub struct Services {
    pub drafts: Drafts,
    pub message: Option<Message>,
    pub effects: Vec<Effect>,
    pub monitor: Monitor,
    pub clock: Instant,
    pub follow_ups: Vec<Action>,
    /// The function that asks for a new frame. Background threads call it when they have a result.
    pub wake: Wake,
    /// The actions that can be undone, the most recent last.
    undoable: Vec<Undo>,
}

/// One step of the undo history: the edits that reverse an action, and an action to apply then.
struct Undo {
    /// The message that says what was done.
    said: String,
    edits: Vec<Edit>,
    then: Option<Action>,
}

/// A message that the status bar shows until its time is up.
pub struct Message {
    pub text: String,
    pub offer: Option<Command>,
    pub until: Instant,
}

impl Services {
    pub fn new(monitor: Monitor, wake: Wake) -> Self {
        Self {
            drafts: Drafts::default(),
            message: None,
            effects: Vec::new(),
            monitor,
            clock: Instant::now(),
            follow_ups: Vec::new(),
            wake,
            undoable: Vec::new(),
        }
    }

    /// Sends an edit to the monitor. An edit that fails is kept for a retry, and stops the window
    /// from closing.
    pub fn edit(&mut self, edit: Edit) -> Ticket {
        self.drafts.send(&mut self.monitor, edit)
    }

    pub fn edit_undoably(&mut self, said: &str, edits: Vec<Edit>, undo: Vec<Edit>) {
        for edit in edits {
            self.edit(edit);
        }
        if self.undoable.len() == UNDO_DEPTH {
            self.undoable.remove(0);
        }
        self.undoable.push(Undo { said: said.to_owned(), edits: undo, then: None });
        self.offer(said, Some(Command::new("Undo", Action::Undo).key(Shortcut::Undo)));
    }

    /// Sets an action to apply if the most recent undoable edit is undone.
    pub fn after_undo(&mut self, action: Action) {
        if let Some(undo) = self.undoable.last_mut() {
            undo.then = Some(action);
        }
    }

    pub fn undo(&mut self) {
        let Some(Undo { said, edits, then }) = self.undoable.pop() else {
            return self.show_message("Nothing to undo");
        };
        for edit in edits {
            self.edit(edit);
        }
        self.follow_ups.extend(then);
        self.show_message(format!("Undone: {said}"));
    }

    pub fn show_message(&mut self, text: impl Into<String>) {
        self.offer(&text.into(), None);
    }

    pub fn copy(&mut self, text: impl Into<String>) {
        let text = text.into();
        self.show_message(if text.contains('\n') {
            "Copied".into()
        } else {
            format!("Copied {text}")
        });
        self.effects.push(Effect::Copy(text));
    }

    /// Queues an action to apply after the present action, or at the end of `Model::tick`.
    pub fn then(&mut self, action: Action) {
        self.follow_ups.push(action);
    }

    /// Sends all typed text to be saved now, without waiting until it is due.
    pub fn flush(&mut self) {
        self.drafts.flush(&mut self.monitor, None);
    }

    /// Shows a message in the status bar, with a button for `offer` if there is one.
    pub fn offer(&mut self, text: &str, offer: Option<Command>) {
        let until = self.clock + MESSAGE_TIME;
        self.message = Some(Message { text: one_line(text), offer, until });
    }
}
