//! Which files each session edited. The logs' summaries remember it, so no log is read for this.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap};
use std::path::PathBuf;
use std::sync::Arc;

use crate::agents::Edited;
use crate::derive::Folder;
use crate::model::{Session, SessionId, Snapshot, WorktreeId};
use crate::monitor::job::Known;
use crate::paths::{PathKey, Roots};

/// Cheap to make and to compare, so that it can be part of a question's input.
#[derive(Clone, PartialEq, Eq)]
pub(in crate::monitor) struct EditedFiles {
    by_agent: Vec<Arc<Edited>>,
    folders: Arc<HashMap<PathBuf, Folder>>,
}

impl Known<'_> {
    pub fn edited_files(&self) -> EditedFiles {
        let by_agent = self.facts.readings.values().map(|reading| reading.edited.clone());
        EditedFiles { by_agent: by_agent.collect(), folders: self.facts.folders.clone() }
    }
}

impl EditedFiles {
    /// Sorted, and relative to the session's worktree if they lie in it.
    pub fn of(&self, snapshot: &Snapshot, id: &SessionId) -> Vec<String> {
        let files = self.by_agent.iter().find_map(|edited| edited.get(id));
        let Some((files, session)) = files.zip(snapshot.session(id)) else { return Vec::new() };
        let roots = worktree_of(session, snapshot, &self.folders);
        let mut names: Vec<_> = files.iter().map(|path| roots.name(path)).collect();
        names.sort();
        names.dedup();
        names
    }

    /// The sessions that edited each file there, wherever they ran, the latest first.
    pub fn in_worktree(
        &self,
        snapshot: &Snapshot,
        worktree: &WorktreeId,
    ) -> BTreeMap<String, Vec<SessionId>> {
        let editors = self.by_agent.iter().flat_map(|edited| edited.iter());
        let mut editors: Vec<_> =
            editors.filter_map(|(id, files)| Some((snapshot.session(id)?, files))).collect();
        editors.sort_by_key(|(session, _)| Reverse(session.details.last_activity_at));
        let (plain, mut found) = (spellings(snapshot, worktree), BTreeMap::<_, Vec<_>>::new());
        for (session, files) in editors {
            let roots = match session.worktree.as_ref() == Some(worktree) {
                true => &worktree_of(session, snapshot, &self.folders),
                false => &plain,
            };
            for name in files.iter().filter_map(|path| roots.relative(path)) {
                let sessions = found.entry(name).or_default();
                if sessions.last() != Some(&session.id) {
                    sessions.push(session.id.clone());
                }
            }
        }
        found
    }
}

fn spellings(snapshot: &Snapshot, id: &WorktreeId) -> Roots {
    let checkout = snapshot.worktree(id).map(|(_, worktree)| &worktree.checkout);
    let paths = checkout.into_iter().flat_map(|checkout| [&checkout.path, &checkout.real_path]);
    Roots(paths.map(|path| PathKey::of(path)).collect())
}

/// A log may know its worktree through a link, or by where it was before it moved.
pub(super) fn worktree_of(
    session: &Session,
    snapshot: &Snapshot,
    folders: &HashMap<PathBuf, Folder>,
) -> Roots {
    let Some(id) = &session.worktree else { return Roots::default() };
    let as_logged = || {
        let cwd = session.details.cwd.as_ref()?;
        let folder = folders.get(cwd)?;
        let depth = folder.real.as_ref()?.depth().checked_sub(folder.checkout.as_ref()?.depth())?;
        cwd.ancestors().nth(depth).map(PathKey::of)
    };
    let mut roots = spellings(snapshot, id);
    roots.0.extend(as_logged());
    roots
}
