//! Stores messages for the user about their data, until they are dismissed.

use rusqlite::Connection;

use super::preferences::{set_value, value};
use super::revisions::next_revision;
use super::row::{TolerantRow, run};
use super::settings;
use crate::store::StoreError;

/// The preference that holds the dismissed notice about unreadable settings. That notice is worked
/// out on each read, so only its dismissal is stored.
const DISMISSED: &str = "dismissed notice";

pub(in crate::store) fn all(connection: &Connection) -> Result<Vec<String>, StoreError> {
    let mut stored = connection.prepare("SELECT text FROM notices ORDER BY rowid")?;
    let stored = stored.query_map([], |row| Ok(row.text(0)?.unwrap_or_default()))?;
    let mut notices: Vec<_> = stored.collect::<Result<_, _>>()?;
    if let Some(notice) = settings::load(connection)?.notice()
        && value(connection, DISMISSED)? != Some(as_json(&notice))
    {
        notices.push(notice);
    }
    Ok(notices)
}

pub(in crate::store) fn add(connection: &Connection, notice: &str) -> Result<(), StoreError> {
    log::warn!("{notice}");
    run(connection, "INSERT INTO notices (text) VALUES (?)", [notice])?;
    next_revision(connection).map(drop)
}

pub(in crate::store) fn dismiss(connection: &Connection) -> Result<(), StoreError> {
    if let Some(notice) = settings::load(connection)?.notice() {
        set_value(connection, DISMISSED, &as_json(&notice))?;
    }
    run(connection, "DELETE FROM notices", [])
}

fn as_json(text: &str) -> String {
    serde_json::Value::from(text).to_string()
}
