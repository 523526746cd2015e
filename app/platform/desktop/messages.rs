//! What passes between the window and the desktop.

use std::path::PathBuf;
use std::sync::Arc;

use crossbeam_channel::Sender;
use repobs_core::Settings;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Request {
    /// Answered by `Notified` or `CannotNotify`. A click brings the token back.
    Notify {
        title: String,
        body: String,
        token: String,
    },
    /// Flashes the Windows taskbar button, which winit skips for a minimised window that kept the focus.
    Flash,
    /// The count on the Windows taskbar button and tray icon. Zero clears it.
    Badge(usize),
    Keep(Presence),
    /// `hints` are words that the title of the right window may hold, the most telling first.
    GoToAgent {
        pid: u32,
        tmux: Option<String>,
        hints: Vec<String>,
    },
    OpenFolder(PathBuf),
    /// `file` is relative to the worktree. Without one, the worktree itself is opened.
    OpenInEditor {
        editor: String,
        worktree: PathBuf,
        file: Option<PathBuf>,
        line: Option<u32>,
    },
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Event {
    /// The system took the notification. It may still hold it back, as in Do not disturb.
    Notified,
    CannotNotify(String),
    Clicked(String),
    /// Where an agent is. `command` takes tmux to its pane, and is for the user to copy.
    Agent {
        is_raised: bool,
        words: String,
        command: Option<String>,
    },
    /// A sentence about a request that came to nothing.
    Failed(String),
    TrayShown(bool),
    ShowWindow,
    Quit,
}

/// The settings that show outside the window, and that may leave something outside the data folder.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Presence {
    pub notifications: bool,
    pub tray_icon: bool,
    pub start_at_sign_in: bool,
}

impl Presence {
    pub fn of(settings: &Settings) -> Self {
        Self {
            notifications: settings.notifications,
            tray_icon: settings.has_tray_icon(),
            start_at_sign_in: settings.starts_at_sign_in(),
        }
    }
}

/// Posts events and wakes the window.
#[derive(Clone)]
pub(super) struct Replies {
    events: Sender<Event>,
    wake: Arc<dyn Fn() + Send + Sync>,
}

impl Replies {
    pub fn new(events: Sender<Event>, wake: Arc<dyn Fn() + Send + Sync>) -> Self {
        Self { events, wake }
    }

    pub fn send(&self, event: Event) {
        if self.events.send(event).is_ok() {
            (self.wake)();
        }
    }

    pub fn report(&self, outcome: Result<(), String>) {
        if let Err(sentence) = outcome {
            self.send(Event::Failed(sentence));
        }
    }

    /// Runs work that may wait for another program on a thread of its own.
    pub fn in_background(&self, name: &str, work: impl FnOnce(&Self) + Send + 'static) {
        let replies = self.clone();
        let started = std::thread::Builder::new().name(name.into()).spawn(move || work(&replies));
        self.report(started.map(drop).map_err(|error| format!("No thread could start: {error}")));
    }
}
