//! Opens the database, for writing if possible and otherwise for reading. It never silently
//! replaces the file.

use std::io::{self, ErrorKind};
use std::path::Path;
use std::time::Duration;

use percent_encoding::{NON_ALPHANUMERIC, percent_encode};
use rusqlite::config::DbConfig;
use rusqlite::{Connection, MAIN_DB, OpenFlags};

use super::{backup, schema};
use crate::model::RandomId;
use crate::private_file;
use crate::store::{FILE, StoreError};

pub(super) const BUSY_LIMIT: Duration = Duration::from_secs(5);

/// Whether the database file is missing or empty. SQLite would take either for a new database.
pub(super) fn is_blank(folder: &Path) -> io::Result<bool> {
    let path = folder.join(FILE);
    Ok(!path.try_exists()? || path.metadata()?.len() == 0)
}

/// Opens the database for writing, checks its version and integrity, and migrates it.
pub(in crate::store) fn open_checked(
    folder: &Path,
    migrations: &[&str],
) -> Result<Connection, StoreError> {
    // Create the file here, because SQLite would make it and its write-ahead log readable by all.
    if !folder.join(FILE).try_exists()? {
        private_file().append(true).create(true).open(folder.join(FILE))?;
    }
    let mut connection = Connection::open(folder.join(FILE))?;
    // SQLite falls back to read-only without an error, and would then leave a write-ahead log that
    // nobody can write.
    if connection.is_readonly(MAIN_DB)? {
        return Err(io::Error::new(ErrorKind::PermissionDenied, "it is read-only").into());
    }
    connection.busy_timeout(BUSY_LIMIT)?;
    connection.set_prepared_statement_cache_capacity(64);
    keep_log_on_close(&connection, true)?;
    schema::refuse_newer(&connection)?;
    schema::check_integrity(&connection)?;
    keep_log_on_close(&connection, false)?;
    connection.execute_batch(
        "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA foreign_keys = ON;
         PRAGMA temp_store = MEMORY",
    )?;
    let version = schema::version(&connection)?;
    if version < migrations.len() {
        if version > 0 {
            backup::before_migration(&connection, folder, version)?;
        }
        schema::migrate(&mut connection, migrations)?;
    }
    Ok(connection)
}

/// Sets whether closing skips the checkpoint, which would copy the write-ahead log into a file that
/// may be damaged or not ours to change.
pub(super) fn keep_log_on_close(connection: &Connection, is_kept: bool) -> Result<(), StoreError> {
    connection.set_db_config(DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, is_kept)?;
    Ok(())
}

/// The smallest valid size of the write-ahead log's index. A full disk leaves a shorter one, which
/// cannot be used.
const INDEX_BYTES: u64 = 32 << 10;

/// Opens the database in a folder that cannot be written. The connection may never see another
/// process's edits, so use it for one transaction. Returns None if nothing can be read without
/// writing.
pub(super) fn open_read_only(folder: &Path) -> Result<Option<Connection>, StoreError> {
    if is_blank(folder)? {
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
    connection.busy_timeout(BUSY_LIMIT)?;
    keep_log_on_close(&connection, true)?;
    Ok(connection)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::store::database::recover::open_or_recover;

    #[test]
    fn a_migration_is_preceded_by_a_backup_and_a_failed_one_changes_nothing() {
        let folder = tempfile::tempdir().unwrap();
        drop(open_or_recover(folder.path()).unwrap());
        let current = schema::MIGRATIONS.len();
        let with = |next| [schema::MIGRATIONS, &[next]].concat();

        assert!(open_checked(folder.path(), &with("DROP TABLE notices; nonsense")).is_err());
        let unchanged = open_or_recover(folder.path()).unwrap();
        assert_eq!(schema::version(&unchanged).unwrap(), current);
        assert!(unchanged.table_exists(None, "notices").unwrap());

        let migrated = open_checked(folder.path(), &with("CREATE TABLE later (x)")).unwrap();
        assert_eq!(schema::version(&migrated).unwrap(), current + 1);
        let backup =
            Connection::open(folder.path().join(format!("backups/format-{current}.db"))).unwrap();
        assert_eq!(schema::version(&backup).unwrap(), current);
    }

    #[test]
    fn a_full_disk_is_named_and_loses_nothing() {
        use crate::{Edit, Store};
        let folder = tempfile::tempdir().unwrap();
        let mut store = Store::open(folder.path()).unwrap();
        store.apply(&[Edit::SaveView("before".into())]).unwrap();
        store.database.connection.pragma_update(None, "max_page_count", 1).unwrap();
        let error = store.apply(&[Edit::SaveView("x".repeat(100_000))]).unwrap_err();
        assert!(error.to_string().contains("disk is full"), "{error}");
        assert_eq!(store.saved_view().unwrap().as_deref(), Some("before"));
    }
}
