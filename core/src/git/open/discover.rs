//! Finds the repository and the work tree that a folder belongs to, as Git would.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use gix::discover::is_git;
use gix::discover::path::{from_gitdir_file, from_plain_file, without_dot_git_dir};

use super::{git_dir_of, open};
use crate::Error;
use crate::error::{JobError, JobResult};
use crate::model::Location;

/// Finds the repository that contains `path`, which may be a worktree, a folder in one, or a Git
/// directory.
pub fn locate(path: &Path) -> Result<Location, Error> {
    find(path).map_err(|JobError(cause)| Error::Refused(format!("{}: {cause}", path.display())))
}

fn find(path: &Path) -> JobResult<Location> {
    let real = dunce::canonicalize(path).map_err(|error| match error.kind() {
        ErrorKind::NotFound => JobError::new("There is no such folder."),
        _ => error.into(),
    })?;
    if !real.is_dir() {
        return Err(JobError::new("This is a file. Choose the repository's folder."));
    }
    real.read_dir()?;
    let root = real
        .ancestors()
        .find(|folder| has_dot_git(folder) || is_git(folder).is_ok())
        .ok_or(JobError::new("Neither this folder nor any above it is a Git repository."))?;
    let repo = open(root)?.repo;
    let common_dir = dunce::canonicalize(repo.common_dir())?;
    let is_linked = dunce::canonicalize(repo.git_dir())? != common_dir;
    let main = if is_linked { open(&common_dir)?.repo } else { repo };
    let path = main.workdir().and_then(|path| dunce::canonicalize(path).ok());
    Ok(Location { path: path.unwrap_or_else(|| common_dir.clone()), common_dir })
}

/// The top of the work tree that Git would find from a canonical folder. It opens no repository.
pub(crate) fn checkout_holding(folder: &Path) -> Option<PathBuf> {
    let top = folder.ancestors().find(|folder| has_dot_git(folder))?;
    let configured = git_dir_of(top).ok().and_then(|git_dir| configured_work_tree(&git_dir));
    Some(configured.unwrap_or_else(|| top.to_owned()))
}

/// Whether a folder has a `.git` at which Git's search for a repository stops. Git skips one that
/// is not a repository, such as the empty one that a sandbox leaves behind, but stops at a link
/// whose repository is gone.
pub(in crate::git) fn has_dot_git(folder: &Path) -> bool {
    let dot_git = folder.join(".git");
    match dot_git.metadata() {
        Ok(found) if found.is_file() => from_gitdir_file(&dot_git).is_ok(),
        Ok(_) => is_git(&dot_git).is_ok(),
        Err(_) => false,
    }
}

/// The folder that `core.worktree` names. As in Git, included configuration files are not searched
/// for the setting, and a linked worktree takes it only from its own configuration.
pub(in crate::git) fn configured_work_tree(git_dir: &Path) -> Option<PathBuf> {
    let named_in = |name| {
        let text = std::fs::read(git_dir.join(name)).ok()?;
        // Parsing a configuration of a thousand branches costs more than this search.
        memchr::memmem::find(&text.to_ascii_lowercase(), b"worktree")?;
        let source = gix::config::file::Metadata::api();
        let config =
            gix::config::File::from_bytes_no_includes(&text, source, Default::default()).ok()?;
        let named = config.string("core.worktree")?;
        Some(git_dir.join(gix::path::from_bstr(gix::bstr::BStr::new(&*named)).ok()?))
    };
    let named = named_in("config.worktree").or_else(|| named_in("config"))?;
    Some(dunce::canonicalize(&named).unwrap_or(named))
}

/// The main folder of the clone that a checkout belongs to, found without opening it.
pub(crate) fn repository_of_checkout(checkout: &Path) -> Option<PathBuf> {
    let git_dir = git_dir_of(checkout).ok()?;
    match from_plain_file(&git_dir.join("commondir")) {
        Some(common) => {
            let common = dunce::canonicalize(git_dir.join(common.ok()?)).ok()?;
            Some(without_dot_git_dir(common))
        }
        None => git_dir.join("HEAD").exists().then(|| checkout.to_owned()),
    }
}

#[cfg(test)]
mod tests {
    use repobs_fixtures::{Repo, Sandbox, write};

    use super::*;

    #[test]
    fn the_work_tree_is_the_one_that_git_names() {
        let sandbox = Sandbox::new();
        let repo = sandbox.repo("repo");
        std::fs::create_dir_all(repo.path.join("empty/.git")).unwrap();
        write(&repo.path.join("half/.git/HEAD"), "ref: refs/heads/main\n");
        let inner = Repo::init(repo.path.join("src/inner"), &[]);
        let linked = repo.worktree(".trees/linked");
        let redirected = sandbox.repo("redirected");
        redirected.git(&["config", "core.worktree", "../src"]);
        let beside = redirected.worktree("beside");
        let folders = ["src", "empty", "half"].map(|name| repo.path.join(name));
        for path in folders.into_iter().chain([
            inner.path,
            linked.path,
            redirected.path.join("src"),
            beside.path,
        ]) {
            let top = Repo { path: path.clone() }.git(&["rev-parse", "--show-toplevel"]);
            assert_eq!(checkout_holding(&path), Some(top.into()), "{path:?}");
        }
        write(&repo.path.join("blank/.git"), "");
        assert_eq!(checkout_holding(&repo.path.join("blank")), Some(repo.path));
    }
}
