//! Lists the files that differ between two commits, and tells whether two such patches make the
//! same change.

use std::ops::Range;

use gix::ObjectId;
use gix::bstr::{BString, ByteSlice};
use gix::diff::blob::Hunk;
use gix::diff::tree::recorder::Change;
use gix::objs::TreeRefIter;
use gix::objs::tree::EntryMode;

use super::history::Node;
use super::line_diff;

use crate::error::JobResult;

/// The largest file whose lines are compared. A larger one is compared by id alone, like a binary
/// file.
const TEXT_BYTES: u64 = 8 << 20;

/// A file's mode and blob in one commit, or None if the commit lacks the file.
pub(super) type Version = Option<(EntryMode, ObjectId)>;

/// One file that differs between two trees, with its version in each.
pub(super) struct FileChange {
    pub path: BString,
    pub before: Version,
    pub after: Version,
}

/// The files that differ between two trees, sorted by path.
pub(super) struct Patch(pub Vec<FileChange>);

impl Patch {
    pub fn between(
        repo: &gix::Repository,
        from: Option<ObjectId>,
        to: ObjectId,
    ) -> JobResult<Self> {
        let tree = |commit| JobResult::Ok(repo.find_commit(commit)?.tree_id()?.detach());
        let nothing = ObjectId::empty_tree(repo.object_hash());
        Self::between_trees(repo, from.map_or(Ok(nothing), tree)?, tree(to)?)
    }

    pub fn between_trees(repo: &gix::Repository, from: ObjectId, to: ObjectId) -> JobResult<Self> {
        let (before, after) = (repo.find_tree(from)?, repo.find_tree(to)?);
        let entries = |data| TreeRefIter::from_bytes(data, repo.object_hash());
        let mut recorder = gix::diff::tree::Recorder::default();
        let state = gix::diff::tree::State::default();
        gix::diff::tree(
            entries(&before.data),
            entries(&after.data),
            state,
            &repo.objects,
            &mut recorder,
        )?;
        let file = |mode: EntryMode, id| (!mode.is_tree()).then_some((mode, id));
        let changes = recorder.records.into_iter().map(|change| match change {
            Change::Addition { path, entry_mode, oid, .. } => {
                FileChange { path, before: None, after: file(entry_mode, oid) }
            }
            Change::Deletion { path, entry_mode, oid, .. } => {
                FileChange { path, before: file(entry_mode, oid), after: None }
            }
            Change::Modification { path, previous_entry_mode, previous_oid, entry_mode, oid } => {
                FileChange {
                    path,
                    before: file(previous_entry_mode, previous_oid),
                    after: file(entry_mode, oid),
                }
            }
        });
        let mut changes: Vec<_> = changes.filter(|change| change.before != change.after).collect();
        changes.sort_by(|a, b| a.path.cmp(&b.path));
        Ok(Self(changes))
    }

    /// The changes that a commit makes to its first parent.
    pub fn of(repo: &gix::Repository, commit: &Node) -> JobResult<Self> {
        Self::between(repo, commit.parents().first().copied(), commit.id)
    }

    pub fn change_at(&self, path: &BString) -> Option<&FileChange> {
        Some(&self.0[self.0.binary_search_by(|change| change.path.cmp(path)).ok()?])
    }

    /// The numbers of inserted and of deleted lines. Binary, very large and heavily reordered files
    /// are left out.
    pub fn line_counts(&self, repo: &gix::Repository) -> JobResult<(usize, usize)> {
        let (mut insertions, mut deletions) = (0, 0);
        for change in &self.0 {
            let (Some(before), Some(after)) =
                (text(repo, change.before)?, text(repo, change.after)?)
            else {
                continue;
            };
            if let Some((inserted, deleted)) = line_diff::counts(&before, &after) {
                insertions += inserted;
                deletions += deleted;
            }
        }
        Ok((insertions, deletions))
    }

    pub fn is_same_change(&self, other: &Self, repo: &gix::Repository) -> JobResult<bool> {
        if self.0.len() != other.0.len() {
            return Ok(false);
        }
        for (ours, theirs) in self.0.iter().zip(&other.0) {
            if ours.path != theirs.path || !ours.is_same_change(theirs, repo)? {
                return Ok(false);
            }
        }
        Ok(true)
    }
}

impl FileChange {
    /// Whether both changes delete and add the same lines at the same place, whatever else differs
    /// around them.
    fn is_same_change(&self, other: &Self, repo: &gix::Repository) -> JobResult<bool> {
        if self.after == other.after {
            return Ok(true);
        }
        let modes = |change: &Self| {
            [change.before, change.after].map(|version| version.map(|(mode, _)| mode))
        };
        let versions = [self.before, self.after, other.before, other.after];
        let texts = versions
            .into_iter()
            .map(|version| text(repo, version))
            .collect::<JobResult<Vec<_>>>()?;
        let [Some(our_old), Some(our_new), Some(their_old), Some(their_new)] = &texts[..] else {
            return Ok(false);
        };
        let (ours, theirs) = (hunks(our_old, our_new), hunks(their_old, their_new));
        let drift = hunks(our_old, their_old);
        let [our_old, our_new, their_old, their_new] = [our_old, our_new, their_old, their_new]
            .map(|text| text.lines_with_terminator().collect::<Vec<_>>());
        let same_hunk = |(ours, theirs): (&Hunk, &Hunk)| {
            lines(&our_old, &ours.before) == lines(&their_old, &theirs.before)
                && lines(&our_new, &ours.after) == lines(&their_new, &theirs.after)
                && moved(ours.before.start, &drift).contains(&theirs.before.start)
        };
        Ok(modes(self) == modes(other)
            && ours.len() == theirs.len()
            && ours.iter().zip(&theirs).all(same_hunk))
    }
}

pub(super) fn version_at(tree: &gix::Tree, path: &[u8]) -> JobResult<Version> {
    let entry = tree.lookup_entry(path.split(|byte| *byte == b'/'))?;
    Ok(entry.filter(|entry| !entry.mode().is_tree()).map(|entry| (entry.mode(), entry.object_id())))
}

/// Where the position just before `line` ends up after `edits` are applied. The result is a range
/// of possible positions, because an edit may have replaced the lines around it.
fn moved(line: u32, edits: &[Hunk]) -> std::ops::RangeInclusive<u32> {
    match edits[..edits.partition_point(|edit| edit.before.start <= line)].last() {
        None => line..=line,
        Some(edit) if line <= edit.before.end => edit.after.start..=edit.after.end,
        Some(edit) => {
            let shifted = line - edit.before.end + edit.after.end;
            shifted..=shifted
        }
    }
}

pub(super) fn lines<'a>(text: &'a [&[u8]], range: &Range<u32>) -> Option<&'a [&'a [u8]]> {
    text.get(range.start as usize..range.end as usize)
}

/// The stretches of changed lines between two texts, without context. If too many lines were
/// reordered to compare them, the answer is one hunk that replaces everything.
pub(super) fn hunks(before: &[u8], after: &[u8]) -> Vec<Hunk> {
    line_diff::runs_or_replacement(before, after)
}

/// Reads a file's text. An absent file is empty, and a submodule or a binary or very large file
/// gives None.
pub(super) fn text(repo: &gix::Repository, version: Version) -> JobResult<Option<Vec<u8>>> {
    let Some((mode, id)) = version else { return Ok(Some(Vec::new())) };
    if mode.is_commit() || repo.find_header(id)?.size() > TEXT_BYTES {
        return Ok(None);
    }
    Ok(Some(repo.find_blob(id)?.take_data()).filter(|data| memchr::memchr(0, data).is_none()))
}
