//! The query for the ignored files and folders of worktrees, and optionally their sizes.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use crate::Error;
use crate::derive::WatchedFolders;
use crate::ignored::size_of;
use crate::model::{Ignored, WorktreeId};
use crate::monitor::Query;
use crate::monitor::job::{JobFacts, RunContext};
use crate::monitor::query::QuerySpec;

impl Query<BTreeMap<WorktreeId, Vec<Ignored>>> {
    /// Asks for the ignored entries that removing these worktrees would delete. Sizes take a walk
    /// through every folder.
    pub fn ignored(worktrees: Vec<WorktreeId>, with_sizes: bool) -> Self {
        Self::new(IgnoredEntries { worktrees, with_sizes })
    }
}

/// The query for the ignored files and folders of some worktrees.
struct IgnoredEntries {
    worktrees: Vec<WorktreeId>,
    with_sizes: bool,
}

impl QuerySpec for IgnoredEntries {
    type Input = Vec<(WorktreeId, IgnoredIn)>;
    /// The sizes that were measured, by path, so that a new entry does not cause the others to be
    /// measured again.
    type Memory = BTreeMap<PathBuf, u64>;
    type Answer = BTreeMap<WorktreeId, Vec<Ignored>>;

    fn input(&self, known: &JobFacts) -> Option<Self::Input> {
        let listed =
            self.worktrees.iter().filter_map(|id| Some((id.clone(), known.ignored_in(id)?)));
        Some(listed.collect())
    }

    fn answer(
        &self,
        input: &Self::Input,
        sizes: &mut Self::Memory,
        run: &RunContext,
    ) -> Result<Self::Answer, Error> {
        let mut answer = Self::Answer::new();
        for (id, ignored) in input {
            let mut entries = ignored.entries();
            for entry in &mut entries {
                let place = ignored.root.join(entry.path.trim_end_matches('/'));
                if self.with_sizes
                    && !sizes.contains_key(&place)
                    && let Ok(bytes) = size_of(&place, &run.interrupt)
                {
                    sizes.insert(place.clone(), bytes);
                }
                entry.bytes = sizes.get(&place).copied();
            }
            answer.insert(id.clone(), entries);
        }
        Ok(answer)
    }
}

/// What the last status of a worktree found to be ignored.
#[derive(Clone, PartialEq)]
pub(super) struct IgnoredIn {
    pub root: PathBuf,
    paths: Vec<String>,
    watched_folders: Arc<WatchedFolders>,
}

impl JobFacts<'_> {
    pub(super) fn ignored_in(&self, id: &WorktreeId) -> Option<IgnoredIn> {
        let (_, worktree) = self.snapshot.worktree(id)?;
        Some(IgnoredIn {
            root: worktree.checkout.real_path.clone(),
            paths: worktree.status.last_known()?.ignored.clone(),
            watched_folders: self.facts.worktree(id)?.watched_folders.clone()?,
        })
    }
}

impl IgnoredIn {
    /// Lists the worktree's ignored files and folders, without their sizes.
    pub fn entries(&self) -> Vec<Ignored> {
        let entry = |path: &String| {
            let folder = path.strip_suffix('/').map(|folder| self.root.join(folder));
            // Git enters a folder unless a rule ignores the folder itself.
            let is_rebuildable = folder.is_some_and(|folder| {
                crate::ignored::is_rebuildable(
                    &folder,
                    !self.watched_folders.folders.contains(&folder),
                )
            });
            Ignored { path: path.clone(), is_rebuildable, bytes: None }
        };
        self.paths.iter().map(entry).collect()
    }
}
