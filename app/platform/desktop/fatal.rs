//! Shows a fatal start-up error without the main window.

use std::io::Write;
use std::sync::Arc;

use super::messages::Replies;
use super::system;
use crate::platform::console;

/// Reports the error in the log, on standard error and in a message box, since a program that was
/// started by a double-click has no console.
pub fn show_fatal(text: &str) {
    log::error!("{text}");
    console::attach();
    _ = writeln!(std::io::stderr(), "repobs: {text}");
    // On Linux the message box needs zenity, which may be missing, so send a notification as well.
    if !cfg!(windows) {
        let unheard = Replies::new(crossbeam_channel::unbounded().0, Arc::new(|| {}));
        _ = system::notify("repobs", text, String::new(), &unheard);
    }
    rfd::MessageDialog::new()
        .set_level(rfd::MessageLevel::Error)
        .set_title("repobs")
        .set_description(text)
        .show();
}
