//! Reads one file of a worktree without following a link or leaving the worktree.

use std::fs::{Metadata, OpenOptions};
use std::io::{ErrorKind, Read};
use std::path::{Component, Path, PathBuf};

use crate::error::{Failure, Outcome};
use crate::model::{Changes, NotShown};

/// A working file's bytes, or a link's target. `path` is relative to `root`.
pub(crate) fn read_working_file(root: &Path, path: &str) -> Outcome<Vec<u8>> {
    match find(root, Path::new(path))? {
        Some((file, metadata)) if metadata.is_symlink() => link_target(&file),
        Some((file, metadata)) if metadata.is_file() => {
            read(&file, &metadata)?.ok_or_else(|| Failure(NotShown::TooLarge.to_string()))
        }
        _ => Err(Failure::new("There is no such file in the worktree")),
    }
}

/// None if it is absent, or lies behind a link.
pub(super) fn find(root: &Path, relative: &Path) -> Outcome<Option<(PathBuf, Metadata)>> {
    let (mut path, mut found) = (root.to_owned(), None::<Metadata>);
    for component in relative.components() {
        match component {
            Component::Normal(name) if !name.eq_ignore_ascii_case(".git") => path.push(name),
            _ => return Err(Failure::new("The path leads out of the working files")),
        }
        if found.is_some_and(|folder| !folder.is_dir()) {
            return Ok(None);
        }
        found = match path.symlink_metadata() {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
            metadata => Some(metadata?),
        };
    }
    Ok(found.map(|metadata| (path, metadata)))
}

/// None past the size limit.
pub(super) fn read(file: &Path, metadata: &Metadata) -> Outcome<Option<Vec<u8>>> {
    if metadata.len() > Changes::FILE_BYTES {
        return Ok(None);
    }
    let mut options = OpenOptions::new();
    // It may have become a link or a pipe since it was looked at.
    #[cfg(target_os = "linux")]
    std::os::unix::fs::OpenOptionsExt::custom_flags(
        &mut options,
        libc::O_NOFOLLOW | libc::O_NONBLOCK,
    );
    let mut bytes = Vec::with_capacity(metadata.len() as usize + 1);
    options.read(true).open(file)?.take(Changes::FILE_BYTES + 1).read_to_end(&mut bytes)?;
    Ok((bytes.len() as u64 <= Changes::FILE_BYTES).then_some(bytes))
}

pub(super) fn link_target(link: &Path) -> Outcome<Vec<u8>> {
    let target = gix::path::into_bstr(link.read_link()?)?;
    Ok(gix::path::to_unix_separators_on_windows(target).to_vec())
}

/// None where the file system keeps no such bit.
pub(super) fn is_executable(metadata: &Metadata) -> Option<bool> {
    #[cfg(unix)]
    return Some(std::os::unix::fs::MetadataExt::mode(metadata) & 0o100 != 0);
    #[cfg(not(unix))]
    {
        _ = metadata;
        None
    }
}
