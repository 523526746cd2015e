//! Finds the merge verdict of each branch of a repository, those with a worktree first. A long list
//! is worked through over several calls.

mod checker;
mod comparison;
mod effect;
mod footprints;
mod fork;
mod presence;
mod relatives;
mod reverts;
mod search;
#[cfg(test)]
mod tests;

mod verdict;

use std::collections::{HashSet, VecDeque};
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

pub(super) use checker::MergeChecker;
pub(super) use footprints::Footprints;
pub(super) use fork::Fork;

use super::history::{History, ReadCommits};
use super::ref_store::RefStore;
use super::reflog::BranchLogs;
use super::trial::open_for_merging;
use super::{ObjectsStamp, object_id};
use crate::cache::{CacheFile, RepoCache};
use crate::error::{JobError, JobResult};
use crate::model::{CommitId, Location, Merge, Merges, RefName, Refs, RepoId};
use comparison::{Comparison, MergeEvidence};
use comparison::{ComparisonCache, Pair};
use relatives::Relatives;
use verdict::{Pending, Verdicts};

/// The tips of one repository that need a merge verdict, and the refs and objects that the verdicts
/// depend on.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct MergeRequest {
    pub location: Location,
    pub refs: Arc<Refs>,
    pub tips: Vec<Tip>,
    /// The tips of branches that have landed, which may have been deleted since.
    pub landed_tips: Arc<[CommitId]>,
    pub objects: ObjectsStamp,
}

/// A commit that needs a verdict: the tip of a local branch, or a detached `HEAD`.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Tip {
    /// The branch, or None for a detached `HEAD`.
    pub branch: Option<RefName>,
    pub commit: CommitId,
    pub is_checked_out: bool,
    /// The number of entries in the branch's reflog. A new number reveals a commit that was made
    /// and reset away between two reads, although the tip is the same.
    pub log_entries: usize,
}

/// The results that [`read_merges`] keeps between calls for one repository, including the progress
/// of an unfinished request.
#[derive(Default)]
pub(crate) struct MergeMemo {
    comparisons: ComparisonCache,
    footprints: Footprints,
    relatives: Relatives,
    pending: Option<PendingRequest>,
}

/// A request for merge verdicts, with the verdicts found so far and the tips that are still waiting
/// for one.
struct PendingRequest {
    request: MergeRequest,
    merges: Merges,
    waiting: VecDeque<Tip>,
    commits: ReadCommits,
    /// The two commits that the last call of [`read_merges`] was comparing when it was interrupted.
    interrupted: Option<Pair>,
}

impl MergeMemo {
    /// Makes a memo with cache files in the data folder. They are read when first needed.
    pub fn new(data_dir: &Path, repo: RepoId) -> Self {
        let file = |kind| CacheFile::of_repository(data_dir, kind, repo);
        Self {
            comparisons: ComparisonCache::cached_in(file(RepoCache::Merges)),
            relatives: Relatives::cached_in(file(RepoCache::Relatives)),
            ..Self::default()
        }
    }

    /// Finds the merge verdict on a single commit. `refs` must have a base. The caller must replace
    /// the memo when a ref moves, since this method does not notice that.
    pub(in crate::git) fn verdict_on(
        &mut self,
        commit: &CommitId,
        repo: &gix::Repository,
        (refs, landed_tips): (&Refs, &[CommitId]),
        interrupt: &AtomicBool,
    ) -> JobResult<Merge> {
        let Self { comparisons, footprints, relatives, .. } = self;
        let (store, mut checker) = (
            RefStore::of(repo),
            MergeChecker::new(repo, History::new(repo, interrupt), footprints),
        );
        let tip =
            Tip { branch: None, commit: commit.clone(), is_checked_out: false, log_entries: 0 };
        let logs = &BranchLogs::new(&store, refs);
        loop {
            match (Verdicts {
                refs,
                landed_tips,
                comparisons,
                relatives,
                checker: &mut checker,
                logs,
            })
            .on(&tip)
            {
                Ok(merge) => return Ok(merge),
                Err(Pending::Failed(failure)) => return Err(failure),
                Err(Pending::Needs(pair)) => {
                    let comparison = checker.find(object_id(&pair.0)?, object_id(&pair.1)?)?;
                    comparisons.insert(pair, comparison);
                }
            }
        }
    }

    /// Drops all results, so that everything is compared again whatever the cache files hold.
    pub fn forget(&mut self) {
        self.comparisons.forget();
        self.relatives.forget();
        self.footprints = Footprints::default();
        self.pending = None;
    }

