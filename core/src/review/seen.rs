//! Works out which lines of a file's present change were seen, from the mark that was stored for an
//! earlier version of the change.
//!
//! Each run of changed lines in the mark is located in the present old side by the lines around it.
//! If the located runs differ from the present runs, the file is rebuilt as it was when marked and
//! compared with the file now. Any line that cannot be matched is unseen.

use std::ops::Range;

use foldhash::{HashMap, HashSet};
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::FileDelta;
use super::common_lines::{self, PlacedRun, hash_of};
use super::hunks::CONTEXT;
use crate::git::line_diff::Run;
use crate::model::{Blob, FileText, Mark, MarkHistory, MarkedRun, Seen, Withdrawal};

/// Returns a mark for the file's present change, in which the lines that `stored` still covers are
/// seen, and the file's overall state.
pub(crate) fn carry_over(file: FileDelta, stored: Option<&Mark>) -> (Mark, Seen) {
    let stored = stored.filter(|stored| !stored.is_blank());
    let places = AnchorPositions::of(file, stored.map_or(&[], |stored| &stored.runs));
    let mut mark = blank(file, &places);
    let Some(stored) = stored else { return (mark, Seen::Unseen) };

    let earlier = locate(stored, file, &places);
    let present = with_offsets(&mark).zip(file.runs).map(|(run, real)| run.at(real.before.start));
    let present: Vec<_> = present.collect();
    mark.is_metadata_seen = stored.is_metadata_seen && stored.metadata == mark.metadata;
    let is_all_found = earlier.len() == stored.runs.len();
    let mut has_same_lines = is_all_found && stored.added == mark.added && earlier == present;
    mark.history.last_seen.clone_from(&stored.history.last_seen);
    if has_same_lines {
        mark.seen.clone_from(&stored.seen);
        mark.history.withdrawn.clone_from(&stored.history.withdrawn);
    } else if is_all_found
        && stored.unseen_lines() == 0
        && common_lines::have_same_result(file.old, (stored, &earlier), (&mark, &present))
    {
        // The result is the same, and only the diff differs: how it pairs braces and blank lines
        // depends on how many the whole file has.
        has_same_lines = true;
        mark.seen.fill(true);
        mark.history.withdrawn.clone_from(&stored.history.withdrawn);
    } else {
        let matches = common_lines::find(file.old, (stored, &earlier), (&mark, &present));
        for (then, now) in matches.common {
            mark.seen[now] = stored.seen[then];
        }
        mark.history.withdrawn = matches.withdrawn;
        // With no change left, runs that cannot be found have landed.
        if !is_all_found && !file.runs.is_empty() {
            mark.history.withdrawn.extend(withdrawn_from_lost_runs(stored, &earlier, file.new));
        }
    }
    let is_same = has_same_lines && stored.metadata == mark.metadata;
    let seen = if !is_same || !mark.history.withdrawn.is_empty() {
        Seen::Changed
    } else if mark.is_metadata_seen && mark.unseen_lines() == 0 {
        Seen::Seen
    } else {
        Seen::Unseen
    };
    (mark, seen)
}

/// Whether the text of each line that a mark's change added is somewhere in `text`.
pub(crate) fn has_every_added_line(text: &FileText, mark: &Mark) -> bool {
    let present: HashSet<_> = text.raw_lines().map(hash_of).collect();
    mark.added.iter().all(|hash| present.contains(hash))
}

/// Finds the withdrawn lines among the stored runs that are missing from `located`. A line is
/// withdrawn if the user saw it added and its text is nowhere in the `new` side.
fn withdrawn_from_lost_runs(
    stored: &Mark,
    located: &[PlacedRun],
    new: &FileText,
) -> Vec<Withdrawal> {
    let present: HashSet<_> = new.raw_lines().map(hash_of).collect();
    let lost = with_offsets(stored)
        .filter(|run| located.binary_search_by_key(&run.seen, |it| it.seen).is_err());
    let lines = lost.flat_map(|run| {
        stored.added[run.added].iter().zip(&stored.seen[run.seen + run.old.len()..])
    });
    let gone = lines.filter(|(hash, is_seen)| **is_seen && !present.contains(*hash));
    gone.map(|_| Withdrawal { at: None, is_restored: false }).collect()
}

