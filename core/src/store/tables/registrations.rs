//! Reads and writes the registered repositories. Removing one only hides its row, so adding it
//! again restores its notes.

use std::path::PathBuf;
use std::sync::Arc;

use jiff::Timestamp;
use rusqlite::{Connection, params};

use super::row::{TolerantRow, path_text, run};
use crate::Error;
use crate::model::{FlagKind, Location, RefName, Registration, RepoId, TaskRef, checked_alias};
use crate::store::StoreError;

pub(in crate::store) fn visible(
    connection: &Connection,
) -> Result<Vec<Arc<Registration>>, StoreError> {
    Ok(all(connection)?
        .into_iter()
        .filter(|(_, is_visible)| *is_visible)
        .map(|(one, _)| Arc::new(one))
        .collect())
}

/// Loads every stored repository, with whether it is observed. The observed ones come first, in the
/// user's order.
pub(in crate::store) fn all(
    connection: &Connection,
) -> Result<Vec<(Registration, bool)>, StoreError> {
    let mut aliases = connection
        .prepare_cached("SELECT branch, alias FROM branch_aliases WHERE repository = ?")?;
    let mut muted =
        connection.prepare_cached("SELECT kind FROM muted_flags WHERE repository = ?")?;
    let mut former =
        connection.prepare_cached("SELECT path FROM former_paths WHERE repository = ?")?;
    let mut detached = connection.prepare_cached(
        "SELECT home FROM notebooks WHERE repository = ? AND home GLOB 'worktree:*'",
    )?;
    let mut rows =
        connection.prepare_cached("SELECT * FROM repositories ORDER BY position NULLS LAST, id")?;
    let mut rows = rows.query([])?;
    let mut found = Vec::new();
    while let Some(row) = rows.next()? {
        let Some((path, common_dir)) = row.key("path")?.zip(row.key("common_dir")?) else {
            continue;
        };
        let id: i64 = row.get("id")?;
        let aliases =
            aliases.query_map([id], |row| Ok(row.key(0)?.map(RefName::new).zip(row.text(1)?)))?;
        let former = former.query_map([id], |row| Ok(row.key(0)?.map(PathBuf::from)))?;
        let detached = detached.query_map([id], |row| Ok(row.key(0)?.and_then(TaskRef::parse)))?;
        let muted = muted.query_map([id], |row| {
            Ok(row.key(0)?.and_then(|kind| kind.parse::<FlagKind>().ok()))
        })?;
        let registration = Registration {
            id: RepoId(id),
            location: Location { path: path.into(), common_dir: common_dir.into() },
            chosen_base: row.key("chosen_base")?.map(RefName::new),
            // Only the exact value that repobs writes counts as consent to use the network.
            pull_requests: row.get::<_, i64>("pull_requests")? == 1,
            muted_flags: muted.filter_map(Result::transpose).collect::<Result<_, _>>()?,
            branch_aliases: aliases.filter_map(Result::transpose).collect::<Result<_, _>>()?,
            registered_at: row.time("registered_at")?.unwrap_or_default(),
            former_paths: former.filter_map(Result::transpose).collect::<Result<_, _>>()?,
            noted_worktrees: detached.filter_map(Result::transpose).collect::<Result<_, _>>()?,
        };
        found.push((registration, row.get::<_, Option<i64>>("position")?.is_some()));
    }
    Ok(found)
}

fn find(
    connection: &Connection,
    location: &Location,
) -> Result<Option<(Registration, bool)>, StoreError> {
    Ok(all(connection)?.into_iter().find(|(known, _)| known.location.is_same_clone(location)))
}

/// Adds a row for a repository that is not observed.
pub(in crate::store) fn add_hidden(
    connection: &Connection,
    location: &Location,
    now: Timestamp,
) -> Result<RepoId, StoreError> {
    let values = params![path_text(&location.common_dir)?, path_text(&location.path)?, now];
    connection.execute(
        "INSERT INTO repositories (common_dir, path, registered_at) VALUES (?, ?, ?)",
        values,
    )?;
    Ok(RepoId(connection.last_insert_rowid()))
}

