//! Loads the index as `git status` sees it. For a sparse checkout, that differs from the stored
//! index.

use std::path::Path;

use gix::bstr::{BString, ByteVec};
use gix::index::State;
use gix::index::entry::{Flags, Mode};

use crate::error::{JobError, JobResult};

pub(super) fn load(repo: &gix::Repository, root: &Path) -> JobResult<State> {
    if !repo.index_path().try_exists()? {
        return Ok(State::new(repo.object_hash()));
    }
    let unreadable = |error| {
        JobError(format!("The index is damaged or cannot be read. {}", JobError::from(error).0))
    };
    let mut index: State = repo.open_index().map_err(unreadable)?.into();
    if index.entries().iter().any(|entry| entry.mode == Mode::DIR) {
        index = expand_directories(repo, &index)?;
    }
    if is_sparse_checkout(repo) {
        for (entry, path) in index.entries_mut_with_paths() {
            let is_present =
                || gix::path::from_bstr(path).is_ok_and(|path| root.join(path).exists());
            if entry.flags.contains(Flags::SKIP_WORKTREE) && is_present() {
                entry.flags.remove(Flags::SKIP_WORKTREE);
            }
        }
    }
    Ok(index)
}

/// Whether any file is marked `assume-unchanged` or `skip-worktree` by the user. The status would
/// not show edits to it, and removing the worktree would lose them.
pub(super) fn hides_files(repo: &gix::Repository, index: &State) -> bool {
    let mut hiding = Flags::ASSUME_VALID;
    hiding.set(Flags::SKIP_WORKTREE, !is_sparse_checkout(repo));
    index.entries().iter().any(|entry| entry.flags.intersects(hiding))
}

pub(super) fn has_submodule_files(index: &State, root: &Path) -> bool {
    let submodules = index.entries().iter().filter(|entry| entry.mode == Mode::COMMIT);
    let mut folders = submodules.filter_map(|entry| gix::path::from_bstr(entry.path(index)).ok());
    folders.any(|folder| root.join(folder).read_dir().is_ok_and(|mut files| files.next().is_some()))
}

fn is_sparse_checkout(repo: &gix::Repository) -> bool {
    repo.config_snapshot().boolean("core.sparseCheckout").unwrap_or(false)
}

fn expand_directories(repo: &gix::Repository, sparse: &State) -> JobResult<State> {
    let mut full = State::new(repo.object_hash());
    full.set_timestamp(sparse.timestamp());
    for entry in sparse.entries() {
        let path = entry.path(sparse);
        if entry.mode != Mode::DIR {
            full.dangerously_push_entry(entry.stat, entry.id, entry.flags, entry.mode, path);
            continue;
        }
        let inner = repo.index_from_tree(&entry.id)?;
        for file in inner.entries() {
            let mut joined = BString::from(path);
            joined.push_str(file.path(&inner));
            let flags = file.flags | Flags::SKIP_WORKTREE | Flags::EXTENDED;
            full.dangerously_push_entry(file.stat, file.id, flags, file.mode, joined.as_ref());
        }
    }
    full.sort_entries();
    Ok(full)
}
