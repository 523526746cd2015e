//! The cached lookups in history and in reflogs that are needed to find branches' parents and
//! tasks' starts.

use std::hash::Hash;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use foldhash::{HashMap, HashSet};
use gix::ObjectId;

use super::StackRequest;
use super::origin::Origin;
use crate::error::JobResult;
use crate::git::history::History;
use crate::git::merges::MergeMemo;
use crate::git::ref_store::RefStore;
use crate::git::{ObjectsStamp, commit_id, object_ids};
use crate::model::{AboveLanded, Branch, CommitId, Merge, RefName, Refs, TaskRef};

/// A cache that drops an entry once a whole run has passed without the entry being used. A run is
/// the lifetime of one [`StackFinder`].
pub(super) struct Recent<K, V> {
    this_run: HashMap<K, V>,
    last_run: HashMap<K, V>,
}

impl<K, V> Default for Recent<K, V> {
    fn default() -> Self {
        Self { this_run: HashMap::default(), last_run: HashMap::default() }
    }
}

impl<K: Copy + Eq + Hash, V: Clone> Recent<K, V> {
    pub fn get(&mut self, key: K) -> Option<V> {
        if let Some(value) = self.last_run.remove(&key) {
            self.this_run.insert(key, value);
        }
        self.this_run.get(&key).cloned()
    }

    /// Stores `value` under `key`, and returns the value.
    pub fn put(&mut self, key: K, value: V) -> V {
        self.this_run.insert(key, value.clone());
        value
    }

    fn begin_run(&mut self) {
        self.last_run = std::mem::take(&mut self.this_run);
    }
}

/// The reflog origins, walks of history and merge verdicts that are kept between runs, so that
/// finding parents and starts does not repeat them.
#[derive(Default)]
pub(crate) struct StackMemo {
    /// What each branch's reflog says about where its commits came from, with the tip at which the
    /// reflog was read.
    origins: HashMap<RefName, (CommitId, Arc<Origin>)>,
    against_bases: AgainstBases,
    own_verdicts: OwnVerdicts,
}

/// The merge verdicts that were missing from a [`StackRequest`] and were computed on demand. They
/// are valid until a ref moves.
#[derive(Default)]
struct OwnVerdicts {
    refs: Arc<Refs>,
    objects: ObjectsStamp,
    known: HashMap<CommitId, Arc<Merge>>,
    memo: MergeMemo,
}

/// The cached results of walks over history, which are valid until a copy of the base moves or the
/// object database changes.
#[derive(Default)]
struct AgainstBases {
    bases: Vec<ObjectId>,
    objects: ObjectsStamp,
    own_commits: Recent<ObjectId, Arc<HashSet<ObjectId>>>,

    merge_bases: Recent<[ObjectId; 2], Vec<ObjectId>>,
    above_landed: Recent<[ObjectId; 2], AboveLanded>,
}

/// Finds parents and starts in one repository. Its rules are in `parents`, `shared` and `start`.
pub(super) struct StackFinder<'a> {
    pub repo: &'a gix::Repository,
    pub request: &'a StackRequest,
    pub history: History<'a>,
    ref_store: RefStore<'a>,
    interrupt: &'a AtomicBool,
    memo: &'a mut StackMemo,
    /// The branch that each commit was made on or fetched for, or None if the reflogs of several
    /// branches claim the commit.
    owners: Option<HashMap<ObjectId, Option<&'a Branch>>>,
}

impl<'a> StackFinder<'a> {
    pub fn new(
        repo: &'a gix::Repository,
        request: &'a StackRequest,
        memo: &'a mut StackMemo,
        interrupt: &'a AtomicBool,
    ) -> JobResult<Self> {
        let bases = object_ids(request.refs.bases.iter().map(|(_, tip)| tip))?;
        let known = &mut memo.against_bases;
        if (&known.bases, known.objects) != (&bases, request.objects) {
            *known = AgainstBases { bases, objects: request.objects, ..Default::default() };
        }
        known.own_commits.begin_run();
        known.merge_bases.begin_run();
        known.above_landed.begin_run();
        let OwnVerdicts { refs, objects, .. } = &memo.own_verdicts;
        if (refs, *objects) != (&request.refs, request.objects) {
            let (refs, objects) = (request.refs.clone(), request.objects);
            memo.own_verdicts = OwnVerdicts { refs, objects, ..Default::default() };
        }
        memo.origins.retain(|name, (tip, _)| {
            request.refs.branch(name).is_some_and(|branch| branch.tip == *tip)
        });
        let (history, ref_store) = (History::new(repo, interrupt), RefStore::of(repo));
        Ok(Self { repo, request, history, ref_store, interrupt, memo, owners: None })
    }

    pub fn bases(&self) -> &[ObjectId] {
        &self.memo.against_bases.bases
    }

    /// What a branch's reflog says about where its commits came from. A reflog that cannot be read
    /// counts as empty.
    pub fn origin(&mut self, branch: &Branch) -> Arc<Origin> {
        let known = self.memo.origins.entry(branch.name.clone()).or_insert_with(|| {
            let log = self.ref_store.log(&branch.name).unwrap_or_default();
            (branch.tip.clone(), Arc::new(Origin::of(Some(&branch.name), &log)))
        });
        known.1.clone()
    }

