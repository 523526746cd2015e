//! Lists agent folders and reads their small files.

use std::io::{self, ErrorKind, Read};
use std::path::{Path, PathBuf};

use super::lines::without_padding;
use super::tail::Stamp;

const SMALL_FILE_BYTES: u64 = 1 << 20;

/// Logs found, and folders that could not be listed.
#[derive(Default)]
pub(super) struct Listing {
    pub logs: Vec<(PathBuf, Stamp)>,
    pub unreadable: Vec<(PathBuf, String)>,
}

impl Listing {
    /// Adds the plain files in `folder` that `is_log` accepts, and returns its subfolders.
    /// An absent folder is empty. Links, pipes and devices are left alone.
    pub fn add(&mut self, folder: &Path, is_log: impl Fn(&str) -> bool) -> Vec<PathBuf> {
        let mut folders = Vec::new();
        let entries = match folder.read_dir() {
            Ok(entries) => entries,
            Err(error) if error.kind() == ErrorKind::NotFound => return folders,
            Err(error) => {
                self.unreadable.push((folder.to_owned(), error.to_string()));
                return folders;
            }
        };
        for entry in entries.flatten() {
            let Ok(kind) = entry.file_type() else { continue };
            if kind.is_dir() {
                folders.push(entry.path());
            } else if kind.is_file() && entry.file_name().to_str().is_some_and(&is_log) {
                self.logs.extend(
                    entry.metadata().ok().map(|metadata| (entry.path(), Stamp::of(&metadata))),
                );
            }
        }
        folders
    }

    pub fn errors(&self) -> impl Iterator<Item = String> {
        self.unreadable.iter().map(|(folder, error)| format!("{}: {error}", folder.display()))
    }
}

/// The stamp of a plain file, through a handle: an NTFS listing lags behind a writer.
pub(super) fn stamp(path: &Path) -> io::Result<Stamp> {
    let metadata = path.symlink_metadata()?;
    metadata.is_file().then(|| Stamp::of(&metadata)).ok_or(ErrorKind::NotFound.into())
}

pub(super) fn read_small(path: &Path) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::with_capacity(stamp(path)?.length.min(SMALL_FILE_BYTES) as usize + 1);
    std::fs::File::open(path)?.take(SMALL_FILE_BYTES).read_to_end(&mut bytes)?;
    Ok(without_padding(&bytes).to_vec())
}

pub(super) fn name_of(path: &Path) -> &str {
    path.file_name().and_then(|name| name.to_str()).unwrap_or_default()
}
