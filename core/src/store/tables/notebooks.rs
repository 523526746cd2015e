//! Notebooks as rows: loads them, and finds the one that an edit is for.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use jiff::Timestamp;
use rusqlite::{Connection, Row, params};

use super::marks::MarkCache;
use super::row::{Tolerant, run};
use super::{annotations, comments, dismissals, marks};
use crate::model::{
    Annotation, Home, Label, Landmark, Notebook, NotebookId, RandomId, RefName, RepoId, TaskKey,
};
use crate::store::Fault;

/// A notebook without its content.
pub(in crate::store) struct Cover {
    pub id: NotebookId,
    pub repo: RepoId,
    pub label: Label,
    pub compared_with: Option<RefName>,
    labelled_at: Timestamp,
    marks_stamp: i64,
}

/// Oldest first. One about something that this release does not know is skipped.
pub(in crate::store) fn covers(connection: &Connection) -> Result<Vec<Cover>, Fault> {
    let mut statement =
        connection.prepare_cached("SELECT * FROM notebooks ORDER BY julianday(created_at), id")?;
    let covers = statement.query_map([], cover)?;
    Ok(covers.filter_map(Result::transpose).collect::<Result<_, _>>()?)
}

fn cover(row: &Row) -> rusqlite::Result<Option<Cover>> {
    let Some(home) = row.key("home")?.and_then(Home::parse) else { return Ok(None) };
    let landmark = row.get::<_, Option<i64>>("landmark")?.zip(row.time("landmark_at")?);
    let label = Label {
        home,
        name: row.text("name")?.unwrap_or_default(),
        birth: row.get("birth")?,
        landmark: landmark.map(|(hash, at)| Landmark { hash, at }),
        ended_at: row.time("ended_at")?,
    };
    Ok(Some(Cover {
        id: NotebookId(RandomId(row.get("id")?)),
        repo: RepoId(row.get("repository")?),
        label,
        compared_with: row.key("compared_with")?.map(RefName::new),
        labelled_at: row.time("labelled_at")?.unwrap_or_default(),
        marks_stamp: row.get("marks_stamp")?,
    }))
}

/// Those of the `observed` repositories. Their annotations are taken out of `written`.
pub(in crate::store) fn load(
    connection: &Connection,
    observed: &BTreeSet<RepoId>,
    written: &mut BTreeMap<String, Annotation>,
    cache: &MarkCache,
) -> Result<Vec<Arc<Notebook>>, Fault> {
    let mut notebooks = Vec::new();
    for Cover { id, repo, label, compared_with, labelled_at, marks_stamp } in covers(connection)? {
        if !observed.contains(&repo) {
            continue;
        }
        let marks = match label.ended_at {
            Some(_) => Arc::default(),
            None => cache.load(connection, id, marks_stamp)?,
        };
        let annotation = Arc::new(written.remove(&id.to_string()).unwrap_or_default());
        let comments = comments::load(connection, id)?.into();
        let notebook =
            Notebook { id, repo, label, labelled_at, annotation, compared_with, comments, marks };
        notebooks.push(Arc::new(notebook));
    }
    Ok(notebooks)
}

/// The key's notebook, which is begun if there is none. Should that prove to be a second one for
/// its task, the two are merged when Git has been read again.
pub(in crate::store) fn open(
    connection: &Connection,
    key: &TaskKey,
    now: Timestamp,
) -> Result<NotebookId, Fault> {
    if let Some(id) = key.notebook
        && exists(connection, id)?
    {
        return Ok(id);
    }
    let mut known = covers(connection)?.into_iter().filter(|cover| cover.repo == key.repo);
    if let Some(cover) = known.find(|cover| key.bears(&cover.label)) {
        return Ok(cover.id);
    }
    let id = key.notebook.unwrap_or_else(|| NotebookId(RandomId::new()));
    add(connection, id, key.repo, &key.label, now)?;
    Ok(id)
}

pub(in crate::store) fn exists(connection: &Connection, id: NotebookId) -> Result<bool, Fault> {
    Ok(connection.prepare_cached("SELECT 1 FROM notebooks WHERE id = ?")?.exists([id.0.0])?)
}

pub(in crate::store) fn is_observed(
    connection: &Connection,
    id: NotebookId,
) -> Result<bool, Fault> {
    let query = "SELECT 1 FROM notebooks JOIN repositories ON repositories.id = repository \
                 WHERE notebooks.id = ? AND position NOT NULL";
    Ok(connection.prepare_cached(query)?.exists([id.0.0])?)
}

pub(in crate::store) fn add(
    connection: &Connection,
    id: NotebookId,
    repo: RepoId,
    label: &Label,
    now: Timestamp,
) -> Result<(), Fault> {
    run(
        connection,
        "INSERT INTO notebooks (id, repository, created_at, home, name, labelled_at) \
         VALUES (?, ?, ?, '', '', '')",
        params![id.0.0, repo.0, now],
    )?;
    relabel(connection, id, label, now)
}

pub(in crate::store) fn relabel(
    connection: &Connection,
    id: NotebookId,
    label: &Label,
    now: Timestamp,
) -> Result<(), Fault> {
    let Label { home, name, birth, landmark, ended_at } = label;
    let (hash, at) = landmark.map(|landmark| (landmark.hash, landmark.at)).unzip();
    run(
        connection,
        "UPDATE notebooks SET home = ?, name = ?, birth = ?, landmark = ?, landmark_at = ?, \
         ended_at = ?, labelled_at = ? WHERE id = ?",
        params![home.to_string(), name, birth, hash, at, ended_at, now, id.0.0],
    )
}

/// None returns to the automatic choice.
pub(in crate::store) fn compare_with(
    connection: &Connection,
    id: NotebookId,
    branch: Option<&RefName>,
) -> Result<(), Fault> {
    let update = "UPDATE notebooks SET compared_with = ? WHERE id = ?";
    run(connection, update, params![branch.map(RefName::full), id.0.0])
}

pub(in crate::store) fn delete(connection: &Connection, id: NotebookId) -> Result<(), Fault> {
    annotations::delete(connection, &id)?;
    dismissals::end_those_about(connection, id)?;
    run(connection, "DELETE FROM comments WHERE notebook = ?", [id.0.0])?;
    marks::clear(connection, id)?;
    run(connection, "DELETE FROM notebooks WHERE id = ?", [id.0.0])
}