    pub fn origin_of(&mut self, task_ref: &TaskRef) -> Arc<Origin> {
        match task_ref.branch().and_then(|name| self.request.refs.branch(name)) {
            Some(branch) => self.origin(branch),
            None => {
                Arc::new(Origin::of(None, &self.ref_store.log_of(task_ref).unwrap_or_default()))
            }
        }
    }

    /// The unmerged local branch that a commit was made on or fetched for, if there is just one.
    pub fn owner_of(&mut self, commit: ObjectId) -> Option<&'a Branch> {
        if self.owners.is_none() {
            let StackRequest { refs, verdicts, .. } = self.request;
            let (mut made, mut fetched) = (HashMap::default(), HashMap::default());
            for branch in refs.branches.iter().filter(|branch| branch.name.is_local()) {
                let verdict = verdicts.get(&branch.name);
                if refs.is_base(&branch.name)
                    || verdict.is_some_and(|merge| !merge.tip_state.may_hold_own_work())
                {
                    continue;
                }
                let claim = |owners: &mut HashMap<_, Option<&'a Branch>>, commit| {
                    let owner = owners.entry(commit).or_insert(Some(branch));
                    *owner = owner.filter(|owner| owner.name == branch.name);
                };
                let origin = self.origin(branch);
                origin.made.iter().for_each(|commit| claim(&mut made, *commit));
                let fetches = origin
                    .moves
                    .iter()
                    .filter(|step| !branch.is_long_lived && origin.is_fetch(step, refs));
                fetches.for_each(|step| claim(&mut fetched, step.commit));
            }
            fetched.extend(made);
            self.owners = Some(fetched);
        }
        *self.owners.as_ref()?.get(&commit)?
    }

    /// The commits that `tip` reaches and no copy of the base reaches, here called its own commits.
    pub fn own_commits(&mut self, tip: ObjectId) -> JobResult<Arc<HashSet<ObjectId>>> {
        let known = &mut self.memo.against_bases;
        if let Some(own) = known.own_commits.get(tip) {
            return Ok(own);
        }
        let own = self.history.sides(tip, &known.bases)?.left.iter().map(|node| node.id).collect();
        Ok(known.own_commits.put(tip, Arc::new(own)))
    }

    /// Whether `commit` is among the [`Self::own_commits`] of `tip`. The merge verdict of most
    /// branches lists all of those commits, which can save a walk each time that the base moves.
    pub fn holds(&mut self, branch: &RefName, tip: ObjectId, commit: ObjectId) -> JobResult<bool> {
        let (tip_id, id) = (commit_id(tip), commit_id(commit));
        if let Some(merge) = self.request.verdicts.get(branch).filter(|merge| merge.tip == tip_id)
            && merge.size.is_some_and(|size| size.commits == merge.commits.len())
            && !merge.commits.iter().any(|listed| listed.id == id)
        {
            return Ok(false);
        }
        Ok(self.own_commits(tip)?.contains(&commit))
    }

    pub fn merge_bases(&mut self, one: ObjectId, other: ObjectId) -> JobResult<Vec<ObjectId>> {
        let known = &mut self.memo.against_bases.merge_bases;
        if let Some(found) = known.get([one, other]) {
            return Ok(found);
        }
        let found = self.repo.merge_bases_many(one, &[other])?.into_iter().map(|id| id.detach());
        Ok(known.put([one, other], found.collect()))
    }

    /// Whether a tip is unmerged, or might be.
    pub fn is_unmerged(&mut self, branch: Option<&RefName>, tip: &CommitId) -> JobResult<bool> {
        Ok(self.verdict(branch, tip)?.tip_state.may_hold_own_work())
    }

    /// The merge verdict on a tip, taken from the request or else computed now. The repository must
    /// have a base. While a verdict is being refreshed, the previous verdict is used.
    pub fn verdict(&mut self, branch: Option<&RefName>, tip: &CommitId) -> JobResult<Arc<Merge>> {
        let StackRequest { refs, verdicts, heads, landed_tips, .. } = self.request;
        let mut checked_out = heads.iter().filter(|head| head.commit.as_ref() == Some(tip));
        let of_branch = || verdicts.get(&refs.branch(branch?).filter(|it| it.tip == *tip)?.name);
        let OwnVerdicts { known, memo, .. } = &mut self.memo.own_verdicts;
        let given = checked_out.find_map(|head| head.verdict.as_ref()).or_else(of_branch);
        if let Some(merge) = given.or(known.get(tip)) {
            return Ok(merge.clone());
        }
        let merge = memo.verdict_on(tip, self.repo, (refs, landed_tips), self.interrupt)?;
        Ok(known.entry(tip.clone()).or_insert(Arc::new(merge)).clone())
    }

    /// The cache of how much work a branch has after the last of its commits that landed. The key
    /// is that landed commit and the branch's tip.
    pub fn measured(&mut self) -> &mut Recent<[ObjectId; 2], AboveLanded> {
        &mut self.memo.against_bases.above_landed
    }
}
