//! Detects the files that were renamed between two commits, using gix. Renames that involve working
//! files are detected by `changes::renames`.

use std::collections::HashMap;

use gix::ObjectId;
use gix::bstr::BString;
use gix::diff::tree_with_rewrites::Change;

use super::patch::Patch;
use crate::error::JobResult;

/// Maps each renamed file's old path to its new one. `patch` is the change between the two commits.
pub(super) fn between(
    repo: &gix::Repository,
    [from, to]: [ObjectId; 2],
    patch: &Patch,
) -> JobResult<HashMap<BString, BString>> {
    let mut renames = HashMap::new();
    let deletes = patch.0.iter().any(|change| change.after.is_none());
    let adds = patch.0.iter().any(|change| change.before.is_none());
    if !deletes || !adds {
        return Ok(renames);
    }
    let (before, after) = (repo.find_commit(from)?.tree()?, repo.find_commit(to)?.tree()?);
    let options = gix::diff::Options::default().with_rewrites(Some(Default::default()));
    for change in repo.diff_tree_to_tree(&before, &after, options)? {
        if let Change::Rewrite { source_location, location, entry_mode, .. } = change
            && !entry_mode.is_tree()
        {
            renames.insert(source_location, location);
        }
    }
    Ok(renames)
}
