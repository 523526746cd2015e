//! The Linux desktop: freedesktop.org's notifications and autostart, and X11's windows.

mod autostart;
mod notification;
mod terminal;
mod x11;

use std::path::Path;

pub use autostart::set_start_at_sign_in;
pub use notification::notify;
use raw_window_handle::RawWindowHandle;
pub use terminal::raise_terminal;

use super::messages::Replies;
use super::program::SearchPath;

/// The taskbar button and tray icon. Its methods do nothing on Linux, where desktops have no common
/// badge or tray, and winit requests the user's attention itself.
pub struct Taskbar;

impl Taskbar {
    pub fn new(_data_dir: &Path, _replies: Replies) -> Self {
        Self
    }

    pub fn attach(&self, _window: RawWindowHandle) {}
    pub fn flash(&self) {}
    pub fn set_count(&self, _count: usize) {}
    pub fn set_tray_icon(&self, _is_on: bool) {}
    pub fn close(&self) {}
}

/// Registers repobs as a sender of notifications. Linux needs no such step, since each notification
/// carries its sender's name.
pub fn set_sender_name(_is_on: bool, _data_dir: &Path) -> std::io::Result<()> {
    Ok(())
}

pub fn show_folder(folder: &Path) -> Result<(), String> {
    let path = SearchPath::outside(folder);
    path.run(&path.find(Path::new("xdg-open"))?, &[folder.into()])
}

/// Would ask a window that is hidden in the tray to show itself, and return whether there was one.
/// It always returns false, because repobs has no tray icon on Linux.
pub fn show_hidden_window(_data_dir: &Path) -> bool {
    false
}
