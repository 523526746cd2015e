//! Connects the window to the rest of the desktop: notifications, the taskbar, an agent's terminal,
//! the editor and the file manager.
//!
//! This module does not use egui, and no call blocks. A [`Request`] goes to a worker thread, and
//! the result comes back as an [`Event`].

mod agent;
mod editor;
mod fatal;
#[cfg(not(windows))]
mod linux;
mod messages;
mod program;
#[cfg(windows)]
mod windows;
mod worker;

use std::path::Path;
use std::sync::{Arc, OnceLock};

use crossbeam_channel::{Receiver, Sender, unbounded};
use raw_window_handle::HasWindowHandle;

#[cfg(not(windows))]
use self::linux as system;
#[cfg(windows)]
use self::windows as system;
pub(crate) use fatal::show_fatal;
use messages::Replies;
pub use messages::{DesktopSettings, Event, Request};
pub(crate) use system::show_hidden_window;

/// The window's handle on the desktop, through which it sends requests and receives events.
pub struct Desktop {
    requests: Sender<Request>,
    events: Receiver<Event>,
    /// The taskbar button and tray icon. It is None in a test, where a [`Recorder`] takes the
    /// desktop's place.
    taskbar: Option<Arc<system::Taskbar>>,
    attached: OnceLock<()>,
}

/// Takes the desktop's place in a test: it collects the window's requests and sends events back.
pub struct Recorder {
    requests: Receiver<Request>,
    events: Sender<Event>,
}

impl Desktop {
    /// Starts the worker that serves the real desktop. `wake` is called after each event.
    pub(crate) fn system(data_dir: &Path, wake: Arc<dyn Fn() + Send + Sync>) -> Self {
        let (mut desktop, Recorder { requests, events }) = Self::recorded();
        let replies = Replies::new(events, wake);
        let taskbar = Arc::new(system::Taskbar::new(data_dir, replies.clone()));
        worker::start(data_dir.to_owned(), taskbar.clone(), requests, replies);
        desktop.taskbar = Some(taskbar);
        desktop
    }

    /// Makes a desktop that has no effect on the system, with the [`Recorder`] that receives its
    /// requests.
    pub fn recorded() -> (Self, Recorder) {
        let ((ask, asked), (answer, answered)) = (unbounded(), unbounded());
        (
            Self { requests: ask, events: answered, taskbar: None, attached: OnceLock::new() },
            Recorder { requests: asked, events: answer },
        )
    }

    /// Tells the taskbar which window is ours. Call it on the window's thread. Only the first call
    /// has an effect.
    pub(crate) fn attach(&self, window: &impl HasWindowHandle) {
        if let Some(taskbar) = &self.taskbar
            && let Ok(handle) = window.window_handle()
        {
            self.attached.get_or_init(|| taskbar.attach(handle.as_raw()));
        }
    }

    pub(crate) fn ask(&self, request: Request) {
        _ = self.requests.send(request);
    }

    pub(crate) fn next_event(&self) -> Option<Event> {
        self.events.try_recv().ok()
    }
}

impl Drop for Desktop {
    /// Removes the tray icon, which would otherwise stay until the pointer passed over it.
    fn drop(&mut self) {
        if let Some(taskbar) = &self.taskbar {
            taskbar.close();
        }
    }
}

impl Recorder {
    /// What the window has asked for since the last call.
    pub fn take(&self) -> Vec<Request> {
        self.requests.try_iter().collect()
    }

    /// Sends an event, which the window handles in its next frame.
    pub fn answer(&self, event: Event) {
        _ = self.events.send(event);
    }
}
