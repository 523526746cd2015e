//! Finds the logged edit that last added or deleted each changed line of a file. That edit is the
//! line's *author*.
//!
//! The search starts from the file as it is now and undoes the edits, newest first. The lines that
//! an edit added are removed and get that edit as their author, and the lines that it deleted are
//! put back. Each edit is thus looked for in a file much like the file that it produced, so a line
//! is matched by its place and not by its text alone. An edit that cannot be placed for sure is the
//! author of nothing.

mod line_edit;
mod locate;
#[cfg(test)]
mod tests;

use std::ops::Range;

pub(crate) use line_edit::{LineEdit, LineHash};

use crate::git::line_diff::Run;
use crate::model::{FileText, LineKind};
use crate::review::hunks;
use line_edit::EditHunk;
use locate::{Match, Occurrence};

/// The logged edits that added or deleted each changed line of one file. An edit is given as its
/// index in the list that was passed to [`attribute`].
pub(crate) struct Attribution {
    /// For each line of the new side, the edit that added it, if the line is changed and the edit
    /// is known.
    pub added: Vec<Option<u32>>,
    /// For each line of the old side, the edit that deleted it.
    pub deleted: Vec<Option<u32>>,
    /// For each edit, how many lines it added, and how many of those are gone with no later edit to
    /// explain it. Very short lines such as `}` are not counted.
    pub losses: Vec<(usize, usize)>,
}

/// Finds which of `edits` added or deleted each changed line of a file. The edits are oldest first,
/// and `runs` is the diff from `old` to `new`.
pub(crate) fn attribute(
    old: &FileText,
    new: &FileText,
    runs: &[Run],
    edits: &[&LineEdit],
) -> Attribution {
    let (old, new) = (LineHash::of_lines(old), LineHash::of_lines(new));
    let mut file = UndoneFile {
        lines: new.clone(),
        origins: (0..new.len() as u32).map(Origin::Present).collect(),
        authors: vec![None; new.len()],
        drift: 0,
    };
    let mut losses = vec![(0, 0); edits.len()];
    for (index, edit) in edits.iter().enumerate().rev() {
        if let LineEdit::Deleted(lines) = edit {
            let lines = lines.as_ref().unwrap_or(&old);
            if file.undo_deletion(lines, index as u32) {
                continue;
            }
        }
        for hunk in edit.hunks().iter().rev() {
            losses[index].1 += file.undo(hunk, index as u32, matches!(edit, LineEdit::Written(_)));
        }
        losses[index].0 = edit.added().filter(|line| line.is_distinctive()).count();
        if matches!(edit, LineEdit::Created(_)) {
            break;
        }
    }

    let to_undone = line_edit::diff(&old, &file.lines);
    let deleter = |line| match file.origins[hunks::follow(&to_undone, line)? as usize] {
        Origin::Restored(edit) => Some(edit),
        Origin::Present(_) | Origin::Other => None,
    };
    let (mut added, mut deleted) =
        (file.authors.clone(), (0..old.len() as u32).map(deleter).collect::<Vec<_>>());
    keep_to_runs(&mut added, &new, runs.iter().map(|run| run.after.clone()));
    keep_to_runs(&mut deleted, &old, runs.iter().map(|run| run.before.clone()));
    Attribution { added, deleted, losses }
}

/// Where a line of an [`UndoneFile`] came from.
#[derive(Clone, Copy)]
enum Origin {
    /// The line is in the file as it is now, with this number.
    Present(u32),
    /// The line was put back by undoing the edit with this index, which had deleted it.
    Restored(u32),
    Other,
}

/// A file's line hashes while its logged edits are being undone, newest first.
struct UndoneFile {
    lines: Vec<LineHash>,
    origins: Vec<Origin>,
    /// For each line of the file as it is now, the index of the edit that added it, if that edit
    /// has been found yet.
    authors: Vec<Option<u32>>,
    /// How many lines below its logged position the last exactly matched hunk was found. The next
    /// hunk is looked for at the same offset first.
    drift: isize,
}

