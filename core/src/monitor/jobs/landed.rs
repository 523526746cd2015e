//! Reads the journal of each branch that has landed, to be stored before the branch is deleted.

use std::collections::BTreeMap;
use std::sync::Arc;

use jiff::Timestamp;

use crate::error::JobResult;
use crate::git::{JournalRequest, read_landings};
use crate::model::{Landing, MergeState, RepoId, TaskRef};
use crate::monitor::job::{
    About, ApplyContext, Job, JobClass, JobFacts, OnError, RunContext, set_if_changed,
};

/// The job that reads the journal entries of a repository's landed branches, so that they can be
/// stored.
pub(super) struct Landed(pub RepoId);

impl Job for Landed {
    type Input = JournalRequest;
    type Memory = ();
    type Output = Vec<Landing>;
    const CLASS: JobClass = JobClass::Verdicts;
    const ON_ERROR: OnError = OnError::Report("Its landings cannot be kept in the journal.");

    fn about(&self) -> About {
        About::Repository(self.0)
    }

    fn input(&self, JobFacts { facts, .. }: &JobFacts) -> Option<JournalRequest> {
        let repo = facts.repositories.get(&self.0)?;
        let layout = repo.layout.ready()?;
        repo.judged.as_ref().filter(|judged| judged.is_complete)?;
        let merged = repo.merges.iter().filter(|(_, merge)| merge.tip_state == MergeState::Merged);
        // A branch that was only ever pointed at someone else's commit has no history of its own.
        let mut worked_on: Vec<_> = merged
            .filter_map(|(name, merge)| {
                let reflog = layout.task_reflogs.get(&TaskRef::Branch(name.clone()))?;
                let has_moved = reflog.entries.len() > usize::from(reflog.creation.is_some());
                has_moved.then(|| (name, merge, reflog.entries[0].at))
            })
            .collect();
        worked_on.retain(|(name, merge, _)| {
            !repo.stored_landings.contains(&((*name).clone(), merge.tip.clone()))
        });
        let since: Timestamp = worked_on.iter().map(|(.., began_at)| *began_at).min()?;
        let merges = worked_on.into_iter().map(|(name, merge, _)| (name.clone(), merge.clone()));
        Some(JournalRequest {
            repo: self.0,
            location: facts.registration(self.0)?.location.clone(),
            refs: layout.refs.clone(),
            checkouts: Vec::new(),
            merges: Arc::new(merges.collect::<BTreeMap<_, _>>()),
            since,
            is_narrowed: true,
        })
    }

    fn read(
        &self,
        request: &JournalRequest,
        (): &mut (),
        run: &RunContext,
    ) -> JobResult<Vec<Landing>> {
        read_landings(request, &run.interrupt)
    }

    fn apply(&self, outcome: JobResult<Vec<Landing>>, context: &mut ApplyContext) {
        if let Ok(landings) = outcome
            && let Some(repo) = context.facts.repositories.get_mut(&self.0)
        {
            context.has_changed = set_if_changed(&mut repo.landings, landings);
        }
    }
}
