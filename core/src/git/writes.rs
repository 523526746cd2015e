//! Finds the files of a worktree that were written or deleted after some time, by the files' own
//! times. The agents' logs cannot tell, since they miss what a shell command or the user did.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};

use gix::bstr::{BStr, BString, ByteSlice};
use gix::index::entry::Flags;
use gix::worktree::stack::state::ignore::Source;
use jiff::Timestamp;

use super::patch::Patch;
use super::ref_store::RefStore;
use super::status::{Side, Uncommitted};
use super::{display_path, index, open};
use crate::error::{JobError, JobResult};
use crate::model::{Checkout, FileWrite, Location};

/// How many of the latest moves of `HEAD` are searched for deleted files.
const MAX_HEAD_MOVES: usize = 100;

/// What the agents' logs say about the last change to one file.
#[derive(Clone, Copy)]
pub(crate) struct LoggedWrite {
    /// When an agent's edit tool last changed the file, in Unix milliseconds.
    pub edited_ms: Option<i64>,
    /// When the file was deleted, in Unix milliseconds, if that was its last logged change.
    pub deleted_ms: Option<i64>,
}

/// Lists the files that Git does not ignore and that changed after `since`, sorted by path.
pub(crate) fn read_writes(
    location: &Location,
    checkout: &Checkout,
    uncommitted: &Uncommitted,
    logged: &BTreeMap<String, LoggedWrite>,
    since: Timestamp,
    interrupt: &AtomicBool,
) -> JobResult<Vec<FileWrite>> {
    let (repo, root) = (open::open_checkout(location, checkout)?.repo, &checkout.real_path);
    let index = index::load(&repo, root)?;
    // Each path, with the latest time at which it can have been deleted if it is missing.
    let mut known = BTreeMap::<BString, i64>::new();

    let moves = RefStore::of(&repo).head_log(repo.git_dir())?;
    let recent = moves
        .iter()
        .rev()
        .take(MAX_HEAD_MOVES)
        .take_while(|it| it.at.as_second() >= since.as_second());
    for entry in recent
        .filter(|entry| entry.old != entry.new && !entry.old.is_null() && !entry.new.is_null())
    {
        let changes = Patch::between(&repo, Some(entry.old), entry.new)?.0;
        for change in changes.into_iter().filter(|change| change.after.is_none()) {
            // A reflog counts whole seconds.
            known.entry(change.path).or_insert(entry.at.as_millisecond() + 999);
        }
    }
    let tracked =
        index.entries().iter().filter(|entry| !entry.flags.contains(Flags::SKIP_WORKTREE));
    // A submodule's folder changes with its ignored files too, so only its status counts.
    known.extend(
        tracked
            .filter(|it| !it.mode.is_submodule())
            .map(|entry| (entry.path(&index).to_owned(), i64::MAX)),
    );
    known.extend(uncommitted.files.iter().map(|(path, _)| (path.clone(), i64::MAX)));

    let mut ignored = repo.excludes(&index, None, Source::WorktreeThenIdMappingIfNotSkipped)?;
    for (path, write) in logged {
        if !known.contains_key(path.as_bytes().as_bstr()) {
            let is_there = root.join(path).symlink_metadata().is_ok();
            if is_there || ignored.at_entry(path.as_bytes().as_bstr(), None)?.is_excluded() {
                continue;
            }
        }
        let latest = known.entry(path.as_str().into()).or_insert(i64::MAX);
        *latest = write.deleted_ms.map_or(*latest, |deleted| deleted.min(*latest));
    }

    let has_inner_changes = |path: &BString| {
        let found = uncommitted.files.binary_search_by(|(own, _)| own.cmp(path));
        found.is_ok_and(|at| uncommitted.files[at].1 != Side::Absent)
    };
    let mut writes = Vec::new();
    for (path, deleted_by) in &known {
        if interrupt.load(Ordering::Relaxed) {
            return Err(JobError::new("Reading the files' times took too long."));
        }
        let file = root.join(gix::path::from_bstr(path.as_bstr())?);
        let written_ms = match file.symlink_metadata() {
            // When a file inside another repository changed is not known, so it may be any time.
            Ok(metadata) if metadata.is_dir() && has_inner_changes(path) => i64::MAX,
            Ok(metadata) => modified_ms(&metadata).unwrap_or(i64::MAX),
            Err(_) => folder_ms(&file).unwrap_or(i64::MAX).min(*deleted_by),
        };
        let path = display_path(path.as_bstr());
        let logged_ms = logged.get(&path).and_then(|write| write.edited_ms);
        if logged_ms.map_or(written_ms, |logged| logged.max(written_ms)) > since.as_millisecond() {
            writes.push(FileWrite { path, written_ms, logged_ms });
        }
    }
    Ok(writes)
}

/// When a file of a worktree was last written, in Unix milliseconds. For a missing file, this is
/// when the nearest existing folder above it last changed.
pub(super) fn last_written_ms(root: &Path, path: &BStr) -> Option<i64> {
    let file = root.join(gix::path::from_bstr(path).ok()?);
    file.symlink_metadata().map_or_else(|_| folder_ms(&file), |metadata| modified_ms(&metadata))
}

/// The modification time of the nearest existing folder above `path`, which is when that folder
/// last gained or lost an entry.
fn folder_ms(path: &Path) -> Option<i64> {
    modified_ms(&path.ancestors().skip(1).find_map(|folder| folder.symlink_metadata().ok())?)
}

fn modified_ms(metadata: &std::fs::Metadata) -> Option<i64> {
    Some(Timestamp::try_from(metadata.modified().ok()?).ok()?.as_millisecond())
}
