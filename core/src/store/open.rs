//! Opens the database, and never silently replaces it.

use std::fs::{self, File};
use std::path::Path;
use std::time::Duration;

use rusqlite::{Connection, ErrorCode};

use super::{Fault, backup, next_revision, schema, user_data};

pub(super) const FILE: &str = "repobs.db";
const BUSY_LIMIT: Duration = Duration::from_secs(5);

/// Tells the file that a connection opened from one that has taken its name since.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct FileIdentity(Option<u64>);

impl FileIdentity {
    pub const CLOSED: Self = Self(Some(u64::MAX));

    pub fn of(folder: &Path) -> Self {
        #[cfg(unix)]
        let number = |metadata: fs::Metadata| std::os::unix::fs::MetadataExt::ino(&metadata);
        // Windows lets nobody rename or delete a database that is open.
        #[cfg(not(unix))]
        let number = |_| 0;
        Self(folder.join(FILE).metadata().ok().map(number))
    }
}

pub(super) fn connect(folder: &Path) -> Result<(Connection, FileIdentity), Fault> {
    create_private_folder(folder)?;
    let _turn = take_turn(folder)?;
    let path = folder.join(FILE);
    // SQLite would take a missing or empty file for a new database.
    let is_blank = !path.try_exists()? || path.metadata()?.len() == 0;
    let connection = match is_blank && backup::newest_sound(folder).is_some() {
        true => recover(folder, "was missing or empty"),
        false => match open_checked(folder, schema::MIGRATIONS) {
            Err(fault) if fault.is_corruption() => recover(folder, "was damaged"),
            opened => opened,
        },
    };
    Ok((connection?, FileIdentity::of(folder)))
}

/// One process at a time creates, migrates, backs up or restores.
pub(super) fn take_turn(folder: &Path) -> std::io::Result<File> {
    let turn =
        File::options().create(true).truncate(false).write(true).open(folder.join("open.lock"))?;
    turn.lock().map(|()| turn)
}

fn open_checked(folder: &Path, migrations: &[&str]) -> Result<Connection, Fault> {
    let mut connection = Connection::open(folder.join(FILE))?;
    connection.busy_timeout(BUSY_LIMIT)?;
    // Closing would fold the write-ahead log into a file that is damaged or not ours to change.
    let keep_log = rusqlite::config::DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE;
    connection.set_db_config(keep_log, true)?;
    schema::refuse_newer(&connection)?;
    check_integrity(&connection)?;
    check_content(&connection)?;
    connection.set_db_config(keep_log, false)?;
    connection.execute_batch(
        "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA foreign_keys = ON",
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

pub(super) fn check_integrity(connection: &Connection) -> Result<(), Fault> {
    let verdict: String = connection.query_row("PRAGMA quick_check(1)", [], |row| row.get(0))?;
    if verdict == "ok" { Ok(()) } else { Err(Fault::Garbled) }
}

/// SQLite's own check passes a changed byte inside a value or a column's name.
pub(super) fn check_content(connection: &Connection) -> Result<(), Fault> {
    if schema::version(connection)? != schema::MIGRATIONS.len() {
        return Ok(());
    }
    user_data(connection).map(drop).map_err(|fault| match &fault {
        Fault::Sqlite(error)
            if error.sqlite_error_code().is_some_and(|code| code != ErrorCode::Unknown) =>
        {
            fault
        }
        _ => Fault::Garbled,
    })
}

fn recover(folder: &Path, what_happened: &str) -> Result<Connection, Fault> {
    // Copied first: if the disk is full, the damaged file stays where it is.
    let restored =
        backup::newest_sound(folder).map(|backup| backup::stage(&backup, folder)).transpose()?;
    let aside =
        format!("repobs-damaged-{}.db", jiff::Timestamp::now().strftime("%Y%m%dT%H%M%S%.3fZ"));
    let mut notice = format!("The notes database {what_happened}.");
    for suffix in ["-shm", "-wal", ""] {
        let damaged = folder.join(format!("{FILE}{suffix}"));
        if damaged.try_exists()? {
            fs::rename(damaged, folder.join(format!("{aside}{suffix}")))?;
        }
    }
    if folder.join(&aside).exists() {
        notice += &format!(" It was kept as {}.", folder.join(&aside).display());
    }
    match restored {
        Some((copy, made_at)) => {
            copy.persist(folder.join(FILE)).map_err(|failed| failed.error)?;
            let made_at = made_at.strftime("%Y-%m-%d %H:%M UTC");
            notice += &format!(" The backup of {made_at} was restored; later edits are not in it.");
        }
        None => notice += " No sound backup was found, so repobs started with an empty one.",
    }
    log::warn!("{notice}");
    let connection = open_checked(folder, schema::MIGRATIONS)?;
    connection.execute("INSERT INTO notices VALUES (?)", [notice])?;
    next_revision(&connection)?;
    Ok(connection)
}

/// On Windows the folder inherits the access list of the user's profile.
fn create_private_folder(folder: &Path) -> std::io::Result<()> {
    fs::create_dir_all(folder)?;
    #[cfg(unix)]
    {
        use std::os::unix::fs::PermissionsExt;
        let mode = folder.metadata()?.permissions().mode();
        // A shared folder such as /tmp has the sticky bit, and is not ours to close.
        if mode & 0o077 != 0 && mode & 0o1000 == 0 {
            fs::set_permissions(folder, fs::Permissions::from_mode(mode & !0o077))?;
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_migration_is_preceded_by_a_backup_and_a_failed_one_changes_nothing() {
        let folder = tempfile::tempdir().unwrap();
        drop(connect(folder.path()).unwrap());
        let current = schema::MIGRATIONS.len();
        let with = |next| [schema::MIGRATIONS, &[next]].concat();

        assert!(open_checked(folder.path(), &with("DROP TABLE notices; nonsense")).is_err());
        let unchanged = connect(folder.path()).unwrap().0;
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
        store.connection.pragma_update(None, "max_page_count", 1).unwrap();
        let error = store.apply(&[Edit::SaveView("x".repeat(100_000))]).unwrap_err();
        assert!(error.to_string().contains("disk is full"), "{error}");
        assert_eq!(store.saved_view().unwrap().as_deref(), Some("before"));
    }
}
