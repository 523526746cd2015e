//! Decides whether a commit's changes are in the base, by merge, squash or rebase.

use gix::ObjectId;

use super::effect::{Effect, changes_nothing, effect_of};
use super::finding::{Finding, Ground, MAX_OWN_COMMITS};
use super::footprints::Footprints;
use super::fork::Fork;
use super::search::{Landed, Search};
use super::{presence, reverts};
use crate::error::{JobError, JobResult};
use crate::git::history::{History, Node, summary};
use crate::git::patch::Patch;
use crate::git::trial::is_partial_clone;
use crate::git::{commit_id, object_id};
use crate::model::{ChangeSize, CommitId, MergeState, RefName};

const LISTED_COMMITS: usize = 50;

pub(in crate::git) struct Judge<'a> {
    pub repo: &'a gix::Repository,
    pub history: History<'a>,
    footprints: &'a mut Footprints,
}

impl<'a> Judge<'a> {
    pub fn new(
        repo: &'a gix::Repository,
        history: History<'a>,
        footprints: &'a mut Footprints,
    ) -> Self {
        Self { repo, history, footprints }
    }

    pub fn has_landed(&mut self, tip: ObjectId, bases: &[ObjectId]) -> JobResult<bool> {
        let findings =
            bases.iter().map(|base| self.find(tip, *base)).collect::<JobResult<Vec<_>>>()?;
        let findings: Vec<_> = bases.iter().copied().zip(&findings).collect();
        let decisive = self.decisive(&findings);
        Ok(decisive.is_some_and(|index| !findings[index].1.ground.state().may_hold_own_work()))
    }

