//! Where tracked files and submodules differ from the index.

use std::path::Path;

use gix::bstr::BStr;
use gix::index::Entry;
use gix::index::entry::Flags;
use gix::status::plumbing::index_as_worktree::traits::SubmoduleStatus;
use gix::status::plumbing::index_as_worktree::{Change, EntryStatus};
use gix::status::plumbing::index_as_worktree_with_renames as comparison;
use gix::submodule::config::Ignore;

use super::filters::{Comparison, Difference};
use super::{Options, Scan, Side, submodules};
use crate::error::{JobError, JobResult};
use crate::git::object_id;

use crate::model::{ChangeKind, Counts, Effect, FileMode};

const MODIFIED: Option<(ChangeKind, Effect)> = Some((ChangeKind::Unstaged, Effect::Modified));
const UNVERIFIED: Option<(ChangeKind, Effect)> = Some((ChangeKind::Unverified, Effect::Touched));

impl Scan<'_> {
    pub(super) fn compare_tracked_files(&mut self) -> JobResult<()> {
        let threads = if self.index.entries().len() < 5_000 { 1 } else { 2 };
        let mut recorder = comparison::Recorder { records: Vec::new() };
        self.opened.repo.index_worktree_status(
            self.index,
            None::<&BStr>,
            &mut recorder,
            Comparison::new(self.opened, self.index)?,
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
                    Effect::Deleted => Side::Absent,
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
    ) -> JobResult<Option<(ChangeKind, Effect)>> {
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

    /// Decides whether a submodule counts as changed. It has filters of its own, so it is opened
    /// and scanned like any other repository.
    fn submodule(
        &mut self,
        entry: &Entry,
        path: &BStr,
        root: &Path,
    ) -> JobResult<Option<(ChangeKind, Effect)>> {
        let ignore = submodules::ignore(&self.opened.repo, self.index, path);
        if ignore == Ignore::All
            || !root.join(".git").exists()
            || entry.flags.contains(Flags::SKIP_WORKTREE)
        {
            return Ok(None);
        }
        if self.options.depth == super::MAX_DEPTH {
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
