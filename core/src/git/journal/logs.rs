//! Reads the reflogs that the journal is made from. Those of deleted branches and detached work are
//! rebuilt from each worktree's HEAD reflog.

use std::collections::BTreeMap;

use jiff::Timestamp;

use super::{JournalRequest, LineOfWork, Switch};
use crate::error::JobResult;
use crate::git::branch_name;
use crate::git::ref_store::{LogEntry, RefStore};
use crate::git::reflog::Action;
use crate::model::Checkout;

/// A repository's reflog entries, sorted by the branch or detached worktree that they belong to.
pub(super) struct Reflogs<'a> {
    /// The reflog of each local branch, oldest entry first.
    pub own: BTreeMap<LineOfWork, Vec<LogEntry>>,
    /// The entries of deleted branches and of work on a detached HEAD, as far as the HEAD reflogs
    /// show them.
    pub recovered: BTreeMap<LineOfWork, Vec<LogEntry>>,
    /// When each linked worktree was added.
    pub creations: Vec<(&'a Checkout, Timestamp)>,
    /// Every switch to another branch or commit, in all the worktrees. The switches of one worktree
    /// are newest first.
    pub switches: Vec<Switch>,
}

impl<'a> Reflogs<'a> {
    pub fn read(
        repo: &gix::Repository,
        store: &RefStore,
        request: &'a JournalRequest,
    ) -> JobResult<Self> {
        let mut logs = Self {
            own: BTreeMap::new(),
            recovered: BTreeMap::new(),
            creations: Vec::new(),
            switches: Vec::new(),
        };
        let local = request.refs.branches.iter().filter(|branch| branch.name.is_local());
        for branch in
            local.filter(|it| !request.is_narrowed || request.merges.contains_key(&it.name))
        {
            logs.own.insert(LineOfWork::Branch(branch.name.clone()), store.log(&branch.name)?);
        }
        if request.is_narrowed {
            return Ok(logs);
        }
        for checkout in request.checkouts.iter().filter(|checkout| checkout.damage.is_none()) {
            let log = match &checkout.id.admin_name {
                Some(name) => store.head_log(&repo.common_dir().join("worktrees").join(&**name))?,
                None => store.head_log(repo.common_dir())?,
            };
            if let Some(first) = log.first().filter(|first| is_creation(first))
                && !checkout.id.is_main()
            {
                logs.creations.push((checkout, first.at));
            }
            logs.recover(checkout, log);
        }
        for log in logs.recovered.values_mut() {
            log.reverse();
            log.sort_by_key(|entry| entry.at);
        }
        Ok(logs)
    }

    /// Assigns the entries of a HEAD reflog to branches. It goes from the newest entry back,
    /// because a checkout entry reliably names only the branch that it left.
    fn recover(&mut self, checkout: &Checkout, log: Vec<LogEntry>) {
        let mut line = Some(match checkout.home_branch() {
            Some(branch) => LineOfWork::Branch(branch.clone()),
            None => LineOfWork::Detached(checkout.id.clone()),
        });
        let mut is_rebasing = checkout.returns_to.is_some();
        // Commits on a detached HEAD belong to the branch that was then created at them.
        let mut is_adopted = false;
        for entry in log.into_iter().rev() {
            let action = entry.action();
            if let Action::Checkout { from, .. } = action
                && !from.is_empty()
            {
                let branch = Some(from).filter(|_| !entry.leaves_detached_head());
                is_adopted = branch.is_none() && entry.old == entry.new;
                if !is_adopted {
                    line = branch.map(|name| LineOfWork::Branch(branch_name(name)));
                }
                let left = match &line {
                    Some(LineOfWork::Branch(name)) => Some(name.clone()),
                    Some(LineOfWork::Detached(_)) | None => None,
                };
                self.switches.push(Switch { worktree: checkout.id.clone(), at: entry.at, left });
                is_rebasing = false;
            } else if matches!(action, Action::RebaseReturn(_) | Action::RebaseAbort(_)) {
                is_rebasing = true;
            } else if action == Action::RebaseStart {
                is_rebasing = false;
            } else if let Some(line) =
                line.as_ref().filter(|line| is_adopted || !self.own.contains_key(line))
                && !is_rebasing
            {
                self.recovered.entry(line.clone()).or_default().push(entry);
            }
        }
    }
}

/// Whether the first entry of a HEAD reflog records the worktree's creation. A bare repository logs
/// only the reset that fills a new worktree. Any other reflog that starts from a commit has lost
/// its beginning to expiry.
fn is_creation(first: &LogEntry) -> bool {
    first.old.is_null() || first.action() == Action::Reset(b"HEAD")
}
