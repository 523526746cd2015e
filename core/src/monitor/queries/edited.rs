//! Tells which files each session edited. The logs' summaries hold that, so no log is read.

use std::cmp::Reverse;
use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::agents::WorkIndex;
use crate::derive::{Folder, PlacedWork};
use crate::git::TaskTimes;
use crate::model::{ChangedFile, Checkout, Session, SessionId, Snapshot};
use crate::monitor::job::JobFacts;
use crate::paths::{PathKey, Roots};

/// The files that every session edited. It is cheap to make and to compare, so that it can be part
/// of a query's input.
#[derive(Clone, PartialEq, Eq)]
pub(in crate::monitor) struct EditedFiles {
    by_agent: Vec<Arc<WorkIndex>>,
    folders: Arc<HashMap<PathBuf, Folder>>,
}

impl JobFacts<'_> {
    pub fn edited_files(&self) -> EditedFiles {
        let by_agent = self.facts.readings.values().map(|reading| reading.work.clone());
        EditedFiles { by_agent: by_agent.collect(), folders: self.facts.folders.clone() }
    }
}

impl EditedFiles {
    /// Lists one session's files, sorted, and relative to its worktree if they lie in it.
    pub fn of(&self, snapshot: &Snapshot, id: &SessionId) -> Vec<String> {
        let work = self.by_agent.iter().find_map(|index| index.get(id));
        let Some((work, session)) = work.zip(snapshot.session(id)) else { return Vec::new() };
        let roots = worktree_of(session, snapshot, &self.folders);
        let edited = work.files.iter().filter(|(_, edit)| edit.by_tool.is_some());
        edited.map(|(path, _)| roots.name(path)).collect::<BTreeSet<_>>().into_iter().collect()
    }
}

/// Fills in each file's `sessions` with those that edited it during the task's `times`, the newest
/// first.
pub(super) fn name_editors(
    work: &[Arc<PlacedWork>],
    times: &TaskTimes,
    files: &mut [Arc<ChangedFile>],
) {
    let mut editors: Vec<_> = work.iter().collect();
    editors.sort_by_key(|placed| Reverse(placed.work.began_at));
    let mut by_path = HashMap::<&str, Vec<usize>>::new();
    for (rank, placed) in editors.iter().enumerate() {
        for file in placed.files.values() {
            if file.edit.by_tool.flatten().is_some_and(|at| times.contains_unlanded(at)) {
                by_path.entry(&file.path).or_default().push(rank);
            }
        }
    }
    for file in files {
        let paths = file.old_path.iter().chain([&file.path]);
        let ranks: BTreeSet<_> = paths.filter_map(|path| by_path.get(&**path)).flatten().collect();
        if !ranks.is_empty() {
            Arc::make_mut(file).sessions =
                ranks.into_iter().map(|rank| editors[*rank].session.clone()).collect();
        }
    }
}

/// Returns the paths by which a session's log may name its worktree.
pub(super) fn worktree_of(
    session: &Session,
    snapshot: &Snapshot,
    folders: &HashMap<PathBuf, Folder>,
) -> Roots {
    match session.worktree.as_ref().and_then(|id| snapshot.worktree(id)) {
        Some((_, worktree)) => {
            spellings(&worktree.checkout, session.details.cwd.as_deref(), folders)
        }
        None => Roots::default(),
    }
}

/// Lists the paths by which a session working in `cwd` may name its worktree. The session may know
/// the worktree through a link, or by where it was before it moved.
fn spellings(checkout: &Checkout, cwd: Option<&Path>, folders: &HashMap<PathBuf, Folder>) -> Roots {
    let real = PathKey::of(&checkout.real_path);
    let as_logged = cwd.and_then(|cwd| {
        let folder = folders.get(cwd).filter(|folder| folder.checkout.as_ref() == Some(&real))?;
        let depth = folder.real.as_ref()?.depth().checked_sub(real.depth())?;
        cwd.ancestors().nth(depth).map(PathKey::of)
    });
    Roots([real, PathKey::of(&checkout.path)].into_iter().chain(as_logged).collect())
}
