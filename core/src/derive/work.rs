//! Sorts the edits and checks in the agents' logs by the worktree that they happened in, which need
//! not be that of their session.

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use jiff::Timestamp;

use super::{Facts, Folder};
use crate::agents::{EditedFile, SessionWork};
use crate::model::{SessionId, WorktreeId};
use crate::paths::{PathKey, Roots};

/// The system's temporary and device folders. An agent's edit in one of them is not reported as an
/// edit outside its worktree.
const TEMPORARY: [&str; 7] =
    ["/tmp", "/var/tmp", "/private/tmp", "/var/folders", "/private/var/folders", "/run", "/dev"];

/// The sessions that have edited files or run checks in each worktree.
pub(crate) type WorkByWorktree = BTreeMap<WorktreeId, Arc<[Arc<PlacedWork>]>>;

/// What one session has done in one worktree.
#[derive(Debug, PartialEq, Eq)]
pub(crate) struct PlacedWork {
    pub session: SessionId,
    pub work: Arc<SessionWork>,
    /// The files that the session edited in the worktree, by their paths as its logs spell them.
    pub files: BTreeMap<Arc<str>, PlacedFile>,
    /// The folders of the worktree in which the session ran checks, each with its path from the top
    /// of the worktree.
    pub check_folders: BTreeMap<PathBuf, String>,
    /// The files that the session edited outside every observed worktree, while it was working in
    /// this one.
    pub unobserved: Vec<(Arc<str>, Timestamp)>,
    /// Whether `unobserved` has a file, or a file in `files` was edited from another checkout.
    pub has_outside_edits: bool,
}

/// A file that a session edited, located in the worktree that holds it.
#[derive(Debug, PartialEq, Eq)]
pub(crate) struct PlacedFile {
    /// The path from the top of the worktree.
    pub path: String,
    pub edit: EditedFile,
    /// Whether the session was working in another worktree or repository when it edited the file.
    pub is_from_outside: bool,
    /// The worktree that the session was working in when it edited the file, if that is an observed
    /// one.
    pub from: Option<WorktreeId>,
}

/// Tells which observed worktree a path in a log belongs to.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct WorktreeFinder {
    /// Each worktree by its path as Git spells it, and with links resolved.
    roots: HashMap<PathKey, WorktreeId>,
    folders: Arc<HashMap<PathBuf, Folder>>,
    /// The folders in which the agents keep their own files, such as their logs.
    agent_roots: Vec<PathKey>,
}

impl WorktreeFinder {
    pub fn new(facts: &Facts) -> Self {
        let checkouts = facts.checkouts().filter(|checkout| checkout.is_readable());
        let roots = checkouts.flat_map(|one| {
            [&one.path, &one.real_path].map(|path| (PathKey::of(path), one.id.clone()))
        });
        let agent_roots = facts.roots.values().flatten().map(|root| PathKey::of(root)).collect();
        Self { roots: roots.collect(), folders: facts.folders.clone(), agent_roots }
    }

    pub fn has_worktrees(&self) -> bool {
        !self.roots.is_empty()
    }