fn blank(file: FileDelta, places: &AnchorPositions) -> Mark {
    let runs = file.runs.iter().map(|run| {
        let anchor = anchor(file.old, run.before.start);
        let alike = places.with(anchor);
        MarkedRun {
            anchor,
            ordinal: alike.partition_point(|place| *place < run.before.start) as u32,
            alike: alike.len() as u32,
            old_side: with_neighbours(file.old, run.before.clone()),
            deleted: run.before.len() as u32,
            added: run.after.len() as u32,
        }
    });
    let added = file.runs.iter().flat_map(|run| run.after.clone());
    let lines = file.runs.iter().map(|run| run.before.len() + run.after.len()).sum();
    let blob = |id: Option<&[u8]>, text: &FileText| {
        Some(Blob { id: id?.to_vec(), size: text.bytes().len() })
    };
    let sides = Some([blob(file.ids[0], file.old), blob(file.ids[1], file.new)]);
    Mark {
        fingerprint: file.fingerprint,
        history: MarkHistory { sides, ..MarkHistory::default() },
        metadata: file.metadata,
        is_metadata_seen: false,
        runs: runs.collect(),
        added: added.map(|line| hash_of(file.new.raw_line(line as usize))).collect(),
        seen: vec![false; lines],
    }
}

/// A hash that identifies the position before an old line, by the lines on both sides of it.
fn anchor(old: &FileText, line: u32) -> u64 {
    with_neighbours(old, line..line)
}

fn with_neighbours(old: &FileText, lines: Range<u32>) -> u64 {
    let above = lines.start.min(CONTEXT);
    xxh3_64_with_seed(
        old.span(lines.start - above..lines.end.saturating_add(CONTEXT)),
        above.into(),
    )
}

/// An index from each [`anchor`] hash that is needed to all the positions in the old side that have
/// that hash, in order.
struct AnchorPositions(HashMap<u64, Vec<u32>>);

impl AnchorPositions {
    /// Finds the positions in the old side that have the same [`anchor`] hash as one of the file's
    /// present runs or one of the `stored` runs.
    fn of(FileDelta { old, runs, .. }: FileDelta, stored: &[MarkedRun]) -> Self {
        let starts = runs.iter().map(|run| run.before.start);
        let mut places: HashMap<_, _> =
            starts.clone().map(|line| (anchor(old, line), Vec::new())).collect();
        let own_count = places.len();
        places.extend(stored.iter().map(|run| (run.anchor, Vec::new())));
        // Positions with the same anchor are before the same line, which is far quicker to compare.
        // That line is not known for an anchor that is only stored.
        let next_lines: Option<HashSet<_>> = (places.len() == own_count)
            .then(|| starts.map(|line| old.raw_line(line as usize)).collect());
        for line in 0..=old.line_count() as u32 {
            if next_lines.as_ref().is_none_or(|next| next.contains(old.raw_line(line as usize)))
                && let Some(alike) = places.get_mut(&anchor(old, line))
            {
                alike.push(line);
            }
        }
        Self(places)
    }

    fn with(&self, anchor: u64) -> &[u32] {
        self.0.get(&anchor).map_or(&[], Vec::as_slice)
    }
}

/// A mark's runs with their offsets into the mark's lists. Each is at line zero until
/// [`PlacedRun::at`] moves it.
fn with_offsets(mark: &Mark) -> impl Iterator<Item = PlacedRun> {
    let (mut added, mut seen) = (0, 0);
    mark.runs.iter().map(move |run| {
        let placed =
            PlacedRun { old: 0..run.deleted, added: added..added + run.added as usize, seen };
        added = placed.added.end;
        seen += run.deleted as usize + run.added as usize;
        placed
    })
}

/// Locates the stored runs in the present old side, in order. Runs that cannot be found are left
/// out.
fn locate(stored: &Mark, file: FileDelta, places: &AnchorPositions) -> Vec<PlacedRun> {
    let begins_a_run =
        |line: &u32| file.runs.binary_search_by_key(line, |run: &Run| run.before.start).is_ok();
    let mut located = Vec::<PlacedRun>::new();
    for (run, placed) in stored.runs.iter().zip(with_offsets(stored)) {
        let (alike, ordinal) = (places.with(run.anchor), run.ordinal as usize);
        let fits = |line: &u32| {
            located.last().is_none_or(|last| last.old.end < *line)
                && *line as usize + run.deleted as usize <= file.old.line_count()
                && with_neighbours(file.old, *line..line.saturating_add(run.deleted))
                    == run.old_side
        };
        let line = if alike.len() == run.alike as usize {
            alike.get(ordinal).copied().filter(fits)
        } else {
            // A rebase added or removed positions with the same anchor, above this one or below it.
            let shifted = (ordinal + alike.len()).saturating_sub(run.alike as usize);
            let possible = alike.iter().take(ordinal.max(shifted) + 1).skip(ordinal.min(shifted));
            possible.copied().filter(begins_a_run).find(fits)
        };
        located.extend(line.map(|line| placed.at(line)));
    }
    located
}
