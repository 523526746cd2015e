//! Summarises a task's changes for the snapshot. It keeps a few numbers for each file and no text.

use std::cell::LazyCell;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use gix::bstr::ByteSlice;
use jiff::Timestamp;

use super::committed::CommittedOnly;
use super::comparison::{FileComparison, counts};
use super::findings::{self, Findings};
use super::read_state::{DiffContext, Memo};
use super::renames::RenameMemo;
use super::withdrawn::{self, Listed};
use super::working_file::FileFinder;
use super::{ChangeSource, optional_id};
use crate::error::JobResult;
use crate::git::stacks::{StackMemo, StackRequest, read_start};
use crate::git::{display_path, history};
use crate::model::{
    ChangeSummary, ChangeTotals, CommitId, FileDigest, Fingerprint, Location, Marks, Seen, Start,
    TaskRef,
};
use crate::review::flags::flags;
use crate::review::line_map::LineMap;
use crate::review::seen;

/// The results of the last [`read_summary`], so that the next call rereads only the files that
/// changed.
#[derive(Default)]
pub(crate) struct SummaryMemo {
    rules: u64,
    renames: [RenameMemo; 2],
    tallies: Memo<(Option<Tally>, Option<CommittedTally>, Findings)>,
    has_withdrawn: Memo<bool>,
}

/// What the summary keeps of one changed file.
#[derive(Clone, Copy)]
struct Tally {
    insertions: u32,
    deletions: u32,
    seen: Seen,
    digest: FileDigest,
    fingerprint: Fingerprint,
    is_unreadable: bool,
}

/// What the summary keeps of a file's committed lines that the working file lacks.
#[derive(Clone, Copy)]
struct CommittedTally {
    is_seen: bool,
    change: u64,
}

pub(crate) fn read_summary(
    source: &ChangeSource,
    memo: &mut SummaryMemo,
    interrupt: &AtomicBool,
) -> JobResult<ChangeSummary> {
    let mut summary = ChangeSummary { start: source.start.clone(), ..Default::default() };
    let is_clean = source.worktree.as_ref().is_none_or(|(_, uncommitted)| uncommitted.is_empty());
    let has_marks = source.marks.as_ref().is_some_and(|marks| !marks.is_empty());
    if is_clean && source.start.commit == source.start.head && !has_marks {
        *memo = SummaryMemo::default();
        return Ok(summary);
    }
    // This runs in the background with nobody waiting, so it uses one thread.
    let context = source.context(1, interrupt)?;
    let pairs = source.pairs_since(&source.start.commit, &context)?;
    let rules = source.rules(&pairs);
    if memo.rules != rules {
        *memo = SummaryMemo { rules, ..Default::default() };
    }
    let pairs = source.complete(pairs, &mut memo.renames, &context)?;
    let moved = source.moved_marks(&pairs);
    let items: Vec<_> = pairs.iter().map(|pair| (pair, source.marks_of(pair, &moved))).collect();
    let tallies = memo.tallies.results(&context, &items, |loader, (pair, marks)| {
        let file = FileComparison::load(loader, pair);
        let (path, committed) =
            (pair.path.as_bstr(), CommittedOnly::find(loader, pair, file.as_ref(), *marks));
        let mut found =
            committed.as_ref().map(|it| findings::of_committed(path, it)).unwrap_or_default();
        let committed = committed
            .map(|it| CommittedTally { is_seen: it.is_seen(), change: it.change.digest().change });
        let tally = file.map(|file| {
            let (insertions, deletions) = counts(&file.runs);
            let marked = marks.read(&file).map(|mark| seen::carry_over(file.delta(), Some(&mark)));
            let places = LazyCell::new(|| LineMap::new(file.delta(), file.delta()));
            found.extend(findings::of_file(path, &file, |line| {
                marked.as_ref().is_some_and(|(mark, seen)| {
                    findings::is_seen_in(mark, &places, line, *seen == Seen::Seen)
                })
            }));
            Tally {
                insertions: insertions as u32,
                deletions: deletions as u32,
                seen: marked.map_or(Seen::Unseen, |(_, seen)| seen),
                digest: file.digest(),
                fingerprint: file.fingerprint(),
                is_unreadable: file.is_unreadable(),
            }
        });
        (tally, committed, findings::shared(found))
    })?;
    memo.tallies.retain(|(tally, ..)| !tally.is_some_and(|tally| tally.is_unreadable));

    let (mut totals, mut digests) = (ChangeTotals::default(), Vec::new());
    let (mut flagged, mut listed) = (Vec::new(), Listed::default());
    for (pair, (tally, committed, found)) in pairs.iter().zip(tallies) {
        let path = || display_path(pair.path.as_bstr());
        flagged.extend(found.map(|found| (path(), found)));
        summary.committed_only.extend(committed.map(|committed| (path(), committed.change)));
        let has_unseen_commits = committed.is_some_and(|committed| !committed.is_seen);
        if has_marks && (tally.is_some() || has_unseen_commits) {
            listed.paths.extend(pair.names().map(display_path));
            listed.fingerprints.extend(tally.map(|tally| tally.fingerprint));
        }
        match tally {
            Some(tally) => {
                let seen = if has_unseen_commits { Seen::Unseen } else { tally.seen };
                totals.add(tally.insertions as usize, tally.deletions as usize, seen);
                digests.push((path(), tally.digest));
            }
            None if has_unseen_commits => totals.add(0, 0, Seen::Unseen),
            None => {}
        }
    }
    let unlisted = withdrawn::candidates(source, &listed, &context)?;
    let has_withdrawn =
        memo.has_withdrawn.results(&context, &unlisted, |loader, (pair, marks)| {
            withdrawn::load(loader, pair, *marks, &source.start).is_some()
        })?;
    for _ in has_withdrawn.iter().filter(|has| **has) {
        totals.add(0, 0, Seen::Changed);
    }
    summary.totals = totals;
    summary.changed_at = changed_at(source, &context);
    summary.flags = flags(flagged.iter().map(|(path, found)| (&**path, &**found))).into();
    summary.files = Arc::new(digests.into_iter().collect());
    Ok(summary)
}

