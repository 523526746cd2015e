//! The result of comparing a commit with the tip of a base, and the cache of such results. A
//! comparison holds no ref name, so it is valid for any branch at that commit.

use std::collections::{HashMap, HashSet};

use serde::{Deserialize, Serialize};

use crate::cache::CacheFile;
use crate::git::ObjectsStamp;
use crate::model::{ChangeSize, Commit, CommitId, Merge, MergeState, RefName};

/// The most commits that a branch can have and still be searched for reverts.
pub(super) const MAX_OWN_COMMITS: usize = 500;

/// The result of comparing a tip with the tip of one copy of the base: whether it is merged and
/// why, where it forked, and which commits it adds.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Comparison {
    pub evidence: MergeEvidence,
    pub fork_point: Option<CommitId>,
    /// For an unmerged tip, the latest of its commits whose work is all in the base.
    pub landed_part: Option<CommitId>,
    pub size: Option<ChangeSize>,
    /// The number of commits that only the base has.
    pub behind: Option<usize>,
    pub commits: Vec<Commit>,
}

/// Why a branch counts as merged, unmerged or unknown.
#[derive(Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(super) enum MergeEvidence {
    Contained,
    /// This commit of the base makes the branch's whole change.
    Squashed(CommitId),
    /// Each of the branch's commits has a copy in the base, as after a rebase. This is the copy of
    /// the newest commit.
    Replayed(CommitId),
    /// Merging the branch into this commit of the base changes nothing.
    Absorbed(CommitId),
    CancelsOut,
    /// The branch merged the base in, and has nothing left to add.
    CaughtUp,
    OnlyEmptyCommits,
    /// The branch undid work that had landed in this commit, and the base still has that work.
    RevertsLanded {
        landed_as: CommitId,
        conflicts: bool,
    },
    Clean,
    Conflicts,
    Unrelated,
    TooLong,
    Shallow,
    Partial,
    Unreadable(String),
    /// `info/grafts` rewrites the history, which can fake a merge or hide one.
    Grafted,
}

impl Comparison {
    pub fn bare(evidence: MergeEvidence) -> Self {
        Self {
            evidence,
            fork_point: None,
            landed_part: None,
            size: None,
            behind: None,
            commits: Vec::new(),
        }
    }

    pub fn to_merge(&self, base: &RefName, tip: &CommitId) -> Merge {
        let mut merge =
            Merge::bare(base, tip, self.evidence.state(), &self.evidence.words(base.short()));
        merge.fork_point = self.fork_point.clone();
        merge.landed_as = self.evidence.landed_as().cloned();
        merge.size = self.size;
        merge.commits.clone_from(&self.commits);
        merge
    }
}

impl MergeEvidence {
    pub fn state(&self) -> MergeState {
        match self {
            Self::Contained
            | Self::Squashed(_)
            | Self::Replayed(_)
            | Self::Absorbed(_)
            | Self::CancelsOut
            | Self::CaughtUp
            | Self::OnlyEmptyCommits => MergeState::Merged,
            Self::RevertsLanded { conflicts: false, .. } | Self::Clean | Self::Unrelated => {
                MergeState::Unmerged
            }
            Self::RevertsLanded { conflicts: true, .. } | Self::Conflicts => MergeState::Conflicts,
            Self::TooLong | Self::Shallow | Self::Grafted | Self::Partial | Self::Unreadable(_) => {
                MergeState::Unknown
            }
        }
    }

    /// The commit of the base in which the changes landed by a squash or a rebase.
    pub fn landed_as(&self) -> Option<&CommitId> {
        match self {
            Self::Squashed(landed_as) | Self::Replayed(landed_as) | Self::Absorbed(landed_as) => {
                Some(landed_as)
            }
            _ => None,
        }
    }

    /// Whether the branch is unmerged with no revert of landed work and no doubt.
    pub fn is_plainly_unmerged(&self) -> bool {
        matches!(self, Self::Clean | Self::Conflicts)
    }

    /// Whether the result could change when missing objects are fetched.
    pub fn awaits_objects(&self) -> bool {
        matches!(self, Self::Partial | Self::Unreadable(_))
    }

