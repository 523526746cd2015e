//! Reads and writes single named values, each stored as JSON.

use rusqlite::{Connection, OptionalExtension};

use super::row::{TolerantRow, run};
use crate::store::StoreError;

pub(in crate::store) const VIEW: &str = "view";

pub(in crate::store) fn value(
    connection: &Connection,
    name: &str,
) -> Result<Option<String>, StoreError> {
    let query = "SELECT json FROM preferences WHERE name = ?";
    Ok(connection.query_row(query, [name], |row| row.text(0)).optional()?.flatten())
}

pub(in crate::store) fn set_value(
    connection: &Connection,
    name: &str,
    json: &str,
) -> Result<(), StoreError> {
    run(
        connection,
        "INSERT INTO preferences (name, json) VALUES (?1, ?2) ON CONFLICT DO UPDATE SET json = ?2",
        [name, json],
    )
}
