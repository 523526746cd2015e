//! Finds the edits that a worktree's sessions made outside every observed worktree, and the edits
//! that sessions from elsewhere made in the worktree and that are still among its changes.

use std::sync::Arc;

use super::changes;
use crate::agents::{EditReader, EditUndoer};
use crate::derive::{Facts, PlacedWork};
use crate::error::JobResult;
use crate::git::changes::{ChangeSource, FilesMemo, FilesRequest, Notes, read_changed_files};
use crate::git::read_task_times;
use crate::model::{ChangedFile, OutsideEdit, Refs, Scope, WorktreeId};
use crate::monitor::job::{
    About, ApplyContext, Job, JobClass, JobFacts, OnError, RunContext, set_if_changed,
};
use crate::monitor::task_log::{TaskEdits, read_task_log};

/// The job that finds the edits that sessions made in a worktree from elsewhere, or from it to
/// files outside every observed worktree.
pub(super) struct OutsideEdits(pub WorktreeId);

/// A worktree's changes and its sessions' edits, in which outside edits are looked for.
#[derive(Clone, PartialEq)]
pub(super) struct Input {
    changes: changes::Input,
    refs: Arc<Refs>,
    work: Arc<[Arc<PlacedWork>]>,
}

impl OutsideEdits {
    /// Returns the sessions' work in this worktree, if any of it is an edit made from another
    /// checkout, or an edit of a file outside every observed worktree.
    fn work<'a>(&self, facts: &'a Facts) -> Option<&'a Arc<[Arc<PlacedWork>]>> {
        facts.work_in(&self.0).filter(|work| work.iter().any(|placed| placed.has_outside_edits))
    }
}

impl Job for OutsideEdits {
    type Input = Input;
    type Memory = EditReader;
    type Output = Option<Vec<OutsideEdit>>;
    const CLASS: JobClass = JobClass::Verdicts;
    const ON_ERROR: OnError = OnError::Report("The edits from other worktrees cannot be read.");

    fn about(&self) -> About {
        About::Worktree(self.0.clone())
    }

    fn input(&self, JobFacts { facts, .. }: &JobFacts) -> Option<Input> {
        Some(Input {
            work: self.work(facts)?.clone(),
            changes: changes::Input::of(&self.0, facts)?,
            refs: facts.repositories.get(&self.0.repo)?.layout.ready()?.refs.clone(),
        })
    }

    fn invalidate(&self, facts: &mut Facts) {
        if self.work(facts).is_none()
            && let Some(worktree) = facts.worktree_mut(&self.0)
        {
            worktree.outside_edits = Arc::default();
        }
    }

    fn read(
        &self,
        input: &Input,
        reader: &mut EditReader,
        run: &RunContext,
    ) -> JobResult<Self::Output> {
        let changes::Input::Source(source @ ChangeSource { worktree: Some((checkout, _)), .. }) =
            &input.changes
        else {
            return Ok(None);
        };
        let times = read_task_times(&source.location, checkout, &input.refs, None)?;
        let (mut edits, mut incoming) = (Vec::new(), Vec::new());
        for placed in input.work.iter().filter(|placed| placed.has_outside_edits) {
            let edit = |from, into, path: &str, at| OutsideEdit {
                session: placed.session.clone(),
                from,
                into,
                path: path.to_owned(),
                at,
            };
            let unobserved = placed.unobserved.iter().filter(|(_, at)| times.contains(*at));
            edits.extend(unobserved.map(|(path, at)| edit(Some(self.0.clone()), None, path, *at)));
            incoming.extend(placed.files.values().filter(|file| file.is_from_outside).filter_map(
                |file| {
                    let at = file.edit.at.filter(|at| times.contains(*at))?;
                    Some(edit(file.from.clone(), Some(self.0.clone()), &file.path, at))
                },
            ));
        }

        let read = |incoming: &[OutsideEdit], log| {
            let only = Some(incoming.iter().map(|edit| edit.path.clone()).collect());
            let request = FilesRequest {
                scope: Scope::All,
                ignores_whitespace: false,
                only,
                max_diff_bytes: 0,
                wants_previews: false,
            };
            read_changed_files(
                source,
                &request,
                Notes { comments: &[], muted_flags: &Default::default() },
                log,
                &TaskEdits::new(&[], &mut EditUndoer::default(), &run.interrupt),
                &mut FilesMemo::default(),
                &run.interrupt,
            )
            .map(|read| read.files)
        };
        // No log is read unless one of the files is still changed.
        if !incoming.is_empty() && !read(&incoming, None)?.is_empty() {
            let (log, _) = read_task_log(&input.work, &[], &times, reader, &run.interrupt);
            let files = read(&incoming, Some(&log))?;
            edits.extend(
                incoming.into_iter().filter(|edit| files.iter().any(|file| holds(file, edit))),
            );
        }
        Ok(Some(edits))
    }

    fn apply(&self, outcome: JobResult<Self::Output>, context: &mut ApplyContext) {
        if let Some((edits, worktree)) =
            outcome.ok().flatten().zip(context.facts.worktree_mut(&self.0))
        {
            context.has_changed = set_if_changed(&mut worktree.outside_edits, edits.into());
        }
    }
}

/// Whether `file` is the edited file and still has changed lines by the session that made the edit.
/// A file whose lines cannot be shown is assumed to have some.
fn holds(file: &ChangedFile, edit: &OutsideEdit) -> bool {
    let mut runs = file.authors.iter().flat_map(|authors| authors.runs());
    file.path == edit.path
        && (file.not_shown.is_some() || runs.any(|run| run.turn.session == edit.session))
}
