//! Reads and writes review comments.

use jiff::Timestamp;
use rusqlite::{Connection, OptionalExtension, params};

use super::row::{TolerantRow, run};
use crate::Error;
use crate::model::{Comment, CommentId, RandomId, TaskNotesId};
use crate::store::StoreError;

/// Loads a task's comments, oldest first.
pub(in crate::store) fn load(
    connection: &Connection,
    notes: TaskNotesId,
) -> Result<Vec<Comment>, StoreError> {
    let mut statement = connection.prepare_cached("SELECT * FROM comments WHERE notebook = ?")?;
    let rows = statement.query_map([notes.0.0], |row| {
        let is_resolved = row.text("resolved_at")?.is_some();
        Ok(Comment {
            id: CommentId(RandomId(row.get("id")?)),
            path: row.text("path")?.unwrap_or_default(),
            start_path: row.text("start_path")?,
            text: row.text("text")?.unwrap_or_default(),
            created_at: row.time("created_at")?.unwrap_or_default(),
            resolved_at: is_resolved.then_some(row.time("resolved_at")?.unwrap_or_default()),
            anchor: row.bytes("anchor")?,
        })
    })?;
    let mut comments: Vec<_> = rows.collect::<Result<_, _>>()?;
    comments.sort_by_key(|comment| (comment.created_at, comment.id));
    Ok(comments)
}

pub(in crate::store) fn text(
    connection: &Connection,
    id: CommentId,
) -> Result<Option<String>, StoreError> {
    let mut statement = connection.prepare_cached("SELECT text FROM comments WHERE id = ?")?;
    Ok(statement.query_row([id.0.0], |row| row.text(0)).optional()?.flatten())
}

/// Adds a comment, or changes only the text of one that is already stored.
pub(in crate::store) fn save(
    connection: &Connection,
    notes: TaskNotesId,
    comment: &Comment,
) -> Result<(), StoreError> {
    comment.check()?;
    let Comment { id, path, start_path, text, created_at, resolved_at, anchor } = comment;
    run(
        connection,
        "INSERT INTO comments (id, notebook, path, start_path, text, anchor, created_at, resolved_at) \
     VALUES (?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT DO UPDATE SET text = excluded.text",
        params![
            id.0.0,
            notes.0.0,
            path,
            start_path,
            text,
            anchor.as_deref(),
            created_at,
            resolved_at
        ],
    )
}

pub(in crate::store) fn resolve(
    connection: &Connection,
    id: CommentId,
    at: Option<Timestamp>,
) -> Result<(), StoreError> {
    let statement = "UPDATE comments SET resolved_at = iif(?1 IS NULL, NULL, coalesce(resolved_at, ?1)) \
         WHERE id = ?2";
    match connection.execute(statement, params![at, id.0.0])? {
        0 => Err(Error::Refused("that comment was deleted meanwhile".into()).into()),
        _ => Ok(()),
    }
}

pub(in crate::store) fn delete(connection: &Connection, id: CommentId) -> Result<(), StoreError> {
    run(connection, "DELETE FROM comments WHERE id = ?", [id.0.0])
}
