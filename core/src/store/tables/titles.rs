//! Stores sessions' titles, and erases replaced ones.
//!
//! A stored title can prove to be prompt text, so one that is replaced is erased from the database,
//! its write-ahead log and its backups. The pending erasure is recorded with the new title, so it
//! survives a crash or a full disk.

use std::path::Path;

use rusqlite::{Connection, params};

use super::row::{TolerantRow, run};
use crate::model::SessionId;
use crate::store::StoreError;
use crate::store::database::{backup, lock_folder};

/// The prefix of a preference that records a pending erasure. The session's id follows it, and the
/// value is the new title.
const PENDING: &str = "replaced title of ";

/// A session's new title, whose old title has yet to be erased from the database and its backups.
struct Replacement {
    session: String,
    title: String,
}

pub(in crate::store) fn replace(
    connection: &Connection,
    id: &SessionId,
    title: &str,
) -> Result<(), StoreError> {
    let session = id.to_string();
    run(
        connection,
        "INSERT OR REPLACE INTO preferences (name, json) SELECT ?1 || session, json_quote(?3) \
         FROM annotations WHERE session = ?2 AND last_title IS NOT ?3 AND (last_title NOT IN ('', ?4) \
         OR EXISTS (SELECT 1 FROM preferences WHERE name = ?1 || ?2))",
        params![PENDING, session, title, id.plain_title()],
    )?;
    run(connection, "UPDATE annotations SET last_title = ? WHERE session = ?", [title, &session])
}

/// Erases replaced session titles from the database, its write-ahead log and its backups. It must
/// run outside a transaction, and costs one look-up if no erasure is pending.
pub(in crate::store) fn erase_replaced(
    connection: &Connection,
    folder: &Path,
) -> Result<(), StoreError> {
    if pending(connection)?.is_empty() {
        return Ok(());
    }
    let _lock = lock_folder(folder)?;
    let pending = pending(connection)?;
    // Free space in a page can hold copies that no row points to.
    connection.execute_batch("VACUUM")?;
    let is_log_in_use: bool =
        connection.query_row("PRAGMA wal_checkpoint(TRUNCATE)", [], |row| row.get(0))?;
    backup::amend_all(
        folder,
        |copy| has_old_titles(copy, &pending),
        |copy| replace_old_titles(copy, &pending),
    )?;
    if is_log_in_use {
        return Ok(());
    }
    let transaction = connection.unchecked_transaction()?;
    for Replacement { session, title } in &pending {
        let settle = "DELETE FROM preferences WHERE name = ? || ? AND json = json_quote(?)";
        run(&transaction, settle, [PENDING, session, title])?;
    }
    Ok(transaction.commit()?)
}

fn pending(connection: &Connection) -> Result<Vec<Replacement>, StoreError> {
    let mut statement = connection.prepare_cached(
        "SELECT substr(name, length(?1) + 1), json ->> '$' FROM preferences \
         WHERE name GLOB ?1 || '*' AND json_valid(json)",
    )?;
    let rows = statement.query_map([PENDING], |row| {
        let (session, title) = (row.text(0)?.unwrap_or_default(), row.text(1)?.unwrap_or_default());
        Ok(Replacement { session, title })
    })?;
    Ok(rows.collect::<Result<_, _>>()?)
}

fn has_old_titles(copy: &Connection, pending: &[Replacement]) -> Result<bool, StoreError> {
    let mut statement =
        copy.prepare("SELECT 1 FROM annotations WHERE session = ? AND last_title IS NOT ?")?;
    for Replacement { session, title } in pending {
        if statement.exists([session, title])? {
            return Ok(true);
        }
    }
    Ok(false)
}

fn replace_old_titles(copy: &Connection, pending: &[Replacement]) -> Result<(), StoreError> {
    for Replacement { session, title } in pending {
        run(copy, "UPDATE annotations SET last_title = ? WHERE session = ?", [title, session])?;
        run(copy, "DELETE FROM preferences WHERE name = ? || ?", [PENDING, session])?;
    }
    Ok(())
}
