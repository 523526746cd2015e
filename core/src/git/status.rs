//! What `git status --untracked-files=normal` would list for one worktree.

use std::collections::BTreeSet;
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};

use gix::bstr::{BStr, ByteSlice};
use gix::diff::index::ChangeRef;
use gix::dir::entry::{Kind, Status as DiskStatus};
use gix::dir::walk::EmissionMode;
use gix::index::entry::Flags;
use gix::index::{Entry, State};
use gix::status::plumbing::index_as_worktree::traits::SubmoduleStatus;
use gix::status::plumbing::index_as_worktree::{Change, EntryStatus};
use gix::status::plumbing::index_as_worktree_with_renames as walk;
use gix::status::tree_index::TrackRenames;
use gix::submodule::config::Ignore;

use super::filters::{Comparison, Difference, LfsMemo};
use super::open::{Opened, open};
use super::{commit_id, display_path, index};
use crate::error::{Failure, Outcome};
use crate::model::{ChangeKind, Counts, Effect, PathChange, Status};

/// Stops a submodule that is a link back to its parent.
const SUBMODULE_DEPTH: usize = 16;

/// `nested` are the repository's other worktrees, which are not untracked files.
pub(crate) fn read_status(
    root: &Path,
    nested: &[PathBuf],
    lfs: &LfsMemo,
    interrupt: &AtomicBool,
) -> Outcome<Status> {
    Scan::run(root, &Options { nested, lfs, interrupt, depth: 0 })
}

#[derive(Clone, Copy)]
struct Options<'a> {
    nested: &'a [PathBuf],
    lfs: &'a LfsMemo,
    interrupt: &'a AtomicBool,
    depth: usize,
}

struct Scan<'a> {
    root: &'a Path,
    opened: &'a Opened,
    index: &'a State,
    options: &'a Options<'a>,
    changes: BTreeSet<PathChange>,
    touched: BTreeSet<String>,
    ignored: BTreeSet<String>,
}

