//! Keeps a repository's whole plan current, so that each task knows whether it lands cleanly.

use std::collections::BTreeSet;
use std::sync::Arc;

use crate::derive::Lineup;
use crate::error::Outcome;
use crate::git::{SharedPlanMemo, read_plan};
use crate::model::{Plan, RepoId};
use crate::monitor::job::{About, Desk, Job, Known, Lane, OnError, Tools, Urgency, replaced};

pub(super) struct Landing(pub RepoId);

pub(super) enum Planned {
    Done(Option<Arc<Plan>>),
    Unfinished,
}

impl Job for Landing {
    type Input = (Lineup, SharedPlanMemo);
    type Memory = ();
    type Output = Planned;

    const LANE: Lane = Lane::Verdicts;
    const ON_ERROR: OnError = OnError::Report("Its merge order cannot be worked out.");

    fn about(&self) -> About {
        About::Repository(self.0)
    }

    fn input(&self, Known { facts, .. }: &Known) -> Option<Self::Input> {
        let repo = facts.repositories.get(&self.0).filter(|_| facts.has_leisure)?;
        Some((Lineup::of(self.0, facts)?, repo.plan_memo.clone()))
    }

    fn read(&self, (lineup, memo): &Self::Input, (): &mut (), tools: &Tools) -> Outcome<Planned> {
        let request = lineup.request(&BTreeSet::new());
        let Some(request) = request.filter(|request| !request.candidates.is_empty()) else {
            return Ok(Planned::Done(None));
        };
        let plan = read_plan(&request, memo, &tools.interrupt, &|| tools.is_out_of_time())?;
        Ok(plan.map_or(Planned::Unfinished, |plan| Planned::Done(Some(plan))))
    }

    fn file(&self, outcome: Outcome<Planned>, desk: &mut Desk) {
        match outcome.unwrap_or(Planned::Done(None)) {
            Planned::Unfinished => desk.want(self, Urgency::Unfinished),
            Planned::Done(plan) => {
                if let Some(repo) = desk.facts.repositories.get_mut(&self.0) {
                    desk.has_changed = replaced(&mut repo.plan, plan);
                }
            }
        }
    }
}
