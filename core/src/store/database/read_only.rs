//! Opens a database in a folder that cannot be written.

use std::path::Path;

use percent_encoding::{NON_ALPHANUMERIC, percent_encode};
use rusqlite::{Connection, OpenFlags};

use super::{backup, open, schema};
use crate::model::RandomId;
use crate::store::{FILE, StoreError};

/// The smallest valid size of the write-ahead log's index. A full disk leaves a shorter one, which
/// cannot be used.
const INDEX_BYTES: u64 = 32 << 10;

/// Opens the database in a folder that cannot be written. The connection may never see another
/// process's edits, so use it for one transaction. Returns None if nothing can be read without
/// writing.
pub(super) fn connect(folder: &Path) -> Result<Option<Connection>, StoreError> {
    if open::is_blank(folder)? {
        if !folder.is_dir() || backup::exists(folder) {
            return Ok(None);
        }
        let mut empty = Connection::open_in_memory()?;
        schema::migrate(&mut empty, schema::MIGRATIONS)?;
        return Ok(Some(empty));
    }
    let size = |suffix| folder.join(format!("{}{suffix}", FILE)).metadata().map(|it| it.len());
    // SQLite wants to create the write-ahead log and its index. How to avoid that depends on which
    // of them is missing.
    let connection = match (size("-wal"), size("-shm")) {
        (Ok(_), Ok(INDEX_BYTES..)) => open_with(folder, "mode=ro")?,
        (Ok(1..), _) => {
            let no_locks = if cfg!(windows) { "vfs=win32-none" } else { "vfs=unix-none" };
            let connection = open_with(folder, no_locks)?;
            connection.pragma_update(None, "locking_mode", "EXCLUSIVE")?;
            connection
        }
        _ => open_with(folder, "immutable=1")?,
    };
    schema::refuse_newer(&connection)?;
    match schema::version(&connection)? {
        0 => Ok(None),
        format if format < schema::MIGRATIONS.len() => migrated_copy(&connection).map(Some),
        _ => Ok(Some(connection)),
    }
}

/// Migrates a copy in memory, for a file in an older format that cannot be written.
fn migrated_copy(original: &Connection) -> Result<Connection, StoreError> {
    let name = format!("file:/{}?vfs=memdb", RandomId::new());
    let mut copy = Connection::open(&name)?;
    original.execute("VACUUM INTO ?", [&name])?;
    schema::migrate(&mut copy, schema::MIGRATIONS)?;
    Ok(copy)
}

fn open_with(folder: &Path, option: &str) -> Result<Connection, StoreError> {
    let file = folder.join(FILE);
    let path = percent_encode(file.as_os_str().as_encoded_bytes(), NON_ALPHANUMERIC);
    let flags = OpenFlags::SQLITE_OPEN_READ_ONLY | OpenFlags::SQLITE_OPEN_URI;
    let connection = Connection::open_with_flags(format!("file:{path}?{option}"), flags)?;
    connection.busy_timeout(open::BUSY_LIMIT)?;
    open::keep_log_on_close(&connection, true)?;
    Ok(connection)
}
