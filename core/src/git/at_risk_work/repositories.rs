//! Looks through a folder for repositories, following no link.

use std::io::ErrorKind;
use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};

use gix::bstr::ByteVec;

use crate::error::{JobError, JobResult};
use crate::git::open::discover::has_dot_git;

/// Whether an ignored folder holds a repository. `shown` is its path as the status lists it, with
/// escapes if the name is not UTF-8.
pub(super) fn any_in_shown(root: &Path, shown: &str, interrupt: &AtomicBool) -> JobResult<bool> {
    let mut folder = root.join(shown);
    if folder.symlink_metadata().is_err()
        && let Ok(unescaped) = Vec::unescape_bytes(shown).into_path_buf()
    {
        folder = root.join(unescaped);
    }
    any_in(&folder, interrupt)
}

/// Whether there is a repository anywhere under `top`. Links are not followed.
pub(super) fn any_in(top: &Path, interrupt: &AtomicBool) -> JobResult<bool> {
    if top.is_symlink() {
        return Ok(false);
    }
    let mut folders = vec![top.to_owned()];
    while let Some(folder) = folders.pop() {
        if interrupt.load(Ordering::Relaxed) {
            return Err(JobError::new("Looking through its ignored folders took too long."));
        }
        let entries = match folder.read_dir() {
            Ok(entries) => entries,
            Err(error) if error.kind() == ErrorKind::NotFound => continue,
            Err(error) => return Err(JobError(format!("{}: {error}", folder.display()))),
        };
        for entry in entries {
            let entry = entry?;
            let (name, kind) = (entry.file_name(), entry.file_type()?);
            // Looser than Git's own test, since a damaged repository still holds its commits.
            let is_git_dir = || {
                ["HEAD", "packed-refs", "refs/heads"].iter().any(|part| folder.join(part).exists())
            };
            if (name == "objects" && is_git_dir())
                || (name == ".git" && kind.is_file() && has_dot_git(&folder))
            {
                return Ok(true);
            }
            if kind.is_dir() {
                folders.push(entry.path());
            }
        }
    }
    Ok(false)
}
