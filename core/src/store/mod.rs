//! Stores the user's own data in the SQLite file `repobs.db`. No other module opens that file.
//!
//! The window and any number of subcommands can use the file at once. Every write is one short
//! transaction, and deleting something never deletes a note with it. A row or value that this
//! release does not understand is skipped and left as it is.

#![expect(clippy::disallowed_types, reason = "rusqlite belongs here")]

mod database;
mod edits;
mod error;
mod exchange;
mod rekey;
mod replace;
mod tables;
#[cfg(test)]
mod tests;
mod user_data;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use jiff::Timestamp;
use rusqlite::{Connection, TransactionBehavior};

use crate::Error;
use crate::model::{
    Edit, Landing, LastKnown, Registration, Rekey, RepoId, Revision, SessionId, Settings,
};
use database::backup;
use database::connection::Database;
use error::StoreError;
use tables::preferences::{VIEW, set_value, value};
use tables::revisions::{next_revision, revision};
use tables::{
    annotations, dismissals, landings, notices, registrations, settings, titles, worktree_paths,
};
use user_data::{Caches, user_data};

pub use exchange::{Exported, Imported, UnknownKeys};
pub use replace::replace_file;
pub(crate) use tables::dismissals::Dismissal;
pub(crate) use user_data::UserData;

const FILE: &str = "repobs.db";

/// The database of the user's repositories, notes and settings.
pub struct Store {
    database: Database,
    caches: Caches,
}

impl Store {
    /// Opens the database in `folder`, and creates, migrates or restores it as needed. In a
    /// read-only or full folder it opens for reading, and each edit is refused with the cause.
    pub fn open(folder: &Path) -> Result<Self, Error> {
        let database = Database::open(folder).map_err(|error| error.in_folder(folder))?;
        Ok(Self { database, caches: Caches::default() })
    }

    /// Applies all of the edits or none.
    pub fn apply(&mut self, edits: &[Edit]) -> Result<Revision, Error> {
        if let [Edit::SaveView(view)] = edits {
            return self.write(|connection| {
                set_value(connection, VIEW, view).and_then(|()| revision(connection))
            });
        }
        let now = Timestamp::now();
        let ((), revision) = self.edit(|connection| {
            edits.iter().try_for_each(|edit| edits::apply(connection, edit, now))
        })?;
        if edits.iter().any(|edit| matches!(edit, Edit::Unregister(_))) {
            self.remove_unused_cache_files();
        }
        Ok(revision)
    }

    /// Deletes the cache files of all repositories that are not observed. That includes a file
    /// which a running job wrote just after its repository was removed earlier.
    fn remove_unused_cache_files(&mut self) {
        match self.repositories() {
            Ok(repositories) => {
                let observed: Vec<_> = repositories.iter().map(|repo| repo.id).collect();
                crate::cache::remove_unobserved(&self.database.folder, &observed);
            }
            Err(error) => log::warn!("unused cache files were not deleted: {error}"),
        }
    }

    pub fn repositories(&mut self) -> Result<Vec<Arc<Registration>>, Error> {
        self.read(registrations::visible)
    }

    /// The repository at `path`, if it is stored but not observed, as after an import of its notes.
    pub fn unobserved_at(&mut self, path: &Path) -> Result<Option<RepoId>, Error> {
        let mut all = self.read(registrations::all)?.into_iter();
        Ok(all
            .find(|(repo, is_observed)| !is_observed && repo.location.is_at(path))
            .map(|it| it.0.id))
    }

    pub fn settings(&mut self) -> Result<Settings, Error> {
        Ok(self.read(settings::load)?.settings)
    }

    /// The messages about the user's data that have not been dismissed yet, such as that a backup
    /// was restored.
    pub fn notices(&mut self) -> Result<Vec<String>, Error> {
        self.read(notices::all)
    }