/// Finds when a worktree last changed. A deleted file is dated by the folder that it was in.
fn changed_at(source: &ChangeSource, context: &DiffContext) -> Option<Timestamp> {
    let (checkout, uncommitted) = source.worktree.as_ref()?;
    let mut finder = FileFinder::new(&checkout.real_path);
    let written = uncommitted.files.iter().filter_map(|(path, _)| {
        let (_, metadata) =
            path.to_path()
                .ok()?
                .ancestors()
                .find_map(|it| finder.find(it).ok()?)
                .or_else(|| Some((PathBuf::new(), checkout.real_path.metadata().ok()?)))?;
        Timestamp::try_from(metadata.modified().ok()?).ok()
    });
    let head =
        optional_id(&source.start.head).ok()?.filter(|_| source.start.head != source.start.commit);
    let committed = head.and_then(|head| history::summary(&context.opened.repo, head).ok());
    written.chain(committed.map(|commit| commit.at)).max()
}

/// Summarises a task's changes as they are at the commit `tip`, ignoring any uncommitted work.
pub(crate) fn summarize_commit(
    request: &StackRequest,
    task_ref: &TaskRef,
    tip: &CommitId,
    marks: Option<&Arc<Marks>>,
    interrupt: &AtomicBool,
) -> JobResult<ChangeSummary> {
    let start =
        read_start(request, task_ref, Some(tip), None, &mut StackMemo::default(), interrupt)?;
    let source = ChangeSource {
        marks: marks.cloned(),
        ..ChangeSource::of_commits(&request.location, start)
    };
    read_summary(&source, &mut SummaryMemo::default(), interrupt)
}

/// Summarises the changes between the two commits of `start`.
pub(crate) fn summarize_from(
    location: &Location,
    start: Start,
    interrupt: &AtomicBool,
) -> JobResult<ChangeSummary> {
    read_summary(&ChangeSource::of_commits(location, start), &mut SummaryMemo::default(), interrupt)
}
