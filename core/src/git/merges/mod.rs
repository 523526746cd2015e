//! Judges a repository's branches a slice of time at once, those with a worktree first.

mod judge;

use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

pub(super) use judge::Judge;

use super::history::History;
use super::patch::FootprintMemo;
use super::{ObjectsStamp, open};
use crate::error::Outcome;
use crate::model::{CommitId, Location, Merges, RefName, RepoId};

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct MergeRequest {
    pub location: Location,
    pub bases: Vec<(RefName, CommitId)>,
    pub tips: Vec<Tip>,
    pub objects: ObjectsStamp,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Tip {
    /// None for a detached HEAD.
    pub branch: Option<RefName>,
    pub commit: CommitId,
    pub is_checked_out: bool,
}

/// What one repository's earlier calls found out.
#[derive(Default)]
pub(crate) struct MergeMemo {
    footprints: FootprintMemo,
    last: Merges,
    objects: ObjectsStamp,
}

impl MergeMemo {
    pub fn new(_data_dir: &Path, _repo: RepoId) -> Self {
        Self::default()
    }

    pub fn forget(&mut self) {
        *self = Self::default();
    }
}

/// Everything judged so far. Call again until it is complete.
pub(crate) fn read_merges(
    request: &MergeRequest,
    memo: &mut MergeMemo,
    interrupt: &AtomicBool,
    out_of_time: &dyn Fn() -> bool,
) -> Outcome<Merges> {
    let mut repo = open::open_registered(&request.location)?;
    repo.object_cache_size_if_unset(4 << 20);
    let history = History::new(&repo, interrupt);
    let mut judge = Judge { repo: &repo, history, footprints: &mut memo.footprints };
    let holds = memo.last.bases == request.bases && memo.objects == request.objects;
    let mut merges =
        Merges { bases: request.bases.clone(), is_complete: true, ..Default::default() };
    let mut has_progressed = false;
    for tip in &request.tips {
        let key = (tip.branch.clone(), tip.commit.clone());
        if let Some(known) = memo.last.judged.get(&key).filter(|_| holds) {
            merges.judged.insert(key, known.clone());
        } else if has_progressed && !tip.is_checked_out && out_of_time() {
            merges.is_complete = false;
        } else if let Some(merge) = judge.judge(tip.branch.as_ref(), &tip.commit, &request.bases) {
            has_progressed = true;
            merges.judged.insert(key, Arc::new(merge));
        }
    }
    (memo.last, memo.objects) = (merges.clone(), request.objects);
    Ok(merges)
}
