//! Lists, opens and compares a task's files as they are now, whether or not it changed them.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use gix::bstr::{BStr, BString, ByteSlice, ByteVec};
use gix::index::entry::Flags;

use super::comparison::FileComparison;
use super::content::{Content, Loader};
use super::pairs::TreeFiles;
use super::read_state::DiffContext;
use super::view::unmarkable_file;
use super::{ChangeSource, optional_id};
use crate::error::JobResult;
use crate::git::display_path;
use crate::git::status::Side;
use crate::model::{ComparedFile, FileChange, FileList, FileMode};

/// The most bytes of text that a comparison of two tasks loads. Further files are listed without
/// their lines.
const MAX_COMPARED_BYTES: usize = 64 << 20;

/// Lists every file of a task, sorted by path. For a worktree the list comes from its index and its
/// status, so Git's own rules decide what is ignored.
pub(super) fn all_files<'a>(
    source: &'a ChangeSource,
    context: &'a DiffContext,
) -> JobResult<Vec<(&'a BStr, Side)>> {
    let index = context.index()?;
    let uncommitted = source.worktree.iter().flat_map(|(_, uncommitted)| &uncommitted.files);
    let mut files: Vec<_> = uncommitted.map(|(path, side)| (path.as_bstr(), *side)).collect();
    let present = index.entries().iter().filter(|it| !it.flags.contains(Flags::SKIP_WORKTREE));
    files.extend(present.map(|it| (it.path(index), Side::in_index(it.mode, it.id))));
    // The sort is stable, so that a file's uncommitted state is the one that is kept.
    files.sort_by_key(|(path, _)| *path);
    files.dedup_by_key(|(path, _)| *path);
    files.retain(|(_, side)| !matches!(side, Side::Absent | Side::Stored(FileMode::Submodule, _)));
    if source.worktree.is_some() {
        files.iter_mut().for_each(|(_, side)| *side = Side::UNSTAMPED);
    }
    Ok(files)
}

pub(crate) fn read_file_list(source: &ChangeSource, interrupt: &AtomicBool) -> JobResult<FileList> {
    let context = source.context(1, interrupt)?;
    let files = all_files(source, &context)?;
    Ok(FileList(files.into_iter().map(|(path, _)| display_path(path).into()).collect()))
}

/// Loads any file of one task as it is now, whether or not the task changed it.
struct PresentFiles<'a> {
    uncommitted: &'a [(BString, Side)],
    tip: TreeFiles<'a>,
    loader: Loader<'a>,
}

impl<'a> PresentFiles<'a> {
    fn of(source: &'a ChangeSource, context: &'a DiffContext) -> JobResult<Self> {
        Ok(Self {
            uncommitted: source.worktree.as_ref().map_or(&[], |(_, it)| &it.files),
            tip: TreeFiles::of(&context.opened.repo, optional_id(&source.start.head)?)?,
            loader: context.loader()?,
        })
    }

    fn load(&mut self, path: &BStr) -> JobResult<Option<Content>> {
        let side = match self.uncommitted.binary_search_by(|(own, _)| own.as_bstr().cmp(path)) {
            Ok(found) => self.uncommitted[found].1,
            Err(_) => self.tip.find(path)?,
        };
        let attributes = self.loader.attributes(path);
        Ok(self.loader.load(path, side, &attributes))
    }
}

/// Reads all of one file as it is now. `path` is spelled as [`read_file_list`] returns it.
pub(crate) fn read_whole_file(
    source: &ChangeSource,
    path: &str,
    interrupt: &AtomicBool,
) -> JobResult<ComparedFile> {
    let context = source.context(1, interrupt)?;
    let mut files = PresentFiles::of(source, &context)?;
    let content = match files.load(path.into())? {
        None => files.load(Vec::unescape_bytes(path).as_bstr())?,
        found => found,
    };
    let Some(content) = content else {
        return Ok(ComparedFile::without_lines(path, "There is no such file here"));
    };
    let old = Some(content.clone()).filter(|content| content.not_shown.is_none());
    let comparison = FileComparison::of(old, Some(content));
    let file = unmarkable_file(path, &comparison);
    let reason = file.not_shown.map(|reason| reason.to_string());
    Ok(ComparedFile {
        path: file.path,
        reason,
        diff: file.diff,
        preview: comparison.preview(path, true),
    })
}

/// Compares the present files of two tasks, at every path that either task has changed. The first
/// task is the old side.
pub(crate) fn compare_tasks(
    sources: [&ChangeSource; 2],
    interrupt: &AtomicBool,
) -> JobResult<Vec<ComparedFile>> {
    let contexts = [sources[0].context(1, interrupt)?, sources[1].context(1, interrupt)?];
    let mut paths = BTreeSet::new();
    for (source, context) in sources.iter().zip(&contexts) {
        paths.extend(
            source.pairs_since(&source.start.commit, context)?.into_iter().map(|it| it.path),
        );
    }
    let mut first = PresentFiles::of(sources[0], &contexts[0])?;
    let mut second = PresentFiles::of(sources[1], &contexts[1])?;
    let (mut files, mut bytes) = (Vec::new(), 0);
    for path in paths {
        contexts[0].check_interrupt()?;
        let (old, new) = (first.load(path.as_ref())?, second.load(path.as_ref())?);
        let identity =
            |side: &Option<Content>| side.as_ref().map(|it| (it.mode, it.id, it.inner_edits));
        if identity(&old) == identity(&new) {
            continue;
        }
        let path = display_path(path.as_ref());
        if bytes > MAX_COMPARED_BYTES {
            files
                .push(ComparedFile::without_lines(&path, "Too many files differ to show them all"));
            continue;
        }
        let comparison = FileComparison::of(old, new);
        bytes += comparison.old.bytes().len() + comparison.new.bytes().len();
        let file = unmarkable_file(&path, &comparison);
        let reason = match (file.change, file.mode_change()) {
            _ if file.not_shown.is_some() => file.not_shown.map(|reason| reason.to_string()),
            (FileChange::Added, _) => Some("Only this task has the file".into()),
            (FileChange::Deleted, _) => Some("Only the other task has the file".into()),
            (_, modes) => {
                modes.map(|(old, new)| format!("Its mode is {new} here, and {old} there"))
            }
        };
        let preview: Option<Arc<_>> = comparison.preview(&path, false);
        files.push(ComparedFile { path, reason, diff: file.diff, preview });
    }
    Ok(files)
}
