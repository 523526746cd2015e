//! Keeps processes from working on the data folder at once.

use std::fs::File;
use std::path::Path;

use crate::private;
use crate::store::StoreError;

/// One process at a time creates, migrates, backs up or restores. The folder is made if need be.
pub(in crate::store) fn take_turn(folder: &Path) -> Result<File, StoreError> {
    private::create_folder(folder)?;
    let turn =
        File::options().create(true).truncate(false).write(true).open(folder.join("open.lock"))?;
    turn.lock()?;
    Ok(turn)
}
