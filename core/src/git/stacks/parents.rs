//! The unmerged local branch that a branch was cut from.

use foldhash::HashSet;
use gix::ObjectId;

use super::lineage::Lineage;
use crate::error::Outcome;
use crate::git::object_id;
use crate::model::{Branch, CommitId, Parent, RefName};

impl<'a> Lineage<'a> {
    /// `head` is the branch's tip, or where a rebase of it has got to.
    pub fn parent(&mut self, name: &RefName, head: &CommitId) -> Outcome<Option<Parent>> {
        let Some(branch) = self.request.refs.branch(name) else { return Ok(None) };
        let Some(&parent) = self.forebears(branch)?.first() else { return Ok(None) };
        let (head, tip) = (object_id(head)?, object_id(&parent.tip)?);
        let own = self.own_commits(head)?;
        let shares_work = self.merge_bases(head, tip)?.iter().any(|shared| own.contains(shared));
        Ok(shares_work
            .then(|| Parent { branch: parent.name.clone(), has_moved_on: !own.contains(&tip) }))
    }

    /// The branch that it was cut from, then that one's, and so on. None at all if they lead back
    /// to it: one of them is then its backup, and nothing tells which.
    pub fn forebears(&mut self, branch: &'a Branch) -> Outcome<Vec<&'a Branch>> {
        let mut line = Vec::<&Branch>::new();
        while let Some(next) = self.cut_from(line.last().unwrap_or(&branch))? {
            if next.name == branch.name {
                return Ok(Vec::new());
            }
            if line.iter().any(|earlier| earlier.name == next.name) {
                break;
            }
            line.push(next);
        }
        Ok(line)
    }

    fn cut_from(&mut self, branch: &Branch) -> Outcome<Option<&'a Branch>> {
        let (origin, refs) = (self.origin(branch), &self.request.refs);
        let Some(cut_at) = origin.cut_at else { return self.nearest_checked_out(branch) };
        if let Some(named) = origin.cut_from.as_ref().and_then(|name| refs.branch(name)) {
            if refs.is_base(&named.name) {
                return Ok(None);
            }
            if self.could_be_parent(named, branch)? {
                return Ok(Some(named));
            }
        }
        match self.maker_of(cut_at) {
            Some(maker) if self.could_be_parent(maker, branch)? => Ok(Some(maker)),
            _ => Ok(None),
        }
    }

    fn could_be_parent(&mut self, other: &Branch, child: &Branch) -> Outcome<bool> {
        Ok(other.name != child.name
            && !self.request.refs.is_base(&other.name)
            && self.is_unmerged(Some(&other.name), &other.tip)?)
    }

    /// For a branch whose log does not go back to its creation.
    fn nearest_checked_out(&mut self, branch: &Branch) -> Outcome<Option<&'a Branch>> {
        let request = self.request;
        let names: HashSet<_> =
            request.heads.iter().filter_map(|head| head.branch.as_ref()).collect();
        let mut ancestors = Vec::new();
        for other in names.into_iter().filter_map(|name| request.refs.branch(name)) {
            let (head, tip) = (object_id(&branch.tip)?, object_id(&other.tip)?);
            if tip == head || !self.holds(&branch.name, head, tip)? {
                continue;
            }
            let own = self.own_commits(head)?;
            if self.could_be_parent(other, branch)? && !self.was_cut_from(other, branch, &own) {
                ancestors.push((self.own_commits(tip)?.len(), other));
            }
        }
        // The nearest holds the most of the branch's commits. A tie is doubt.
        ancestors.sort_by_key(|(commits, _)| std::cmp::Reverse(*commits));
        Ok(match ancestors[..] {
            [(most, _), (next, _), ..] if most == next => None,
            _ => ancestors.first().map(|(_, nearest)| *nearest),
        })
    }

    /// Whether `other` began at a commit of `branch` that no third branch accounts for.
    fn was_cut_from(&mut self, other: &Branch, branch: &Branch, own: &HashSet<ObjectId>) -> bool {
        let origin = self.origin(other);
        let Some(cut_at) = origin.cut_at.filter(|commit| own.contains(commit)) else {
            return false;
        };
        let named = origin.cut_from.as_ref().and_then(|name| self.request.refs.branch(name));
        named.or_else(|| self.maker_of(cut_at)).is_none_or(|source| source.name == branch.name)
    }
}
