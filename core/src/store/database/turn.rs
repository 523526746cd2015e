//! Keeps processes from working on the data folder at once.

use std::fs::File;
use std::path::Path;

use crate::private;
use crate::store::StoreError;

/// Locks the data folder against other processes, creating it if need be. Hold the returned file
/// while creating, migrating, backing up or restoring the database.
pub(in crate::store) fn take_turn(folder: &Path) -> Result<File, StoreError> {
    private::create_folder(folder)?;
    let turn =
        File::options().create(true).truncate(false).write(true).open(folder.join("open.lock"))?;
    turn.lock()?;
    Ok(turn)
}
