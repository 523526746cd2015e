//! Tests whether a commit lacks parts of a change, where a part is a hunk or a file without hunks.
//! A part is lacking if the commit has those lines as they were before the change, whether they
//! were never changed or were changed back. A part that was applied and then edited is not lacking.

use std::ops::Range;

use gix::ObjectId;
use gix::bstr::ByteSlice;
use gix::diff::blob::Hunk;

use super::fork::Fork;
use crate::error::JobResult;
use crate::git::patch::{FileChange, Patch, Version, hunks, lines, text, version_at};

pub(super) fn lacks_any(
    repo: &gix::Repository,
    patch: &Patch,
    commit: ObjectId,
) -> JobResult<bool> {
    let versions = versions_in(repo, patch, commit)?;
    if versions.iter().any(|(change, version)| change.before == *version) {
        return Ok(true);
    }
    for (change, version) in versions {
        if lacking_parts(repo, change, version)?.contains(&true) {
            return Ok(true);
        }
    }
    Ok(false)
}

pub(super) fn lacks_all(
    repo: &gix::Repository,
    patch: &Patch,
    commit: ObjectId,
) -> JobResult<bool> {
    for (change, version) in versions_in(repo, patch, commit)? {
        if lacking_parts(repo, change, version)?.contains(&false) {
            return Ok(false);
        }
    }
    Ok(true)
}

/// Whether the commit lacks more than half of the change. Added files do not count, since one that
/// is absent may have landed and been moved.
pub(super) fn lacks_most(
    repo: &gix::Repository,
    patch: &Patch,
    commit: ObjectId,
) -> JobResult<bool> {
    let mut parts = Vec::new();
    for (change, version) in versions_in(repo, patch, commit)? {
        if change.before.is_some() {
            parts.extend(lacking_parts(repo, change, version)?);
        }
    }
    Ok(2 * parts.iter().filter(|is_lacking| **is_lacking).count() > parts.len())
}

/// Whether the base has reverted a part of the branch's landed change, and the branch has made that
/// part again. The part counts as made again if the branch has commits after `landed_at`, or if the
/// branch's own commits made the part, undid it and made it once more.
pub(super) fn is_applied_again(
    repo: &gix::Repository,
    fork: &Fork,
    whole: &Patch,
    landed_at: i64,
) -> JobResult<bool> {
    if fork.own.iter().any(|commit| !commit.is_merge() && commit.time > landed_at) {
        return lacks_any(repo, whole, fork.base_tip);
    }
    let commits = fork.descendants(&fork.own);
    if commits.len() < 3 {
        return Ok(false);
    }
    let trees = commits.iter().rev().map(|commit| repo.find_commit(commit.id)?.tree());
    let trees = trees.collect::<Result<Vec<_>, _>>()?;
    for (change, in_base) in versions_in(repo, whole, fork.base_tip)? {
        let versions = trees.iter().map(|tree| version_at(tree, &change.path));
        let mut versions = versions.collect::<JobResult<Vec<_>>>()?;
        versions.dedup();
        if versions.len() < 3 {
            continue;
        }
        let reverted = lacking_parts(repo, change, in_base)?;
        let mut was_made = vec![false; reverted.len()];
        for version in versions.into_iter().filter(|_| reverted.contains(&true)) {
            for (part, is_lacking) in lacking_parts(repo, change, version)?.into_iter().enumerate()
            {
                if is_lacking && was_made[part] && reverted[part] {
                    return Ok(true);
                }
                was_made[part] |= !is_lacking;
            }
        }
    }
    Ok(false)
}

fn versions_in<'p>(
    repo: &gix::Repository,
    patch: &'p Patch,
    commit: ObjectId,
) -> JobResult<Vec<(&'p FileChange, Version)>> {
    let tree = repo.find_commit(commit)?.tree()?;
    patch.0.iter().map(|change| Ok((change, version_at(&tree, &change.path)?))).collect()
}

/// For each hunk of `change`, whether `version` of the file lacks that hunk. A change without hunks
/// gives a single answer.
fn lacking_parts(
    repo: &gix::Repository,
    change: &FileChange,
    version: Version,
) -> JobResult<Vec<bool>> {
    let (Some((old_mode, old_id)), Some((_, new_id))) = (change.before, change.after) else {
        return Ok(vec![version.is_some() == change.before.is_some()]);
    };
    if old_id == new_id {
        return Ok(vec![version.is_some_and(|(mode, _)| mode == old_mode)]);
    }
    let (Some(before), Some(after)) = (text(repo, change.before)?, text(repo, change.after)?)
    else {
        return Ok(vec![version == change.before]);
    };
    let own = hunks(&before, &after);
    let Some(later) = text(repo, version)?.filter(|_| version.is_some()) else {
        return Ok(vec![false; own.len()]);
    };
    let (since, added) =
        (hunks(&before, &later), after.lines_with_terminator().collect::<Vec<_>>());
    let count =
        |text: &[u8], line: &[u8]| text.lines_with_terminator().filter(|own| *own == line).count();
    // Two diffs can place one insertion differently, so its longest line is counted too.
    let has_arrived = |hunk: &Hunk| {
        let longest =
            lines(&added, &hunk.after).and_then(|all| all.iter().max_by_key(|line| line.len()));
        hunk.before.is_empty()
            && longest.is_some_and(|line| count(&later, line) > count(&before, line))
    };
    Ok(own.iter().map(|hunk| keeps(&since, &hunk.before) && !has_arrived(hunk)).collect())
}

/// Whether `edits` leave the range `lines` of their old side unchanged. An empty range is a
/// position between two lines, and counts as unchanged if no edit there adds more lines than it
/// deletes.
pub(super) fn keeps(edits: &[Hunk], lines: &Range<u32>) -> bool {
    let near = &edits[edits.partition_point(|edit| edit.before.end < lines.start)..];
    near.iter().take_while(|edit| edit.before.start <= lines.end).all(|edit| {
        if lines.is_empty() {
            edit.after.len() <= edit.before.len()
        } else {
            edit.before.start.max(lines.start) >= edit.before.end.min(lines.end)
        }
    })
}
