//! Turns comparisons of commits into the verdict on a branch, which also depends on its reflog and
//! on other branches.

use gix::ObjectId;
use gix::hashtable::HashSet;

use super::comparison::{Comparison, MergeEvidence};
use super::comparison::{ComparisonCache, Pair};
use super::relatives::Relatives;
use super::{MergeChecker, Tip, presence};
use crate::error::{JobError, JobResult};
use crate::git::history::History;
use crate::git::patch::Patch;
use crate::git::ref_store::{LogEntry, RefStore};
use crate::git::reflog::{Action, BranchLogs};
use crate::git::{commit_id, object_id, object_ids};
use crate::model::{CommitId, Merge, MergeState, RefName, Refs};

/// Why there is no verdict yet.
pub(super) enum Pending {
    /// This pair of commits has to be compared first.
    Needs(Pair),
    Failed(JobError),
}

impl From<JobError> for Pending {
    fn from(failure: JobError) -> Self {
        Self::Failed(failure)
    }
}

/// Makes merge verdicts from cached comparisons of commits. `refs` must have a base.
pub(super) struct Verdicts<'a, 'r> {
    pub refs: &'a Refs,
    /// The tips of branches that have landed, which may have been deleted since.
    pub landed_tips: &'a [CommitId],
    pub comparisons: &'a ComparisonCache,
    pub relatives: &'a mut Relatives,
    pub checker: &'a mut MergeChecker<'r>,
    pub logs: &'a BranchLogs<'r>,
}

impl<'a> Verdicts<'a, '_> {
    pub fn on(&mut self, tip: &Tip) -> Result<Merge, Pending> {
        if let Some(base) = tip.branch.as_ref().filter(|branch| self.refs.is_base(branch)) {
            let reason = "Other branches are judged against this one";
            return Ok(Merge::bare(base, &tip.commit, MergeState::Base, reason));
        }
        let (mut merge, comparison) = self.against_bases(&tip.commit)?;
        if comparison.evidence.is_plainly_unmerged() {
            merge.depends_on_refs = true;
            self.apply_relatives(&mut merge)?;
        }
        let Some(branch) = tip.branch.as_ref().filter(|_| merge.state.is_removable()) else {
            return Ok(merge);
        };
        match self.apply_reflog(branch, comparison, &mut merge) {
            Err(Pending::Failed(JobError(cause))) => {
                self.checker.history.check_interrupt()?;
                merge.state = MergeState::Unknown;
                merge.reason = format!("What its reflog holds cannot be read. {cause}");
            }
            outcome => outcome?,
        }
        Ok(merge)
    }

    fn comparison(&self, commit: &CommitId, target: &CommitId) -> Result<&'a Comparison, Pending> {
        let pair = (commit.clone(), target.clone());
        self.comparisons.get(&pair).ok_or(Pending::Needs(pair))
    }

    fn against_bases(&mut self, commit: &CommitId) -> Result<(Merge, &'a Comparison), Pending> {
        let mut found: Vec<(ObjectId, &Comparison)> = Vec::new();
        for (_, base_tip) in &self.refs.bases {
            let comparison = self.comparison(commit, base_tip)?;
            found.push((object_id(base_tip)?, comparison));
            if comparison.evidence == MergeEvidence::Contained {
                break;
            }
        }
        let index = self.checker.deciding(&found).unwrap_or_default();
        let mut merge = found[index].1.to_merge(&self.refs.bases[index].0, commit);
        merge.behind = found.iter().filter_map(|(_, comparison)| comparison.behind).max();
        merge.landed_parts.extend(found.iter().filter_map(|(_, it)| it.landed_part.clone()));
        Ok((merge, found[index].1))
    }

    /// Amends the verdict of an unmerged tip, if it or some of its commits landed as part of
    /// another tip.
    fn apply_relatives(&mut self, merge: &mut Merge) -> Result<(), Pending> {
        let (refs, repo) = (self.refs, self.checker.repo);
        let bases = object_ids(refs.bases.iter().map(|(_, tip)| tip))?;
        let all =
            || refs.branches.iter().map(|branch| &branch.tip).chain(self.landed_tips).collect();
        for other in self.relatives.of(&merge.tip, &mut self.checker.history, &bases, all)? {
            let (theirs, _) = self.against_bases(&other)?;
            let (Some(landing), Some(fork_point)) = (&theirs.landed_as, &merge.fork_point) else {
                continue;
            };
            let within = self.comparison(&merge.tip, &other)?;
            // A partial clone may lack the files to tell, and then it has not landed.
            let lacks = |test: fn(&_, &_, _) -> JobResult<bool>, from, to, target| {
                let answer = || {
                    let patch = Patch::between(repo, Some(object_id(from)?), object_id(to)?)?;
                    test(repo, &patch, object_id(target)?)
                };
                answer().unwrap_or(true)
            };
            // The commit since which the other tip has taken this one's work, if it has.
            let taken_since = match within.evidence {
                MergeEvidence::Contained => Some(fork_point),
                _ => within.evidence.landed_as().and(within.fork_point.as_ref()),
            };
            // The other tip may have undone that work before it landed.
            if taken_since.is_some_and(|from| !lacks(presence::lacks_all, from, &merge.tip, &other))
            {
                let holder = refs.branches.iter().find(|branch| branch.tip == other);
                let holder = holder.map_or(other.short(), |branch| branch.name.short());
                merge.reason = format!("Merged as part of {holder}, in {}", landing.short());
                merge.state = MergeState::Merged;
                merge.tip_state = MergeState::Merged;
                merge.base = theirs.base;
                merge.landed_as = theirs.landed_as;
                merge.landed_parts.clear();
                break;
            }
            if let Some((shared, base)) = within.fork_point.as_ref().zip(refs.branch(&theirs.base))
                && !lacks(presence::lacks_any, fork_point, shared, &base.tip)
            {
                merge.landed_parts.push(shared.clone());
            }
        }
        Ok(())
    }

    /// Amends the verdict of a branch whose tip has landed: it may never have had commits, or its
    /// reflog may hold some that did not land.
    fn apply_reflog(
        &mut self,
        branch: &RefName,
        comparison: &Comparison,
        merge: &mut Merge,
    ) -> Result<(), Pending> {
        let log = self.logs.store.log(branch)?;
        if comparison.evidence == MergeEvidence::Contained
            && self.has_no_commits(branch, &merge.tip, &log)
        {
            merge.state = MergeState::NoCommits;
            merge.tip_state = MergeState::NoCommits;
            merge.reason = "Nothing was committed since the branch was created".into();
        }
        let dropped = DroppedTips::of(self.checker.repo, &log);
        let kept = object_ids(self.refs.bases.iter().map(|(_, tip)| tip).chain([&merge.tip]))?;
        for &tip in &dropped.tips {
            let commit = commit_id(tip);
            // After a soft reset, later commits of the branch make the same changes.
            if !dropped.holds_own_work(&mut self.checker.history, tip, &kept)?
                || self.against_bases(&commit)?.0.state.is_removable()
                || self.comparison(&commit, &merge.tip)?.evidence.state().is_removable()
            {
                continue;
            }
            merge.depends_on_refs = true;
            if dropped.holds_own_work(
                &mut self.checker.history,
                tip,
                &ref_tips(self.logs.store)?,
            )? {
                merge.state = MergeState::Unmerged;
                merge.reason = format!(
                    "It was reset away from {}, which never landed and is only in its reflog",
                    commit.short()
                );
                break;
            }
        }
        Ok(())
    }

    /// Whether the branch has only followed the base since it was created.
    fn has_no_commits(&self, branch: &RefName, tip: &CommitId, log: &[LogEntry]) -> bool {
        let log = &log[self.logs.task_start(branch, log)..];
        let Some((first, later)) = log.split_first() else {
            return self.refs.bases.iter().any(|(_, base_tip)| base_tip == tip);
        };
        let is_creation = matches!(first.action(), Action::Recreate(_) | Action::Copy)
            || (first.old.is_null() && !first.makes_commit());
        // A bare repository logs no creation.
        (is_creation || (self.refs.is_bare && self.logs.catches_up(first)))
            && later.iter().all(|entry| self.logs.catches_up(entry))
            && log.last().is_some_and(|last| commit_id(last.new) == *tip)
    }
}

