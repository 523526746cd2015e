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

/// So many commits after the fork are always searched. Later ones are not, if the base plainly
/// lacks the change now.
pub(super) const NEAR_COMMITS: usize = 64;
/// Most searches end within this many commits.
const READ_SINGLY: usize = 16;
/// After so many trial merges in vain, only a commit with the very same change counts.
const MAX_TRIALS: usize = 8;
const TELLING_LINES: usize = 4;

#[derive(Clone, Copy)]
pub(super) enum Landed {
    /// This commit makes the whole change, and nothing else.
    As(ObjectId),
    /// From this commit on, the base holds it.
    Within(ObjectId),
}

pub(super) struct Search<'a, 'r> {
    repo: &'r gix::Repository,
    history: &'a History<'r>,
    footprints: &'a mut Footprints,
    fork: &'a Fork,
    /// The oldest first, as a branch usually lands soon after it forks.
    candidates: Vec<&'a Node>,
}

impl<'a, 'r> Search<'a, 'r> {
    /// For a fork with one merge base. A commit that does not descend from it made its change to
    /// other code, and what the branch does may undo what came after it.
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

    /// `patch` is the change from the fork to `tip`, which is one of the branch's commits.
    pub fn landing_of(&mut self, tip: ObjectId, patch: &Patch) -> JobResult<Option<Landed>> {
        let mut sought = Sought::new(patch);
        let near = self.candidates.len().min(NEAR_COMMITS);
        if let Some(landed) = self.scan(0..near, tip, &mut sought)? {
            return Ok(Some(landed));
        }
        if self.reach(patch)? == near {
            return Ok(None);
        }
        self.scan(near..self.candidates.len(), tip, &mut sought)
    }

    /// The twin of the newest commit, if each has its own: a commit with the same change. A merge
    /// commit may hold changes of its own, so a branch with one never qualifies.
    pub fn twin_of_each(&mut self, whole: &Patch) -> JobResult<Option<ObjectId>> {
        let fork = self.fork;
        if fork.own.len() < 2 || fork.own.iter().any(Node::is_merge) {
            return Ok(None);
        }
        let (mut twins, reach) = (Vec::new(), self.reach(whole)? + fork.own.len());
        for commit in fork.own.iter().rev() {
            self.history.check_interrupt()?;
            let patch = Patch::of(self.repo, commit)?;
            if patch.0.is_empty() {
                continue;
            }
            let Some(twin) = self.twin_of(&patch, reach, &twins)? else { return Ok(None) };
            twins.push(twin);
        }
        Ok(twins.pop())
    }

    /// How many commits are worth searching.
    fn reach(&self, patch: &Patch) -> JobResult<usize> {
        let all = self.candidates.len();
        let is_near_enough =
            all > NEAR_COMMITS && presence::lacks_most(self.repo, patch, self.fork.base_tip)?;
        Ok(if is_near_enough { NEAR_COMMITS } else { all })
    }

