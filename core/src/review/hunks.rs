//! Compares two files line by line, and groups the changed lines into hunks with context.

use std::hash::{Hash, Hasher};

use crate::git::line_diff::{self, Run};
use crate::model::{DiffLine, FileText, Hunk, LineKind};

/// The number of unchanged lines that are shown on each side of a hunk. Stored marks hash this many
/// neighbours of a change, so the number is part of the stored format and must not be changed.
pub(crate) const CONTEXT: u32 = 3;

/// The runs of changed lines between two files, or None if too many lines were reordered to compare
/// them.
pub(crate) fn runs(old: &FileText, new: &FileText) -> Option<Vec<Run>> {
    match [old, new].map(|text| text.line_count() as u32) {
        [0, 0] => Some(Vec::new()),
        [0, _] | [_, 0] => Some(line_diff::replacement(old.line_count(), new.line_count())),
        _ => line_diff::runs(old.raw_lines(), new.raw_lines()),
    }
}

pub(crate) fn runs_ignoring_whitespace(old: &FileText, new: &FileText) -> Option<Vec<Run>> {
    line_diff::runs(old.raw_lines().map(WithoutWhitespace), new.raw_lines().map(WithoutWhitespace))
}

/// The number that an old line has on the new side, or None if it was deleted.
pub(crate) fn follow(runs: &[Run], line: u32) -> Option<u32> {
    match runs[..runs.partition_point(|run| run.before.start <= line)].last() {
        None => Some(line),
        Some(run) => Some(line.checked_sub(run.before.end)? + run.after.end),
    }
}

/// Splits runs into one group for each hunk. Runs share a hunk when their lines of context would
/// touch.
pub(crate) fn groups(runs: &[Run]) -> impl Iterator<Item = &[Run]> {
    runs.chunk_by(|first, second| second.before.start - first.before.end <= 2 * CONTEXT)
}

pub(crate) fn changed_lines(run: &Run) -> impl Iterator<Item = DiffLine> {
    let line = |kind, old, new| DiffLine { kind, old, new, seen: None };
    let deleted = run.before.clone().map(move |old| line(LineKind::Deleted, Some(old), None));
    deleted.chain(run.after.clone().map(move |new| line(LineKind::Added, None, Some(new))))
}

/// Builds the hunk for one of the [`groups`]. `seen` tells whether each changed line was seen.
pub(crate) fn hunk(
    group: &[Run],
    old_lines: usize,
    seen: impl Fn(&DiffLine) -> Option<bool>,
) -> Hunk {
    let (first, last) = (&group[0], &group[group.len() - 1]);
    let (above, below) =
        (first.before.start.min(CONTEXT), (old_lines as u32 - last.before.end).min(CONTEXT));
    let old = first.before.start - above..last.before.end + below;
    let new = first.after.start - above..last.after.end + below;
    let context = |(old, new)| DiffLine {
        kind: LineKind::Context,
        old: Some(old),
        new: Some(new),
        seen: None,
    };
    let (mut lines, mut next) = (Vec::new(), (old.start, new.start));
    for run in group {
        lines.extend((next.0..run.before.start).zip(next.1..).map(context));
        lines.extend(changed_lines(run).map(|line| DiffLine { seen: seen(&line), ..line }));
        next = (run.before.end, run.after.end);
    }
    lines.extend((next.0..old.end).zip(next.1..).map(context));
    Hunk {
        old: old.start as usize..old.end as usize,
        new: new.start as usize..new.end as usize,
        lines,
    }
}

/// A line that compares and hashes as if it had no whitespace.
#[derive(Default)]
struct WithoutWhitespace<'a>(&'a [u8]);

impl WithoutWhitespace<'_> {
    fn visible(&self) -> impl Iterator<Item = u8> {
        self.0.iter().copied().filter(|byte| !byte.is_ascii_whitespace())
    }
}

impl PartialEq for WithoutWhitespace<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.visible().eq(other.visible())
    }
}

impl Eq for WithoutWhitespace<'_> {}

impl Hash for WithoutWhitespace<'_> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        for byte in self.visible() {
            state.write_u8(byte);
        }
    }
}

impl AsRef<[u8]> for WithoutWhitespace<'_> {
    fn as_ref(&self) -> &[u8] {
        self.0
    }
}
