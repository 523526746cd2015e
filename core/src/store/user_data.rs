//! Reads everything that the monitor needs from the database, in one transaction.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use rusqlite::Connection;

use super::StoreError;
use super::tables::dismissals::Dismissal;
use super::tables::landings::LandingCache;
use super::tables::marks::MarkCache;
use super::tables::revisions::revision;
use super::tables::{
    annotations, dismissals, notices, registrations, settings, task_notes, worktree_paths,
};
use crate::model::{Annotation, Landing, Registration, Revision, SessionId, Settings, TaskNotes};

/// The user's stored data at one revision.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct UserData {
    pub revision: Revision,
    /// The observed repositories, in the user's order.
    pub repositories: Vec<Arc<Registration>>,
    pub annotations: BTreeMap<SessionId, Arc<Annotation>>,
    /// The notes of tasks in the observed repositories, oldest first.
    pub task_notes: Vec<Arc<TaskNotes>>,
    pub dismissals: HashMap<String, Dismissal>,
    pub worktree_paths: worktree_paths::WorktreePaths,
    pub landings: Arc<Vec<Landing>>,
    pub notices: Vec<String>,
    pub settings: Settings,
}

/// The large tables as last read, so that an edit to something else does not read them again.
#[derive(Default)]
pub(super) struct Caches {
    marks: MarkCache,
    landings: LandingCache,
}

pub(super) fn user_data(connection: &Connection, caches: &Caches) -> Result<UserData, StoreError> {
    let repositories = registrations::visible(connection)?;
    let observed = repositories.iter().map(|repo| repo.id).collect();
    let mut written = annotations::load(connection, None)?;
    Ok(UserData {
        revision: revision(connection)?,
        repositories,
        task_notes: task_notes::load(connection, &observed, &mut written, &caches.marks)?,
        landings: caches.landings.load(connection)?,
        annotations: annotations::of_sessions(written)
            .map(|(id, annotation)| (id, Arc::new(annotation)))
            .collect(),
        dismissals: dismissals::load(connection)?,
        worktree_paths: worktree_paths::load(connection)?,
        notices: notices::all(connection)?,
        settings: settings::load(connection)?.settings,
    })
}
