//! The last word, for when there is no window to say it in.

use std::io::Write;
use std::sync::Arc;

use super::messages::Replies;
use super::system;
use crate::platform::console;

/// After a double-click there is no console either.
pub fn show_fatal(text: &str) {
    log::error!("{text}");
    console::attach();
    _ = writeln!(std::io::stderr(), "repobs: {text}");
    // On Linux the message box needs zenity, which may be missing.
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
