//! Judges a repository's branches a slice of time at once, those with a worktree first.

mod dropped;
mod effect;
mod finding;
mod findings;
mod footprints;
mod fork;
mod judge;
mod presence;
mod relatives;
mod reverts;
mod search;
#[cfg(test)]
mod tests;

mod verdict;
mod withdrawn;

use std::collections::{HashSet, VecDeque};
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

pub(super) use footprints::Footprints;
pub(super) use fork::Fork;
pub(super) use judge::Judge;

use super::history::{History, ReadCommits};
use super::ref_store::RefStore;
use super::reflog::BranchLogs;
use super::trial::open_for_merging;
use super::{ObjectsStamp, object_id};
use crate::cache::{CacheFile, RepoCache};
use crate::error::{JobError, JobResult};
use crate::model::{CommitId, Location, Merge, Merges, RefName, Refs, RepoId};
use finding::{Finding, Ground};
use findings::{Findings, Pair};
use relatives::Relatives;
use verdict::{Pending, Verdicts};

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct MergeRequest {
    pub location: Location,
    pub refs: Arc<Refs>,
    pub tips: Vec<Tip>,
    /// The tips of branches that have landed, which may have been deleted since.
    pub landed_tips: Arc<[CommitId]>,
    pub objects: ObjectsStamp,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Tip {
    /// None for a detached HEAD.
    pub branch: Option<RefName>,
    pub commit: CommitId,
    pub is_checked_out: bool,
    /// The length of its reflog, which tells of a commit that was made and reset between two reads.
    pub log_entries: usize,
}

/// What one repository's earlier calls found out.
#[derive(Default)]
pub(crate) struct MergeMemo {
    findings: Findings,
    footprints: Footprints,
    relatives: Relatives,
    round: Option<Round>,
}

/// One request, as far as it has been answered.
struct Round {
    request: MergeRequest,
    merges: Merges,
    waiting: VecDeque<Tip>,
    commits: ReadCommits,
    /// The pair that the last call was at when it was interrupted.
    interrupted: Option<Pair>,
}

impl MergeMemo {
    /// Reads nothing yet.
    pub fn new(data_dir: &Path, repo: RepoId) -> Self {
        let file = |kind| CacheFile::of_repository(data_dir, kind, repo);
        Self {
            findings: Findings::cached_in(file(RepoCache::Merges)),
            relatives: Relatives::cached_in(file(RepoCache::Relatives)),
            ..Self::default()
        }
    }

    /// The verdict on one commit, outside any round. `refs` has a base. A memo that is used this way
    /// must be replaced when a ref moves.
    pub(in crate::git) fn verdict_on(
        &mut self,
        commit: &CommitId,
        repo: &gix::Repository,
        (refs, landed_tips): (&Refs, &[CommitId]),
        interrupt: &AtomicBool,
    ) -> JobResult<Merge> {
        let Self { findings, footprints, relatives, .. } = self;
        let (store, mut judge) =
            (RefStore::of(repo), Judge::new(repo, History::new(repo, interrupt), footprints));
        let tip =
            Tip { branch: None, commit: commit.clone(), is_checked_out: false, log_entries: 0 };
        let logs = &BranchLogs::new(&store, refs);
        loop {
            match (Verdicts { refs, landed_tips, findings, relatives, judge: &mut judge, logs })
                .on(&tip)
            {
                Ok(merge) => return Ok(merge),
                Err(Pending::Failed(failure)) => return Err(failure),
                Err(Pending::Needs(pair)) => {
                    let finding = judge.find(object_id(&pair.0)?, object_id(&pair.1)?)?;
                    findings.insert(pair, finding);
                }
            }
        }
    }

    /// Has everything judged anew, whatever is on disk.
    pub fn forget(&mut self) {
        self.findings.forget();
        self.relatives.forget();
        self.footprints = Footprints::default();
        self.round = None;
    }

    /// Keeps the verdicts that still hold, so that a commit on one branch costs one verdict.
    fn begin(&mut self, request: &MergeRequest) -> Round {
        let mut round = Round {
            request: request.clone(),
            merges: Merges { bases: request.refs.bases.clone(), ..Merges::default() },
            waiting: VecDeque::new(),
            commits: ReadCommits::default(),
            interrupted: None,
        };
        let (mut held, mut earlier_tips) = (Merges::default(), HashSet::new());
        if let Some(last) = self.round.take() {
            round.interrupted = last.interrupted;
            if last.request.objects.history_overrides != request.objects.history_overrides {
                self.footprints = Footprints::default();
            }
            if last.request.objects == request.objects {
                round.commits = last.commits;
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
                _ if tip.is_checked_out => round.waiting.push_front(tip.clone()),
                Some(merge) => _ = round.merges.judged.insert(key, merge),
                None => round.waiting.push_back(tip.clone()),
            }
        }
        self.findings.align_with(request.objects);
        self.relatives.outdate();
        let branches = request.refs.branches.iter().map(|branch| &branch.tip);
        let tips = request.tips.iter().map(|tip| &tip.commit);
        self.findings.keep_only(
            &tips.chain(branches).chain(&*request.landed_tips).collect::<HashSet<_>>(),
            &request.refs.bases.iter().map(|(_, tip)| tip).collect::<HashSet<_>>(),
        );
        round
    }
}

/// Everything judged so far. The first call covers the tips that are checked out or remembered,
/// and each call makes progress, so ask again until the answer is complete.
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
        memo.round.take_if(|round| !round.waiting.is_empty() && round.request == *request);
    let is_first_slice = resumed.is_none();
    let mut round = resumed.unwrap_or_else(|| memo.begin(request));
    let history = History::resume(&repo, interrupt, std::mem::take(&mut round.commits));
    let store = RefStore::of(&repo);
    let mut slice = Slice {
        judge: Judge::new(&repo, history, &mut memo.footprints),
        logs: BranchLogs::new(&store, &request.refs),
        findings: &mut memo.findings,
        relatives: &mut memo.relatives,
        round: &mut round,
    };
    let outcome = slice.run(is_first_slice, out_of_time);
    let commits = slice.judge.history.suspend();

    round.merges.is_complete = round.waiting.is_empty();
    if round.merges.is_complete {
        memo.findings.save();
        memo.relatives.save();
    } else {
        round.commits = commits;
        memo.findings.save_if_worthwhile();
    }
    let merges = round.merges.clone();
    memo.round = Some(round);
    outcome.map(|()| merges)
}

