//! Stores the journal entries of landed branches, which outlive the branches' reflogs. Rows are
//! only ever added.

use std::cell::RefCell;
use std::sync::Arc;

use rusqlite::{Connection, Row, params};

use super::row::{TolerantRow, run};
use crate::model::{CommitId, Landing, RefName, RepoId};
use crate::store::StoreError;

/// The landings as last read, with the sum of their repository ids. They can be many and are needed
/// after every edit, so they are read again only when that sum changes, as it does when rows are
/// added or move to another repository.
#[derive(Default)]
pub(in crate::store) struct LandingCache(RefCell<(i64, Arc<Vec<Landing>>)>);

impl LandingCache {
    pub fn load(&self, connection: &Connection) -> Result<Arc<Vec<Landing>>, StoreError> {
        let query = "SELECT coalesce(sum(repository), 0) FROM landings";
        let sum = connection.query_row(query, [], |row| row.get(0))?;
        let mut known = self.0.borrow_mut();
        if known.0 != sum {
            let mut statement = connection.prepare("SELECT * FROM landings ORDER BY rowid")?;
            let rows = statement.query_map([], landing)?.filter_map(Result::transpose);
            *known = (sum, Arc::new(rows.collect::<Result<_, _>>()?));
        }
        Ok(known.1.clone())
    }
}

fn landing(row: &Row) -> rusqlite::Result<Option<Landing>> {
    let (repo, names) = (RepoId(row.get("repository")?), row.key("branch")?.zip(row.key("tip")?));
    let events = row.key("events")?.and_then(|json| serde_json::from_str(json).ok());
    Ok(names.zip(events).map(|((branch, tip), events)| Landing {
        repo,
        branch: RefName::new(branch),
        tip: CommitId(tip.into()),
        events,
    }))
}

pub(in crate::store) fn add(
    connection: &Connection,
    landings: &[Landing],
) -> Result<(), StoreError> {
    for Landing { repo, branch, tip, events } in landings {
        let events = serde_json::to_string(events).map_err(std::io::Error::other)?;
        run(
            connection,
            "INSERT OR IGNORE INTO landings (repository, branch, tip, events) \
                     VALUES (?, ?, ?, ?)",
            params![repo.0, branch.full(), tip.full(), events],
        )?;
    }
    Ok(())
}
