//! Finds the merge verdict of each branch of a repository. It returns early when it is out of time,
//! and is then continued.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use crate::derive::Facts;
use crate::error::{JobError, JobResult};
use crate::git::{MergeMemo, MergeRequest, ObjectsStamp, Tip, read_merges};
use crate::model::{
    self, CommitId, Location, Merge, MergeState, RefName, Refs, RepoId, TaskRef, TaskReflog,
};
use crate::monitor::job::{
    About, ApplyContext, Job, JobClass, JobFacts, OnError, RunContext, Urgency, set_if_changed,
};

/// The job that finds the merge verdict of each local branch and detached worktree of a repository.
pub(in crate::monitor) struct Merges(pub RepoId);

/// Everything that a repository's merge verdicts depend on.
#[derive(Clone, PartialEq)]
pub(in crate::monitor) struct Input {
    location: Location,
    refs: Arc<Refs>,
    checked_out: BTreeSet<(Option<RefName>, CommitId)>,
    task_reflogs: Arc<BTreeMap<TaskRef, Arc<TaskReflog>>>,
    landed_tips: Arc<[CommitId]>,
    objects: ObjectsStamp,
    rescans: u64,
}

/// The merge job's memo, with the count of rescans that tells when to clear it.
#[derive(Default)]
pub(in crate::monitor) struct Memory {
    memo: Option<MergeMemo>,
    rescans: u64,
}

impl Job for Merges {
    type Input = Input;
    type Memory = Memory;
    type Output = model::Merges;

    const CLASS: JobClass = JobClass::Verdicts;
    const ON_ERROR: OnError = OnError::InResult;
    const HOLDS_SNAPSHOT: bool = true;

    fn about(&self) -> About {
        About::Repository(self.0)
    }

    fn input(&self, JobFacts { facts, .. }: &JobFacts) -> Option<Input> {
        let repo = facts.repositories.get(&self.0)?;
        let layout = repo.layout.ready()?;
        let checkouts = layout.checkouts.iter();
        let checked_out = checkouts.filter_map(|one| Some((one.branch.clone(), one.head.clone()?)));
        Some(Input {
            location: facts.registration(self.0)?.location.clone(),
            refs: layout.refs.clone(),
            checked_out: checked_out.collect(),
            task_reflogs: layout.task_reflogs.clone(),
            landed_tips: repo.landed_tips.clone(),
            objects: layout.objects,
            rescans: facts.rescans,
        })
    }

    fn read(
        &self,
        input: &Input,
        memory: &mut Memory,
        run: &RunContext,
    ) -> JobResult<model::Merges> {
        let memo = memory.memo.get_or_insert_with(|| MergeMemo::new(&run.data_dir, self.0));
        if set_if_changed(&mut memory.rescans, input.rescans) {
            memo.forget();
        }
        let request = MergeRequest {
            location: input.location.clone(),
            refs: input.refs.clone(),
            tips: input.tips(),
            landed_tips: input.landed_tips.clone(),
            objects: input.objects,
        };
        read_merges(&request, memo, &run.interrupt, &|| run.is_out_of_time())
    }

    fn apply(&self, outcome: JobResult<model::Merges>, context: &mut ApplyContext) {
        let merges =
            outcome.unwrap_or_else(|JobError(cause)| self.all_unknown(&cause, context.facts));
        if !merges.is_complete {
            context.want(self, Urgency::Unfinished);
        }
        let Some(repo) = context.facts.repositories.get_mut(&self.0) else { return };
        context.has_changed = set_if_changed(&mut repo.judged, Some(merges));
        if context.has_changed {
            repo.align_merges();
        }
    }
}

impl Input {
    fn tips(&self) -> Vec<Tip> {
        let tip = |(branch, commit): (Option<RefName>, CommitId), is_checked_out| {
            let reflog =
                branch.clone().and_then(|name| self.task_reflogs.get(&TaskRef::Branch(name)));
            let log_entries = reflog.map_or(0, |reflog| reflog.entries.len());
            Tip { branch, commit, is_checked_out, log_entries }
        };
        let local = self.refs.branches.iter().filter(|branch| branch.name.is_local());
        let others = local.map(|branch| (Some(branch.name.clone()), branch.tip.clone()));
        let others =
            others.filter(|key| !self.checked_out.contains(key)).map(|key| tip(key, false));
        self.checked_out.iter().map(|key| tip(key.clone(), true)).chain(others).collect()
    }
}

impl Merges {
    fn all_unknown(&self, cause: &str, facts: &Facts) -> model::Merges {
        let mut merges = model::Merges { is_complete: true, ..Default::default() };
        let Some(input) = self.input(&JobFacts { facts, snapshot: &Default::default() }) else {
            return merges;
        };
        merges.bases.clone_from(&input.refs.bases);
        if let Some(base) = input.refs.base() {
            for Tip { branch, commit, .. } in input.tips() {
                let merge = Merge::bare(base, &commit, MergeState::Unknown, cause);
                merges.judged.insert((branch, commit), Arc::new(merge));
            }
        }
        merges
    }
}
