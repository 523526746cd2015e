//! Reads Git's reftable format: a stack of sorted tables, in which the newest record of a key wins.
//!
//! It knows nothing of worktrees or branches. Every length in a table is distrusted, so damage
//! gives an error and never a panic or an allocation without bound.

mod block;
mod table;
#[cfg(test)]
mod tests;

use std::cell::Cell;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use gix::bstr::BString;
use gix::hash::Kind;

use crate::error::{JobError, JobResult};
use block::Value;
pub(in crate::git) use block::{LogValue, RefValue};
use table::Table;

/// The most attempts that are made to open a stack of tables. Another attempt is needed only if Git
/// compacts the stack between reading its list and opening its tables.
const ATTEMPTS: usize = 20;
const LIST_BYTES: u64 = 16 << 20;

/// The tables of a reftable stack at one moment. They stay readable even if Git deletes them
/// meanwhile.
pub(in crate::git) struct Stack {
    folder: PathBuf,
    /// Each table with its file name, oldest first.
    tables: Vec<(String, Table)>,
}

/// The reflogs of some refs.
pub(in crate::git) struct Logs {
    /// The records, sorted by key. A key is a ref's name, a NUL and the inverted update number, so
    /// a ref's newest entry comes first.
    records: Vec<(BString, LogValue)>,
    /// The index just past the records that [`Self::of`] last returned. Refs are mostly asked for
    /// in sorted order, so looking here first usually saves a search.
    next: Cell<usize>,
}

impl Logs {
    /// The entries of one ref, oldest first.
    pub fn of(&self, name: &[u8]) -> Vec<LogValue> {
        let is_own = |(key, _): &(BString, LogValue)| {
            key.strip_prefix(name).is_some_and(|end| end.starts_with(b"\0"))
        };
        let start = Some(self.next.get())
            .filter(|next| self.records.get(*next).is_some_and(is_own))
            .unwrap_or_else(|| self.records.partition_point(|(key, _)| key.as_slice() < name));
        let rest = &self.records[start..];
        let count = rest.iter().take_while(|record| is_own(record)).count();
        self.next.set(start + count);
        let entries = rest[..count].iter().rev().map(|(_, entry)| entry);
        // An entry without ids only marks that the log exists.
        entries.filter(|entry| !(entry.old.is_null() && entry.new.is_null())).cloned().collect()
    }
}

/// Why a table cannot be read.
#[derive(Debug)]
enum TableError {
    Damage(&'static str),
    Io(std::io::Error),
}

impl From<std::io::Error> for TableError {
    fn from(error: std::io::Error) -> Self {
        Self::Io(error)
    }
}

impl Stack {
    pub fn open(git_dir: &Path, hash: Kind) -> JobResult<Self> {
        let folder = git_dir.join("reftable");
        let mut list = read_list(&folder)?;
        for _ in 0..ATTEMPTS {
            let open = |name: &str| match Table::open(&folder.join(name), hash) {
                Ok(table) => Ok((name.to_owned(), table)),
                Err(error) => Err(failure(&folder, name, error)),
            };
            match list.lines().filter(|name| !name.is_empty()).map(open).collect() {
                Ok(tables) => return Ok(Self { folder, tables }),
                Err(failure) => {
                    // Git replaces the list before it deletes the tables that it merged.
                    let newer = read_list(&folder)?;
                    if newer == list {
                        return Err(failure);
                    }
                    list = newer;
                }
            }
        }
        Err(JobError::new("Git keeps rewriting its ref tables."))
    }

    pub fn find(&self, name: &[u8]) -> JobResult<Option<RefValue>> {
        let found = self.merged::<RefValue>(name, |key| key == name)?;
        Ok(found.into_iter().next().map(|(_, value)| value))
    }

    /// The refs whose names begin with `prefix`, by name.
    pub fn refs(&self, prefix: &[u8]) -> JobResult<Vec<(BString, RefValue)>> {
        self.merged(prefix, |key| key.starts_with(prefix))
    }

    /// The reflogs of the refs whose names begin with `prefix`. A prefix that ends in a NUL selects
    /// one ref.
    pub fn logs(&self, prefix: &[u8]) -> JobResult<Logs> {
        let records = self.merged(prefix, |key| key.starts_with(prefix))?;
        Ok(Logs { records, next: Cell::new(0) })
    }

    /// A ref's log, oldest first.
    pub fn log(&self, name: &[u8]) -> JobResult<Vec<LogValue>> {
        Ok(self.logs(&[name, b"\0"].concat())?.of(name))
    }

    /// Merges the records of all tables, starting at the key `from` and continuing while
    /// `is_wanted` holds. The newest record of a key wins, and deleted keys are left out.
    fn merged<V: Value>(
        &self,
        from: &[u8],
        is_wanted: impl Fn(&[u8]) -> bool,
    ) -> JobResult<Vec<(BString, V)>> {
        let mut records = Vec::new();
        for (name, table) in self.tables.iter().rev() {
            let added = table.add_records::<V>(from, &is_wanted, &mut records);
            added.map_err(|error| failure(&self.folder, name, error))?;
        }
        // The sort is stable, which leaves the newest table's record first among equals.
        records.sort_by(|(a, _), (b, _)| a.cmp(b));
        records.dedup_by(|(a, _), (b, _)| a == b);
        Ok(records.into_iter().filter_map(|(key, value)| Some((key, value?))).collect())
    }
}

fn read_list(folder: &Path) -> JobResult<String> {
    let read = || {
        let path = folder.join("tables.list");
        let found = path.metadata()?;
        if !found.is_file() || found.len() > LIST_BYTES {
            return Err(TableError::Damage("it is not a list of tables"));
        }
        let list = std::fs::read_to_string(path)?;
        if list.contains(['/', '\\', ':', '\0']) {
            return Err(TableError::Damage("it names a file outside its folder"));
        }
        Ok(list)
    };
    read().map_err(|error| failure(folder, "tables.list", error))
}

fn failure(folder: &Path, name: &str, error: TableError) -> JobError {
    let what = match error {
        TableError::Damage(sign) => format!("is damaged: {sign}"),
        TableError::Io(error) if error.kind() == ErrorKind::NotFound => "is missing".into(),
        TableError::Io(error) => format!("cannot be read: {error}"),
    };
    JobError(format!("The refs cannot be read, as {} {what}.", folder.join(name).display()))
}
