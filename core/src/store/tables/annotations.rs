//! Reads and writes annotations. A save writes only what changed, so values and columns that this
//! release does not understand survive it.

use std::collections::{BTreeMap, HashSet};
use std::fmt::Display;
use std::path::PathBuf;

use jiff::Timestamp;
use rusqlite::{Connection, Row, ToSql, params, params_from_iter};

use super::row::{TolerantRow, run};
use super::titles;
use crate::model::{
    Annotation, ChecklistItem, CommitId, ItemId, LastKnown, PackedBaseline, SessionId,
};
use crate::store::StoreError;

type ReadRow = fn(&Row, &mut Annotation) -> rusqlite::Result<()>;

/// Loads the annotation with the key `only`, or all of them. The key is the id of a session or of a
/// task's notes.
pub(in crate::store) fn load(
    connection: &Connection,
    only: Option<&str>,
) -> Result<BTreeMap<String, Annotation>, StoreError> {
    let tables: [(&str, &str, ReadRow); 4] = [
        ("annotations", "session", read_fields),
        ("tags", "session", read_tag),
        ("kept_notes", "session, position", read_kept_note),
        ("checklist", "session, position", read_item),
    ];
    let filter = if only.is_some() { "WHERE session = ?" } else { "" };
    let mut found = BTreeMap::<String, Annotation>::new();
    for (table, order, read) in tables {
        let mut statement = connection
            .prepare_cached(&format!("SELECT * FROM {table} {filter} ORDER BY {order}"))?;
        let mut rows = statement.query(params_from_iter(only))?;
        while let Some(row) = rows.next()? {
            if let Some(id) = row.key("session")? {
                read(row, found.entry(id.to_owned()).or_default())?;
            }
        }
    }
    Ok(found)
}

pub(in crate::store) fn load_one(
    connection: &Connection,
    id: &impl Display,
) -> Result<Annotation, StoreError> {
    Ok(load(connection, Some(&id.to_string()))?.into_values().next().unwrap_or_default())
}

/// Picks out the annotations of sessions. Those of agents that this release does not know are
/// skipped.
pub(in crate::store) fn of_sessions(
    all: BTreeMap<String, Annotation>,
) -> impl Iterator<Item = (SessionId, Annotation)> {
    all.into_iter().filter_map(|(id, annotation)| Some((exact_id(&id)?, annotation)))
}

/// Parses a stored session id exactly. Ordinary parsing trims spaces, and a row that has them would
/// then not be found again.
fn exact_id(text: &str) -> Option<SessionId> {
    text.parse().ok().filter(|_| text.trim() == text)
}

fn read_fields(row: &Row, annotation: &mut Annotation) -> rusqlite::Result<()> {
    annotation.review = row.key("review")?.and_then(|text| text.parse().ok()).unwrap_or_default();
    annotation.updated_at = row.time("updated_at")?;
    annotation.review_set_at = review_time(row.time("review_set_at")?, annotation.updated_at);
    annotation.review_head = row.key("review_head")?.map(|head| CommitId(head.into()));
    annotation.review_changes = row.bytes("review_changes")?.map(PackedBaseline);
    annotation.settled_at = row.time("settled_at")?;
    annotation.alias = row.text("alias")?;
    annotation.note = row.text("note")?.unwrap_or_default();
    annotation.last_known = LastKnown {
        title: row.text("last_title")?.unwrap_or_default(),
        cwd: row.text("last_cwd")?.map(PathBuf::from),
        activity_at: row.time("last_activity_at")?,
    };
    Ok(())
}

/// A review's time, capped at the time of the last edit. The first release could take it from a log
/// whose clock ran ahead.
pub(in crate::store) fn review_time(
    set_at: Option<Timestamp>,
    updated_at: Option<Timestamp>,
) -> Option<Timestamp> {
    set_at.min(updated_at.or(set_at))
}

fn read_tag(row: &Row, annotation: &mut Annotation) -> rusqlite::Result<()> {
    annotation.tags.extend(row.key("tag")?.map(str::to_owned));
    Ok(())
}

