//! Finds work that was committed after a review and has already landed, so that the task's changes
//! no longer show it.
//!
//! History cannot tell such commits from those of other tasks, but the task's reflog can.

use std::collections::{BTreeSet, HashSet};

use gix::ObjectId;

use super::comparison::ReviewComparison;
use crate::error::JobResult;
use crate::git::history::History;
use crate::git::patch::Patch;
use crate::git::ref_store::RefStore;
use crate::git::reflog::Action;
use crate::git::{commit_id, display_path, object_id};
use crate::model::{Baseline, ChangeSummary, Start, TaskRef};

/// The commits that a task made after its review, if they touched files that are no longer among
/// the task's changes.
pub(super) struct LaterWork {
    /// The range of commits that holds the later work: the last commit that was made on the branch,
    /// and the task's start at that time.
    pub start: Start,
    /// The paths that the later commits changed and that the task no longer lists.
    paths: BTreeSet<String>,
}

impl LaterWork {
    /// Reads from the reflog the commits that were made after the review. Returns None if every
    /// path that they changed is still among the task's changes, or if the reflog does not go back
    /// to the review.
    pub fn of(review: &ReviewComparison, task_ref: &TaskRef) -> JobResult<Option<Self>> {
        let ReviewComparison { repo, then, now, .. } = *review;
        let Some(reviewed) = then.head.as_ref().filter(|_| then.start != now.start.commit) else {
            return Ok(None);
        };
        let (reviewed, log) = (object_id(reviewed)?, RefStore::of(repo).log_of(task_ref)?);
        let Some(at) = log.iter().rposition(|entry| entry.new == reviewed) else { return Ok(None) };
        let mut history = History::new(repo, review.interrupt);
        let (mut made, mut paths, mut last) = (HashSet::new(), BTreeSet::new(), reviewed);
        // Git prunes a commit some weeks after the last ref left it.
        for entry in log[at + 1..].iter().filter(|it| it.makes_commit() && repo.has_object(it.new))
        {
            let commit = entry.new;
            history.check_interrupt()?;
            let node = history.node(commit);
            if let Action::Rebased(Some(onto)) = entry.action() {
                made.extend(history.sides(commit, &[onto])?.left.iter().map(|copy| copy.id));
            } else if !node.is_merge() && entry.action() != Action::RebaseStep {
                let changes = Patch::of(repo, &node)?.0;
                paths.extend(changes.iter().map(|change| display_path(change.path.as_ref())));
            }
            made.insert(commit);
            last = commit;
        }
        paths.retain(|path| !now.files.contains_key(path));
        if paths.is_empty() {
            return Ok(None);
        }
        let based_on = based_on(&mut history, last, &made);
        let is_reviewed =
            based_on.map(|based_on| history.is_within(based_on, &[reviewed])).transpose()?;
        let commit =
            if is_reviewed == Some(false) { based_on.map(commit_id) } else { then.start.clone() };
        Ok(Some(Self {
            start: Start { head: Some(commit_id(last)), commit, ..Start::default() },
            paths,
        }))
    }

    /// The files that landed with a change that was never reviewed, each with a hash of that
    /// change. `last` is the summary of the changes between the two commits of [`Self::start`].
    pub fn landed_unreviewed(
        &self,
        review: &ReviewComparison,
        last: &ChangeSummary,
    ) -> JobResult<Vec<(String, u64)>> {
        let ReviewComparison { repo, then, now, interrupt, .. } = *review;
        let committed = Baseline::of(last, true);
        let since = ReviewComparison::new(repo, &committed, now, interrupt);
        let mut landed = Vec::new();
        for (path, change) in ReviewComparison::new(repo, then, last, interrupt).differing()? {
            if let Some(file) = last.files.get(&path).filter(|_| self.paths.contains(&path))
                && since.has_landed(&path, file)?
            {
                landed.push((path, change));
            }
        }
        Ok(landed)
    }
}

/// Walks back from `commit` through the `made` commits, to the commit that they are based on or
/// that they last merged in.
fn based_on(
    history: &mut History,
    mut commit: ObjectId,
    made: &HashSet<ObjectId>,
) -> Option<ObjectId> {
    while made.contains(&commit) {
        match *history.node(commit).parents() {
            [] => return None,
            [parent] => commit = parent,
            [_, merged, ..] => return Some(merged),
        }
    }
    Some(commit)
}
