//! Which files each session edited. The logs' summaries remember it, so no log is read for this.

use std::cmp::Reverse;
use std::collections::{BTreeSet, HashMap};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use jiff::Timestamp;

use crate::agents::Edited;
use crate::derive::Folder;
use crate::model::{ChangedFile, Checkout, Session, SessionId, Snapshot};
use crate::monitor::job::JobFacts;
use crate::paths::{PathKey, Roots};

/// Cheap to make and to compare, so that it can be part of a question's input.
#[derive(Clone, PartialEq, Eq)]
pub(in crate::monitor) struct EditedFiles {
    by_agent: Vec<Arc<Edited>>,
    folders: Arc<HashMap<PathBuf, Folder>>,
}

impl JobFacts<'_> {
    pub fn edited_files(&self) -> EditedFiles {
        let by_agent = self.facts.readings.values().map(|reading| reading.edited.clone());
        EditedFiles { by_agent: by_agent.collect(), folders: self.facts.folders.clone() }
    }
}

impl EditedFiles {
    /// Sorted, and relative to the session's worktree if they lie in it.
    pub fn of(&self, snapshot: &Snapshot, id: &SessionId) -> Vec<String> {
        let editor = self.by_agent.iter().find_map(|edited| edited.get(id));
        let Some((editor, session)) = editor.zip(snapshot.session(id)) else { return Vec::new() };
        let roots = worktree_of(session, snapshot, &self.folders);
        let mut names: Vec<_> = editor.files.keys().map(|path| roots.name(path)).collect();
        names.sort();
        names.dedup();
        names
    }

    /// Gives each file the sessions that edited it there during the task's `times`, wherever they
    /// ran, the newest first.
    pub fn name_editors(
        &self,
        checkout: &Checkout,
        times: &[Range<Timestamp>],
        files: &mut [Arc<ChangedFile>],
    ) {
        let mut editors: Vec<_> = self.by_agent.iter().flat_map(|edited| edited.iter()).collect();
        editors.sort_by_key(|(_, editor)| Reverse(editor.began_at));
        let mut by_path = HashMap::<_, Vec<usize>>::new();
        for (rank, (_, editor)) in editors.iter().enumerate() {
            let roots = spellings(checkout, editor.cwd.as_deref(), &self.folders);
            let in_task = editor.files.iter().filter(|(_, at)| {
                at.is_some_and(|at| times.iter().any(|period| period.contains(&at)))
            });
            for path in in_task.filter_map(|(path, _)| roots.relative(path)) {
                by_path.entry(path).or_default().push(rank);
            }
        }
        for file in files {
            let paths = file.old_path.iter().chain([&file.path]);
            let ranks: BTreeSet<_> = paths.filter_map(|path| by_path.get(path)).flatten().collect();
            if !ranks.is_empty() {
                Arc::make_mut(file).sessions =
                    ranks.into_iter().map(|rank| editors[*rank].0.clone()).collect();
            }
        }
    }
}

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

/// A session in `cwd` may know its worktree through a link, or by where it was before it moved.
fn spellings(checkout: &Checkout, cwd: Option<&Path>, folders: &HashMap<PathBuf, Folder>) -> Roots {
    let real = PathKey::of(&checkout.real_path);
    let as_logged = cwd.and_then(|cwd| {
        let folder = folders.get(cwd).filter(|folder| folder.checkout.as_ref() == Some(&real))?;
        let depth = folder.real.as_ref()?.depth().checked_sub(real.depth())?;
        cwd.ancestors().nth(depth).map(PathKey::of)
    });
    Roots([real, PathKey::of(&checkout.path)].into_iter().chain(as_logged).collect())
}
