//! Reads the files that comments are attached to, whether or not the task changed them.

use std::path::Path;
use std::sync::Arc;

use gix::ObjectId;
use gix::bstr::{BStr, BString, ByteSlice};

use super::content::Loader;
use super::pairs::{FilePair, TreeFiles};
use super::read_state::DiffContext;
use super::versions::{LoggedEdits, VersionFinder};
use super::working_file::{WorkingFileError, read_working_file};
use super::{ChangeSource, optional_id};
use crate::error::JobResult;
use crate::git::patch::Patch;
use crate::git::status::Side;
use crate::git::{display_path, index, open, renames};
use crate::model::{Blob, Checkout, Comment, FileText, Location, NotShown, PlacedComment};
use crate::review::comments::{CommentedFiles, place_comments};

const COMMITS_SEARCHED: usize = 100;

/// Finds the present file and lines of each comment. `whole` is the task's whole change, whose
/// renames the comments follow.
pub(super) fn place(
    comments: &[Comment],
    source: &ChangeSource,
    whole: &[FilePair],
    edits: &dyn LoggedEdits,
    context: &DiffContext,
) -> JobResult<Vec<PlacedComment>> {
    if comments.is_empty() {
        return Ok(Vec::new());
    }
    let (repo, start) = (&context.opened.repo, optional_id(&source.start.commit)?);
    let mut files = TaskFiles {
        repo,
        loader: context.loader()?,
        root: source.worktree.as_ref().map(|(checkout, _)| &*checkout.real_path),
        tip: TreeFiles::of(repo, optional_id(&source.start.head)?)?,
        start,
        start_files: TreeFiles::of(repo, start)?,
        whole,
        edits,
    };
    Ok(place_comments(comments, &mut files))
}

/// Reads the versions of a task's files from its worktree, from Git and from the logs.
struct TaskFiles<'a> {
    repo: &'a gix::Repository,
    loader: Loader<'a>,
    /// The top folder of the worktree. It is None if the task has no worktree, and the files are
    /// then read from the branch's `tip`.
    root: Option<&'a Path>,
    tip: TreeFiles<'a>,
    start: Option<ObjectId>,
    start_files: TreeFiles<'a>,
    whole: &'a [FilePair],
    edits: &'a dyn LoggedEdits,
}

fn stored_text(loader: &mut Loader, tree: &mut TreeFiles, path: &BStr) -> Option<Arc<FileText>> {
    let (side, attributes) = (tree.find(path).ok()?, loader.attributes(path));
    Some(loader.load(path, side, &attributes)?.text)
}

impl CommentedFiles for TaskFiles<'_> {
    fn present(&mut self, path: &str) -> Option<Arc<FileText>> {
        match self.root {
            Some(root) => working_text(&mut self.loader, root, path).ok(),
            None => stored_text(&mut self.loader, &mut self.tip, path.into()),
        }
    }

    fn is_unreadable(&mut self, path: &str) -> bool {
        let side =
            if self.root.is_some() { Ok(Side::UNSTAMPED) } else { self.tip.find(path.into()) };
        let Ok(side) = side else { return true };
        let attributes = self.loader.attributes(path.into());
        let not_shown =
            self.loader.load(path.into(), side, &attributes).and_then(|it| it.not_shown);
        matches!(not_shown, Some(NotShown::Unreadable(_) | NotShown::TooLarge))
    }

    fn at_start(&mut self, path: &str) -> Option<Arc<FileText>> {
        let pair = self.whole.iter().find(|pair| pair.path == path);
        stored_text(
            &mut self.loader,
            &mut self.start_files,
            pair.map_or(path.into(), FilePair::former_path),
        )
    }

    fn version(&mut self, path: &str, present: &[u8], ids: &[Blob]) -> Option<Arc<FileText>> {
        VersionFinder { loader: &self.loader, edits: self.edits, path, present }.find(ids)
    }

    fn renamed(&self, path: &str) -> Option<String> {
        let is_listed = self.whole.iter().any(|pair| pair.path == path);
        let moved = self
            .start
            .filter(|_| !is_listed)
            .and_then(|start| moved_by(self.repo, start, path).ok()?);
        let name = moved.as_ref().map_or(path.as_bytes(), |moved| moved.as_slice());
        let pair =
            self.whole.iter().find(|pair| pair.old_path.as_ref().is_some_and(|old| old == name));
        pair.map(|pair| &pair.path).or(moved.as_ref()).map(|path| display_path(path.as_bstr()))
    }

    fn added_paths(&self) -> Vec<String> {
        let added =
            self.whole.iter().filter(|pair| pair.old_path.is_some() || pair.old == Side::Absent);
        added
            .filter(|pair| pair.new != Side::Absent)
            .map(|pair| display_path(pair.path.as_bstr()))
            .collect()
    }
}

/// Reads a working file in the form that comments are anchored to. `path` is relative to the top of
/// the worktree.
pub(crate) fn read_commented_file(
    location: &Location,
    checkout: &Checkout,
    path: &str,
) -> Result<Arc<FileText>, WorkingFileError> {
    let (opened, root) = (open::open_checkout(location, checkout)?, &checkout.real_path);
    let index = index::load(&opened.repo, root)?;
    working_text(&mut Loader::new(&opened, Some(root), &index)?, root, path)
}

/// Reads a working file's text as Git would store it. A file whose diff is not shown is returned as
/// it is on disk, because the user can still see its lines in an editor.
fn working_text(
    loader: &mut Loader,
    root: &Path,
    path: &str,
) -> Result<Arc<FileText>, WorkingFileError> {
    let on_disk = read_working_file(root, path)?;
    let attributes = loader.attributes(path.into());
    let content = loader.load(path.into(), Side::UNSTAMPED, &attributes);
    Ok(match content.filter(|content| content.not_shown.is_none()) {
        Some(content) => content.text,
        None => Arc::new(FileText::new(on_disk)),
    })
}

/// The path that the file at `path` has in the commit `start`, if one of the latest commits up to
/// `start` renamed the file.
fn moved_by(repo: &gix::Repository, start: ObjectId, path: &str) -> JobResult<Option<BString>> {
    let mut commit = repo.find_commit(start)?;
    for _ in 0..COMMITS_SEARCHED {
        if commit.tree()?.lookup_entry(path.split('/'))?.is_some() {
            let patch = Patch::between(repo, Some(commit.id), start)?;
            return Ok(renames::between(repo, [commit.id, start], &patch)?
                .remove(path.as_bytes().as_bstr()));
        }
        let Some(parent) = commit.parent_ids().next().map(|id| id.detach()) else { break };
        commit = repo.find_commit(parent)?;
    }
    Ok(None)
}