    fn twin_of(
        &mut self,
        patch: &Patch,
        reach: usize,
        taken: &[ObjectId],
    ) -> JobResult<Option<ObjectId>> {
        let (repo, mut sought) = (self.repo, Sought::new(patch));
        for commit in self.candidates.iter().take(reach).filter(|commit| !commit.is_merge()) {
            if self.footprints.touches_exactly(repo, commit, &sought.paths)?
                && !taken.contains(&commit.id)
                && sought.could_be_in(repo, commit)?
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
        sought: &mut Sought,
    ) -> JobResult<Option<Landed>> {
        let repo = self.repo;
        for index in range.clone() {
            if index >= READ_SINGLY && index.is_power_of_two() {
                self.footprints.read_ahead(repo, &self.candidates[index..range.end.min(2 * index)]);
            }
            let commit = self.candidates[index];
            if !self.footprints.touches(repo, commit, sought.watched())? {
                continue;
            }
            self.history.check_interrupt()?;
            let is_alike = !commit.is_merge()
                && self.footprints.touches_exactly(repo, commit, &sought.paths)?;
            match self.judge(commit, is_alike, tip, sought) {
                Ok(Some(landed)) => return Ok(Some(landed)),
                Err(failure) if is_alike => return Err(failure),
                // A partial clone has few of the versions that a file went through.
                Ok(None) | Err(_) => {}
            }
        }
        Ok(None)
    }

    /// `is_alike` if the commit changes just the paths that are sought.
    fn judge(
        &self,
        commit: &Node,
        is_alike: bool,
        tip: ObjectId,
        sought: &mut Sought,
    ) -> JobResult<Option<Landed>> {
        let (repo, points) = (self.repo, &self.fork.points);
        if !sought.could_be_in(repo, commit)? {
            return Ok(None);
        }
        if is_alike && sought.patch.is_same_change(&Patch::of(repo, commit)?, repo)? {
            return Ok(Some(Landed::As(commit.id)));
        }
        if sought.trials == MAX_TRIALS {
            return Ok(None);
        }
        sought.trials += 1;
        if let [parent] = commit.parents()
            && gives(repo, [*parent, tip], points, commit.id)?
        {
            return Ok(Some(Landed::As(commit.id)));
        }
        Ok(changes_nothing(repo, commit.id, tip, points)?.then_some(Landed::Within(commit.id)))
    }
}

/// A patch, with quick tests that rule out a commit without a merge.
struct Sought<'p> {
    patch: &'p Patch,
    paths: PathSet,
    files: Vec<SoughtFile<'p>>,
    /// The file that the last commit lacked. No commit that leaves it alone can be the landing.
    watched: usize,
    trials: usize,
}

struct SoughtFile<'p> {
    change: &'p FileChange,
    /// Its name in the base, which may rename it.
    path: BString,
    hashed: Path,
    /// The patch also deletes a file, so an added one may be that file with the base's edits.
    may_be_moved: bool,
    signs: Option<Signs>,
}

/// What a version of a text file shows once it has the change.
enum Signs {
    Has(Vec<Vec<u8>>),
    Lacks(Vec<Vec<u8>>),
    NotText,
}

impl<'p> Sought<'p> {
    /// For a patch that is not empty.
    fn new(patch: &'p Patch) -> Self {
        let may_be_moved = patch.0.iter().any(|change| change.after.is_none());
        let files = patch.0.iter().map(|change| SoughtFile {
            change,
            path: change.path.clone(),
            hashed: Path::of(&change.path),
            may_be_moved,
            signs: None,
        });
        // Few commits touch a path that the branch adds.
        let watched = patch.0.iter().position(|change| change.before.is_none()).unwrap_or(0);
        Self { patch, paths: PathSet::of(patch), files: files.collect(), watched, trials: 0 }
    }

    fn watched(&self) -> Path {
        self.files[self.watched].hashed
    }

    /// A no is certain enough, and leaves the file that it rests on watched.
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

impl SoughtFile<'_> {
    /// Follows the file if this commit renames it.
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
        (self.hashed, self.path) = (Path::of(&path), path);
        Ok(self.is_in(repo, version_at(tree, &self.path)?)? == Some(true))
    }

    /// None if an edited file is not under its name any more.
    fn is_in(&mut self, repo: &gix::Repository, version: Version) -> JobResult<Option<bool>> {
        let FileChange { before, after, .. } = *self.change;
        if version == after || version == before || after.is_none() {
            return Ok(Some(version == after));
        }
        if version.is_none() || before.is_none() {
            return Ok(version.map(|_| self.may_be_moved));
        }
        let signs = match self.signs.take() {
            Some(signs) => signs,
            None => Signs::of(repo, self.change)?,
        };
        let Some(text) = text(repo, version)? else { return Ok(Some(false)) };
        let has = |line: &Vec<u8>| text.lines_with_terminator().any(|own| own == line);
        Ok(Some(match self.signs.insert(signs) {
            Signs::Has(lines) => lines.iter().all(has),
            Signs::Lacks(lines) => !lines.iter().any(has),
            Signs::NotText => false,
        }))
    }
}

impl Signs {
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
    lines.into_iter().take(TELLING_LINES).map(<[u8]>::to_vec).collect()
}
