//! Finds a branch's relatives: the other tips that share an unmerged commit with it, such as the
//! rest of its stack or its remote copy. The branch may have landed as part of a relative.

use std::cmp::Reverse;
use std::collections::{BinaryHeap, HashMap, HashSet};

use gix::ObjectId;
use serde::{Deserialize, Serialize};

use crate::cache::CacheFile;
use crate::error::JobResult;
use crate::git::history::{History, Node, SKEW_SECONDS};
use crate::git::object_id;
use crate::model::CommitId;

const COMMITS_OF_A_TIP: usize = 200;
const MAX_RELATIVES: usize = 16;

/// The first eight bytes of a commit's id. A collision only costs one needless comparison.
type Short = u64;

/// Finds the other tips that share an unmerged commit with a given tip, and caches each tip's
/// unmerged commits in a file.
#[derive(Default)]
pub(super) struct Relatives {
    file: Option<CacheFile>,
    tips: Option<HashMap<CommitId, Tip>>,
    has_unsaved: bool,
    index: Option<Index>,
}

/// What is cached about one tip: its commit time and, once they have been listed, its unmerged
/// commits.
#[derive(Clone, Serialize, Deserialize)]
struct Tip {
    time: i64,
    own: Option<Own>,
}

/// The newest commits of a tip that the base lacked when they were listed.
#[derive(Clone, Serialize, Deserialize)]
struct Own {
    commits: Vec<Short>,
    oldest: i64,
}

/// An index from each unmerged commit to the tips that contain it. It is rebuilt when a ref moves.
struct Index {
    /// The tips that are not indexed yet, the newest last. A tip is indexed once a search goes back
    /// to its date.
    unindexed: Vec<(i64, CommitId)>,
    holders: foldhash::HashMap<Short, Vec<CommitId>>,
    base: BaseCommits,
}

impl Relatives {
    pub fn cached_in(file: CacheFile) -> Self {
        Self { file: Some(file), ..Self::default() }
    }

    /// Drops the index from commits to tips. Call this when a tip or the base has moved.
    pub fn drop_index(&mut self) {
        self.index = None;
    }

    /// Drops everything. The cache file is ignored too, and the next save replaces it.
    pub fn forget(&mut self) {
        *self = Self { file: self.file.take(), tips: Some(HashMap::new()), ..Self::default() };
    }

    /// The other tips that share an unmerged commit with `tip`. Those that contain `tip` itself
    /// come first. `all` lists every tip, and is called only to build the index.
    pub fn of<'a>(
        &mut self,
        tip: &CommitId,
        history: &mut History,
        bases: &[ObjectId],
        all: impl FnOnce() -> HashSet<&'a CommitId>,
    ) -> JobResult<Vec<CommitId>> {
        let mut index = match self.index.take() {
            Some(index) => index,
            None => self.begin(history, bases, &all())?,
        };
        let own = self.own(tip, history, &mut index.base)?;
        let since = own.oldest.saturating_sub(SKEW_SECONDS);
        while let Some((_, other)) = index.unindexed.pop_if(|(time, _)| *time >= since) {
            for commit in self.own(&other, history, &mut index.base)?.commits {
                index.holders.entry(commit).or_default().push(other.clone());
            }
        }
        let (mut listed, mut relatives) = (HashSet::from([tip]), Vec::new());
        let holders = own.commits.iter().filter_map(|commit| index.holders.get(commit)).flatten();
        relatives.extend(holders.filter(|other| listed.insert(other)).take(MAX_RELATIVES).cloned());
        self.index = Some(index);
        Ok(relatives)
    }

    pub fn save(&mut self) {
        if let Some((file, tips)) = self.file.as_ref().zip(self.tips.as_ref())
            && std::mem::take(&mut self.has_unsaved)
        {
            file.save(tips);
        }
    }

    fn known(&mut self) -> &mut HashMap<CommitId, Tip> {
        self.tips
            .get_or_insert_with(|| self.file.as_ref().and_then(CacheFile::load).unwrap_or_default())
    }

    fn begin(
        &mut self,
        history: &mut History,
        bases: &[ObjectId],
        all: &HashSet<&CommitId>,
    ) -> JobResult<Index> {
        let known = self.known();
        known.retain(|tip, _| all.contains(tip));
        let mut unindexed = Vec::new();
        for &tip in all {
            if !known.contains_key(tip) {
                history.check_interrupt()?;
                known.insert(
                    tip.clone(),
                    Tip { time: history.node(object_id(tip)?).time, own: None },
                );
            }
            unindexed.push((known[tip].time, tip.clone()));
        }
        unindexed.sort();
        let newest = bases.iter().map(|id| (i64::MAX, *id)).collect();
        let base = BaseCommits { reached: bases.iter().copied().collect(), newest };
        Ok(Index { unindexed, holders: Default::default(), base })
    }

    fn own(
        &mut self,
        tip: &CommitId,
        history: &mut History,
        base: &mut BaseCommits,
    ) -> JobResult<Own> {
        if let Some(own) = self.known().get(tip).and_then(|known| known.own.clone()) {
            return Ok(own);
        }
        let first = history.node(object_id(tip)?);
        let mut own = Own { commits: Vec::new(), oldest: first.time };
        let (mut waiting, mut reached) =
            (BinaryHeap::from([(first.time, Reverse(0), first.id)]), HashSet::new());
        while let Some((.., id)) = waiting.pop().filter(|_| own.commits.len() < COMMITS_OF_A_TIP) {
            let node = history.node(id);
            if base.holds(&node, history)? {
                continue;
            }
            own.commits
                .push(id.as_bytes().first_chunk().map_or(0, |bytes| Short::from_be_bytes(*bytes)));
            own.oldest = own.oldest.min(node.time);
            for &parent in node.parents() {
                if reached.insert(parent) {
                    waiting.push((history.node(parent).time, Reverse(reached.len()), parent));
                }
            }
        }
        self.known().insert(tip.clone(), Tip { time: first.time, own: Some(own.clone()) });
        self.has_unsaved = true;
        Ok(own)
    }
}

/// The commits of the base, which are read back in time only as far as is needed to tell whether
/// the base contains a given commit.
struct BaseCommits {
    reached: gix::hashtable::HashSet<ObjectId>,
    /// The commits whose parents have not been read yet, newest first.
    newest: BinaryHeap<(i64, ObjectId)>,
}

impl BaseCommits {
    fn holds(&mut self, commit: &Node, history: &mut History) -> JobResult<bool> {
        while !self.reached.contains(&commit.id)
            && let Some(&(time, id)) = self.newest.peek()
            && time >= commit.time
        {
            history.check_interrupt()?;
            self.newest.pop();
            for &parent in history.node(id).parents() {
                if self.reached.insert(parent) {
                    self.newest.push((history.node(parent).time, parent));
                }
            }
        }
        Ok(self.reached.contains(&commit.id))
    }
}
