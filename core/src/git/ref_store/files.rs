//! Reads refs that are stored as loose files and in `packed-refs`.

#![expect(clippy::disallowed_methods, reason = "gix's own ref store belongs here")]

use std::io::ErrorKind;
use std::path::Path;

use gix::ObjectId;
use gix::bstr::ByteSlice;
use gix::refs::file::loose::Reference;
use gix::refs::{FullName, Target};
use jiff::Timestamp;

use super::{Listed, LogEntry, PER_WORKTREE, Storage};
use crate::error::{JobError, JobResult};
use crate::git::ref_name;
use crate::model::{DamagedRef, RefName};

/// The reader of refs and reflogs for a repository that stores them as files.
pub(super) struct Files<'repo>(pub &'repo gix::Repository);

impl Files<'_> {
    fn parse(&self, text: &[u8]) -> JobResult<Target> {
        Ok(Reference::try_from_path("HEAD".try_into()?, text, self.0.object_hash())?.target)
    }
}

impl Storage for Files<'_> {
    fn list(&self, prefix: &str) -> JobResult<Vec<Listed>> {
        let mut listed = Vec::new();
        for found in self.0.refs.iter()?.prefixed(prefix.as_bytes().as_bstr().try_into()?)? {
            match found {
                Ok(reference) => {
                    if let Target::Object(id) = reference.target {
                        listed.push(Ok((ref_name(reference.name.as_bstr()), id)));
                    }
                }
                Err(error) => listed.push(Err(damaged(error, prefix))),
            }
        }
        Ok(listed)
    }

    fn find(&self, name: &FullName) -> JobResult<Option<Target>> {
        match self.0.refs.try_find(name.as_ref()) {
            Ok(found) => Ok(found.map(|reference| reference.target)),
            Err(_) => Err(JobError(format!("The ref {name} is damaged."))),
        }
    }

    fn find_own(&self, git_dir: &Path, name: &str) -> JobResult<Option<Target>> {
        let text = match std::fs::read(git_dir.join(name)) {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
            text => text.map_err(|error| JobError(format!("{name}: {error}")))?,
        };
        self.parse(&text).map(Some).map_err(|_| JobError(format!("{name} is damaged.")))
    }

    fn own_targets(&self, git_dir: &Path) -> JobResult<Vec<ObjectId>> {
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

    fn log(&self, name: &RefName) -> JobResult<Vec<LogEntry>> {
        read_log(&self.0.common_dir().join("logs").join(name.full()))
    }

    fn head_log(&self, git_dir: &Path) -> JobResult<Vec<LogEntry>> {
        read_log(&git_dir.join("logs/HEAD"))
    }
}

/// Reads a reflog file. Like Git, it skips a line that it cannot parse.
fn read_log(file: &Path) -> JobResult<Vec<LogEntry>> {
    const ABSENT: [ErrorKind; 3] =
        [ErrorKind::NotFound, ErrorKind::NotADirectory, ErrorKind::IsADirectory];
    let text = match std::fs::read(file) {
        Err(error) if ABSENT.contains(&error.kind()) => return Ok(Vec::new()),
        text => text?,
    };
    let entries = gix::refs::file::log::iter::forward(&text).flatten().map(|line| LogEntry {
        old: line.previous_oid(),
        new: line.new_oid(),
        at: Timestamp::from_second(line.signature.seconds()).unwrap_or_default(),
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
            DamagedRef { name: RefName::new(format!("{prefix}?")), error: JobError::from(error).0 }
        }
    }
}
