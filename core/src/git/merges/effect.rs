//! What merging a branch would do, found with as little of the merge as will tell.
//!
//! Most of a merge's time goes on finding what the base renamed. No rename bears on a file that
//! both sides still have where it was, so the branch's edits to such files are merged first.

use gix::ObjectId;
use gix::merge::plumbing::tree::Options;
use gix::merge::tree::TreatAsUnresolved;
use gix::objs::Write;
use gix::objs::tree::Editor;

use crate::error::Outcome;
use crate::git::patch::Patch;
use crate::git::trial::{Merged, ancestor_of, options, tree_of};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Effect {
    ChangesNothing,
    Clean,
    Conflicts,
}

/// Of merging `tip` into `target`, given their merge bases.
pub(super) fn effect_of(
    repo: &gix::Repository,
    target: ObjectId,
    tip: ObjectId,
    fork_points: &[ObjectId],
) -> Outcome<Effect> {
    merge_until(repo, [target, tip], fork_points, |effect| effect == Effect::Conflicts)
}

pub(super) fn changes_nothing(
    repo: &gix::Repository,
    target: ObjectId,
    tip: ObjectId,
    fork_points: &[ObjectId],
) -> Outcome<bool> {
    let changes = |effect| effect != Effect::ChangesNothing;
    Ok(!changes(merge_until(repo, [target, tip], fork_points, changes)?))
}

/// Stops at the edits in place if their effect `is_enough`.
fn merge_until(
    repo: &gix::Repository,
    [target, tip]: [ObjectId; 2],
    fork_points: &[ObjectId],
    is_enough: impl Fn(Effect) -> bool,
) -> Outcome<Effect> {
    let [ancestor, ours, theirs] =
        [ancestor_of(repo, fork_points)?, tree_of(repo, target)?, tree_of(repo, tip)?];
    let whole = Options { fail_on_conflict: Some(TreatAsUnresolved::git()), ..options(repo)? };
    let edited = with_edits_in_place(repo, [ancestor, ours, theirs])?;
    if edited != ancestor {
        let first =
            merge(repo, [ancestor, ours, edited], Options { rewrites: None, ..whole.clone() })?;
        if edited == theirs || is_enough(first) {
            return Ok(first);
        }
    }
    merge(repo, [ancestor, ours, theirs], whole)
}

/// The ancestor's tree with their version of each file that is a plain one in all three.
fn with_edits_in_place(
    repo: &gix::Repository,
    [ancestor, ours, theirs]: [ObjectId; 3],
) -> Outcome<ObjectId> {
    let (ours, root) = (repo.find_tree(ours)?, repo.find_tree(ancestor)?.decode()?.into());
    let mut edited = Editor::new(root, &repo.objects, repo.object_hash());
    for change in Patch::between_trees(repo, ancestor, theirs)?.0 {
        let (Some((before, _)), Some((after, id))) = (change.before, change.after) else {
            continue;
        };
        let parts = || change.path.split(|byte| *byte == b'/');
        if before.is_blob()
            && after.is_blob()
            && ours.lookup_entry(parts())?.is_some_and(|entry| entry.mode().is_blob())
        {
            edited.upsert(parts(), after.kind(), id)?;
        }
    }
    Ok(edited.write(|tree| repo.objects.write(tree))?)
}

fn merge(repo: &gix::Repository, trees: [ObjectId; 3], options: Options) -> Outcome<Effect> {
    let mut merged = Merged::with(repo, trees, "", options)?;
    if merged.has_conflicts() {
        return Ok(Effect::Conflicts);
    }
    Ok(if merged.tree()? == trees[1] { Effect::ChangesNothing } else { Effect::Clean })
}
