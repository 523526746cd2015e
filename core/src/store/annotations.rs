//! Annotations as rows.

use std::collections::BTreeMap;
use std::path::PathBuf;

use rusqlite::{Connection, Row, params};

use super::Fault;
use crate::model::*;

/// One session's annotation, or with none named, all of them.
pub(super) fn load(
    connection: &Connection,
    only: Option<&SessionId>,
) -> Result<BTreeMap<SessionId, Annotation>, Fault> {
    let mut found = BTreeMap::<SessionId, Annotation>::new();
    let mut each_row =
        |table: &str, order: &str, read: fn(&Row, &mut Annotation) -> rusqlite::Result<()>| {
            let filter = if only.is_some() { "WHERE session = ?" } else { "" };
            let mut statement = connection
                .prepare_cached(&format!("SELECT * FROM {table} {filter} ORDER BY {order}"))?;
            let mut rows =
                statement.query(rusqlite::params_from_iter(only.map(SessionId::to_string)))?;
            while let Some(row) = rows.next()? {
                read(row, found.entry(row.get::<_, String>("session")?.parse()?).or_default())?;
            }
            Ok::<_, Fault>(())
        };
    each_row("annotations", "session", |row, annotation| {
        annotation.review = row.get::<_, String>("review")?.parse().unwrap_or_default();
        annotation.review_set_at = row.get("review_set_at")?;
        annotation.review_head =
            row.get::<_, Option<String>>("review_head")?.map(|head| CommitId(head.into()));
        annotation.alias = row.get("alias")?;
        annotation.note = row.get("note")?;
        annotation.updated_at = row.get("updated_at")?;
        // The first release could date a review by a log whose clock ran ahead.
        if annotation.updated_at.is_some() {
            annotation.review_set_at = annotation.review_set_at.min(annotation.updated_at);
        }
        annotation.last_known = LastKnown {
            title: row.get("last_title")?,
            cwd: row.get::<_, Option<String>>("last_cwd")?.map(PathBuf::from),
            activity_at: row.get("last_activity_at")?,
        };
        Ok(())
    })?;
    each_row("tags", "session", |row, annotation| {
        row.get("tag").map(|tag| _ = annotation.tags.insert(tag))
    })?;
    each_row("kept_notes", "session, position", |row, annotation| {
        row.get("text").map(|text| annotation.kept_notes.push(text))
    })?;
    each_row("checklist", "session, position", |row, annotation| {
        annotation.checklist.push(ChecklistItem {
            id: ItemId(row.get("item")?),
            text: row.get("text")?,
            created_at: row.get("created_at")?,
            completed_at: row.get("completed_at")?,
        });
        Ok(())
    })?;
    Ok(found)
}

pub(super) fn load_one(connection: &Connection, id: &SessionId) -> Result<Annotation, Fault> {
    Ok(load(connection, Some(id))?.remove(id).unwrap_or_default())
}

pub(super) fn save(
    connection: &Connection,
    id: &SessionId,
    annotation: &Annotation,
) -> Result<(), Fault> {
    delete(connection, id)?;
    let session = id.to_string();
    connection
        .prepare_cached("INSERT INTO annotations VALUES (?, ?, ?, ?, ?, ?, ?, '', NULL, NULL)")?
        .execute(params![
            session,
            annotation.review.to_string(),
            annotation.review_set_at,
            annotation.review_head.as_ref().map(CommitId::full),
            annotation.alias,
            annotation.note,
            annotation.updated_at,
        ])?;
    remember(connection, id, &annotation.last_known)?;
    for tag in &annotation.tags {
        connection.prepare_cached("INSERT INTO tags VALUES (?, ?)")?.execute([&session, tag])?;
    }
    for (text, position) in annotation.kept_notes.iter().zip(0_i64..) {
        connection
            .prepare_cached("INSERT INTO kept_notes VALUES (?, ?, ?)")?
            .execute(params![session, position, text])?;
    }
    for (item, position) in annotation.checklist.iter().zip(0_i64..) {
        let values =
            params![session, position, item.id.0, item.text, item.created_at, item.completed_at];
        connection
            .prepare_cached("INSERT INTO checklist VALUES (?, ?, ?, ?, ?, ?)")?
            .execute(values)?;
    }
    Ok(())
}

pub(super) fn remember(
    connection: &Connection,
    id: &SessionId,
    known: &LastKnown,
) -> Result<(), Fault> {
    let cwd = known.cwd.as_ref().map(|cwd| cwd.to_string_lossy());
    connection
        .prepare_cached("UPDATE annotations SET last_title = ?, last_cwd = ?, last_activity_at = ? WHERE session = ?")?
        .execute(params![known.title, cwd, known.activity_at, id.to_string()])?;
    Ok(())
}

pub(super) fn delete(connection: &Connection, id: &SessionId) -> Result<(), Fault> {
    for table in ["tags", "kept_notes", "checklist", "annotations"] {
        connection
            .prepare_cached(&format!("DELETE FROM {table} WHERE session = ?"))?
            .execute([id.to_string()])?;
    }
    Ok(())
}
