//! Reads another program's live SQLite database with no lock and no write.
//!
//! Every way that SQLite offers either takes a lock, creates a file or ignores the write-ahead log.
//! So [`wal`] indexes that log with plain reads, and [`vfs`] serves SQLite each page from there or
//! from the main file. Nothing stops the writer meanwhile, so every answer is checked afterwards
//! and thrown away if the files changed under it.

#![expect(clippy::disallowed_types, reason = "this module opens the agents' databases")]

#[cfg(test)]
mod tests;
mod vfs;
mod wal;

use std::fs::File;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError, Weak};

use super::files::{Stamp, stamp};
use wal::{Position, WalIndex};

/// A connection that sees one committed state of a database.
pub(in crate::agents) type Tables = rusqlite::Connection;

/// How many times a read is tried while another process's writes keep invalidating it.
const TRIES: usize = 5;

/// The databases that are in use, so that all readers of a database share one index of its
/// write-ahead log.
static OPEN: Mutex<Vec<Weak<Database>>> = Mutex::new(Vec::new());

/// One database file. It is held open only during a read.
pub(in crate::agents) struct Database {
    path: PathBuf,
    wal: Mutex<WalIndex>,
}

/// Identifies a state of a database. It changes whenever the content may have changed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(in crate::agents) struct Revision {
    pub main: Stamp,
    wal: Position,
}

impl Database {
    pub fn at(path: &Path) -> Arc<Self> {
        let mut open = OPEN.lock().unwrap_or_else(PoisonError::into_inner);
        open.retain(|database| database.strong_count() > 0);
        open.iter().filter_map(Weak::upgrade).find(|it| it.path == path).unwrap_or_else(|| {
            let database = Arc::new(Self { path: path.to_owned(), wal: Mutex::default() });
            open.push(Arc::downgrade(&database));
            database
        })
    }

    pub fn revision(&self) -> io::Result<Revision> {
        let mut wal = self.wal.lock().unwrap_or_else(PoisonError::into_inner);
        let main = stamp(&self.path)?;
        wal.update(self.open_wal()?.as_ref(), |_| {})?;
        Ok(Revision { main, wal: wal.position() })
    }

    /// Runs `query` on one committed state of the database. It is run again if another process's
    /// write invalidates the read, so it must have no side effects. The error is of kind
    /// `WouldBlock` if that happened on every try.
    pub fn read<T>(&self, mut query: impl FnMut(&Tables) -> rusqlite::Result<T>) -> io::Result<T> {
        let mut wal = self.wal.lock().unwrap_or_else(PoisonError::into_inner);
        for _ in 0..TRIES {
            let before = stamp(&self.path)?;
            let log = self.open_wal()?;
            wal.update(log.as_ref(), |_| {})?;
            let start = wal.position();
            let (answer, pages) = vfs::serve(File::open(&self.path)?, log, &mut wal, &mut query);

            // A checkpoint can copy any later frame over a page that was read from the main file.
            let mut was_overwritten = false;
            wal.update(self.open_wal()?.as_ref(), |page| was_overwritten |= pages.contains(&page))?;
            let is_settled = || {
                let is_writing = stamp(&self.beside("-journal")).is_ok_and(|it| it.length > 0);
                !is_writing && stamp(&self.path).ok() == Some(before)
            };
            let is_same_log = wal.position().header == start.header;
            if is_same_log && !was_overwritten && (start.header.is_some() || is_settled()) {
                return answer.map_err(|error| io::Error::new(ErrorKind::InvalidData, error));
            }
        }
        Err(io::Error::new(ErrorKind::WouldBlock, "it was being written to at every try"))
    }

    fn open_wal(&self) -> io::Result<Option<File>> {
        let path = self.beside("-wal");
        match stamp(&path).and_then(|_| File::open(path)) {
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
            opened => opened.map(Some),
        }
    }

    fn beside(&self, suffix: &str) -> PathBuf {
        let mut name = self.path.clone().into_os_string();
        name.push(suffix);
        name.into()
    }
}
