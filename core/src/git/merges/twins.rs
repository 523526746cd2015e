//! Searches the base for commits that make the same changes as a branch: a squash or a rebase.

use std::collections::BTreeSet;

use gix::ObjectId;
use gix::bstr::BStr;
use gix::hashtable::HashMap;
use gix::hashtable::hash_map::Entry;

use super::fork::Fork;
use crate::error::Outcome;
use crate::git::history::Node;
use crate::git::patch::Patch;
use crate::git::stamps::Digest;

pub(super) const SEARCHED_COMMITS: usize = 500;
/// Most searches end within this many commits.
const READ_SINGLY: usize = 16;
const REMEMBERED_COMMITS: usize = 20_000;

/// The footprints of commits on the base, which every branch's search goes through.
#[derive(Default)]
pub(in crate::git) struct Footprints(HashMap<ObjectId, Footprint>);

struct Footprint {
    /// Of the names at the top of the tree. It costs one tree, and rules out most commits.
    top: u64,
    whole: Option<u64>,
}

impl Footprints {
    fn of(&mut self, repo: &gix::Repository, commit: &Node) -> Outcome<&mut Footprint> {
        if self.0.len() == REMEMBERED_COMMITS {
            self.0.clear();
        }
        Ok(match self.0.entry(commit.id) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(new) => new.insert(Footprint { top: top_of(repo, commit)?, whole: None }),
        })
    }

    /// A pack stores a tree as its difference from a newer one, so the newest are read first.
    /// A failure is left for the search to meet, if it gets that far.
    fn read_ahead(&mut self, repo: &gix::Repository, oldest_first: &[&Node]) {
        _ = oldest_first.iter().rev().try_for_each(|commit| self.of(repo, commit).map(drop));
    }

    fn matches(
        &mut self,
        repo: &gix::Repository,
        commit: &Node,
        wanted: &Footprint,
    ) -> Outcome<bool> {
        let known = self.of(repo, commit)?;
        if known.top == wanted.top && known.whole.is_none() {
            known.whole = Some(Patch::of(repo, commit)?.footprint());
        }
        Ok(known.top == wanted.top && known.whole == wanted.whole)
    }
}

impl Footprint {
    fn of(patch: &Patch) -> Self {
        let tops =
            patch.0.iter().filter_map(|change| change.path.split(|byte| *byte == b'/').next());
        Self { top: digest(tops.map(BStr::new).collect()), whole: Some(patch.footprint()) }
    }
}

fn top_of(repo: &gix::Repository, commit: &Node) -> Outcome<u64> {
    let tree = |id: &ObjectId| repo.find_commit(*id)?.tree();
    let before = commit.parents().first().map_or(Ok(repo.empty_tree()), tree)?;
    let after = tree(&commit.id)?;
    let (before, after) = (before.decode()?.entries, after.decode()?.entries);
    let (mut before, mut changed) = (before.into_iter().peekable(), BTreeSet::new());
    for entry in after {
        while let Some(gone) = before.next_if(|old| old.cmp(&entry).is_lt()) {
            changed.insert(gone.filename);
        }
        if before.next_if_eq(&entry).is_none() {
            changed.insert(entry.filename);
        }
    }
    changed.extend(before.map(|gone| gone.filename));
    Ok(digest(changed))
}

fn digest(names: BTreeSet<&BStr>) -> u64 {
    let mut digest = Digest::default();
    for name in names {
        digest.add(name);
    }
    digest.finish()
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
        let footprint = Footprint::of(patch);
        for (index, candidate) in self.candidates.iter().enumerate() {
            if index >= READ_SINGLY && index.is_power_of_two() {
                let end = self.candidates.len().min(2 * index);
                self.footprints.read_ahead(self.repo, &self.candidates[index..end]);
            }
            if self.footprints.matches(self.repo, candidate, &footprint)?
                && patch.is_same_change(&Patch::of(self.repo, candidate)?, self.repo)?
            {
                return Ok(Some(index));
            }
        }
        Ok(None)
    }
}
