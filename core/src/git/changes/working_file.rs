//! Reads one file of a worktree without following a link or leaving the worktree.

use std::fmt::{self, Display};
use std::fs::{File, Metadata, OpenOptions};
use std::io::{ErrorKind, Read};
use std::path::{Component, Path, PathBuf};

use crate::error::{JobError, JobResult};
use crate::model::{Changes, NotShown};

/// Why a working file could not be read.
pub(crate) enum WorkingFileError {
    /// The file is there, but is larger than [`Changes::FILE_BYTES`].
    TooLarge,
    Unreadable(JobError),
}

impl From<JobError> for WorkingFileError {
    fn from(error: JobError) -> Self {
        Self::Unreadable(error)
    }
}

impl Display for WorkingFileError {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::TooLarge => NotShown::TooLarge.fmt(f),
            Self::Unreadable(JobError(cause)) => f.write_str(cause),
        }
    }
}

/// Reads a working file's bytes, or a symbolic link's target. `path` is relative to `root`.
pub(super) fn read_working_file(root: &Path, path: &str) -> Result<Vec<u8>, WorkingFileError> {
    match FileFinder::new(root).find(Path::new(path))? {
        Some((file, metadata)) if metadata.is_symlink() => Ok(link_target(&file)?),
        Some((file, metadata)) if metadata.is_file() => {
            read(&file, &metadata)?.ok_or(WorkingFileError::TooLarge)
        }
        _ => Err(JobError::new("There is no such file in the worktree").into()),
    }
}

/// Finds files in a worktree without following links. It checks a folder only once if the files in
/// it are asked for one after another.
pub(super) struct FileFinder<'a> {
    root: &'a Path,
    /// The last folder that was checked, relative to the root. No part of its path is a symbolic
    /// link.
    plain_folder: PathBuf,
}

impl<'a> FileFinder<'a> {
    pub fn new(root: &'a Path) -> Self {
        Self { root, plain_folder: PathBuf::new() }
    }

    /// The full path and metadata of a file, or None if it is absent or lies behind a link.
    pub fn find(&mut self, relative: &Path) -> JobResult<Option<(PathBuf, Metadata)>> {
        let is_plain =
            |part| matches!(part, Component::Normal(name) if !name.eq_ignore_ascii_case(".git"));
        let folder = relative.parent().filter(|_| relative.components().all(is_plain));
        let folder = folder.ok_or(JobError::new("The path leads out of the working files"))?;
        let unknown = folder.ancestors().take_while(|above| !self.plain_folder.starts_with(above));
        for above in unknown.collect::<Vec<_>>().into_iter().rev() {
            if !self.look_at(above)?.is_some_and(|(_, metadata)| metadata.is_dir()) {
                return Ok(None);
            }
        }
        folder.clone_into(&mut self.plain_folder);
        self.look_at(relative)
    }

    fn look_at(&self, relative: &Path) -> JobResult<Option<(PathBuf, Metadata)>> {
        let path: PathBuf = self.root.components().chain(relative.components()).collect();
        match path.symlink_metadata() {
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
            metadata => Ok(Some((path, metadata?))),
        }
    }
}

/// Reads a file, or returns None if it is larger than [`Changes::FILE_BYTES`].
pub(super) fn read(file: &Path, metadata: &Metadata) -> JobResult<Option<Vec<u8>>> {
    if metadata.len() > Changes::FILE_BYTES {
        return Ok(None);
    }
    let mut bytes = Vec::with_capacity(metadata.len() as usize + 1);
    open(file)?.take(Changes::FILE_BYTES + 1).read_to_end(&mut bytes)?;
    Ok((bytes.len() as u64 <= Changes::FILE_BYTES).then_some(bytes))
}

pub(super) fn open(file: &Path) -> JobResult<File> {
    if is_database_in_use(file) {
        return Err(JobError::new("repobs is using it as its database"));
    }
    let mut options = OpenOptions::new();
    // The file may have been replaced by a link or a pipe since its metadata was read.
    #[cfg(target_os = "linux")]
    std::os::unix::fs::OpenOptionsExt::custom_flags(
        &mut options,
        libc::O_NOFOLLOW | libc::O_NONBLOCK,
    );
    Ok(options.read(true).open(file)?)
}

/// Whether this is one of the files of repobs's own open database. A worktree may contain the data
/// folder, as when the home folder is a repository. On Unix, closing such a file would drop the
/// locks that SQLite holds on it for this whole process.
fn is_database_in_use(file: &Path) -> bool {
    const SHARED_MEMORY: &str = "repobs.db-shm";
    file.file_name().is_some_and(|name| name == "repobs.db" || name == SHARED_MEMORY)
        && file.with_file_name(SHARED_MEMORY).exists()
}

pub(super) fn link_target(link: &Path) -> JobResult<Vec<u8>> {
    let target = gix::path::into_bstr(link.read_link()?)?;
    Ok(gix::path::to_unix_separators_on_windows(target).to_vec())
}

/// Whether a file has its executable bit set, or None where the file system has no such bit.
pub(super) fn is_executable(metadata: &Metadata) -> Option<bool> {
    #[cfg(unix)]
    return Some(std::os::unix::fs::MetadataExt::mode(metadata) & 0o100 != 0);
    #[cfg(not(unix))]
    {
        _ = metadata;
        None
    }
}
