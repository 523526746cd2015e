//! The questions about history that parents and starts rest on, each answered once.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use foldhash::{HashMap, HashSet};
use gix::ObjectId;

use super::StackRequest;
use super::origin::Origin;
use crate::error::Outcome;
use crate::git::history::History;
use crate::git::merges::{Footprints, Judge};
use crate::git::ref_store::RefStore;
use crate::git::{ObjectsStamp, commit_id, object_id, object_ids};
use crate::model::{AboveLanded, Branch, CommitId, RefName};

/// Answers about commits that are no branch's tip any more are dropped once there are this many.
const SPARE_ANSWERS: usize = 256;

#[derive(Default)]
pub(crate) struct StackMemo {
    /// A log is read again when its branch moves.
    origins: HashMap<RefName, (CommitId, Arc<Origin>)>,
    against_bases: AgainstBases,
}

/// What holds until a base moves.
#[derive(Default)]
struct AgainstBases {
    bases: Vec<ObjectId>,
    objects: ObjectsStamp,
    own_commits: HashMap<ObjectId, Arc<HashSet<ObjectId>>>,
    has_landed: HashMap<ObjectId, bool>,
    merge_bases: HashMap<[ObjectId; 2], Vec<ObjectId>>,
    above_landed: HashMap<[ObjectId; 2], AboveLanded>,
}

pub(super) struct Lineage<'a> {
    pub repo: &'a gix::Repository,
    pub request: &'a StackRequest,
    pub history: History<'a>,
    ref_store: RefStore<'a>,
    interrupt: &'a AtomicBool,
    memo: &'a mut StackMemo,
    /// The branch that each commit was made on, or None where two claim it.
    makers: Option<HashMap<ObjectId, Option<&'a Branch>>>,
}

impl<'a> Lineage<'a> {
    pub fn new(
        repo: &'a gix::Repository,
        request: &'a StackRequest,
        memo: &'a mut StackMemo,
        interrupt: &'a AtomicBool,
    ) -> Outcome<Self> {
        let bases = object_ids(request.refs.bases.iter().map(|(_, tip)| tip))?;
        let known = &memo.against_bases;
        let most = 4 * (request.refs.branches.len() + request.heads.len()) + SPARE_ANSWERS;
        if (&known.bases, known.objects) != (&bases, request.objects)
            || known.own_commits.len() + known.merge_bases.len() > most
        {
            memo.against_bases =
                AgainstBases { bases, objects: request.objects, ..Default::default() };
        }
        memo.origins.retain(|name, (tip, _)| {
            request.refs.branch(name).is_some_and(|branch| branch.tip == *tip)
        });
        let (history, ref_store) = (History::new(repo, interrupt), RefStore::of(repo));
        Ok(Self { repo, request, history, ref_store, interrupt, memo, makers: None })
    }

    pub fn bases(&self) -> &[ObjectId] {
        &self.memo.against_bases.bases
    }

    /// A log that cannot be read says nothing.
    pub fn origin(&mut self, branch: &Branch) -> Arc<Origin> {
        let known = self.memo.origins.entry(branch.name.clone()).or_insert_with(|| {
            let log = self.ref_store.log(&branch.name).unwrap_or_default();
            (branch.tip.clone(), Arc::new(Origin::of(&log)))
        });
        known.1.clone()
    }

    /// Among the local branches that are not known to be merged.
    pub fn maker_of(&mut self, commit: ObjectId) -> Option<&'a Branch> {
        if self.makers.is_none() {
            let (request, mut makers) = (self.request, HashMap::<_, Option<&Branch>>::default());
            for branch in request.refs.branches.iter().filter(|branch| branch.name.is_local()) {
                let verdict = request.verdicts.get(&branch.name);
                if request.refs.is_base(&branch.name)
                    || verdict.is_some_and(|merge| !merge.tip_state.may_hold_own_work())
                {
                    continue;
                }
                for made in &self.origin(branch).made {
                    let maker = makers.entry(*made).or_insert(Some(branch));
                    *maker = maker.filter(|maker| maker.name == branch.name);
                }
            }
            self.makers = Some(makers);
        }
        *self.makers.as_ref()?.get(&commit)?
    }

    /// The commits of `tip` that no base has.
    pub fn own_commits(&mut self, tip: ObjectId) -> Outcome<Arc<HashSet<ObjectId>>> {
        let known = &mut self.memo.against_bases;
        if let Some(own) = known.own_commits.get(&tip) {
            return Ok(own.clone());
        }
        let own = self.history.sides(tip, &known.bases)?.left.iter().map(|node| node.id).collect();
        Ok(known.own_commits.entry(tip).or_insert(Arc::new(own)).clone())
    }

    /// Whether `commit` is among the own commits of `tip`. For most branches their verdict lists
    /// them all, which saves a walk each time that the base moves.
    pub fn holds(&mut self, branch: &RefName, tip: ObjectId, commit: ObjectId) -> Outcome<bool> {
        let (tip_id, id) = (commit_id(tip), commit_id(commit));
        if let Some(merge) = self.request.verdicts.get(branch).filter(|merge| merge.tip == tip_id)
            && merge.size.is_some_and(|size| size.commits == merge.commits.len())
            && !merge.commits.iter().any(|listed| listed.id == id)
        {
            return Ok(false);
        }
        Ok(self.own_commits(tip)?.contains(&commit))
    }

    pub fn merge_bases(&mut self, one: ObjectId, other: ObjectId) -> Outcome<Vec<ObjectId>> {
        let known = &mut self.memo.against_bases.merge_bases;
        if let Some(found) = known.get(&[one, other]) {
            return Ok(found.clone());
        }
        let found = self.repo.merge_bases_many(one, &[other])?.into_iter().map(|id| id.detach());
        Ok(known.entry([one, other]).or_insert(found.collect()).clone())
    }

    /// Doubt counts as unmerged. While a verdict is being refreshed, the one before serves.
    pub fn is_unmerged(&mut self, branch: Option<&RefName>, tip: &CommitId) -> Outcome<bool> {
        let StackRequest { refs, verdicts, heads, .. } = self.request;
        let checked_out = heads.iter().filter(|head| head.commit.as_ref() == Some(tip));
        let of_branch = || {
            let branch = refs.branch(branch?).filter(|branch| branch.tip == *tip)?;
            Some(verdicts.get(&branch.name)?.tip_state)
        };
        Ok(match checked_out.filter_map(|head| head.state).next().or_else(of_branch) {
            Some(state) => state.may_hold_own_work(),
            None => !self.has_landed(object_id(tip)?),
        })
    }

    fn has_landed(&mut self, commit: ObjectId) -> bool {
        let known = &mut self.memo.against_bases;
        *known.has_landed.entry(commit).or_insert_with(|| {
            let (history, mut footprints) =
                (History::new(self.repo, self.interrupt), Footprints::default());
            let mut judge = Judge::new(self.repo, history, &mut footprints);
            judge.has_landed(commit, &known.bases).unwrap_or(false)
        })
    }

    /// By the landed commit and the tip.
    pub fn measured(&mut self) -> &mut HashMap<[ObjectId; 2], AboveLanded> {
        &mut self.memo.against_bases.above_landed
    }
}
