//! Restores a database that was damaged, deleted or replaced, and leaves a notice for the user.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use jiff::Timestamp;
use rusqlite::{Connection, TransactionBehavior};
use tempfile::TempPath;

use super::{backup, lock_folder, open, schema};
use crate::model::Revision;
use crate::store::tables::notices;
use crate::store::tables::revisions::revision;
use crate::store::tables::row::run;
use crate::store::user_data::{Caches, user_data};
use crate::store::{FILE, StoreError};

/// How long to wait for a deletion of the folder to finish, which would otherwise delete the
/// restored file too.
const DELETION_WAIT: Duration = Duration::from_millis(300);

/// Sets the unusable file aside and restores the newest intact backup. The caller must hold the
/// folder lock.
fn from_backup(folder: &Path, what_happened: &str) -> Result<Connection, StoreError> {
    // Copy first, so that if the disk is full the damaged file stays where it is.
    let restored =
        backup::newest_intact(folder).map(|backup| backup::stage(&backup, folder)).transpose()?;
    let mut notice = format!("The notes database {what_happened}.");
    let aside = set_aside(folder)?;
    if aside.exists() {
        notice += &format!(" It was kept as {}.", aside.display());
    }
    match restored {
        Some((copy, made_at)) => {
            put(copy, &folder.join(FILE))?;
            let made_at = made_at.strftime("%Y-%m-%d %H:%M UTC");
            notice += &format!(" The backup of {made_at} was restored; later edits are not in it.");
        }
        None => notice += " No sound backup was found, so repobs started with an empty one.",
    }
    let connection = open::open_checked(folder, schema::MIGRATIONS)?;
    notices::add(&connection, &notice)?;
    Ok(connection)
}

/// Saves the data of a database that was deleted or replaced while `held` had it open. The data is
/// written back to the database's path, or beside it if another database has been written there
/// since.
pub(super) fn from_open_file(held: &Connection, folder: &Path) -> Result<(), StoreError> {
    std::thread::sleep(DELETION_WAIT);
    let _lock = lock_folder(folder)?;
    let copy = match schema::check_integrity(held).and_then(|()| backup::copy_of(held, folder)) {
        Err(error) if error.is_corruption() => return Ok(()),
        copy => copy?,
    };
    let mut successor = if open::is_blank(folder)? { None } else { Some(open_or_recover(folder)?) };
    // Take the write lock, so that no edit goes into a file that is about to be replaced.
    let successor = (successor.as_mut())
        .map(|connection| connection.transaction_with_behavior(TransactionBehavior::Immediate))
        .transpose()?;
    match successor {
        Some(successor) if revision(&successor)? > Revision(0) => {
            keep_beside(held, copy, &successor, folder)?;
            Ok(successor.commit()?)
        }
        _unused => {
            for suffix in ["-shm", "-wal"] {
                let stale = folder.join(format!("{FILE}{suffix}"));
                if stale.try_exists()? {
                    fs::remove_file(stale)?;
                }
            }
            put(copy, &folder.join(FILE))?;
            notices::add(
                &open::open_checked(folder, schema::MIGRATIONS)?,
                "The notes database was deleted while repobs was running. It was put back as it was.",
            )
        }
    }
}

fn keep_beside(
    held: &Connection,
    copy: TempPath,
    successor: &Connection,
    folder: &Path,
) -> Result<(), StoreError> {
    let (old, new) =
        (user_data(held, &Caches::default())?, user_data(successor, &Caches::default())?);
    // Clients wait for the revision of their last edit, so the revision must never go down.
    run(successor, "UPDATE revision SET number = max(number, ?) + 1", [old.revision.0])?;
    let is_same = old.repositories == new.repositories
        && old.annotations == new.annotations
        && old.task_notes == new.task_notes
        && old.settings == new.settings;
    if is_same || old.revision == Revision(0) {
        return Ok(());
    }
    let kept = dated(folder, "replaced");
    put(copy, &kept)?;
    let notice = format!(
        "The notes database was deleted or replaced while repobs was running. \
         What it held was kept as {}.",
        kept.display()
    );
    notices::add(successor, &notice)
}

fn set_aside(folder: &Path) -> std::io::Result<PathBuf> {
    let aside = dated(folder, "damaged");
    for suffix in ["-shm", "-wal", ""] {
        let damaged = folder.join(format!("{FILE}{suffix}"));
        if damaged.try_exists()? {
            let mut name = aside.clone().into_os_string();
            name.push(suffix);
            fs::rename(damaged, name)?;
        }
    }
    Ok(aside)
}

fn dated(folder: &Path, reason: &str) -> PathBuf {
    folder.join(format!("repobs-{reason}-{}.db", Timestamp::now().strftime("%Y%m%dT%H%M%S%.3fZ")))
}

fn put(copy: TempPath, path: &Path) -> std::io::Result<()> {
    copy.persist(path).map_err(|failed| failed.error)
}

/// Opens the database, and restores a backup if it is missing or damaged. The caller must hold the
/// folder lock.
pub(super) fn open_or_recover(folder: &Path) -> Result<Connection, StoreError> {
    if open::is_blank(folder)? && backup::exists(folder) {
        return from_backup(folder, "was missing or empty");
    }
    match open::open_checked(folder, schema::MIGRATIONS) {
        Err(error) if error.is_corruption() => from_backup(folder, "was damaged"),
        opened => opened,
    }
}
