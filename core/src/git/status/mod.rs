//! Reads what `git status --untracked-files=normal` would list for one worktree.

pub(super) mod filters;
mod uncommitted;

use std::collections::{BTreeMap, BTreeSet};
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};

use gix::bstr::{BStr, BString, ByteSlice};
use gix::diff::index::ChangeRef;
use gix::dir::EntryRef;
use gix::dir::entry::{Kind, Property, Status as DirStatus};
use gix::dir::walk::{Action, Delegate, EmissionMode, ForDeletionMode};
use gix::index::entry::Flags;
use gix::index::{Entry, State};
use gix::status::plumbing::index_as_worktree::traits::SubmoduleStatus;
use gix::status::plumbing::index_as_worktree::{Change, EntryStatus};
use gix::status::plumbing::index_as_worktree_with_renames as comparison;
use gix::status::tree_index::TrackRenames;
use gix::submodule::File;
use gix::submodule::config::Ignore;
use strum::VariantArray;

use super::open::{Opened, open, open_checkout};
use super::ref_store::RefStore;
use super::{commit_id, display_path, index, object_id};
use crate::error::{JobError, JobResult};
use crate::model::{
    ChangeKind, Checkout, Counts, FileMode, Location, PathChange, PathEffect, PathList, Status,
    UnlistedRisk,
};
use filters::{Difference, FilterAwareComparison, LfsMemo};

pub(super) use uncommitted::Side;
pub(crate) use uncommitted::Uncommitted;

/// How deeply repositories may be nested. The limit stops a submodule that links back to its
/// parent.
const MAX_DEPTH: usize = 16;

/// The result of scanning a worktree.
pub(crate) struct WorkingTree {
    pub status: Status,
    pub uncommitted: Uncommitted,
    /// Every folder that Git would enter. These are the folders worth watching.
    pub folders: BTreeSet<PathBuf>,
}

/// Scans a worktree. `nested` are the paths of the repository's other worktrees, which are not
/// reported as untracked.
pub(crate) fn read_status(
    location: &Location,
    checkout: &Checkout,
    nested: &[PathBuf],
    lfs: &LfsMemo,
    interrupt: &AtomicBool,
) -> JobResult<WorkingTree> {
    let opened = open_checkout(location, checkout)?;
    let tree =
        Scan::run(opened, &checkout.real_path, &Options { nested, lfs, interrupt, depth: 0 })?;
    lfs.evict_unused();
    Ok(tree)
}

/// What is uncommitted in a submodule or a nested repository.
pub(super) fn read_inner(opened: Opened, root: &Path) -> JobResult<Uncommitted> {
    let (lfs, interrupt) = (&LfsMemo::default(), &AtomicBool::new(false));
    Ok(Scan::run(opened, root, &Options { nested: &[], lfs, interrupt, depth: 1 })?.uncommitted)
}

/// The inputs that a scan of a worktree passes on to the scans of the repositories inside it, and
/// how deeply the scan is nested.
#[derive(Clone, Copy)]
struct Options<'a> {
    nested: &'a [PathBuf],
    lfs: &'a LfsMemo,
    interrupt: &'a AtomicBool,
    depth: usize,
}

/// One scan in progress. It compares the index with `HEAD`, then tracked files with the index, and
/// then looks for untracked files.
struct Scan<'a> {
    root: &'a Path,
    opened: &'a Opened,
    index: &'a State,
    options: &'a Options<'a>,
    found: Findings,
}

/// What a scan has found so far.
#[derive(Default)]
struct Findings {
    changes: BTreeSet<PathChange>,
    touched: BTreeSet<String>,
    /// What is now at each changed path. The index is compared first, so an entry for a working
    /// file replaces the entry from the index.
    sides: BTreeMap<BString, Side>,
    untracked_folders: BTreeMap<String, Vec<String>>,
    ignored: BTreeSet<String>,
    folders: BTreeSet<PathBuf>,
    unlisted_risk: BTreeSet<UnlistedRisk>,
}

