//! The rules for a branch's parent: the unmerged local branch that it is stacked on.

use foldhash::HashSet;
use gix::ObjectId;

use super::finder::StackFinder;
use super::origin::{Move, MoveKind};
use crate::error::JobResult;
use crate::git::object_id;
use crate::model::{Branch, CommitId, Parent, RefName};

/// How many of a branch's latest moves to an existing commit, such as rebases and resets, are
/// searched for its parent. The branch's creation is always searched too.
const LATEST_MOVES: usize = 32;

impl<'a> StackFinder<'a> {
    /// The parent of a branch. `head` is its tip, or the commit that a rebase of it has reached.
    pub fn parent(&mut self, name: &RefName, head: &CommitId) -> JobResult<Option<Parent>> {
        let Some(branch) = self.request.refs.branch(name) else { return Ok(None) };
        let Some(parent) = self.source_without_cycle(branch)? else { return Ok(None) };
        let (head, tip) = (object_id(head)?, object_id(&parent.tip)?);
        let has_moved_on = !self.own_commits(head)?.contains(&tip);
        let shares_work = !self.shared_commits(head, tip)?.is_empty();
        Ok(shares_work.then(|| Parent { branch: parent.name.clone(), has_moved_on }))
    }

    /// The branch that `branch` was built on, as [`Self::source`] finds it, or None if following
    /// the chain of such sources leads back to `branch`. In such a cycle one branch is a backup of
    /// another, and nothing tells which is the original.
    fn source_without_cycle(&mut self, branch: &'a Branch) -> JobResult<Option<&'a Branch>> {
        let mut line = Vec::<&Branch>::new();
        while let Some(next) = self.source(line.last().unwrap_or(&branch))? {
            if next.name == branch.name {
                return Ok(None);
            }
            if line.iter().any(|earlier| earlier.name == next.name) {
                break;
            }
            line.push(next);
        }
        Ok(line.first().copied())
    }

    /// The source of `branch`: the unmerged branch that it was last rebased onto, reset to or
    /// fast-forwarded to, or else the branch that it was created from.
    fn source(&mut self, branch: &Branch) -> JobResult<Option<&'a Branch>> {
        let (origin, refs, tip) =
            (self.origin(branch), &self.request.refs, object_id(&branch.tip)?);
        let creation = origin.creation();
        let later = &origin.moves[usize::from(creation.is_some())..];
        for step in later.iter().rev().take(LATEST_MOVES) {
            if let Some(other) = self.branch_at(step, branch)?
                && !self.shared_commits(tip, object_id(&other.tip)?)?.is_empty()
                && !self.was_created_from(other, branch)?
            {
                return Ok(Some(other));
            }
        }
        let Some(creation) = creation.filter(|creation| !origin.is_fetch(creation, refs)) else {
            return self.nearest_ancestor(branch, creation.is_some());
        };
        let Some(other) = self.branch_at(creation, branch)? else { return Ok(None) };
        // When a stack is reordered, the former parent is rebased onto this branch's commits.
        let has_left = later.iter().any(|step| step.kind == MoveKind::Rebase)
            && (self.shared_commits(tip, object_id(&other.tip)?)?.iter())
                .any(|shared| origin.made.contains(shared));
        Ok((!has_left).then_some(other))
    }

    /// The branch that a reflog move put `child` on, if it could be a parent. It is the branch that
    /// the user named in the command, or else the branch that the target commit was made on or
    /// fetched for.
    fn branch_at(&mut self, step: &Move, child: &Branch) -> JobResult<Option<&'a Branch>> {
        let refs = &self.request.refs;
        let named = step.named(refs);
        if named.is_some_and(|named| refs.is_base(&named.name)) {
            return Ok(None);
        }
        let local = named.and_then(|named| {
            if named.name.is_local() {
                Some(named)
            } else {
                refs.local_branch_for(&named.name).filter(|local| !local.is_long_lived)
            }
        });
        if let Some(local) = local
            && self.could_be_parent(local, child)?
        {
            return Ok(Some(local));
        }
        match self.owner_of(step.commit) {
            Some(owner) if self.could_be_parent(owner, child)? => Ok(Some(owner)),
            _ => Ok(None),
        }
    }

    fn could_be_parent(&mut self, other: &Branch, child: &Branch) -> JobResult<bool> {
        let refs = &self.request.refs;
        Ok(other.name != child.name
            && !refs.is_base(&other.name)
            && (refs.bases.is_empty() || self.is_unmerged(Some(&other.name), &other.tip)?))
    }

    /// The nearest unmerged branch that has a commit in the history of `branch`. It is used as the
    /// parent when the reflog cannot name one, because `branch` was fetched or its reflog does not
    /// go back to its creation.
    fn nearest_ancestor(
        &mut self,
        branch: &Branch,
        is_fetched: bool,
    ) -> JobResult<Option<&'a Branch>> {
        let (request, head) = (self.request, object_id(&branch.tip)?);
        let names: HashSet<_> =
            request.heads.iter().filter_map(|head| head.task_ref.branch()).collect();
        let mut found = Vec::new();
        for other in names.into_iter().filter_map(|name| request.refs.branch(name)) {
            let tip = object_id(&other.tip)?;
            if tip != head && self.holds(&branch.name, head, tip)? {
                found.push((tip, other));
            }
        }
        if is_fetched {
            let own = self.own_commits(head)?;
            let below = own.iter().filter(|commit| **commit != head);
            found.extend(below.filter_map(|commit| Some((*commit, self.owner_of(*commit)?))));
        }
        let mut ancestors = Vec::new();
        for (commit, other) in found {
            if self.could_be_parent(other, branch)? && !self.was_created_from(other, branch)? {
                ancestors.push((self.own_commits(commit)?.len(), other));
            }
        }
        // The nearest contains the most of the branch's commits. A tie gives no parent.
        let Some(&(max_commits, nearest)) = ancestors.iter().max_by_key(|(commits, _)| *commits)
        else {
            return Ok(None);
        };
        let is_tied = ancestors
            .iter()
            .any(|(commits, it)| *commits == max_commits && it.name != nearest.name);
        Ok((!is_tied).then_some(nearest))
    }

    /// Whether `other` was created from `branch`: it began at an unmerged commit of `branch`, and
    /// the reflogs do not show that it was created from a third branch or that the commit was made
    /// on one.
    fn was_created_from(&mut self, other: &Branch, branch: &Branch) -> JobResult<bool> {
        let (origin, refs) = (self.origin(other), &self.request.refs);
        let Some(creation) = origin.creation().filter(|step| !origin.is_fetch(step, refs)) else {
            return Ok(false);
        };
        if !self.own_commits(object_id(&branch.tip)?)?.contains(&creation.commit) {
            return Ok(false);
        }
        let source = creation.named(refs).or_else(|| self.owner_of(creation.commit));
        Ok(source.is_none_or(|source| refs.is_copy_of(&source.name, &branch.name)))
    }

    /// The merge bases of `head` and `other`, except those that are already in the base branch.
    pub fn shared_commits(&mut self, head: ObjectId, other: ObjectId) -> JobResult<Vec<ObjectId>> {
        let (own, mut shared) = (self.own_commits(head)?, self.merge_bases(head, other)?);
        shared.retain(|commit| own.contains(commit));
        Ok(shared)
    }
}
