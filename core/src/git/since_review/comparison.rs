//! Decides for each reviewed file whether its change is the same as at the review, has landed in
//! the base, or differs.

use std::cell::OnceCell;
use std::collections::{BTreeMap, HashMap};
use std::sync::atomic::AtomicBool;

use gix::ObjectId;
use gix::bstr::{ByteSlice, ByteVec};
use gix::objs::tree::EntryKind;

use crate::error::{JobError, JobResult};
use crate::git::changes::summarize_from;
use crate::git::history::{History, summary};
use crate::git::merges::{Footprints, MergeChecker};
use crate::git::patch::{Patch, Version, hunks, lines, text};
use crate::git::{display_path, object_id, object_ids, renames};
use crate::model::{Baseline, ChangeSummary, CommitId, FileDigest, Location, Refs, Start};

/// The most commits that are searched for a reviewed version of a file, among those between the
/// task's start at the review and its start now.
const COMMITS_SEARCHED: usize = 500;

/// Compares a task's changes at a review (`then`) with its changes `now`.
pub(super) struct ReviewComparison<'a> {
    pub repo: &'a gix::Repository,
    pub then: &'a Baseline,
    pub now: &'a ChangeSummary,
    pub interrupt: &'a AtomicBool,
    /// For each reviewed file, its versions in the commits between the task's start at the review
    /// and its start now.
    interim: OnceCell<HashMap<String, Vec<Version>>>,
}

impl<'a> ReviewComparison<'a> {
    pub fn new(
        repo: &'a gix::Repository,
        then: &'a Baseline,
        now: &'a ChangeSummary,
        interrupt: &'a AtomicBool,
    ) -> Self {
        Self { repo, then, now, interrupt, interim: OnceCell::new() }
    }

    /// The paths whose change differs from the reviewed change, each with a hash of its present
    /// change. If an error prevents telling whether a file was only renamed or rebased, the file
    /// counts as differing.
    pub fn differing(&self) -> JobResult<BTreeMap<String, u64>> {
        let moves = self.moves_in_start().unwrap_or_default();
        let mut differing: BTreeMap<_, _> =
            self.now.files.iter().map(|(path, now)| (path.clone(), now.change)).collect();
        for (path, then) in self.then.files.iter() {
            let name = moves.get(path).unwrap_or(path);
            match self.now.files.get(name) {
                Some(now) if self.is_same(path, then, now) => _ = differing.remove(name),
                None if !self.has_landed(path, then)? => _ = differing.insert(path.clone(), 0),
                _ => {}
            }
        }
        Ok(differing)
    }

    /// Maps the old to the new path of each reviewed file that was renamed between the reviewed
    /// start and the present one.
    fn moves_in_start(&self) -> JobResult<HashMap<String, String>> {
        let (then, now) = (&self.then.files, &self.now.files);
        let has_arrival = now.iter().any(|(path, file)| file.old != 0 && !then.contains_key(path));
        let Some(starts) = self.starts()?.filter(|_| has_arrival) else {
            return Ok(HashMap::new());
        };
        let patch = Patch::between(self.repo, Some(starts[0]), starts[1])?;
        let moves = renames::between(self.repo, starts, &patch)?.into_iter();
        let moves =
            moves.map(|(old, new)| (display_path(old.as_ref()), display_path(new.as_ref())));
        Ok(moves.filter(|(old, new)| !now.contains_key(old) && now.contains_key(new)).collect())
    }

    fn is_same(&self, path: &str, then: &FileDigest, now: &FileDigest) -> bool {
        if then.old == now.old {
            return then == now;
        }
        let has_part_landed = || {
            let committed = self.version(&self.then.head, path);
            self.now.start.commit == self.now.start.head
                || committed.is_ok_and(|version| short_id(version) == now.old)
                || self.starts_within_review().unwrap_or(false)
        };
        then.change == now.change
            || (then.new == now.new && has_part_landed())
            || self.is_rebased(then, now).unwrap_or(false)
    }

    /// Whether the task's start has only advanced through commits that were part of the review.
    fn starts_within_review(&self) -> JobResult<bool> {
        let (Some([earlier, later]), Some(head)) = (self.starts()?, &self.then.head) else {
            return Ok(false);
        };
        let mut history = History::new(self.repo, self.interrupt);
        Ok(history.is_within(earlier, &[later])?
            && history.is_within(later, &[object_id(head)?])?)
    }

