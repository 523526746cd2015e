//! Turns findings about commits into the verdict on a branch, which has a name and a reflog.

use gix::ObjectId;

use super::dropped::{Dropped, ref_tips};
use super::finding::{Finding, Ground};
use super::findings::{Findings, Pair};
use super::{Judge, Tip};
use crate::error::Failure;
use crate::git::ref_store::LogEntry;
use crate::git::reflog::{Action, BranchLogs};
use crate::git::{commit_id, object_id, object_ids};
use crate::model::{CommitId, Merge, MergeState, RefName, Refs};

/// Why there is no verdict yet.
pub(super) enum Pending {
    /// This pair of commits has to be judged first.
    Needs(Pair),
    Failed(Failure),
}

impl From<Failure> for Pending {
    fn from(failure: Failure) -> Self {
        Self::Failed(failure)
    }
}

/// What verdicts are made from. `refs` has a base.
pub(super) struct Verdicts<'a, 'r> {
    pub refs: &'a Refs,
    pub findings: &'a Findings,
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
        let Some(branch) = tip.branch.as_ref().filter(|_| merge.state.is_removable()) else {
            return Ok(merge);
        };
        match self.consult_reflog(branch, finding, &mut merge) {
            Err(Pending::Failed(Failure(cause))) => {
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
        Ok((merge, found[index].1))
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
