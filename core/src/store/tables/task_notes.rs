//! Reads and writes the `notebooks` table, which has one row for each task or repository that has
//! notes.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use jiff::Timestamp;
use rusqlite::{Connection, Row, params};

use super::marks::MarkCache;
use super::row::{TolerantRow, run};
use super::{annotations, comments, dismissals, marks};
use crate::model::{
    Annotation, RandomId, RefName, ReflogFingerprint, RepoId, TaskIdentity, TaskKey, TaskNotes,
    TaskNotesId, TaskRef,
};
use crate::store::StoreError;

/// A row of `notebooks`: which task the notes belong to, without the notes themselves.
pub(in crate::store) struct TaskNotesHeader {
    pub id: TaskNotesId,
    pub repo: RepoId,
    pub identity: TaskIdentity,
    pub compared_with: Option<RefName>,
    identified_at: Timestamp,
    marks_stamp: i64,
}

/// Loads all rows, oldest first. A row about a kind of thing that this release does not know is
/// skipped.
pub(in crate::store) fn headers(
    connection: &Connection,
) -> Result<Vec<TaskNotesHeader>, StoreError> {
    let mut statement =
        connection.prepare_cached("SELECT * FROM notebooks ORDER BY julianday(created_at), id")?;
    let headers = statement.query_map([], header)?;
    Ok(headers.filter_map(Result::transpose).collect::<Result<_, _>>()?)
}

fn header(row: &Row) -> rusqlite::Result<Option<TaskNotesHeader>> {
    let Some(task_ref) = row.key("home")?.and_then(TaskRef::parse) else { return Ok(None) };
    let last_entry = row.get::<_, Option<i64>>("landmark")?.zip(row.time("landmark_at")?);
    let identity = TaskIdentity {
        task_ref,
        name: row.text("name")?.unwrap_or_default(),
        first_entry: row.get("birth")?,
        last_entry: last_entry.map(|(hash, at)| ReflogFingerprint { hash, at }),
        ended_at: row.time("ended_at")?,
    };
    Ok(Some(TaskNotesHeader {
        id: TaskNotesId(RandomId(row.get("id")?)),
        repo: RepoId(row.get("repository")?),
        identity,
        compared_with: row.key("compared_with")?.map(RefName::new),
        identified_at: row.time("labelled_at")?.unwrap_or_default(),
        marks_stamp: row.get("marks_stamp")?,
    }))
}

/// Loads the notes of all tasks in the `observed` repositories. Their annotations are moved out of
/// `written`.
pub(in crate::store) fn load(
    connection: &Connection,
    observed: &BTreeSet<RepoId>,
    written: &mut BTreeMap<String, Annotation>,
    cache: &MarkCache,
) -> Result<Vec<Arc<TaskNotes>>, StoreError> {
    let mut task_notes = Vec::new();
    for TaskNotesHeader { id, repo, identity, compared_with, identified_at, marks_stamp } in
        headers(connection)?
    {
        if !observed.contains(&repo) {
            continue;
        }
        let marks = match identity.ended_at {
            Some(_) => Arc::default(),
            None => cache.load(connection, id, marks_stamp)?,
        };
        let annotation = Arc::new(written.remove(&id.to_string()).unwrap_or_default());
        let comments = comments::load(connection, id)?.into();
        let notes = TaskNotes {
            id,
            repo,
            identity,
            identified_at,
            annotation,
            compared_with,
            comments,
            marks,
        };
        task_notes.push(Arc::new(notes));
    }
    let current = task_notes.iter().filter(|notes| notes.identity.ended_at.is_none());
    cache.retain(&current.map(|notes| notes.id).collect());
    Ok(task_notes)
}

/// The id of the notes that a key refers to, which are created if there are none. If that makes a
/// second set for one task, the two are merged after Git has been read again.
pub(in crate::store) fn open(
    connection: &Connection,
    key: &TaskKey,
    now: Timestamp,
) -> Result<TaskNotesId, StoreError> {
    if let Some(id) = key.notes
        && exists(connection, id)?
    {
        return Ok(id);
    }
    let mut known = headers(connection)?.into_iter().filter(|header| header.repo == key.repo);
    if let Some(header) = known.find(|header| key.has_identity(&header.identity)) {
        return Ok(header.id);
    }
    let id = key.notes.unwrap_or_else(|| TaskNotesId(RandomId::new()));
    add(connection, id, key.repo, &key.identity, now)?;
    Ok(id)
}

pub(in crate::store) fn exists(
    connection: &Connection,
    id: TaskNotesId,
) -> Result<bool, StoreError> {
    Ok(connection.prepare_cached("SELECT 1 FROM notebooks WHERE id = ?")?.exists([id.0.0])?)
}

pub(in crate::store) fn is_observed(
    connection: &Connection,
    id: TaskNotesId,
) -> Result<bool, StoreError> {
    let query = "SELECT 1 FROM notebooks JOIN repositories ON repositories.id = repository \
                 WHERE notebooks.id = ? AND position NOT NULL";
    Ok(connection.prepare_cached(query)?.exists([id.0.0])?)
}

pub(in crate::store) fn add(
    connection: &Connection,
    id: TaskNotesId,
    repo: RepoId,
    identity: &TaskIdentity,
    now: Timestamp,
) -> Result<(), StoreError> {
    run(
        connection,
        "INSERT INTO notebooks (id, repository, created_at, home, name, labelled_at) \
         VALUES (?, ?, ?, '', '', '')",
        params![id.0.0, repo.0, now],
    )?;
    set_identity(connection, id, identity, now)
}

pub(in crate::store) fn set_identity(
    connection: &Connection,
    id: TaskNotesId,
    identity: &TaskIdentity,
    now: Timestamp,
) -> Result<(), StoreError> {
    let TaskIdentity { task_ref, name, first_entry, last_entry, ended_at } = identity;
    let (hash, at) = last_entry.map(|last_entry| (last_entry.hash, last_entry.at)).unzip();
    run(
        connection,
        "UPDATE notebooks SET home = ?, name = ?, birth = ?, landmark = ?, landmark_at = ?, \
         ended_at = ?, labelled_at = ? WHERE id = ?",
        params![task_ref.to_string(), name, first_entry, hash, at, ended_at, now, id.0.0],
    )
}

/// Stores the branch that the user chose to compare a task with. None returns to the automatic
/// choice.
pub(in crate::store) fn compare_with(
    connection: &Connection,
    id: TaskNotesId,
    branch: Option<&RefName>,
) -> Result<(), StoreError> {
    let update = "UPDATE notebooks SET compared_with = ? WHERE id = ?";
    run(connection, update, params![branch.map(RefName::full), id.0.0])
}

pub(in crate::store) fn delete(connection: &Connection, id: TaskNotesId) -> Result<(), StoreError> {
    annotations::delete(connection, &id)?;
    dismissals::end_those_about(connection, id)?;
    run(connection, "DELETE FROM comments WHERE notebook = ?", [id.0.0])?;
    marks::clear(connection, id)?;
    run(connection, "DELETE FROM notebooks WHERE id = ?", [id.0.0])
}