    /// The first base that holds the tip's changes in other commits, and the commit that did it.
    pub fn twin_in<'b>(
        &mut self,
        tip: ObjectId,
        bases: &'b [(RefName, CommitId)],
    ) -> JobResult<Option<(&'b RefName, ObjectId)>> {
        for (base, base_tip) in bases {
            if let Some(twin) = self.find(tip, object_id(base_tip)?)?.ground.twin() {
                return Ok(Some((base, object_id(twin)?)));
            }
        }
        Ok(None)
    }

    /// Which of the findings against several copies of the base speaks for all. Having landed in
    /// any suffices, unless a copy that is not behind it holds work that the branch took back.
    /// Otherwise doubt comes first, and then the copy that shares most with the branch.
    pub(super) fn decisive(&mut self, findings: &[(ObjectId, &Finding)]) -> Option<usize> {
        let mut objection = None;
        for (index, (base, finding)) in findings.iter().enumerate() {
            if finding.ground.state() != MergeState::Merged {
                continue;
            }
            let objects = |(other, theirs): &(ObjectId, &Finding)| {
                let could_object = finding.ground != Ground::Contained
                    && (matches!(theirs.ground, Ground::RevertsLanded { .. })
                        || (finding.ground == Ground::CancelsOut
                            && theirs.ground.awaits_objects()));
                could_object && !self.history.is_within(*other, &[*base]).unwrap_or(false)
            };
            match findings.iter().position(objects) {
                Some(objector) => objection = Some(objector),
                None => return Some(index),
            }
        }
        objection.or_else(|| {
            (0..findings.len()).min_by_key(|index| {
                let Finding { ground, size, .. } = findings[*index].1;
                let (state, commits) =
                    (ground.state(), size.map_or(usize::MAX, |size| size.commits));
                (state != MergeState::Unknown, commits, state != MergeState::Conflicts)
            })
        })
    }

    /// Fails only when it is interrupted. What cannot be read is a finding too.
    pub(super) fn find(&mut self, tip: ObjectId, base_tip: ObjectId) -> JobResult<Finding> {
        let mut finding = Finding::bare(Ground::Contained);
        finding.ground = match self.compare(tip, base_tip, &mut finding) {
            Ok(ground) => ground,
            Err(JobError(cause)) => {
                self.history.check_interrupt()?;
                if is_partial_clone(self.repo) {
                    Ground::Partial
                } else {
                    Ground::Unreadable(cause)
                }
            }
        };
        // Trial merges would otherwise pile up their blobs.
        self.repo.objects.reset_object_memory();
        Ok(finding)
    }

    /// Fills in `finding` as it goes, so that what was read before a failure is still shown.
    fn compare(
        &mut self,
        tip: ObjectId,
        base_tip: ObjectId,
        finding: &mut Finding,
    ) -> JobResult<Ground> {
        let sides = self.history.sides(tip, &[base_tip])?;
        if sides.left.iter().chain(&sides.right).any(|node| self.history.is_grafted(node)) {
            return Ok(Ground::Grafted);
        }
        let is_base_cut = sides.right.iter().any(|node| self.history.is_cut_at(node));
        finding.behind = (!is_base_cut).then_some(sides.right.len());
        if sides.left.is_empty() {
            finding.size = Some(ChangeSize::default());
            return Ok(Ground::Contained);
        }
        for node in sides.left.iter().take(LISTED_COMMITS) {
            finding.commits.push(summary(self.repo, node.id)?);
        }
        if sides.left.iter().any(|node| self.history.is_cut_at(node)) {
            finding.behind = None;
            return Ok(Ground::Shallow);
        }
        let Some(fork) = Fork::of(&mut self.history, tip, base_tip, sides)? else {
            return Ok(if is_base_cut { Ground::Shallow } else { Ground::Unrelated });
        };
        finding.fork_point = Some(commit_id(fork.point()));
        let whole = Patch::between(self.repo, Some(fork.point()), tip)?;
        let (insertions, deletions) = whole.line_counts(self.repo)?;
        finding.size = Some(ChangeSize {
            commits: fork.own.len(),
            files: whole.0.len(),
            insertions,
            deletions,
        });

        let ground = self.weigh(&fork, &whole)?;
        if ground.state().has_own_work() {
            finding.landed_part = self.landed_part(&fork)?.map(commit_id);
        }
        Ok(ground)
    }

    fn weigh(&mut self, fork: &Fork, whole: &Patch) -> JobResult<Ground> {
        let repo = self.repo;
        let effect = || effect_of(repo, fork.base_tip, fork.tip, &fork.points);
        let ground = match self.search(fork, whole)? {
            Some(ground) => ground,
            None => match effect()? {
                Effect::ChangesNothing => Ground::Absorbed(commit_id(absorbed_at(repo, fork))),
                Effect::Clean => return Ok(Ground::Clean),
                Effect::Conflicts => return Ok(Ground::Conflicts),
            },
        };
        if fork.own.len() > MAX_OWN_COMMITS {
            return Ok(Ground::TooLong);
        }
        let landing = ground.twin().map(object_id).transpose()?;
        let landed_at = landing.map(|commit| self.history.node(commit).time);
        Ok(match reverts::find(repo, &self.history, fork, landed_at)? {
            Some(landing) => Ground::RevertsLanded {
                landed_as: commit_id(landing),
                conflicts: effect()? == Effect::Conflicts,
            },
            None => ground,
        })
    }

    /// The base's history is searched before a merge into its tip is tried. That names the commit,
    /// and still finds a change that the base has edited since.
    fn search(&mut self, fork: &Fork, whole: &Patch) -> JobResult<Option<Ground>> {
        // Against one of several merge bases, a patch tells only part of what a merge would do.
        if fork.points.len() > 1 {
            return Ok(None);
        }
        if whole.0.is_empty() {
            return why_empty(self.repo, &fork.own).map(Some);
        }
        let mut search = Search::new(self.repo, &self.history, self.footprints, fork);
        let (ground, landing): (fn(_) -> _, _) = match search.landing_of(fork.tip, whole)? {
            Some(Landed::As(commit)) => (Ground::Squashed, commit),
            within => match (search.twin_of_each(whole)?, within) {
                (Some(commit), _) => (Ground::Replayed, commit),
                (None, Some(Landed::Within(commit))) => (Ground::Absorbed, commit),
                (None, _) => return Ok(None),
            },
        };
        let landed_at = self.history.node(landing).time;
        let is_applied_again = presence::is_applied_again(self.repo, fork, whole, landed_at)?;
        Ok((!is_applied_again).then(|| ground(commit_id(landing))))
    }

    /// What the base lacks now would land again with the rest, so it does not count as landed.
    fn landed_part(&mut self, fork: &Fork) -> JobResult<Option<ObjectId>> {
        if fork.points.len() > 1 || fork.theirs.is_empty() || fork.own.len() == 1 {
            return Ok(None);
        }
        let mut search = Search::new(self.repo, &self.history, self.footprints, fork);
        let earlier = fork.descendants(&fork.own).into_iter().filter(|node| node.id != fork.tip);
        let mut landed = Vec::new();
        for commit in earlier.take(MAX_OWN_COMMITS) {
            self.history.check_interrupt()?;
            let patch = Patch::between(self.repo, Some(fork.point()), commit.id)?;
            // A partial clone may lack an earlier version, and then more is shown.
            let mut has_landed = || {
                JobResult::Ok(
                    !presence::lacks_any(self.repo, &patch, fork.base_tip)?
                        && search.landing_of(commit.id, &patch)?.is_some(),
                )
            };
            if !patch.0.is_empty() && has_landed().unwrap_or(false) {
                landed.push(commit);
            }
            // Among commits of one second, the order of their dates says nothing.
            if landed.first().is_some_and(|first| commit.time < first.time) {
                break;
            }
        }
        let landed: Vec<_> = landed.into_iter().map(|node| node.id).collect();
        Ok(self.history.independent(&landed)?.first().copied())
    }
}

fn why_empty(repo: &gix::Repository, own: &[Node]) -> JobResult<Ground> {
    if own.iter().any(Node::is_merge) {
        return Ok(Ground::CaughtUp);
    }
    for commit in own {
        if !Patch::of(repo, commit)?.0.is_empty() {
            return Ok(Ground::CancelsOut);
        }
    }
    Ok(Ground::OnlyEmptyCommits)
}

/// Bisects the base for a commit into which merging changes nothing, though it does just before.
fn absorbed_at(repo: &gix::Repository, fork: &Fork) -> ObjectId {
    let mainline = fork.mainline();
    let lacks_some =
        |node: &&Node| !changes_nothing(repo, node.id, fork.tip, &fork.points).unwrap_or(false);
    mainline.get(mainline.partition_point(lacks_some)).map_or(fork.base_tip, |node| node.id)
}