    /// Sorts one session's work by worktree.
    pub fn place(
        &self,
        session: &SessionId,
        work: &Arc<SessionWork>,
    ) -> BTreeMap<WorktreeId, PlacedWork> {
        let mut placed = BTreeMap::new();
        let new = || PlacedWork {
            session: session.clone(),
            work: work.clone(),
            files: BTreeMap::new(),
            check_folders: BTreeMap::new(),
            unobserved: Vec::new(),
            has_outside_edits: false,
        };
        for folder in work.check_folders() {
            if let Some((top, checkout)) = self.top_of(folder)
                && let Some(id) = self.roots.get(checkout)
            {
                let subfolder =
                    Roots(vec![top]).relative(&folder.to_string_lossy()).unwrap_or_default();
                placed
                    .entry(id.clone())
                    .or_insert_with(new)
                    .check_folders
                    .insert(folder.to_owned(), subfolder);
            }
        }
        for (logged, edit) in &work.files {
            let own = edit.cwd.as_deref().and_then(|cwd| self.folders.get(cwd)?.checkout.as_ref());
            let from = own.and_then(|checkout| self.roots.get(checkout));
            if let Some((id, path)) = self.worktree_of(logged, edit) {
                let is_from_outside = edit.by_tool.is_some() && own.is_some() && from != Some(id);
                let file =
                    PlacedFile { path, edit: edit.clone(), is_from_outside, from: from.cloned() };
                placed.entry(id.clone()).or_insert_with(new).files.insert(logged.clone(), file);
            } else if let Some((from, at)) = from.zip(edit.at)
                && self.is_outside(logged, edit)
            {
                placed
                    .entry(from.clone())
                    .or_insert_with(new)
                    .unobserved
                    .push((logged.clone(), at));
            }
        }
        for part in placed.values_mut() {
            part.has_outside_edits =
                !part.unobserved.is_empty() || part.files.values().any(|it| it.is_from_outside);
        }
        placed
    }

    /// Whether an agent's edit tool changed the file while the session was working in a worktree
    /// that does not hold the file. Files in unobserved temporary folders and in the agents' own
    /// folders do not count.
    pub fn is_outside(&self, path: &str, edit: &EditedFile) -> bool {
        let Some(cwd) = edit.cwd.as_deref().filter(|_| edit.by_tool.is_some()) else {
            return false;
        };
        let (key, own) = (PathKey::of(Path::new(path)), self.top_of(cwd));
        if let Some((id, _)) = self.worktree_of(path, edit) {
            return own.is_some_and(|(_, checkout)| self.roots.get(checkout) != Some(id));
        }
        let is_own = match own {
            Some((top, checkout)) => top.contains(&key) || checkout.contains(&key),
            None => PathKey::of(cwd).contains(&key),
        };
        let temporary = TEMPORARY.iter().map(PathBuf::from).chain([std::env::temp_dir()]);
        let mut excused =
            temporary.map(|folder| PathKey::of(&folder)).chain(self.agent_roots.iter().cloned());
        !is_own && !excused.any(|folder| folder.contains(&key))
    }

    /// The innermost worktree that holds a file, and the file's path in it.
    fn worktree_of(&self, path: &str, edit: &EditedFile) -> Option<(&WorktreeId, String)> {
        let key = PathKey::of(Path::new(path));
        let named = key.ancestors().skip(1).find_map(|folder| self.roots.get_key_value(folder));
        // The session may know its own checkout through a link, or by where it was before it moved.
        let own = edit.cwd.as_deref().and_then(|cwd| match self.top_of(cwd) {
            Some((top, checkout)) => Some((top, self.roots.get(checkout))),
            // A folder that is gone may have been a worktree inside another.
            None => self
                .folders
                .get(cwd)
                .filter(|it| it.real.is_none())
                .map(|_| (PathKey::of(cwd), None)),
        });
        let own = own.filter(|(top, _)| {
            top.contains(&key) && named.is_none_or(|(root, _)| root.depth() < top.depth())
        });
        let (top, id) = own.or_else(|| named.map(|(root, id)| (root.clone(), Some(id))))?;
        Some((id?, Roots(vec![top]).relative(path)?))
    }

    /// Returns the top of the checkout that holds a folder in two forms: as the log would spell it,
    /// and with links resolved.
    fn top_of(&self, folder: &Path) -> Option<(PathKey, &PathKey)> {
        let Folder { real, checkout, .. } = self.folders.get(folder)?;
        let (real, checkout) = real.as_ref().zip(checkout.as_ref())?;
        let top = folder.ancestors().nth(real.depth().checked_sub(checkout.depth())?)?;
        Some((PathKey::of(top), checkout))
    }
}