impl Scan<'_> {
    fn run(root: &Path, options: &Options) -> Outcome<Status> {
        let opened = open(root)?;
        let index = index::load(&opened.repo, root)?;
        let head = opened.repo.head()?.try_peel_to_id()?.map(|id| id.detach());
        let (changes, touched, ignored) = Default::default();
        let mut scan =
            Scan { root, opened: &opened, index: &index, options, changes, touched, ignored };
        scan.staged(head)?;
        scan.on_disk()?;
        if options.interrupt.load(Ordering::Relaxed) {
            return Err(Failure::new("Reading the worktree took too long."));
        }
        let of_kind = |kind| scan.changes.iter().filter(move |change| change.kind == kind);
        let kinds = <ChangeKind as strum::VariantArray>::VARIANTS.iter();
        Ok(Status {
            counts: Counts {
                staged: of_kind(ChangeKind::Staged).count(),
                unstaged: of_kind(ChangeKind::Unstaged).count(),
                untracked: of_kind(ChangeKind::Untracked).count(),
                conflicted: of_kind(ChangeKind::Conflicted).count(),
                unverified: of_kind(ChangeKind::Unverified).count(),
            },
            changes: kinds.flat_map(|kind| of_kind(*kind).take(Status::LISTED)).cloned().collect(),
            ignored: scan.ignored.into_iter().take(Status::LISTED).collect(),
            touched: scan.touched.into_iter().take(Status::LISTED).collect(),
            has_hidden_files: index::hides_files(&opened.repo, &index),
            has_submodule_files: index::has_submodule_files(&index, root),
            head: head.map(commit_id),
        })
    }

    fn add(&mut self, kind: ChangeKind, path: &BStr, effect: Effect) {
        let path = display_path(path);
        if kind != ChangeKind::Unverified {
            self.touched.insert(path.clone());
        }
        self.changes.insert(PathChange { kind, path, effect });
    }

    fn staged(&mut self, head: Option<gix::ObjectId>) -> Outcome<()> {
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
        // A partial clone may lack the blobs to compare, which leaves exact renames.
        for change in list(Some(0.5)).or_else(|_| list(None))? {
            let effect = match &change {
                ChangeRef::Addition { .. } => Effect::Added,
                ChangeRef::Deletion { .. } => Effect::Deleted,
                ChangeRef::Modification { .. } => Effect::Modified,
                ChangeRef::Rewrite { source_location, .. } => {
                    self.touched.insert(display_path(source_location));
                    Effect::Renamed
                }
            };
            self.add(ChangeKind::Staged, change.location(), effect);
        }
        Ok(())
    }

    fn on_disk(&mut self) -> Outcome<()> {
        let repo = &self.opened.repo;
        let dirwalk = repo
            .dirwalk_options()?
            .emit_untracked(EmissionMode::Matching)
            .emit_ignored(Some(EmissionMode::CollapseDirectory));
        let threads = if self.index.entries().len() < 5_000 { 1 } else { 2 };
        let mut recorder = walk::Recorder { records: Vec::new() };
        repo.index_worktree_status(
            self.index,
            None::<&BStr>,
            &mut recorder,
            Comparison::new(self.opened, self.index)?,
            EverySubmodule,
            &mut gix::progress::Discard,
            self.options.interrupt,
            gix::status::index_worktree::Options {
                dirwalk_options: Some(dirwalk),
                thread_limit: Some(threads),
                ..Default::default()
            },
        )?;
        for record in recorder.records {
            match record {
                walk::Entry::Modification { entry, rela_path, status, .. } => {
                    if let Some((kind, effect)) = self.tracked(entry, rela_path, status)? {
                        self.add(kind, rela_path, effect);
                    }
                }
                walk::Entry::DirectoryContents { entry, .. } => self.not_tracked(&entry)?,
                walk::Entry::Rewrite { .. } => {}
            }
        }
        Ok(())
    }

    fn tracked(
        &self,
        entry: &Entry,
        path: &BStr,
        status: EntryStatus<Difference, ()>,
    ) -> Outcome<Option<(ChangeKind, Effect)>> {
        let change = match status {
            EntryStatus::Conflict { .. } => {
                return Ok(Some((ChangeKind::Conflicted, Effect::Modified)));
            }
            EntryStatus::IntentToAdd => return Ok(Some((ChangeKind::Unstaged, Effect::Added))),
            EntryStatus::NeedsUpdate(_) => return Ok(None),
            EntryStatus::Change(change) => change,
        };
        let file = self.root.join(gix::path::from_bstr(path)?);
        Ok(match change {
            Change::Removed => Some((ChangeKind::Unstaged, Effect::Deleted)),
            Change::SubmoduleModification(()) => self.submodule(entry, path, &file)?,
            Change::Modification {
                executable_bit_changed: false,
                content_change: Some(difference),
                ..
            } => {
                let Options { lfs, interrupt, .. } = self.options;
                match difference {
                    Difference::BehindProgram => UNVERIFIED,
                    Difference::BehindLfs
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

    /// Submodules have filters of their own, so each is opened like any other repository.
    fn submodule(
        &self,
        entry: &Entry,
        path: &BStr,
        root: &Path,
    ) -> Outcome<Option<(ChangeKind, Effect)>> {
        let ignore = submodule_ignore(&self.opened.repo, path);
        if ignore == Ignore::All
            || !root.join(".git").exists()
            || entry.flags.contains(Flags::SKIP_WORKTREE)
        {
            return Ok(None);
        }
        if self.options.depth == SUBMODULE_DEPTH {
            return Ok(UNVERIFIED);
        }
        let inner = Scan::run(root, &Options { depth: self.options.depth + 1, ..*self.options })
            .map_err(|Failure(cause)| Failure(format!("Submodule {path}: {cause}")))?;
        let counts = match ignore {
            Ignore::Dirty => Counts::default(),
            Ignore::Untracked => Counts { untracked: 0, ..inner.counts },
            _ => inner.counts,
        };
        let has_moved = inner.head.is_some_and(|head| head != commit_id(entry.id));
        Ok(match has_moved || !(Counts { unverified: 0, ..counts }).is_clean() {
            true => MODIFIED,
            false => UNVERIFIED.filter(|_| counts.unverified > 0),
        })
    }

    fn not_tracked(&mut self, entry: &gix::dir::Entry) -> Outcome<()> {
        let path = entry.rela_path.as_bstr();
        let is_folder = matches!(entry.disk_kind, Some(Kind::Directory | Kind::Repository));
        let shown = |path, is_folder| display_path(path) + if is_folder { "/" } else { "" };
        match entry.status {
            DiskStatus::Ignored(_) => drop(self.ignored.insert(shown(path, is_folder))),
            DiskStatus::Untracked if entry.disk_kind != Some(Kind::Untrackable) => {
                if is_folder
                    && self.options.nested.contains(&self.root.join(gix::path::from_bstr(path)?))
                {
                    return Ok(());
                }
                self.touched.insert(shown(path, is_folder));
                let mut parents = path.find_iter("/").map(|slash| path[..slash].as_bstr());
                let folded = parents.find(|parent| !self.index.path_is_directory(parent));
                // A folder that replaced a tracked file shows only as that file's deletion.
                if self.index.entry_range(folded.unwrap_or(path)).is_none() {
                    let path = shown(folded.unwrap_or(path), folded.is_some() || is_folder);
                    self.changes.insert(PathChange {
                        kind: ChangeKind::Untracked,
                        path,
                        effect: Effect::Added,
                    });
                }
            }
            _ => {}
        }
        Ok(())
    }
}

const MODIFIED: Option<(ChangeKind, Effect)> = Some((ChangeKind::Unstaged, Effect::Modified));
const UNVERIFIED: Option<(ChangeKind, Effect)> = Some((ChangeKind::Unverified, Effect::Touched));

fn detects_renames(repo: &gix::Repository) -> bool {
    let config = repo.config_snapshot();
    config.boolean("status.renames").or(config.boolean("diff.renames")).unwrap_or(true)
}

fn submodule_ignore(repo: &gix::Repository, path: &BStr) -> Ignore {
    let mut submodules = repo.submodules().ok().flatten().into_iter().flatten();
    let own = submodules.find(|submodule| submodule.path().is_ok_and(|own| own == path));
    let general =
        || Ignore::try_from(repo.config_snapshot().string("diff.ignoreSubmodules")?.as_bstr()).ok();
    own.and_then(|submodule| submodule.ignore().ok()?).or_else(general).unwrap_or_default()
}

/// Reports every submodule, for [`Scan::submodule`] to judge.
#[derive(Clone)]
struct EverySubmodule;

impl SubmoduleStatus for EverySubmodule {
    type Output = ();

    fn status(&mut self, _: &Entry, _: &BStr) -> gix::Result<Option<()>> {
        Ok(Some(()))
    }
}