    /// Whether the file is what merging the reviewed change into the present start gives.
    fn is_rebased(&self, then: &FileDigest, now: &FileDigest) -> JobResult<bool> {
        let [old, new, start] =
            [then.old, then.new, now.old].map(|it| text(self.repo, self.blob(it)?));
        let (Some(old), Some(new), Some(start)) = (old?, new?, start?) else { return Ok(false) };
        let (mut merged, mut input) = (Vec::new(), Default::default());
        let resolution = gix::merge::blob::builtin_driver::text(
            &mut merged,
            &mut input,
            Default::default(),
            &start,
            &old,
            &new,
            Default::default(),
        );
        let id = gix::objs::compute_hash(self.repo.object_hash(), gix::objs::Kind::Blob, &merged)?;
        Ok(resolution == gix::merge::blob::Resolution::Complete
            && short_id(Some((EntryKind::Blob.into(), id))) == now.new)
    }

    /// Whether the task's start has moved back to before work that had landed, so that this work is
    /// listed again. That happens at the first commit after a squash merge.
    pub fn lists_landed_work(&self, refs: &Refs) -> JobResult<bool> {
        let Some([reviewed, present]) = self.starts()? else { return Ok(false) };
        let mut history = History::new(self.repo, self.interrupt);
        if !history.is_within(present, &[reviewed])? {
            return Ok(false);
        }
        let bases = object_ids(refs.bases.iter().map(|(_, tip)| tip))?;
        Ok(!history.is_within(reviewed, &bases)?
            && MergeChecker::new(self.repo, history, &mut Footprints::default())
                .has_landed(reviewed, &bases)?)
    }

    /// Whether a changed file has the same content as it had at the review.
    pub fn has_same_content(&self, path: &str) -> bool {
        let then = self.then.files.get(path).map(|then| then.new);
        let then = then.or_else(|| self.version(&self.then.start, path).ok().map(short_id));
        // If both sides have the same content, only the mode or name changed, which this cannot
        // judge.
        self.now.files.get(path).is_some_and(|now| Some(now.new) == then && now.old != now.new)
    }

    /// Whether a reviewed file that is no longer among the task's changes has landed in the base.
    /// The alternative is that its change was discarded.
    pub fn has_landed(&self, path: &str, then: &FileDigest) -> JobResult<bool> {
        let start = &self.now.start.commit;
        if *start == self.then.start {
            return Ok(false);
        }
        let present = self.version(start, path)?;
        // The digest of a huge or filtered file does not name its blob.
        let committed = self.then.is_committed.then(|| self.version(&self.then.head, path).ok());
        if short_id(present) == then.new || committed.flatten() == Some(present) {
            // Only a mode or a name had changed, which the content cannot show.
            return Ok(
                then.old != then.new || self.version(&self.then.start, path).ok() != Some(present)
            );
        }
        if short_id(present) == then.old {
            return Ok(false);
        }
        // Other commits have changed the file too, so look for the reviewed hunks in it.
        let holds = |version: &Version| {
            short_id(*version) == then.new || self.holds_change(*version, then).unwrap_or(false)
        };
        let interim = || self.interim.get_or_init(|| self.read_interim().unwrap_or_default());
        Ok(self.is_in_history(path, then).unwrap_or(false)
            || holds(&present)
            || interim().get(path).is_some_and(|versions| versions.iter().any(holds)))
    }

    fn read_interim(&self) -> JobResult<HashMap<String, Vec<Version>>> {
        let mut versions = HashMap::<_, Vec<_>>::new();
        let Some([earlier, later]) = self.starts()? else { return Ok(versions) };
        let mut history = History::new(self.repo, self.interrupt);
        for commit in history.sides(later, &[earlier])?.left.iter().rev().take(COMMITS_SEARCHED) {
            history.check_interrupt()?;
            for change in Patch::of(self.repo, commit)?.0 {
                let path = display_path(change.path.as_ref());
                if self.then.files.contains_key(&path) {
                    versions.entry(path).or_default().push(change.after);
                }
            }
        }
        Ok(versions)
    }

    fn is_in_history(&self, path: &str, then: &FileDigest) -> JobResult<bool> {
        let (Some(head), Some(start)) = (&self.then.head, &self.now.start.commit) else {
            return Ok(false);
        };
        let mut history = History::new(self.repo, self.interrupt);
        Ok(short_id(self.version(&self.then.head, path)?) == then.new
            && history.is_within(object_id(head)?, &[object_id(start)?])?)
    }

