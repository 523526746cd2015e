//! Keeps the sessions of a removed worktree with its repository.

use crate::model::{Repository, Session, Snapshot};
use crate::paths::PathKey;

impl Snapshot {
    /// For a session in no worktree: the repository that its folder was part of. That is known for
    /// a folder inside the repository, and for any worktree that repobs has seen.
    pub fn former_home(&self, session: &Session) -> Option<&Repository> {
        if session.worktree.is_some() || session.unregistered_repository.is_some() {
            return None;
        }
        let folder = PathKey::of(session.details.cwd.as_deref()?);
        let depth_in = |repo: &Repository| {
            let main = PathKey::of(&repo.registration.location.path);
            let former = folder.ancestors().find(|above| repo.worktree_paths.contains(*above));
            let own = main.ancestors().next().filter(|_| main.contains(&folder));
            former.into_iter().chain(own).map(str::len).max()
        };
        let homes = self.repositories.iter().filter_map(|repo| Some((depth_in(repo)?, &**repo)));
        homes.max_by_key(|(depth, _)| *depth).map(|(_, repo)| repo)
    }
}
