//! Creates repobs's own files and folders so that other users cannot read them. On Windows the
//! profile's access list already ensures that.

use std::fs::{DirBuilder, OpenOptions};
use std::path::Path;

/// Creates a folder that only its owner can open. An existing folder keeps the permissions that the
/// user gave it.
pub(crate) fn create_folder(folder: &Path) -> std::io::Result<()> {
    let mut builder = DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true).create(folder)
}

/// Options under which a file that is created can be read by its owner alone.
pub fn private_file() -> OpenOptions {
    #[cfg_attr(not(unix), expect(unused_mut))]
    let mut options = OpenOptions::new();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    options
}
