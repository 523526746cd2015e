//! A task's changes in brief, for every snapshot. It keeps a few numbers for each file and no text.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use gix::bstr::ByteSlice;

use super::comparison::{Comparison, counts};
use super::memo::Memo;
use super::renames::{self, RenameMemo};
use super::{ChangeSource, seen};
use crate::error::Outcome;
use crate::git::display_path;
use crate::git::stacks::{StackMemo, StackRequest, read_start};
use crate::model::{
    ChangeSummary, ChangeTotals, CommitId, FileDigest, Location, RefName, Refs, Seen, Start,
};

#[derive(Default)]
pub(crate) struct SummaryMemo {
    rules: u64,
    renames: RenameMemo,
    tallies: Memo<Option<Tally>>,
}

#[derive(Clone, Copy)]
struct Tally {
    insertions: u32,
    deletions: u32,
    seen: Seen,
    digest: FileDigest,
    is_unreadable: bool,
}

pub(crate) fn read_summary(
    source: &ChangeSource,
    memo: &mut SummaryMemo,
    interrupt: &AtomicBool,
) -> Outcome<ChangeSummary> {
    let mut summary = ChangeSummary { start: source.start.clone(), ..Default::default() };
    let is_clean = source.worktree.as_ref().is_none_or(|(_, uncommitted)| uncommitted.is_empty());
    if is_clean && source.start.commit == source.start.head {
        *memo = SummaryMemo::default();
        return Ok(summary);
    }
    // Nobody is waiting to read it, so it takes one core.
    let workshop = source.workshop(1, interrupt)?;
    let pairs = source.pairs_since(&source.start.commit, &workshop)?;
    let rules = source.rules(&pairs);
    if memo.rules != rules {
        *memo = SummaryMemo { rules, ..Default::default() };
    }
    let pairs = renames::join(pairs, &mut memo.renames, &workshop)?;
    let items: Vec<_> = pairs.iter().map(|pair| (pair, source.marks_of(pair))).collect();
    let tallies = memo.tallies.results(&workshop, &items, |loader, (pair, marks)| {
        let file = Comparison::load(loader, pair)?;
        let (insertions, deletions) = counts(&file.runs);
        Some(Tally {
            insertions: insertions as u32,
            deletions: deletions as u32,
            seen: marks.read().map_or(Seen::Unseen, |mark| seen::judge(&file, Some(&mark)).1),
            digest: file.digest(),
            is_unreadable: file.is_unreadable(),
        })
    })?;
    memo.tallies.retain(|tally| !tally.is_some_and(|tally| tally.is_unreadable));

    let (mut totals, mut digests) = (ChangeTotals::default(), Vec::new());
    for (pair, tally) in pairs.iter().zip(tallies) {
        let Some(tally) = tally else { continue };
        totals.add(tally.insertions as usize, tally.deletions as usize, tally.seen);
        digests.push((display_path(pair.path.as_bstr()), tally.digest));
    }
    (summary.totals, summary.files) = (totals, Arc::new(digests.into_iter().collect()));
    Ok(summary)
}

/// For `tip` as if it were all of the task, taking no mark into account.
pub(crate) fn summarize_commit(
    location: &Location,
    refs: &Arc<Refs>,
    branch: Option<&RefName>,
    tip: &CommitId,
    interrupt: &AtomicBool,
) -> Outcome<ChangeSummary> {
    let request = StackRequest {
        location: location.clone(),
        refs: refs.clone(),
        verdicts: Arc::default(),
        heads: Vec::new(),
        objects: Default::default(),
    };
    let start = read_start(&request, branch, Some(tip), &mut StackMemo::default(), interrupt)?;
    summarize_from(location, start, interrupt)
}

/// Between the two commits of `start`.
pub(crate) fn summarize_from(
    location: &Location,
    start: Start,
    interrupt: &AtomicBool,
) -> Outcome<ChangeSummary> {
    let source = ChangeSource {
        location: location.clone(),
        worktree: None,
        start,
        marks: None,
        rules_stamp: 0,
        objects: Default::default(),
    };
    read_summary(&source, &mut SummaryMemo::default(), interrupt)
}
