//! Looks for what only a worktree holds, once nothing plainer stands against its removal.

use crate::derive::{Facts, Held};
use crate::error::Outcome;
use crate::git::{Holding, read_holdings};
use crate::model::{Checkout, CommitId, Location, RefName, WorktreeId};
use crate::monitor::job::{About, Budget, Desk, Job, Known, Lane, Poll, Tools, replaced};

pub(in crate::monitor) struct Holdings(pub WorktreeId);

#[derive(Clone, PartialEq)]
pub(in crate::monitor) struct Input {
    location: Location,
    checkout: Checkout,
    bases: Vec<(RefName, CommitId)>,
    ignored: Vec<String>,
}

impl Job for Holdings {
    type Input = Input;
    type Memory = ();
    type Output = Option<Holding>;

    const LANE: Lane = Lane::Verdicts;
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
        Some(Input {
            location: facts.registration(self.0.repo)?.location.clone(),
            checkout: checkout.clone(),
            bases: repo.layout.ready()?.refs.bases.clone(),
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
        let Input { location, checkout, bases, ignored } = input;
        read_holdings(location, checkout, bases, ignored, &tools.interrupt)
    }

    fn file(&self, outcome: Outcome<Self::Output>, desk: &mut Desk) {
        let held = match super::logged(self, outcome) {
            Some(None) if desk.is_superseded => None,
            Some(None) => Some(Held::Nothing),
            Some(Some(holding)) => Some(Held::Doubt(holding.words())),
            None => Some(Held::Doubt("what it alone holds cannot be read")),
        };
        if let Some(worktree) = desk.facts.worktree_mut(&self.0) {
            desk.has_changed = replaced(&mut worktree.held, held);
        }
    }
}
