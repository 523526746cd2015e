//! Searches a worktree's folders for what deleting it would also destroy: other repositories, and
//! files that are reached through a mount or a junction.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};

use gix::bstr::ByteVec;

use crate::error::{JobError, JobResult};
use crate::git::open::discover::has_dot_git;

/// Whether an ignored folder holds a repository. `shown` is its path as the status lists it, with
/// escapes if the name is not UTF-8.
pub(super) fn ignored_folder_holds_repository(
    root: &Path,
    shown: &str,
    interrupt: &AtomicBool,
) -> JobResult<bool> {
    let mut folder = root.join(shown);
    if folder.symlink_metadata().is_err()
        && let Ok(unescaped) = Vec::unescape_bytes(shown).into_path_buf()
    {
        folder = root.join(unescaped);
    }
    holds_repository(&folder, interrupt)
}

/// Whether there is a repository anywhere under `top`. Links are not followed.
pub(super) fn holds_repository(top: &Path, interrupt: &AtomicBool) -> JobResult<bool> {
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

/// The first file system that is mounted inside `root`, relative to it.
#[cfg(target_os = "linux")]
pub(super) fn mount_in(root: &Path) -> JobResult<Option<PathBuf>> {
    use std::os::unix::ffi::OsStrExt;

    use gix::bstr::ByteSlice;

    // The kernel escapes these four, and writes all other bytes as they are.
    const ESCAPES: [(&str, &str); 4] =
        [("\\", "\\134"), (" ", "\\040"), ("\t", "\\011"), ("\n", "\\012")];
    let escape = |path: Vec<u8>, (plain, escaped): &(&str, &str)| path.replace(plain, escaped);
    let unescape = |path: Vec<u8>, (plain, escaped): &(&str, &str)| path.replace(escaped, plain);
    let inside = ESCAPES.iter().fold([root.as_os_str().as_bytes(), b"/"].concat(), escape);
    let table = std::fs::read("/proc/self/mounts")?;
    let mut points = table.lines().filter_map(|line| line.split_str(" ").nth(1));
    let found = points.find_map(|point| point.strip_prefix(&inside[..]));
    let found = found.map(|relative| ESCAPES.iter().rev().fold(relative.to_vec(), unescape));
    Ok(found.map(|relative| std::ffi::OsStr::from_bytes(&relative).into()))
}

/// Always returns None, because mounts are looked up only on Linux. On Windows a mounted volume is
/// a junction, which [`link_out_of`] finds.
#[cfg(not(target_os = "linux"))]
pub(super) fn mount_in(_root: &Path) -> JobResult<Option<PathBuf>> {
    Ok(None)
}

/// The first link in `root` that leads to a folder outside it, relative to `root`. Git for Windows
/// treats a junction as a plain folder, and before 2.54 deletes what lies behind it.
pub(super) fn link_out_of(root: &Path, interrupt: &AtomicBool) -> JobResult<Option<PathBuf>> {
    let leads_out = |link: &Path| match dunce::canonicalize(link) {
        Ok(target) => target.is_dir() && !target.starts_with(root),
        Err(error) => error.kind() != std::io::ErrorKind::NotFound,
    };
    let mut folders = vec![root.to_owned()];
    while let Some(folder) = folders.pop() {
        if interrupt.load(Ordering::Relaxed) {
            return Err(JobError::new("Looking through its folders took too long."));
        }
        for entry in folder.read_dir()? {
            let entry = entry?;
            let kind = entry.file_type()?;
            if kind.is_dir() {
                folders.push(entry.path());
            } else if kind.is_symlink() && leads_out(&entry.path()) {
                return Ok(entry.path().strip_prefix(root).ok().map(Path::to_owned));
            }
        }
    }
    Ok(None)
}

#[cfg(all(test, unix))]
mod tests {
    use std::os::unix::fs::symlink;

    use repobs_fixtures::{Sandbox, write};

    use super::*;

    #[test]
    fn only_a_link_to_a_folder_outside_leads_out() {
        let sandbox = Sandbox::new();
        let (root, outside) = (sandbox.path("worktree"), sandbox.path("outside"));
        write(&root.join("node_modules/.store/a/index.js"), "");
        write(&outside.join("source.js"), "");
        symlink(root.join("node_modules/.store/a"), root.join("node_modules/a")).unwrap();
        symlink(outside.join("source.js"), root.join("file")).unwrap();
        symlink(outside.join("gone"), root.join("dangling")).unwrap();
        assert_eq!(link_out_of(&root, &AtomicBool::new(false)), Ok(None));

        symlink(&outside, root.join("node_modules/lib")).unwrap();
        assert_eq!(
            link_out_of(&root, &AtomicBool::new(false)),
            Ok(Some("node_modules/lib".into()))
        );
    }
}
