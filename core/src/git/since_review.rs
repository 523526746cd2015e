//! Compares a task's changes with those that were reviewed.
//!
//! Committing and rebasing leave a file's digest alone. Landing takes the file off the list, as
//! discarding it does, so for such a file the new start is asked which of the two happened.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use gix::ObjectId;
use gix::bstr::{ByteSlice, ByteVec};
use gix::objs::tree::EntryKind;

use super::changes::summarize_commit;
use super::history::{History, summary};
use super::patch::{Patch, Version, hunks, lines, text};
use super::stamps::Digest;
use super::{display_path, object_id, open};
use crate::error::{Failure, Outcome};
use crate::model::{
    Baseline, ChangeSummary, CommitId, Drift, FileDigest, Location, RefName, Refs, Reviewed,
};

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
    let comparison = Comparison { repo: &repo, then: &then, now: &now, interrupt };
    let mut differing = comparison.differing()?;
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

struct Comparison<'a> {
    repo: &'a gix::Repository,
    then: &'a Baseline,
    now: &'a ChangeSummary,
    interrupt: &'a AtomicBool,
}

impl Comparison<'_> {
    /// Each path with a hash of how it stands now.
    fn differing(&self) -> Outcome<BTreeMap<String, u64>> {
        let mut differing = BTreeMap::new();
        for (path, now) in self.now.files.iter() {
            if !self.then.files.get(path).is_some_and(|then| self.is_same(path, then, now)) {
                differing.insert(path.clone(), now.change);
            }
        }
        for (path, then) in self.then.files.iter() {
            if !self.now.files.contains_key(path) && !self.has_landed(path, then)? {
                differing.insert(path.clone(), 0);
            }
        }
        Ok(differing)
    }

    fn is_same(&self, path: &str, then: &FileDigest, now: &FileDigest) -> bool {
        if then.old == now.old {
            return then == now;
        }
        let has_part_landed = || {
            let committed = self.version(&self.then.head, path);
            self.now.start.commit == self.now.start.head
                || committed.is_ok_and(|version| short(version) == now.old)
        };
        then.change == now.change || (then.new == now.new && has_part_landed())
    }

    /// For a reviewed file that is no longer listed, and so is as the start has it.
    fn has_landed(&self, path: &str, then: &FileDigest) -> Outcome<bool> {
        let start = &self.now.start.commit;
        if *start == self.then.start {
            return Ok(false);
        }
        let present = self.version(start, path)?;
        if short(present) == then.new {
            // Only a mode or a name had changed, which the content cannot show.
            return Ok(
                then.old != then.new || self.version(&self.then.start, path).ok() != Some(present)
            );
        }
        if short(present) == then.old {
            return Ok(false);
        }
        // Others have changed the file as well. What was never committed cannot be found.
        Ok(self.is_in_history(path, then).unwrap_or(false)
            || self.holds_change(present, then).unwrap_or(false))
    }

    fn is_in_history(&self, path: &str, then: &FileDigest) -> Outcome<bool> {
        let (Some(head), Some(start)) = (&self.then.head, &self.now.start.commit) else {
            return Ok(false);
        };
        let mut history = History::new(self.repo, self.interrupt);
        Ok(short(self.version(&self.then.head, path)?) == then.new
            && history.is_within(object_id(head)?, &[object_id(start)?])?)
    }

    /// Whether every reviewed hunk is among those that lead from the same old file to `present`.
    fn holds_change(&self, present: Version, then: &FileDigest) -> Outcome<bool> {
        let [old, new] = [then.old, then.new].map(|short| text(self.repo, self.blob(short)?));
        let (Some(old), Some(new), Some(present)) = (old?, new?, text(self.repo, present)?) else {
            return Ok(false);
        };
        let (reviewed, found) = (hunks(&old, &new), hunks(&old, &present));
        let [new, present] =
            [&new, &present].map(|text| text.lines_with_terminator().collect::<Vec<_>>());
        Ok(reviewed.iter().all(|own| {
            let same_place = found.binary_search_by_key(&own.before.start, |it| it.before.start);
            same_place.is_ok_and(|index| {
                found[index].before == own.before
                    && lines(&present, &found[index].after) == lines(&new, &own.after)
            })
        }))
    }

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

    fn version(&self, commit: &Option<CommitId>, path: &str) -> Outcome<Version> {
        let Some(commit) = commit else { return Ok(None) };
        let tree = self.repo.find_commit(object_id(commit)?)?.tree()?;
        let find = |path: &[u8]| tree.lookup_entry(path.split_str("/"));
        let entry = match find(path.as_bytes())? {
            None if path.contains('\\') => find(&Vec::unescape_bytes(path))?,
            entry => entry,
        };
        Ok(entry.map(|it| (it.mode(), it.object_id())).filter(|(mode, _)| !mode.is_tree()))
    }

    fn blob(&self, short: u64) -> Outcome<Version> {
        if short == 0 {
            return Ok(None);
        }
        let mut padded = ObjectId::null(self.repo.object_hash());
        padded.as_mut_slice()[..8].copy_from_slice(&short.to_be_bytes());
        match self.repo.objects.lookup_prefix(gix::hash::Prefix::new(&padded, 16)?, None)? {
            Some(Ok(id)) => Ok(Some((EntryKind::Blob.into(), id))),
            _ => Err(Failure::new("The reviewed file is not in the repository.")),
        }
    }
}

/// As a [`FileDigest`] has it.
fn short(version: Version) -> u64 {
    version.and_then(|(_, id)| id.as_bytes().first_chunk().copied()).map_or(0, u64::from_be_bytes)
}
