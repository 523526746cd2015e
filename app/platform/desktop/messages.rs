//! The requests that the window sends to the desktop, and the events that come back.

use std::path::PathBuf;
use std::sync::Arc;

use crossbeam_channel::Sender;
use repobs_core::Settings;

/// Something that the window asks the desktop to do.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Request {
    /// Shows a notification, and is answered by `Notified` or `CannotNotify`. A click on it sends
    /// `Clicked` with the token.
    Notify {
        title: String,
        body: String,
        token: String,
    },
    /// Flashes the Windows taskbar button, which winit skips for a minimised window that kept the
    /// focus.
    Flash,
    /// Sets the count on the Windows taskbar button and tray icon. Zero clears it.
    Badge(usize),
    ApplySettings(DesktopSettings),
    /// Brings the terminal of an agent's process to the front. `hints` are words that the right
    /// window's title may contain, the most specific first.
    GoToAgent {
        pid: u32,
        tmux: Option<String>,
        hints: Vec<String>,
    },
    OpenFolder(PathBuf),
    /// Opens a file in the editor. `file` is relative to the worktree, and without one the worktree
    /// itself is opened.
    OpenInEditor {
        editor: String,
        worktree: PathBuf,
        file: Option<PathBuf>,
        line: Option<u32>,
    },
}

/// The result of a request, or something that the user did outside the window.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Event {
    /// The system accepted the notification. It may still hide it, as in Do not disturb mode.
    Notified,
    CannotNotify(String),
    Clicked(String),
    /// The answer to `GoToAgent`. `words` say where the agent is, and `command` is a tmux command
    /// for the user to copy, which shows the agent's pane.
    Agent {
        is_raised: bool,
        words: String,
        command: Option<String>,
    },
    /// A request failed. The text is a sentence for the user.
    Failed(String),
    TrayShown(bool),
    ShowWindow,
    Quit,
}

/// The settings that have an effect outside the window. Turning one on may write outside the data
/// folder, to the registry or the autostart folder.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct DesktopSettings {
    pub notifications: bool,
    pub tray_icon: bool,
    pub start_at_sign_in: bool,
}

impl DesktopSettings {
    pub fn of(settings: &Settings) -> Self {
        Self {
            notifications: settings.notifications,
            tray_icon: settings.has_tray_icon(),
            start_at_sign_in: settings.starts_at_sign_in(),
        }
    }
}

/// Sends events to the window and wakes it. Any thread can hold a clone.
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

    /// Runs `work` on a thread of its own, because it may have to wait for another program.
    pub fn in_background(&self, name: &str, work: impl FnOnce(&Self) + Send + 'static) {
        let replies = self.clone();
        let started = std::thread::Builder::new().name(name.into()).spawn(move || work(&replies));
        self.report(started.map(drop).map_err(|error| format!("No thread could start: {error}")));
    }
}
