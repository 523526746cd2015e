//! Keeps stored notes attached to their tasks when branches are renamed or deleted.

use jiff::{SignedDuration, Timestamp};
use rusqlite::{Connection, params};

use super::tables::row::run;
use super::tables::task_notes::{TaskNotesHeader, delete, exists, headers, set_identity};
use super::tables::{annotations, comments, marks};
use super::{StoreError, exchange};
use crate::model::{Annotation, Rekey, TaskNotesId};

/// How long the seen marks of a deleted task are kept, in case it is restored.
const MARKS_KEPT: SignedDuration = SignedDuration::from_hours(30 * 24);

pub(super) fn rekey(
    connection: &Connection,
    rekeys: &[Rekey],
    now: Timestamp,
) -> Result<(), StoreError> {
    for rekey in rekeys {
        match rekey {
            Rekey::SetIdentity(id, identity) => set_identity(connection, *id, identity, now)?,
            Rekey::End(id) => run(
                connection,
                "UPDATE notebooks SET ended_at = coalesce(ended_at, ?) WHERE id = ?",
                params![now, id.0.0],
            )?,
            Rekey::Merge { from, into } => merge(connection, *from, *into)?,
        }
    }
    drop_old_marks(connection, now)
}

fn merge(connection: &Connection, from: TaskNotesId, into: TaskNotesId) -> Result<(), StoreError> {
    if !exists(connection, from)? || !exists(connection, into)? {
        return Ok(());
    }
    let before = annotations::load_one(connection, &into)?;
    let after = exchange::combine(&before, annotations::load_one(connection, &from)?);
    if after != before {
        annotations::save_written(connection, &into, &before, &after)?;
    }
    marks::add_missing(connection, into, &marks::load(connection, from)?)?;
    run(connection, "UPDATE comments SET notebook = ? WHERE notebook = ?", [into.0.0, from.0.0])?;
    let keep_choice = "UPDATE notebooks SET compared_with = \
                       (SELECT compared_with FROM notebooks WHERE id = ?) \
                       WHERE id = ? AND compared_with IS NULL";
    run(connection, keep_choice, [from.0.0, into.0.0])?;
    delete(connection, from)
}

/// Deletes the seen marks of tasks that have been gone for long. The task's row goes too, but only
/// if the user never wrote anything about it.
fn drop_old_marks(connection: &Connection, now: Timestamp) -> Result<(), StoreError> {
    for TaskNotesHeader { id, identity, .. } in headers(connection)? {
        if identity.ended_at.is_none_or(|at| now.duration_since(at) < MARKS_KEPT) {
            continue;
        }
        let is_unwritten = annotations::load_one(connection, &id)? == Annotation::default()
            && comments::load(connection, id)?.is_empty();
        if is_unwritten { delete(connection, id)? } else { marks::clear(connection, id)? }
    }
    Ok(())
}
