//! Lists worktrees as `git worktree list` does, with the operation underway in each.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use crate::error::{JobError, JobResult};
use crate::git::open::{discover, git_dir_of};
use crate::git::ref_store::RefStore;
use crate::git::{commit_id, modified_at};
use crate::model::{Checkout, CommitId, Operation, RefName, Refs, RepoId, WorktreeId};
use crate::paths::with_parent;

/// Lists each worktree with its Git directory: the main one first, then the others by path.
pub(in crate::git) fn list(
    repo: &gix::Repository,
    store: &RefStore,
    id: RepoId,
) -> JobResult<Vec<(Checkout, PathBuf)>> {
    let mut found = Vec::new();
    if let Some(path) = repo.workdir() {
        let main = describe(store, WorktreeId { repo: id, admin_name: None }, path, repo.git_dir());
        found.push((main, repo.git_dir().to_owned()));
    }
    for linked in repo.worktrees()? {
        let id = WorktreeId { repo: id, admin_name: Some(linked.id()?.to_string().into()) };
        let git_dir = linked.git_dir();
        let mut checkout = match linked.base() {
            Ok(path) => describe(store, id, &path, git_dir),
            Err(error) => Checkout {
                missing: false,
                damage: Some(JobError::from(error).0),
                ..describe(store, id, git_dir, git_dir)
            },
        };
        checkout.lock = linked.lock_reason().map(|reason| reason.to_string());
        found.push((checkout, git_dir.to_owned()));
    }
    found.sort_by(|(a, _), (b, _)| (!a.id.is_main(), &a.path).cmp(&(!b.id.is_main(), &b.path)));
    let mut names = HashSet::new();
    for (checkout, _) in &mut found {
        if !names.insert(checkout.name.clone()) {
            checkout.name = with_parent(&checkout.name, &checkout.path);
        }
    }
    Ok(found)
}

fn describe(store: &RefStore, id: WorktreeId, path: &Path, git_dir: &Path) -> Checkout {
    let path = usual_spelling(path);
    let operation = operation(store, git_dir);
    // `core.worktree` can name a folder that has no `.git` to link it back.
    let needs_link = !id.is_main() || discover::configured_work_tree(git_dir).is_none();
    let proof = if needs_link { path.join(".git") } else { path.clone() };
    let mut checkout = Checkout {
        id,
        name: path.file_name().unwrap_or(path.as_os_str()).to_string_lossy().into_owned(),
        real_path: dunce::canonicalize(&path).unwrap_or_else(|_| path.clone()),
        missing: matches!(proof.try_exists(), Ok(false)),
        path,
        branch: None,
        head: None,
        detached: false,
        lock: None,
        operation: operation.as_ref().map(|(operation, _)| *operation),
        operation_started_at: operation.and_then(|(_, marker)| modified_at(&marker)),
        returns_to: None,
        merging: None,
        damage: None,
    };
    if checkout.operation == Some(Operation::Merge) {
        checkout.merging = merge_head(git_dir);
    }
    let head = store.head(git_dir);
    checkout.detached = head.branch.is_none() && head.commit.is_ok();
    checkout.branch = head.branch;
    match head.commit {
        Ok(commit) => checkout.head = commit.map(commit_id),
        Err(JobError(damage)) => checkout.damage = Some(damage),
    }
    if needs_link
        && !checkout.missing
        && let Err(JobError(damage)) = check_link(&checkout.path, git_dir)
    {
        checkout.damage = Some(damage);
    }
    if checkout.detached {
        checkout.returns_to = returns_to(store, git_dir);
    }
    checkout
}

/// Corrects the spelling of a worktree's branch to that in `refs`. On a file system that ignores
/// letter case, HEAD can spell it differently.
pub(super) fn match_letter_case(checkout: &mut Checkout, refs: &Refs) {
    for name in [&mut checkout.branch, &mut checkout.returns_to].into_iter().flatten() {
        let resolves = checkout.head.is_some();
        if resolves
            && refs.branch(name).is_none()
            && let Some(listed) = refs.branches.iter().find(|it| it.name.eq_ignoring_case(name))
        {
            *name = listed.name.clone();
        }
    }
}

/// Normalises a worktree's path. Git writes forward slashes on Windows, and `..` in a relative
/// link.
fn usual_spelling(path: &Path) -> PathBuf {
    let normal = gix::path::normalize(path.into(), Path::new(""));
    dunce::simplified(normal.as_deref().unwrap_or(path)).components().collect()
}

/// Checks that a worktree's `.git` leads back to its Git directory. A stale path could otherwise
/// give the status of whichever repository is there now.
fn check_link(path: &Path, git_dir: &Path) -> JobResult<()> {
    match git_dir_of(path) {
        Ok(target) if target == dunce::canonicalize(git_dir)? => Ok(()),
        Ok(_) => Err(JobError::new("This folder now belongs to another repository or worktree.")),
        Err(JobError(cause)) => Err(JobError(format!(
            "Its .git link cannot be followed ({cause}). After a move, `git worktree repair` mends it."
        ))),
    }
}

/// The operation that is under way in a worktree, and the file that marks it. Operations are tested
/// in the same order as by `git status`.
fn operation(store: &RefStore, git_dir: &Path) -> Option<(Operation, PathBuf)> {
    const FILES: [(&str, Operation); 4] = [
        ("rebase-apply/applying", Operation::Am),
        ("rebase-apply", Operation::Rebase),
        ("rebase-merge", Operation::Rebase),
        ("MERGE_HEAD", Operation::Merge),
    ];
    const REFS: [(&str, Operation); 2] =
        [("CHERRY_PICK_HEAD", Operation::CherryPick), ("REVERT_HEAD", Operation::Revert)];
    let marked = |name: &str, operation| {
        Some((operation, git_dir.join(name))).filter(|(_, file)| file.exists())
    };
    let by_ref = |(name, operation)| {
        // With reftable the ref is not a file, so the prepared commit message gives the operation's
        // start time.
        let by_message =
            || store.has_own(git_dir, name).then(|| (operation, git_dir.join("MERGE_MSG")));
        marked(name, operation).or_else(by_message)
    };
    let paused_sequence = || {
        let todo = std::fs::read(git_dir.join("sequencer/todo")).ok()?;
        let reverts = todo.starts_with(b"revert");
        marked("sequencer/todo", if reverts { Operation::Revert } else { Operation::CherryPick })
    };
    FILES
        .into_iter()
        .find_map(|(name, operation)| marked(name, operation))
        .or_else(|| REFS.into_iter().find_map(by_ref))
        .or_else(paused_sequence)
        .or_else(|| marked("BISECT_LOG", Operation::Bisect))
}

/// The commit that is being merged, or the first if there are several.
fn merge_head(git_dir: &Path) -> Option<CommitId> {
    let text = std::fs::read_to_string(git_dir.join("MERGE_HEAD")).ok()?;
    Some(commit_id(text.lines().next()?.parse::<gix::ObjectId>().ok()?))
}

fn returns_to(store: &RefStore, git_dir: &Path) -> Option<RefName> {
    let files = ["rebase-merge/head-name", "rebase-apply/head-name", "BISECT_START"];
    let text = files.iter().find_map(|file| std::fs::read_to_string(git_dir.join(file)).ok())?;
    let name = RefName::local(text.trim().trim_start_matches("refs/heads/"));
    store.resolve(name.full()).is_some().then_some(name)
}