    /// Makes a backup if anything was edited since the last one.
    pub fn back_up(&mut self) -> Result<(), Error> {
        if self.database.needs_backup {
            // Any read first restores a database that was deleted meanwhile.
            self.revision()?;
            let Database { connection, folder, .. } = &self.database;
            backup::create(connection, folder)
                .map_err(|error| Error::storage(folder.join(backup::FOLDER), error))?;
            self.database.needs_backup = false;
        }
        Ok(())
    }

    pub(crate) fn revision(&mut self) -> Result<Revision, Error> {
        self.read(revision)
    }

    pub(crate) fn saved_view(&mut self) -> Result<Option<String>, Error> {
        self.read(|connection| value(connection, VIEW))
    }

    pub(crate) fn user_data(&mut self) -> Result<UserData, Error> {
        let Self { database, caches } = self;
        let outcome = database.transact(TransactionBehavior::Deferred, |it| user_data(it, caches));
        outcome.map_err(|error| error.in_folder(&database.folder))
    }

    /// Stores the present titles and folders of annotated sessions, for when their logs are gone. A
    /// title that is replaced is also erased from the backups.
    pub(crate) fn remember(&mut self, sessions: &[(SessionId, LastKnown)]) -> Result<(), Error> {
        self.write(|connection| {
            sessions
                .iter()
                .try_for_each(|(id, known)| annotations::remember(connection, id, known))?;
            next_revision(connection).map(drop)
        })
    }

    /// Deletes dismissals that have ended, each given with its key. One that the user renewed
    /// meanwhile is kept.
    pub(crate) fn end_dismissals(&mut self, ended: &[(String, Dismissal)]) -> Result<(), Error> {
        self.write(|connection| {
            for (key, dismissal) in ended {
                dismissals::end(connection, key, *dismissal)?;
            }
            next_revision(connection).map(drop)
        })
    }

    /// Stores the journal entries of branches that have landed.
    pub(crate) fn remember_landings(&mut self, landings: &[Landing]) -> Result<(), Error> {
        self.write(|connection| {
            landings::add(connection, landings)?;
            next_revision(connection).map(drop)
        })
    }

    /// Records the paths of worktrees. A path that belonged to another repository before now
    /// belongs to this one.
    pub(crate) fn remember_worktrees(&mut self, seen: &[(RepoId, PathBuf)]) -> Result<(), Error> {
        self.write(|connection| {
            worktree_paths::add(connection, seen)?;
            next_revision(connection).map(drop)
        })
    }

    pub(crate) fn rekey(&mut self, rekeys: &[Rekey]) -> Result<(), Error> {
        self.write(|connection| {
            rekey::rekey(connection, rekeys, Timestamp::now())?;
            next_revision(connection).map(drop)
        })
    }

    fn edit<T>(
        &mut self,
        work: impl Fn(&Connection) -> Result<T, StoreError>,
    ) -> Result<(T, Revision), Error> {
        let done = self.write(|connection| Ok((work(connection)?, next_revision(connection)?)))?;
        self.database.needs_backup = true;
        Ok(done)
    }

    fn read<T>(&mut self, work: impl Fn(&Connection) -> Result<T, StoreError>) -> Result<T, Error> {
        let outcome = self.database.transact(TransactionBehavior::Deferred, work);
        outcome.map_err(|error| error.in_folder(&self.database.folder))
    }

    fn write<T>(
        &mut self,
        work: impl Fn(&Connection) -> Result<T, StoreError>,
    ) -> Result<T, Error> {
        let outcome = self.database.transact(TransactionBehavior::Immediate, work);
        let Database { connection, folder, .. } = &self.database;
        let value = outcome.map_err(|error| error.in_folder(folder))?;
        // The write itself is saved, and the next write tries the erasure again.
        if let Err(error) = titles::erase_replaced(connection, folder) {
            log::warn!("a replaced title is not erased yet: {error}");
        }
        Ok(value)
    }
}
