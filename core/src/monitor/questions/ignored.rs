//! What the ignored entries of worktrees are, and on request how much room they take.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};

use crate::Error;
use crate::model::{Ignored, WorktreeId};
use crate::monitor::Question;
use crate::monitor::job::{Known, Tools};
use crate::monitor::question::Ask;

/// Names such as `build` and `dist` are absent, since people also keep things there.
const REBUILT_FOLDERS: &[&str] = &[
    "node_modules",
    "target",
    "__pycache__",
    ".dart_tool",
    ".gradle",
    ".next",
    ".nuxt",
    ".parcel-cache",
    ".svelte-kit",
    ".tox",
    ".turbo",
];
/// Tools put these at the top of a folder that they made.
const MARKERS: &[&str] = &["CACHEDIR.TAG", "pyvenv.cfg", "CMakeCache.txt", "project.assets.json"];

impl Question<BTreeMap<WorktreeId, Vec<Ignored>>> {
    /// What the worktrees' removal verdicts list as ignored. Sizes take a walk through every folder.
    pub fn ignored(worktrees: Vec<WorktreeId>, with_sizes: bool) -> Self {
        Self::new(IgnoredEntries { worktrees, with_sizes })
    }
}

struct IgnoredEntries {
    worktrees: Vec<WorktreeId>,
    with_sizes: bool,
}

impl Ask for IgnoredEntries {
    type Input = Vec<(WorktreeId, PathBuf, Vec<String>)>;
    /// Sizes by path, so that a new entry does not have the others measured again.
    type Memory = BTreeMap<PathBuf, u64>;
    type Answer = BTreeMap<WorktreeId, Vec<Ignored>>;

    fn input(&self, Known { snapshot, .. }: &Known) -> Option<Self::Input> {
        let listed = self.worktrees.iter().filter_map(|id| {
            let (_, worktree) = snapshot.worktree(id)?;
            let ignored = worktree.status.last_known()?.ignored.clone();
            Some((id.clone(), worktree.checkout.real_path.clone(), ignored))
        });
        Some(listed.collect())
    }

    fn answer(
        &self,
        input: &Self::Input,
        sizes: &mut Self::Memory,
        tools: &Tools,
    ) -> Result<Self::Answer, Error> {
        let mut answer = Self::Answer::new();
        for (id, root, paths) in input {
            let entries = answer.entry(id.clone()).or_default();
            for path in paths {
                let place = root.join(path.trim_end_matches('/'));
                let is_rebuildable = path.ends_with('/') && is_rebuildable(&place);
                if self.with_sizes
                    && !sizes.contains_key(&place)
                    && let Some(bytes) = size_of(&place, &tools.interrupt)
                {
                    sizes.insert(place.clone(), bytes);
                }
                let bytes = sizes.get(&place).copied();
                entries.push(Ignored { path: path.clone(), is_rebuildable, bytes });
            }
        }
        Ok(answer)
    }
}

fn is_rebuildable(folder: &Path) -> bool {
    REBUILT_FOLDERS.iter().any(|name| folder.ends_with(name))
        || MARKERS.iter().any(|marker| folder.join(marker).is_file())
}

/// Follows no link. None if any part cannot be read.
fn size_of(top: &Path, interrupt: &AtomicBool) -> Option<u64> {
    let own = top.symlink_metadata().ok()?;
    if !own.is_dir() {
        return Some(own.len());
    }
    let (mut bytes, mut folders) = (0, vec![top.to_owned()]);
    while let Some(folder) = folders.pop() {
        if interrupt.load(Ordering::Relaxed) {
            return None;
        }
        for entry in folder.read_dir().ok()? {
            let entry = entry.ok()?;
            match entry.metadata().ok()? {
                found if found.is_dir() => folders.push(entry.path()),
                found => bytes += found.len(),
            }
        }
    }
    Some(bytes)
}
