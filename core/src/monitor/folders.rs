//! Asks the disk about the folders that logs name.

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};

use crate::derive::{Facts, Folder};
use crate::git::repository_of_checkout;
use crate::paths::PathKey;

#[derive(Clone, Debug)]
pub(super) struct FolderRequest {
    folders: BTreeSet<PathBuf>,
    /// Looking at a network path signs in to its host, so only those under these are looked at.
    registered: Vec<PathKey>,
    /// Where a repository was, and where it is now.
    moves: Vec<(PathKey, PathBuf)>,
}

impl FolderRequest {
    pub fn for_facts(facts: &Facts) -> Self {
        let logged = facts
            .readings
            .values()
            .flat_map(|reading| reading.sessions.iter())
            .flat_map(|session| session.folders());
        let remembered = facts
            .user
            .annotations
            .values()
            .filter_map(|annotation| annotation.last_known.cwd.as_ref());
        let layouts = facts.repositories.values().filter_map(|repo| repo.layout.last_known());
        let roots = layouts
            .flat_map(|layout| &layout.checkouts)
            .flat_map(|checkout| [&checkout.path, &checkout.real_path]);
        let moves = facts.user.repositories.iter().flat_map(|repo| {
            repo.former_paths.iter().map(|former| (PathKey::of(former), repo.location.path.clone()))
        });
        Self {
            folders: logged.chain(remembered).cloned().collect(),
            registered: roots.map(|root| PathKey::of(root)).filter(PathKey::is_network).collect(),
            moves: moves.collect(),
        }
    }

    pub fn resolve(&self) -> HashMap<PathBuf, Folder> {
        self.folders
            .iter()
            .map(|folder| (folder.clone(), self.look_at(folder).unwrap_or_default()))
            .collect()
    }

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
        let checkout = real.ancestors().find(|folder| folder.join(".git").exists());
        Some(Folder {
            real: Some(PathKey::of(&real)),
            checkout: checkout.map(PathKey::of),
            repository: checkout.and_then(repository_of_checkout),
        })
    }
}
