//! Builds a diff that has only some of the changed lines of another.

use super::{FileDelta, hunks};
use crate::git::line_diff::Run;
use crate::model::{DiffLine, FileText};

/// A diff that shows only some of the changed lines of a wider diff. Both have the same new side.
/// The changes that are left out are already applied to this diff's old side.
#[derive(Default)]
pub(crate) struct Narrowed {
    old: Vec<u8>,
    old_lines: u32,
    new_lines: u32,
    pub runs: Vec<Run>,
    /// For each changed line, in the order of `runs`, its index among the changed lines of the diff
    /// that this one was narrowed from.
    pub places: Vec<u32>,
    /// For each deleted line, in order, its number on this diff's old side and on the old side of
    /// the diff that this one was narrowed from.
    pub deleted: Vec<(u32, u32)>,
}

impl Narrowed {
    /// Narrows `whole` to the changed lines for which `keeps` returns true. `keeps` is given each
    /// line's index among the changed lines, and the line.
    pub fn new(whole: FileDelta, mut keeps: impl FnMut(usize, &DiffLine) -> bool) -> Self {
        let (mut narrowed, mut place) = (Self::default(), 0);
        for run in whole.runs {
            narrowed.copy(whole.new, run.after.start);
            for line in hunks::changed_lines(run) {
                match (keeps(place, &line), line.old) {
                    (true, Some(deleted)) => {
                        narrowed.deleted.push((narrowed.old_lines, deleted));
                        narrowed.run(place).before.end += 1;
                        narrowed.push(whole.old.raw_line(deleted as usize));
                    }
                    (true, None) => {
                        narrowed.run(place).after.end += 1;
                        narrowed.new_lines += 1;
                    }
                    (false, Some(_)) => {}
                    (false, None) => narrowed.copy(whole.new, narrowed.new_lines + 1),
                }
                place += 1;
            }
        }
        narrowed.copy(whole.new, whole.new.line_count() as u32);
        narrowed
    }

    pub fn old_side(&self) -> FileText {
        FileText::new(self.old.clone())
    }

    /// Copies the lines of the new side up to `end` unchanged.
    fn copy(&mut self, new: &FileText, end: u32) {
        for line in self.new_lines..end {
            self.push(new.raw_line(line as usize));
        }
        self.new_lines = end;
    }

    fn push(&mut self, line: &[u8]) {
        if self.old.last().is_some_and(|last| *last != b'\n') {
            self.old.push(b'\n');
        }
        self.old.extend(line);
        self.old_lines += 1;
    }

    /// Records a changed line at the current position, and returns the run that it belongs to.
    fn run(&mut self, place: usize) -> &mut Run {
        let (old, new) = (self.old_lines, self.new_lines);
        self.places.push(place as u32);
        if self.runs.last().is_none_or(|run| (run.before.end, run.after.end) != (old, new)) {
            self.runs.push(Run { before: old..old, after: new..new });
        }
        let last = self.runs.len() - 1;
        &mut self.runs[last]
    }
}