pub(in crate::store) fn register(
    connection: &Connection,
    location: &Location,
    now: Timestamp,
) -> Result<(), StoreError> {
    let RepoId(id) = match find(connection, location)? {
        Some((known, _)) => known.id,
        None => add_hidden(connection, location, now)?,
    };
    connection.execute(
        "UPDATE repositories SET registered_at = ?, position = (SELECT coalesce(max(position), 0) + 1 FROM repositories) \
         WHERE id = ? AND position IS NULL",
        params![now, id],
    )?;
    // A separate Git directory does not record its main worktree, so keep a path that was found
    // through the worktree.
    if location.path != location.common_dir {
        connection.execute(
            "UPDATE repositories SET path = ? WHERE id = ?",
            params![path_text(&location.path)?, id],
        )?;
    }
    Ok(())
}

pub(in crate::store) fn relocate(
    connection: &Connection,
    id: RepoId,
    location: &Location,
) -> Result<(), StoreError> {
    match find(connection, location)?.filter(|(other, _)| other.id != id) {
        Some((other, true)) if !visible(connection)?.iter().any(|repo| repo.id == id) => {
            return move_rows(connection, id, other.id);
        }
        Some((other, true)) => {
            return Err(Error::Refused(format!(
                "{} is already observed as {}",
                location.path.display(),
                other.name()
            ))
            .into());
        }
        Some((hidden, false)) => {
            move_rows(connection, hidden.id, id)?;
            // The emptied row takes the old location, so that only one row is found at the new one.
            connection.execute(
                "UPDATE repositories SET (common_dir, path) = \
                 (SELECT common_dir, path FROM repositories WHERE id = ?) WHERE id = ?",
                [id.0, hidden.id.0],
            )?;
        }
        None => {}
    }
    let (common_dir, path) = (path_text(&location.common_dir)?, path_text(&location.path)?);
    connection.execute(
        "INSERT OR IGNORE INTO former_paths (repository, path) \
         SELECT id, path FROM repositories WHERE id = ?",
        [id.0],
    )?;
    connection.execute(
        "UPDATE repositories SET common_dir = ?, path = ? WHERE id = ?",
        params![common_dir, path, id.0],
    )?;
    Ok(())
}

/// Moves what is stored about one repository to another, when the two prove to be the same clone.
fn move_rows(connection: &Connection, from: RepoId, to: RepoId) -> Result<(), StoreError> {
    let tables = [
        "branch_aliases",
        "notebooks",
        "landings",
        "muted_flags",
        "former_paths",
        "worktree_paths",
    ];
    for table in tables {
        let statement = format!("UPDATE OR IGNORE {table} SET repository = ? WHERE repository = ?");
        connection.execute(&statement, [to.0, from.0])?;
    }
    Ok(())
}

pub(in crate::store) fn show_flags(
    connection: &Connection,
    id: RepoId,
    kind: FlagKind,
    is_on: bool,
) -> Result<(), StoreError> {
    let statement = if is_on {
        "DELETE FROM muted_flags WHERE repository = ? AND kind = ?"
    } else {
        "INSERT OR IGNORE INTO muted_flags (repository, kind) VALUES (?, ?)"
    };
    run(connection, statement, params![id.0, kind.to_string()])
}

pub(in crate::store) fn alias_branch(
    connection: &Connection,
    id: RepoId,
    branch: &RefName,
    alias: &str,
) -> Result<(), StoreError> {
    match checked_alias(alias)? {
        Some(alias) => run(
            connection,
            "INSERT INTO branch_aliases (repository, branch, alias) VALUES (?1, ?2, ?3) \
             ON CONFLICT DO UPDATE SET alias = ?3",
            params![id.0, branch.full(), alias],
        ),
        None => run(
            connection,
            "DELETE FROM branch_aliases WHERE repository = ? AND branch = ?",
            params![id.0, branch.full()],
        ),
    }
}