    /// Starts on a new request. It keeps the verdicts that are still valid, so that a commit on one
    /// branch does not cause all the other branches to be judged again.
    fn begin(&mut self, request: &MergeRequest) -> PendingRequest {
        let mut pending = PendingRequest {
            request: request.clone(),
            merges: Merges { bases: request.refs.bases.clone(), ..Merges::default() },
            waiting: VecDeque::new(),
            commits: ReadCommits::default(),
            interrupted: None,
        };
        let (mut held, mut earlier_tips) = (Merges::default(), HashSet::new());
        if let Some(last) = self.pending.take() {
            pending.interrupted = last.interrupted;
            if last.request.objects.history_overrides != request.objects.history_overrides {
                self.footprints = Footprints::default();
            }
            if last.request.objects == request.objects {
                pending.commits = last.commits;
                if last.request.refs.bases == request.refs.bases {
                    held = last.merges;
                    earlier_tips = last.request.tips.into_iter().collect();
                }
            }
        }
        for tip in &request.tips {
            let key = (tip.branch.clone(), tip.commit.clone());
            let earlier = held.judged.remove(&key);
            match earlier.filter(|merge| !merge.depends_on_refs && earlier_tips.contains(tip)) {
                _ if tip.is_checked_out => pending.waiting.push_front(tip.clone()),
                Some(merge) => _ = pending.merges.judged.insert(key, merge),
                None => pending.waiting.push_back(tip.clone()),
            }
        }
        self.comparisons.align_with(request.objects);
        self.relatives.drop_index();
        let branches = request.refs.branches.iter().map(|branch| &branch.tip);
        let tips = request.tips.iter().map(|tip| &tip.commit);
        self.comparisons.keep_only(
            &tips.chain(branches).chain(&*request.landed_tips).collect::<HashSet<_>>(),
            &request.refs.bases.iter().map(|(_, tip)| tip).collect::<HashSet<_>>(),
        );
        pending
    }
}

/// Returns the verdicts that are known so far. The first call covers the tips that are checked out
/// or cached, and each call makes progress, so call again until the answer is complete.
pub(crate) fn read_merges(
    request: &MergeRequest,
    memo: &mut MergeMemo,
    interrupt: &AtomicBool,
    out_of_time: &dyn Fn() -> bool,
) -> JobResult<Merges> {
    if request.refs.bases.is_empty() {
        return Ok(Merges { is_complete: true, ..Merges::default() });
    }
    let repo = open_for_merging(&request.location)?.repo;
    let resumed =
        memo.pending.take_if(|pending| !pending.waiting.is_empty() && pending.request == *request);
    let is_first_slice = resumed.is_none();
    let mut pending = resumed.unwrap_or_else(|| memo.begin(request));
    let history = History::resume(&repo, interrupt, std::mem::take(&mut pending.commits));
    let store = RefStore::of(&repo);
    let mut slice = TimeSlice {
        checker: MergeChecker::new(&repo, history, &mut memo.footprints),
        logs: BranchLogs::new(&store, &request.refs),
        comparisons: &mut memo.comparisons,
        relatives: &mut memo.relatives,
        pending: &mut pending,
    };
    let outcome = slice.run(is_first_slice, out_of_time);
    let commits = slice.checker.history.suspend();

    pending.merges.is_complete = pending.waiting.is_empty();
    if pending.merges.is_complete {
        memo.comparisons.save();
        memo.relatives.save();
    } else {
        pending.commits = commits;
        memo.comparisons.save_if_worthwhile();
    }
    let merges = pending.merges.clone();
    memo.pending = Some(pending);
    outcome.map(|()| merges)
}

/// One call's share of the work on a request: it judges the waiting tips until its time runs out.
struct TimeSlice<'a> {
    checker: MergeChecker<'a>,
    logs: BranchLogs<'a>,
    comparisons: &'a mut ComparisonCache,
    relatives: &'a mut Relatives,
    pending: &'a mut PendingRequest,
}

impl TimeSlice<'_> {
    fn run(&mut self, is_first: bool, out_of_time: &dyn Fn() -> bool) -> JobResult<()> {
        if is_first {
            for tip in std::mem::take(&mut self.pending.waiting) {
                if !matches!(self.store_if_known(&tip), Ok(None)) {
                    self.pending.waiting.push_back(tip);
                }
            }
        }
        let mut has_progressed = false;
        while let Some(tip) = self.pending.waiting.front().cloned() {
            if has_progressed && !tip.is_checked_out && out_of_time() {
                break;
            }
            while let Some(pair) = self.store_if_known(&tip)? {
                self.judge_pair(pair)?;
            }
            self.pending.waiting.pop_front();
            has_progressed = true;
        }
        Ok(())
    }

    /// Stores the tip's verdict, or returns the pair of commits that must be compared first.
    fn store_if_known(&mut self, tip: &Tip) -> JobResult<Option<Pair>> {
        let Self { checker, logs, comparisons, relatives, pending } = self;
        let MergeRequest { refs, landed_tips, .. } = &pending.request;
        match (Verdicts { refs, landed_tips, comparisons, relatives, checker, logs }).on(tip) {
            Err(Pending::Needs(pair)) => Ok(Some(pair)),
            Err(Pending::Failed(failure)) => Err(failure),
            Ok(merge) => {
                self.pending
                    .merges
                    .judged
                    .insert((tip.branch.clone(), tip.commit.clone()), Arc::new(merge));
                Ok(None)
            }
        }
    }

    /// Compares a pair of commits, and caches the result. A pair whose comparison is interrupted
    /// twice in a row is recorded as unreadable, so that it cannot hold up the others.
    fn judge_pair(&mut self, pair: Pair) -> JobResult<()> {
        self.checker.history.check_interrupt()?;
        match self.checker.find(object_id(&pair.0)?, object_id(&pair.1)?) {
            Ok(comparison) => self.comparisons.insert(pair, comparison),
            Err(JobError(cause)) if self.pending.interrupted.as_ref() == Some(&pair) => {
                self.comparisons.insert(pair, Comparison::bare(MergeEvidence::Unreadable(cause)));
            }
            Err(failure) => {
                self.pending.interrupted = Some(pair);
                return Err(failure);
            }
        }
        Ok(())
    }
}
