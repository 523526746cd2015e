//! The rules for the start of a task that was created from a shared branch, which other people
//! commit to, such as `develop` or a remote branch.
//!
//! A task's commits can also reach such a branch, as when the task is pushed to `staging` for a
//! trial. They still count as the task's own, unless the task's reflog names that branch as its
//! source.

use foldhash::HashSet;
use gix::ObjectId;

use super::finder::StackFinder;
use super::origin::{MoveKind, Origin};
use super::start::Candidate;
use crate::error::JobResult;
use crate::git::history::SKEW_SECONDS;
use crate::git::object_id;
use crate::model::{Branch, TaskRef};

impl<'a> StackFinder<'a> {
    pub fn shared_starts(
        &mut self,
        task_ref: &TaskRef,
        head: ObjectId,
    ) -> JobResult<Vec<Candidate>> {
        let refs = &self.request.refs;
        let own_branch = task_ref.branch().and_then(|name| refs.branch(name));
        let origin = self.origin_of(task_ref);
        let own = self.own_commits(head)?;
        if origin.made.iter().filter(|commit| own.contains(*commit)).collect::<HashSet<_>>().len()
            == own.len()
        {
            return Ok(Vec::new());
        }
        let is_shared = |branch: &&Branch| {
            (branch.is_long_lived || !branch.name.is_local())
                && Some(&branch.name) != task_ref.branch()
                && !refs.is_base(&branch.name)
                && !origin.is_own_copy(&branch.name, refs)
        };
        // An upstream that the task was later reset to is its own remote copy under another name.
        let upstream = own_branch.and_then(|branch| Some(&branch.upstream.as_ref()?.name));
        let mut named: Vec<_> = (origin.moves.iter().rev())
            .filter_map(|step| {
                let branch = step.named(refs)?;
                let is_source = branch.is_long_lived
                    || step.kind == MoveKind::Creation
                    || Some(&branch.name) != upstream;
                is_source.then_some(branch)
            })
            .filter(is_shared)
            .collect();
        named.dedup_by_key(|branch| &branch.name);

        let mut starts = Vec::new();
        for source in &named {
            // The local `develop` and its remote copies are one source.
            let copies = refs.branches.iter().filter(|it| {
                source.is_long_lived
                    && it.is_long_lived
                    && it.name != source.name
                    && refs.is_copy_of(&it.name, &source.name)
            });
            for branch in [*source].into_iter().chain(copies) {
                for commit in self.shared_commits(head, object_id(&branch.tip)?)? {
                    if branch.is_long_lived || self.is_below_own_work(commit, head, &origin)? {
                        starts.push((commit, Some(branch.name.clone())));
                    }
                }
            }
        }
        if own_branch.is_none_or(|branch| !branch.is_long_lived) {
            let others: Vec<_> =
                refs.branches.iter().filter(|it| it.is_long_lived).filter(is_shared).collect();
            starts.extend(self.unnamed_starts(&others, head, &origin)?);
        }
        Ok(starts)
    }

    /// Finds the task's possible starts on long-lived `branches`, whether or not its reflog names
    /// them. These are commits of the task's history that are on the first-parent line of one of
    /// those branches.
    fn unnamed_starts(
        &mut self,
        branches: &[&Branch],
        head: ObjectId,
        origin: &Origin,
    ) -> JobResult<Vec<Candidate>> {
        let (refs, own, mut starts) = (&self.request.refs, self.own_commits(head)?, Vec::new());
        if branches.is_empty() {
            return Ok(starts);
        }
        let oldest = own.iter().map(|commit| self.history.node(*commit).time).min().unwrap_or(0);
        let put_at = origin.moves.iter().filter(|step| !origin.is_fetch(step, refs));
        let put_at: Vec<_> = put_at.map(|step| step.commit).filter(|it| own.contains(it)).collect();
        for branch in branches {
            let tip = object_id(&branch.tip)?;
            if self.history.node(tip).time < oldest.saturating_sub(SKEW_SECONDS) {
                continue;
            }
            let shared = self.shared_commits(head, tip)?;
            if shared.is_empty() {
                continue;
            }
            let line = self.first_parents(tip)?;
            for &commit in shared.iter().chain(&put_at).filter(|commit| line.contains(*commit)) {
                if (commit != head || put_at.contains(&commit))
                    && !self.holds_any(commit, &origin.made)?
                {
                    starts.push((commit, Some(branch.name.clone())));
                }
            }
        }
        Ok(starts)
    }

    /// Whether `head` contains unmerged commits that were made on the task, and `commit` contains
    /// none.
    fn is_below_own_work(
        &mut self,
        commit: ObjectId,
        head: ObjectId,
        origin: &Origin,
    ) -> JobResult<bool> {
        Ok(self.holds_any(head, &origin.made)? && !self.holds_any(commit, &origin.made)?)
    }

    fn holds_any(&mut self, tip: ObjectId, commits: &[ObjectId]) -> JobResult<bool> {
        let held = self.own_commits(tip)?;
        Ok(commits.iter().any(|commit| held.contains(commit)))
    }

    /// The commits on the first-parent line of `tip` that are not in the base.
    fn first_parents(&mut self, tip: ObjectId) -> JobResult<HashSet<ObjectId>> {
        let (own, mut line, mut next) = (self.own_commits(tip)?, HashSet::default(), Some(tip));
        while let Some(commit) = next.filter(|commit| own.contains(commit) && line.insert(*commit))
        {
            next = self.history.node(commit).parents().first().copied();
        }
        Ok(line)
    }
}
