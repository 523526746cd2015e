//! How much of a submodule's state counts as a change.

use gix::bstr::{BStr, ByteSlice};
use gix::index::State;
use gix::submodule::File;
use gix::submodule::config::Ignore;

use crate::git::ref_store::RefStore;

const MODULES_FILE: &str = ".gitmodules";

/// How much of a submodule's state Git is configured to ignore.
pub(super) fn ignore(repo: &gix::Repository, index: &State, path: &BStr) -> Ignore {
    let own = || {
        let modules = modules(repo, index)?;
        modules.ignore(modules.name_by_path(path).ok()??).ok()?
    };
    let general =
        || Ignore::try_from(repo.config_snapshot().string("diff.ignoreSubmodules")?.as_bstr()).ok();
    own().or_else(general).unwrap_or_default()
}

/// Reads `.gitmodules` from the worktree, or else the index, or else HEAD.
fn modules(repo: &gix::Repository, index: &State) -> Option<File> {
    if let Some(file) = repo.open_modules_file().ok()? {
        return Some(file);
    }
    let committed = || {
        let head = RefStore::of(repo).head(repo.git_dir()).commit.ok()??;
        Some(repo.find_commit(head).ok()?.tree().ok()?.find_entry(MODULES_FILE)?.object_id())
    };
    let id = index.entry_by_path(MODULES_FILE.into()).map(|entry| entry.id).or_else(committed)?;
    File::from_bytes(&repo.find_blob(id).ok()?.data, None, &repo.config_snapshot()).ok()
}
