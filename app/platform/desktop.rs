//! Messages that reach the user outside the window.

use std::fs::{File, TryLockError};
use std::io::Write;
use std::path::Path;

pub fn notify(title: &str, text: &str) {
    // Linux notification servers read the body as markup.
    let text = if cfg!(windows) { text.to_owned() } else { maud::html!((text)).into_string() };
    if let Err(error) =
        notify_rust::Notification::new().appname("repobs").summary(title).body(&text).show()
    {
        log::warn!("no desktop notification: {error}");
    }
}

/// For when there is no window to say it in, and after a double-click no console either.
pub fn show_fatal(text: &str) {
    log::error!("{text}");
    super::console::attach();
    _ = writeln!(std::io::stderr(), "repobs: {text}");
    // On Linux the message box needs zenity, which may be missing.
    if !cfg!(windows) {
        notify("repobs", text);
    }
    rfd::MessageDialog::new()
        .set_level(rfd::MessageLevel::Error)
        .set_title("repobs")
        .set_description(text)
        .show();
}

/// Held by the first window for as long as it is open.
pub struct FirstWindow(#[expect(dead_code, reason = "only its lock matters")] Option<File>);

impl FirstWindow {
    /// None when another window has it. Where locks do not work, every window is the first.
    pub fn claim(data_dir: &Path) -> Option<Self> {
        let file = File::options()
            .create(true)
            .truncate(false)
            .write(true)
            .open(data_dir.join("window.lock"))
            .ok();
        match file.as_ref().map(File::try_lock) {
            Some(Err(TryLockError::WouldBlock)) => None,
            _ => Some(Self(file)),
        }
    }
}
