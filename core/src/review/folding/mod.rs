//! Finds the changed lines that need no close reading: moved, reformatted and repeated ones.
//!
//! Each file is first read alone, which finds its reformatted lines and hashes the others. The
//! hashes of all the files are then matched, since lines can move from one file to another.

mod formatting;
mod languages;
mod literals;
mod moves;
#[cfg(test)]
mod tests;

use std::ops::Range;
use std::sync::Arc;

use foldhash::HashMap;
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::hunks;
use crate::git::line_diff::Run;
use crate::model::{BlockKind, ChangedBlock, FileText, Foldable, HunkPlace, Repeat};
use moves::MovableLines;

/// In how many places the same hunk must occur to count as repeated.
const MIN_REPEATS: usize = 3;

/// One file's change, reduced to what is needed to find its foldable lines.
#[derive(Debug, Default)]
pub(crate) struct HashedChange {
    reformatted: Vec<Run>,
    /// The number of changed lines inside `reformatted`, whose ranges may also span unchanged
    /// lines.
    reformatted_lines: usize,
    movable: MovableLines,
    hunks: Vec<HashedHunk>,
}

/// One hunk, reduced to what is needed to find the same hunk in other places.
#[derive(Debug)]
struct HashedHunk {
    /// A hash of the hunk's changed lines. It is None if they have no letter or digit, since equal
    /// hunks of mere punctuation are not the same edit.
    hash: Option<u64>,
    /// The lines from the hunk's first change to its last, on the old side and on the new side.
    span: [Range<u32>; 2],
    /// How many of the hunk's changed lines were not just reformatted.
    lines: usize,
}

impl HashedChange {
    pub fn of(path: &str, old: &FileText, new: &FileText, runs: &[Run]) -> Self {
        let reformatted = formatting::find(path, old, new, runs);
        let is_reformatted = |run: &Run| {
            let after = reformatted.partition_point(|span| span.before.start <= run.before.start);
            reformatted[..after].last().is_some_and(|span| run.before.end <= span.before.end)
        };
        let size = |run: &Run| run.before.len() + run.after.len();
        let has_meaningful_indentation = languages::has_meaningful_indentation(path);
        let hunk = |group: &[Run]| {
            let (first, last) = (&group[0], &group[group.len() - 1]);
            HashedHunk {
                hash: hash_of(group, [old, new]),
                span: [first.before.start..last.before.end, first.after.start..last.after.end],
                lines: group.iter().filter(|run| !is_reformatted(run)).map(size).sum(),
            }
        };
        Self {
            reformatted_lines: runs.iter().filter(|run| is_reformatted(run)).map(size).sum(),
            movable: MovableLines::of([old, new], runs, is_reformatted, has_meaningful_indentation),
            hunks: hunks::groups(runs).map(hunk).collect(),
            reformatted,
        }
    }
}

/// Hashes a hunk's changed lines, and the unchanged ones between them.
fn hash_of(group: &[Run], [old, new]: [&FileText; 2]) -> Option<u64> {
    let (first, last) = (group.first()?, group.last()?);
    let (old, new) = (
        old.span(first.before.start..last.before.end),
        new.span(first.after.start..last.after.end),
    );
    let has_words = old.iter().chain(new).any(u8::is_ascii_alphanumeric);
    has_words.then(|| xxh3_64_with_seed(new, xxh3_64_with_seed(old, 0)))
}

/// One changed file, as [`foldable`] takes it.
pub(crate) struct FileToFold<'a> {
    pub path: &'a str,
    pub change: &'a HashedChange,
    /// Whether this file's hunks take part in the search for repeated hunks, either as the first
    /// occurrence or as a folded repeat.
    pub may_repeat: bool,
}

/// Finds the moved, reformatted and repeated lines of each file. `files` must be in reading order,
/// since the first occurrence of a repeated hunk is the one that stays unfolded.
pub(crate) fn foldable(files: &[FileToFold]) -> Vec<Foldable> {
    let paths: Vec<Arc<str>> = files.iter().map(|file| file.path.into()).collect();
    let movable: Vec<_> = files.iter().map(|file| &file.change.movable).collect();
    let mut all = Vec::with_capacity(files.len());
    for (file, mut blocks) in files.iter().zip(moves::find(&movable, &paths)) {
        let is_moved = |block: &&ChangedBlock| !matches!(block.kind, BlockKind::Edited(_));
        let moved_lines = blocks.iter().flatten().filter(is_moved).map(|it| it.lines.len()).sum();
        let HashedChange { reformatted, reformatted_lines, .. } = file.change;
        let folded_lines = reformatted_lines + blocks.iter().flatten().map(folded).sum::<usize>();
        for Run { before, after } in reformatted {
            for (side, lines, other) in [(0, before, after), (1, after, before)] {
                let (lines, kind) = (lines.clone(), BlockKind::Reformatted(other.clone()));
                blocks[side].extend((!lines.is_empty()).then_some(ChangedBlock { lines, kind }));
            }
        }
        blocks.iter_mut().for_each(|side| side.sort_by_key(|block| block.lines.start));
        let (reformatted_lines, repeats) = (*reformatted_lines, Vec::new());
        all.push(Foldable { blocks, repeats, moved_lines, reformatted_lines, folded_lines });
    }
    add_repeats(files, &paths, &mut all);
    all
}

/// How many of a block's lines are folded as moved: all of them if the block moved unchanged, and
/// otherwise none.
fn folded(block: &ChangedBlock) -> usize {
    if matches!(block.kind, BlockKind::Moved { .. }) { block.lines.len() } else { 0 }
}

/// Finds the hunks that occur in several places, and records them in `all`. Hunks that contain
/// moved lines are left out.
fn add_repeats(files: &[FileToFold], paths: &[Arc<str>], all: &mut [Foldable]) {
    let mut by_hash = Vec::new();
    for (index, file) in files.iter().enumerate().filter(|(_, file)| file.may_repeat) {
        let holds_move = |hunk: &HashedHunk| {
            all[index].blocks.iter().zip(&hunk.span).any(|(blocks, span)| {
                let from = blocks.partition_point(|block| block.lines.end <= span.start);
                let mut inside = blocks[from..].iter().take_while(|it| it.lines.start < span.end);
                inside.any(|block| !matches!(block.kind, BlockKind::Reformatted(_)))
            })
        };
        let hunks = file.change.hunks.iter().enumerate().filter(|(_, hunk)| !holds_move(hunk));
        by_hash.extend(hunks.filter_map(|(number, hunk)| Some((hunk.hash?, index, number))));
    }
    let mut counts = HashMap::<u64, usize>::default();
    by_hash.iter().for_each(|(hash, ..)| *counts.entry(*hash).or_default() += 1);
    by_hash.retain(|(hash, ..)| counts[hash] >= MIN_REPEATS);
    by_hash.sort_unstable();
    for same in by_hash.chunk_by(|one, other| one.0 == other.0) {
        let hashed = |file: usize, hunk: usize| &files[file].change.hunks[hunk];
        let place = |&(_, file, hunk): &(u64, usize, usize)| HunkPlace {
            path: paths[file].clone(),
            hunk,
            line: hashed(file, hunk).span[1].start,
        };
        let places: Arc<[_]> = same.iter().map(place).collect();
        for (earlier, &(_, file, hunk)) in same.iter().enumerate() {
            all[file].repeats.push(Repeat { hunk, places: places.clone(), is_first: earlier == 0 });
            all[file].folded_lines += if earlier == 0 { 0 } else { hashed(file, hunk).lines };
        }
    }
    all.iter_mut().for_each(|file| file.repeats.sort_by_key(|repeat| repeat.hunk));
}
