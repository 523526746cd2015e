//! Reads refs that are stored in reftable: one stack that all worktrees share, and one for each
//! linked worktree's private refs.

use std::cell::{Cell, OnceCell};
use std::path::Path;

use gix::ObjectId;
use gix::bstr::{BString, ByteSlice, ByteVec};
use gix::refs::{FullName, Target};
use jiff::Timestamp;

use super::reftable::{LogValue, Logs, RefValue, Stack};
use super::{Listed, LogEntry, PER_WORKTREE, Storage, is_own};
use crate::error::{JobError, JobResult};
use crate::git::ref_name;
use crate::git::reflog::Action;
use crate::model::{DamagedRef, RefName};

const BRANCHES: &str = "refs/heads/";
/// How many reflogs are looked up one by one before all branches' reflogs are read in one pass.
/// Each lookup has to decompress a few blocks.
const SEARCHED_LOGS: usize = 16;

/// The reader of refs and reflogs for a repository that stores them in reftable.
pub(super) struct Tables<'repo> {
    repo: &'repo gix::Repository,
    shared: OnceCell<JobResult<Stack>>,
    searched_logs: Cell<usize>,
    /// All branches' reflogs, read in one pass. The cell holds None if that pass failed, and each
    /// reflog is then looked up separately.
    branch_logs: OnceCell<Option<Logs>>,
}

impl<'repo> Tables<'repo> {
    pub fn new(repo: &'repo gix::Repository) -> Self {
        Self {
            repo,
            shared: OnceCell::new(),
            searched_logs: Cell::new(0),
            branch_logs: OnceCell::new(),
        }
    }

    fn shared(&self) -> JobResult<&Stack> {
        let open = || Stack::open(self.repo.common_dir(), self.repo.object_hash());
        self.shared.get_or_init(open).as_ref().map_err(JobError::clone)
    }

    fn with_own<T>(&self, git_dir: &Path, read: impl Fn(&Stack) -> JobResult<T>) -> JobResult<T> {
        if git_dir == self.repo.common_dir() {
            return read(self.shared()?);
        }
        read(&Stack::open(git_dir, self.repo.object_hash())?)
    }

    fn stored_log(&self, name: &RefName) -> JobResult<Vec<LogValue>> {
        let stack = self.shared()?;
        // Git allows no backslash in a name, so one stands for a byte that is not UTF-8.
        let unescaped = name.full().contains('\\').then(|| Vec::unescape_bytes(name.full()));
        let bytes = unescaped.as_deref().unwrap_or(name.full().as_bytes());
        if name.is_local()
            && self.searched_logs.get() >= SEARCHED_LOGS
            && let Some(logs) =
                self.branch_logs.get_or_init(|| stack.logs(BRANCHES.as_bytes()).ok())
        {
            return Ok(logs.of(bytes));
        }
        self.searched_logs.update(|count| count + 1);
        stack.log(bytes)
    }

    /// Checks that an empty list of branches is not caused by damage. Names are prefix-compressed
    /// and have no checksum, so one wrong byte can rename every branch.
    fn confirm_no_branches(&self) -> JobResult<()> {
        let all = self.shared()?.refs(b"")?;
        let is_misspelt = |name: &BString| {
            let pairs = name.iter().zip(BRANCHES.as_bytes());
            pairs.filter(|(found, right)| found == right).count() == BRANCHES.len() - 1
        };
        if !all.iter().any(|(name, _)| name == "HEAD") {
            return Err(JobError::new("The ref tables are damaged: they hold no HEAD."));
        }
        match all.iter().find(|(name, _)| is_misspelt(name)) {
            Some((name, _)) => Err(JobError(format!(
                "The ref tables are damaged: they hold {name:?} and no branch."
            ))),
            None => Ok(()),
        }
    }
}

impl Storage for Tables<'_> {
    fn list(&self, prefix: &str) -> JobResult<Vec<Listed>> {
        let found = self.shared()?.refs(prefix.as_bytes())?;
        if found.is_empty() && prefix == BRANCHES {
            self.confirm_no_branches()?;
        }
        let mut listed = Vec::with_capacity(found.len());
        for (name, value) in found {
            if gix::validate::reference::name(name.as_bstr()).is_err() {
                let error = "Git allows no such name.".into();
                listed.push(Err(DamagedRef { name: ref_name(name), error }));
            } else if let RefValue::Object(id) = value {
                listed.push(Ok((ref_name(name), id)));
            }
        }
        Ok(listed)
    }

    fn find(&self, name: &FullName) -> JobResult<Option<Target>> {
        let name = name.as_bstr();
        if is_own(name) {
            return self.with_own(self.repo.git_dir(), |stack| find_in(stack, name));
        }
        find_in(self.shared()?, name)
    }

    fn find_own(&self, git_dir: &Path, name: &str) -> JobResult<Option<Target>> {
        self.with_own(git_dir, |stack| find_in(stack, name.as_bytes()))
    }

    fn own_targets(&self, git_dir: &Path) -> JobResult<Vec<ObjectId>> {
        self.with_own(git_dir, |stack| {
            let mut targets = Vec::new();
            for prefix in PER_WORKTREE {
                for (_, value) in stack.refs(prefix.as_bytes())? {
                    if let RefValue::Object(id) = value {
                        targets.push(id);
                    }
                }
            }
            Ok(targets)
        })
    }

    /// Reads a ref's log in the form that the files format gives. Reftable logs a rename as a
    /// deletion and a creation, and a copy as a creation. Each becomes one entry whose old and new
    /// ids are equal.
    fn log(&self, name: &RefName) -> JobResult<Vec<LogEntry>> {
        let as_in_files = |mut entry: LogEntry| {
            let only_names = matches!(entry.action(), Action::Rename(_) | Action::Copy);
            if only_names && entry.old.is_null() {
                entry.old = entry.new;
            }
            (!only_names || !entry.new.is_null()).then_some(entry)
        };
        Ok(self.stored_log(name)?.into_iter().map(log_entry).filter_map(as_in_files).collect())
    }

    fn head_log(&self, git_dir: &Path) -> JobResult<Vec<LogEntry>> {
        let log = self.with_own(git_dir, |stack| stack.log(b"HEAD"))?;
        Ok(log.into_iter().map(log_entry).collect())
    }
}

fn find_in(stack: &Stack, name: &[u8]) -> JobResult<Option<Target>> {
    match stack.find(name)? {
        None => Ok(None),
        Some(RefValue::Object(id)) => Ok(Some(Target::Object(id))),
        Some(RefValue::Symbolic(target)) => match FullName::try_from(target) {
            Ok(target) => Ok(Some(Target::Symbolic(target))),
            Err(_) => Err(JobError(format!("The ref {} is damaged.", name.as_bstr()))),
        },
    }
}

fn log_entry(LogValue { old, new, seconds, message }: LogValue) -> LogEntry {
    let at = i64::try_from(seconds).ok().and_then(|seconds| Timestamp::from_second(seconds).ok());
    LogEntry { old, new, at: at.unwrap_or_default(), message }
}
