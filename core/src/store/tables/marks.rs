//! Reads and writes seen marks.

use std::cell::RefCell;
use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use rusqlite::{Connection, OptionalExtension, params};

use super::row::{TolerantRow, run};
use crate::model::{MarkChange, Marks, RandomId, TaskNotesId};
use crate::store::StoreError;

/// The seen marks of each current task, with the stamp that they were read at. They can be many, so
/// they are read again only when the stamp changes.
#[derive(Default)]
pub(in crate::store) struct MarkCache(RefCell<HashMap<TaskNotesId, (i64, Arc<Marks>)>>);

impl MarkCache {
    pub fn load(
        &self,
        connection: &Connection,
        id: TaskNotesId,
        stamp: i64,
    ) -> Result<Arc<Marks>, StoreError> {
        if let Some((_, marks)) = self.0.borrow().get(&id).filter(|(own, _)| *own == stamp) {
            return Ok(marks.clone());
        }
        let marks = Arc::new(load(connection, id)?);
        self.0.borrow_mut().insert(id, (stamp, marks.clone()));
        Ok(marks)
    }

    /// Evicts every task that is not in `current`.
    pub fn retain(&self, current: &HashSet<TaskNotesId>) {
        self.0.borrow_mut().retain(|id, _| current.contains(id));
    }
}

pub(in crate::store) fn load(
    connection: &Connection,
    id: TaskNotesId,
) -> Result<Marks, StoreError> {
    let mut statement =
        connection.prepare_cached("SELECT path, hashes FROM marks WHERE notebook = ?")?;
    let rows = statement
        .query_map([id.0.0], |row| Ok(row.key(0)?.map(str::to_owned).zip(row.bytes(1)?)))?;
    Ok(rows.filter_map(Result::transpose).collect::<Result<_, _>>()?)
}

pub(in crate::store) fn set(
    connection: &Connection,
    id: TaskNotesId,
    changes: &[MarkChange],
) -> Result<(), StoreError> {
    let mut stored =
        connection.prepare_cached("SELECT hashes FROM marks WHERE notebook = ? AND path = ?")?;
    for change in changes.iter().flat_map(MarkChange::parts) {
        let path = change.path();
        let before = stored.query_row(params![id.0.0, path], |row| row.bytes(0)).optional()?;
        match change.apply(before.flatten().as_deref()) {
            Some(hashes) => run(
                connection,
                "INSERT INTO marks (notebook, path, hashes) VALUES (?1, ?2, ?3) \
                 ON CONFLICT DO UPDATE SET hashes = ?3",
                params![id.0.0, path, &hashes[..]],
            )?,
            None => run(
                connection,
                "DELETE FROM marks WHERE notebook = ? AND path = ?",
                params![id.0.0, path],
            )?,
        }
    }
    restamp(connection, id)
}

/// Adds marks for the files that have none.
pub(in crate::store) fn add_missing(
    connection: &Connection,
    id: TaskNotesId,
    marks: &Marks,
) -> Result<(), StoreError> {
    for (path, hashes) in marks {
        run(
            connection,
            "INSERT OR IGNORE INTO marks (notebook, path, hashes) VALUES (?, ?, ?)",
            params![id.0.0, path, &hashes[..]],
        )?;
    }
    restamp(connection, id)
}

pub(in crate::store) fn clear(connection: &Connection, id: TaskNotesId) -> Result<(), StoreError> {
    if connection.execute("DELETE FROM marks WHERE notebook = ?", [id.0.0])? > 0 {
        restamp(connection, id)?;
    }
    Ok(())
}

/// Gives a task's marks a new stamp. It is random, because a counter could repeat a value after a
/// backup is restored.
fn restamp(connection: &Connection, id: TaskNotesId) -> Result<(), StoreError> {
    run(
        connection,
        "UPDATE notebooks SET marks_stamp = ? WHERE id = ?",
        [RandomId::new().0, id.0.0],
    )
}
