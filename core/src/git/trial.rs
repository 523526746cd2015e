//! Merges in memory, as the repository was opened to keep new objects there.

use gix::ObjectId;
use gix::merge::tree::TreatAsUnresolved;

use crate::error::Outcome;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Trial {
    ChangesNothing,
    Clean,
    Conflicts,
}

/// What merging `tip` would do to `target`, given their merge bases.
pub(super) fn try_merge(
    repo: &gix::Repository,
    target: ObjectId,
    tip: ObjectId,
    fork_points: &[ObjectId],
) -> Outcome<Trial> {
    let tree = |commit| Outcome::Ok(repo.find_commit(commit)?.tree_id()?.detach());
    let (ours, theirs) = (tree(target)?, tree(tip)?);
    let ancestor = match fork_points {
        [only] => tree(*only)?,
        several => {
            let options = repo.tree_merge_options()?;
            repo.virtual_merge_base(several.iter().copied(), options)?.tree_id.detach()
        }
    };
    // gix would read the index for its attributes before it saw that one side decides.
    if theirs == ours || theirs == ancestor {
        return Ok(Trial::ChangesNothing);
    }
    if ours == ancestor {
        return Ok(Trial::Clean);
    }
    let how = TreatAsUnresolved::git();
    let options = repo.tree_merge_options()?.with_fail_on_conflict(Some(how));
    let mut merged = repo.merge_trees(ancestor, ours, theirs, Default::default(), options)?;
    if merged.has_unresolved_conflicts(how) {
        return Ok(Trial::Conflicts);
    }
    Ok(if merged.tree.write()? == ours { Trial::ChangesNothing } else { Trial::Clean })
}
