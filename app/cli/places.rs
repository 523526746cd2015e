//! Finds the repository, worktree or branch that a subcommand's arguments name.

use std::path::Path;

use repobs_core::{Error, RefName, Repository, Snapshot, TaskId, locate};

/// Finds a repository by the path that it was added under, which also works for a missing one, or
/// else by any of its folders.
pub fn repository<'a>(snapshot: &'a Snapshot, path: &Path) -> Result<&'a Repository, Error> {
    let mut repositories = snapshot.repositories.iter();
    let by_path = repositories.clone().find(|repo| repo.registration.location.is_at(path));
    let by_content = || {
        let location = locate(path).ok()?;
        repositories.find(|repo| repo.registration.location.is_same_clone(&location))
    };
    by_path.or_else(by_content).map(AsRef::as_ref).ok_or_else(|| {
        let fault = if path.is_file() { "a folder" } else { "in an observed repository" };
        Error::Refused(format!("{} is not {fault}", path.display()))
    })
}

/// Finds a repository by its path as [`repository`] does, but fails if its refs cannot be read.
pub fn readable_repository<'a>(
    snapshot: &'a Snapshot,
    path: &Path,
) -> Result<&'a Repository, Error> {
    let repo = repository(snapshot, path)?;
    match repo.refs.error() {
        Some(error) => Err(Error::Refused(format!("{}: {error}", repo.name))),
        None => Ok(repo),
    }
}

/// Finds the task of the named branch, or else that of the worktree which holds the path.
pub fn task<'a>(
    snapshot: &'a Snapshot,
    path: &Path,
    branch: Option<&str>,
) -> Result<(&'a Repository, TaskId), Error> {
    let repo = readable_repository(snapshot, path)?;
    if let Some(name) = branch {
        return Ok((repo, repo.task_of(branch_named(repo, name)?)));
    }
    let real = |path: &Path| dunce::canonicalize(path).unwrap_or_else(|_| path.to_owned());
    let folder = real(path);
    let tops = repo.worktrees.iter().map(|one| (real(&one.checkout.path), &one.checkout.id));
    let innermost = tops.filter(|(top, _)| folder.starts_with(top)).max();
    // A worktree that was moved by hand may lie inside another.
    let is_own = |top: &Path| {
        !folder.ancestors().take_while(|above| *above != top).any(|it| it.join(".git").is_file())
    };
    match innermost.filter(|(top, _)| is_own(top)) {
        Some((_, id)) => Ok((repo, TaskId::Worktree(id.clone()))),
        None => {
            let has_missing = repo.worktrees.iter().any(|one| one.checkout.missing);
            let hint =
                if has_missing { "; if it was moved, run `git worktree repair` there" } else { "" };
            Err(Error::Refused(format!("{} is not in a worktree{hint}", path.display())))
        }
    }
}

/// Finds a branch by its full or its short name.
pub fn branch_named<'a>(repo: &'a Repository, name: &str) -> Result<&'a RefName, Error> {
    let listed = repo.branches().iter().map(|branch| &branch.name);
    let unborn = repo.worktrees.iter().filter_map(|one| one.checkout.branch.as_ref());
    let found = listed.chain(unborn).find(|own| [own.full(), own.short()].contains(&name));
    found.ok_or_else(|| Error::Refused(format!("the repository has no branch {name:?}")))
}

/// Returns the two paths, relative to the worktree's folder `top`, that a typed file name can mean.
/// Outside Windows a backslash can be part of a name, so there only the second path takes it as a
/// separator. A path that leaves the worktree is not changed.
pub fn file_names(top: &Path, typed: &str) -> [String; 2] {
    let inside = Path::new(typed).strip_prefix(top).ok().and_then(Path::to_str).unwrap_or(typed);
    let plain = |is_separator: fn(char) -> bool| {
        let mut parts = Vec::new();
        for (index, part) in inside.split(is_separator).enumerate() {
            match (part, parts.last()) {
                (".", _) => {}
                ("", _) if index > 0 => {}
                ("..", Some(&above)) if !matches!(above, "" | "..") => _ = parts.pop(),
                _ => parts.push(part),
            }
        }
        parts.join("/")
    };
    [plain(std::path::is_separator), plain(|c| matches!(c, '/' | '\\'))]
}