impl Scan<'_> {
    fn run(opened: Opened, root: &Path, options: &Options) -> JobResult<WorkingTree> {
        let index = index::load(&opened.repo, root)?;
        let head = RefStore::of(&opened.repo).head(opened.repo.git_dir()).commit?;
        let mut scan =
            Scan { root, opened: &opened, index: &index, options, found: Findings::default() };
        scan.compare_head(head)?;
        scan.compare_tracked_files()?;
        scan.walk()?;
        if options.interrupt.load(Ordering::Relaxed) {
            return Err(JobError::new("Reading the worktree took too long."));
        }
        let mut found = scan.found;
        if index::hides_files(&opened.repo, &index) {
            found.unlisted_risk.insert(UnlistedRisk::HiddenFiles);
        }
        if index::has_submodule_files(&index, root) {
            found.unlisted_risk.insert(UnlistedRisk::Submodule);
        }
        let of_kind = |kind| found.changes.iter().filter(move |change| change.kind == kind);
        let listed =
            ChangeKind::VARIANTS.iter().flat_map(|kind| of_kind(*kind).take(Status::LISTED));
        let status = Status {
            counts: Counts {
                staged: of_kind(ChangeKind::Staged).count(),
                unstaged: of_kind(ChangeKind::Unstaged).count(),
                untracked: of_kind(ChangeKind::Untracked).count(),
                conflicted: of_kind(ChangeKind::Conflicted).count(),
                unverified: of_kind(ChangeKind::Unverified).count(),
            },
            changes: listed.cloned().collect(),
            ignored: found.ignored.into_iter().collect(),
            touched: found.touched.into_iter().collect(),
            untracked_folders: (found.untracked_folders.into_iter())
                .map(|(folder, files)| (folder, PathList::new(files)))
                .collect(),
            unlisted_risk: found.unlisted_risk.first().copied(),
            head: head.map(commit_id),
        };
        let uncommitted = Uncommitted::new(root, status.head.clone(), found.sides);
        Ok(WorkingTree { status, uncommitted, folders: found.folders })
    }

    /// Scans a submodule or a nested repository, whose folders are then watched too.
    fn scan_inner(&mut self, root: &Path) -> JobResult<WorkingTree> {
        if self.options.depth == MAX_DEPTH {
            return Err(JobError::new("Too many repositories lie inside each other."));
        }
        let options = Options { depth: self.options.depth + 1, ..*self.options };
        let mut tree = Scan::run(open(root)?, root, &options)?;
        self.found.folders.append(&mut tree.folders);
        Ok(tree)
    }
}

impl Findings {
    fn add(&mut self, kind: ChangeKind, path: &BStr, effect: PathEffect) {
        let path = display_path(path);
        if kind != ChangeKind::Unverified {
            self.touched.insert(path.clone());
        }
        self.changes.insert(PathChange { kind, path, effect });
    }
}

impl Scan<'_> {
    /// Finds where the index differs from `HEAD`.
    fn compare_head(&mut self, head: Option<gix::ObjectId>) -> JobResult<()> {
        let repo = &self.opened.repo;
        let tree = match head {
            Some(head) => repo.find_commit(head)?.tree_id()?.detach(),
            None => gix::ObjectId::empty_tree(repo.object_hash()),
        };
        if self.index.tree().is_some_and(|cached| cached.num_entries.is_some() && cached.id == tree)
        {
            return Ok(());
        }
        let list = |percentage| {
            let rewrites =
                gix::diff::Rewrites { percentage, track_empty: true, ..Default::default() };
            let renames = if detects_renames(repo) {
                TrackRenames::Given(rewrites)
            } else {
                TrackRenames::Disabled
            };
            let mut changes = Vec::new();
            repo.tree_index_status(&tree, self.index, None, renames, |change, _, _| {
                changes.push(change.into_owned());
                Ok(ControlFlow::Continue(()))
            })
            .map(|_| changes)
        };
        // A partial clone may lack the blobs that similarity needs, and then only exact renames are
        // found.
        for change in list(Some(0.5)).or_else(|_| list(None))? {
            let effect = match &change {
                ChangeRef::Addition { .. } => PathEffect::Added,
                ChangeRef::Deletion { .. } => PathEffect::Deleted,
                ChangeRef::Modification { .. } => PathEffect::Modified,
                ChangeRef::Rewrite { source_location, .. } => {
                    self.found.touched.insert(display_path(source_location));
                    self.found.sides.entry(source_location.as_ref().into()).or_insert(Side::Absent);
                    PathEffect::Renamed
                }
            };
            let side = match effect {
                PathEffect::Deleted => Side::Absent,
                _ => Side::in_index(change.entry_mode(), change.id().to_owned()),
            };
            self.found.sides.insert(change.location().into(), side);
            self.found.add(ChangeKind::Staged, change.location(), effect);
        }
        Ok(())
    }
}

