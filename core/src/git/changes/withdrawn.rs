//! Finds the files that have no change left, although the user saw lines added to them.

use gix::bstr::ByteSlice;

use super::comparison::FileComparison;
use super::content::Loader;
use super::pairs::{FilePair, TreeFiles};
use super::read_state::DiffContext;
use super::view::StoredMarks;
use super::{ChangeSource, optional_id};
use crate::error::JobResult;
use crate::model::{Fingerprint, Mark, Start};
use crate::review::seen;

/// The files that are listed in a task's change. A mark that matches none of them is left over from
/// a file that no longer has a change.
#[derive(Default)]
pub(super) struct Listed {
    /// The present and the former paths of the listed files.
    pub paths: foldhash::HashSet<String>,
    /// The fingerprints of the listed files' changes, by which the mark of a moved file is
    /// recognised.
    pub fingerprints: foldhash::HashSet<Fingerprint>,
}

/// Lists the files that may have withdrawn lines, because they have a mark but are not `listed`.
/// Both sides of each pair are the file at the task's start.
pub(super) fn candidates<'a>(
    source: &'a ChangeSource,
    listed: &Listed,
    context: &DiffContext,
) -> JobResult<Vec<(FilePair, StoredMarks<'a>)>> {
    let (mut start, mut found) = (None, Vec::new());
    for (path, stored) in source.marks.iter().flat_map(|marks| marks.iter()) {
        let is_left_over = |mark: Mark| {
            let has_lines = !mark.added.is_empty() || !mark.history.withdrawn.is_empty();
            has_lines
                && mark.history.sides.is_some()
                && !listed.fingerprints.contains(&mark.fingerprint)
        };
        if path.starts_with('/')
            || listed.paths.contains(path)
            || !Mark::from_bytes(stored).is_some_and(is_left_over)
        {
            continue;
        }
        let start = match &mut start {
            Some(start) => start,
            None => start
                .insert(TreeFiles::of(&context.opened.repo, optional_id(&source.start.commit)?)?),
        };
        let side = start.find(path.as_bytes().as_bstr())?;
        let path = path.as_str().into();
        let pair = FilePair {
            path,
            old_path: None,
            old: side,
            new: side,
            is_working: false,
            committed: None,
        };
        found.push((pair, StoredMarks { own: Some(stored), ..StoredMarks::default() }));
    }
    Ok(found)
}

/// Loads one of the [`candidates`], which are the files that have a mark but no change left.
/// Returns None if the file has no withdrawn lines, or if the lines left the task's change because
/// they landed.
pub(super) fn load(
    loader: &mut Loader,
    pair: &FilePair,
    marks: StoredMarks,
    start: &Start,
) -> Option<FileComparison> {
    let attributes = loader.attributes(pair.path.as_ref());
    let content = loader.load(pair.path.as_ref(), pair.old, &attributes);
    let file = FileComparison::of(content.clone(), content);
    let stored = marks.read(&file)?;
    let (mark, _) = seen::carry_over(file.delta(), Some(&stored));
    let has_landed = || {
        if file.modes[0].is_none() {
            return was_in_history(loader.repo(), start, pair).unwrap_or(false);
        }
        let [then, now] = [&stored, &mark].map(|it| it.history.sides.as_ref().map(|[old, _]| old));
        then != now && seen::has_every_added_line(&file.new, &stored)
    };
    (file.not_shown.is_none() && mark.withdrawn_lines().count() > 0 && !has_landed())
        .then_some(file)
}

/// Whether one of the latest commits up to the task's start has the file.
fn was_in_history(repo: &gix::Repository, start: &Start, pair: &FilePair) -> JobResult<bool> {
    const COMMITS_SEARCHED: usize = 1_000;
    let mut next = optional_id(&start.commit)?;
    for _ in 0..COMMITS_SEARCHED {
        let Some(id) = next else { break };
        let commit = repo.find_commit(id)?;
        if commit.tree()?.lookup_entry(pair.path.split_str("/"))?.is_some() {
            return Ok(true);
        }
        next = commit.parent_ids().next().map(|id| id.detach());
    }
    Ok(false)
}
