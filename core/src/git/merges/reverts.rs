//! Finds work that landed in the base and that the branch then reverted.
//!
//! A change and its revert cancel out, so the branch as a whole looks merged although the base
//! still has the change. Each change that the branch made and later undid, here called *withdrawn*,
//! is therefore looked for in the base's history. The search is by content, which covers every way
//! of landing.

use std::collections::HashSet;
use std::ops::Range;

use gix::ObjectId;
use gix::bstr::{BString, ByteSlice};
use gix::diff::blob::Hunk;
use gix::objs::tree::EntryMode;

use super::fork::Fork;
use super::presence::keeps;
use super::search::NEAR_COMMITS;
use crate::error::JobResult;
use crate::git::history::{History, Node, SKEW_SECONDS};
use crate::git::patch::{FileChange, Patch, Version, hunks, lines, text};
use crate::git::renames;

/// The longest time between commits of the base that count as one landing, such as the copies that
/// one rebase makes.
const ONE_LANDING_SECONDS: i64 = 5 * 60;

/// Finds the commit of the base that added a change which the branch has since reverted, and which
/// the base still has. `landed_at` is when the branch's other changes landed, if it has others.
pub(super) fn find(
    repo: &gix::Repository,
    history: &History,
    fork: &Fork,
    landed_at: Option<i64>,
) -> JobResult<Option<ObjectId>> {
    if fork.theirs.is_empty() {
        return Ok(None);
    }
    let mut tracked: Vec<_> =
        withdrawn_work(repo, history, fork)?.into_iter().map(TrackedWithdrawal::new).collect();
    let finished = fork.own.iter().map(|node| node.time).max().unwrap_or_default();
    // What the base does after this time is its own work, even if the branch once tried the same.
    let end = match landed_at {
        Some(landed_at) if landed_at > finished => landed_at.saturating_add(ONE_LANDING_SECONDS),
        _ => finished.saturating_add(SKEW_SECONDS),
    };
    let always_followed = if landed_at.is_some() { 0 } else { NEAR_COMMITS };
    for (index, commit) in fork.mainline().into_iter().enumerate() {
        if index >= always_followed && commit.time > end {
            tracked.retain(|one| one.landing().is_some());
        }
        if tracked.is_empty() {
            break;
        }
        history.check_interrupt()?;
        follow(repo, fork, commit, &mut tracked)?;
    }
    Ok(tracked.iter().find_map(TrackedWithdrawal::landing))
}

fn follow(
    repo: &gix::Repository,
    fork: &Fork,
    commit: &Node,
    tracked: &mut [TrackedWithdrawal],
) -> JobResult<()> {
    let patch = Patch::of(repo, commit)?;
    let mut paths = tracked.iter().flat_map(|one| &one.withdrawn.paths);
    let deletes_one =
        paths.any(|path| patch.change_at(path).is_some_and(|change| change.after.is_none()));
    let renames = match commit.parents().first() {
        Some(parent) if deletes_one => renames::between(repo, [*parent, commit.id], &patch)?,
        _ => Default::default(),
    };
    let tip_tree = repo.find_commit(fork.tip)?.tree()?;
    for one in tracked {
        let Withdrawn { paths, what } = &mut one.withdrawn;
        let mut new_names: Vec<_> = paths.iter().filter_map(|path| renames.get(path)).collect();
        match what {
            // It may land under another name, but a name that the tip uses is not the withdrawn one.
            WithdrawnKind::Addition(id) => {
                let adds_it = |change: &&FileChange| {
                    change.before.is_none() && change.after.is_some_and(|(_, added)| added == *id)
                };
                if !id.is_empty_blob() {
                    new_names.extend(patch.0.iter().filter(adds_it).map(|change| &change.path));
                }
                new_names.retain(|name| {
                    let parts = name.split(|byte| *byte == b'/');
                    !matches!(tip_tree.lookup_entry(parts), Ok(Some(_)))
                });
            }
            WithdrawnKind::Deletion => new_names.clear(),
            WithdrawnKind::Mode(_)
            | WithdrawnKind::Content { .. }
            | WithdrawnKind::Lines { .. } => {}
        }
        paths.extend(new_names.into_iter().cloned());
        let changes = paths.iter().filter_map(|path| patch.change_at(path));
        if let Some(change) = changes.max_by_key(|change| change.after.is_some()) {
            one.observe(repo, commit.id, change.after)?;
        }
    }
    Ok(())
}

