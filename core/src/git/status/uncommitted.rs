//! The paths at which a worktree may differ from `HEAD`, and what is at each now.

use std::collections::BTreeMap;
use std::fs::Metadata;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::Path;
use std::time::{Duration, SystemTime};

use gix::ObjectId;
use gix::bstr::{BStr, BString};
use gix::index::entry::Mode;
use gix::objs::tree::{EntryKind, EntryMode};

use crate::model::{CommitId, FileMode};

/// A worktree's uncommitted files. Two values differ whenever a file was edited between the two
/// scans, even a file that was already modified.
#[derive(Debug, Default, PartialEq, Eq)]
pub(crate) struct Uncommitted {
    pub head: Option<CommitId>,
    /// The files, sorted by path.
    pub(in crate::git) files: Vec<(BString, Side)>,
}

/// One side of a file's change.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(in crate::git) enum Side {
    Absent,
    Stored(FileMode, ObjectId),
    /// The content is in a working file that has not been read. The stamp changes whenever that
    /// file does.
    OnDisk {
        stamp: u64,
        is_conflicted: bool,
    },
}

impl Side {
    pub const UNSTAMPED: Self = Self::OnDisk { stamp: 0, is_conflicted: false };

    pub fn in_tree(mode: EntryMode, id: ObjectId) -> Self {
        match mode.kind() {
            EntryKind::Tree => Self::Absent,
            EntryKind::Blob => Self::Stored(FileMode::File, id),
            EntryKind::BlobExecutable => Self::Stored(FileMode::Executable, id),
            EntryKind::Link => Self::Stored(FileMode::Link, id),
            EntryKind::Commit => Self::Stored(FileMode::Submodule, id),
        }
    }

    pub fn in_index(mode: Mode, id: ObjectId) -> Self {
        mode.to_tree_entry_mode().map_or(Self::Absent, |mode| Self::in_tree(mode, id))
    }

    pub fn is_conflicted(self) -> bool {
        matches!(self, Self::OnDisk { is_conflicted: true, .. })
    }
}

impl Uncommitted {
    pub(super) fn new(root: &Path, head: Option<CommitId>, found: BTreeMap<BString, Side>) -> Self {
        let mut files: Vec<_> = found.into_iter().collect();
        let now = SystemTime::now();
        for (path, side) in &mut files {
            if let Side::OnDisk { stamp: stamp @ 0, .. } = side {
                *stamp = stamp_of(root, path.as_ref(), now).unwrap_or_default();
            }
        }
        Self { head, files }
    }

    /// Sums up this repository as one changed entry of the repository that contains it.
    pub(super) fn as_side(&self) -> Side {
        let mut hasher = DefaultHasher::new();
        (&self.head, &self.files).hash(&mut hasher);
        Side::OnDisk { stamp: hasher.finish(), is_conflicted: false }
    }

    pub fn is_empty(&self) -> bool {
        self.files.is_empty()
    }
}

fn stamp_of(root: &Path, path: &BStr, now: SystemTime) -> Option<u64> {
    let metadata = root.join(gix::path::from_bstr(path).ok()?).symlink_metadata().ok()?;
    let modified = metadata.modified().ok()?;
    let mut hasher = DefaultHasher::new();
    (metadata.len(), modified, identity(&metadata)).hash(&mut hasher);
    if could_be_written_again_unnoticed(modified, now) {
        now.hash(&mut hasher);
    }
    Some(hasher.finish())
}

/// Whether the file was modified so recently that a second write, within the same tick of the file
/// system's clock, would leave its time unchanged.
fn could_be_written_again_unnoticed(modified: SystemTime, now: SystemTime) -> bool {
    let since_epoch = modified.duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default();
    let tick = Duration::from_millis(if since_epoch.subsec_nanos() == 0 { 2_000 } else { 20 });
    now.duration_since(modified).unwrap_or_else(|ahead| ahead.duration()) < tick
}

/// The metadata that reveals when a file was replaced by another of the same size and time.
#[cfg(unix)]
fn identity(metadata: &Metadata) -> impl Hash {
    use std::os::unix::fs::MetadataExt;
    (metadata.ino(), metadata.mode(), metadata.ctime(), metadata.ctime_nsec())
}

#[cfg(not(unix))]
fn identity(metadata: &Metadata) -> impl Hash {
    (metadata.created().ok(), metadata.file_type())
}
