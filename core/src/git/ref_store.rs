//! Every read of a ref, a HEAD or a reflog, so that no other module knows how they are stored.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use gix::ObjectId;
use gix::bstr::{BString, ByteSlice};
use gix::refs::Target;
use gix::refs::file::loose::Reference;

use super::ref_name;
use crate::error::{Failure, Outcome};
use crate::model::{DamagedRef, RefName};

/// The same limit on a chain of symbolic refs as Git's.
const SYMBOLIC_DEPTH: usize = 5;
const PER_WORKTREE: [&str; 3] = ["refs/worktree/", "refs/bisect/", "refs/rewritten/"];

pub(super) struct RefStore<'repo> {
    repo: &'repo gix::Repository,
}

pub(super) struct Head {
    /// None when HEAD is detached or cannot be read.
    pub branch: Option<RefName>,
    /// None when the branch is unborn.
    pub commit: Outcome<Option<ObjectId>>,
}

pub(super) struct LogEntry {
    pub old: ObjectId,
    pub new: ObjectId,
    pub at: jiff::Timestamp,
    pub message: BString,
}

type Listed = Result<(RefName, ObjectId), DamagedRef>;

impl<'repo> RefStore<'repo> {
    pub fn of(repo: &'repo gix::Repository) -> Self {
        Self { repo }
    }

    /// The refs under `prefix` that all worktrees share, without the symbolic ones.
    pub fn list(&self, prefix: &str) -> Outcome<Vec<Listed>> {
        let mut listed = Vec::new();
        for found in self.repo.refs.iter()?.prefixed(prefix.as_bytes().as_bstr().try_into()?)? {
            match found {
                Ok(reference) => {
                    let name = ref_name(reference.name.as_bstr());
                    let is_shared = !PER_WORKTREE.iter().any(|own| name.full().starts_with(own));
                    if is_shared && let Target::Object(id) = reference.target {
                        listed.push(Ok((name, id)));
                    }
                }
                Err(error) => listed.push(Err(damaged(error, prefix))),
            }
        }
        Ok(listed)
    }

    /// What a ref names in the end, through symbolic refs and tags.
    pub fn resolve(&self, name: &str) -> Option<ObjectId> {
        Some(self.repo.find_reference(name).ok()?.peel_to_id().ok()?.detach())
    }

    pub fn symbolic_target(&self, name: &str) -> Option<RefName> {
        let reference = self.repo.find_reference(name).ok()?;
        Some(ref_name(reference.target().try_name()?.as_bstr()))
    }

    /// The HEAD of the worktree that has this Git directory.
    pub fn head(&self, git_dir: &Path) -> Head {
        let mut branch = None;
        let commit = self.follow_head(git_dir, &mut branch);
        Head { branch, commit }
    }

    fn follow_head(
        &self,
        git_dir: &Path,
        branch: &mut Option<RefName>,
    ) -> Outcome<Option<ObjectId>> {
        let damaged = |what: &str| Failure(format!("{what} is damaged."));
        let text = std::fs::read(git_dir.join("HEAD"))
            .map_err(|error| Failure(format!("HEAD: {error}")))?;
        let mut target = self.parse(&text).map_err(|_| damaged("HEAD"))?;
        for _ in 0..=SYMBOLIC_DEPTH {
            let name = match target {
                Target::Object(id) => return Ok(Some(id)),
                Target::Symbolic(name) => name,
            };
            *branch = Some(ref_name(name.as_bstr()));
            match self.repo.refs.try_find(name.as_ref()) {
                Ok(Some(reference)) => target = reference.target,
                Ok(None) => return Ok(None),
                Err(_) => return Err(damaged(&format!("The ref {name}"))),
            }
        }
        Err(damaged("HEAD"))
    }

    /// Where a worktree stores a ref such as `REVERT_HEAD`, if it has that ref.
    pub fn file_holding(&self, git_dir: &Path, name: &str) -> Option<PathBuf> {
        Some(git_dir.join(name)).filter(|file| file.exists())
    }

    /// What the refs that belong to one worktree alone point at.
    pub fn own_targets(&self, git_dir: &Path) -> Outcome<Vec<ObjectId>> {
        let mut targets = Vec::new();
        let mut folders: Vec<_> = PER_WORKTREE.iter().map(|prefix| git_dir.join(prefix)).collect();
        while let Some(folder) = folders.pop() {
            let entries = match folder.read_dir() {
                Err(error) if error.kind() == ErrorKind::NotFound => continue,
                entries => entries?,
            };
            for entry in entries {
                let entry = entry?;
                if entry.file_type()?.is_dir() {
                    folders.push(entry.path());
                } else if let Target::Object(id) = self.parse(&std::fs::read(entry.path())?)? {
                    targets.push(id);
                }
            }
        }
        Ok(targets)
    }

    /// A shared ref's log, oldest first. Empty if it has none.
    pub fn log(&self, name: &RefName) -> Outcome<Vec<LogEntry>> {
        read_log(&self.repo.common_dir().join("logs").join(name.full()))
    }

    /// The log of a worktree's HEAD, oldest first.
    pub fn head_log(&self, git_dir: &Path) -> Outcome<Vec<LogEntry>> {
        read_log(&git_dir.join("logs/HEAD"))
    }

    fn parse(&self, text: &[u8]) -> Outcome<Target> {
        Ok(Reference::try_from_path("HEAD".try_into()?, text, self.repo.object_hash())?.target)
    }
}

/// Like Git, it passes over a line that it cannot parse.
fn read_log(file: &Path) -> Outcome<Vec<LogEntry>> {
    let text = match std::fs::read(file) {
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(Vec::new()),
        text => text?,
    };
    let entries = gix::refs::file::log::iter::forward(&text).flatten().map(|line| LogEntry {
        old: line.previous_oid(),
        new: line.new_oid(),
        at: jiff::Timestamp::from_second(line.signature.seconds()).unwrap_or_default(),
        message: line.message.to_owned(),
    });
    Ok(entries.collect())
}

fn damaged(error: gix::Error, prefix: &str) -> DamagedRef {
    match error.downcast_any_ref::<gix::refs::file::find::ReferenceDecode>() {
        Some(undecoded) => DamagedRef {
            name: RefName::new(undecoded.relative_path.to_string_lossy().replace('\\', "/")),
            error: "Its file does not hold a commit id.".into(),
        },
        None => {
            DamagedRef { name: RefName::new(format!("{prefix}?")), error: Failure::from(error).0 }
        }
    }
}
