//! Works out a task's checks and which of them are stale, for the snapshot and for the query.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use jiff::Timestamp;

use crate::derive::{Facts, PlacedWork};
use crate::error::JobResult;
use crate::git::read_task_times;
use crate::git::status::Uncommitted;
use crate::git::writes::{LoggedWrite, read_writes};
use crate::model::{CheckKind, CheckRun, Checkout, Location, Refs, TaskChecks, Tests, WorktreeId};

/// Everything that a task's checks depend on, besides the times of its files.
#[derive(Clone, PartialEq)]
pub(super) struct ChecksSource {
    location: Location,
    checkout: Checkout,
    refs: Arc<Refs>,
    uncommitted: Arc<Uncommitted>,
    pub work: Arc<[Arc<PlacedWork>]>,
}

impl ChecksSource {
    /// Gathers what a worktree's checks are read from. Returns none until the worktree's status is
    /// known.
    pub fn of(id: &WorktreeId, facts: &Facts) -> Option<Self> {
        Some(Self {
            location: facts.registration(id.repo)?.location.clone(),
            checkout: facts.checkout(id).filter(|checkout| checkout.is_readable())?.clone(),
            refs: facts.repositories.get(&id.repo)?.layout.ready()?.refs.clone(),
            uncommitted: facts.worktree(id)?.uncommitted.clone()?,
            work: facts.work_in(id).cloned().unwrap_or_default(),
        })
    }

    /// Reads the checks of one kind, or of all kinds if `kind` is None. The `turn` of each run is
    /// not filled in.
    pub fn read(&self, kind: Option<CheckKind>, interrupt: &AtomicBool) -> JobResult<TaskChecks> {
        let times = read_task_times(&self.location, &self.checkout, &self.refs, None)?;
        let mut runs = Vec::new();
        for placed in self.work.iter().filter(|placed| !placed.check_folders.is_empty()) {
            let own = placed.work.checks().filter(|it| kind.is_none_or(|kind| it.kind == kind));
            runs.extend(own.filter(|check| times.contains(check.started_at)).filter_map(|check| {
                let subfolder = placed.check_folders.get(check.folder.as_deref()?)?.clone();
                Some(CheckRun {
                    check,
                    session: placed.session.clone(),
                    turn: None,
                    subfolder,
                    is_stale: false,
                    changed_files: 0,
                })
            }));
        }
        // This sort keeps the order of ties without a second copy of the runs.
        runs.sort_by_cached_key(|run| run.check.started_at);
        let Some(oldest) = runs.first().map(|run| run.check.started_at) else {
            return Ok(TaskChecks::default());
        };

        let mut logged = BTreeMap::<String, (Timestamp, LoggedWrite)>::new();
        for file in self.work.iter().flat_map(|placed| placed.files.values()) {
            let Some(at) = file.edit.at.filter(|at| times.contains(*at)) else { continue };
            let write = LoggedWrite {
                edited_ms: file.edit.by_tool.flatten().map(Timestamp::as_millisecond),
                deleted_ms: file.edit.is_deleted.then_some(at.as_millisecond()),
            };
            if logged.get(&file.path).is_none_or(|(earlier, _)| *earlier < at) {
                logged.insert(file.path.clone(), (at, write));
            }
        }
        let logged = logged.into_iter().map(|(path, (_, write))| (path, write)).collect();
        let writes = read_writes(
            &self.location,
            &self.checkout,
            &self.uncommitted,
            &logged,
            oldest,
            interrupt,
        )?;
        let is_prose: Vec<_> = writes.iter().map(|write| write.is_prose()).collect();
        for run in &mut runs {
            for (_, is_prose) in
                writes.iter().zip(&is_prose).filter(|(write, _)| write.is_after(&run.check))
            {
                run.changed_files += 1;
                run.is_stale |= !is_prose;
            }
        }
        Ok(TaskChecks { tests: Tests::of(&runs), runs, writes })
    }
}
