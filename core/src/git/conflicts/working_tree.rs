//! The tree that `git add -A` would give a worktree, built in memory.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::atomic::{AtomicBool, Ordering};

use gix::ObjectId;
use gix::bstr::BString;
use gix::objs::Write;
use gix::objs::tree::EntryKind;

use super::MergeSide;
use crate::error::{JobError, JobResult};
use crate::git::changes::Loader;
use crate::git::status::Side;
use crate::git::trial::tree_of;
use crate::git::{display_path, index, object_id, open};
use crate::model::{FileMode, Location, NotShown};

/// The most uncommitted files that are read from one worktree. [`MAX_BYTES`] limits their total
/// size.
const MAX_FILES: usize = 2_000;
const MAX_BYTES: usize = 64 << 20;

/// A tree object in memory that holds a worktree's committed and uncommitted files.
pub(super) struct TreeInMemory {
    id: ObjectId,
    /// The uncommitted files that could not be read, each with the reason. The tree has their
    /// committed versions.
    unread: BTreeMap<String, String>,
}

impl TreeInMemory {
    /// Builds the tree for one side of a merge. If `wanted` is given, only the uncommitted files at
    /// those paths are read. If a wanted file is gone, all are read, since it may have been
    /// renamed.
    pub fn build(
        repo: &gix::Repository,
        location: &Location,
        side: &MergeSide,
        wanted: Option<&BTreeSet<&str>>,
        interrupt: &AtomicBool,
    ) -> JobResult<Self> {
        let id = match &side.head {
            Some(head) => tree_of(repo, object_id(head)?)?,
            None => ObjectId::empty_tree(repo.object_hash()),
        };
        let tree = Self { id, unread: BTreeMap::new() };
        let Some((checkout, uncommitted)) = &side.uncommitted else { return Ok(tree) };
        let opened = open::open_checkout(location, checkout)?;
        let index = index::load(&opened.repo, &checkout.real_path)?;
        let loader = Loader::new(&opened, Some(&checkout.real_path), &index)?;
        let mut builder = Builder { repo, loader, interrupt, tree, files: 0, bytes: 0 };

        let (first, rest): (Vec<_>, Vec<_>) = uncommitted.files.iter().partition(|(path, _)| {
            wanted.is_none_or(|wanted| wanted.contains(&*display_path(path.as_ref())))
        });
        builder.add_files(&first)?;
        let so_far = repo.find_tree(builder.tree.id)?;
        let is_gone = |path: &&str| !matches!(so_far.lookup_entry(path.split('/')), Ok(Some(_)));
        let mut files = wanted.into_iter().flatten().filter(|path| !path.ends_with('/'));
        if !rest.is_empty() && files.any(is_gone) {
            builder.add_files(&rest)?;
        }
        Ok(builder.tree)
    }

    pub fn id(&self) -> ObjectId {
        self.id
    }

    /// The tree's id, or an error if any of `paths` could not be read into it.
    pub fn valid_for(&self, paths: &[String]) -> JobResult<ObjectId> {
        match paths.iter().find_map(|path| self.unread.get_key_value(path)) {
            Some((path, reason)) => Err(JobError(format!("{path}: {reason}"))),
            None => Ok(self.id),
        }
    }
}

/// Adds a worktree's uncommitted files to a [`TreeInMemory`], and counts the files and bytes that
/// it reads so as to stay within the limits.
struct Builder<'a> {
    repo: &'a gix::Repository,
    loader: Loader<'a>,
    interrupt: &'a AtomicBool,
    tree: TreeInMemory,
    files: usize,
    bytes: usize,
}

impl Builder<'_> {
    fn add_files(&mut self, files: &[&(BString, Side)]) -> JobResult<()> {
        let mut editor = self.repo.edit_tree(self.tree.id)?.detach();
        for (path, side) in files {
            if self.interrupt.load(Ordering::Relaxed) {
                return Err(JobError::new("Reading the uncommitted files took too long"));
            }
            let parts = path.split(|byte| *byte == b'/');
            match self.version(path, *side) {
                Ok(Some((mode, id))) => _ = editor.upsert(parts, kind_of(mode), id)?,
                Ok(None) => _ = editor.remove_if_leaf(parts)?,
                Err(JobError(why)) => _ = self.tree.unread.insert(display_path(path.as_ref()), why),
            }
        }
        self.tree.id = editor.write(|tree| self.repo.objects.write(tree))?;
        Ok(())
    }

    fn version(&mut self, path: &BString, side: Side) -> JobResult<Option<(FileMode, ObjectId)>> {
        match side {
            Side::Absent => return Ok(None),
            Side::Stored(mode, id) => return Ok(Some((mode, id))),
            Side::OnDisk { .. } => {}
        }
        if self.files >= MAX_FILES || self.bytes >= MAX_BYTES {
            return Err(JobError::new("Too much is uncommitted to try a merge"));
        }
        let attributes = self.loader.attributes(path.as_ref());
        let Some(content) = self.loader.load(path.as_ref(), side, &attributes) else {
            return Ok(None);
        };
        if let Some(not_shown) = content.not_shown.filter(|why| *why != NotShown::Binary) {
            return Err(JobError(not_shown.to_string()));
        }
        let bytes = content.text.bytes();
        self.files += 1;
        self.bytes += bytes.len();
        if content.mode != FileMode::Submodule {
            self.repo.objects.write_buf(gix::objs::Kind::Blob, bytes)?;
        }
        Ok(Some((content.mode, content.id)))
    }
}

fn kind_of(mode: FileMode) -> EntryKind {
    match mode {
        FileMode::File => EntryKind::Blob,
        FileMode::Executable => EntryKind::BlobExecutable,
        FileMode::Link => EntryKind::Link,
        FileMode::Submodule => EntryKind::Commit,
    }
}
