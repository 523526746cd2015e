//! Matches the changed lines of two diffs that have the same old side: the diff that the user
//! marked as seen, and the present diff.
//!
//! A deleted line matches if both diffs delete that very line. Added lines are matched by comparing
//! the new sides of the two diffs, because one more edit can make a diff pair braces and blank
//! lines differently and so put untouched lines in another run. A match is refused if it would hide
//! that a line moved.

use std::ops::Range;

use foldhash::{HashMap, HashSet};
use xxhash_rust::xxh3::xxh3_64;

use super::hunks;
use crate::git::line_diff;
use crate::model::{FileText, Mark, Withdrawal};

pub(super) fn hash_of(line: &[u8]) -> [u8; 8] {
    xxh3_64(line).to_le_bytes()
}

/// One run of changed lines in a mark, with its position in the old side and in the mark's lists.
#[derive(Debug, PartialEq, Eq)]
pub(super) struct PlacedRun {
    /// The lines that the run deletes, numbered in the present old side.
    pub old: Range<u32>,
    /// The indices in [`Mark::added`] of the lines that the run adds.
    pub added: Range<usize>,
    /// The index of the run's first line in [`Mark::seen`].
    pub seen: usize,
}

impl PlacedRun {
    pub fn at(self, line: u32) -> Self {
        Self { old: line..line + self.old.len() as u32, ..self }
    }
}

/// How the changed lines of the diff that the user marked relate to those of the file's present
/// diff.
pub(super) struct Matches {
    /// The lines that both diffs change, each as its index in [`Mark::seen`] of the earlier mark
    /// and of the present one.
    pub common: Vec<(usize, usize)>,
    /// The withdrawn lines: those that the earlier mark recorded, at their new positions, and those
    /// that have been withdrawn since.
    pub withdrawn: Vec<Withdrawal>,
}

/// Matches the changed lines of the diff that the user marked with those of the present diff. Both
/// diffs have the old side `old`, and each is given as a mark and its runs.
pub(super) fn find(
    old: &FileText,
    earlier: (&Mark, &[PlacedRun]),
    present: (&Mark, &[PlacedRun]),
) -> Matches {
    let old: Vec<_> = old.raw_lines().map(hash_of).collect();
    let (then, now) = (RebuiltFile::of(&old, earlier), RebuiltFile::of(&old, present));
    let edits = line_diff::runs(then.hashes.iter().copied(), now.hashes.iter().copied());
    let edits =
        edits.unwrap_or_else(|| line_diff::replacement(then.hashes.len(), now.hashes.len()));
    let counterpart = |line: usize| Some(hunks::follow(&edits, line as u32)? as usize);
    let inserted: HashSet<_> = edits.iter().flat_map(|edit| edit.after.clone()).collect();
    let inserted_hashes: HashSet<_> =
        inserted.iter().map(|line| now.hashes[*line as usize]).collect();

    let (mut common, mut line_matches) = (Vec::new(), Vec::new());
    for (before, after) in then.old_lines.iter().zip(&now.old_lines) {
        line_matches.push(match (*before, *after) {
            (OldLine::Deleted { seen: before }, OldLine::Deleted { seen: after }) => {
                common.push((before, after));
                OldLineMatch::Neutral
            }
            (OldLine::Kept { at: before }, OldLine::Kept { at: after }) => {
                match counterpart(before) {
                    Some(line) if line == after => OldLineMatch::Unmoved,
                    None if inserted_hashes.contains(&then.hashes[before]) => {
                        OldLineMatch::Displaced
                    }
                    _ => OldLineMatch::Neutral,
                }
            }
            _ => OldLineMatch::Neutral,
        });
    }
    let barriers = barriers_above(&line_matches);
    let mut spare = HashMap::<_, Vec<_>>::default();
    for added in &then.added {
        let found = counterpart(added.at)
            .and_then(|line| now.added.binary_search_by_key(&line, |other| other.at).ok());
        if let Some(other) = found.map(|position| &now.added[position])
            && barriers[added.above] == barriers[other.above]
        {
            common.push((added.seen, other.seen));
        } else if found.is_none() {
            let kind = (barriers[added.above], then.hashes[added.at]);
            spare.entry(kind).or_default().push(added.seen);
        }
    }
    // Where two nearby lines are identical, the diff may now call the old one added and the added
    // one old.
    let matched: HashSet<_> = common.iter().map(|(_, now)| *now).collect();
    for added in now.added.iter().filter(|added| !matched.contains(&added.seen)) {
        if !inserted.contains(&(added.at as u32))
            && let Some(alike) = spare.get_mut(&(barriers[added.above], now.hashes[added.at]))
        {
            common.extend(alike.pop().map(|seen| (seen, added.seen)));
        }
    }
    let withdrawn = withdrawn(earlier.0, [&then, &now], &edits, &common);
    Matches { common, withdrawn }
}

