//! Searches the base for the commit in which a change landed.
//!
//! A change has landed at a commit into which merging it would change nothing. A trial merge at
//! every commit would be slow, so the search watches one file that still lacks its part of the
//! change, and looks only at the commits that touch that file.

use std::ops::Range;

use foldhash::HashSet;
use gix::ObjectId;
use gix::bstr::{BString, ByteSlice};

use super::effect::{changes_nothing, gives};
use super::footprints::{Footprints, Path, PathSet};
use super::fork::Fork;
use super::presence;
use crate::error::JobResult;
use crate::git::history::{History, Node};
use crate::git::patch::{FileChange, Patch, Version, text, version_at};
use crate::git::renames;

/// How many of the base's commits after the fork are always searched. Later commits are skipped if
/// the base's tip lacks most of the change.
pub(super) const NEAR_COMMITS: usize = 64;
/// How many commits a search reads one at a time before it starts to read them in batches. Most
/// searches end early, and a batch would then be wasted.
const READ_SINGLY: usize = 16;
/// The most trial merges in one search. After that, only a commit with exactly the same change
/// counts as the landing.
const MAX_TRIALS: usize = 8;
const MARKER_LINES: usize = 4;

/// The commit of the base in which a change was found, and whether that commit holds only the
/// change.
#[derive(Clone, Copy)]
pub(super) enum Landed {
    /// This commit makes the whole change, and nothing else.
    As(ObjectId),
    /// The base contains the change from this commit on.
    Within(ObjectId),
}

/// A search of the base's commits since a branch's fork for the commit in which the branch's work
/// landed.
pub(super) struct Search<'a, 'r> {
    repo: &'r gix::Repository,
    history: &'a History<'r>,
    footprints: &'a mut Footprints,
    fork: &'a Fork,
    /// The commits of the base to search, oldest first, as a branch usually lands soon after it
    /// forks.
    candidates: Vec<&'a Node>,
}

impl<'a, 'r> Search<'a, 'r> {
    /// Prepares a search for a fork with one merge base. Only the base's commits that descend from
    /// the merge base are searched. Any other commit was made on different code than the branch,
    /// and even if its patch is equal, the branch may undo work that came after that commit.
    pub fn new(
        repo: &'r gix::Repository,
        history: &'a History<'r>,
        footprints: &'a mut Footprints,
        fork: &'a Fork,
    ) -> Self {
        let mut candidates = fork.descendants(&fork.theirs);
        candidates.reverse();
        Self { repo, history, footprints, fork, candidates }
    }

    /// Finds where the work up to `tip`, one of the branch's commits, landed. `patch` is the change
    /// from the fork to `tip`.
    pub fn landing_of(&mut self, tip: ObjectId, patch: &Patch) -> JobResult<Option<Landed>> {
        let mut searched = SearchedPatch::new(patch);
        let near = self.candidates.len().min(NEAR_COMMITS);
        if let Some(landed) = self.scan(0..near, tip, &mut searched)? {
            return Ok(Some(landed));
        }
        if self.reach(patch)? == near {
            return Ok(None);
        }
        self.scan(near..self.candidates.len(), tip, &mut searched)
    }

    /// If each of the branch's commits has a copy in the base that makes the same change, as after
    /// a rebase, returns the copy of the newest commit. A merge commit may hold changes of its own,
    /// so a branch with a merge commit never qualifies.
    pub fn copy_of_each(&mut self, whole: &Patch) -> JobResult<Option<ObjectId>> {
        let fork = self.fork;
        if fork.own.len() < 2 || fork.own.iter().any(Node::is_merge) {
            return Ok(None);
        }
        let (mut copies, reach) = (Vec::new(), self.reach(whole)? + fork.own.len());
        for commit in fork.own.iter().rev() {
            self.history.check_interrupt()?;
            let patch = Patch::of(self.repo, commit)?;
            if patch.0.is_empty() {
                continue;
            }
            let Some(landed_as) = self.copy_of(&patch, reach, &copies)? else { return Ok(None) };
            copies.push(landed_as);
        }
        Ok(copies.pop())
    }

