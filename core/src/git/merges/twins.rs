//! Searches the base for commits that make the same changes as a branch: a squash or a rebase.

use gix::ObjectId;

use super::fork::Fork;
use crate::error::Outcome;
use crate::git::history::Node;
use crate::git::patch::Patch;

pub(super) const SEARCHED_COMMITS: usize = 500;
const REMEMBERED_COMMITS: usize = 20_000;

/// The footprints of commits on the base, which every branch's search goes through.
#[derive(Default)]
pub(in crate::git) struct Footprints(gix::hashtable::HashMap<ObjectId, u64>);

impl Footprints {
    fn of(&mut self, repo: &gix::Repository, commit: &Node) -> Outcome<u64> {
        if let Some(known) = self.0.get(&commit.id) {
            return Ok(*known);
        }
        if self.0.len() == REMEMBERED_COMMITS {
            self.0.clear();
        }
        let footprint = Patch::of(repo, commit)?.footprint();
        self.0.insert(commit.id, footprint);
        Ok(footprint)
    }
}

pub(super) struct Search<'a> {
    repo: &'a gix::Repository,
    footprints: &'a mut Footprints,
    /// The oldest first, as a branch usually lands soon after it forks.
    candidates: Vec<&'a Node>,
    pub is_cut_short: bool,
}

impl<'a> Search<'a> {
    /// A commit that does not descend from the fork made its change to other code, and what the
    /// branch does may undo what came after it.
    pub fn new(repo: &'a gix::Repository, footprints: &'a mut Footprints, fork: &'a Fork) -> Self {
        let mut candidates = fork.descendants(&fork.theirs);
        candidates.retain(|node| !node.is_merge());
        candidates.reverse();
        let is_cut_short = candidates.len() > SEARCHED_COMMITS;
        candidates.truncate(SEARCHED_COMMITS);
        Self { repo, footprints, candidates, is_cut_short }
    }

    pub fn twin_of(&mut self, patch: &Patch) -> Outcome<Option<ObjectId>> {
        Ok(self.position_of(patch)?.map(|index| self.candidates[index].id))
    }

    /// The twin of the newest commit, if each has its own. A merge commit may hold changes of its
    /// own, so a branch with one never qualifies.
    pub fn twin_of_each(&mut self, own: &[Node]) -> Outcome<Option<ObjectId>> {
        if own.len() > SEARCHED_COMMITS || own.iter().any(Node::is_merge) {
            return Ok(None);
        }
        let mut newest = None;
        for commit in own.iter().rev() {
            let patch = Patch::of(self.repo, commit)?;
            if patch.0.is_empty() {
                continue;
            }
            let Some(index) = self.position_of(&patch)? else { return Ok(None) };
            newest = Some(self.candidates.remove(index).id);
        }
        Ok(newest)
    }

    fn position_of(&mut self, patch: &Patch) -> Outcome<Option<usize>> {
        let footprint = patch.footprint();
        for (index, candidate) in self.candidates.iter().enumerate() {
            if self.footprints.of(self.repo, candidate)? == footprint
                && patch.is_same_change(&Patch::of(self.repo, candidate)?, self.repo)?
            {
                return Ok(Some(index));
            }
        }
        Ok(None)
    }
}