    fn words(&self, base: &str) -> String {
        match self {
            Self::Contained => format!("Every commit is in {base}"),
            Self::Squashed(landed_as) => format!("Merged as {}", landed_as.short()),
            Self::Replayed(landed_as) => {
                format!("Merged commit by commit, the last as {}", landed_as.short())
            }
            Self::Absorbed(since) => format!("Its changes are in {base} as of {}", since.short()),
            Self::CancelsOut => "Its commits cancel out".into(),
            Self::CaughtUp => format!("It took in {base} and adds nothing to it"),
            Self::OnlyEmptyCommits => "Its commits change no file".into(),
            Self::RevertsLanded { landed_as, .. } => {
                format!("It takes back work that landed in {base} as {}", landed_as.short())
            }
            Self::Clean => format!("It would merge into {base} cleanly"),
            Self::Conflicts => format!("It and {base} change the same lines or files"),
            Self::Unrelated => format!("It shares no history with {base}"),
            Self::TooLong => {
                format!("It has over {MAX_OWN_COMMITS} commits, too many to search for a revert")
            }
            Self::Shallow => "The shallow clone lacks the history to compare".into(),
            Self::Grafted => format!("info/grafts rewrites the history between it and {base}"),
            Self::Partial => "The partial clone lacks the files to compare".into(),
            Self::Unreadable(cause) => cause.clone(),
        }
    }
}

/// The tip of a branch, and the tip of the base that it is compared with.
pub(super) type Pair = (CommitId, CommitId);

/// The fewest new comparisons for which the cache file is rewritten while more comparisons are
/// still being made.
const MIN_UNSAVED: usize = 64;
const SPARE_COMPARISONS: usize = 64;

/// The comparisons of one repository, in memory and in a cache file.
#[derive(Default)]
pub(super) struct ComparisonCache {
    file: Option<CacheFile>,
    is_loaded: bool,
    objects: ObjectsStamp,
    known: HashMap<Pair, Comparison>,
    unsaved: usize,
}

impl ComparisonCache {
    pub fn cached_in(file: CacheFile) -> Self {
        Self { file: Some(file), ..Self::default() }
    }

    /// Drops every comparison. The cache file is ignored too, and the next save replaces it.
    pub fn forget(&mut self) {
        *self = Self { file: self.file.take(), is_loaded: true, unsaved: 1, ..Self::default() };
    }

    /// Brings the cache up to date with `objects`, by dropping the comparisons that new objects or
    /// a rewritten history may have made wrong. The first call also loads the cache file.
    pub fn align_with(&mut self, objects: ObjectsStamp) {
        if !std::mem::replace(&mut self.is_loaded, true)
            && let Some(stored) = self.file.as_ref().and_then(CacheFile::load)
        {
            (self.objects, self.known) = stored;
        }
        if self.objects.history_overrides != objects.history_overrides {
            self.known.clear();
        } else if self.objects.packs != objects.packs {
            self.known.retain(|_, comparison| !comparison.evidence.awaits_objects());
        }
        self.objects = objects;
    }

    pub fn get(&self, pair: &Pair) -> Option<&Comparison> {
        self.known.get(pair)
    }

    pub fn insert(&mut self, pair: Pair, comparison: Comparison) {
        self.known.insert(pair, comparison);
        self.unsaved += 1;
    }

    /// Drops the comparisons that were made against a commit which is in neither `bases` nor
    /// `tips`. Comparisons of tips that are no longer in `tips` are dropped only once the cache is
    /// about twice as large as it needs to be.
    pub fn keep_only(&mut self, tips: &HashSet<&CommitId>, bases: &HashSet<&CommitId>) {
        self.known.retain(|(_, target), _| bases.contains(target) || tips.contains(target));
        if self.known.len() > 2 * tips.len() * bases.len() + SPARE_COMPARISONS {
            self.known.retain(|(tip, _), _| tips.contains(tip));
        }
    }

    /// Saves the cache once a quarter of its comparisons are new, so that the total written stays
    /// proportional to the cache's size.
    pub fn save_if_worthwhile(&mut self) {
        if self.unsaved >= MIN_UNSAVED.max(self.known.len() / 4) {
            self.save();
        }
    }

    pub fn save(&mut self) {
        let Some(file) = self.file.as_ref().filter(|_| self.unsaved > 0) else { return };
        // A read may have failed for a reason that is gone by the next start.
        let is_lasting = |(_, comparison): &(&Pair, &Comparison)| {
            !matches!(comparison.evidence, MergeEvidence::Unreadable(_))
        };
        let lasting: HashMap<_, _> = self.known.iter().filter(is_lasting).collect();
        file.save(&(self.objects, lasting));
        self.unsaved = 0;
    }
}
