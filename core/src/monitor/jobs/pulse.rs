//! Reads the recent commits of a repository's base.

use std::sync::Arc;

use crate::error::Outcome;
use crate::git::read_pulse;
use crate::model::{self, CommitId, Location, RefName, RepoId};
use crate::monitor::job::{About, Desk, Job, Known, Lane, OnError, Tools, replaced};

pub(super) struct Pulse(pub RepoId);

impl Job for Pulse {
    type Input = (Location, Vec<(RefName, CommitId)>);
    type Memory = ();
    type Output = model::Pulse;

    const LANE: Lane = Lane::Verdicts;
    const ON_ERROR: OnError = OnError::Report("The history of its base cannot be read.");

    fn about(&self) -> About {
        About::Repository(self.0)
    }

    fn input(&self, Known { facts, .. }: &Known) -> Option<Self::Input> {
        let bases = facts.repositories.get(&self.0)?.layout.ready()?.refs.bases.clone();
        Some((facts.registration(self.0)?.location.clone(), bases))
    }

    fn read(
        &self,
        (location, bases): &Self::Input,
        (): &mut (),
        tools: &Tools,
    ) -> Outcome<model::Pulse> {
        read_pulse(location, bases, tools.now, &tools.interrupt)
    }

    fn file(&self, outcome: Outcome<model::Pulse>, desk: &mut Desk) {
        if let Some(repo) = desk.facts.repositories.get_mut(&self.0) {
            let pulse = outcome.ok().filter(|pulse| !pulse.latest.is_empty());
            desk.has_changed = replaced(&mut repo.pulse, pulse.map(Arc::new));
        }
    }
}
