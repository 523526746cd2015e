//! Keeps processes from working on the data folder at once.

use std::fs::{self, File};
use std::io;
use std::path::Path;

use crate::store::Fault;

/// One process at a time creates, migrates, backs up or restores. The folder is made if need be.
pub(in crate::store) fn take_turn(folder: &Path) -> Result<File, Fault> {
    create_private_folder(folder)?;
    let turn =
        File::options().create(true).truncate(false).write(true).open(folder.join("open.lock"))?;
    turn.lock()?;
    Ok(turn)
}

/// On Windows the folder inherits the access list of the user's profile.
fn create_private_folder(folder: &Path) -> io::Result<()> {
    fs::create_dir_all(folder)?;
    #[cfg(unix)]
    {
        use std::os::unix::fs::PermissionsExt;
        let mode = folder.metadata()?.permissions().mode();
        // A shared folder such as /tmp has the sticky bit, and is not ours to close.
        if mode & 0o077 != 0 && mode & 0o1000 == 0 {
            fs::set_permissions(folder, fs::Permissions::from_mode(mode & !0o077))?;
        }
    }
    Ok(())
}
