//! Compares a task's changes with those that were reviewed.
//!
//! Committing and rebasing leave a file's digest alone. Landing takes the file off the list, as
//! discarding it does, so for such a file the new start is asked which of the two happened.

mod comparison;
mod later_work;

use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use super::changes::{summarize_commit, summarize_from};
use super::history::{History, summary};
use super::patch::Patch;
use super::stamps::Digest;
use super::{display_path, object_id, open};
use crate::error::Outcome;
use crate::model::{Baseline, ChangeSummary, CommitId, Drift, Location, RefName, Refs, Reviewed};
use comparison::{Comparison, short};
use later_work::LaterWork;

/// One review, and the work as it is now.
#[derive(Clone, PartialEq)]
pub(crate) struct ReviewCase {
    pub branch: Option<RefName>,
    pub reviewed_head: Option<CommitId>,
    /// Without it, what was reviewed is what `reviewed_head` holds.
    pub reviewed: Option<Reviewed>,
    pub present: Present,
    /// Commits count as changes even once they are part of the start, as on the base itself.
    pub counts_landed: bool,
}

#[derive(Clone, PartialEq)]
pub(crate) enum Present {
    Worktree(ChangeSummary),
    Tip(CommitId),
}

/// Also returns a digest of the files that differ.
pub(crate) fn read_since_review(
    location: &Location,
    refs: &Arc<Refs>,
    case: &ReviewCase,
    interrupt: &AtomicBool,
) -> Outcome<(Drift, u64)> {
    let nothing = (Drift { commits: 0, files: 0 }, 0);
    let summarize = |tip| summarize_commit(location, refs, case.branch.as_ref(), tip, interrupt);
    let stored = case.reviewed.as_ref().and_then(Reviewed::unpack);
    let now = match &case.present {
        Present::Worktree(summary) => summary.clone(),
        Present::Tip(tip)
            if case.reviewed_head.as_ref() == Some(tip)
                && stored.as_ref().is_none_or(|then| then.is_committed) =>
        {
            return Ok(nothing);
        }
        Present::Tip(tip) => summarize(tip)?,
    };
    let then = match (stored, &case.reviewed_head) {
        (Some(then), _) => then,
        (None, Some(head)) => Baseline::of(&summarize(head)?, true),
        (None, None) => Baseline::of(&ChangeSummary::default(), true),
    };
    if then.files == now.files && then.head == now.start.head {
        return Ok(nothing);
    }
    let repo = open::open_registered(location)?;
    let comparison = Comparison::new(&repo, &then, &now, interrupt);
    let mut differing = comparison.differing()?;
    if !differing.is_empty() && comparison.lists_landed_work(refs).unwrap_or(false) {
        differing.retain(|path, _| !comparison.has_same_content(path));
    }
    // Without the log or its commits, only what is still listed can be judged.
    if let Some(branch) = &case.branch
        && let Ok(Some(later)) = LaterWork::of(&comparison, branch)
        && let Ok(last) = summarize_from(location, later.start.clone(), interrupt)
    {
        differing.extend(later.landed_unreviewed(&comparison, &last).unwrap_or_default());
    }
    if case.counts_landed {
        differing.extend(comparison.committed_since().unwrap_or_default());
    }
    let mut digest = Digest::default();
    for (path, change) in &differing {
        digest.add(path.as_bytes());
        digest.add(&change.to_le_bytes());
    }
    // The reviewed commit may have been collected since, and the files tell enough.
    let commits = comparison.new_commits(case.counts_landed).unwrap_or(0);
    Ok((Drift { commits, files: differing.len() }, digest.finish()))
}

impl Comparison<'_> {
    /// The files that commits have brought to another state than the one reviewed.
    fn committed_since(&self) -> Outcome<Vec<(String, u64)>> {
        let Some(head) = &self.now.start.head else { return Ok(Vec::new()) };
        let reviewed = self.then.head.as_ref().map(object_id).transpose()?;
        let changes = Patch::between(self.repo, reviewed, object_id(head)?)?.0.into_iter();
        let changes = changes.map(|it| (display_path(it.path.as_ref()), short(it.after)));
        let is_new = |(path, new): &(String, u64)| {
            !self.now.files.contains_key(path)
                && self.then.files.get(path).is_none_or(|then| then.new != *new)
        };
        Ok(changes.filter(is_new).collect())
    }

    /// A rebase's copy of a reviewed commit keeps its author and subject, and is not new.
    fn new_commits(&self, counts_landed: bool) -> Outcome<usize> {
        let (Some(reviewed), Some(head)) = (&self.then.head, &self.now.start.head) else {
            return Ok(0);
        };
        let (reviewed, head) = (object_id(reviewed)?, object_id(head)?);
        let start = self.now.start.commit.as_ref().filter(|_| !counts_landed);
        let start = start.map(object_id).transpose()?;
        let mut history = History::new(self.repo, self.interrupt);
        let mut only_in = |tip, other| {
            let others: Vec<_> = start.into_iter().chain([other]).collect();
            let own = history.sides(tip, &others)?.left;
            let named = own.iter().map(|node| summary(self.repo, node.id));
            named.map(|it| it.map(|it| (it.author, it.subject))).collect::<Outcome<Vec<_>>>()
        };
        let (mut new, replaced) = (only_in(head, reviewed)?, only_in(reviewed, head)?);
        for commit in replaced {
            if let Some(copy) = new.iter().position(|it| *it == commit) {
                new.swap_remove(copy);
            }
        }
        Ok(new.len())
    }
}
