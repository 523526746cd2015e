//! Opens the database, for writing if possible and otherwise for reading. It never silently
//! replaces the file.

use std::io::{self, ErrorKind};
use std::path::Path;
use std::time::Duration;

use rusqlite::config::DbConfig;
use rusqlite::{Connection, MAIN_DB};

use super::{backup, schema};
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
        store.link.connection.pragma_update(None, "max_page_count", 1).unwrap();
        let error = store.apply(&[Edit::SaveView("x".repeat(100_000))]).unwrap_err();
        assert!(error.to_string().contains("disk is full"), "{error}");
        assert_eq!(store.saved_view().unwrap().as_deref(), Some("before"));
    }
}