fn read_kept_note(row: &Row, annotation: &mut Annotation) -> rusqlite::Result<()> {
    annotation.kept_notes.push(row.text("text")?.unwrap_or_default());
    Ok(())
}

/// Reads a checklist item. A date that cannot be read becomes the epoch, so that the item is not
/// lost.
fn read_item(row: &Row, annotation: &mut Annotation) -> rusqlite::Result<()> {
    let is_done = row.text("completed_at")?.is_some();
    annotation.checklist.push(ChecklistItem {
        id: ItemId(row.get("item")?),
        text: row.text("text")?.unwrap_or_default(),
        created_at: row.time("created_at")?.unwrap_or_default(),
        completed_at: is_done.then_some(row.time("completed_at")?.unwrap_or_default()),
    });
    Ok(())
}

/// Saves a session's annotation. `before` must be what [`load_one`] returned in this transaction.
pub(in crate::store) fn save(
    connection: &Connection,
    id: &SessionId,
    before: &Annotation,
    after: &Annotation,
) -> Result<(), StoreError> {
    save_written(connection, id, before, after)?;
    if after.last_known != before.last_known {
        remember(connection, id, &after.last_known)?;
    }
    Ok(())
}

/// Saves what the user wrote, which is everything but a session's last known title, folder and
/// activity.
pub(in crate::store) fn save_written(
    connection: &Connection,
    id: &impl Display,
    before: &Annotation,
    after: &Annotation,
) -> Result<(), StoreError> {
    let rows = Rows { connection, session: id.to_string() };
    rows.save_fields(before, after)?;
    for tag in before.tags.difference(&after.tags) {
        run(connection, "DELETE FROM tags WHERE session = ? AND tag = ?", [&rows.session, tag])?;
    }
    for tag in after.tags.difference(&before.tags) {
        run(connection, "INSERT INTO tags (session, tag) VALUES (?, ?)", [&rows.session, tag])?;
    }
    if after.kept_notes != before.kept_notes {
        rows.save_kept_notes(&before.kept_notes, &after.kept_notes)?;
    }
    if after.checklist != before.checklist {
        rows.save_checklist(&before.checklist, &after.checklist)?;
    }
    Ok(())
}

/// Writes the rows of one annotation.
struct Rows<'a> {
    connection: &'a Connection,
    session: String,
}