fn detects_renames(repo: &gix::Repository) -> bool {
    let config = repo.config_snapshot();
    config.boolean("status.renames").or(config.boolean("diff.renames")).unwrap_or(true)
}

const MODIFIED: Option<(ChangeKind, PathEffect)> =
    Some((ChangeKind::Unstaged, PathEffect::Modified));
const UNVERIFIED: Option<(ChangeKind, PathEffect)> =
    Some((ChangeKind::Unverified, PathEffect::Touched));

impl Scan<'_> {
    /// Finds where tracked files and submodules differ from the index.
    fn compare_tracked_files(&mut self) -> JobResult<()> {
        let threads = if self.index.entries().len() < 5_000 { 1 } else { 2 };
        let mut recorder = comparison::Recorder { records: Vec::new() };
        self.opened.repo.index_worktree_status(
            self.index,
            None::<&BStr>,
            &mut recorder,
            FilterAwareComparison::new(self.opened, self.index)?,
            EverySubmodule,
            &mut gix::progress::Discard,
            self.options.interrupt,
            gix::status::index_worktree::Options {
                dirwalk_options: None,
                thread_limit: Some(threads),
                ..Default::default()
            },
        )?;
        for record in recorder.records {
            let comparison::Entry::Modification { entry, rela_path, status, .. } = record else {
                continue;
            };
            let is_submodule =
                matches!(status, EntryStatus::Change(Change::SubmoduleModification(())));
            if let Some((kind, effect)) = self.judge(entry, rela_path, status)? {
                self.found.add(kind, rela_path, effect);
                let is_conflicted = kind == ChangeKind::Conflicted;
                let side = match effect {
                    PathEffect::Deleted => Side::Absent,
                    _ if is_submodule => continue,
                    _ => Side::OnDisk { stamp: 0, is_conflicted },
                };
                self.found.sides.insert(rela_path.into(), side);
            }
        }
        Ok(())
    }

    fn judge(
        &mut self,
        entry: &Entry,
        path: &BStr,
        status: EntryStatus<Difference, ()>,
    ) -> JobResult<Option<(ChangeKind, PathEffect)>> {
        let change = match status {
            EntryStatus::Conflict { .. } => {
                return Ok(Some((ChangeKind::Conflicted, PathEffect::Modified)));
            }
            EntryStatus::IntentToAdd => return Ok(Some((ChangeKind::Unstaged, PathEffect::Added))),
            EntryStatus::NeedsUpdate(_) => return Ok(None),
            EntryStatus::Change(change) => change,
        };
        let file = self.root.join(gix::path::from_bstr(path)?);
        Ok(match change {
            Change::Removed => Some((ChangeKind::Unstaged, PathEffect::Deleted)),
            Change::SubmoduleModification(()) => self.submodule(entry, path, &file)?,
            Change::Modification {
                executable_bit_changed: false,
                content_change: Some(difference),
                ..
            } => {
                let Options { lfs, interrupt, .. } = self.options;
                match difference {
                    Difference::OtherFilter => UNVERIFIED,
                    Difference::LfsFiltered
                        if lfs.is_unchanged(&self.opened.repo, entry, &file, interrupt)? =>
                    {
                        None
                    }
                    _ => MODIFIED,
                }
            }
            Change::Modification { .. } | Change::Type { .. } => MODIFIED,
        })
    }

    /// Decides whether a submodule counts as changed. It has filters of its own, so it is opened
    /// and scanned like any other repository.
    fn submodule(
        &mut self,
        entry: &Entry,
        path: &BStr,
        root: &Path,
    ) -> JobResult<Option<(ChangeKind, PathEffect)>> {
        let ignore = submodule_ignore(&self.opened.repo, self.index, path);
        if ignore == Ignore::All
            || !root.join(".git").exists()
            || entry.flags.contains(Flags::SKIP_WORKTREE)
        {
            return Ok(None);
        }
        if self.options.depth == MAX_DEPTH {
            return Ok(UNVERIFIED);
        }
        let tree = self
            .scan_inner(root)
            .map_err(|JobError(cause)| JobError(format!("Submodule {path}: {cause}")))?;
        let inner = tree.status;
        let counts = match ignore {
            Ignore::Dirty => Counts::default(),
            Ignore::Untracked => Counts { untracked: 0, ..inner.counts },
            _ => inner.counts,
        };
        let moved_to = inner.head.as_ref().map(object_id).transpose()?.filter(|id| *id != entry.id);
        if !counts.is_clean() {
            self.found.sides.insert(path.into(), tree.uncommitted.as_side());
        } else if let Some(head) = moved_to {
            self.found.sides.insert(path.into(), Side::Stored(FileMode::Submodule, head));
        }
        let has_moved = moved_to.is_some();
        let verified = Counts { unverified: 0, ..counts };
        if has_moved || !verified.is_clean() {
            return Ok(MODIFIED);
        }
        Ok(UNVERIFIED.filter(|_| counts.unverified > 0))
    }
}

