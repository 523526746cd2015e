//! Whole copies of the database in `backups/`, numbered in the order they were made.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::path::{Path, PathBuf};

use jiff::Timestamp;
use rusqlite::{Connection, OpenFlags};
use tempfile::{NamedTempFile, TempPath};

use super::{Fault, open, path_text, schema};

const EDITED: &str = "notes-";
const NEWEST_KEPT: usize = 10;
/// Beyond the newest, the last copy of each of this many days is kept.
const DAYS_KEPT: usize = 14;

pub(super) fn create(connection: &Connection, folder: &Path) -> Result<(), Fault> {
    let _turn = open::take_turn(folder)?;
    let number =
        |path: PathBuf| path.file_stem()?.to_str()?.strip_prefix(EDITED)?.parse::<u64>().ok();
    let newest = newest_first(folder, EDITED).into_iter().find_map(number).unwrap_or(0);
    write_copy(connection, folder, &format!("{EDITED}{:012}.db", newest + 1))?;
    prune(folder);
    Ok(())
}

/// Never pruned, so that the release before can always be returned to.
pub(super) fn before_migration(
    connection: &Connection,
    folder: &Path,
    format: usize,
) -> Result<(), Fault> {
    write_copy(connection, folder, &format!("format-{format}.db"))
}

pub(super) fn newest_sound(folder: &Path) -> Option<PathBuf> {
    let is_sound = |path: &Path| {
        let connection = Connection::open_with_flags(path, OpenFlags::SQLITE_OPEN_READ_ONLY)?;
        open::check_integrity(&connection)?;
        open::check_content(&connection)?;
        Ok::<_, Fault>(schema::version(&connection)? > 0)
    };
    let mut all = newest_first(folder, EDITED).into_iter().chain(newest_first(folder, "format-"));
    all.find(|path| is_sound(path).unwrap_or(false))
}

/// A copy of the backup beside the database, ready to take its name, and when it was made.
pub(super) fn stage(backup: &Path, folder: &Path) -> Result<(TempPath, Timestamp), Fault> {
    let mut copy = NamedTempFile::new_in(folder)?;
    std::io::copy(&mut File::open(backup)?, &mut copy)?;
    copy.as_file().sync_all()?;
    Ok((copy.into_temp_path(), made_at(backup)))
}

fn write_copy(connection: &Connection, folder: &Path, name: &str) -> Result<(), Fault> {
    let backups = folder.join("backups");
    fs::create_dir_all(&backups)?;
    let copy = NamedTempFile::new_in(&backups)?.into_temp_path();
    connection.execute("VACUUM INTO ?", [path_text(&copy)?])?;
    File::options().write(true).open(&copy)?.sync_all()?;
    Ok(copy.persist(backups.join(name)).map_err(|failed| failed.error)?)
}

/// A file that will not go is left for next time.
fn prune(folder: &Path) {
    let mut days = BTreeSet::new();
    let unwanted = newest_first(folder, EDITED).into_iter().enumerate().filter(|(age, path)| {
        let is_last_of_its_day =
            days.insert(made_at(path).as_second() / 86_400) && days.len() <= DAYS_KEPT;
        *age >= NEWEST_KEPT && !is_last_of_its_day
    });
    unwanted.for_each(|(_, path)| drop(fs::remove_file(path)));
    let abandoned = newest_first(folder, ".tmp").into_iter();
    abandoned
        .filter(|path| Timestamp::now().duration_since(made_at(path)).as_hours() >= 1)
        .for_each(|path| drop(fs::remove_file(path)));
}

fn newest_first(folder: &Path, prefix: &str) -> Vec<PathBuf> {
    let entries = folder.join("backups").read_dir().into_iter().flatten().flatten();
    let named = entries.filter(|entry| entry.file_name().to_string_lossy().starts_with(prefix));
    let mut paths: Vec<_> = named.map(|entry| entry.path()).collect();
    paths.sort_by(|a, b| b.cmp(a));
    paths
}

fn made_at(path: &Path) -> Timestamp {
    let modified = path.metadata().and_then(|metadata| metadata.modified()).ok();
    modified.and_then(|time| time.try_into().ok()).unwrap_or_else(Timestamp::now)
}