struct Slice<'a> {
    judge: Judge<'a>,
    logs: BranchLogs<'a>,
    findings: &'a mut Findings,
    relatives: &'a mut Relatives,
    round: &'a mut Round,
}

impl Slice<'_> {
    fn run(&mut self, is_first: bool, out_of_time: &dyn Fn() -> bool) -> JobResult<()> {
        if is_first {
            for tip in std::mem::take(&mut self.round.waiting) {
                if !matches!(self.file_if_known(&tip), Ok(None)) {
                    self.round.waiting.push_back(tip);
                }
            }
        }
        let mut has_progressed = false;
        while let Some(tip) = self.round.waiting.front().cloned() {
            if has_progressed && !tip.is_checked_out && out_of_time() {
                break;
            }
            while let Some(pair) = self.file_if_known(&tip)? {
                self.judge_pair(pair)?;
            }
            self.round.waiting.pop_front();
            has_progressed = true;
        }
        Ok(())
    }

    /// Files the tip's verdict, or returns the pair of commits that must be judged first.
    fn file_if_known(&mut self, tip: &Tip) -> JobResult<Option<Pair>> {
        let Self { judge, logs, findings, relatives, round } = self;
        let MergeRequest { refs, landed_tips, .. } = &round.request;
        match (Verdicts { refs, landed_tips, findings, relatives, judge, logs }).on(tip) {
            Err(Pending::Needs(pair)) => Ok(Some(pair)),
            Err(Pending::Failed(failure)) => Err(failure),
            Ok(merge) => {
                self.round
                    .merges
                    .judged
                    .insert((tip.branch.clone(), tip.commit.clone()), Arc::new(merge));
                Ok(None)
            }
        }
    }

    /// A pair that is interrupted twice running is given up, so that it cannot hold up the others.
    fn judge_pair(&mut self, pair: Pair) -> JobResult<()> {
        self.judge.history.check_interrupt()?;
        match self.judge.find(object_id(&pair.0)?, object_id(&pair.1)?) {
            Ok(finding) => self.findings.insert(pair, finding),
            Err(JobError(cause)) if self.round.interrupted.as_ref() == Some(&pair) => {
                self.findings.insert(pair, Finding::bare(Ground::Unreadable(cause)));
            }
            Err(failure) => {
                self.round.interrupted = Some(pair);
                return Err(failure);
            }
        }
        Ok(())
    }
}