/// The commits that a branch once pointed at and was moved away from, according to its reflog.
pub(super) struct DroppedTips {
    /// The tips that a reset or a forced update replaced, the latest first.
    pub tips: Vec<ObjectId>,
    made: HashSet<ObjectId>,
    /// The tips that an amend or a rebase replaced. Their work lives on in other commits.
    rewritten: Vec<ObjectId>,
}

impl DroppedTips {
    pub fn of(repo: &gix::Repository, log: &[LogEntry]) -> Self {
        let made: HashSet<_> = log.iter().filter(|it| it.makes_commit()).map(|it| it.new).collect();
        let (mut tips, mut rewritten) = (Vec::new(), Vec::new());
        for entry in log.iter().rev().filter(|entry| !made.is_empty() && entry.old != entry.new) {
            let list = match entry.action() {
                Action::Amend | Action::Rebased(_) => &mut rewritten,
                Action::Reset(_)
                | Action::Recreate(_)
                | Action::Fetch
                | Action::Unnamed
                | Action::Other => &mut tips,
                _ => continue,
            };
            // Git prunes a commit once no entry has named it for some weeks.
            if !list.contains(&entry.old) && repo.has_object(entry.old) {
                list.push(entry.old);
            }
        }
        Self { tips, made, rewritten }
    }

    /// Whether `tip` contains a commit that was made on the branch and that none of the `keepers`
    /// contains.
    pub fn holds_own_work(
        &self,
        history: &mut History,
        tip: ObjectId,
        keepers: &[ObjectId],
    ) -> JobResult<bool> {
        let unkept = history.sides(tip, &[keepers, &self.rewritten].concat())?.left;
        Ok(unkept.iter().any(|node| self.made.contains(&node.id)))
    }
}

/// The commits that branches, remote branches and tags point at.
pub(super) fn ref_tips(store: &RefStore) -> JobResult<Vec<ObjectId>> {
    let listed = store.list("refs/")?.into_iter().flatten();
    Ok(listed.filter_map(|(_, target)| store.commit_of(target)).collect())
}
