//! Decides whether a commit's changes are in the base, by merge, squash or rebase.

use gix::ObjectId;

use super::comparison::{Comparison, MAX_OWN_COMMITS, MergeEvidence};
use super::effect::{Effect, changes_nothing, effect_of};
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

/// Compares commits with a base, and keeps what it has read of the history between comparisons.
pub(in crate::git) struct MergeChecker<'a> {
    pub repo: &'a gix::Repository,
    pub history: History<'a>,
    footprints: &'a mut Footprints,
}

impl<'a> MergeChecker<'a> {
    pub fn new(
        repo: &'a gix::Repository,
        history: History<'a>,
        footprints: &'a mut Footprints,
    ) -> Self {
        Self { repo, history, footprints }
    }

    pub fn has_landed(&mut self, tip: ObjectId, bases: &[ObjectId]) -> JobResult<bool> {
        let comparisons =
            bases.iter().map(|base| self.find(tip, *base)).collect::<JobResult<Vec<_>>>()?;
        let comparisons: Vec<_> = bases.iter().copied().zip(&comparisons).collect();
        let deciding = self.deciding(&comparisons);
        Ok(deciding.is_some_and(|index| !comparisons[index].1.evidence.state().may_hold_own_work()))
    }

    /// The first of `bases` in which `tip` landed by a squash or a rebase, with the commit of that
    /// base in which it landed.
    pub fn landing_in<'b>(
        &mut self,
        tip: ObjectId,
        bases: &'b [(RefName, CommitId)],
    ) -> JobResult<Option<(&'b RefName, ObjectId)>> {
        for (base, base_tip) in bases {
            if let Some(landed_as) = self.find(tip, object_id(base_tip)?)?.evidence.landed_as() {
                return Ok(Some((base, object_id(landed_as)?)));
            }
        }
        Ok(None)
    }

    /// Returns the index of the comparison that decides the verdict. There is one comparison for
    /// each copy of the base, such as `main` and `origin/main`.
    ///
    /// A comparison that says merged decides, unless another copy, which is not behind the first,
    /// still holds work that the branch reverted. If none says merged, an unknown result is
    /// preferred, and then the copy that lacks the fewest of the branch's commits.
    pub(super) fn deciding(&mut self, comparisons: &[(ObjectId, &Comparison)]) -> Option<usize> {
        let mut overruling = None;
        for (index, (base, comparison)) in comparisons.iter().enumerate() {
            if comparison.evidence.state() != MergeState::Merged {
                continue;
            }
            let objects = |(other, theirs): &(ObjectId, &Comparison)| {
                let could_object = comparison.evidence != MergeEvidence::Contained
                    && (matches!(theirs.evidence, MergeEvidence::RevertsLanded { .. })
                        || (comparison.evidence == MergeEvidence::CancelsOut
                            && theirs.evidence.awaits_objects()));
                could_object && !self.history.is_within(*other, &[*base]).unwrap_or(false)
            };
            match comparisons.iter().position(objects) {
                Some(other_index) => overruling = Some(other_index),
                None => return Some(index),
            }
        }
        overruling.or_else(|| {
            (0..comparisons.len()).min_by_key(|index| {
                let Comparison { evidence, size, .. } = comparisons[*index].1;
                let (state, commits) =
                    (evidence.state(), size.map_or(usize::MAX, |size| size.commits));
                (state != MergeState::Unknown, commits, state != MergeState::Conflicts)
            })
        })
    }

    /// Compares a tip with the tip of a base. It fails only when it is interrupted: unreadable
    /// history is one of its results.
    pub(super) fn find(&mut self, tip: ObjectId, base_tip: ObjectId) -> JobResult<Comparison> {
        let mut comparison = Comparison::bare(MergeEvidence::Contained);
        comparison.evidence = match self.compare(tip, base_tip, &mut comparison) {
            Ok(evidence) => evidence,
            Err(JobError(cause)) => {
                self.history.check_interrupt()?;
                if is_partial_clone(self.repo) {
                    MergeEvidence::Partial
                } else {
                    MergeEvidence::Unreadable(cause)
                }
            }
        };
        // The objects that trial merges wrote to memory would otherwise accumulate.
        self.repo.objects.reset_object_memory();
        Ok(comparison)
    }

    /// Does the work of [`Self::find`], and returns the evidence for the verdict. It fills in
    /// `comparison` as it goes, so that what was read before a failure is still shown.
    fn compare(
        &mut self,
        tip: ObjectId,
        base_tip: ObjectId,
        comparison: &mut Comparison,
    ) -> JobResult<MergeEvidence> {
        let sides = self.history.sides(tip, &[base_tip])?;
        if sides.left.iter().chain(&sides.right).any(|node| self.history.is_grafted(node)) {
            return Ok(MergeEvidence::Grafted);
        }
        let is_base_cut = sides.right.iter().any(|node| self.history.is_cut_at(node));
        comparison.behind = (!is_base_cut).then_some(sides.right.len());
        if sides.left.is_empty() {
            comparison.size = Some(ChangeSize::default());
            return Ok(MergeEvidence::Contained);
        }
        for node in sides.left.iter().take(LISTED_COMMITS) {
            comparison.commits.push(summary(self.repo, node.id)?);
        }
        if sides.left.iter().any(|node| self.history.is_cut_at(node)) {
            comparison.behind = None;
            return Ok(MergeEvidence::Shallow);
        }
        let Some(fork) = Fork::of(&mut self.history, tip, base_tip, sides)? else {
            return Ok(if is_base_cut { MergeEvidence::Shallow } else { MergeEvidence::Unrelated });
        };
        comparison.fork_point = Some(commit_id(fork.point()));
        let whole = Patch::between(self.repo, Some(fork.point()), tip)?;
        let (insertions, deletions) = whole.line_counts(self.repo)?;
        comparison.size = Some(ChangeSize {
            commits: fork.own.len(),
            files: whole.0.len(),
            insertions,
            deletions,
        });

        let evidence = self.classify(&fork, &whole)?;
        if evidence.state().has_own_work() {
            comparison.landed_part = self.landed_part(&fork)?.map(commit_id);
        }
        Ok(evidence)
    }

    fn classify(&mut self, fork: &Fork, whole: &Patch) -> JobResult<MergeEvidence> {
        let repo = self.repo;
        let effect = || effect_of(repo, fork.base_tip, fork.tip, &fork.points);
        let evidence = match self.search(fork, whole)? {
            Some(evidence) => evidence,
            None => match effect()? {
                Effect::ChangesNothing => {
                    MergeEvidence::Absorbed(commit_id(absorbed_at(repo, fork)))
                }
                Effect::Clean => return Ok(MergeEvidence::Clean),
                Effect::Conflicts => return Ok(MergeEvidence::Conflicts),
            },
        };
        if fork.own.len() > MAX_OWN_COMMITS {
            return Ok(MergeEvidence::TooLong);
        }
        let landing = evidence.landed_as().map(object_id).transpose()?;
        let landed_at = landing.map(|commit| self.history.node(commit).time);
        Ok(match reverts::find(repo, &self.history, fork, landed_at)? {
            Some(landing) => MergeEvidence::RevertsLanded {
                landed_as: commit_id(landing),
                conflicts: effect()? == Effect::Conflicts,
            },
            None => evidence,
        })
    }

    /// Searches the base's history for the commit in which the branch's `whole` change landed. This
    /// is tried before a trial merge into the base's tip, because the search names the commit and
    /// finds even a change that the base has edited since.
    fn search(&mut self, fork: &Fork, whole: &Patch) -> JobResult<Option<MergeEvidence>> {
        // Against one of several merge bases, a patch tells only part of what a merge would do.
        if fork.points.len() > 1 {
            return Ok(None);
        }
        if whole.0.is_empty() {
            return why_empty(self.repo, &fork.own).map(Some);
        }
        let mut search = Search::new(self.repo, &self.history, self.footprints, fork);
        let (evidence, landing): (fn(_) -> _, _) = match search.landing_of(fork.tip, whole)? {
            Some(Landed::As(commit)) => (MergeEvidence::Squashed, commit),
            within => match (search.copy_of_each(whole)?, within) {
                (Some(commit), _) => (MergeEvidence::Replayed, commit),
                (None, Some(Landed::Within(commit))) => (MergeEvidence::Absorbed, commit),
                (None, _) => return Ok(None),
            },
        };
        let landed_at = self.history.node(landing).time;
        let is_applied_again = presence::is_applied_again(self.repo, fork, whole, landed_at)?;
        Ok((!is_applied_again).then(|| evidence(commit_id(landing))))
    }

    /// Finds the latest commit of an unmerged branch up to which the branch's work has already
    /// landed. Work that the base has since dropped does not count, as it would land again with the
    /// rest of the branch.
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
            // A partial clone may lack an earlier version. The commit then counts as not landed, so
            // the task's diff shows more.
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

fn why_empty(repo: &gix::Repository, own: &[Node]) -> JobResult<MergeEvidence> {
    if own.iter().any(Node::is_merge) {
        return Ok(MergeEvidence::CaughtUp);
    }
    for commit in own {
        if !Patch::of(repo, commit)?.0.is_empty() {
            return Ok(MergeEvidence::CancelsOut);
        }
    }
    Ok(MergeEvidence::OnlyEmptyCommits)
}

/// Bisects the base for the first commit into which merging the branch changes nothing.
fn absorbed_at(repo: &gix::Repository, fork: &Fork) -> ObjectId {
    let mainline = fork.mainline();
    let lacks_some =
        |node: &&Node| !changes_nothing(repo, node.id, fork.tip, &fork.points).unwrap_or(false);
    mainline.get(mainline.partition_point(lacks_some)).map_or(fork.base_tip, |node| node.id)
}
