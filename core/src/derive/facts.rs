//! The results of all jobs, from which each snapshot is derived. Each kind of job writes its own
//! field.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::PathBuf;
use std::sync::Arc;

use strum::VariantArray;

use super::repo_facts::{JobErrors, RemovalCheck, RepoFacts, WorktreeFacts};
use super::{Outlines, PlacedWork, WorkByWorktree};
use crate::agents::Reading;
use crate::git::stacks::{StackRequest, WorktreeHead};
use crate::git::{Layout, MergeConditions};
use crate::model::{
    AgentSource, Checkout, Fact, Provider, Registration, RepoId, SessionId, TaskRef, Tests,
    Watching, WorktreeId,
};
use crate::paths::PathKey;
use crate::store::UserData;

/// The user's data and the latest result of every job, from which each snapshot is derived.
#[derive(Debug, Default)]
pub(crate) struct Facts {
    pub user: Arc<UserData>,
    pub store_error: Option<String>,
    pub registrations: BTreeMap<RepoId, Arc<Registration>>,
    /// What has been read of each registered repository.
    pub repositories: BTreeMap<RepoId, RepoFacts>,
    /// The folders to read for each agent that is turned on.
    pub roots: BTreeMap<Provider, Vec<PathBuf>>,
    pub readings: BTreeMap<Provider, Reading>,
    /// The last known working folders of the sessions that have notes.
    pub remembered_folders: Arc<BTreeSet<PathBuf>>,
    /// What was found on disk for each working folder, by its path as a log spells it.
    pub folders: Arc<HashMap<PathBuf, Folder>>,
    /// The sessions' edits and checks by worktree. None until the logs have been read.
    pub work: Option<WorkByWorktree>,
    /// For each worktree that could otherwise be removed, whether a process is working in it.
    pub processes: BTreeMap<WorktreeId, RemovalCheck>,
    /// The errors of the jobs that belong to no repository.
    pub errors: JobErrors,
    pub wants_watches: bool,
    pub watching: Watching,
    /// The worktrees that the file watcher could not cover. None while it is not running.
    pub unwatched: Option<BTreeSet<WorktreeId>>,
    /// Worktrees that are selected, or have an agent running.
    pub busy: BTreeSet<WorktreeId>,
    /// The sessions that were active again after the user reviewed them, each with its worktree.
    pub expired_reviews: BTreeSet<(WorktreeId, SessionId)>,
    pub outlines: Outlines,
    pub rescans: u64,
    /// Whether this scan runs the jobs that work out verdicts, which only `Depth::Everything` does.
    pub has_verdicts: bool,
    pub is_settled: bool,
    /// Whether a long-running monitor has read every source once. Work that only the window needs
    /// waits for this.
    pub is_initial_scan_done: bool,
}

impl Facts {
    /// Stores newly loaded user data. Returns the repositories whose facts were dropped, because
    /// they were removed or have moved.
    pub fn set_user_data(
        &mut self,
        user: UserData,
        roots: BTreeMap<Provider, Vec<PathBuf>>,
        wants_watches: bool,
    ) -> Vec<RepoId> {
        let before = std::mem::replace(&mut self.user, Arc::new(user));
        self.registrations = self.user.repositories.iter().map(|it| (it.id, it.clone())).collect();
        let mut dropped = Vec::new();
        for old in &before.repositories {
            if self.registration(old.id).is_none_or(|new| new.location != old.location) {
                self.repositories.remove(&old.id);
                dropped.push(old.id);
            }
        }
        for registration in &self.user.repositories {
            let repo = self.repositories.entry(registration.id).or_default();
            if !registration.pull_requests {
                repo.pulls = Fact::Pending;
                repo.pull_failures = 0;
            }
            let task_notes = self.user.task_notes.iter().filter(|it| it.repo == registration.id);
            repo.task_notes = task_notes.cloned().collect();
            repo.index_notes();
        }
        if !Arc::ptr_eq(&before.landings, &self.user.landings)
            || before.repositories != self.user.repositories
        {
            self.index_landings();
        }
        let annotations = self.user.annotations.values();
        let without_log =
            annotations.filter_map(|annotation| annotation.last_known.cwd.clone()).collect();
        if *self.remembered_folders != without_log {
            self.remembered_folders = Arc::new(without_log);
        }
        self.readings.retain(|provider, _| roots.contains_key(provider));
        self.roots = roots;
        self.wants_watches = wants_watches;
        if !wants_watches {
            self.watching = Watching::Off;
            self.unwatched = None;
        }
        dropped
    }

    fn index_landings(&mut self) {
        /// How many of a repository's most recently landed tips are searched for other branches
        /// that landed as part of them.
        const SEARCHED_TIPS: usize = 200;
        for (id, repo) in &mut self.repositories {
            let own = || self.user.landings.iter().rev().filter(|landing| landing.repo == *id);
            repo.stored_landings = own().map(|it| (it.branch.clone(), it.tip.clone())).collect();
            repo.landed_tips = own().take(SEARCHED_TIPS).map(|it| it.tip.clone()).collect();
        }
    }

