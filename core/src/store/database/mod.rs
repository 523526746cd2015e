//! The database file itself: opening, migrating, backing up and recovering it.

use std::fs::File;
use std::path::Path;

use super::StoreError;
use crate::private;

pub(super) mod backup;
pub(super) mod connection;
pub(super) mod network;
pub(super) mod open;
pub(super) mod recover;
pub(super) mod schema;

/// Locks the data folder against other processes, creating it if need be. Hold the returned file
/// while creating, migrating, backing up or restoring the database.
pub(super) fn lock_folder(folder: &Path) -> Result<File, StoreError> {
    private::create_folder(folder)?;
    let lock =
        File::options().create(true).truncate(false).write(true).open(folder.join("open.lock"))?;
    lock.lock()?;
    Ok(lock)
}
