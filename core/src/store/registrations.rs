//! Repositories as rows. Unregistering only hides one, so adding it again restores it.

use std::path::PathBuf;
use std::sync::Arc;

use jiff::Timestamp;
use rusqlite::{Connection, params};

use super::{Fault, path_text};
use crate::Error;
use crate::model::*;

pub(super) fn visible(connection: &Connection) -> Result<Vec<Arc<Registration>>, Fault> {
    Ok(all(connection)?
        .into_iter()
        .filter(|(_, is_visible)| *is_visible)
        .map(|(one, _)| Arc::new(one))
        .collect())
}

/// Each with whether it is observed; those come first, in the user's order.
pub(super) fn all(connection: &Connection) -> Result<Vec<(Registration, bool)>, Fault> {
    let mut aliases = connection
        .prepare_cached("SELECT branch, alias FROM branch_aliases WHERE repository = ?")?;
    let mut former =
        connection.prepare_cached("SELECT path FROM former_paths WHERE repository = ?")?;
    let mut rows =
        connection.prepare_cached("SELECT * FROM repositories ORDER BY position NULLS LAST, id")?;
    let found = rows.query_map([], |row| {
        let id: i64 = row.get("id")?;
        let path = |column| row.get::<_, String>(column).map(PathBuf::from);
        let aliases = aliases
            .query_map([id], |row| Ok((RefName::new(row.get::<_, String>(0)?), row.get(1)?)))?;
        let registration = Registration {
            id: RepoId(id),
            location: Location { path: path("path")?, common_dir: path("common_dir")? },
            chosen_base: row.get::<_, Option<String>>("chosen_base")?.map(RefName::new),
            pull_requests: row.get("pull_requests")?,
            branch_aliases: aliases.collect::<Result<_, _>>()?,
            registered_at: row.get("registered_at")?,
            former_paths: former
                .query_map([id], |row| row.get::<_, String>(0).map(PathBuf::from))?
                .collect::<Result<_, _>>()?,
        };
        Ok((registration, row.get::<_, Option<i64>>("position")?.is_some()))
    })?;
    Ok(found.collect::<Result<_, _>>()?)
}

fn find(
    connection: &Connection,
    location: &Location,
) -> Result<Option<(Registration, bool)>, Fault> {
    Ok(all(connection)?.into_iter().find(|(known, _)| known.location.is_same_clone(location)))
}

/// The repository's row, added hidden if there is none.
pub(super) fn row_for(
    connection: &Connection,
    location: &Location,
    now: Timestamp,
) -> Result<RepoId, Fault> {
    if let Some((known, _)) = find(connection, location)? {
        return Ok(known.id);
    }
    let values = params![path_text(&location.common_dir)?, path_text(&location.path)?, now];
    connection.execute(
        "INSERT INTO repositories (common_dir, path, registered_at) VALUES (?, ?, ?)",
        values,
    )?;
    Ok(RepoId(connection.last_insert_rowid()))
}

pub(super) fn register(
    connection: &Connection,
    location: &Location,
    now: Timestamp,
) -> Result<(), Fault> {
    let id = row_for(connection, location, now)?.0;
    connection.execute(
        "UPDATE repositories SET registered_at = ?, position = (SELECT coalesce(max(position), 0) + 1 FROM repositories) \
         WHERE id = ? AND position IS NULL",
        params![now, id],
    )?;
    // A separate Git directory does not know its main worktree; only a path through that does.
    if location.path != location.common_dir {
        connection.execute(
            "UPDATE repositories SET path = ? WHERE id = ?",
            params![path_text(&location.path)?, id],
        )?;
    }
    Ok(())
}

pub(super) fn relocate(
    connection: &Connection,
    id: RepoId,
    location: &Location,
) -> Result<(), Fault> {
    match find(connection, location)?.filter(|(other, _)| other.id != id) {
        Some((other, true)) => {
            return Err(Error::Refused(format!(
                "{} is already observed as {}",
                location.path.display(),
                other.name()
            ))
            .into());
        }
        Some((hidden, false)) => {
            connection.execute(
                "UPDATE OR IGNORE branch_aliases SET repository = ? WHERE repository = ?",
                [id.0, hidden.id.0],
            )?;
        }
        None => {}
    }
    let (common_dir, path) = (path_text(&location.common_dir)?, path_text(&location.path)?);
    connection.execute(
        "INSERT OR IGNORE INTO former_paths SELECT id, path FROM repositories WHERE id = ?",
        [id.0],
    )?;
    connection.execute(
        "UPDATE repositories SET common_dir = ?, path = ? WHERE id = ?",
        params![common_dir, path, id.0],
    )?;
    Ok(())
}

pub(super) fn alias_branch(
    connection: &Connection,
    id: RepoId,
    branch: &RefName,
    alias: &str,
) -> Result<(), Fault> {
    match checked_alias(alias)? {
        Some(alias) => connection.execute(
            "INSERT OR REPLACE INTO branch_aliases VALUES (?, ?, ?)",
            params![id.0, branch.full(), alias],
        ),
        None => connection.execute(
            "DELETE FROM branch_aliases WHERE repository = ? AND branch = ?",
            params![id.0, branch.full()],
        ),
    }?;
    Ok(())
}
