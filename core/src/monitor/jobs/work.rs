//! Sorts the sessions' edits and checks by worktree. It reads nothing, and only the sessions that
//! changed are sorted again.

use std::collections::BTreeMap;
use std::sync::Arc;

use crate::agents::{SessionWork, WorkIndex};
use crate::derive::{PlacedWork, WorkByWorktree, WorktreeFinder};
use crate::error::JobResult;
use crate::model::{SessionId, WorktreeId};
use crate::monitor::job::{About, ApplyContext, Job, JobClass, JobFacts, OnError, RunContext};

/// The job that groups the sessions' edits and checks by the worktree that they happened in.
pub(super) struct Work;

/// Each session's work as it was last grouped by worktree, and the finder that grouped it.
#[derive(Default)]
pub(super) struct Memory {
    finder: WorktreeFinder,
    sessions: foldhash::HashMap<SessionId, Sorted>,
}

/// One session's work, and its part in each worktree.
struct Sorted {
    work: Arc<SessionWork>,
    parts: Vec<(WorktreeId, Arc<PlacedWork>)>,
}

impl Job for Work {
    type Input = (Vec<Arc<WorkIndex>>, WorktreeFinder);
    type Memory = Memory;
    type Output = WorkByWorktree;
    const CLASS: JobClass = JobClass::Own;
    const ON_ERROR: OnError = OnError::Report("The sessions' edits cannot be sorted by worktree.");
    const HOLDS_SNAPSHOT: bool = true;

    fn about(&self) -> About {
        About::Everything
    }

    fn input(&self, JobFacts { facts, .. }: &JobFacts) -> Option<Self::Input> {
        // Before the first scan is complete, a task would seem to have had no test run.
        let mut readings = facts.roots.keys().map(|agent| facts.readings.get(agent));
        if facts.work.is_none() && !readings.all(|it| it.is_some_and(|it| it.progress.is_none())) {
            return None;
        }
        let work = facts.readings.values().map(|reading| reading.work.clone());
        Some((work.collect(), WorktreeFinder::new(facts)))
    }

    fn read(
        &self,
        (indexes, finder): &Self::Input,
        memory: &mut Memory,
        _: &RunContext,
    ) -> JobResult<WorkByWorktree> {
        if memory.finder != *finder {
            *memory = Memory { finder: finder.clone(), ..Memory::default() };
        }
        if !finder.has_worktrees() {
            return Ok(WorkByWorktree::new());
        }
        let mut before = std::mem::take(&mut memory.sessions);
        let mut all = BTreeMap::<WorktreeId, Vec<Arc<PlacedWork>>>::new();
        for (id, work) in indexes.iter().flat_map(|index| index.iter()) {
            let known = before.remove(id).filter(|known| Arc::ptr_eq(&known.work, work));
            let sorted = known.unwrap_or_else(|| {
                let parts =
                    finder.place(id, work).into_iter().map(|(id, part)| (id, Arc::new(part)));
                Sorted { work: work.clone(), parts: parts.collect() }
            });
            for (worktree, part) in &sorted.parts {
                all.entry(worktree.clone()).or_default().push(part.clone());
            }
            memory.sessions.insert(id.clone(), sorted);
        }
        Ok(all.into_iter().map(|(id, parts)| (id, parts.into())).collect())
    }

    fn apply(&self, outcome: JobResult<WorkByWorktree>, context: &mut ApplyContext) {
        let Ok(mut work) = outcome else { return };
        context.has_changed = context.facts.work.is_none();
        let mut before = context.facts.work.take().unwrap_or_default();
        for (id, parts) in &mut work {
            match before.remove(id).filter(|before| before == parts) {
                Some(before) => *parts = before,
                None => context.also_changed.push(About::Worktree(id.clone())),
            }
        }
        context.also_changed.extend(before.into_keys().map(About::Worktree));
        context.facts.work = Some(work);
    }
}
