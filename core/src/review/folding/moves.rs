//! Matches blocks of deleted lines with blocks of added ones, in time that is linear in both.

use std::ops::Range;
use std::sync::Arc;

use foldhash::{HashMap, HashMapExt};
use xxhash_rust::xxh3::xxh3_64;

use crate::git::line_diff::Run;
use crate::model::{BlockKind, ChangedBlock, FileText, OtherEnd};

const MIN_LINES: usize = 3;
const MIN_LETTERS: usize = 20;
/// The minimum block length, in lines, of each round of matching. Long blocks are matched first, so
/// that a short match of a few common lines cannot break up a long block.
const LENGTHS: [usize; 3] = [32, 8, MIN_LINES];
/// The most deleted blocks that are tried as the origin of one added block, when several begin with
/// the same lines.
const MAX_CANDIDATES: usize = 8;
/// The most lines between two moved blocks that count as an edit within one larger moved block.
const MAX_EDITED_LINES: usize = 12;
/// The base of the rolling hash by which blocks of lines are compared. It must be odd.
const BASE: u64 = 0x9e37_79b9_7f4a_7c15;

/// The deleted and the added lines of one file that are in runs long enough to have moved.
#[derive(Debug, Default)]
pub(super) struct MovableLines {
    sides: [Vec<HashedLine>; 2],
    has_meaningful_indentation: bool,
}

/// A deleted or added line, reduced to what is needed to find where it moved.
#[derive(Debug)]
struct HashedLine {
    /// A hash of the line without the white space at its ends.
    hash: u64,
    number: u32,
    /// The number of the changed region that the line is in. Two lines are in the same region if no
    /// unchanged line with a letter or digit lies between them.
    place: u32,
    /// The number of letters and digits in the line, counted up to [`MIN_LETTERS`].
    letters: u8,
    /// The width of the line's indentation in columns, or None if the line is blank.
    indent: Option<u16>,
}

impl MovableLines {
    pub fn of(
        texts: [&FileText; 2],
        runs: &[Run],
        is_reformatted: impl Fn(&Run) -> bool,
        has_meaningful_indentation: bool,
    ) -> Self {
        let (mut sides, mut place, mut end) = ([Vec::new(), Vec::new()], 0, 0);
        for run in runs {
            let between = texts[0].span(end..run.before.start);
            place += u32::from(between.iter().any(|byte| is_letter(*byte)));
            end = run.before.end;
            for (side, lines) in [&run.before, &run.after].into_iter().enumerate() {
                if lines.len() >= MIN_LINES && !is_reformatted(run) {
                    let hashed = |number| HashedLine::of(texts[side], number, place);
                    sides[side].extend(lines.clone().map(hashed));
                }
            }
        }
        Self { sides, has_meaningful_indentation }
    }
}

/// Whether a byte is a letter or a digit, or begins a character outside ASCII.
fn is_letter(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte >= 0xc0
}

impl HashedLine {
    /// The separator that a [`Side`] puts after each run of adjacent lines, so that no match spans
    /// two runs.
    const GAP: Self = Self { hash: 0, number: 0, place: 0, letters: 0, indent: None };

    fn of(text: &FileText, number: u32, place: u32) -> Self {
        const TAB_COLUMNS: usize = 8;
        let line = text.raw_line(number as usize);
        let (content, margin) = (line.trim_ascii(), line.len() - line.trim_ascii_start().len());
        let columns = line[..margin].iter().map(|it| if *it == b'\t' { TAB_COLUMNS } else { 1 });
        let letters = content.iter().filter(|byte| is_letter(**byte)).take(MIN_LETTERS);
        Self {
            hash: xxh3_64(content),
            number,
            place,
            letters: letters.count() as u8,
            indent: u16::try_from(columns.sum::<usize>()).ok().filter(|_| !content.is_empty()),
        }
    }
}

