//! Looks for what only a worktree holds, once nothing plainer stands against its removal.

use std::sync::Arc;

use crate::derive::{Facts, Held};
use crate::error::{Failure, Outcome};
use crate::git::{Inventory, read_holdings};
use crate::model::{Checkout, CommitId, FileStamp, Location, RefName, Refs, WorktreeId};
use crate::monitor::job::{About, Budget, Desk, Job, Known, Lane, OnError, Poll, Tools, replaced};

pub(in crate::monitor) struct Holdings(pub WorktreeId);

#[derive(Clone, PartialEq)]
pub(in crate::monitor) struct Input {
    location: Location,
    checkout: Checkout,
    bases: Vec<(RefName, CommitId)>,
    ignored: Vec<String>,
    /// HEAD can leave and return between two reads, and then only this shows it.
    index: FileStamp,
    /// Only where they matter, or each commit anywhere would have every worktree searched again.
    branches: Option<Arc<Refs>>,
}

impl Job for Holdings {
    type Input = Input;
    type Memory = ();
    type Output = Inventory;

    const LANE: Lane = Lane::Verdicts;
    const ON_ERROR: OnError = OnError::InResult;
    const HOLDS_SNAPSHOT: bool = true;

    fn about(&self) -> About {
        About::Worktree(self.0.clone())
    }

    fn input(&self, Known { facts, .. }: &Known) -> Option<Input> {
        let (repo, checkout) = (facts.repositories.get(&self.0.repo)?, facts.checkout(&self.0)?);
        let status = repo.status(checkout);
        let status = status.ready().filter(|status| status.counts.is_clean())?;
        let has_landed =
            repo.merge_of(checkout).is_some_and(|merge| !merge.state.may_hold_own_work());
        if self.0.is_main() || (checkout.head.is_some() && !has_landed) {
            return None;
        }
        let layout = repo.layout.ready()?;
        let refs = &layout.refs;
        Some(Input {
            location: facts.registration(self.0.repo)?.location.clone(),
            checkout: checkout.clone(),
            bases: refs.bases.clone(),
            branches: repo.worktrees.get(&self.0)?.held_rests_on_branches.then(|| refs.clone()),
            index: layout.index_stamps.get(&self.0).copied().flatten(),
            ignored: status.ignored.clone(),
        })
    }

    fn poll(&self, _: &Known) -> Poll {
        Poll::Within(Budget::Watched)
    }

    fn outdate(&self, facts: &mut Facts) {
        if let Some(worktree) = facts.worktree_mut(&self.0) {
            worktree.held = None;
        }
    }

    fn read(&self, input: &Input, (): &mut (), tools: &Tools) -> Outcome<Self::Output> {
        let Input { location, checkout, bases, ignored, .. } = input;
        read_holdings(location, checkout, bases, ignored, &tools.interrupt)
    }

    fn file(&self, outcome: Outcome<Self::Output>, desk: &mut Desk) {
        let held = match outcome.as_ref().map(|found| &found.holding) {
            Ok(None) if desk.is_superseded => None,
            Ok(None) => Some(Held::Nothing),
            Ok(Some(holding)) => Some(Held::Doubt(holding.words())),
            Err(Failure(cause)) => {
                Some(Held::Doubt(format!("what it alone holds cannot be read: {cause}")))
            }
        };
        if let Some(worktree) = desk.facts.worktree_mut(&self.0) {
            desk.has_changed = replaced(&mut worktree.held, held);
            if let Ok(Inventory { rests_on_branches, .. }) = outcome {
                desk.has_changed |=
                    replaced(&mut worktree.held_rests_on_branches, rests_on_branches);
            }
        }
    }
}
