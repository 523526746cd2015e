//! Finds what merging a branch would do, with as little of the merge as is needed.
//!
//! Most of a merge's time goes on finding what the base renamed. No rename affects a file that both
//! sides still have in its place, so the branch's edits to such files are merged first.

use gix::ObjectId;
use gix::merge::plumbing::tree::Options;
use gix::merge::tree::TreatAsUnresolved;
use gix::objs::Write;
use gix::objs::tree::Editor;

use crate::error::JobResult;
use crate::git::patch::{FileChange, Patch, Version};
use crate::git::trial::{Merged, ancestor_of, options, tree_of};

/// What merging a branch into a commit would do: change nothing, change files cleanly, or conflict.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Effect {
    ChangesNothing,
    Clean,
    Conflicts,
}

/// The effect of merging `tip` into `target`, given their merge bases.
pub(super) fn effect_of(
    repo: &gix::Repository,
    target: ObjectId,
    tip: ObjectId,
    fork_points: &[ObjectId],
) -> JobResult<Effect> {
    merge_until(repo, [target, tip], fork_points, |effect| effect == Effect::Conflicts)
}

pub(super) fn changes_nothing(
    repo: &gix::Repository,
    target: ObjectId,
    tip: ObjectId,
    fork_points: &[ObjectId],
) -> JobResult<bool> {
    let changes = |effect| effect != Effect::ChangesNothing;
    Ok(!changes(merge_until(repo, [target, tip], fork_points, changes)?))
}

/// Whether merging `tip` into `target` is clean, and gives just the files of `result`.
pub(super) fn gives(
    repo: &gix::Repository,
    [target, tip]: [ObjectId; 2],
    fork_points: &[ObjectId],
    result: ObjectId,
) -> JobResult<bool> {
    let trees = [ancestor_of(repo, fork_points)?, tree_of(repo, target)?, tree_of(repo, tip)?];
    let options = Options { fail_on_conflict: Some(TreatAsUnresolved::git()), ..options(repo)? };
    let mut merged = Merged::with(repo, trees, "", options)?;
    Ok(!merged.has_conflicts() && merged.tree()? == tree_of(repo, result)?)
}

/// Finds the effect of merging `tip` into `target`. It first merges only the [`edits_in_place`],
/// and does the whole merge only if there are other changes and `is_enough` rejects the first
/// effect.
fn merge_until(
    repo: &gix::Repository,
    [target, tip]: [ObjectId; 2],
    fork_points: &[ObjectId],
    is_enough: impl Fn(Effect) -> bool,
) -> JobResult<Effect> {
    let [ancestor, ours, theirs] =
        [ancestor_of(repo, fork_points)?, tree_of(repo, target)?, tree_of(repo, tip)?];
    let whole = Options { fail_on_conflict: Some(TreatAsUnresolved::git()), ..options(repo)? };
    let changes = Patch::between_trees(repo, ancestor, theirs)?.0;
    let edits = edits_in_place(repo, &changes, ours)?;
    if !edits.is_empty() {
        // The three trees then differ only in those files, so no other folder is read.
        let before = with_versions(repo, ours, &edits, |edit| edit.before)?;
        let after = with_versions(repo, ours, &edits, |edit| edit.after)?;
        let first =
            merge(repo, [before, ours, after], Options { rewrites: None, ..whole.clone() })?;
        if edits.len() == changes.len() || is_enough(first) {
            return Ok(first);
        }
    }
    merge(repo, [ancestor, ours, theirs], whole)
}

/// Selects the `changes` whose path is a regular file before the change, after the change, and in
/// the tree `ours`.
fn edits_in_place<'a>(
    repo: &gix::Repository,
    changes: &'a [FileChange],
    ours: ObjectId,
) -> JobResult<Vec<&'a FileChange>> {
    let (ours, mut edits) = (repo.find_tree(ours)?, Vec::new());
    let is_plain = |version: Version| version.is_some_and(|(mode, _)| mode.is_blob());
    for change in changes.iter().filter(|it| is_plain(it.before) && is_plain(it.after)) {
        let own = ours.lookup_entry(change.path.split(|byte| *byte == b'/'))?;
        if own.is_some_and(|entry| entry.mode().is_blob()) {
            edits.push(change);
        }
    }
    Ok(edits)
}

fn with_versions(
    repo: &gix::Repository,
    tree: ObjectId,
    edits: &[&FileChange],
    version: impl Fn(&FileChange) -> Version,
) -> JobResult<ObjectId> {
    let root = repo.find_tree(tree)?.decode()?.into();
    let mut editor = Editor::new(root, &repo.objects, repo.object_hash());
    for edit in edits {
        if let Some((mode, id)) = version(edit) {
            editor.upsert(edit.path.split(|byte| *byte == b'/'), mode.kind(), id)?;
        }
    }
    Ok(editor.write(|tree| repo.objects.write(tree))?)
}

fn merge(repo: &gix::Repository, trees: [ObjectId; 3], options: Options) -> JobResult<Effect> {
    let mut merged = Merged::with(repo, trees, "", options)?;
    if merged.has_conflicts() {
        return Ok(Effect::Conflicts);
    }
    Ok(if merged.tree()? == trees[1] { Effect::ChangesNothing } else { Effect::Clean })
}
