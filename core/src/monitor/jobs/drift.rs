//! Measures what moved in a worktree since one of its sessions was reviewed.

use std::collections::{BTreeMap, BTreeSet};

use crate::error::Outcome;
use crate::git::read_drift;
use crate::model::{CommitId, Drift, Location, RepoId};
use crate::monitor::job::{About, Desk, Job, Known, Lane, Tools, replaced};

pub(super) struct Drifts(pub RepoId);

/// HEAD at a review, and HEAD now.
type Heads = (CommitId, CommitId);

impl Job for Drifts {
    type Input = (Location, BTreeSet<Heads>);
    type Memory = ();
    type Output = BTreeMap<Heads, Drift>;

    const LANE: Lane = Lane::Verdicts;

    fn about(&self) -> About {
        About::Repository(self.0)
    }

    fn input(&self, Known { facts, .. }: &Known) -> Option<Self::Input> {
        let expired = facts.expired_reviews.iter().filter(|(worktree, _)| worktree.repo == self.0);
        let heads: BTreeSet<_> = expired
            .filter_map(|(id, reviewed)| {
                Some((reviewed.clone(), facts.checkout(id)?.head.clone()?))
            })
            .collect();
        let location = &facts.registration(self.0)?.location;
        (!heads.is_empty()).then(|| (location.clone(), heads))
    }

    fn read(
        &self,
        (location, heads): &Self::Input,
        (): &mut (),
        tools: &Tools,
    ) -> Outcome<Self::Output> {
        // A reviewed commit may have been collected since, which leaves that one without figures.
        let measure = |heads: &Heads| {
            Some((heads.clone(), read_drift(location, &heads.0, &heads.1, &tools.interrupt).ok()?))
        };
        Ok(heads.iter().filter_map(measure).collect())
    }

    fn file(&self, outcome: Outcome<Self::Output>, desk: &mut Desk) {
        if let Some(drifts) = super::logged(self, outcome)
            && let Some(repo) = desk.facts.repositories.get_mut(&self.0)
        {
            desk.has_changed = replaced(&mut repo.drifts, drifts);
        }
    }
}
