//! Lists the files that may differ between two states, without reading any of them.

use std::collections::BTreeMap;

use gix::ObjectId;
use gix::bstr::{BStr, BString, ByteSlice};
use gix::objs::tree::EntryMode;

use crate::error::JobResult;
use crate::git::patch::{Patch, Version};
use crate::git::status::{Side, Uncommitted};

/// The old and the new side of one path, before either has been read.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct FilePair {
    pub path: BString,
    /// The former path, if the file was renamed.
    pub old_path: Option<BString>,
    pub old: Side,
    pub new: Side,
    /// Whether the new side is a file in a worktree. This can be true even if `new` names a stored
    /// blob.
    pub is_working: bool,
    /// The file's change from the task's start to `HEAD`, if it also has uncommitted changes.
    pub committed: Option<Box<FilePair>>,
}

impl FilePair {
    /// The file's former path if it was renamed, followed by its present path.
    pub fn names(&self) -> impl Iterator<Item = &BStr> {
        self.old_path.iter().chain([&self.path]).map(|path| path.as_bstr())
    }

    pub fn former_path(&self) -> &BStr {
        self.old_path.as_ref().unwrap_or(&self.path).as_ref()
    }
}

/// Lists the files that differ between two commits, sorted by path. With `uncommitted`, the new
/// side is the working files. A commit of None is the empty tree.
pub(super) fn list(
    repo: &gix::Repository,
    from: Option<ObjectId>,
    to: Option<ObjectId>,
    uncommitted: Option<&Uncommitted>,
) -> JobResult<Vec<FilePair>> {
    let mut sides = BTreeMap::new();
    if let Some(to) = to.filter(|_| from != to) {
        let side =
            |version: Version| version.map_or(Side::Absent, |(mode, id)| Side::in_tree(mode, id));
        for change in Patch::between(repo, from, to)?.0 {
            sides.insert(change.path, [change.before, change.after].map(side));
        }
    }
    let is_working = uncommitted.is_some();
    let pair = |path, [old, new]: [Side; 2]| FilePair {
        path,
        old_path: None,
        old,
        new,
        is_working,
        committed: None,
    };
    let mut pairs = Vec::new();
    if let Some(uncommitted) = uncommitted.filter(|uncommitted| !uncommitted.is_empty()) {
        let mut start = TreeFiles::of(repo, from)?;
        pairs.reserve_exact(uncommitted.files.len() + sides.len());
        for (path, now) in &uncommitted.files {
            let old = match sides.remove(path) {
                Some([old, _]) => old,
                None => start.find(path.as_ref())?,
            };
            pairs.push(pair(path.clone(), [old, *now]));
        }
    }
    pairs.extend(sides.into_iter().map(|(path, sides)| pair(path, sides)));
    pairs.retain(|pair| pair.old != pair.new);
    pairs.sort_by(|a, b| a.path.cmp(&b.path));
    Ok(pairs)
}

/// Sets [`FilePair::committed`] on each file of `whole` that has both committed and uncommitted
/// changes. A file whose uncommitted edits undo its whole committed change is missing from `whole`,
/// and is added with both sides absent.
pub(super) fn add_committed(
    whole: &mut Vec<FilePair>,
    committed: Vec<FilePair>,
    uncommitted: &Uncommitted,
) {
    let is_uncommitted =
        |path: &BString| uncommitted.files.binary_search_by(|(own, _)| own.cmp(path)).is_ok();
    let renamed: foldhash::HashMap<_, _> = (whole.iter().enumerate())
        .filter_map(|(index, pair)| Some((pair.old_path.clone()?, index)))
        .collect();
    let mut undone = Vec::new();
    for pair in committed {
        if !is_uncommitted(&pair.path) && !pair.old_path.as_ref().is_some_and(is_uncommitted) {
            continue;
        }
        let same_path = whole.binary_search_by(|other| other.path.cmp(&pair.path)).ok();
        match same_path.or_else(|| renamed.get(pair.former_path()).copied()) {
            Some(index) if whole[index].committed.is_none() => {
                whole[index].committed = Some(Box::new(pair));
            }
            _ => undone.push(FilePair {
                path: pair.path.clone(),
                old_path: None,
                old: Side::Absent,
                new: Side::Absent,
                is_working: true,
                committed: Some(Box::new(pair)),
            }),
        }
    }
    whole.append(&mut undone);
    whole.sort_by(|a, b| a.path.cmp(&b.path));
}

type Folder = foldhash::HashMap<BString, (EntryMode, ObjectId)>;

/// Finds many paths in one commit, reading each folder once.
pub(super) struct TreeFiles<'a> {
    repo: &'a gix::Repository,
    folders: foldhash::HashMap<ObjectId, Folder>,
    top: Option<ObjectId>,
}

impl<'a> TreeFiles<'a> {
    pub fn of(repo: &'a gix::Repository, commit: Option<ObjectId>) -> JobResult<Self> {
        let top = match commit {
            Some(commit) => Some(repo.find_commit(commit)?.tree_id()?.detach()),
            None => None,
        };
        Ok(Self { repo, folders: Default::default(), top })
    }

    pub fn find(&mut self, path: &BStr) -> JobResult<Side> {
        let (mut tree, mut found) = (self.top, Side::Absent);
        for name in path.split_str("/") {
            let Some(folder) = tree else { return Ok(Side::Absent) };
            let Some(&(mode, id)) = self.folder(folder)?.get(name.as_bstr()) else {
                return Ok(Side::Absent);
            };
            tree = mode.is_tree().then_some(id);
            found = Side::in_tree(mode, id);
        }
        Ok(found)
    }

    fn folder(&mut self, id: ObjectId) -> JobResult<&Folder> {
        if !self.folders.contains_key(&id) {
            let tree = self.repo.find_tree(id)?;
            let entries = tree.decode()?.entries.into_iter();
            let folder = entries.map(|one| (one.filename.into(), (one.mode, one.oid.into())));
            self.folders.insert(id, folder.collect());
        }
        Ok(&self.folders[&id])
    }
}
