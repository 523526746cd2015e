//! Reads every ref, HEAD and reflog, so that no other module needs to know whether they are stored
//! as files or in reftable.

mod files;
mod reftable;
mod reftable_fixups;
mod tables;
#[cfg(test)]
mod tests;

use std::path::Path;

use gix::ObjectId;
use gix::bstr::{BStr, BString};
use gix::refs::{FullName, Target};
use jiff::Timestamp;

use super::open::format::RefFormat;
use super::ref_name;
use crate::error::{JobError, JobResult};
use crate::model::{DamagedRef, RefName, TaskRef};

pub(super) use reftable_fixups::fix_up_reftable;

/// The longest chain of symbolic refs that is followed, the same as in Git.
const SYMBOLIC_DEPTH: usize = 5;
const PER_WORKTREE: [&str; 3] = ["refs/worktree/", "refs/bisect/", "refs/rewritten/"];

/// Reads the refs of one open repository. Reuse it for many reads, since with reftable it opens the
/// shared tables once.
pub(super) struct RefStore<'repo> {
    repo: &'repo gix::Repository,
    backend: Backend<'repo>,
}

/// The reader for the format in which a repository stores its refs: files or reftable.
enum Backend<'repo> {
    Files(files::Files<'repo>),
    Tables(tables::Tables<'repo>),
}

/// What a worktree's HEAD points at.
pub(super) struct Head {
    /// The branch, or None if HEAD is detached or cannot be read.
    pub branch: Option<RefName>,
    /// The commit, or None if the branch is unborn.
    pub commit: JobResult<Option<ObjectId>>,
}

/// One reflog entry. [`LogEntry::action`] tells what its message means.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct LogEntry {
    pub old: ObjectId,
    pub new: ObjectId,
    pub at: Timestamp,
    pub message: BString,
}

type Listed = Result<(RefName, ObjectId), DamagedRef>;

/// The reads that each ref format implements. A `git_dir` argument selects that worktree's own
/// refs.
trait Storage {
    fn list(&self, prefix: &str) -> JobResult<Vec<Listed>>;
    fn find(&self, name: &FullName) -> JobResult<Option<Target>>;
    fn find_own(&self, git_dir: &Path, name: &str) -> JobResult<Option<Target>>;
    fn own_targets(&self, git_dir: &Path) -> JobResult<Vec<ObjectId>>;
    fn log(&self, name: &RefName) -> JobResult<Vec<LogEntry>>;
    fn head_log(&self, git_dir: &Path) -> JobResult<Vec<LogEntry>>;
}

impl<'repo> RefStore<'repo> {
    pub fn of(repo: &'repo gix::Repository) -> Self {
        let backend = match RefFormat::of(repo) {
            RefFormat::Files => Backend::Files(files::Files(repo)),
            RefFormat::Reftable => Backend::Tables(tables::Tables::new(repo)),
        };
        Self { repo, backend }
    }

    fn storage(&self) -> &dyn Storage {
        match &self.backend {
            Backend::Files(files) => files,
            Backend::Tables(tables) => tables,
        }
    }

    /// The refs under `prefix` that all worktrees share, without the symbolic ones.
    pub fn list(&self, prefix: &str) -> JobResult<Vec<Listed>> {
        let mut listed = self.storage().list(prefix)?;
        listed.retain(|found| !found.as_ref().is_ok_and(|(name, _)| is_own(name.full().into())));
        Ok(listed)
    }

    /// The object that a full ref name leads to, following symbolic refs and tags.
    pub fn resolve(&self, name: &str) -> Option<ObjectId> {
        let id = self.follow(Target::Symbolic(name.try_into().ok()?), &mut None).ok()??;
        Some(self.repo.find_object(id).ok()?.peel_tags_to_end().ok()?.id)
    }

    /// The commit that `target` is, or that it points at if it is a tag.
    pub fn commit_of(&self, target: ObjectId) -> Option<ObjectId> {
        Some(self.repo.find_object(target).ok()?.peel_to_commit().ok()?.id)
    }

    pub fn symbolic_target(&self, name: &str) -> Option<RefName> {
        let target = self.storage().find(&name.try_into().ok()?).ok()??;
        Some(ref_name(target.try_name()?.as_bstr()))
    }

    /// The HEAD of the worktree that has this Git directory.
    pub fn head(&self, git_dir: &Path) -> Head {
        let mut branch = None;
        let commit = self.storage().find_own(git_dir, "HEAD").and_then(|target| {
            self.follow(target.ok_or(JobError::new("HEAD is missing."))?, &mut branch)
        });
        Head { branch, commit }
    }

    /// Follows symbolic refs to an object, and stores the last ref name on the way in `last`.
    fn follow(
        &self,
        mut target: Target,
        last: &mut Option<RefName>,
    ) -> JobResult<Option<ObjectId>> {
        for _ in 0..=SYMBOLIC_DEPTH {
            let name = match target {
                Target::Object(id) => return Ok(Some(id)),
                Target::Symbolic(name) => name,
            };
            *last = Some(ref_name(name.as_bstr()));
            let Some(next) = self.storage().find(&name)? else { return Ok(None) };
            target = next;
        }
        Err(JobError::new("HEAD is damaged."))
    }

    /// Whether a worktree has a private ref such as `REVERT_HEAD`. A ref that cannot be read counts
    /// as absent.
    pub fn has_own(&self, git_dir: &Path, name: &str) -> bool {
        self.storage().find_own(git_dir, name).is_ok_and(|target| target.is_some())
    }

    /// The objects that a worktree's private refs, such as `refs/bisect/*`, point at.
    pub fn own_targets(&self, git_dir: &Path) -> JobResult<Vec<ObjectId>> {
        self.storage().own_targets(git_dir)
    }

    /// A shared ref's log, oldest first. Empty if it has none.
    pub fn log(&self, name: &RefName) -> JobResult<Vec<LogEntry>> {
        self.storage().log(name)
    }

    /// The log of a worktree's HEAD, oldest first.
    pub fn head_log(&self, git_dir: &Path) -> JobResult<Vec<LogEntry>> {
        self.storage().head_log(git_dir)
    }

    /// The log of a branch, or that of a detached worktree's HEAD.
    pub fn log_of(&self, task_ref: &TaskRef) -> JobResult<Vec<LogEntry>> {
        let common_dir = self.repo.common_dir();
        match task_ref {
            TaskRef::Branch(name) => self.log(name),
            TaskRef::Detached(Some(name)) => {
                self.head_log(&common_dir.join("worktrees").join(&**name))
            }
            TaskRef::Detached(None) | TaskRef::Repository => self.head_log(common_dir),
        }
    }
}

/// Whether a ref of this name is private to each worktree.
fn is_own(name: &BStr) -> bool {
    !name.starts_with(b"refs/") || PER_WORKTREE.iter().any(|own| name.starts_with(own.as_bytes()))
}