/// Makes gix report every submodule as changed, so that [`Scan::submodule`] can decide.
#[derive(Clone)]
struct EverySubmodule;

impl SubmoduleStatus for EverySubmodule {
    type Output = ();

    fn status(&mut self, _: &Entry, _: &BStr) -> gix::Result<Option<()>> {
        Ok(Some(()))
    }
}

const MODULES_FILE: &str = ".gitmodules";

/// How much of a submodule's state Git is configured to ignore.
fn submodule_ignore(repo: &gix::Repository, index: &State, path: &BStr) -> Ignore {
    let own = || {
        let modules = gitmodules(repo, index)?;
        modules.ignore(modules.name_by_path(path).ok()??).ok()?
    };
    let general =
        || Ignore::try_from(repo.config_snapshot().string("diff.ignoreSubmodules")?.as_bstr()).ok();
    own().or_else(general).unwrap_or_default()
}

/// Reads `.gitmodules` from the worktree, or else the index, or else HEAD.
fn gitmodules(repo: &gix::Repository, index: &State) -> Option<File> {
    if let Some(file) = repo.open_modules_file().ok()? {
        return Some(file);
    }
    let committed = || {
        let head = RefStore::of(repo).head(repo.git_dir()).commit.ok()??;
        Some(repo.find_commit(head).ok()?.tree().ok()?.find_entry(MODULES_FILE)?.object_id())
    };
    let id = index.entry_by_path(MODULES_FILE.into()).map(|entry| entry.id).or_else(committed)?;
    File::from_bytes(&repo.find_blob(id).ok()?.data, None, &repo.config_snapshot()).ok()
}

impl Scan<'_> {
    /// Finds what the index does not list: untracked and ignored files, and nested repositories.
    fn walk(&mut self) -> JobResult<()> {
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
            self.found.unlisted_risk.insert(UnlistedRisk::UnreadableFolder);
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
            let (kind, effect) = (ChangeKind::Untracked, PathEffect::Added);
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
            self.found.unlisted_risk.insert(UnlistedRisk::InnerRepository);
        }
    }
}

impl Delegate for Scan<'_> {
    fn emit(&mut self, entry: EntryRef<'_>, _: Option<DirStatus>) -> Action {
        let is_folder = matches!(entry.disk_kind, Some(Kind::Directory | Kind::Repository));
        match entry.status {
            _ if entry.property == Some(Property::DotGit) => {
                self.note_inner_repository(&entry.rela_path)
            }
            DirStatus::Ignored(_) => {
                _ = self.found.ignored.insert(shown(&entry.rela_path, is_folder))
            }
            DirStatus::Untracked if entry.disk_kind != Some(Kind::Untrackable) => {
                self.add_untracked(&entry.rela_path, is_folder);
            }
            DirStatus::Untracked | DirStatus::Tracked | DirStatus::Pruned => {}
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