/// A change that the branch made and later undid, with whether the base has that change at the
/// commit that the search has reached.
struct TrackedWithdrawal {
    withdrawn: Withdrawn,
    /// For each part of the withdrawn change, the commit of the base that landed it. A part is one
    /// range of lines, or else the whole file. An entry is None if the base never had that part or
    /// has undone it.
    landings: Vec<Option<ObjectId>>,
}

/// Which of the branch's versions a file in the base resembles: the earlier version, which has the
/// withdrawn change, or the version at the tip, which does not.
#[derive(Clone, Copy)]
enum Resemblance {
    Earlier,
    Tip,
    Neither,
}

impl Resemblance {
    fn of(is_earlier: bool, is_tip: bool) -> Self {
        match (is_earlier, is_tip) {
            (true, _) => Self::Earlier,
            (false, true) => Self::Tip,
            (false, false) => Self::Neither,
        }
    }
}

impl TrackedWithdrawal {
    fn new(withdrawn: Withdrawn) -> Self {
        let parts = if let WithdrawnKind::Lines { withdrawn_ranges, .. } = &withdrawn.what {
            withdrawn_ranges.len()
        } else {
            1
        };
        Self { withdrawn, landings: vec![None; parts] }
    }

    fn landing(&self) -> Option<ObjectId> {
        self.landings.iter().flatten().next().copied()
    }

    fn observe(
        &mut self,
        repo: &gix::Repository,
        commit: ObjectId,
        version: Version,
    ) -> JobResult<()> {
        let resemblances = self.resemblances(repo, version)?;
        for (landing, likeness) in self.landings.iter_mut().zip(resemblances) {
            match likeness {
                Resemblance::Earlier => *landing = landing.or(Some(commit)),
                Resemblance::Tip => *landing = None,
                Resemblance::Neither => {}
            }
        }
        Ok(())
    }

    fn resemblances(
        &self,
        repo: &gix::Repository,
        version: Version,
    ) -> JobResult<Vec<Resemblance>> {
        let (mode, id) = version.unzip();
        let all =
            |is_earlier, is_tip| Ok(vec![Resemblance::of(is_earlier, is_tip); self.landings.len()]);
        let (earlier, at_tip, withdrawn_ranges) = match &self.withdrawn.what {
            WithdrawnKind::Addition(_) => return all(version.is_some(), true),
            WithdrawnKind::Deletion => return all(version.is_none(), true),
            WithdrawnKind::Mode(withdrawn) => return all(mode == Some(*withdrawn), true),
            WithdrawnKind::Content { earlier, at_tip } => {
                return all(id == Some(*earlier), id == Some(*at_tip));
            }
            WithdrawnKind::Lines { earlier, at_tip, withdrawn_ranges } => {
                (*earlier, *at_tip, withdrawn_ranges)
            }
        };
        if version.is_none() || version == earlier || version == at_tip {
            return all(version == earlier, version == at_tip);
        }
        let (Some(theirs), Some(earlier)) = (text(repo, version)?, text(repo, earlier)?) else {
            return all(false, false);
        };
        let from_earlier = hunks(&earlier, &theirs);
        if self.landing().is_none()
            && !withdrawn_ranges.iter().any(|passage| keeps(&from_earlier, &passage.earlier))
        {
            return all(false, false);
        }
        let from_tip = hunks(&text(repo, at_tip)?.unwrap_or_default(), &theirs);
        let resemblances = withdrawn_ranges.iter().map(|passage| {
            let is_tip = keeps(&from_tip, &passage.at_tip);
            // Finding the tip's lines is stronger evidence than finding an empty range unchanged.
            let is_outweighed = is_tip && passage.earlier.is_empty();
            Resemblance::of(keeps(&from_earlier, &passage.earlier) && !is_outweighed, is_tip)
        });
        Ok(resemblances.collect())
    }
}

