//! The query for the files and lines in which two tasks conflict.

use std::sync::Arc;

use crate::Error;
use crate::derive::RepoFacts;
use crate::error::JobError;
use crate::git::{MergeSide, read_conflicts};
use crate::model::{ComparedFile, Location, TaskId};
use crate::monitor::Query;
use crate::monitor::job::{JobFacts, RunContext};
use crate::monitor::query::QuerySpec;

impl Query<Arc<Vec<ComparedFile>>> {
    /// Asks where two tasks conflict. A worktree counts with its uncommitted work. A
    /// [`TaskId::Branch`] counts with its commits alone, and may name any branch, the base too.
    pub fn conflicts(first: TaskId, second: TaskId) -> Self {
        Self::new(ConflictsQuery([first, second]))
    }
}

/// The query for the files and lines in which two tasks conflict.
struct ConflictsQuery([TaskId; 2]);

/// The two tasks to merge, with their names and, if known, the paths that both change.
#[derive(Clone, PartialEq)]
struct Input {
    location: Location,
    sides: [MergeSide; 2],
    names: [String; 2],
    shared: Option<Vec<String>>,
}

impl QuerySpec for ConflictsQuery {
    /// The two sides, or why they cannot be compared.
    type Input = Result<Input, &'static str>;
    type Memory = ();
    type Answer = Arc<Vec<ComparedFile>>;

    fn input(&self, JobFacts { facts, snapshot }: &JobFacts) -> Option<Self::Input> {
        let [first, second] = &self.0;
        let repo = snapshot.repository(first.repo())?;
        let known = facts.repositories.get(&repo.id).filter(|known| known.read_at.is_some())?;
        let sides =
            [first, second].map(|task| merge_side(known, task).filter(|_| task.repo() == repo.id));
        let [Some(ours), Some(theirs)] = sides else {
            return Some(Err("One of the two is gone, or has not been read."));
        };
        let pair = first.worktree().zip(second.worktree());
        let overlap = pair.and_then(|(one, other)| {
            repo.overlaps.iter().find(|overlap| overlap.other(one) == Some(other))
        });
        Some(Ok(Input {
            location: repo.registration.location.clone(),
            sides: [ours, theirs],
            names: [first, second].map(|task| repo.task_name(task).to_owned()),
            shared: overlap.map(|overlap| overlap.paths.clone()),
        }))
    }

    fn answer(
        &self,
        input: &Self::Input,
        (): &mut (),
        run: &RunContext,
    ) -> Result<Self::Answer, Error> {
        let Input { location, sides, names, shared } =
            input.as_ref().map_err(|cause| Error::Refused((*cause).into()))?;
        let names = names.each_ref().map(String::as_str);
        read_conflicts(location, sides.each_ref(), names, shared.as_deref(), &run.interrupt)
            .map(Arc::new)
            .map_err(|JobError(cause)| Error::Refused(cause))
    }
}

fn merge_side(repo: &RepoFacts, task: &TaskId) -> Option<MergeSide> {
    match task {
        TaskId::Worktree(id) => repo.merge_side(repo.checkouts().iter().find(|one| one.id == *id)?),
        TaskId::Branch(_, name) => {
            let tip = &repo.layout.ready()?.refs.branch(name)?.tip;
            Some(MergeSide { head: Some(tip.clone()), uncommitted: None })
        }
    }
}
