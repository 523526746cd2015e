//! The commit that a task's files are compared with: the latest in its history whose work is not
//! the task's own, or has landed.

use std::cmp::Reverse;

use gix::ObjectId;

use super::finder::StackFinder;
use crate::error::JobResult;
use crate::git::patch::Patch;
use crate::git::{commit_id, object_id};
use crate::model::{AboveLanded, Branch, ChangeSize, CommitId, RefName, Start, TaskRef};

/// A commit that may be a task's start, with the name of a ref if the commit is the task's merge
/// base with that ref.
pub(super) type Candidate = (ObjectId, Option<RefName>);

impl<'a> StackFinder<'a> {
    /// Finds the start of a task. During an unfinished merge, `merging` is the commit that is being
    /// merged.
    pub fn start(
        &mut self,
        task_ref: &TaskRef,
        head: Option<&CommitId>,
        merging: Option<&CommitId>,
    ) -> JobResult<Start> {
        let Some(tip) = head else { return Ok(Start::default()) };
        let (request, id) = (self.request, object_id(tip)?);
        let ends = [vec![id], Vec::from_iter(merging.map(object_id).transpose()?)].concat();
        let chosen = request.chosen.get(task_ref).and_then(|name| request.refs.branch(name));
        let own = task_ref.branch().and_then(|name| request.refs.branch(name));

        let found = if let Some(chosen) = chosen {
            let candidates = self.merge_bases_with(&ends, [(&chosen.name, &chosen.tip)])?;
            self.latest(candidates, id)?
        } else if let Some(base) = own.filter(|own| request.refs.is_base(&own.name)) {
            let upstream =
                base.upstream.as_ref().and_then(|one| Some((&one.name, one.tip.as_ref()?)));
            let candidates = self.merge_bases_with(&ends, upstream)?;
            self.latest(candidates, id)?.or(Some((id, None)))
        } else if request.refs.bases.is_empty() || !self.is_unmerged(task_ref.branch(), tip)? {
            let incoming = self.merge_bases_with_bases(&ends[1..])?;
            self.latest(incoming, id)?.or(Some((id, None)))
        } else {
            let candidates = self.start_candidates(task_ref, tip, &ends)?;
            self.latest(candidates, id)?
        };
        let (commit, with) = found.unzip();
        Ok(Start {
            head: head.cloned(),
            commit: commit.map(commit_id),
            with: with.flatten(),
            is_merging: merging.is_some(),
        })
    }

    /// The possible starts of an unmerged task: commits whose work is someone else's or has landed.
    /// `ends` holds the task's `HEAD` and, during an unfinished merge, the commit that is being
    /// merged.
    fn start_candidates(
        &mut self,
        task_ref: &TaskRef,
        tip: &CommitId,
        ends: &[ObjectId],
    ) -> JobResult<Vec<Candidate>> {
        let refs = &self.request.refs;
        let mut candidates = self.merge_bases_with_bases(ends)?;
        if let Some(name) = task_ref.branch() {
            let parent = self.parent(name, tip)?.and_then(|one| refs.branch(&one.branch));
            candidates
                .extend(self.merge_bases_with(ends, parent.map(|one| (&one.name, &one.tip)))?);
        }
        for end in ends {
            candidates.extend(self.shared_starts(task_ref, *end)?);
        }
        candidates.extend(self.landed_parts(task_ref.branch(), tip)?);
        // An incoming commit that shares unmerged work with the task may be its own remote copy,
        // and is no start.
        if let &[head, incoming] = ends
            && self
                .shared_commits(head, incoming)?
                .iter()
                .all(|it| candidates.iter().any(|(known, _)| known == it))
        {
            let commit = commit_id(incoming);
            let branch = refs.branches.iter().find(|branch| branch.tip == commit);
            candidates.push((incoming, branch.map(|branch| branch.name.clone())));
        }
        Ok(candidates)
    }

    /// The size of a branch without its commits that were squashed or rebased into the base. None
    /// if it has no such commits.
    pub fn above_landed(&mut self, branch: &'a Branch) -> JobResult<Option<AboveLanded>> {
        let tip = object_id(&branch.tip)?;
        let cuts = self.landed_parts(Some(&branch.name), &branch.tip)?;
        if cuts.is_empty() {
            return Ok(None);
        }
        let candidates = [self.merge_bases_with_bases(&[tip])?, cuts].concat();
        let Some((cut, None)) = self.latest(candidates, tip)? else { return Ok(None) };
        if let Some(known) = self.measured().get([cut, tip]) {
            return Ok(Some(known));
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
        Ok(Some(self.measured().put([cut, tip], above)))
    }

    fn landed_parts(
        &mut self,
        branch: Option<&RefName>,
        tip: &CommitId,
    ) -> JobResult<Vec<Candidate>> {
        let mut parts = Vec::new();
        for part in &self.verdict(branch, tip)?.landed_parts {
            let part = object_id(part)?;
            if self.own_commits(object_id(tip)?)?.contains(&part) {
                parts.push((part, None));
            }
        }
        Ok(parts)
    }

    fn merge_bases_with_bases(&mut self, ends: &[ObjectId]) -> JobResult<Vec<Candidate>> {
        self.merge_bases_with(ends, self.request.refs.bases.iter().map(|(name, tip)| (name, tip)))
    }

    fn merge_bases_with<'r>(
        &mut self,
        ends: &[ObjectId],
        others: impl IntoIterator<Item = (&'r RefName, &'r CommitId)>,
    ) -> JobResult<Vec<Candidate>> {
        let mut candidates = Vec::new();
        for (name, tip) in others {
            for end in ends {
                let shared = self.merge_bases(*end, object_id(tip)?)?;
                candidates.extend(shared.into_iter().map(|commit| (commit, Some(name.clone()))));
            }
        }
        Ok(candidates)
    }

    /// Picks the candidate that is not an ancestor of any other. If there are several, it prefers
    /// the newest commit, then the commit that differs from `head` in the fewest files, then the
    /// first listed.
    fn latest(
        &mut self,
        candidates: Vec<Candidate>,
        head: ObjectId,
    ) -> JobResult<Option<Candidate>> {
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
