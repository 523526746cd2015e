//! Finds lines that a task has committed to a file but that its working file no longer has.
//!
//! A merge would bring these lines in, although the diff of the working file does not show them.
//! They have a seen mark of their own, since the file's mark follows the working file.

use std::sync::Arc;

use super::comparison::{FileComparison, NO_METADATA};
use super::content::Loader;
use super::pairs::FilePair;
use super::view::StoredMarks;
use crate::git::line_diff::Run;
use crate::model::{DiffLine, FileDiff, FileText, Mark, NotShown};
use crate::review::line_map::LineMap;
use crate::review::{hunks, seen};

/// The key under which the mark of a file's committed change is stored. It cannot clash with a
/// path, because no path starts with `/`.
pub(super) fn mark_path(path: &str) -> String {
    format!("/{path}")
}

/// The part of a file's committed change that its uncommitted edits undo.
pub(super) struct CommittedOnly {
    /// The file's change from the task's start to `HEAD`.
    pub change: FileComparison,
    /// The mark of that whole change. A line counts as seen if it was seen here or in the working
    /// file.
    pub mark: Mark,
    /// For each line in [`Mark::seen`], whether the working file lacks that change.
    is_lacking: Vec<bool>,
    /// Whether the working file also lacks a change that is not a line, such as the file's creation
    /// or its mode.
    pub lacks_metadata: bool,
}

impl CommittedOnly {
    /// Compares a file's committed change with its `working` change. Returns None if the working
    /// file has all that was committed.
    pub fn find(
        loader: &mut Loader,
        pair: &FilePair,
        working: Option<&FileComparison>,
        marks: StoredMarks,
    ) -> Option<Self> {
        // Only the filter program could tell whether the two differ, and neither has lines to show.
        if working.is_some_and(|it| matches!(it.not_shown, Some(NotShown::Filtered(_)))) {
            return None;
        }
        let change = FileComparison::load(loader, pair.committed.as_ref()?)?;
        let line_map = working.map(|working| LineMap::new(change.delta(), working.delta()));
        let changed = change.runs.iter().flat_map(hunks::changed_lines);
        let is_lacking: Vec<_> = changed
            .map(|line| line_map.as_ref().is_none_or(|line_map| !line_map.has(&line)))
            .collect();
        let metadata = change.metadata();
        let lacks_metadata =
            metadata != NO_METADATA && working.is_none_or(|it| it.metadata() != metadata);
        if !lacks_metadata && !is_lacking.contains(&true) {
            return None;
        }
        let own = marks.committed.and_then(|bytes| Mark::from_bytes(bytes));
        let (mut mark, _) = seen::carry_over(change.delta(), own.as_ref());
        let (as_working, _) = seen::carry_over(change.delta(), marks.read(&change).as_ref());
        mark.is_metadata_seen |= as_working.is_metadata_seen;
        for (own, other) in mark.seen.iter_mut().zip(as_working.seen) {
            *own |= other;
        }
        Some(Self { change, mark, is_lacking, lacks_metadata })
    }

    pub fn unseen_lines(&self) -> usize {
        let lines = self.is_lacking.iter().zip(&self.mark.seen);
        lines.filter(|(is_lacking, is_seen)| **is_lacking && !**is_seen).count()
    }

    pub fn is_seen(&self) -> bool {
        self.unseen_lines() == 0 && (self.mark.is_metadata_seen || !self.lacks_metadata)
    }

    /// Builds a diff that ends at the committed file and changes only the lines that the working
    /// file lacks. It also returns, for each hunk, the indices of its lines in [`Mark::seen`].
    pub fn diff(&self) -> (FileDiff, Vec<Vec<u32>>) {
        let FileComparison { old, new, runs: all, .. } = &self.change;
        let mut before = OldSideBuilder::default();
        let mut place = 0;
        for run in all {
            before.keep(new, run.after.start);
            for line in hunks::changed_lines(run) {
                match (self.is_lacking[place], line.old) {
                    (true, Some(deleted)) => before.delete(old.raw_line(deleted as usize), place),
                    (true, None) => before.add(place),
                    (false, Some(_)) => {}
                    (false, None) => before.keep(new, before.new_lines + 1),
                }
                place += 1;
            }
        }
        before.keep(new, new.line_count() as u32);

        let (mut places, mut hunks, mut of_hunks) =
            (before.places.into_iter(), Vec::new(), Vec::new());
        for group in hunks::groups(&before.runs) {
            let mut hunk =
                hunks::hunk(group, before.old_lines as usize, |_: &DiffLine| Some(false));
            let mut own = Vec::new();
            for (line, place) in
                hunk.lines.iter_mut().filter(|it| it.seen.is_some()).zip(&mut places)
            {
                line.seen = Some(self.mark.seen[place as usize]);
                own.push(place);
            }
            hunks.push(hunk);
            of_hunks.push(own);
        }
        (FileDiff { old: Arc::new(FileText::new(before.bytes)), new: new.clone(), hunks }, of_hunks)
    }
}

/// Builds the old side of [`CommittedOnly::diff`]: the committed file without the changes that the
/// working file lacks.
#[derive(Default)]
struct OldSideBuilder {
    bytes: Vec<u8>,
    old_lines: u32,
    new_lines: u32,
    runs: Vec<Run>,
    /// The index in [`Mark::seen`] of each changed line, in the order of the runs.
    places: Vec<u32>,
}

impl OldSideBuilder {
    /// Copies the committed lines up to `end` unchanged.
    fn keep(&mut self, committed: &FileText, end: u32) {
        for line in self.new_lines..end {
            self.push(committed.raw_line(line as usize));
        }
        self.new_lines = end;
    }

    fn delete(&mut self, line: &[u8], place: usize) {
        self.run(place).before.end += 1;
        self.push(line);
    }

    fn add(&mut self, place: usize) {
        self.run(place).after.end += 1;
        self.new_lines += 1;
    }

    fn push(&mut self, line: &[u8]) {
        if self.bytes.last().is_some_and(|last| *last != b'\n') {
            self.bytes.push(b'\n');
        }
        self.bytes.extend(line);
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