impl UndoneFile {
    /// Undoes one hunk, and returns how many of the lines that it added were not found, not
    /// counting very short lines.
    ///
    /// The lines of a whole-file write are not removed, since the file may have had them before. If
    /// an earlier edit turns out to have added such a line, that edit becomes the line's author.
    fn undo(&mut self, hunk: &EditHunk, edit: u32, is_whole_write: bool) -> usize {
        let after = hunk.side(LineKind::Deleted);
        let start = hunk.start.map(|start| start as usize);
        let expected: Vec<_> = start
            .iter()
            .flat_map(|start| [start.saturating_add_signed(self.drift), *start])
            .collect();
        let matches = match locate::find_exactly(&self.lines, &after, &expected) {
            Occurrence::Ambiguous => return 0,
            Occurrence::At(found) => {
                self.drift = start.map_or(self.drift, |start| found as isize - start as isize);
                let one =
                    |line| Match { hunk: line..line + 1, file: found + line..found + line + 1 };
                // A hunk that leaves no line still has a place.
                let place = Match { hunk: 0..0, file: found..found };
                std::iter::once(place).chain((0..after.len()).map(one)).collect()
            }
            Occurrence::Nowhere if self.is_reverted(hunk, &expected) => Vec::new(),
            Occurrence::Nowhere => locate::find_roughly(&self.lines, &after),
        };

        // The hunk's lines that it left in the file, each with the lines that it deleted above it.
        let mut left = Vec::new();
        for group in hunk.lines.split_inclusive(|(kind, _)| *kind != LineKind::Deleted) {
            let kind = Some(group[group.len() - 1].0).filter(|kind| *kind != LineKind::Deleted);
            left.push((&group[..group.len() - usize::from(kind.is_some())], kind));
        }
        let is_added = |line: usize| left[line].1 == Some(LineKind::Added);
        let is_lost = |line: &usize| is_added(*line) && after[*line].is_distinctive();
        let found: usize = matches.iter().map(|it| it.hunk.clone().filter(is_lost).count()).sum();
        let lost = (0..after.len()).filter(is_lost).count() - found;
        let Some((first, last)) = matches.first().zip(matches.last()) else { return lost };

        let (span, mut rebuilt) = (first.file.start..last.file.end, Vec::new());
        let restored = |lines: Range<usize>| {
            let deleted = left[lines].iter().flat_map(|(deleted, _)| *deleted);
            deleted.map(|(_, line)| (*line, Origin::Restored(edit)))
        };
        let (mut next_line, mut next_kept) = (0, span.start);
        for Match { hunk: own, file } in &matches {
            let has_added = own.clone().any(is_added);
            rebuilt.extend(restored(next_line..own.start));
            rebuilt.extend(self.slice(next_kept..file.start));
            for line in own.clone() {
                rebuilt.extend(restored(line..line + 1));
                // Context that a formatter joined to an added line goes back as it was.
                if has_added && !is_added(line) {
                    rebuilt.push((after[line], Origin::Other));
                }
            }
            if has_added {
                for origin in &self.origins[file.clone()] {
                    if let Origin::Present(line) = origin {
                        self.authors[*line as usize] = Some(edit);
                    }
                }
            } else {
                rebuilt.extend(self.slice(file.clone()));
            }
            next_line = own.end;
            next_kept = file.end;
        }
        rebuilt.extend(restored(next_line..left.len()));
        if !is_whole_write {
            self.lines.splice(span.clone(), rebuilt.iter().map(|(line, _)| *line));
            self.origins.splice(span, rebuilt.iter().map(|(_, origin)| *origin));
        }
        lost
    }

    /// Undoes the deletion of the file, by restoring its `lines`. Returns false, and does nothing,
    /// if most of the present lines have no author, since something unlogged has then restored the
    /// file.
    fn undo_deletion(&mut self, lines: &[LineHash], edit: u32) -> bool {
        let is_unexplained = |(line, origin): (LineHash, Origin)| {
            line.is_distinctive()
                && matches!(origin, Origin::Present(at) if self.authors[at as usize].is_none())
        };
        if 2 * self.slice(0..self.lines.len()).filter(|it| is_unexplained(*it)).count()
            > self.lines.len()
        {
            return false;
        }
        self.lines = lines.to_vec();
        self.origins = vec![Origin::Restored(edit); lines.len()];
        self.drift = 0;
        true
    }

    /// Whether the file has the hunk's lines as they were before the edit.
    fn is_reverted(&self, hunk: &EditHunk, expected: &[usize]) -> bool {
        let before = hunk.side(LineKind::Added);
        // If the hunk begins or ends with an added line, its old side would also be found when the
        // added lines were only changed later, so that would prove no revert.
        let is_enclosed = [hunk.lines.first(), hunk.lines.last()]
            .iter()
            .flatten()
            .all(|(kind, _)| *kind != LineKind::Added);
        is_enclosed
            && matches!(locate::find_exactly(&self.lines, &before, expected), Occurrence::At(_))
    }

    fn slice(&self, range: Range<usize>) -> impl Iterator<Item = (LineHash, Origin)> {
        self.lines[range.clone()].iter().copied().zip(self.origins[range].iter().copied())
    }
}

/// Clears the author of each line that is outside the diff's `runs` of changed lines.
///
/// If the lines just outside a run equal those at its other end, the diff and the log can disagree
/// on which copy is the changed one. The author then moves from the outside copy to the copy in the
/// run.
fn keep_to_runs(
    authors: &mut [Option<u32>],
    lines: &[LineHash],
    runs: impl Iterator<Item = Range<u32>>,
) {
    let runs: Vec<_> = runs.map(|run| run.start as usize..run.end as usize).collect();
    let mut outside = authors.to_vec();
    for run in &runs {
        outside[run.clone()].fill(None);
    }
    for (author, outside) in authors.iter_mut().zip(&outside) {
        author.take_if(|_| outside.is_some());
    }
    for run in runs {
        let mut take_over = |own: usize, other: usize| {
            let fits =
                authors[own].is_none() && outside[other].is_some() && lines[own] == lines[other];
            if fits {
                authors[own] = outside[other];
            }
            fits
        };
        _ = run.clone().zip(run.end..lines.len()).all(|(own, other)| take_over(own, other));
        _ = run.clone().rev().zip((0..run.start).rev()).all(|(own, other)| take_over(own, other));
    }
}
