//! Finds work that landed and that the branch then took back.
//!
//! A change and its revert cancel out, so the branch as a whole looks merged although the base
//! still has the change. Each thing that the branch withdrew is therefore followed through the
//! base's history, by content, which covers every way of landing.

use gix::ObjectId;

use super::fork::Fork;
use super::presence::keeps;
use super::search::NEAR_COMMITS;
use super::withdrawn::{self, What, Withdrawn};
use crate::error::JobResult;
use crate::git::history::{History, Node, SKEW_SECONDS};
use crate::git::patch::{FileChange, Patch, Version, hunks, text};
use crate::git::renames;

/// The commits of one landing, as by a rebase, are dated within this time of each other.
const ONE_LANDING_SECONDS: i64 = 5 * 60;

/// The commit of the base that brought in something which the branch withdrew and the base did not.
/// `landed_at` is the time at which the rest of the branch landed, if it has any.
pub(super) fn find(
    repo: &gix::Repository,
    history: &History,
    fork: &Fork,
    landed_at: Option<i64>,
) -> JobResult<Option<ObjectId>> {
    if fork.theirs.is_empty() {
        return Ok(None);
    }
    let mut followed: Vec<_> =
        withdrawn::list(repo, history, fork)?.into_iter().map(Followed::new).collect();
    let finished = fork.own.iter().map(|node| node.time).max().unwrap_or_default();
    // What the base does after this time is its own work, even if the branch once tried the same.
    let end = match landed_at {
        Some(landed_at) if landed_at > finished => landed_at.saturating_add(ONE_LANDING_SECONDS),
        _ => finished.saturating_add(SKEW_SECONDS),
    };
    let always_followed = if landed_at.is_some() { 0 } else { NEAR_COMMITS };
    for (index, commit) in fork.mainline().into_iter().enumerate() {
        if index >= always_followed && commit.time > end {
            followed.retain(|one| one.landing().is_some());
        }
        if followed.is_empty() {
            break;
        }
        history.check_interrupt()?;
        follow(repo, fork, commit, &mut followed)?;
    }
    Ok(followed.iter().find_map(Followed::landing))
}

fn follow(
    repo: &gix::Repository,
    fork: &Fork,
    commit: &Node,
    followed: &mut [Followed],
) -> JobResult<()> {
    let patch = Patch::of(repo, commit)?;
    let mut paths = followed.iter().flat_map(|one| &one.withdrawn.paths);
    let deletes_one =
        paths.any(|path| patch.change_at(path).is_some_and(|change| change.after.is_none()));
    let renames = match commit.parents().first() {
        Some(parent) if deletes_one => renames::between(repo, [*parent, commit.id], &patch)?,
        _ => Default::default(),
    };
    let tip_tree = repo.find_commit(fork.tip)?.tree()?;
    for one in followed {
        let Withdrawn { paths, what } = &mut one.withdrawn;
        let mut new_names: Vec<_> = paths.iter().filter_map(|path| renames.get(path)).collect();
        match what {
            // It may land under another name, but a name that the tip uses is not the withdrawn one.
            What::Addition(id) => {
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
            What::Deletion => new_names.clear(),
            What::Mode(_) | What::Content { .. } | What::Lines { .. } => {}
        }
        paths.extend(new_names.into_iter().cloned());
        let changes = paths.iter().filter_map(|path| patch.change_at(path));
        if let Some(change) = changes.max_by_key(|change| change.after.is_some()) {
            one.observe(repo, commit.id, change.after)?;
        }
    }
    Ok(())
}

struct Followed {
    withdrawn: Withdrawn,
    /// For the file, or each of its passages: the commit that landed it, until the base undoes it.
    landings: Vec<Option<ObjectId>>,
}

/// Which of the branch's two states a version of the base's shows.
#[derive(Clone, Copy)]
enum Likeness {
    Earlier,
    Tip,
    Neither,
}

impl Likeness {
    fn of(is_earlier: bool, is_tip: bool) -> Self {
        match (is_earlier, is_tip) {
            (true, _) => Self::Earlier,
            (false, true) => Self::Tip,
            (false, false) => Self::Neither,
        }
    }
}

impl Followed {
    fn new(withdrawn: Withdrawn) -> Self {
        let parts =
            if let What::Lines { passages, .. } = &withdrawn.what { passages.len() } else { 1 };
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
        let likenesses = self.likenesses(repo, version)?;
        for (landing, likeness) in self.landings.iter_mut().zip(likenesses) {
            match likeness {
                Likeness::Earlier => *landing = landing.or(Some(commit)),
                Likeness::Tip => *landing = None,
                Likeness::Neither => {}
            }
        }
        Ok(())
    }

    fn likenesses(&self, repo: &gix::Repository, version: Version) -> JobResult<Vec<Likeness>> {
        let (mode, id) = version.unzip();
        let all =
            |is_earlier, is_tip| Ok(vec![Likeness::of(is_earlier, is_tip); self.landings.len()]);
        let (earlier, at_tip, passages) = match &self.withdrawn.what {
            What::Addition(_) => return all(version.is_some(), true),
            What::Deletion => return all(version.is_none(), true),
            What::Mode(withdrawn) => return all(mode == Some(*withdrawn), true),
            What::Content { earlier, at_tip } => {
                return all(id == Some(*earlier), id == Some(*at_tip));
            }
            What::Lines { earlier, at_tip, passages } => (*earlier, *at_tip, passages),
        };
        if version.is_none() || version == earlier || version == at_tip {
            return all(version == earlier, version == at_tip);
        }
        let (Some(theirs), Some(earlier)) = (text(repo, version)?, text(repo, earlier)?) else {
            return all(false, false);
        };
        let from_earlier = hunks(&earlier, &theirs);
        if self.landing().is_none()
            && !passages.iter().any(|passage| keeps(&from_earlier, &passage.earlier))
        {
            return all(false, false);
        }
        let from_tip = hunks(&text(repo, at_tip)?.unwrap_or_default(), &theirs);
        let likenesses = passages.iter().map(|passage| {
            let is_tip = keeps(&from_tip, &passage.at_tip);
            // Lines that are there say more than a gap that is.
            let is_outweighed = is_tip && passage.earlier.is_empty();
            Likeness::of(keeps(&from_earlier, &passage.earlier) && !is_outweighed, is_tip)
        });
        Ok(likenesses.collect())
    }
}