/// The deleted lines, or the added lines, of all the files in one list. Each run of adjacent lines
/// is followed by a separator that is marked in `is_taken`, so that no match can span two runs.
struct Side<'a> {
    /// Each line with the index of its file.
    lines: Vec<(usize, &'a HashedLine)>,
    is_taken: Vec<bool>,
    /// The rolling hash of the lines before each index.
    prefixes: Vec<u64>,
}

impl<'a> Side<'a> {
    fn of(files: &[&'a MovableLines], side: usize) -> Self {
        let count: usize = files.iter().map(|own| own.sides[side].len()).sum();
        // Each run has at least `MIN_LINES` lines, and is followed by one more entry.
        let room = count + count / MIN_LINES + 1;
        let mut all = Self {
            lines: Vec::with_capacity(room),
            is_taken: Vec::with_capacity(room),
            prefixes: Vec::with_capacity(room),
        };
        all.prefixes.push(0);
        for (file, own) in files.iter().enumerate() {
            for run in own.sides[side].chunk_by(|line, next| line.number + 1 == next.number) {
                run.iter().for_each(|line| all.push(file, line, false));
                all.push(file, &HashedLine::GAP, true);
            }
        }
        all
    }

    fn push(&mut self, file: usize, line: &'a HashedLine, is_taken: bool) {
        self.prefixes
            .push(self.prefixes[self.lines.len()].wrapping_mul(BASE).wrapping_add(line.hash));
        self.lines.push((file, line));
        self.is_taken.push(is_taken);
    }

    /// The start and the hash of every stretch of `length` adjacent lines that are all still
    /// unmatched.
    fn windows(&self, length: usize) -> Vec<(usize, u64)> {
        let (factor, mut free, mut windows) = (BASE.wrapping_pow(length as u32), 0, Vec::new());
        for (index, is_taken) in self.is_taken.iter().enumerate() {
            free = if *is_taken { 0 } else { free + 1 };
            if free >= length {
                let (start, end) = (index + 1 - length, index + 1);
                let before = self.prefixes[start].wrapping_mul(factor);
                windows.push((start, self.prefixes[end].wrapping_sub(before)));
            }
        }
        windows
    }
}

/// A block of lines that was deleted in one place and added in another. `starts` has the block's
/// first index among the deleted lines and among the added lines.
struct Match {
    starts: [usize; 2],
    length: usize,
}

/// Returns the moved blocks of each file's old and new side, and the edits between them.
pub(super) fn find(files: &[&MovableLines], paths: &[Arc<str>]) -> Vec<[Vec<ChangedBlock>; 2]> {
    let mut sides = [0, 1].map(|side| Side::of(files, side));
    let matches: Vec<_> = LENGTHS.into_iter().flat_map(|it| take_matches(&mut sides, it)).collect();
    let mut blocks = vec![[Vec::new(), Vec::new()]; files.len()];
    for Match { starts, length } in matches {
        let [old, new] = [0, 1].map(|side| &sides[side].lines[starts[side]..][..length]);
        let ends = [old[0], new[0]];
        // Lines that stayed where they were have only been indented.
        if (old[0].0, old[0].1.place) == (new[0].0, new[0].1.place) {
            continue;
        }
        let shifts: Vec<_> = match ends.map(|(file, _)| files[file].has_meaningful_indentation) {
            [false, false] => Vec::new(),
            _ => old.iter().zip(new).map(|(old, new)| shift(old.1, new.1)).collect(),
        };
        let indent = shifts.iter().flatten().next().copied().unwrap_or(0);
        let is_odd =
            |at: u32| shifts.get(at as usize).copied().flatten().is_some_and(|it| it != indent);
        let mut start = 0;
        while start < length as u32 {
            let same = (start..length as u32).take_while(|at| is_odd(*at) == is_odd(start));
            let end = start + same.count() as u32;
            let lines = |side: usize| ends[side].1.number + start..ends[side].1.number + end;
            for (side, other) in [(0, 1), (1, 0)] {
                let other = OtherEnd { path: paths[ends[other].0].clone(), lines: lines(other) };
                let kind = if is_odd(start) {
                    BlockKind::Reindented(other)
                } else {
                    BlockKind::Moved { other, indent }
                };
                blocks[ends[side].0][side].push(ChangedBlock { lines: lines(side), kind });
            }
            start = end;
        }
    }
    blocks.iter_mut().flatten().for_each(add_edits);
    blocks
}

fn shift(old: &HashedLine, new: &HashedLine) -> Option<i32> {
    Some(i32::from(new.indent?) - i32::from(old.indent?))
}

/// Matches blocks of at least `length` lines that are still unmatched, and marks their lines as
/// taken.
fn take_matches([old, new]: &mut [Side; 2], length: usize) -> Vec<Match> {
    let added = new.windows(length);
    // The deleted windows are grouped by hash. Within a group the earliest comes last, where it is
    // cheap to drop.
    let mut deleted = if added.is_empty() { Vec::new() } else { old.windows(length) };
    deleted.sort_unstable_by_key(|&(start, hash)| (hash, std::cmp::Reverse(start)));
    let (mut lists, mut end) = (HashMap::<u64, Range<usize>>::with_capacity(deleted.len()), 0);
    for same in deleted.chunk_by(|one, other| one.1 == other.1) {
        lists.insert(same[0].1, end..end + same.len());
        end += same.len();
    }

    let (mut matches, mut next) = (Vec::new(), 0);
    for (start, hash) in added {
        let Some(list) = lists.get_mut(&hash).filter(|_| start >= next) else { continue };
        let common = |from: usize| {
            let is_same = |(at, to): &(usize, usize)| {
                !old.is_taken[*at]
                    && !new.is_taken[*to]
                    && old.lines[*at].1.hash == new.lines[*to].1.hash
            };
            (from..).zip(start..).take_while(is_same).count()
        };
        while list.start < list.end && common(deleted[list.end - 1].0) < length {
            list.end -= 1;
        }
        let candidates =
            deleted[list.start.max(list.end.saturating_sub(MAX_CANDIDATES))..list.end].iter();
        let Some((from, common)) =
            candidates.map(|(from, _)| (*from, common(*from))).max_by_key(|it| it.1)
        else {
            continue;
        };
        let letters =
            new.lines[start..][..common].iter().map(|(_, line)| usize::from(line.letters));
        if letters.sum::<usize>() < MIN_LETTERS {
            // No part of the block has more letters than all of it.
            next = start + common - length + 1;
            continue;
        }
        old.is_taken[from..][..common].fill(true);
        new.is_taken[start..][..common].fill(true);
        matches.push(Match { starts: [from, start], length: common });
        next = start + common;
    }
    matches
}

/// Sorts the moved blocks of one side of a file. Where a few lines separate two blocks that moved
/// together, it adds those lines as a [`BlockKind::Edited`] block.
fn add_edits(blocks: &mut Vec<ChangedBlock>) {
    blocks.sort_by_key(|block| block.lines.start);
    let edit = |[first, second]: &[ChangedBlock; 2]| {
        let (BlockKind::Moved { other: before, .. }, BlockKind::Moved { other: after, .. }) =
            (&first.kind, &second.kind)
        else {
            return None;
        };
        let (lines, other) =
            (first.lines.end..second.lines.start, before.lines.end..after.lines.start);
        let is_small = |lines: &Range<u32>| (1..=MAX_EDITED_LINES).contains(&lines.len());
        (before.path == after.path && is_small(&lines) && is_small(&other)).then(|| {
            let other = OtherEnd { path: before.path.clone(), lines: other };
            ChangedBlock { lines, kind: BlockKind::Edited(other) }
        })
    };
    let edits: Vec<_> = blocks.array_windows().filter_map(edit).collect();
    blocks.extend(edits);
}
