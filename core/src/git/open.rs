//! Finds repositories and opens them disarmed.

use std::collections::BTreeSet;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use gix::bstr::BString;
use gix::sec::{Permission, Trust};

use crate::Error;
use crate::error::{Failure, Outcome};
use crate::model::Location;

pub(super) struct Opened {
    pub repo: gix::Repository,
    /// The filters that git would have run.
    pub filters: BTreeSet<BString>,
}

/// Opens a worktree or Git directory so that no read can write, lock or start a program.
pub(super) fn open(path: &Path) -> Outcome<Opened> {
    let mut repo = gix::open_opts(path, options())?;
    if repo.git_dir_trust() != Trust::Full {
        return Err(Failure(format!(
            "It belongs to another user, so git does not trust it. \
             If you do, add {} to safe.directory in your global Git configuration.",
            repo.workdir().unwrap_or(repo.git_dir()).display()
        )));
    }
    let config = repo.config_snapshot();
    if config.string("extensions.refStorage").is_some_and(|format| format != "files") {
        return Err(Failure::new(
            "Its refs are stored as reftable, which repobs cannot read. \
             `git refs migrate --ref-format=files` converts them.",
        ));
    }
    // Without a value of its own, status may probe for symlinks by creating one.
    let symlinks = config.boolean("core.symlinks").unwrap_or(!cfg!(windows));

    let mut config = repo.config_snapshot_mut();
    let mut filters = BTreeSet::new();
    let mut drivers = Vec::new();
    for (section, id) in config.sections_and_ids() {
        let Some(name) = section.header().subsection_name() else { continue };
        let kind = section.header().name().to_ascii_lowercase();
        let names_program = |key| section.value(key).is_some_and(|program| !program.is_empty());
        if kind == b"filter" && (names_program("clean") || names_program("process")) {
            filters.insert(name.to_owned());
        }
        if matches!(&kind[..], b"filter" | b"diff" | b"merge") {
            drivers.push(id);
        }
    }
    for id in drivers {
        config.remove_section_by_id(id);
    }
    // `safecrlf` guards additions; gix would also fail a mere comparison on it.
    let overrides = [format!("core.symlinks={symlinks}"), "core.safecrlf=false".into()];
    config.append_config(overrides, gix::config::Source::Api)?;
    config.commit()?;
    Ok(Opened { repo: repo.with_object_memory(), filters })
}

/// System and user configuration count, as line endings and excludes come from there.
/// `GIT_*` variables do not: they describe whichever repository repobs was started from.
fn options() -> gix::open::Options {
    let mut permissions = gix::open::Permissions::all();
    permissions.env.git_prefix = Permission::Deny;
    permissions.env.objects = Permission::Deny;
    permissions.config.env = false;
    gix::open::Options::default().permissions(permissions)
}

/// The clone that holds `path`: a worktree, a folder in one, or a Git directory.
pub fn locate(path: &Path) -> Result<Location, Error> {
    find(path).map_err(|Failure(cause)| Error::Refused(format!("{}: {cause}", path.display())))
}

fn find(path: &Path) -> Outcome<Location> {
    let real = dunce::canonicalize(path).map_err(|error| match error.kind() {
        ErrorKind::NotFound => Failure::new("There is no such folder."),
        _ => error.into(),
    })?;
    if !real.is_dir() {
        return Err(Failure::new("This is a file. Choose the repository's folder."));
    }
    real.read_dir()?;
    let root = real
        .ancestors()
        .find(|folder| folder.join(".git").exists() || gix::discover::is_git(folder).is_ok())
        .ok_or(Failure::new("Neither this folder nor any above it is a Git repository."))?;
    let repo = open(root)?.repo;
    let common_dir = dunce::canonicalize(repo.common_dir())?;
    let is_linked = dunce::canonicalize(repo.git_dir())? != common_dir;
    let main = if is_linked { open(&common_dir)?.repo } else { repo };
    let path = main.workdir().and_then(|path| dunce::canonicalize(path).ok());
    Ok(Location { path: path.unwrap_or_else(|| common_dir.clone()), common_dir })
}

/// The Git directory that a checkout's `.git` is or names.
pub(super) fn git_dir_of(checkout: &Path) -> Outcome<PathBuf> {
    let dot_git = checkout.join(".git");
    let target = match dot_git.is_file() {
        true => gix::discover::path::from_gitdir_file(&dot_git)?,
        false => dot_git,
    };
    Ok(dunce::canonicalize(target)?)
}

/// The main folder of the clone that a checkout belongs to, found without opening it.
pub(crate) fn repository_of_checkout(checkout: &Path) -> Option<PathBuf> {
    let git_dir = git_dir_of(checkout).ok()?;
    match gix::discover::path::from_plain_file(&git_dir.join("commondir")) {
        Some(common) => {
            let common = dunce::canonicalize(git_dir.join(common.ok()?)).ok()?;
            Some(gix::discover::path::without_dot_git_dir(common))
        }
        None => git_dir.join("HEAD").exists().then(|| checkout.to_owned()),
    }
}

/// Opens a registered clone through its main worktree, or failing that its Git directory.
pub(super) fn open_registered(location: &Location) -> Outcome<gix::Repository> {
    if !location.common_dir.try_exists()? {
        return Err(Failure::new("The repository is missing. If it was moved, locate it again."));
    }
    let leads_there = git_dir_of(&location.path).is_ok_and(|dir| dir == location.common_dir);
    Ok(open(if leads_there { &location.path } else { &location.common_dir })?.repo)
}