    /// Whether the diff from the reviewed old side to `present` contains every reviewed hunk.
    fn holds_change(&self, present: Version, then: &FileDigest) -> JobResult<bool> {
        let [old, new] = [then.old, then.new].map(|short_id| text(self.repo, self.blob(short_id)?));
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

    /// The task's start at the review and now, if both are commits and they differ.
    fn starts(&self) -> JobResult<Option<[ObjectId; 2]>> {
        Ok(match (&self.then.start, &self.now.start.commit) {
            (Some(then), Some(now)) if then != now => Some([object_id(then)?, object_id(now)?]),
            _ => None,
        })
    }

    fn version(&self, commit: &Option<CommitId>, path: &str) -> JobResult<Version> {
        let Some(commit) = commit else { return Ok(None) };
        let tree = self.repo.find_commit(object_id(commit)?)?.tree()?;
        let find = |path: &[u8]| tree.lookup_entry(path.split_str("/"));
        let entry = match find(path.as_bytes())? {
            None if path.contains('\\') => find(&Vec::unescape_bytes(path))?,
            entry => entry,
        };
        Ok(entry.map(|it| (it.mode(), it.object_id())).filter(|(mode, _)| !mode.is_tree()))
    }

    fn blob(&self, short_id: u64) -> JobResult<Version> {
        if short_id == 0 {
            return Ok(None);
        }
        let mut padded = ObjectId::null(self.repo.object_hash());
        padded.as_mut_slice()[..8].copy_from_slice(&short_id.to_be_bytes());
        match self.repo.objects.lookup_prefix(gix::hash::Prefix::new(&padded, 16)?, None)? {
            Some(Ok(id)) => Ok(Some((EntryKind::Blob.into(), id))),
            _ => Err(JobError::new("The reviewed file is not in the repository.")),
        }
    }
}

/// The first eight bytes of a file's blob id, or zero if it is absent, as stored in a
/// [`FileDigest`].
pub(super) fn short_id(version: Version) -> u64 {
    version.and_then(|(_, id)| id.as_bytes().first_chunk().copied()).map_or(0, u64::from_be_bytes)
}

impl ReviewComparison<'_> {
    /// Lists the files with committed lines that the working file lacks and that the review did not
    /// cover. Each path comes with a hash of the file's committed change.
    pub fn unreviewed_commits(&self, location: &Location) -> JobResult<Vec<(String, u64)>> {
        let is_among = |files: &BTreeMap<String, FileDigest>, path: &str, change: u64| {
            files.get(path).is_some_and(|then| then.change == change)
        };
        let mut unreviewed = self.now.committed_only.clone();
        unreviewed.retain(|(path, change)| !is_among(&self.then.files, path, *change));
        if !unreviewed.is_empty() && !self.then.is_committed {
            let (head, commit) = (self.then.head.clone(), self.then.start.clone());
            let start = Start { head, commit, ..Start::default() };
            let committed = summarize_from(location, start, self.interrupt)?.files;
            unreviewed.retain(|(path, change)| !is_among(&committed, path, *change));
        }
        Ok(unreviewed)
    }

    /// Lists the files that are not among the task's present changes, but that commits since the
    /// review have given other content than was reviewed. Each path comes with the [`short_id`] of
    /// that content.
    pub fn committed_since(&self) -> JobResult<Vec<(String, u64)>> {
        let Some(head) = &self.now.start.head else { return Ok(Vec::new()) };
        let reviewed = self.then.head.as_ref().map(object_id).transpose()?;
        let changes = Patch::between(self.repo, reviewed, object_id(head)?)?.0.into_iter();
        let changes = changes.map(|it| (display_path(it.path.as_ref()), short_id(it.after)));
        let is_new = |(path, new): &(String, u64)| {
            !self.now.files.contains_key(path)
                && self.then.files.get(path).is_none_or(|then| then.new != *new)
        };
        Ok(changes.filter(is_new).collect())
    }

    /// Counts the commits made since the review. A rebased copy of a reviewed commit has the same
    /// author and subject, and does not count.
    pub fn new_commits(&self, counts_landed: bool) -> JobResult<usize> {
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
            named.map(|it| it.map(|it| (it.author, it.subject))).collect::<JobResult<Vec<_>>>()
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
