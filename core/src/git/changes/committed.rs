//! Finds lines that a task has committed to a file but that its working file no longer has.
//!
//! A merge would bring these lines in, although the diff of the working file does not show them.
//! They have a seen mark of their own, since the file's mark follows the working file.

use std::sync::Arc;

use super::comparison::{FileComparison, NO_METADATA};
use super::content::Loader;
use super::pairs::FilePair;
use super::view::StoredMarks;
use crate::model::{DiffLine, FileDiff, Mark, NotShown};
use crate::review::line_map::LineMap;
use crate::review::narrowing::Narrowed;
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
    /// The seen mark for all of `change`. A line counts as seen if the user marked it in the
    /// committed change or in the working file's change.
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
        // The working file's own mark keeps track of withdrawn lines.
        mark.history.withdrawn.clear();
        mark.is_metadata_seen |= as_working.is_metadata_seen;
        for (own, other) in mark.seen.iter_mut().zip(as_working.seen) {
            *own |= other;
        }
        Some(Self { change, mark, is_lacking, lacks_metadata })
    }

    /// Whether the working file lacks the changed line with this index in [`Mark::seen`].
    pub fn lacks(&self, place: u32) -> bool {
        self.is_lacking[place as usize]
    }

    pub fn unseen_lines(&self) -> usize {
        let lines = self.is_lacking.iter().zip(&self.mark.seen);
        lines.filter(|(is_lacking, is_seen)| **is_lacking && !**is_seen).count()
    }

    pub fn is_seen(&self) -> bool {
        self.unseen_lines() == 0 && (self.mark.is_metadata_seen || !self.lacks_metadata)
    }

    /// Builds a diff whose new side is the committed file, and which has only the changed lines
    /// that the working file lacks. Also returns, for each hunk, the indices of its lines in
    /// [`Mark::seen`].
    pub fn diff(&self) -> (FileDiff, Vec<Vec<u32>>) {
        let before = Narrowed::new(self.change.delta(), |place, _| self.is_lacking[place]);
        let old = Arc::new(before.old_side());

        let (mut places, mut hunks, mut of_hunks) =
            (before.places.into_iter(), Vec::new(), Vec::new());
        for group in hunks::groups(&before.runs) {
            let mut hunk = hunks::hunk(group, old.line_count(), |_: &DiffLine| Some(false));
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
        (FileDiff { old, new: self.change.new.clone(), hunks }, of_hunks)
    }
}
