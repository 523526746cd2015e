//! An empty index for gix to read where a repository has none.
//!
//! gix's diffs and merges look up attributes in the index, and without one they turn to HEAD, which
//! fails in reftable. It takes an index only by path, so each process keeps one in a temporary
//! file that the system deletes at its exit.

use std::fs::File;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use gix::hash::Kind;

use crate::error::JobResult;

/// The path of an empty index, for gix to read where a repository has none.
///
/// gix's diffs and merges look up attributes in the index, and without one they read HEAD, which
/// fails with reftable. gix takes an index only by path, so each process keeps one in a temporary
/// file that the system deletes when it exits.
pub(super) fn path(hash: Kind) -> JobResult<&'static Path> {
    static KEPT: [OnceLock<(File, PathBuf)>; 2] = [const { OnceLock::new() }; 2];
    let kept = &KEPT[usize::from(hash == Kind::Sha256)];
    if let Some((_, path)) = kept.get() {
        return Ok(path);
    }
    let (mut file, path) = transient_file()?;
    let index = gix::index::File::from_state(gix::index::State::new(hash), &path);
    index.write_to(&mut file, Default::default())?;
    Ok(&kept.get_or_init(|| (file, path)).1)
}

#[cfg(unix)]
fn transient_file() -> std::io::Result<(File, PathBuf)> {
    use std::os::fd::AsRawFd;

    let file = tempfile::tempfile()?;
    let path = format!("/dev/fd/{}", file.as_raw_fd());
    Ok((file, path.into()))
}

#[cfg(windows)]
fn transient_file() -> std::io::Result<(File, PathBuf)> {
    use std::os::windows::fs::OpenOptionsExt;

    const DELETE_ON_CLOSE: u32 = 0x0400_0000;
    let mut options = File::options();
    options.read(true).write(true).create_new(true).custom_flags(DELETE_ON_CLOSE);
    let made = tempfile::Builder::new().disable_cleanup(true).make(|path| options.open(path))?;
    let path = made.path().to_owned();
    Ok((made.into_file(), path))
}