    pub fn forget_verdicts(&mut self) {
        self.rescans += 1;
        for repo in self.repositories.values_mut() {
            repo.judged = None;
            repo.align_merges();
        }
    }

    pub fn registration(&self, id: RepoId) -> Option<&Arc<Registration>> {
        self.registrations.get(&id)
    }

    pub fn checkouts(&self) -> impl Iterator<Item = &Checkout> {
        self.repositories.values().flat_map(RepoFacts::checkouts)
    }

    pub fn checkout(&self, id: &WorktreeId) -> Option<&Checkout> {
        self.repositories.get(&id.repo)?.checkouts().iter().find(|checkout| checkout.id == *id)
    }

    pub fn worktree(&self, id: &WorktreeId) -> Option<&WorktreeFacts> {
        self.repositories.get(&id.repo)?.worktrees.get(id)
    }

    pub fn worktree_mut(&mut self, id: &WorktreeId) -> Option<&mut WorktreeFacts> {
        self.repositories.get_mut(&id.repo)?.worktrees.get_mut(id)
    }

    /// The input for finding the parents and the starts of a repository's tasks.
    pub fn stack_request(&self, id: RepoId) -> Option<StackRequest> {
        let repo = self.repositories.get(&id)?;
        let layout = repo.layout.ready()?;
        let heads = layout.checkouts.iter().map(|checkout| WorktreeHead {
            worktree: checkout.id.clone(),
            task_ref: TaskRef::of(checkout),
            commit: checkout.head.clone(),
            merging: checkout.merging.clone(),
            verdict: repo.merge_of(checkout).cloned(),
        });
        let notes = repo.notes_index.current.iter();
        let chosen = notes
            .filter_map(|(task_ref, notes)| Some((task_ref.clone(), notes.compared_with.clone()?)));
        Some(StackRequest {
            location: self.registration(id)?.location.clone(),
            refs: layout.refs.clone(),
            verdicts: repo.merges.clone(),
            heads: heads.collect(),
            landed_tips: repo.landed_tips.clone(),
            chosen: chosen.collect(),
            objects: layout.objects,
        })
    }

    /// What the sessions have done in a worktree, if they have done anything.
    pub fn work_in(&self, id: &WorktreeId) -> Option<&Arc<[Arc<PlacedWork>]>> {
        self.work.as_ref()?.get(id)
    }

    /// Whether any log shows a check in the worktree.
    pub fn has_checks(&self, id: &WorktreeId) -> bool {
        self.work_in(id).is_some_and(|work| work.iter().any(|it| !it.check_folders.is_empty()))
    }

    /// What the test runs say about a worktree, or none while that is not known.
    pub(super) fn tests(&self, id: &WorktreeId) -> Option<Arc<Tests>> {
        if self.has_checks(id) {
            return self.worktree(id)?.tests.clone();
        }
        (self.work.is_some() && self.has_verdicts).then(Arc::default)
    }

    pub fn merge_conditions(&self, layout: &Layout) -> MergeConditions {
        MergeConditions {
            objects: layout.objects,
            rules: layout.rules_stamp,
            rescans: self.rescans,
        }
    }

    pub fn is_watched(&self, id: &WorktreeId) -> bool {
        self.unwatched.as_ref().is_some_and(|unwatched| !unwatched.contains(id))
            && self.worktree(id).is_some_and(|worktree| worktree.status.ready().is_some())
    }

    pub(super) fn agent_sources(&self) -> Vec<AgentSource> {
        let source = |&provider| {
            let reading = self.readings.get(&provider);
            AgentSource {
                provider,
                roots: self.roots.get(&provider).cloned().unwrap_or_default(),
                is_used: reading.is_some_and(|reading| !reading.sessions.is_empty()),
                errors: reading.map(|reading| reading.errors.clone()).unwrap_or_default(),
                progress: reading.and_then(|reading| reading.progress),
            }
        };
        Provider::VARIANTS.iter().map(source).collect()
    }

    /// Whether every agent's folder could be read, so that no open session is missed. None while
    /// logs are still being read.
    pub(super) fn knows_every_session(&self) -> Option<bool> {
        self.roots.keys().try_fold(self.errors.is_empty(), |so_far, provider| {
            let reading =
                self.readings.get(provider).filter(|reading| reading.progress.is_none())?;
            Some(so_far && !reading.is_incomplete)
        })
    }
}

/// What was found on disk for the working folder of a session.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Folder {
    /// The folder's path with links and Windows short names resolved. None if the folder is gone or
    /// was not examined.
    pub real: Option<PathKey>,
    /// The top of the worktree that Git would find when run in this folder.
    pub checkout: Option<PathKey>,
    pub repository: Option<PathBuf>,
}
