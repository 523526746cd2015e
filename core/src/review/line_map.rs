//! Finds the lines of a partial diff of a file in the task's whole change, which is what seen marks
//! are stored for.

use super::narrowing::Narrowed;
use super::{FileDelta, hunks};
use crate::git::line_diff::{self, Run};
use crate::model::{DiffLine, FileText};

/// Maps the changed lines of one diff of a file, such as a single commit's, to the same lines in
/// the task's whole change.
pub(crate) struct LineMap<'a> {
    /// The diff from the partial diff's old side to the whole change's old side. `new_side_runs` is
    /// the same for the new sides.
    old_side_runs: Vec<Run>,
    new_side_runs: Vec<Run>,
    /// For a [`Narrowed`] diff, each deleted line's number in that diff and in the whole change. If
    /// set, it is used instead of `old_side_runs`, which could pair a line with an identical line
    /// elsewhere.
    deleted: Option<&'a [(u32, u32)]>,
    runs: &'a [Run],
    /// For each of the whole change's `runs`, the index of its first line in [`Mark::seen`].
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
            deleted: None,
            runs: whole.runs,
            offsets: offsets.collect(),
        }
    }

    /// The map for a diff that was narrowed from the whole change.
    pub fn of_narrowed(narrowed: &'a Narrowed, whole: FileDelta<'a>) -> Self {
        Self { deleted: Some(&narrowed.deleted), ..Self::new(whole, whole) }
    }

    /// Whether the whole change has the same effect as this line of the partial diff. For an added
    /// line, the whole change's new side must contain it. For a deleted line, the whole change must
    /// delete it.
    pub fn has(&self, changed: &DiffLine) -> bool {
        match changed.new {
            Some(added) => hunks::follow(&self.new_side_runs, added).is_some(),
            None => self.place_of(changed).is_some(),
        }
    }

    /// The line's index in [`Mark::seen`], or None if the whole change does not delete or add it.
    pub fn place_of(&self, changed: &DiffLine) -> Option<u32> {
        if let Some(old) = changed.old {
            let line = match self.deleted {
                Some(deleted) => {
                    deleted[deleted.binary_search_by_key(&old, |(own, _)| *own).ok()?].1
                }
                None => hunks::follow(&self.old_side_runs, old)?,
            };
            let at = self.runs.partition_point(|run| run.before.end <= line);
            return Some(line.checked_sub(self.runs.get(at)?.before.start)? + self.offsets[at]);
        }
        let line = hunks::follow(&self.new_side_runs, changed.new?)?;
        let at = self.runs.partition_point(|run| run.after.end <= line);
        let run = self.runs.get(at)?;
        Some(line.checked_sub(run.after.start)? + run.before.len() as u32 + self.offsets[at])
    }
}
