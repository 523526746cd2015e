//! Replaces a file atomically, for exports and reports.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};

use crate::Error;

/// The longest chain of symbolic links that is followed, the same as on Linux.
const MAX_LINKS: usize = 40;

/// Gives `path` the content `bytes`, or on failure leaves it as it was.
///
/// A link is followed and stays a link. An existing file keeps its permissions, and a new one
/// can be read by its owner alone. A pipe or a device is written to, since it cannot be replaced.
pub fn replace_file(path: &Path, bytes: &[u8]) -> Result<(), Error> {
    replace(path, bytes).map_err(|error| Error::storage(path, error))
}

fn replace(path: &Path, bytes: &[u8]) -> io::Result<()> {
    // Opening the file checks that the user may change it, which a rename would not.
    let permissions = match File::options().write(true).open(path) {
        Ok(mut file) => match file.metadata()? {
            metadata if metadata.is_file() => Some(metadata.permissions()),
            _ => return file.write_all(bytes),
        },
        Err(error) if error.kind() == ErrorKind::NotFound => None,
        Err(error) => return Err(error),
    };
    let target = destination(path)?;
    let folder = target.parent().ok_or(ErrorKind::InvalidFilename)?;
    // The temporary file's name means nothing to the user, so only the kind of error is passed on.
    let mut draft = tempfile::NamedTempFile::new_in(folder).map_err(|error| error.kind())?;
    draft.as_file_mut().write_all(bytes)?;
    if let Some(permissions) = permissions {
        draft.as_file().set_permissions(permissions)?;
    }
    draft.as_file().sync_all()?;
    draft.persist(target).map(drop).map_err(|failed| failed.error)
}

/// The path that a write to `path` would go to after following links, even if no file is there yet.
pub(super) fn destination(path: &Path) -> io::Result<PathBuf> {
    let mut path = std::path::absolute(path)?;
    for _ in 0..MAX_LINKS {
        let Some((folder, name)) = path.parent().zip(path.file_name()) else {
            return Err(ErrorKind::IsADirectory.into());
        };
        let folder = dunce::canonicalize(folder)?;
        match fs::read_link(&path) {
            Ok(next) => path = folder.join(next),
            Err(_) => return Ok(folder.join(name)),
        }
    }
    Err(io::Error::other("it is a loop of links"))
}