    /// How many of the base's commits are worth searching for this change.
    fn reach(&self, patch: &Patch) -> JobResult<usize> {
        let all = self.candidates.len();
        let is_near_enough =
            all > NEAR_COMMITS && presence::lacks_most(self.repo, patch, self.fork.base_tip)?;
        Ok(if is_near_enough { NEAR_COMMITS } else { all })
    }

    fn copy_of(
        &mut self,
        patch: &Patch,
        reach: usize,
        taken: &[ObjectId],
    ) -> JobResult<Option<ObjectId>> {
        let (repo, mut searched) = (self.repo, SearchedPatch::new(patch));
        for commit in self.candidates.iter().take(reach).filter(|commit| !commit.is_merge()) {
            if self.footprints.touches_exactly(repo, commit, &searched.paths)?
                && !taken.contains(&commit.id)
                && searched.could_be_in(repo, commit)?
                && patch.is_same_change(&Patch::of(repo, commit)?, repo)?
            {
                return Ok(Some(commit.id));
            }
        }
        Ok(None)
    }

    fn scan(
        &mut self,
        range: Range<usize>,
        tip: ObjectId,
        searched: &mut SearchedPatch,
    ) -> JobResult<Option<Landed>> {
        let repo = self.repo;
        for index in range.clone() {
            if index >= READ_SINGLY && index.is_power_of_two() {
                self.footprints.read_ahead(repo, &self.candidates[index..range.end.min(2 * index)]);
            }
            let commit = self.candidates[index];
            if !self.footprints.touches(repo, commit, searched.watched())? {
                continue;
            }
            self.history.check_interrupt()?;
            let is_alike = !commit.is_merge()
                && self.footprints.touches_exactly(repo, commit, &searched.paths)?;
            match self.check_commit(commit, is_alike, tip, searched) {
                Ok(Some(landed)) => return Ok(Some(landed)),
                Err(failure) if is_alike => return Err(failure),
                // An unreadable version is passed over, since a partial clone lacks most of them.
                Ok(None) | Err(_) => {}
            }
        }
        Ok(None)
    }

    /// Checks whether the change landed in this commit. `is_alike` says that the commit changes
    /// exactly the same paths.
    fn check_commit(
        &self,
        commit: &Node,
        is_alike: bool,
        tip: ObjectId,
        searched: &mut SearchedPatch,
    ) -> JobResult<Option<Landed>> {
        let (repo, points) = (self.repo, &self.fork.points);
        if !searched.could_be_in(repo, commit)? {
            return Ok(None);
        }
        if is_alike && searched.patch.is_same_change(&Patch::of(repo, commit)?, repo)? {
            return Ok(Some(Landed::As(commit.id)));
        }
        if searched.trials == MAX_TRIALS {
            return Ok(None);
        }
        searched.trials += 1;
        if let [parent] = commit.parents()
            && gives(repo, [*parent, tip], points, commit.id)?
        {
            return Ok(Some(Landed::As(commit.id)));
        }
        Ok(changes_nothing(repo, commit.id, tip, points)?.then_some(Landed::Within(commit.id)))
    }
}

/// The change that is searched for, with quick tests that rule out a commit without a merge.
struct SearchedPatch<'p> {
    patch: &'p Patch,
    paths: PathSet,
    files: Vec<SearchedFile<'p>>,
    /// The index in `files` of a file that still lacked its part of the change at the last commit
    /// checked. The change cannot have landed in a commit that does not touch this file.
    watched: usize,
    trials: usize,
}

/// One file of the change that is searched for, with what is needed to test quickly whether a
/// commit has that file's part of the change.
struct SearchedFile<'p> {
    change: &'p FileChange,
    /// The file's name in the base, which may have renamed it.
    path: BString,
    hashed: Path,
    /// Whether the patch deletes any file. If so, a file that it adds may be the deleted file under
    /// a new name, and the base's edits may have changed its content.
    may_be_moved: bool,
    marker_lines: Option<MarkerLines>,
}

/// A few lines by which a version of a text file is quickly tested for a change: lines that the
/// change adds, or if it adds no new line, lines that it removes.
enum MarkerLines {
    Has(Vec<Vec<u8>>),
    Lacks(Vec<Vec<u8>>),
    NotText,
}