/// Lists the withdrawn lines: those that `mark` already records, and the seen changes that have
/// been undone since. `edits` is the diff from the file as it was marked, `then`, to the file
/// `now`.
fn withdrawn(
    mark: &Mark,
    [then, now]: [&RebuiltFile; 2],
    edits: &[line_diff::Run],
    common: &[(usize, usize)],
) -> Vec<Withdrawal> {
    let place = |line: u32| {
        let edit = edits.get(edits.partition_point(|edit| edit.before.end <= line));
        hunks::follow(edits, line).or(edit.map(|edit| edit.after.start))
    };
    let is_gone = |line: usize| hunks::follow(edits, line as u32).is_none();
    let gone = |line: usize| Withdrawal { at: place(line as u32), is_restored: false };
    let earlier = mark.history.withdrawn.iter();
    let mut found: Vec<_> =
        earlier.map(|it| Withdrawal { at: it.at.and_then(place), ..*it }).collect();

    let matched: HashSet<_> = common.iter().map(|(then, _)| *then).collect();
    let unmatched =
        then.added.iter().filter(|it| mark.seen[it.seen] && !matched.contains(&it.seen));
    let mut substitutes = HashMap::<_, usize>::default();
    for added in unmatched {
        if is_gone(added.at) {
            found.push(gone(added.at));
        } else {
            *substitutes.entry(then.hashes[added.at]).or_default() += 1;
        }
    }
    for (before, after) in then.old_lines.iter().zip(&now.old_lines) {
        match (*before, *after) {
            (OldLine::Deleted { seen }, OldLine::Kept { at }) if mark.seen[seen] => {
                found.push(Withdrawal { at: Some(at as u32), is_restored: true });
            }
            // Of an old line and an identical added one, the diff may have deleted the old one.
            (OldLine::Kept { at }, OldLine::Kept { .. }) if is_gone(at) => {
                if let Some(count @ 1..) = substitutes.get_mut(&then.hashes[at]) {
                    *count -= 1;
                    found.push(gone(at));
                }
            }
            _ => {}
        }
    }
    found
}

/// Whether applying each of the two diffs to `old` gives the same file.
pub(super) fn have_same_result(
    old: &FileText,
    earlier: (&Mark, &[PlacedRun]),
    present: (&Mark, &[PlacedRun]),
) -> bool {
    let old: Vec<_> = old.raw_lines().map(hash_of).collect();
    RebuiltFile::of(&old, earlier).hashes == RebuiltFile::of(&old, present).hashes
}

/// What becomes of a line of the old side when the file as the user marked it is compared with the
/// file as it is now.
#[derive(Clone, Copy, PartialEq)]
enum OldLineMatch {
    /// Both the marked and the present file have the line, and comparing them pairs the line with
    /// itself.
    Unmoved,
    /// The line does not show whether added lines have moved. Either a diff deletes it, or the
    /// comparison pairs it with an identical line, or it takes the place of an added line that has
    /// gone.
    Neutral,
    /// Both the marked and the present file have the line, yet comparing them shows it as deleted
    /// in one place and inserted in another. Added lines have therefore moved past it, or past
    /// lines identical to it.
    Displaced,
}

/// For each position in the old side, the number of barriers above it. A barrier is an old line
/// that an added line cannot move across and still count as seen. Every old line is a barrier,
/// except in a stretch between unmoved lines that is all [`OldLineMatch::Neutral`].
fn barriers_above(line_matches: &[OldLineMatch]) -> Vec<usize> {
    let (mut counts, mut count) = (vec![0], 0);
    for stretch in
        line_matches.chunk_by(|a, b| (*a == OldLineMatch::Unmoved) == (*b == OldLineMatch::Unmoved))
    {
        let is_barrier = stretch.iter().any(|line_match| *line_match != OldLineMatch::Neutral);
        for _ in stretch {
            count += usize::from(is_barrier);
            counts.push(count);
        }
    }
    counts
}

/// The file that results from applying a mark's runs to the old side, as a hash of each line.
#[derive(Default)]
struct RebuiltFile {
    hashes: Vec<[u8; 8]>,
    old_lines: Vec<OldLine>,
    added: Vec<AddedLine>,
}

/// What a mark's change does to one line of the old side: it keeps it as the line `at` of the
/// rebuilt file, or deletes it, with the index `seen` in [`Mark::seen`].
#[derive(Clone, Copy)]
enum OldLine {
    Kept { at: usize },
    Deleted { seen: usize },
}

/// A line that a mark's change adds, with its number `at` in the rebuilt file and its index `seen`
/// in [`Mark::seen`].
struct AddedLine {
    at: usize,
    /// The number of the old side's line before which this line was inserted.
    above: usize,
    seen: usize,
}

impl RebuiltFile {
    fn of(old: &[[u8; 8]], (mark, runs): (&Mark, &[PlacedRun])) -> Self {
        let mut file = Self::default();
        for run in runs {
            file.keep(&old[..run.old.start as usize]);
            let first_added = run.seen + run.old.len();
            file.old_lines.extend((run.seen..first_added).map(|seen| OldLine::Deleted { seen }));
            for (hash, seen) in mark.added[run.added.clone()].iter().zip(first_added..) {
                let (at, above) = (file.hashes.len(), file.old_lines.len());
                file.added.push(AddedLine { at, above, seen });
                file.hashes.push(*hash);
            }
        }
        file.keep(old);
        file
    }

    /// Copies the lines of `old` that have not been copied or deleted yet. `old` is a prefix of the
    /// old side.
    fn keep(&mut self, old: &[[u8; 8]]) {
        for hash in &old[self.old_lines.len()..] {
            self.old_lines.push(OldLine::Kept { at: self.hashes.len() });
            self.hashes.push(*hash);
        }
    }
}
