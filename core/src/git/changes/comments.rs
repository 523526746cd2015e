//! Reads the files that comments are attached to, whether or not the task changed them.

use std::path::Path;
use std::sync::Arc;

use gix::ObjectId;
use gix::bstr::{BString, ByteSlice};

use super::content::Loader;
use super::context::DiffContext;
use super::pairs::{FilePair, TreeFiles};
use super::working_file::{WorkingFileError, read_working_file};
use super::{ChangeSource, optional_id};
use crate::error::JobResult;
use crate::git::patch::Patch;
use crate::git::status::Side;
use crate::git::{display_path, index, open, renames};
use crate::model::{Checkout, Comment, Location, PlacedComment};
use crate::review::comments::place_comments;

const COMMITS_SEARCHED: usize = 100;

/// Finds the present file and lines of each comment. `whole` is the task's whole change, whose
/// renames the comments follow.
pub(super) fn place(
    comments: &[Comment],
    source: &ChangeSource,
    whole: &[FilePair],
    context: &DiffContext,
) -> JobResult<Vec<PlacedComment>> {
    if comments.is_empty() {
        return Ok(Vec::new());
    }
    let mut loader = context.loader()?;
    let mut tip = TreeFiles::of(&context.opened.repo, optional_id(&source.start.head)?)?;
    let root = source.worktree.as_ref().map(|(checkout, _)| &checkout.real_path);
    let read = |path: &str| match root {
        Some(root) => working_text(&mut loader, root, path).ok(),
        None => {
            let (side, attributes) = (tip.find(path.into()).ok()?, loader.attributes(path.into()));
            Some(loader.load(path.into(), side, &attributes)?.text.bytes().into())
        }
    };
    let (repo, start) = (&context.opened.repo, optional_id(&source.start.commit)?);
    let renamed = |path: &str| {
        let is_listed = whole.iter().any(|pair| pair.path == path);
        let moved =
            start.filter(|_| !is_listed).and_then(|start| moved_by(repo, start, path).ok()?);
        let name = moved.as_ref().map_or(path.as_bytes(), |moved| moved.as_slice());
        let pair = whole.iter().find(|pair| pair.old_path.as_ref().is_some_and(|old| old == name));
        pair.map(|pair| &pair.path).or(moved.as_ref()).map(|path| display_path(path.as_bstr()))
    };
    let added_paths =
        whole.iter().filter(|pair| pair.old_path.is_some() || pair.old == Side::Absent);
    let added_paths = added_paths.filter(|pair| pair.new != Side::Absent);
    let added_paths: Vec<_> = added_paths.map(|pair| display_path(pair.path.as_bstr())).collect();
    Ok(place_comments(comments, read, renamed, &added_paths))
}

/// Reads a working file in the form that comments are anchored to. `path` is relative to the top of
/// the worktree.
pub(crate) fn read_commented_file(
    location: &Location,
    checkout: &Checkout,
    path: &str,
) -> Result<Arc<[u8]>, WorkingFileError> {
    let (opened, root) = (open::open_checkout(location, checkout)?, &checkout.real_path);
    let index = index::load(&opened.repo, root)?;
    working_text(&mut Loader::new(&opened, Some(root), &index)?, root, path)
}

/// A working file's text as Git would store it. A file whose diff is not shown still has lines in
/// an editor, so that one is returned as it is on disk.
fn working_text(
    loader: &mut Loader,
    root: &Path,
    path: &str,
) -> Result<Arc<[u8]>, WorkingFileError> {
    let on_disk = read_working_file(root, path)?;
    let attributes = loader.attributes(path.into());
    let content = loader.load(path.into(), Side::UNSTAMPED, &attributes);
    Ok(match content.filter(|content| content.not_shown.is_none()) {
        Some(content) => content.text.bytes().into(),
        None => on_disk.into(),
    })
}

/// The name that a file has in `start`, if one of the latest commits up to it moved the file.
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