impl<'p> SearchedPatch<'p> {
    /// Prepares to search for `patch`, which must not be empty.
    fn new(patch: &'p Patch) -> Self {
        let may_be_moved = patch.0.iter().any(|change| change.after.is_none());
        let files = patch.0.iter().map(|change| SearchedFile {
            change,
            path: change.path.clone(),
            hashed: Path::of(&change.path),
            may_be_moved,
            marker_lines: None,
        });
        // Few commits touch a path that the branch adds.
        let watched = patch.0.iter().position(|change| change.before.is_none()).unwrap_or(0);
        Self { patch, paths: PathSet::of(patch), files: files.collect(), watched, trials: 0 }
    }

    fn watched(&self) -> Path {
        self.files[self.watched].hashed
    }

    /// Whether the commit may contain the change, judged by each file's version without a merge. If
    /// a file lacks its part of the change, that file becomes the `watched` one.
    fn could_be_in(&mut self, repo: &gix::Repository, commit: &Node) -> JobResult<bool> {
        let tree = repo.find_commit(commit.id)?.tree()?;
        if !self.files[self.watched].is_in_or_moved(repo, commit, &tree)? {
            return Ok(false);
        }
        for (index, file) in self.files.iter_mut().enumerate().filter(|(at, _)| *at != self.watched)
        {
            if file.is_in(repo, version_at(&tree, &file.path)?)? == Some(false) {
                self.watched = index;
                return Ok(false);
            }
        }
        Ok(true)
    }
}

impl SearchedFile<'_> {
    /// Whether the commit may contain this file's change. If the commit renames the file, the new
    /// name is used from then on.
    fn is_in_or_moved(
        &mut self,
        repo: &gix::Repository,
        commit: &Node,
        tree: &gix::Tree,
    ) -> JobResult<bool> {
        if let Some(answer) = self.is_in(repo, version_at(tree, &self.path)?)? {
            return Ok(answer);
        }
        let Some(&parent) = commit.parents().first() else { return Ok(false) };
        let mut moves = renames::between(repo, [parent, commit.id], &Patch::of(repo, commit)?)?;
        let Some(path) = moves.remove(&self.path) else { return Ok(false) };
        self.hashed = Path::of(&path);
        self.path = path;
        Ok(self.is_in(repo, version_at(tree, &self.path)?)? == Some(true))
    }

    /// Whether `version` of the file may contain the branch's change to the file. Returns None if
    /// the branch edited the file and `version` is absent, since the base may have renamed the
    /// file.
    fn is_in(&mut self, repo: &gix::Repository, version: Version) -> JobResult<Option<bool>> {
        let FileChange { before, after, .. } = *self.change;
        if version == after || version == before || after.is_none() {
            return Ok(Some(version == after));
        }
        if version.is_none() || before.is_none() {
            return Ok(version.map(|_| self.may_be_moved));
        }
        let marker_lines = match self.marker_lines.take() {
            Some(marker_lines) => marker_lines,
            None => MarkerLines::of(repo, self.change)?,
        };
        let Some(text) = text(repo, version)? else { return Ok(Some(false)) };
        let has = |line: &Vec<u8>| text.lines_with_terminator().any(|own| own == line);
        Ok(Some(match self.marker_lines.insert(marker_lines) {
            MarkerLines::Has(lines) => lines.iter().all(has),
            MarkerLines::Lacks(lines) => !lines.iter().any(has),
            MarkerLines::NotText => false,
        }))
    }
}

impl MarkerLines {
    fn of(repo: &gix::Repository, change: &FileChange) -> JobResult<Self> {
        let (Some(before), Some(after)) = (text(repo, change.before)?, text(repo, change.after)?)
        else {
            return Ok(Self::NotText);
        };
        let added = longest_only_in(&after, &before);
        Ok(if added.is_empty() {
            Self::Lacks(longest_only_in(&before, &after))
        } else {
            Self::Has(added)
        })
    }
}

fn longest_only_in(text: &[u8], other: &[u8]) -> Vec<Vec<u8>> {
    let other: HashSet<_> = other.lines_with_terminator().collect();
    let mut lines: Vec<_> =
        text.lines_with_terminator().filter(|line| !other.contains(line)).collect();
    lines.sort_by_key(|line| std::cmp::Reverse(line.len()));
    lines.into_iter().take(MARKER_LINES).map(<[u8]>::to_vec).collect()
}
