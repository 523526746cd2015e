//! Reads columns that a later release or another tool may have filled differently. A value that is
//! not understood reads as None and stays in the database as it is.

use std::path::Path;
use std::sync::Arc;

use jiff::Timestamp;
use rusqlite::types::ValueRef;
use rusqlite::{Connection, Params, Result, Row, RowIndex};

use crate::Error;
use crate::store::StoreError;

/// Column readers that return None for a value of an unexpected type, instead of failing.
pub(in crate::store) trait TolerantRow {
    /// Reads text that is shown to people. Bytes that are not UTF-8 become replacement characters.
    fn text(&self, column: impl RowIndex) -> Result<Option<String>>;

    /// Reads text that identifies something, which must be valid UTF-8 to be used at all.
    fn key(&self, column: impl RowIndex) -> Result<Option<&str>>;

    fn time(&self, column: impl RowIndex) -> Result<Option<Timestamp>>;

    fn bytes(&self, column: impl RowIndex) -> Result<Option<Arc<[u8]>>>;
}

impl TolerantRow for Row<'_> {
    fn text(&self, column: impl RowIndex) -> Result<Option<String>> {
        let (ValueRef::Text(bytes) | ValueRef::Blob(bytes)) = self.get_ref(column)? else {
            return Ok(None);
        };
        Ok(Some(String::from_utf8_lossy(bytes).into_owned()))
    }

    fn key(&self, column: impl RowIndex) -> Result<Option<&str>> {
        Ok(self.get_ref(column)?.as_str().ok())
    }

    fn time(&self, column: impl RowIndex) -> Result<Option<Timestamp>> {
        Ok(self.key(column)?.and_then(|text| text.parse().ok()))
    }

    fn bytes(&self, column: impl RowIndex) -> Result<Option<Arc<[u8]>>> {
        Ok(self.get_ref(column)?.as_blob().ok().map(Arc::from))
    }
}

pub(in crate::store) fn run(
    connection: &Connection,
    statement: &str,
    values: impl Params,
) -> Result<(), StoreError> {
    connection.prepare_cached(statement)?.execute(values)?;
    Ok(())
}

/// A path as text for storing. One that is not Unicode is refused, so that it is not mangled.
pub(in crate::store) fn path_text(path: &Path) -> Result<&str, Error> {
    path.to_str()
        .ok_or_else(|| Error::Refused(format!("{}: the path is not valid Unicode", path.display())))
}
