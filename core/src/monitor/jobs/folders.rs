//! Resolves the working folders that the agents' logs name, and finds the checkout that holds each.

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::derive::Folder;
use crate::error::JobResult;
use crate::git::{checkout_holding, repository_of_checkout};
use crate::monitor::job::{
    About, ApplyContext, Budget, Job, JobClass, JobFacts, OnError, Poll, RunContext, set_if_changed,
};
use crate::paths::PathKey;

/// The job that finds the worktree and repository that hold each session's working folder.
pub(in crate::monitor) struct Folders;

/// The sessions' working folders, with the known worktrees and the repositories that have moved.
#[derive(Clone, PartialEq, Eq)]
pub(in crate::monitor) struct Input {
    named: Vec<Arc<BTreeSet<PathBuf>>>,
    /// Each worktree's path as Git spells it and with links resolved, and whether it is missing.
    worktrees: Vec<([PathBuf; 2], bool)>,
    /// The former and the present path of each repository that has moved.
    moves: Vec<(PathKey, PathBuf)>,
}

impl Job for Folders {
    type Input = Input;
    type Memory = ();
    type Output = HashMap<PathBuf, Folder>;

    const CLASS: JobClass = JobClass::Own;
    const ON_ERROR: OnError = OnError::Report("The sessions' folders cannot be read.");
    const HOLDS_SNAPSHOT: bool = true;

    fn about(&self) -> About {
        About::Everything
    }

    fn input(&self, JobFacts { facts, .. }: &JobFacts) -> Option<Input> {
        let logged = facts.readings.values().map(|reading| &reading.folders);
        let named = logged.chain([&facts.remembered_folders]).filter(|named| !named.is_empty());
        let named: Vec<_> = named.cloned().collect();
        let worktrees =
            facts.checkouts().map(|one| ([one.path.clone(), one.real_path.clone()], one.missing));
        let moves = facts.user.repositories.iter().flat_map(|repo| {
            repo.former_paths.iter().map(|former| (PathKey::of(former), repo.location.path.clone()))
        });
        (!named.is_empty()).then(|| Input {
            named,
            worktrees: worktrees.collect(),
            moves: moves.collect(),
        })
    }

    fn poll(&self, _: &JobFacts) -> Poll {
        Poll::Within(Budget::Metadata)
    }

    fn read(&self, input: &Input, (): &mut (), _: &RunContext) -> JobResult<Self::Output> {
        let roots =
            input.worktrees.iter().flat_map(|(paths, _)| paths).map(|root| PathKey::of(root));
        let disk =
            Disk { registered: roots.filter(PathKey::is_network).collect(), moves: &input.moves };
        let named = input.named.iter().flat_map(|named| named.iter());
        Ok(named.map(|folder| (folder.clone(), disk.look_at(folder).unwrap_or_default())).collect())
    }

    fn apply(&self, outcome: JobResult<Self::Output>, context: &mut ApplyContext) {
        if let Ok(folders) = outcome {
            context.has_changed = set_if_changed(&mut context.facts.folders, Arc::new(folders));
        }
    }
}

/// Looks up working folders on disk, following repositories that have moved and skipping
/// unregistered network paths.
struct Disk<'a> {
    /// The observed worktrees that are on network paths. Opening a network path signs in to its
    /// host, so no network path outside these is examined.
    registered: Vec<PathKey>,
    moves: &'a [(PathKey, PathBuf)],
}

impl Disk<'_> {
    fn look_at(&self, spelled: &Path) -> Option<Folder> {
        let key = PathKey::of(spelled);
        if !spelled.is_absolute()
            || (key.is_network() && !self.registered.iter().any(|root| root.contains(&key)))
        {
            return None;
        }
        let real = dunce::canonicalize(spelled).ok().or_else(|| {
            let (former, current) = self.moves.iter().find(|(former, _)| former.contains(&key))?;
            let parts: Vec<_> = spelled.components().collect();
            let inner = parts.get(parts.len().checked_sub(key.depth() - former.depth())?..)?;
            dunce::canonicalize(current.join(inner.iter().collect::<PathBuf>())).ok()
        })?;
        let checkout = checkout_holding(&real);
        Some(Folder {
            real: Some(PathKey::of(&real)),
            checkout: checkout.as_deref().map(PathKey::of),
            repository: checkout.as_deref().and_then(repository_of_checkout),
        })
    }
}
