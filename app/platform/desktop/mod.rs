//! The window's way to the rest of the desktop: notifications, the taskbar, an agent's terminal,
//! the editor and the file manager.
//!
//! It knows nothing of egui, and no call waits: a [`Request`] goes to a worker, and what came of
//! it returns as an [`Event`].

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
pub use messages::{Event, Presence, Request};
pub(crate) use system::show_hidden_window;

/// The window's end of the two channels.
pub struct Desktop {
    requests: Sender<Request>,
    events: Receiver<Event>,
    /// None for a recorded desktop.
    taskbar: Option<Arc<system::Taskbar>>,
    attached: OnceLock<()>,
}

/// Stands in for the desktop in a test.
pub struct Recorder {
    requests: Receiver<Request>,
    events: Sender<Event>,
}

impl Desktop {
    /// `wake` is called after each event.
    pub(crate) fn system(data_dir: &Path, wake: Arc<dyn Fn() + Send + Sync>) -> Self {
        let (mut desktop, Recorder { requests, events }) = Self::recorded();
        let replies = Replies::new(events, wake);
        let taskbar = Arc::new(system::Taskbar::new(data_dir, replies.clone()));
        worker::start(data_dir.to_owned(), taskbar.clone(), requests, replies);
        desktop.taskbar = Some(taskbar);
        desktop
    }

    /// A desktop that touches nothing.
    pub fn recorded() -> (Self, Recorder) {
        let ((ask, asked), (answer, answered)) = (unbounded(), unbounded());
        (
            Self { requests: ask, events: answered, taskbar: None, attached: OnceLock::new() },
            Recorder { requests: asked, events: answer },
        )
    }

    /// Says which window the taskbar shows. Call it on the window's thread; only the first call counts.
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
    /// A tray icon would otherwise outlive the program until the pointer passed over it.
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

    /// The window takes this in at its next frame.
    pub fn answer(&self, event: Event) {
        _ = self.events.send(event);
    }
}
