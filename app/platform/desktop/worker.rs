//! The thread that takes the window's requests in order and carries them out.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use crossbeam_channel::Receiver;

use super::messages::{DesktopSettings, Event, Replies, Request};
use super::{agent, editor, system};
use crate::words;

/// The state of the thread that carries out the window's requests to the desktop.
struct Worker {
    data_dir: PathBuf,
    taskbar: Arc<system::Taskbar>,
    replies: Replies,
    /// The settings as last applied. All start as off, so the system's entries for starting at
    /// sign-in and for notifications are removed only when the user turns those off in this run. A
    /// run on another data folder therefore leaves the usual folder's entries alone.
    settings: DesktopSettings,
}

pub fn start(
    data_dir: PathBuf,
    taskbar: Arc<system::Taskbar>,
    requests: Receiver<Request>,
    replies: Replies,
) {
    replies.in_background("desktop", move |replies| {
        let mut worker = Worker {
            data_dir,
            taskbar,
            replies: replies.clone(),
            settings: DesktopSettings::default(),
        };
        for request in requests {
            worker.perform(request);
        }
    });
}

impl Worker {
    fn perform(&mut self, request: Request) {
        let replies = &self.replies;
        match request {
            Request::Notify { .. } if !self.settings.notifications => {
                replies.send(Event::CannotNotify("Notifications are off in Settings.".into()));
            }
            Request::Notify { title, body, token } => {
                replies.in_background("notification", move |replies| {
                    replies.send(match system::notify(&title, &body, token, replies) {
                        Ok(()) => Event::Notified,
                        Err(cause) => Event::CannotNotify(cause),
                    });
                });
            }
            Request::Flash => self.taskbar.flash(),
            Request::Badge(count) => self.taskbar.set_count(count),
            Request::ApplySettings(wanted) => self.apply_settings(wanted),
            Request::GoToAgent { pid, tmux, hints } => {
                replies.in_background("go to agent", move |replies| {
                    let found = system::raise_terminal(pid, &hints);
                    replies.send(agent::describe(pid, tmux.as_deref(), found));
                });
            }
            Request::OpenFolder(folder) => {
                replies.in_background("file manager", move |replies| {
                    replies.report(open_folder(&folder));
                });
            }
            Request::OpenInEditor { editor, worktree, file, line } => {
                replies.in_background("editor", move |replies| {
                    replies.report(editor::open(&editor, &worktree, file.as_deref(), line));
                });
            }
        }
    }

    fn apply_settings(&mut self, wanted: DesktopSettings) {
        let before = std::mem::replace(&mut self.settings, wanted);
        if wanted.notifications != before.notifications
            && let Err(error) = system::set_sender_name(wanted.notifications, &self.data_dir)
        {
            let sentence = format!("repobs's name for notifications could not be changed: {error}");
            self.replies.send(Event::Failed(sentence));
        }
        if wanted.start_at_sign_in != before.start_at_sign_in
            && let Err(error) = system::set_start_at_sign_in(wanted.start_at_sign_in)
        {
            self.replies.send(Event::Failed(format!("Start at sign-in was not changed: {error}")));
        }
        if wanted.tray_icon != before.tray_icon {
            self.taskbar.set_tray_icon(wanted.tray_icon);
        }
    }
}

/// Opens a folder in the file manager. A file is refused, since the system would open it with
/// whatever program its name suggests.
fn open_folder(folder: &Path) -> Result<(), String> {
    if !(folder.is_absolute() && folder.is_dir()) {
        return Err(format!("There is no folder at {}.", words::path(folder)));
    }
    system::show_folder(dunce::simplified(folder))
}
