//! The revision number, by which one process notices another's writes. Every change to the user's
//! data increases it, but saving only the window's state does not.

use rusqlite::Connection;

use super::row::run;
use crate::model::Revision;
use crate::store::StoreError;

pub(in crate::store) fn revision(connection: &Connection) -> Result<Revision, StoreError> {
    let query = "SELECT coalesce(max(number), 0) FROM revision";
    Ok(Revision(connection.query_row(query, [], |row| row.get(0))?))
}

pub(in crate::store) fn next_revision(connection: &Connection) -> Result<Revision, StoreError> {
    if connection.execute("UPDATE revision SET number = number + 1", [])? == 0 {
        run(connection, "INSERT INTO revision (number) VALUES (1)", [])?;
    }
    revision(connection)
}
