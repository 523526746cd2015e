//! A cache of footprints. A commit's footprint is the set of paths that it changed, as hashes. The
//! searches of the base for all branches share the cache.

use gix::ObjectId;
use gix::bstr::BStr;
use gix::hashtable::HashMap;
use gix::hashtable::hash_map::Entry;
use xxhash_rust::xxh3::xxh3_64;

use crate::error::JobResult;
use crate::git::history::Node;
use crate::git::patch::Patch;

/// The size in bytes above which the cache is emptied. Footprints are then read again as needed.
const MAX_BYTES: usize = 4 << 20;

/// A cache of the paths that each commit changed, which lets a search of the base skip most commits
/// without diffing them again.
#[derive(Default)]
pub(in crate::git) struct Footprints {
    by_commit: HashMap<ObjectId, Footprint>,
    path_bytes: usize,
}

/// The paths that one commit changed, as hashes. The full `paths` are computed only when `tops`
/// does not rule the commit out.
struct Footprint {
    /// A bit set of the top-level files and folders that the commit changed, by the hashes of their
    /// names. Computing it needs only the root trees, and it rules out most commits.
    tops: u128,
    paths: Option<Paths>,
}

/// The sorted hashes of some paths.
#[derive(PartialEq, Eq)]
struct Paths(Box<[u32]>);

/// A path in the hashed form in which it is looked up in a commit's footprint.
#[derive(Clone, Copy)]
pub(super) struct Path {
    top: u128,
    hash: u32,
}

/// All the paths of a patch, in the hashed form in which they are compared with a commit's
/// footprint.
pub(super) struct PathSet {
    tops: u128,
    paths: Paths,
}

impl Footprints {
    /// Whether the commit changes the path. A hash collision can give a wrong yes, but never a
    /// wrong no.
    pub(super) fn touches(
        &mut self,
        repo: &gix::Repository,
        commit: &Node,
        path: Path,
    ) -> JobResult<bool> {
        Ok(self.of(repo, commit)?.tops & path.top != 0
            && self.paths(repo, commit)?.0.binary_search(&path.hash).is_ok())
    }

    pub(super) fn touches_exactly(
        &mut self,
        repo: &gix::Repository,
        commit: &Node,
        set: &PathSet,
    ) -> JobResult<bool> {
        Ok(self.of(repo, commit)?.tops == set.tops && *self.paths(repo, commit)? == set.paths)
    }

    /// Reads the footprints of some commits into the cache before a search needs them. They are
    /// read newest first, because a pack stores a tree as its difference from a newer one. An error
    /// is ignored here, and occurs again if the search reaches that commit.
    pub(super) fn read_ahead(&mut self, repo: &gix::Repository, oldest_first: &[&Node]) {
        _ = oldest_first.iter().rev().try_for_each(|commit| self.of(repo, commit).map(drop));
    }

    fn of(&mut self, repo: &gix::Repository, commit: &Node) -> JobResult<&mut Footprint> {
        if self.by_commit.len() * size_of::<(ObjectId, Footprint)>() + self.path_bytes > MAX_BYTES {
            *self = Self::default();
        }
        Ok(match self.by_commit.entry(commit.id) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(new) => {
                new.insert(Footprint { tops: tops_of(repo, commit)?, paths: None })
            }
        })
    }

    fn paths(&mut self, repo: &gix::Repository, commit: &Node) -> JobResult<&Paths> {
        let paths = match self.of(repo, commit)?.paths.take() {
            Some(paths) => paths,
            None => {
                let paths = PathSet::of(&Patch::of(repo, commit)?).paths;
                self.path_bytes += size_of_val(&*paths.0);
                paths
            }
        };
        Ok(self.of(repo, commit)?.paths.insert(paths))
    }
}

impl Path {
    pub fn of(path: &[u8]) -> Self {
        let top = path.split(|byte| *byte == b'/').next().unwrap_or_default();
        Self { top: bit_of(top.into()), hash: xxh3_64(path) as u32 }
    }
}

impl PathSet {
    pub fn of(patch: &Patch) -> Self {
        let paths: Vec<_> = patch.0.iter().map(|change| Path::of(&change.path)).collect();
        let mut hashes: Box<[_]> = paths.iter().map(|path| path.hash).collect();
        hashes.sort_unstable();
        Self { tops: paths.iter().fold(0, |tops, path| tops | path.top), paths: Paths(hashes) }
    }
}

fn bit_of(name: &BStr) -> u128 {
    1 << (xxh3_64(name) % 128)
}

fn tops_of(repo: &gix::Repository, commit: &Node) -> JobResult<u128> {
    let tree = |id: &ObjectId| repo.find_commit(*id)?.tree();
    let before = commit.parents().first().map_or(Ok(repo.empty_tree()), tree)?;
    let after = tree(&commit.id)?;
    let (before, after) = (before.decode()?.entries, after.decode()?.entries);
    let (mut before, mut changed) = (before.into_iter().peekable(), 0);
    for entry in after {
        while let Some(gone) = before.next_if(|old| old.cmp(&entry).is_lt()) {
            changed |= bit_of(gone.filename);
        }
        if before.next_if_eq(&entry).is_none() {
            changed |= bit_of(entry.filename);
        }
    }
    Ok(before.fold(changed, |changed, gone| changed | bit_of(gone.filename)))
}