/// A change to one file that the branch made in some commit and later undid.
pub(super) struct Withdrawn {
    /// The names that the file has had.
    pub paths: Vec<BString>,
    pub what: WithdrawnKind,
}

/// The kind of change to a file that a branch made and later undid, with what is needed to
/// recognise that change in the base.
pub(super) enum WithdrawnKind {
    /// A file with this content was added, and is gone again.
    Addition(ObjectId),
    /// A file was deleted, and then restored.
    Deletion,
    Mode(EntryMode),
    /// A binary file or a submodule was changed, and then changed again.
    Content {
        earlier: ObjectId,
        at_tip: ObjectId,
    },
    Lines {
        earlier: Version,
        at_tip: Version,
        withdrawn_ranges: Vec<WithdrawnLines>,
    },
}

/// A range of lines that the branch wrote, and the range that its tip has in their place. Either
/// may be empty.
pub(super) struct WithdrawnLines {
    pub earlier: Range<u32>,
    pub at_tip: Range<u32>,
}

/// Lists the changes that the branch made in some commit and that its tip no longer has. Commits
/// from before the branch last merged the base in are skipped, since the merge commit holds
/// whatever was left of them.
fn withdrawn_work(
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
                (None, Some((_, id)), None) => found
                    .push(Withdrawn { paths: paths.clone(), what: WithdrawnKind::Addition(id) }),
                (Some(_), None, Some(_)) => {
                    found.push(Withdrawn { paths: paths.clone(), what: WithdrawnKind::Deletion })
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
) -> JobResult<Vec<WithdrawnKind>> {
    let mut found = Vec::new();
    let (Some((mode, id)), Some((tip_mode, tip_id))) = (earlier, at_tip) else { return Ok(found) };
    if mode != tip_mode && at_fork.is_none_or(|(fork_mode, _)| fork_mode != mode) {
        found.push(WithdrawnKind::Mode(mode));
    }
    if id == tip_id || at_fork.is_some_and(|(_, fork_id)| fork_id == id) {
        return Ok(found);
    }
    match (text(repo, at_fork)?, text(repo, earlier)?, text(repo, at_tip)?) {
        (Some(first), Some(middle), Some(last)) => {
            let withdrawn_ranges = withdrawn_ranges(&first, &middle, &last);
            if !withdrawn_ranges.is_empty() {
                found.push(WithdrawnKind::Lines { earlier, at_tip, withdrawn_ranges });
            }
        }
        _ => found.push(WithdrawnKind::Content { earlier: id, at_tip: tip_id }),
    }
    Ok(found)
}

/// Given three successive versions of a file, finds the ranges in which `last` undoes a change from
/// `first` to `middle`, by removing added lines or restoring deleted lines.
fn withdrawn_ranges(first: &[u8], middle: &[u8], last: &[u8]) -> Vec<WithdrawnLines> {
    let (done, since) = (hunks(first, middle), hunks(middle, last));
    let [first, last] = [first, last].map(|text| text.lines_with_terminator().collect::<Vec<_>>());
    let restores = |edit: &Hunk, later: &Hunk| {
        let deleted: HashSet<_> = lines(&first, &edit.before).into_iter().flatten().collect();
        lines(&last, &later.after).into_iter().flatten().any(|line| deleted.contains(line))
    };
    let mut withdrawn_ranges = Vec::new();
    for later in &since {
        let from = done.partition_point(|edit| edit.after.end < later.before.start);
        for edit in done[from..].iter().take_while(|edit| edit.after.start <= later.before.end) {
            let shared =
                edit.after.start.max(later.before.start)..edit.after.end.min(later.before.end);
            if !shared.is_empty() || restores(edit, later) {
                withdrawn_ranges
                    .push(WithdrawnLines { earlier: shared, at_tip: later.after.clone() });
            }
        }
    }
    withdrawn_ranges
}
