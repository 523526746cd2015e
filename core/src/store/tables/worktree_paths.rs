//! Stores the paths that worktrees have had, so that their sessions stay with the repository after
//! a worktree is removed.

use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rusqlite::{Connection, params};

use super::row::{TolerantRow, run};
use crate::model::RepoId;
use crate::paths::PathKey;
use crate::store::StoreError;

pub(crate) type WorktreePaths = BTreeMap<RepoId, Arc<HashSet<PathKey>>>;

pub(in crate::store) fn load(connection: &Connection) -> Result<WorktreePaths, StoreError> {
    let mut statement = connection.prepare_cached("SELECT repository, path FROM worktree_paths")?;
    let (mut rows, mut paths) = (statement.query([])?, WorktreePaths::new());
    while let Some(row) = rows.next()? {
        let own = Arc::make_mut(paths.entry(RepoId(row.get(0)?)).or_default());
        own.extend(row.key(1)?.map(|path| PathKey::of(Path::new(&path))));
    }
    Ok(paths)
}

pub(in crate::store) fn add(
    connection: &Connection,
    seen: &[(RepoId, PathBuf)],
) -> Result<(), StoreError> {
    for (repo, path) in seen {
        let insert = "INSERT OR REPLACE INTO worktree_paths (path, repository) VALUES (?, ?)";
        run(connection, insert, params![path.to_string_lossy(), repo.0])?;
    }
    Ok(())
}
