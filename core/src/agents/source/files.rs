//! Lists agent folders and reads their small files.

use std::fs::{DirEntry, Metadata};
use std::io::{self, ErrorKind, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use serde::{Deserialize, Serialize};

const SMALL_FILE_BYTES: u64 = 1 << 20;

/// A file's size and times, which show that it may have changed. They never count as activity.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(in crate::agents) struct Stamp {
    pub length: u64,
    pub modified: Option<SystemTime>,
    pub created: Option<SystemTime>,
}

impl Stamp {
    pub fn of(metadata: &Metadata) -> Self {
        let storable =
            |time: io::Result<SystemTime>| time.ok().filter(|time| *time >= SystemTime::UNIX_EPOCH);
        Self {
            length: metadata.len(),
            modified: storable(metadata.modified()),
            created: storable(metadata.created()),
        }
    }
}

/// Where an agent keeps its logs. Its functions take a path as the list of names that lead to it
/// from the agent's folder.
pub(in crate::agents) struct Layout {
    pub top_folders: &'static [&'static str],
    /// Whether a folder can hold logs. It limits the depth, which also ends a loop of links.
    pub may_hold_logs: fn(&[&str]) -> bool,
    pub is_log: fn(&[&str]) -> bool,
}

/// Files found, and folders that could not be listed.
#[derive(Default)]
pub(in crate::agents) struct Listing {
    pub files: Vec<(PathBuf, Stamp)>,
    pub unreadable: Vec<(PathBuf, String)>,
}

impl Listing {
    /// Lists the plain files directly in `folder` whose names pass the test `accepts`.
    pub fn of_folder(folder: &Path, accepts: impl Fn(&str) -> bool) -> Self {
        let mut listing = Self::default();
        for entry in listing.entries(folder) {
            if entry.file_name().to_str().is_some_and(&accepts) {
                listing.add_file(folder, &entry);
            }
        }
        listing
    }

    /// Adds the logs in `folder` and below it. `names` is the path to `folder` from the agent's
    /// folder. A link to a folder is followed.
    pub fn add_logs(&mut self, folder: &Path, names: &[&str], layout: &Layout) {
        for entry in self.entries(folder) {
            let name = entry.file_name();
            let name = name.to_string_lossy();
            let names = [names, &[&name]].concat();
            if (layout.is_log)(&names) {
                self.add_file(folder, &entry);
            } else if (layout.may_hold_logs)(&names) && may_be_folder(&entry) {
                self.add_logs(&entry.path(), &names, layout);
            }
        }
    }

    pub fn errors(&self) -> impl Iterator<Item = String> {
        self.unreadable.iter().map(|(folder, error)| format!("{}: {error}", folder.display()))
    }

    /// Lists the entries of a folder, and records the error if it cannot. An absent folder is
    /// empty.
    fn entries(&mut self, folder: &Path) -> Vec<DirEntry> {
        folder.read_dir().and_then(Iterator::collect).unwrap_or_else(|error| {
            self.add_error(folder, &error);
            Vec::new()
        })
    }

    /// Adds an entry if it is a plain file. Links, pipes and devices are skipped.
    fn add_file(&mut self, folder: &Path, entry: &DirEntry) {
        match entry.metadata() {
            Ok(metadata) if metadata.is_file() => {
                self.files.push((entry.path(), Stamp::of(&metadata)))
            }
            Ok(_) => {}
            Err(error) => self.add_error(folder, &error),
        }
    }

    fn add_error(&mut self, folder: &Path, error: &io::Error) {
        let is_told = self.unreadable.last().is_some_and(|(last, _)| last == folder);
        if error.kind() != ErrorKind::NotFound && !is_told {
            self.unreadable.push((folder.to_owned(), error.to_string()));
        }
    }
}

fn may_be_folder(entry: &DirEntry) -> bool {
    match entry.file_type() {
        Ok(kind) if !kind.is_symlink() => kind.is_dir(),
        _ => may_lead_to_folder(&entry.path()),
    }
}

/// Whether a link leads to a folder, or may do so. A link that cannot be followed for lack of
/// permission counts, since it could hide logs. A broken link does not.
pub(in crate::agents) fn may_lead_to_folder(path: &Path) -> bool {
    match path.metadata() {
        Ok(metadata) => metadata.is_dir(),
        Err(error) => error.kind() == ErrorKind::PermissionDenied,
    }
}

/// Returns the size and times of a plain file, or `NotFound` for anything else. It asks the file
/// itself, because on NTFS a folder listing lags behind a process that is writing.
pub(in crate::agents) fn stamp(path: &Path) -> io::Result<Stamp> {
    let metadata = path.symlink_metadata()?;
    metadata.is_file().then(|| Stamp::of(&metadata)).ok_or(ErrorKind::NotFound.into())
}

pub(in crate::agents) fn read_small(path: &Path) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::with_capacity(stamp(path)?.length.min(SMALL_FILE_BYTES) as usize + 1);
    std::fs::File::open(path)?.take(SMALL_FILE_BYTES).read_to_end(&mut bytes)?;
    Ok(without_padding(&bytes).to_vec())
}

/// Reads the end of a plain file, which is not reached through a link to it.
pub(in crate::agents) fn read_end(path: &Path) -> io::Result<Vec<u8>> {
    let start = stamp(path)?.length.saturating_sub(SMALL_FILE_BYTES);
    let (mut file, mut bytes) = (std::fs::File::open(path)?, Vec::new());
    file.seek(SeekFrom::Start(start))?;
    file.take(SMALL_FILE_BYTES).read_to_end(&mut bytes)?;
    Ok(bytes)
}

pub(in crate::agents) fn name_of(path: &Path) -> &str {
    path.file_name().and_then(|name| name.to_str()).unwrap_or_default()
}

/// Removes a byte order mark, and white space at both ends.
pub(in crate::agents) fn without_padding(bytes: &[u8]) -> &[u8] {
    bytes.strip_prefix(b"\xef\xbb\xbf").unwrap_or(bytes).trim_ascii()
}
