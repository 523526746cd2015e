//! Makes and prunes backups: whole copies of the database in `backups/`, numbered in the order in
//! which they were made.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::path::{Path, PathBuf};

use jiff::Timestamp;
use rusqlite::{Connection, OpenFlags};
use tempfile::{NamedTempFile, TempPath};

use super::{lock_folder, schema};
use crate::store::StoreError;
use crate::store::tables::row::path_text;

pub(in crate::store) const FOLDER: &str = "backups";
const BEFORE_MIGRATION: &str = "format-";
const EDITED: &str = "notes-";
const NEWEST_KEPT: usize = 10;
/// The number of days for each of which the last backup is kept, in addition to the newest backups.
const DAYS_KEPT: usize = 14;

pub(in crate::store) fn create(connection: &Connection, folder: &Path) -> Result<(), StoreError> {
    let _lock = lock_folder(folder)?;
    let number =
        |path: PathBuf| path.file_stem()?.to_str()?.strip_prefix(EDITED)?.parse::<u64>().ok();
    let newest = newest_first(folder, EDITED).into_iter().find_map(number).unwrap_or(0);
    write_copy(connection, folder, &format!("{EDITED}{:012}.db", newest + 1))?;
    prune(folder);
    Ok(())
}

/// Backs up the database before a migration. This copy is never pruned, so the user can always
/// return to the previous release.
pub(super) fn before_migration(
    connection: &Connection,
    folder: &Path,
    format: usize,
) -> Result<(), StoreError> {
    write_copy(connection, folder, &format!("{BEFORE_MIGRATION}{format}.db"))
}

pub(in crate::store) fn exists(folder: &Path) -> bool {
    all(folder).next().is_some()
}

pub(super) fn newest_intact(folder: &Path) -> Option<PathBuf> {
    all(folder).find(|path| open_intact(path).is_some())
}

/// Applies `amend` to each intact backup that `needs_it`. The change is made in a compacted copy
/// with the same time, which then replaces the backup, so a failure leaves it whole. The caller
/// must hold the folder lock.
pub(in crate::store) fn amend_all(
    folder: &Path,
    needs_it: impl Fn(&Connection) -> Result<bool, StoreError>,
    amend: impl Fn(&Connection) -> Result<(), StoreError>,
) -> Result<(), StoreError> {
    for backup in all(folder) {
        if !open_intact(&backup).is_some_and(|intact| needs_it(&intact).unwrap_or(false)) {
            continue;
        }
        let (copy, _) = stage(&backup, &folder.join(FOLDER))?;
        let connection = Connection::open(&copy)?;
        connection.execute_batch(
            "PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; PRAGMA temp_store = MEMORY",
        )?;
        amend(&connection)?;
        connection.execute_batch("VACUUM")?;
        drop(connection);
        let file = File::options().write(true).open(&copy)?;
        file.set_modified(backup.metadata()?.modified()?)?;
        file.sync_all()?;
        drop(file);
        copy.persist(backup).map_err(|failed| failed.error)?;
    }
    Ok(())
}

fn all(folder: &Path) -> impl Iterator<Item = PathBuf> {
    newest_first(folder, EDITED).into_iter().chain(newest_first(folder, BEFORE_MIGRATION))
}

fn open_intact(backup: &Path) -> Option<Connection> {
    let connection = Connection::open_with_flags(backup, OpenFlags::SQLITE_OPEN_READ_ONLY).ok()?;
    schema::check_integrity(&connection).ok()?;
    (schema::version(&connection).ok()? > 0).then_some(connection)
}

/// Copies a backup to a temporary file in `folder`, ready to be renamed. It also returns when the
/// backup was made.
pub(super) fn stage(backup: &Path, folder: &Path) -> Result<(TempPath, Timestamp), StoreError> {
    let mut copy = NamedTempFile::new_in(folder)?;
    std::io::copy(&mut File::open(backup)?, &mut copy)?;
    copy.as_file().sync_all()?;
    Ok((copy.into_temp_path(), made_at(backup)))
}

/// Copies the whole database of `connection` to a temporary file in `folder`.
pub(super) fn copy_of(connection: &Connection, folder: &Path) -> Result<TempPath, StoreError> {
    let copy = NamedTempFile::new_in(folder)?.into_temp_path();
    connection.execute("VACUUM INTO ?", [path_text(&copy)?])?;
    File::options().write(true).open(&copy)?.sync_all()?;
    Ok(copy)
}

fn write_copy(connection: &Connection, folder: &Path, name: &str) -> Result<(), StoreError> {
    let backups = folder.join(FOLDER);
    fs::create_dir_all(&backups)?;
    let copy = copy_of(connection, &backups)?;
    Ok(copy.persist(backups.join(name)).map_err(|failed| failed.error)?)
}

/// Deletes old backups and abandoned temporary files. A file that cannot be deleted is tried again
/// next time.
fn prune(folder: &Path) {
    let mut days = BTreeSet::new();
    for (age, path) in newest_first(folder, EDITED).into_iter().enumerate() {
        let is_last_of_its_day =
            days.insert(made_at(&path).as_second() / 86_400) && days.len() <= DAYS_KEPT;
        if age >= NEWEST_KEPT && !is_last_of_its_day {
            _ = fs::remove_file(path);
        }
    }
    for draft in newest_first(folder, ".tmp") {
        if Timestamp::now().duration_since(made_at(&draft)).as_hours() >= 1 {
            _ = fs::remove_file(draft);
        }
    }
}

fn newest_first(folder: &Path, prefix: &str) -> Vec<PathBuf> {
    let entries = folder.join(FOLDER).read_dir().into_iter().flatten().flatten();
    let named = entries.filter(|entry| entry.file_name().to_string_lossy().starts_with(prefix));
    let mut paths: Vec<_> = named.map(|entry| entry.path()).collect();
    paths.sort_by(|a, b| b.cmp(a));
    paths
}

fn made_at(path: &Path) -> Timestamp {
    let modified = path.metadata().and_then(|metadata| metadata.modified()).ok();
    modified.and_then(|time| time.try_into().ok()).unwrap_or_else(Timestamp::now)
}
