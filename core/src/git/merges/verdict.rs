//! Turns findings about commits into the verdict on a branch, which has a name and a reflog.

use gix::ObjectId;

use super::dropped::{Dropped, ref_tips};
use super::finding::{Finding, Ground};
use super::findings::{Findings, Pair};
use super::relatives::Relatives;
use super::{Judge, Tip, presence};
use crate::error::{JobError, JobResult};
use crate::git::patch::Patch;
use crate::git::ref_store::LogEntry;
use crate::git::reflog::{Action, BranchLogs};
use crate::git::{commit_id, object_id, object_ids};
use crate::model::{CommitId, Merge, MergeState, RefName, Refs};

/// Why there is no verdict yet.
pub(super) enum Pending {
    /// This pair of commits has to be judged first.
    Needs(Pair),
    Failed(JobError),
}

impl From<JobError> for Pending {
    fn from(failure: JobError) -> Self {
        Self::Failed(failure)
    }
}

/// What verdicts are made from. `refs` has a base.
pub(super) struct Verdicts<'a, 'r> {
    pub refs: &'a Refs,
    /// The tips of branches that have landed, which may have been deleted since.
    pub landed_tips: &'a [CommitId],
    pub findings: &'a Findings,
    pub relatives: &'a mut Relatives,
    pub judge: &'a mut Judge<'r>,
    pub logs: &'a BranchLogs<'r>,
}

impl<'a> Verdicts<'a, '_> {
    pub fn on(&mut self, tip: &Tip) -> Result<Merge, Pending> {
        if let Some(base) = tip.branch.as_ref().filter(|branch| self.refs.is_base(branch)) {
            let reason = "Other branches are judged against this one";
            return Ok(Merge::bare(base, &tip.commit, MergeState::Base, reason));
        }
        let (mut merge, finding) = self.against_bases(&tip.commit)?;
        if finding.ground.is_plainly_unmerged() {
            merge.depends_on_refs = true;
            self.consult_relatives(&mut merge)?;
        }
        let Some(branch) = tip.branch.as_ref().filter(|_| merge.state.is_removable()) else {
            return Ok(merge);
        };
        match self.consult_reflog(branch, finding, &mut merge) {
            Err(Pending::Failed(JobError(cause))) => {
                self.judge.history.check_interrupt()?;
                merge.state = MergeState::Unknown;
                merge.reason = format!("What its reflog holds cannot be read. {cause}");
            }
            outcome => outcome?,
        }
        Ok(merge)
    }

    fn finding(&self, commit: &CommitId, target: &CommitId) -> Result<&'a Finding, Pending> {
        let pair = (commit.clone(), target.clone());
        self.findings.get(&pair).ok_or(Pending::Needs(pair))
    }

    fn against_bases(&mut self, commit: &CommitId) -> Result<(Merge, &'a Finding), Pending> {
        let mut found: Vec<(ObjectId, &Finding)> = Vec::new();
        for (_, base_tip) in &self.refs.bases {
            let finding = self.finding(commit, base_tip)?;
            found.push((object_id(base_tip)?, finding));
            if finding.ground == Ground::Contained {
                break;
            }
        }
        let index = self.judge.decisive(&found).unwrap_or_default();
        let mut merge = found[index].1.to_merge(&self.refs.bases[index].0, commit);
        merge.behind = found.iter().filter_map(|(_, finding)| finding.behind).max();
        merge.landed_parts.extend(found.iter().filter_map(|(_, it)| it.landed_part.clone()));
        Ok((merge, found[index].1))
    }

    /// For an unmerged tip: whether it, or some of its commits, landed as part of another tip.
    fn consult_relatives(&mut self, merge: &mut Merge) -> Result<(), Pending> {
        let (refs, repo) = (self.refs, self.judge.repo);
        let bases = object_ids(refs.bases.iter().map(|(_, tip)| tip))?;
        let all =
            || refs.branches.iter().map(|branch| &branch.tip).chain(self.landed_tips).collect();
        for other in self.relatives.of(&merge.tip, &mut self.judge.history, &bases, all)? {
            let (theirs, _) = self.against_bases(&other)?;
            let (Some(landing), Some(fork_point)) = (&theirs.landed_as, &merge.fork_point) else {
                continue;
            };
            let fork_point = object_id(fork_point)?;
            let up_to = |commit| Patch::between(repo, Some(fork_point), object_id(commit)?);
            let within = self.finding(&merge.tip, &other)?;
            // A partial clone may lack the files to tell, and then it has not landed.
            let lacks = |test: fn(&_, &_, _) -> _, commit, target| {
                let answer: JobResult<bool> =
                    up_to(commit).and_then(|patch| test(repo, &patch, object_id(target)?));
                answer.unwrap_or(true)
            };
            if within.ground.twin().is_some()
                || (within.ground == Ground::Contained
                    && !lacks(presence::lacks_all, &merge.tip, &other))
            {
                let holder = refs.branches.iter().find(|branch| branch.tip == other);
                let holder = holder.map_or(other.short(), |branch| branch.name.short());
                merge.reason = format!("Merged as part of {holder}, in {}", landing.short());
                (merge.state, merge.tip_state) = (MergeState::Merged, MergeState::Merged);
                (merge.base, merge.landed_as) = (theirs.base, theirs.landed_as);
                merge.landed_parts.clear();
                break;
            }
            if let Some((shared, base)) = within.fork_point.as_ref().zip(refs.branch(&theirs.base))
                && !lacks(presence::lacks_any, shared, &base.tip)
            {
                merge.landed_parts.push(shared.clone());
            }
        }
        Ok(())
    }

    /// For a branch whose tip has landed: whether it ever had work, and whether all of that landed.
    fn consult_reflog(
        &mut self,
        branch: &RefName,
        finding: &Finding,
        merge: &mut Merge,
    ) -> Result<(), Pending> {
        let log = self.logs.store.log(branch)?;
        if finding.ground == Ground::Contained && self.has_no_commits(branch, &merge.tip, &log) {
            merge.state = MergeState::NoCommits;
            merge.tip_state = MergeState::NoCommits;
            merge.reason = "Nothing was committed since the branch was created".into();
        }
        let dropped = Dropped::of(self.judge.repo, &log);
        let kept = object_ids(self.refs.bases.iter().map(|(_, tip)| tip).chain([&merge.tip]))?;
        for &tip in &dropped.tips {
            let commit = commit_id(tip);
            // After a soft reset, later commits of the branch make the same changes.
            if !dropped.holds_own_work(&mut self.judge.history, tip, &kept)?
                || self.against_bases(&commit)?.0.state.is_removable()
                || self.finding(&commit, &merge.tip)?.ground.state().is_removable()
            {
                continue;
            }
            merge.depends_on_refs = true;
            if dropped.holds_own_work(&mut self.judge.history, tip, &ref_tips(self.logs.store)?)? {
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
