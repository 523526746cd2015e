//! What a branch did on its way and no longer does at its tip.

use std::collections::HashSet;
use std::ops::Range;

use gix::ObjectId;
use gix::bstr::{BString, ByteSlice};
use gix::diff::blob::Hunk;
use gix::objs::tree::EntryMode;

use super::fork::Fork;
use crate::error::JobResult;
use crate::git::history::History;
use crate::git::patch::{Patch, Version, hunks, lines, text};
use crate::git::renames;

pub(super) struct Withdrawn {
    /// The names that the file has had.
    pub paths: Vec<BString>,
    pub what: What,
}

pub(super) enum What {
    /// A file with this content was added, and is gone again.
    Addition(ObjectId),
    /// A file was deleted, and is back.
    Deletion,
    Mode(EntryMode),
    /// A binary file or a submodule is as it was at the fork.
    Content {
        earlier: ObjectId,
        at_tip: ObjectId,
    },
    Lines {
        earlier: Version,
        at_tip: Version,
        passages: Vec<Passage>,
    },
}

/// Lines that the branch wrote, and what its tip has in their place. Either may be a mere gap.
pub(super) struct Passage {
    pub earlier: Range<u32>,
    pub at_tip: Range<u32>,
}

/// Commits from before the branch last took in the base need no look: the merge commit holds
/// whatever was left of them.
pub(super) fn list(
    repo: &gix::Repository,
    history: &History,
    fork: &Fork,
) -> JobResult<Vec<Withdrawn>> {
    let mut found = Vec::new();
    let mut examined = HashSet::new();
    for earlier in fork.descendants(&fork.own).into_iter().filter(|node| node.id != fork.tip) {
        history.check_interrupt()?;
        let done = Patch::between(repo, Some(fork.point()), earlier.id)?;
        let since = Patch::between(repo, Some(earlier.id), fork.tip)?;
        let mut both = Vec::new();
        for change in &done.0 {
            if let Some(later) = since.change_at(&change.path)
                && examined.insert((change.path.clone(), change.after))
            {
                both.push((change, later));
            }
        }
        let (mut came_from, mut went_to) = Default::default();
        if both.iter().any(|(change, _)| change.before.is_none()) {
            came_from = renames::between(repo, [fork.point(), earlier.id], &done)?;
        }
        if both.iter().any(|(_, later)| later.after.is_none()) {
            went_to = renames::between(repo, [earlier.id, fork.tip], &since)?;
        }
        for (change, later) in both {
            let mut paths = vec![change.path.clone()];
            let (mut at_fork, mut at_tip) = (change.before, later.after);
            match (at_fork, change.after, at_tip) {
                (None, Some((_, id)), None) => {
                    found.push(Withdrawn { paths: paths.clone(), what: What::Addition(id) })
                }
                (Some(_), None, Some(_)) => {
                    found.push(Withdrawn { paths: paths.clone(), what: What::Deletion })
                }
                _ => {}
            }
            if let Some((old, _)) = came_from.iter().find(|(_, new)| **new == change.path) {
                at_fork = done.change_at(old).and_then(|moved| moved.before);
                paths.push(old.clone());
            }
            if let Some(new) = went_to.get(&change.path) {
                at_tip = since.change_at(new).and_then(|moved| moved.after);
                paths.push(new.clone());
            }
            for what in within_file(repo, [at_fork, change.after, at_tip])? {
                found.push(Withdrawn { paths: paths.clone(), what });
            }
        }
    }
    Ok(found)
}

fn within_file(
    repo: &gix::Repository,
    [at_fork, earlier, at_tip]: [Version; 3],
) -> JobResult<Vec<What>> {
    let mut found = Vec::new();
    let (Some((mode, id)), Some((tip_mode, tip_id))) = (earlier, at_tip) else { return Ok(found) };
    if mode != tip_mode && at_fork.is_none_or(|(fork_mode, _)| fork_mode != mode) {
        found.push(What::Mode(mode));
    }
    if id == tip_id || at_fork.is_some_and(|(_, fork_id)| fork_id == id) {
        return Ok(found);
    }
    match (text(repo, at_fork)?, text(repo, earlier)?, text(repo, at_tip)?) {
        (Some(first), Some(middle), Some(last)) => {
            let passages = passages(&first, &middle, &last);
            if !passages.is_empty() {
                found.push(What::Lines { earlier, at_tip, passages });
            }
        }
        _ => found.push(What::Content { earlier: id, at_tip: tip_id }),
    }
    Ok(found)
}

/// Where the second edit removes lines that the first wrote, or restores lines that it deleted.
fn passages(first: &[u8], middle: &[u8], last: &[u8]) -> Vec<Passage> {
    let (done, since) = (hunks(first, middle), hunks(middle, last));
    let [first, last] = [first, last].map(|text| text.lines_with_terminator().collect::<Vec<_>>());
    let restores = |edit: &Hunk, later: &Hunk| {
        let deleted: HashSet<_> = lines(&first, &edit.before).into_iter().flatten().collect();
        lines(&last, &later.after).into_iter().flatten().any(|line| deleted.contains(line))
    };
    let mut passages = Vec::new();
    for later in &since {
        let from = done.partition_point(|edit| edit.after.end < later.before.start);
        for edit in done[from..].iter().take_while(|edit| edit.after.start <= later.before.end) {
            let shared =
                edit.after.start.max(later.before.start)..edit.after.end.min(later.before.end);
            if !shared.is_empty() || restores(edit, later) {
                passages.push(Passage { earlier: shared, at_tip: later.after.clone() });
            }
        }
    }
    passages
}