impl Rows<'_> {
    fn save_fields(&self, before: &Annotation, after: &Annotation) -> Result<(), StoreError> {
        let is_reviewed_anew = after.restore_review() != before.restore_review();
        // The review's time is always written, or one that lies in the future would creep forward
        // with `updated_at`.
        run(
            self.connection,
            "INSERT INTO annotations
                 (session, review, review_set_at, review_head, alias, note, updated_at, last_title,
                  review_changes, settled_at)
             VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, '', ?11, ?12)
             ON CONFLICT DO UPDATE SET
                 review = iif(?8, excluded.review, review),
                 review_head = iif(?8, excluded.review_head, review_head),
                 review_changes = iif(?8, excluded.review_changes, review_changes),
                 settled_at = iif(?8, excluded.settled_at, settled_at),
                 review_set_at = coalesce(excluded.review_set_at, iif(?8, NULL, review_set_at)),
                 alias = iif(?9, excluded.alias, alias),
                 note = iif(?10, excluded.note, note),
                 updated_at = coalesce(excluded.updated_at, updated_at)",
            params![
                self.session,
                after.review.to_string(),
                after.review_set_at,
                after.review_head.as_ref().map(CommitId::full),
                after.alias,
                after.note,
                after.updated_at,
                is_reviewed_anew,
                after.alias != before.alias,
                after.note != before.note,
                after.review_changes.as_ref().map(|PackedBaseline(bytes)| &bytes[..]),
                after.settled_at,
            ],
        )
    }

    /// Returns the `position` values that this annotation's rows have in `table`, in the order in
    /// which [`load`] reads the rows, and the first free position after them.
    fn positions(&self, table: &str) -> Result<(Vec<i64>, i64), StoreError> {
        let mut statement = self.connection.prepare_cached(&format!(
            "SELECT position FROM {table} WHERE session = ? ORDER BY position"
        ))?;
        let taken: Vec<i64> =
            statement.query_map([&self.session], |row| row.get(0))?.collect::<Result<_, _>>()?;
        let free = taken.last().map_or(0, |last| last.saturating_add(1));
        Ok((taken, free))
    }

    fn remove(&self, table: &str, position: i64) -> Result<(), StoreError> {
        let statement = format!("DELETE FROM {table} WHERE session = ? AND position = ?");
        run(self.connection, &statement, params![self.session, position])
    }

    /// Saves the other versions of the note that were kept after a conflict. They are only ever
    /// discarded or added at the end.
    fn save_kept_notes(&self, before: &[String], after: &[String]) -> Result<(), StoreError> {
        let (positions, free) = self.positions("kept_notes")?;
        let [old, new] = [before, after].map(|notes| notes.iter().collect::<HashSet<_>>());
        for (text, position) in before.iter().zip(positions) {
            if !new.contains(text) {
                self.remove("kept_notes", position)?;
            }
        }
        for (text, position) in after.iter().filter(|text| !old.contains(text)).zip(free..) {
            run(
                self.connection,
                "INSERT INTO kept_notes (session, position, text) VALUES (?, ?, ?)",
                params![self.session, position, text],
            )?;
        }
        Ok(())
    }

    /// Saves the checklist. A row keeps its position if that is still in order, and otherwise moves
    /// to the end.
    fn save_checklist(
        &self,
        before: &[ChecklistItem],
        after: &[ChecklistItem],
    ) -> Result<(), StoreError> {
        let (positions, free) = self.positions("checklist")?;
        let mut unmatched: Vec<_> = before.iter().zip(positions).collect();
        let mut previous = None;
        for (item, end) in after.iter().zip(free..) {
            let Some(index) = unmatched.iter().position(|(old, _)| old.id == item.id) else {
                self.insert_item(item, end)?;
                previous = Some(end);
                continue;
            };
            let (old, position) = unmatched.remove(index);
            if item.text != old.text {
                self.set_on_item(position, "text", &item.text)?;
            }
            if item.completed_at != old.completed_at {
                self.set_on_item(position, "completed_at", item.completed_at)?;
            }
            if Some(position) > previous {
                previous = Some(position);
            } else {
                self.set_on_item(position, "position", end)?;
                previous = Some(end);
            }
        }
        unmatched.into_iter().try_for_each(|(_, position)| self.remove("checklist", position))
    }

    fn insert_item(&self, item: &ChecklistItem, position: i64) -> Result<(), StoreError> {
        let ChecklistItem { id, text, created_at, completed_at } = item;
        run(
            self.connection,
            "INSERT INTO checklist (session, position, item, text, created_at, completed_at) \
             VALUES (?, ?, ?, ?, ?, ?)",
            params![self.session, position, id.0, text, created_at, completed_at],
        )
    }

    fn set_on_item(
        &self,
        position: i64,
        column: &str,
        value: impl ToSql,
    ) -> Result<(), StoreError> {
        let statement =
            format!("UPDATE checklist SET {column} = ? WHERE session = ? AND position = ?");
        run(self.connection, &statement, params![value, self.session, position])
    }
}

pub(in crate::store) fn remember(
    connection: &Connection,
    id: &SessionId,
    known: &LastKnown,
) -> Result<(), StoreError> {
    titles::replace(connection, id, &known.title)?;
    let cwd = known.cwd.as_ref().map(|cwd| cwd.to_string_lossy());
    run(
        connection,
        "UPDATE annotations SET last_cwd = ?, last_activity_at = ? WHERE session = ?",
        params![cwd, known.activity_at, id.to_string()],
    )
}

pub(in crate::store) fn delete(
    connection: &Connection,
    id: &impl Display,
) -> Result<(), StoreError> {
    for table in ["tags", "kept_notes", "checklist", "annotations"] {
        run(connection, &format!("DELETE FROM {table} WHERE session = ?"), [id.to_string()])?;
    }
    Ok(())
}
