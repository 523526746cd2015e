//! What lies on disk that the index does not list: untracked and ignored files, and repositories.

use std::ops::ControlFlow;
use std::path::PathBuf;

use gix::bstr::{BStr, ByteSlice};
use gix::dir::EntryRef;
use gix::dir::entry::{Kind, Property, Status};
use gix::dir::walk::{Action, Delegate, EmissionMode, ForDeletionMode};

use super::{Scan, Side};
use crate::error::JobResult;
use crate::git::display_path;
use crate::model::{ChangeKind, Effect, Overlooked, PathChange};

impl Scan<'_> {
    pub(super) fn walk(&mut self) -> JobResult<()> {
        let (repo, index, interrupt) = (&self.opened.repo, self.index, self.options.interrupt);
        let options = repo
            .dirwalk_options()?
            // Git for Windows treats a junction as a folder, while Rust reports it as a link.
            .symlinks_to_directories_are_ignored_like_directories(cfg!(windows))
            .emit_pruned(true)
            .emit_untracked(EmissionMode::Matching)
            .emit_ignored(Some(EmissionMode::CollapseDirectory));
        self.found.folders.insert(self.root.to_owned());
        let outcome = repo.dirwalk(index, None::<&BStr>, interrupt, options, self)?;
        if outcome.dirwalk.read_dir_errors > 0 {
            self.found.overlooked.insert(Overlooked::UnreadableFolder);
        }
        Ok(())
    }

    fn on_disk(&self, path: &BStr) -> Option<PathBuf> {
        let relative = gix::path::from_bstr(path).ok()?;
        Some(self.root.components().chain(relative.components()).collect())
    }

    fn add_untracked(&mut self, path: &BStr, is_folder: bool) {
        if is_folder && self.on_disk(path).is_some_and(|path| self.options.nested.contains(&path)) {
            return;
        }
        let side = if is_folder { self.nested_repository(path) } else { Side::UNSTAMPED };
        self.found.sides.insert(path.into(), side);
        let mut parents = path.find_iter("/").map(|slash| path[..slash].as_bstr());
        let folder = parents.find(|parent| !self.index.path_is_directory(parent));
        let own = shown(path, is_folder);
        let listed = folder.map_or_else(|| own.clone(), |folder| shown(folder, true));
        match folder {
            Some(_) => self.found.untracked_folders.entry(listed.clone()).or_default().push(own),
            None => _ = self.found.touched.insert(own),
        }
        // A folder that replaced a tracked file shows only as that file's deletion.
        if self.index.entry_range(folder.unwrap_or(path)).is_none() {
            let (kind, effect) = (ChangeKind::Untracked, Effect::Added);
            self.found.changes.insert(PathChange { kind, path: listed, effect });
        }
    }

    /// Scans an untracked repository. If that fails, the error is shown later, when its changes are
    /// listed.
    fn nested_repository(&mut self, path: &BStr) -> Side {
        let inner = self.on_disk(path).and_then(|root| self.scan_inner(&root).ok());
        inner.map_or(Side::UNSTAMPED, |inner| inner.uncommitted.as_side())
    }

    /// Records a `.git` inside a tracked folder, which `git status` does not report. An empty one
    /// is ignored.
    fn note_inner_repository(&mut self, dot_git: &BStr) {
        let is_empty =
            |path: PathBuf| path.read_dir().is_ok_and(|mut files| files.next().is_none());
        if dot_git.contains(&b'/') && !self.on_disk(dot_git).is_some_and(is_empty) {
            self.found.overlooked.insert(Overlooked::InnerRepository);
        }
    }
}

impl Delegate for Scan<'_> {
    fn emit(&mut self, entry: EntryRef<'_>, _: Option<Status>) -> Action {
        let is_folder = matches!(entry.disk_kind, Some(Kind::Directory | Kind::Repository));
        match entry.status {
            _ if entry.property == Some(Property::DotGit) => {
                self.note_inner_repository(&entry.rela_path)
            }
            Status::Ignored(_) => _ = self.found.ignored.insert(shown(&entry.rela_path, is_folder)),
            Status::Untracked if entry.disk_kind != Some(Kind::Untrackable) => {
                self.add_untracked(&entry.rela_path, is_folder);
            }
            Status::Untracked | Status::Tracked | Status::Pruned => {}
        }
        ControlFlow::Continue(())
    }

    fn can_recurse(
        &mut self,
        entry: EntryRef<'_>,
        for_deletion: Option<ForDeletionMode>,
        is_root: bool,
    ) -> bool {
        // gix passes over what a sparse checkout leaves out, though files may lie there.
        let is_left_out = entry.property == Some(Property::TrackedExcluded)
            && entry.disk_kind == Some(Kind::Directory);
        let enters = is_left_out
            || entry.status.can_recurse(
                entry.disk_kind,
                entry.pathspec_match,
                for_deletion,
                is_root,
            );
        if enters {
            self.found.folders.extend(self.on_disk(&entry.rela_path));
        }
        enters
    }
}

fn shown(path: &BStr, is_folder: bool) -> String {
    display_path(path) + if is_folder { "/" } else { "" }
}
