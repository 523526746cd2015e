//! Finds out whether a remote has a worktree's own commits.

use std::sync::Arc;

use crate::error::Outcome;
use crate::git::read_pushed;
use crate::model::{CommitId, Location, WorktreeId};
use crate::monitor::job::{About, Desk, Job, Known, Lane, OnError, Tools, replaced};

pub(super) struct Pushed(pub WorktreeId);

impl Job for Pushed {
    type Input = (Location, CommitId, Arc<Vec<CommitId>>);
    type Memory = ();
    type Output = bool;

    const LANE: Lane = Lane::Verdicts;
    const ON_ERROR: OnError = OnError::Report("Whether its commits are pushed is not known.");

    fn about(&self) -> About {
        About::Worktree(self.0.clone())
    }

    fn input(&self, Known { facts, .. }: &Known) -> Option<Self::Input> {
        let repo = facts.repositories.get(&self.0.repo)?;
        repo.own_work(facts.checkout(&self.0)?).filter(|work| !work.commits.is_empty())?;
        let head = facts.checkout(&self.0)?.head.clone()?;
        Some((facts.registration(self.0.repo)?.location.clone(), head, repo.remote_tips.clone()))
    }

    fn read(
        &self,
        (location, head, remote_tips): &Self::Input,
        (): &mut (),
        tools: &Tools,
    ) -> Outcome<bool> {
        read_pushed(location, head, remote_tips, &tools.interrupt)
    }

    fn file(&self, outcome: Outcome<bool>, desk: &mut Desk) {
        if let Some(worktree) = desk.facts.worktree_mut(&self.0) {
            desk.has_changed = replaced(&mut worktree.is_pushed, outcome.ok());
        }
    }
}
