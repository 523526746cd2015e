//! Judges a repository's branches against its base, a slice of time at once.

use std::collections::BTreeSet;
use std::sync::Arc;

use crate::derive::Facts;
use crate::error::{Failure, Outcome};
use crate::git::{MergeMemo, MergeRequest, ObjectsStamp, Tip, read_merges};
use crate::model::{self, Location, Merge, MergeState, Refs, RepoId};
use crate::monitor::job::{About, Desk, Job, Known, Lane, Tools, Urgency, replaced};

pub(super) struct Merges(pub RepoId);

#[derive(Clone, PartialEq)]
pub(super) struct Input {
    location: Location,
    refs: Arc<Refs>,
    checked_out: BTreeSet<Tip>,
    objects: ObjectsStamp,
    rescans: u64,
}

#[derive(Default)]
pub(super) struct Memory {
    memo: Option<MergeMemo>,
    rescans: u64,
}

impl Job for Merges {
    type Input = Input;
    type Memory = Memory;
    type Output = model::Merges;

    const LANE: Lane = Lane::Verdicts;
    const HOLDS_SNAPSHOT: bool = true;

    fn about(&self) -> About {
        About::Repository(self.0)
    }

    fn input(&self, Known { facts, .. }: &Known) -> Option<Input> {
        let layout = facts.repositories.get(&self.0)?.layout.ready()?;
        let checked_out = layout.checkouts.iter().filter_map(|checkout| {
            let (branch, commit) = (checkout.branch.clone(), checkout.head.clone()?);
            Some(Tip { branch, commit, is_checked_out: true })
        });
        Some(Input {
            location: facts.registration(self.0)?.location.clone(),
            refs: layout.refs.clone(),
            checked_out: checked_out.collect(),
            objects: layout.objects,
            rescans: facts.rescans,
        })
    }

    fn read(&self, input: &Input, memory: &mut Memory, tools: &Tools) -> Outcome<model::Merges> {
        let memo = memory.memo.get_or_insert_with(|| MergeMemo::new(&tools.data_dir, self.0));
        if replaced(&mut memory.rescans, input.rescans) {
            memo.forget();
        }
        let request = MergeRequest {
            location: input.location.clone(),
            bases: input.refs.bases.clone(),
            tips: input.tips(),
            objects: input.objects,
        };
        read_merges(&request, memo, &tools.interrupt, &|| tools.is_out_of_time())
    }

    fn file(&self, outcome: Outcome<model::Merges>, desk: &mut Desk) {
        let merges = outcome.unwrap_or_else(|Failure(cause)| self.all_unknown(&cause, desk.facts));
        if !merges.is_complete {
            desk.want(self, Urgency::Unfinished);
        }
        let Some(repo) = desk.facts.repositories.get_mut(&self.0) else { return };
        desk.has_changed = replaced(&mut repo.judged, Some(merges));
        if desk.has_changed {
            repo.align_merges();
        }
    }
}

impl Input {
    fn tips(&self) -> Vec<Tip> {
        let local = self.refs.branches.iter().filter(|branch| branch.name.is_local());
        let others = local.filter_map(|branch| {
            let (name, commit) = (Some(branch.name.clone()), branch.tip.clone());
            let tip = Tip { branch: name, commit, is_checked_out: true };
            (!self.checked_out.contains(&tip)).then_some(Tip { is_checked_out: false, ..tip })
        });
        self.checked_out.iter().cloned().chain(others).collect()
    }
}

impl Merges {
    fn all_unknown(&self, cause: &str, facts: &Facts) -> model::Merges {
        let mut merges = model::Merges { is_complete: true, ..Default::default() };
        let Some(input) = self.input(&Known { facts, snapshot: &Default::default() }) else {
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
