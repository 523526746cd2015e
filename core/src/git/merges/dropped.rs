//! Finds commits that were made on a branch and then reset away, which only its reflog still holds.

use gix::ObjectId;
use gix::hashtable::HashSet;

use crate::error::JobResult;
use crate::git::history::History;
use crate::git::ref_store::{LogEntry, RefStore};
use crate::git::reflog::Action;

/// What a branch's reflog says of the tips that it left behind.
pub(super) struct Dropped {
    /// The tips that a reset or a forced update replaced, the latest first.
    pub tips: Vec<ObjectId>,
    made: HashSet<ObjectId>,
    /// The tips that an amend or a rebase replaced. Their work lives on in other commits.
    rewritten: Vec<ObjectId>,
}

impl Dropped {
    pub fn of(repo: &gix::Repository, log: &[LogEntry]) -> Self {
        let made: HashSet<_> = log.iter().filter(|it| it.makes_commit()).map(|it| it.new).collect();
        let (mut tips, mut rewritten) = (Vec::new(), Vec::new());
        for entry in log.iter().rev().filter(|entry| !made.is_empty() && entry.old != entry.new) {
            let list = match entry.action() {
                Action::Amend | Action::Rebased(_) => &mut rewritten,
                Action::Reset(_)
                | Action::Recreate(_)
                | Action::Fetch
                | Action::Unnamed
                | Action::Other => &mut tips,
                _ => continue,
            };
            // Git prunes a commit once no entry has named it for some weeks.
            if !list.contains(&entry.old) && repo.has_object(entry.old) {
                list.push(entry.old);
            }
        }
        Self { tips, made, rewritten }
    }

    /// Whether `tip` holds a commit of the branch's own that none of the `keepers` does.
    pub fn holds_own_work(
        &self,
        history: &mut History,
        tip: ObjectId,
        keepers: &[ObjectId],
    ) -> JobResult<bool> {
        let unkept = history.sides(tip, &[keepers, &self.rewritten].concat())?.left;
        Ok(unkept.iter().any(|node| self.made.contains(&node.id)))
    }
}

/// The commits that branches, remote branches and tags point at.
pub(super) fn ref_tips(store: &RefStore) -> JobResult<Vec<ObjectId>> {
    let listed = store.list("refs/")?.into_iter().flatten();
    Ok(listed.filter_map(|(_, target)| store.commit_of(target)).collect())
}
