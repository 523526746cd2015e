//! Uses a lock file to tell the first window on a data folder from later ones.

use std::fs::{File, TryLockError};
use std::path::Path;

/// The lock that the first window holds for as long as it is open.
pub struct FirstWindow(#[expect(dead_code, reason = "only its lock matters")] Option<File>);

impl FirstWindow {
    /// Takes the lock, or returns None if another window has it. Where locks do not work, every
    /// window counts as the first.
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
