//! The commit that a task's files are compared with.

use std::cmp::Reverse;

use gix::ObjectId;

use super::lineage::Lineage;
use crate::error::Outcome;
use crate::git::patch::Patch;
use crate::git::{commit_id, object_id};
use crate::model::{AboveLanded, Branch, ChangeSize, CommitId, RefName, Start};

/// A commit, and the ref that it is the merge base with.
type Candidate = (ObjectId, Option<RefName>);

impl<'a> Lineage<'a> {
    pub fn start(&mut self, branch: Option<&RefName>, head: Option<&CommitId>) -> Outcome<Start> {
        let Some(tip) = head else { return Ok(Start::default()) };
        let (refs, id) = (&self.request.refs, object_id(tip)?);
        let own = branch.and_then(|name| refs.branch(name));
        let found = if let Some(base) = own.filter(|own| refs.is_base(&own.name)) {
            let upstream =
                base.upstream.as_ref().and_then(|one| Some((&one.name, one.tip.as_ref()?)));
            let candidates = self.merge_bases_with(id, upstream)?;
            self.latest(candidates, id)?.or(Some((id, None)))
        } else if refs.bases.is_empty() || !self.is_unmerged(branch, tip)? {
            Some((id, None))
        } else {
            let mut candidates = self.merge_bases_with_bases(id)?;
            if let Some(own) = own {
                let parent = self.parent(&own.name, tip)?.and_then(|one| refs.branch(&one.branch));
                candidates
                    .extend(self.merge_bases_with(id, parent.map(|one| (&one.name, &one.tip)))?);
                candidates.extend(self.landed_cuts(own, id)?);
            }
            self.latest(candidates, id)?
        };
        let (commit, with) = found.unzip();
        Ok(Start { head: head.cloned(), commit: commit.map(commit_id), with: with.flatten() })
    }

    /// None unless the branch holds the commits of a parent that was squashed or rebased in.
    pub fn above_landed(&mut self, branch: &'a Branch) -> Outcome<Option<AboveLanded>> {
        let tip = object_id(&branch.tip)?;
        let cuts = self.landed_cuts(branch, tip)?;
        if cuts.is_empty() {
            return Ok(None);
        }
        let candidates = [self.merge_bases_with_bases(tip)?, cuts].concat();
        let Some((cut, None)) = self.latest(candidates, tip)? else { return Ok(None) };
        if let Some(known) = self.measured().get(&[cut, tip]) {
            return Ok(Some(known.clone()));
        }
        let others = [self.bases(), &[cut]].concat();
        let own = self.history.sides(tip, &others)?.left;
        let patch = Patch::between(self.repo, Some(cut), tip)?;
        let (insertions, deletions) = patch.line_counts(self.repo)?;
        let above = AboveLanded {
            tip: branch.tip.clone(),
            cut: commit_id(cut),
            size: ChangeSize { commits: own.len(), files: patch.0.len(), insertions, deletions },
            commits: own.iter().map(|node| commit_id(node.id)).collect(),
        };
        self.measured().insert([cut, tip], above.clone());
        Ok(Some(above))
    }

    /// Where the branch, or one below it in its stack, was cut or last rebased onto, if `head` still
    /// holds that commit and its changes have gone into the base without it.
    fn landed_cuts(&mut self, branch: &'a Branch, head: ObjectId) -> Outcome<Vec<Candidate>> {
        let mut cuts = Vec::new();
        for one in [vec![branch], self.forebears(branch)?].concat() {
            let origin = self.origin(one);
            for cut in [origin.cut_at, origin.rebased_onto].into_iter().flatten() {
                if cut != head
                    && self.holds(&branch.name, head, cut)?
                    && !self.is_unmerged(None, &commit_id(cut))?
                {
                    cuts.push((cut, None));
                }
            }
        }
        Ok(cuts)
    }

    fn merge_bases_with_bases(&mut self, head: ObjectId) -> Outcome<Vec<Candidate>> {
        self.merge_bases_with(head, self.request.refs.bases.iter().map(|(name, tip)| (name, tip)))
    }

    fn merge_bases_with<'r>(
        &mut self,
        head: ObjectId,
        others: impl IntoIterator<Item = (&'r RefName, &'r CommitId)>,
    ) -> Outcome<Vec<Candidate>> {
        let mut candidates = Vec::new();
        for (name, tip) in others {
            let shared = self.merge_bases(head, object_id(tip)?)?;
            candidates.extend(shared.into_iter().map(|commit| (commit, Some(name.clone()))));
        }
        Ok(candidates)
    }

    /// One that no other descends from. Of several, the newest, and then the nearest to `head` in
    /// content. Of equal ones, the first.
    fn latest(&mut self, candidates: Vec<Candidate>, head: ObjectId) -> Outcome<Option<Candidate>> {
        let mut latest = Vec::<&Candidate>::new();
        'candidates: for candidate in &candidates {
            for (other, _) in candidates.iter().filter(|(other, _)| *other != candidate.0) {
                if self.merge_bases(candidate.0, *other)? == [candidate.0] {
                    continue 'candidates;
                }
            }
            if !latest.iter().any(|(earlier, _)| *earlier == candidate.0) {
                latest.push(candidate);
            }
        }
        if latest.len() <= 1 {
            return Ok(latest.pop().cloned());
        }
        let mut ranked = Vec::new();
        for candidate in latest {
            let time = self.repo.find_commit(candidate.0)?.time()?.seconds;
            let files = Patch::between(self.repo, Some(candidate.0), head)?.0.len();
            ranked.push(((Reverse(time), files), candidate));
        }
        Ok(ranked.into_iter().min_by_key(|(rank, _)| *rank).map(|(_, candidate)| candidate.clone()))
    }
}
