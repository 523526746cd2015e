//! Reads what `git status --untracked-files=normal` would list for one worktree.

pub(super) mod filters;
mod staged;
mod submodules;
mod tracked;
mod uncommitted;
mod walk;

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};

use gix::bstr::{BStr, BString};
use gix::index::State;
use strum::VariantArray;

use super::open::{Opened, open, open_checkout};
use super::ref_store::RefStore;
use super::{commit_id, display_path, index};
use crate::error::{JobError, JobResult};
use crate::model::{
    ChangeKind, Checkout, Counts, Effect, Location, Overlooked, PathChange, Status,
};
use filters::LfsMemo;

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
    /// The present side of each changed path. The index is compared first, so a working file
    /// overrides it.
    sides: BTreeMap<BString, Side>,
    untracked_folders: BTreeMap<String, Vec<String>>,
    ignored: BTreeSet<String>,
    folders: BTreeSet<PathBuf>,
    overlooked: BTreeSet<Overlooked>,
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
            found.overlooked.insert(Overlooked::HiddenFiles);
        }
        if index::has_submodule_files(&index, root) {
            found.overlooked.insert(Overlooked::Submodule);
        }
        for files in found.untracked_folders.values_mut() {
            files.sort_unstable();

            files.shrink_to_fit();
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
            untracked_folders: found.untracked_folders,
            overlooked: found.overlooked.first().copied(),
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
    fn add(&mut self, kind: ChangeKind, path: &BStr, effect: Effect) {
        let path = display_path(path);
        if kind != ChangeKind::Unverified {
            self.touched.insert(path.clone());
        }
        self.changes.insert(PathChange { kind, path, effect });
    }
}
