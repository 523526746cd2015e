//! Finds the lines of a partial diff of a file in the task's whole change, which is what seen marks
//! are stored for.

use super::{FileDelta, hunks};
use crate::git::line_diff::{self, Run};
use crate::model::{DiffLine, FileText};

/// Maps the changed lines of one diff of a file, such as a single commit's, to the same lines in
/// the task's whole change.
pub(crate) struct LineMap<'a> {
    /// The runs that turn each shown side into that side of the whole change.
    old_side_runs: Vec<Run>,
    new_side_runs: Vec<Run>,
    runs: &'a [Run],
    /// The index in [`Mark::seen`] at which each run begins.
    offsets: Vec<u32>,
}

impl<'a> LineMap<'a> {
    pub fn new(shown: FileDelta, whole: FileDelta<'a>) -> Self {
        let runs_between = |from: &FileText, to: &FileText| {
            let unrelated = || line_diff::replacement(from.line_count(), to.line_count());
            if from == to { Vec::new() } else { hunks::runs(from, to).unwrap_or_else(unrelated) }
        };
        let offsets = whole.runs.iter().scan(0, |next, run| {
            Some(std::mem::replace(next, *next + (run.before.len() + run.after.len()) as u32))
        });
        Self {
            old_side_runs: runs_between(shown.old, whole.old),
            new_side_runs: runs_between(shown.new, whole.new),
            runs: whole.runs,
            offsets: offsets.collect(),
        }
    }

    /// Whether the whole change also has this line's effect: its result contains an added line, or
    /// it deletes a deleted one.
    pub fn has(&self, changed: &DiffLine) -> bool {
        match changed.new {
            Some(added) => hunks::follow(&self.new_side_runs, added).is_some(),
            None => self.place_of(changed).is_some(),
        }
    }

    /// The line's index in [`Mark::seen`], or None if the whole change does not delete or add it.
    pub fn place_of(&self, changed: &DiffLine) -> Option<u32> {
        if let Some(old) = changed.old {
            let line = hunks::follow(&self.old_side_runs, old)?;
            let at = self.runs.partition_point(|run| run.before.end <= line);
            return Some(line.checked_sub(self.runs.get(at)?.before.start)? + self.offsets[at]);
        }
        let line = hunks::follow(&self.new_side_runs, changed.new?)?;
        let at = self.runs.partition_point(|run| run.after.end <= line);
        let run = self.runs.get(at)?;
        Some(line.checked_sub(run.after.start)? + run.before.len() as u32 + self.offsets[at])
    }
}
