//! Reads and writes the dismissals and snoozes of attention items.

use std::collections::HashMap;

use jiff::Timestamp;
use rusqlite::{Connection, params};

use super::row::{TolerantRow, run};
use crate::model::{Attention, TaskNotesId};
use crate::store::StoreError;

/// The record that the user dismissed an attention item. It holds only while the item's `evidence`
/// stays the same.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Dismissal {
    pub evidence: i64,
    /// When a snooze ends. None for a dismissal.
    pub until: Option<Timestamp>,
}

/// Loads all dismissals, by the key of their item.
pub(in crate::store) fn load(
    connection: &Connection,
) -> Result<HashMap<String, Dismissal>, StoreError> {
    let mut statement = connection.prepare("SELECT item, evidence, until FROM dismissals")?;
    let rows = statement.query_map([], |row| {
        let dismissal = Dismissal { evidence: row.get(1)?, until: row.time(2)? };
        Ok((row.text(0)?.unwrap_or_default(), dismissal))
    })?;
    Ok(rows.collect::<Result<_, _>>()?)
}

pub(in crate::store) fn add(
    connection: &Connection,
    item: &Attention,
    until: Option<Timestamp>,
) -> Result<(), StoreError> {
    run(
        connection,
        "INSERT OR REPLACE INTO dismissals (item, evidence, until) VALUES (?, ?, ?)",
        params![item.dismissal_key(), item.evidence, until],
    )
}

pub(in crate::store) fn undo(connection: &Connection, item: &Attention) -> Result<(), StoreError> {
    run(connection, "DELETE FROM dismissals WHERE item = ?", [item.dismissal_key()])
}

/// Deletes a dismissal, unless it was renewed since it was read.
pub(in crate::store) fn end(
    connection: &Connection,
    key: &str,
    ended: Dismissal,
) -> Result<(), StoreError> {
    run(
        connection,
        "DELETE FROM dismissals WHERE item = ? AND evidence = ? AND until IS ?",
        params![key, ended.evidence, ended.until],
    )
}

pub(super) fn end_those_about(connection: &Connection, id: TaskNotesId) -> Result<(), StoreError> {
    run(connection, "DELETE FROM dismissals WHERE item GLOB '* ' || ?", [id.to_string()])
}
