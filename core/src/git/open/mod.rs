//! The one place where repositories are opened. It configures gix so that no read writes, takes a
//! lock or starts a program.

mod config;
pub(super) mod discover;
pub(super) mod format;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use gix::bstr::BString;
use gix::discover::path::from_gitdir_file;
use gix::odb::pack::cache::lru::StaticLinkedList;
use gix::sec::Trust;

use super::ref_store;
use crate::error::{JobError, JobResult};
use crate::model::{Checkout, Location};
use config::options;

const DELTA_BASES: usize = 64;

/// An open repository, with the names of the programs that were removed from its configuration.
#[derive(Clone)]
pub(super) struct Opened {
    pub repo: gix::Repository,
    /// The names of the filters whose programs Git would run.
    pub filters: BTreeSet<BString>,
    /// The names of the merge drivers whose programs Git would run.
    pub merge_drivers: BTreeSet<BString>,
}

/// Opens a worktree or Git directory so that no read can write, lock or start a program.
pub(super) fn open(path: &Path) -> JobResult<Opened> {
    let repo = gix::open_opts(path, options())?;
    if repo.git_dir_trust() != Trust::Full {
        return Err(JobError(format!(
            "It belongs to another user, so git does not trust it. \
             If you do, add {} to safe.directory in your global Git configuration.",
            repo.workdir().unwrap_or(repo.git_dir()).display()
        )));
    }
    format::check(&repo)?;
    let reopen = |setting: String| gix::open_opts(path, options().config_overrides([setting]));
    let mut repo = ref_store::fix_up_reftable(repo, reopen)?;
    // If `core.symlinks` is unset, gix's status may test for symlink support by creating one.
    let symlinks = repo.config_snapshot().boolean("core.symlinks").unwrap_or(!cfg!(windows));

    let mut config = repo.config_snapshot_mut();
    let mut filters = BTreeSet::new();
    let mut merge_drivers = BTreeSet::new();
    let mut drivers = Vec::new();
    for (section, id) in config.sections_and_ids() {
        let Some(name) = section.header().subsection_name() else { continue };
        let kind = section.header().name().to_ascii_lowercase();
        let names_program = |key| section.value(key).is_some_and(|program| !program.is_empty());
        if kind == b"filter" && (names_program("clean") || names_program("process")) {
            filters.insert(name.to_owned());
        }
        if kind == b"merge" && names_program("driver") {
            merge_drivers.insert(name.to_owned());
        }
        if matches!(&kind[..], b"filter" | b"diff" | b"merge") {
            drivers.push(id);
        }
    }
    for id in drivers {
        config.remove_section_by_id(id);
    }
    // Git applies `safecrlf` only when adding a file, but gix would also fail a comparison on it.
    let mut overrides = vec![format!("core.symlinks={symlinks}"), "core.safecrlf=false".into()];
    let excludes =
        config::in_app_data("ignore").filter(|_| config.string("core.excludesFile").is_none());
    overrides.extend(excludes.map(|file| format!("core.excludesFile={}", file.display())));
    overrides.extend(config::respelled(&config));
    config.append_config(overrides, gix::config::Source::Api)?;
    config.commit()?;
    // gix sets up no cache of delta bases by itself, and would replay a whole chain for each
    // object.
    repo.objects.set_pack_cache(|| Box::<StaticLinkedList<DELTA_BASES>>::default());
    Ok(Opened { repo: repo.with_object_memory(), filters, merge_drivers })
}

/// Like [`open_main`], for callers that need only the repository.
pub(super) fn open_registered(location: &Location) -> JobResult<gix::Repository> {
    Ok(open_main(location)?.repo)
}

/// Opens a worktree. The main one may have no `.git` in it, if `core.worktree` names it.
pub(super) fn open_checkout(location: &Location, checkout: &Checkout) -> JobResult<Opened> {
    if checkout.id.is_main() { open_main(location) } else { open(&checkout.path) }
}

/// Opens a registered repository through its main worktree, or failing that through its Git
/// directory.
pub(super) fn open_main(location: &Location) -> JobResult<Opened> {
    if !location.common_dir.try_exists()? {
        return Err(JobError::new("The repository is missing. If it was moved, locate it again."));
    }
    let leads_there = git_dir_of(&location.path).is_ok_and(|dir| dir == location.common_dir);
    open(if leads_there { &location.path } else { &location.common_dir })
}

/// The Git directory that a checkout's `.git` is or names.
pub(super) fn git_dir_of(checkout: &Path) -> JobResult<PathBuf> {
    let dot_git = checkout.join(".git");
    let target = if dot_git.is_file() { from_gitdir_file(&dot_git)? } else { dot_git };
    Ok(dunce::canonicalize(target)?)
}
